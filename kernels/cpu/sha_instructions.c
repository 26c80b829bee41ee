// SPDX-License-Identifier: MIT
/*
 * SHA-256 with a CPU's own instructions for it, which run one chain several times faster than a
 * vector lane. Up to MAX_WAYS chains or messages are interleaved, to hide their latency.
 */
#include "constants.h"
#include "kernels/cpu/backends.h"
#include "kernels/lanes/single.h"

#define MAX_WAYS 4

typedef u32 quad __attribute__((vector_size(16)));

/* The eight words, in the order that the instructions want. */
struct state {
	quad half[2];
};

/* Each supplies state_from_words(), state_to_words(), next_four_words() and four_rounds(). */
#ifdef __aarch64__
#include "kernels/cpu/sha_arm64.h"
#else
#include "kernels/cpu/sha_x86.h"
#endif

INLINE quad load(const void *bytes)
{
	quad words;

	memcpy(&words, bytes, sizeof(words));
	return words;
}

INLINE quad load_swapped(const u8 *bytes)
{
	typedef u8 quad_bytes __attribute__((vector_size(16)));
	const quad_bytes in = (quad_bytes)load(bytes);

	return (quad)__builtin_shufflevector(in, in, 3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14,
					     13, 12);
}

/* Compresses a block into each of @ways states, and overwrites the blocks. */
INLINE void compress(struct state states[], quad blocks[][4], int ways)
{
	struct state work[MAX_WAYS];

	UNROLL
	for (int way = 0; way < ways; way++)
		work[way] = states[way];
	UNROLL
	for (int i = 0; i < 16; i++) {
		UNROLL
		for (int way = 0; way < ways; way++) {
			quad *w = blocks[way];

			if (i >= 4)
				w[i % 4] = next_four_words(w[i % 4], w[(i + 1) % 4], w[(i + 2) % 4],
							   w[(i + 3) % 4]);
			four_rounds(&work[way], w[i % 4] + load(sha256_k + 4 * i));
		}
	}
	UNROLL
	for (int i = 0; i < 2 * ways; i++)
		states[i / 2].half[i % 2] += work[i / 2].half[i % 2];
}

INLINE void advance(u32 *const hashes[], u32 steps, int ways)
{
	const struct state initial =
		state_from_words(load(sha256_initial), load(sha256_initial + 4));
	quad blocks[MAX_WAYS][4];

	UNROLL
	for (int i = 0; i < 2 * ways; i++)
		blocks[i / 2][i % 2] = load(hashes[i / 2] + i % 2 * 4);
	for (; steps; steps--) {
		struct state states[MAX_WAYS];

		UNROLL
		for (int way = 0; way < ways; way++) {
			states[way] = initial;
			blocks[way][2] = (quad){ 1U << 31, 0, 0, 0 };
			blocks[way][3] = (quad){ 0, 0, 0, 256 };
		}
		compress(states, blocks, ways);
		UNROLL
		for (int way = 0; way < ways; way++)
			state_to_words(blocks[way], states[way]);
	}
	UNROLL
	for (int i = 0; i < 2 * ways; i++) {
		const quad words = blocks[i / 2][i % 2];

		memcpy(hashes[i / 2] + i % 2 * 4, &words, sizeof(words));
	}
}

#define ADVANCE(ways)                                              \
	static void advance_##ways(u32 *const hashes[], u32 steps) \
	{                                                          \
		advance(hashes, steps, ways);                      \
	}

ADVANCE(1)
ADVANCE(2)
ADVANCE(3)
ADVANCE(4)

INLINE void absorb(u32 words[8][MAX_MESSAGE_WIDTH], const u8 *const blocks[], u32 count, int ways)
{
	struct state states[MAX_WAYS];
	quad w[MAX_WAYS][4];

	UNROLL
	for (int way = 0; way < ways; way++)
		states[way] = state_from_words(
			(quad){ words[0][way], words[1][way], words[2][way], words[3][way] },
			(quad){ words[4][way], words[5][way], words[6][way], words[7][way] });
	for (size_t offset = 0; count; count--, offset += 64) {
		UNROLL
		for (int i = 0; i < 4 * ways; i++)
			w[i / 4][i % 4] =
				load_swapped(blocks[i / 4] + offset + i % 4 * sizeof(quad));
		compress(states, w, ways);
	}
	UNROLL
	for (int way = 0; way < ways; way++) {
		state_to_words(w[way], states[way]);
		UNROLL
		for (int i = 0; i < 8; i++)
			words[i][way] = w[way][i / 4][i % 4];
	}
}

static void absorb_1(u32 states[8][MAX_MESSAGE_WIDTH], const u8 *const blocks[], u32 count)
{
	absorb(states, blocks, count, 1);
}

static void absorb_2(u32 states[8][MAX_MESSAGE_WIDTH], const u8 *const blocks[], u32 count)
{
	absorb(states, blocks, count, 2);
}

ROUTINE void sha256_block(u32 words[8], u32 block[16])
{
	struct state state = state_from_words(load(words), load(words + 4));
	quad blocks[1][4];

	memcpy(blocks, block, sizeof(blocks));
	compress(&state, blocks, 1);
	state_to_words(blocks[0], state);
	memcpy(words, blocks, 8 * sizeof(u32));
}

#include "kernels/mixin.h"

static void mix_in(u32 hash[8], const u8 *signatures, u32 count)
{
	poh_mix_in(hash, signatures, count);
}

const struct hash_backend hash_sha_instructions = {
	.chains = { { 1, advance_1 }, { 2, advance_2 }, { 3, advance_3 }, { 4, advance_4 } },
	.narrow = { 1, absorb_1 },
	.wide = { 2, absorb_2 },
	.mix_in = mix_in,
	.block = sha256_block,
};
