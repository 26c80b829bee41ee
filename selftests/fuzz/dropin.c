// SPDX-License-Identifier: MIT
/*
 * The drop-in's offsets. The input cuts some signed bytes into vectors and moves the offsets of
 * good jobs; libsodium, on the uncut bytes, says what each job must give.
 */
#include <accel/accel.h>
#include <accel/cuda_crypt.h>
#include <pthread.h>
#include <sodium.h>

#include "lib/base/util.h"
#include "selftests/fuzz/target.h"
#include "selftests/support/memory.h"
#include "selftests/support/random.h"

#define PACKETS 4
#define MAX_VECTORS 8
#define MAX_JOBS 12

static struct packet {
	uint8_t secret[64], key[ACCEL_KEY_SIZE], signature[ACCEL_SIGNATURE_SIZE], message[40];
} packets[PACKETS];
static uint8_t sodium_secrets[PACKETS][crypto_sign_SECRETKEYBYTES];

struct call {
	bool signs;
	struct cuda_crypt_vector vectors[MAX_VECTORS];
	uint32_t vector_count, record_size, record_count, job_count;
	uint32_t lengths[MAX_JOBS], keys[MAX_JOBS], messages[MAX_JOBS];
	uint32_t thirds[MAX_JOBS]; /* signatures, or secrets */
	uint64_t size; /* of the bytes that are in range */
};

static void sign_packets(void)
{
	for (size_t i = 0; i < PACKETS; i++) {
		struct packet *packet = &packets[i];
		uint8_t seed[crypto_sign_SEEDBYTES];

		random_bytes(seed, sizeof(seed));
		random_bytes(packet->message, sizeof(packet->message));
		crypto_sign_seed_keypair(packet->key, sodium_secrets[i], seed);
		crypto_hash_sha512(packet->secret, seed, sizeof(seed));
		crypto_sign_ed25519_sk_to_curve25519(packet->secret, sodium_secrets[i]);
		/* The first has an empty message. */
		crypto_sign_detached(packet->signature, NULL, packet->message,
				     i ? sizeof(packet->message) : 0, sodium_secrets[i]);
	}
}

/* Each vector is a heap block of its own, so that ASan sees a read past it. */
static void cut_vectors(struct call *call, struct choices *choices)
{
	size_t used = 0;

	call->record_size = take(choices, 1);
	call->vector_count = take(choices, 1) % (MAX_VECTORS + 1);
	call->record_count = take(choices, 2);
	for (uint32_t i = 0; i < call->vector_count; i++) {
		const size_t room = (sizeof(packets) - used) / MAX(call->record_size, 1);
		const uint32_t wanted = take(choices, 1), count = MIN(wanted, room);
		const size_t size = (size_t)count * call->record_size;

		call->vectors[i].records = duplicate((const uint8_t *)packets + used, size);
		call->vectors[i].count = count;
		used += size;
	}
	call->size = MIN(used, (uint64_t)call->record_count * call->record_size);
}

static uint32_t take_offset(struct choices *choices, size_t right, const struct call *call)
{
	switch (take(choices, 1) % 8) {
	case 1:
		return right + (int8_t)take(choices, 1);
	case 2:
		return call->size - (int8_t)take(choices, 1);
	case 3:
		return take(choices, 4);
	default:
		return right;
	}
}

static void add_job(struct call *call, struct choices *choices)
{
	const size_t packet = take(choices, 1) % PACKETS, start = packet * sizeof(*packets);
	const size_t third =
		call->signs ? offsetof(struct packet, secret) : offsetof(struct packet, signature);
	const uint32_t job = call->job_count++;

	call->lengths[job] = take_offset(choices, packet ? sizeof(packets->message) : 0, call);
	call->keys[job] = take_offset(choices, start + offsetof(struct packet, key), call);
	call->messages[job] = take_offset(choices, start + offsetof(struct packet, message), call);
	call->thirds[job] = take_offset(choices, start + third, call);
}

static const uint8_t *find(const struct call *call, uint64_t offset, uint64_t length)
{
	return offset + length <= call->size ? (const uint8_t *)packets + offset : NULL;
}

static void check_job(const struct call *call, uint32_t job, const uint8_t *output)
{
	const uint8_t *key = find(call, call->keys[job], ACCEL_KEY_SIZE);
	const uint8_t *third = find(call, call->thirds[job], ACCEL_SIGNATURE_SIZE);
	const uint8_t *message = find(call, call->messages[job], call->lengths[job]);
	const bool in_range = key && third && message;
	uint8_t signature[ACCEL_SIGNATURE_SIZE] = { 0 };

	if (!call->signs) {
		assert(output[job] ==
		       (in_range &&
			!crypto_sign_verify_detached(third, message, call->lengths[job], key)));
		return;
	}
	for (size_t i = 0; in_range && i < PACKETS; i++)
		if (third == packets[i].secret && key == packets[i].key)
			crypto_sign_detached(signature, NULL, message, call->lengths[job],
					     sodium_secrets[i]);
	assert(!memcmp(output + job * sizeof(signature), signature, sizeof(signature)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct choices choices = { data, size };
	struct call call = { .signs = take(&choices, 1) % 2 };
	AUTO_FREE uint8_t *output = NULL;

	pthread_once(&once, sign_packets);
	cut_vectors(&call, &choices);
	while (choices.size && call.job_count < MAX_JOBS)
		add_job(&call, &choices);
	output = zeroed(call.job_count, call.signs ? ACCEL_SIGNATURE_SIZE : 1);
	assert(!(call.signs ? ed25519_sign_many : ed25519_verify_many)(
		call.vectors, call.vector_count, call.record_size, call.record_count,
		call.job_count, call.lengths, call.keys, call.thirds, call.messages, output, 0));
	for (uint32_t job = 0; job < call.job_count; job++)
		check_job(&call, job, output);
	for (uint32_t i = 0; i < call.vector_count; i++)
		free((void *)call.vectors[i].records);
	return 0;
}
