/* SPDX-License-Identifier: MIT */
/*
 * Solana's storage-proof sampling, over LANES32 chains. Its block function is ChaCha's rounds
 * with no key, constant or counter, so it is no cipher.
 */
#ifndef KERNELS_SAMPLE_H
#define KERNELS_SAMPLE_H

#include "kernels/records.h"
#include "kernels/sha256.h"

#define CHACHA_DOUBLE_ROUNDS 250
#define RECORD_WORDS (sizeof(struct sample_record) / sizeof(u32))

/* A struct sample_record in each lane. */
struct sample_state {
	w32 iv[16];
	w32 hash[8];
	w32 pending[8];
	w32 has_pending;
};

INLINE void chacha_mix(w32 *sum, w32 addend, w32 *mixed, int rotation)
{
	*sum += addend;
	*mixed = sha256_rotate(*mixed ^ *sum, 32 - rotation);
}

INLINE void chacha_block(w32 block[16])
{
	w32 x[16];

	UNROLL
	for (int i = 0; i < 16; i++)
		x[i] = block[i];
	for (int round = 0; round < CHACHA_DOUBLE_ROUNDS; round++) {
		UNROLL
		for (int i = 0; i < 8; i++) {
			int diagonal = i / 4;
			w32 *a = &x[i % 4], *b = &x[4 + (i + diagonal) % 4];
			w32 *c = &x[8 + (i + 2 * diagonal) % 4],
			    *d = &x[12 + (i + 3 * diagonal) % 4];

			chacha_mix(a, *b, d, 16);
			chacha_mix(c, *d, b, 12);
			chacha_mix(a, *b, d, 8);
			chacha_mix(c, *d, b, 7);
		}
	}
	UNROLL
	for (int i = 0; i < 16; i++)
		block[i] += x[i];
}

/* Feeds a unit to each lane's SHA-256, in which it either ends a block or starts one. */
INLINE void sample_absorb(struct sample_state *state, const w32 *unit, u32 stride)
{
	w32 ends_block = -state->has_pending, block[16], hash[8];

	UNROLL
	for (int i = 0; i < 8; i++) {
		block[i] = state->pending[i];
		block[i + 8] = state->pending[i] = w32_swap_bytes(unit[(size_t)i * stride]);
		hash[i] = state->hash[i];
	}
	sha256_block(hash, block);
	UNROLL
	for (int i = 0; i < 8; i++)
		state->hash[i] ^= (state->hash[i] ^ hash[i]) & ends_block;
	state->has_pending ^= 1;
}

INLINE u32 *record_word(const struct sample_batch *batch, u32 first, int lane, int word)
{
	return (u32 *)&batch->records[lane_item(first, lane, batch->count)] + word;
}

/* @ciphertext has room for a chunk, with its words @stride apart. */
INLINE void sample_lanes(const struct sample_batch *batch, u32 first, w32 *ciphertext, u32 stride)
{
	const u32 chunk_blocks = SAMPLE_CHUNK / SAMPLE_BLOCK,
		  chunk_units = SAMPLE_CHUNK / SAMPLE_UNIT;
	struct sample_state state;
	u32 next = 0;

	UNROLL
	for (int word = 0; word < (int)RECORD_WORDS; word++)
		for (int lane = 0; lane < LANES32; lane++)
			LANE(((w32 *)&state)[word], lane) = *record_word(batch, first, lane, word);

	NO_UNROLL
	for (u32 block = 0; block < batch->blocks; block++) {
		const u32 chunk = batch->first_chunk + block / chunk_blocks,
			  place = block % chunk_blocks;

		UNROLL
		for (int i = 0; i < 16; i++)
			state.iv[i] ^= batch->input[(size_t)16 * block + i];
		chacha_block(state.iv);
		UNROLL
		for (int i = 0; i < 16; i++)
			ciphertext[(size_t)(16 * place + i) * stride] = state.iv[i];
		if (place < chunk_blocks - 1 && block < batch->blocks - 1)
			continue;
		for (; next < batch->unit_count && batch->units[next] / chunk_units == chunk;
		     next++)
			sample_absorb(&state,
				      ciphertext + (size_t)(batch->units[next] % chunk_units) * 8 *
							   stride,
				      stride);
	}

	UNROLL
	for (int word = 0; word < (int)RECORD_WORDS; word++)
		for (int lane = 0; lane < LANES32; lane++)
			*record_word(batch, first, lane, word) = LANE(((w32 *)&state)[word], lane);
}

#endif
