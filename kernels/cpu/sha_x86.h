/* SPDX-License-Identifier: MIT */
/* x86's SHA extensions, SHA-NI. They have only SSE encodings, so they are kept apart from AVX code.
 */
#ifndef KERNELS_CPU_SHA_X86_H
#define KERNELS_CPU_SHA_X86_H

#include <immintrin.h>

/* The instructions want the state as (A, B, E, F) and (C, D, G, H), from the top word down. */
INLINE struct state state_from_words(quad low, quad high)
{
	return (struct state){ { __builtin_shufflevector(low, high, 5, 4, 1, 0),
				 __builtin_shufflevector(low, high, 7, 6, 3, 2) } };
}

INLINE void state_to_words(quad words[2], struct state state)
{
	words[0] = __builtin_shufflevector(state.half[0], state.half[1], 3, 2, 7, 6);
	words[1] = __builtin_shufflevector(state.half[0], state.half[1], 1, 0, 5, 4);
}

INLINE quad next_four_words(quad w0, quad w4, quad w8, quad w12)
{
	const quad sum = (quad)_mm_sha256msg1_epu32((__m128i)w0, (__m128i)w4) +
			 (quad)_mm_alignr_epi8((__m128i)w12, (__m128i)w8, 4);

	return (quad)_mm_sha256msg2_epu32((__m128i)sum, (__m128i)w12);
}

INLINE void four_rounds(struct state *state, quad w_plus_k)
{
	__m128i abef = (__m128i)state->half[0], cdgh = (__m128i)state->half[1];

	cdgh = _mm_sha256rnds2_epu32(cdgh, abef, (__m128i)w_plus_k);
	abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_shuffle_epi32((__m128i)w_plus_k, 0x0e));
	*state = (struct state){ { (quad)abef, (quad)cdgh } };
}

#endif
