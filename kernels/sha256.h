/* SPDX-License-Identifier: MIT */
/* SHA-256 over lanes. */
#ifndef KERNELS_SHA256_H
#define KERNELS_SHA256_H

#include "constants.h"
#include "kernels/words.h"

/* A source file may choose which of its processor's units does the additions. */
#ifndef SHA256_ADD
#define SHA256_ADD(a, b) ((a) + (b))
#endif

#define SHA2(name) sha256_##name
#define SHA2_WORD w32
#define SHA2_BITS 32
#define SHA2_ADD SHA256_ADD
/* clang-format off */
#define SHA2_SIGMAS { { 2, 13, 22 }, { 6, 11, 25 }, { 7, 18, 3 }, { 17, 19, 10 } }
/* clang-format on */
#include "kernels/sha2_template.h"

#define SHA256_MAX_WAYS 2

/*
 * Compresses @ways independent blocks, interleaved to hide latency, and overwrites them. It is
 * unrolled whole, so that constant words of a block fold away.
 */
INLINE void sha256_compress(w32 state[][8], w32 block[][16], int ways)
{
	const u32 *k = sha256_k;
	w32 v[SHA256_MAX_WAYS][8];

#if LANES > 1
	/* Keeps the constants in memory: GCC spends two instructions on each one that it can see.
	 */
	__asm__ volatile("" : "+r"(k));
#endif
	UNROLL
	for (int i = 0; i < 8 * ways; i++)
		v[i / 8][i % 8] = state[i / 8][i % 8];
	UNROLL
	for (int i = 0; i < 64; i++) {
		UNROLL
		for (int way = 0; way < ways; way++) {
			if (i >= 16)
				sha256_schedule(block[way], i % 16);
			sha256_round(v[way], i % 16, block[way][i % 16] + k[i]);
		}
	}
	UNROLL
	for (int i = 0; i < 8 * ways; i++)
		state[i / 8][i % 8] += v[i / 8][i % 8];
}

/* An out-of-line copy, for callers that are not hot enough to inline the unrolled rounds. */
ROUTINE void sha256_block(w32 state[8], w32 block[16])
{
	sha256_compress((w32(*)[8])state, (w32(*)[16])block, 1);
}

/* Replaces each digest, held as eight numbers, by its own SHA-256, @steps times. */
INLINE void sha256_iterate(w32 digest[][8], int ways, u32 steps)
{
	NO_UNROLL
	for (; steps; steps--) {
		w32 block[SHA256_MAX_WAYS][16];

		UNROLL
		for (int i = 0; i < 8 * ways; i++) {
			int way = i / 8, word = i % 8;

			block[way][word] = digest[way][word];
			block[way][word + 8] = w32_splat(word == 0 ? 1U << 31 :
							 word == 7 ? 256 :
								     0);
			digest[way][word] = w32_splat(sha256_initial[word]);
		}
		sha256_compress(digest, block, ways);
	}
}

#endif
