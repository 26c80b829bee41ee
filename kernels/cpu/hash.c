// SPDX-License-Identifier: MIT
/* PoH and sampling on a CPU. Compiled once for each back end, as curve.c is. */
#include LANES_HEADER

#include "kernels/cpu/backends.h"
#include "kernels/sample.h"
#include "kernels/sha256.h"

INLINE void advance(u32 *const hashes[], u32 steps, int ways)
{
	w32 digest[SHA256_MAX_WAYS][8];
	u32 words[SHA256_MAX_WAYS][8][LANES32];

	for (int chain = 0; chain < ways * LANES32; chain++)
		for (int i = 0; i < 8; i++)
			words[chain / LANES32][i][chain % LANES32] = hashes[chain][i];
	UNROLL
	for (int i = 0; i < 8 * ways; i++)
		memcpy(&digest[i / 8][i % 8], words[i / 8][i % 8], sizeof(w32));
	sha256_iterate(digest, ways, steps);
	UNROLL
	for (int i = 0; i < 8 * ways; i++)
		memcpy(words[i / 8][i % 8], &digest[i / 8][i % 8], sizeof(w32));
	for (int chain = 0; chain < ways * LANES32; chain++)
		for (int i = 0; i < 8; i++)
			hashes[chain][i] = words[chain / LANES32][i][chain % LANES32];
}

static void advance_one_way(u32 *const hashes[], u32 steps)
{
	advance(hashes, steps, 1);
}

#if LANES == 8
/* Only AVX-512 has enough registers to interleave two vectors of chains. */
static void advance_two_ways(u32 *const hashes[], u32 steps)
{
	advance(hashes, steps, 2);
}
#endif

#if LANES == 1
#include "kernels/mixin.h"

static void mix_in(u32 hash[8], const u8 *signatures, u32 count)
{
	poh_mix_in(hash, signatures, count);
}
#endif

/* Half a block of each lane's message, as eight numbers. */
INLINE void load_half_block(w32 words[8], const u8 *const blocks[], size_t offset)
{
#if LANES == 1
	load_big_endian(words, blocks[0] + offset, 8);
#else
	const u64 low = UINT32_MAX;
	w64 pairs[2][4];

	/* The even lanes, then the odd ones, since lanes_load() works in 64 bits. */
	UNROLL
	for (int odd = 0; odd < 2; odd++) {
		w64 address = w64_splat(0);

		UNROLL
		for_each_lane(lane)
			LANE(address, lane) = (u64)blocks[2 * lane + odd] + offset;
		lanes_load(pairs[odd], address);
	}
	UNROLL
	for (int i = 0; i < 4; i++) {
		words[2 * i] = w32_swap_bytes((w32)((pairs[0][i] & low) | pairs[1][i] << 32));
		words[2 * i + 1] = w32_swap_bytes((w32)(pairs[0][i] >> 32 | (pairs[1][i] & ~low)));
	}
#endif
}

static void absorb(u32 states[8][MAX_MESSAGE_WIDTH], const u8 *const blocks[], u32 count)
{
	w32 state[1][8], block[1][16];

	UNROLL
	for (int i = 0; i < 8; i++)
		memcpy(&state[0][i], states[i], sizeof(w32));
	NO_UNROLL
	for (size_t offset = 0; count; count--, offset += 64) {
		load_half_block(block[0], blocks, offset);
		load_half_block(block[0] + 8, blocks, offset + 32);
		sha256_compress(state, block, 1);
	}
	UNROLL
	for (int i = 0; i < 8; i++)
		memcpy(states[i], &state[0][i], sizeof(w32));
}

static void sample(const struct sample_batch *batch, void *scratch)
{
	_Static_assert(LANES32 * SAMPLE_CHUNK <= SAMPLE_SCRATCH, "no room for the ciphertext");

	for (u32 first = 0; first < batch->count; first += LANES32)
		sample_lanes(batch, first, scratch, 1);
}

const struct hash_backend BACKEND(hash) = {
	.sample = sample,
	.narrow = { LANES32, absorb },
	.wide = { LANES32, absorb },
	.chains[0] = { LANES32, advance_one_way },
#if LANES == 8
	.chains[1] = { 2 * LANES32, advance_two_ways },
#elif LANES == 1
	.mix_in = mix_in,
	.block = sha256_block,
#endif
};
