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

static void sample(const struct sample_batch *batch)
{
	w32 ciphertext[SAMPLE_CHUNK / sizeof(u32)];

	for (u32 first = 0; first < batch->count; first += LANES32)
		sample_lanes(batch, first, ciphertext, 1);
}

const struct hash_backend BACKEND(hash) = {
	.sample = sample,
	.chains[0] = { LANES32, advance_one_way },
#if LANES == 8
	.chains[1] = { 2 * LANES32, advance_two_ways },
#elif LANES == 1
	.mix_in = mix_in,
	.block = sha256_block,
#endif
};
