/* SPDX-License-Identifier: MIT */
/* SHA-512 over lanes, each with a message of its own length. */
#ifndef KERNELS_SHA512_H
#define KERNELS_SHA512_H

#include "constants.h"
#include "kernels/words.h"

#define SHA2(name) sha512_##name
#define SHA2_WORD w64
#define SHA2_BITS 64
#define SHA2_ADD(a, b) ((a) + (b))
/* clang-format off */
#define SHA2_SIGMAS { { 28, 34, 39 }, { 14, 18, 41 }, { 1, 8, 7 }, { 19, 61, 6 } }
/* clang-format on */
#include "kernels/sha2_template.h"

#ifdef LANES_FEW_REGISTERS
/* The message words stay in memory, and their schedule fills the gaps between dependent rounds. */
INLINE void sha512_all_rounds(w64 v[8], w64 block[16])
{
	NO_UNROLL
	for (int round = 0; round < 64; round += 16) {
		UNROLL
		for (int i = 0; i < 16; i++) {
			sha512_round(v, i, block[i] + sha512_k[round + i]);
			sha512_schedule(block, i);
			__asm__("" : : "r"(block) : "memory");
		}
	}
	UNROLL
	for (int i = 0; i < 16; i++)
		sha512_round(v, i, block[i] + sha512_k[64 + i]);
}
#else
INLINE void sha512_all_rounds(w64 v[8], w64 block[16])
{
	NO_UNROLL
	for (int round = 0; round < 80; round += 16) {
		if (round) {
			UNROLL
			for (int i = 0; i < 16; i++)
				sha512_schedule(block, i);
		}
		UNROLL
		for (int i = 0; i < 16; i++)
			sha512_round(v, i, block[i] + sha512_k[round + i]);
	}
}
#endif

ROUTINE void sha512_compress(w64 state[8], w64 block[16], lane_mask active)
{
	w64 v[8];

	UNROLL
	for (int i = 0; i < 8; i++)
		v[i] = state[i];
	sha512_all_rounds(v, block);
	UNROLL
	for (int i = 0; i < 8; i++)
		state[i] += w64_select(active, v[i], w64_splat(0));
}

/*
 * Reads 32 bytes of the padded message. @left counts the bytes from @address to the message's end,
 * and is negative past it.
 */
ROUTINE void sha512_read(w64 words[4], w64 address, w64 left)
{
	if (!lanes_any(w64_lt(left, w64_splat(32)))) {
		lanes_load(words, address);
		return;
	}
	if (!lanes_any(~w64_lt(left, w64_splat(0)))) {
		words[0] = words[1] = words[2] = words[3] = w64_splat(0);
		return;
	}
	lanes_load_partial(words, address, left);
	UNROLL
	for (int i = 0; i < 4; i++, left -= 8) {
		w64 end = w64_splat(1) << ((left & 7) << 3);
		w64 last = (words[i] & (end - 1)) | end << 7;

		last = w64_select(w64_lt(left, w64_splat(0)), w64_splat(0), last);
		words[i] = w64_select(w64_lt(left, w64_splat(8)), last, words[i]);
	}
}

/*
 * Hashes @prefix_words words, 0, 4 or 8, and then @length bytes at @message. The prefix and the
 * digest are in memory order. Only the lengths affect timing.
 */
INLINE void sha512(w64 digest[8], const w64 *prefix, int prefix_words, w64 message, w64 length)
{
	w64 total = length + 8 * prefix_words, last_block = (total + 16) >> 7;

	UNROLL
	for (int i = 0; i < 8; i++)
		digest[i] = w64_splat(sha512_initial[i]);
	NO_UNROLL
	for (u64 number = 0;; number++) {
		lane_mask active = ~w64_lt(last_block, w64_splat(number));
		w64 block[16];

		if (!lanes_any(active))
			break;
		UNROLL
		for (int i = 0; i < 16; i += 4) {
			u64 offset = 128 * number + 8 * (i - prefix_words);

			if (i < prefix_words && !number) {
				UNROLL
				for (int j = i; j < i + 4; j++)
					block[j] = prefix[j];
			} else {
				sha512_read(block + i, message + offset, length - offset);
			}
		}
		UNROLL
		for (int i = 0; i < 16; i++)
			block[i] = w64_swap_bytes(block[i]);
		block[15] =
			w64_select(w64_eq(last_block, w64_splat(number)), total << 3, block[15]);
		sha512_compress(digest, block, active);
	}
	UNROLL
	for (int i = 0; i < 8; i++)
		digest[i] = w64_swap_bytes(digest[i]);
}

#endif
