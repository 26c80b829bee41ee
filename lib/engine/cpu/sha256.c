// SPDX-License-Identifier: MIT
/* Each lane of a kernel takes the next message as soon as it has finished one. */
#include "lib/engine/cpu/sha256.h"

#include "constants.h"
#include "lib/base/util.h"

#define PADDING 9 /* at least: the byte 0x80 and a 64-bit length */
#define AVX512_WIDTH 16
#define MAX_PREFETCH 2048

/* Whole blocks are read in place. Only those with the prefix or the padding are copies. */
enum part {
	HEAD,
	BODY,
	TAIL,
	PARTS
};

struct lane {
	const u8 *starts[PARTS];
	u32 blocks[PARTS]; /* still to be hashed */
	enum part part;
	u8 *digest; /* NULL if the lane is idle */
	u8 head[SHA256_BLOCK_SIZE];
	u8 tail[2 * SHA256_BLOCK_SIZE];
};

struct hasher {
	const u8 *prefix;
	size_t prefix_length;
	const struct sha256_message *next, *end;
	struct lane lanes[MAX_MESSAGE_WIDTH];
	u32 states[8][MAX_MESSAGE_WIDTH];
};

static void prefetch(const struct sha256_message *message)
{
	for (size_t at = 0; at < MIN(message->length, MAX_PREFETCH); at += SHA256_BLOCK_SIZE)
		__builtin_prefetch(message->bytes + at, 0, 2);
}

static void start_message(struct hasher *hasher, unsigned int index)
{
	const struct sha256_message *message = hasher->next++;
	const size_t total = hasher->prefix_length + message->length;
	const size_t tail_length = total % SHA256_BLOCK_SIZE;
	const u64 bits = htobe64(8 * (u64)total);
	struct lane *lane = &hasher->lanes[index];
	size_t prefix_in_tail = hasher->prefix_length, in_head = 0;

	/* The hardware follows a few streams, but not one for each lane. */
	if (hasher->end - message > MAX_MESSAGE_WIDTH)
		prefetch(message + MAX_MESSAGE_WIDTH);
	memset(lane->tail, 0, sizeof(lane->tail));
	if (hasher->prefix_length && total >= SHA256_BLOCK_SIZE) {
		in_head = SHA256_BLOCK_SIZE - hasher->prefix_length;
		memcpy(lane->head + hasher->prefix_length, message->bytes, in_head);
		prefix_in_tail = 0;
	} else if (prefix_in_tail) {
		memcpy(lane->tail, hasher->prefix, prefix_in_tail);
	}
	if (tail_length > prefix_in_tail)
		memcpy(lane->tail + prefix_in_tail,
		       message->bytes + message->length - (tail_length - prefix_in_tail),
		       tail_length - prefix_in_tail);
	lane->tail[tail_length] = 0x80;
	lane->blocks[HEAD] = in_head != 0;
	lane->blocks[BODY] = total / SHA256_BLOCK_SIZE - lane->blocks[HEAD];
	lane->blocks[TAIL] = howmany(tail_length + PADDING, SHA256_BLOCK_SIZE);
	memcpy(lane->tail + lane->blocks[TAIL] * SHA256_BLOCK_SIZE - sizeof(bits), &bits,
	       sizeof(bits));
	lane->starts[HEAD] = lane->head;
	lane->starts[BODY] = lane->blocks[BODY] ? message->bytes + in_head : NULL;
	lane->starts[TAIL] = lane->tail;
	lane->part = lane->blocks[HEAD] ? HEAD : lane->blocks[BODY] ? BODY : TAIL;
	lane->digest = message->digest;
	for (int i = 0; i < 8; i++)
		hasher->states[i][index] = sha256_initial[i];
}

/* Returns true if that ended the lane's message. */
static bool advance_lane(struct hasher *hasher, unsigned int index, u32 blocks)
{
	struct lane *lane = &hasher->lanes[index];

	lane->starts[lane->part] += (size_t)blocks * SHA256_BLOCK_SIZE;
	lane->blocks[lane->part] -= blocks;
	if (lane->blocks[lane->part])
		return false;
	if (lane->part != TAIL) {
		lane->part = lane->blocks[BODY] ? BODY : TAIL;
		return false;
	}
	for (int i = 0; i < 8; i++)
		numbers_to_bytes(lane->digest + i * sizeof(u32), &hasher->states[i][index], 1);
	lane->digest = NULL;
	return true;
}

static void hash_on(struct hasher *hasher, const struct message_kernel *kernel, size_t count)
{
	const u8 *blocks[MAX_MESSAGE_WIDTH];

	hasher->end = hasher->next + count;
	for (unsigned int i = 0; count && i < kernel->width; i++) {
		hasher->lanes[i].digest = NULL;
		for (int word = 0; word < 8; word++)
			hasher->states[word][i] = 0;
		if (hasher->prefix_length)
			memcpy(hasher->lanes[i].head, hasher->prefix, hasher->prefix_length);
	}
	while (count) {
		const u8 *any = NULL;
		u32 steps = UINT32_MAX;

		for (unsigned int i = 0; i < kernel->width; i++) {
			const struct lane *lane = &hasher->lanes[i];

			if (!lane->digest && hasher->next < hasher->end)
				start_message(hasher, i);
			if (!lane->digest)
				continue;
			any = blocks[i] = lane->starts[lane->part];
			steps = MIN(steps, lane->blocks[lane->part]);
		}
		for (unsigned int i = 0; count < kernel->width && i < kernel->width; i++)
			if (!hasher->lanes[i].digest)
				blocks[i] = any;
		kernel->absorb(hasher->states, blocks, steps);
		for (unsigned int i = 0; i < kernel->width; i++)
			if (hasher->lanes[i].digest)
				count -= advance_lane(hasher, i, steps);
	}
}

void sha256_many(const struct cpu *cpu, const void *prefix, size_t prefix_length,
		 const struct sha256_message *messages, size_t count)
{
	const bool has_sha_ni = cpu->lone_hash != &hash_portable;
	/* Only AVX-512 beats SHA-NI, and only with most of its lanes filled. */
	const struct message_kernel *kernels[] = {
		has_sha_ni && cpu->hash->wide.width < AVX512_WIDTH ? &cpu->lone_hash->wide :
								     &cpu->hash->wide,
		&cpu->lone_hash->wide,
		&cpu->lone_hash->narrow,
	};
	struct hasher hasher;

	hasher.prefix = prefix;
	hasher.prefix_length = prefix_length;
	hasher.next = messages;
	for (size_t i = 0; count && i < ARRAY_SIZE(kernels); i++) {
		const size_t width = kernels[i]->width, spare = count & (width - 1);
		const size_t left = spare <= (has_sha_ni ? width / 2 : 1) ? spare : 0;

		hash_on(&hasher, kernels[i], count - left);
		count = left;
	}
}
