// SPDX-License-Identifier: MIT
/*
 * Passes on only the shreds that their slot's leader signed. Standard input is a datagram socket,
 * and each good packet is one write to standard output. KEYS is a file of 32-byte keys: the leaders
 * of the slots from FIRST_SLOT on.
 *
 *   cc shred_filter.c $(pkg-config --cflags --libs libaccel) -o shred_filter
 *   shred_filter FIRST_SLOT KEYS
 */
#define _GNU_SOURCE 1
#include <accel/accel.h>
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define BATCH 256
#define EPOCH_SLOTS 432000

/* One byte more, so that a longer packet is not cut to a valid size. */
static uint8_t buffers[BATCH][ACCEL_SHRED_MAX_PACKET + 1];
static uint8_t leaders[EPOCH_SLOTS][ACCEL_KEY_SIZE], verdicts[BATCH];
static struct accel_shred_packet packets[BATCH];

/* Waits for a packet. Returns false once the socket has been shut down and is empty. */
static bool await_packet(void)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN | POLLRDHUP };
	int unread;

	if (poll(&input, 1, -1) < 0 && errno != EINTR)
		err(2, "cannot poll");
	return !(input.revents & POLLRDHUP) || ioctl(input.fd, FIONREAD, &unread) || unread;
}

/* A batch is whatever has arrived, so it grows with the load. */
static size_t receive(void)
{
	for (size_t i = 0; i < BATCH; i++) {
		ssize_t length = recv(STDIN_FILENO, buffers[i], sizeof(buffers[i]), MSG_DONTWAIT);

		if (length < 0 && errno != EAGAIN)
			err(2, "cannot receive");
		if (length <= 0)
			return i;
		packets[i] = (struct accel_shred_packet){ buffers[i], length };
	}
	return BATCH;
}

int main(int argc, char **argv)
{
	struct accel_shreds_job job = {
		.size = sizeof(job), .packets = packets, .leaders = leaders[0], .verdicts = verdicts
	};
	FILE *keys = argc == 3 ? fopen(argv[2], "rb") : NULL;
	struct accel_shred_verifier *verifier;
	struct accel_ctx *ctx;

	if (!keys)
		errx(2, "usage: shred_filter FIRST_SLOT KEYS");
	job.first_slot = strtoull(argv[1], NULL, 10);
	job.leader_count = fread(leaders, ACCEL_KEY_SIZE, EPOCH_SLOTS, keys);
	fclose(keys);
	if (accel_ctx_create(NULL, &ctx) || accel_shred_verifier_create(ctx, &verifier))
		errx(2, "cannot start libaccel");
	while (await_packet()) {
		int result;

		job.count = receive();
		result = accel_verify_shreds(verifier, &job);
		if (result < 0)
			errx(2, "cannot verify: %s", strerror(-result));
		for (size_t i = 0; i < job.count; i++)
			if (verdicts[i] && write(STDOUT_FILENO, buffers[i], packets[i].length) < 0)
				err(2, "cannot forward");
	}
	accel_shred_verifier_destroy(verifier);
	accel_ctx_destroy(ctx);
	return 0;
}
