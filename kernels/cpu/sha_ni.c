// SPDX-License-Identifier: MIT
/*
 * PoH with the x86 SHA extensions, which run one chain several times faster than a vector lane.
 * They have only SSE encodings, so this file is kept apart from AVX code.
 */
#include <immintrin.h>

#include "constants.h"
#include "kernels/cpu/backends.h"
#include "kernels/lanes/single.h"

#define MAX_WAYS 4

/* The instructions want the state as (A, B, E, F) and (C, D, G, H), from the top word down. */
struct state {
	__m128i abef, cdgh;
};

INLINE __m128i load(const u32 *words)
{
	return _mm_loadu_si128((const __m128i *)words);
}

INLINE struct state state_load(const u32 words[8])
{
	__m128i low = _mm_shuffle_epi32(load(words), 0xb1);
	__m128i high = _mm_shuffle_epi32(load(words + 4), 0xb1);

	return (struct state){ _mm_unpacklo_epi64(high, low), _mm_unpackhi_epi64(high, low) };
}

INLINE void state_to_words(__m128i words[2], struct state state)
{
	words[0] = _mm_shuffle_epi32(_mm_unpackhi_epi64(state.abef, state.cdgh), 0xb1);
	words[1] = _mm_shuffle_epi32(_mm_unpacklo_epi64(state.abef, state.cdgh), 0xb1);
}

/* Rounds 4i to 4i + 3. */
INLINE void four_rounds(struct state *state, __m128i w[4], int i)
{
	__m128i sum;

	if (i >= 4) {
		sum = _mm_add_epi32(_mm_sha256msg1_epu32(w[i % 4], w[(i + 1) % 4]),
				    _mm_alignr_epi8(w[(i + 3) % 4], w[(i + 2) % 4], 4));
		w[i % 4] = _mm_sha256msg2_epu32(sum, w[(i + 3) % 4]);
	}
	sum = _mm_add_epi32(w[i % 4], load(sha256_k + 4 * i));
	state->cdgh = _mm_sha256rnds2_epu32(state->cdgh, state->abef, sum);
	state->abef = _mm_sha256rnds2_epu32(state->abef, state->cdgh, _mm_shuffle_epi32(sum, 0x0e));
}

/* Compresses @ways blocks from the same state, and leaves each result at the start of its block. */
INLINE void compress(struct state start, __m128i blocks[][4], int ways)
{
	struct state states[MAX_WAYS];

	UNROLL
	for (int way = 0; way < ways; way++)
		states[way] = start;
	UNROLL
	for (int i = 0; i < 16; i++) {
		UNROLL
		for (int way = 0; way < ways; way++)
			four_rounds(&states[way], blocks[way], i);
	}
	UNROLL
	for (int way = 0; way < ways; way++) {
		states[way].abef = _mm_add_epi32(states[way].abef, start.abef);
		states[way].cdgh = _mm_add_epi32(states[way].cdgh, start.cdgh);
		state_to_words(blocks[way], states[way]);
	}
}

INLINE void advance(u32 *const hashes[], u32 steps, int ways)
{
	const struct state initial = state_load(sha256_initial);
	__m128i blocks[MAX_WAYS][4];

	UNROLL
	for (int i = 0; i < 2 * ways; i++)
		blocks[i / 2][i % 2] = load(hashes[i / 2] + i % 2 * 4);
	for (; steps; steps--) {
		UNROLL
		for (int way = 0; way < ways; way++) {
			blocks[way][2] = _mm_setr_epi32(INT32_MIN, 0, 0, 0);
			blocks[way][3] = _mm_setr_epi32(0, 0, 0, 256);
		}
		compress(initial, blocks, ways);
	}
	UNROLL
	for (int i = 0; i < 2 * ways; i++)
		_mm_storeu_si128((__m128i *)hashes[i / 2] + i % 2, blocks[i / 2][i % 2]);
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
	const __m128i swap = _mm_set_epi64x(0x0c0d0e0f08090a0b, 0x0405060700010203);
	struct state states[MAX_WAYS], starts[MAX_WAYS];
	__m128i w[MAX_WAYS][4];
	u32 numbers[8];

	UNROLL
	for (int way = 0; way < ways; way++) {
		states[way].abef =
			_mm_set_epi32(words[0][way], words[1][way], words[4][way], words[5][way]);
		states[way].cdgh =
			_mm_set_epi32(words[2][way], words[3][way], words[6][way], words[7][way]);
	}
	for (size_t offset = 0; count; count--, offset += 64) {
		UNROLL
		for (int i = 0; i < 4 * ways; i++) {
			starts[i / 4] = states[i / 4];
			w[i / 4][i % 4] = _mm_shuffle_epi8(
				_mm_loadu_si128((const __m128i *)(blocks[i / 4] + offset) + i % 4),
				swap);
		}
		UNROLL
		for (int i = 0; i < 16 * ways; i++)
			four_rounds(&states[i % ways], w[i % ways], i / ways);
		UNROLL
		for (int way = 0; way < ways; way++) {
			states[way].abef = _mm_add_epi32(states[way].abef, starts[way].abef);
			states[way].cdgh = _mm_add_epi32(states[way].cdgh, starts[way].cdgh);
		}
	}
	UNROLL
	for (int way = 0; way < ways; way++) {
		state_to_words(w[way], states[way]);
		memcpy(numbers, w[way], sizeof(numbers));
		UNROLL
		for (int i = 0; i < 8; i++)
			words[i][way] = numbers[i];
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

ROUTINE void sha256_block(u32 state[8], u32 block[16])
{
	__m128i blocks[1][4];

	memcpy(blocks, block, sizeof(blocks));
	compress(state_load(state), blocks, 1);
	memcpy(state, blocks, 8 * sizeof(u32));
}

#include "kernels/mixin.h"

static void mix_in(u32 hash[8], const u8 *signatures, u32 count)
{
	poh_mix_in(hash, signatures, count);
}

const struct hash_backend hash_sha_ni = {
	.chains = { { 1, advance_1 }, { 2, advance_2 }, { 3, advance_3 }, { 4, advance_4 } },
	.narrow = { 1, absorb_1 },
	.wide = { 2, absorb_2 },
	.mix_in = mix_in,
	.block = sha256_block,
};
