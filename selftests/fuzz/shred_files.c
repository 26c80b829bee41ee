// SPDX-License-Identifier: MIT
/* The tool's readers of captures, bare shreds, byte arrays and leader schedules. */
#include <accel/context.h>
#include <sys/mman.h>
#include <unistd.h>

#include "selftests/fuzz/input.h"
#include "selftests/fuzz/target.h"
#include "shreds/collection.h"
#include "shreds/leaders.h"
#include "shreds/slot.h"
#include "shreds/udp.h"

/* A capture that is a plain file is scanned in place, and must give what libpcap alone gave. */
static void compare_with_file(const uint8_t *data, size_t size, const struct collection *streamed,
			      const char *error)
{
	const int fd = memfd_create("capture", 0);
	struct collection collection = { .spool = NULL };
	struct input input;
	char path[32];

	assert(write(fd, data, size) == (ssize_t)size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	input_open(&input, path);
	collect_shreds(&collection, &input);
	assert(collection.shreds == streamed->shreds &&
	       collection.other_packets == streamed->other_packets);
	assert(!*input.error == !*error);
	collection_free(&collection);
	input_close(&input);
	close(fd);
}

static void read_as_shreds(const uint8_t *data, size_t size)
{
	static struct accel_shred_verifier *verifier;
	static struct accel_ctx *ctx;
	struct collection collection = { .spool = NULL };
	struct shred_slot slot = { .assembled = NULL };
	struct input input = input_of(data, size);
	struct bytes room = { .data = NULL };
	uint64_t packets = 0;

	if (!ctx) {
		checked(accel_ctx_create(NULL, &ctx), "start");
		verifier = open_verifier(ctx);
	}
	if (!looks_like_shreds(&input))
		return;
	collect_shreds(&collection, &input);
	/* Nothing is left unread, and no file passes for empty, without a cause. */
	assert(*input.error || (input.next == data + size && collection.shreds));
	compare_with_file(data, size, &collection, input.error);
	for (; spool_next(collection.spool, &slot.packets); clear_slot(&slot)) {
		load_packets(&slot.packets, &room);
		assemble_slot(&slot, verifier, NULL);
		assert(!slot_message_count(&slot) == !slot.assembled->finding_count);
		packets += slot.packets.count;
	}
	assert(packets == collection.shreds);
	bytes_free(&room);
	collection_free(&collection);
}

/* libpcap hands over a larger buffer, in which a read past the frame would go unseen. */
static void read_as_frame(const uint8_t *data, size_t size)
{
	for (int link_type = 0; link_type < 300; link_type++) {
		struct accel_shred_packet frame = { data, size };

		if (find_udp_payload(link_type, &frame))
			assert(lies_within(frame.bytes, frame.length, data, size));
	}
}

static void read_as_leaders(const uint8_t *data, size_t size)
{
	struct leaders leaders = { .terms.data = NULL };
	struct input input = input_of(data, size);
	uint64_t slot = 0;

	add_leaders(&leaders, &input, size % 2 ? NO_FIRST_SLOT : 5);
	if (sort_leaders(&leaders, &slot) && leader_of(&leaders, slot))
		assert(lies_within(leader_of(&leaders, slot), ACCEL_KEY_SIZE, leaders.terms.data,
				   leaders.terms.length));
	bytes_free(&leaders.terms);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_as_shreds(data, size);
	read_as_frame(data, size);
	read_as_leaders(data, size);
	return 0;
}
