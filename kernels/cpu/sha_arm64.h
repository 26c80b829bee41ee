/* SPDX-License-Identifier: MIT */
/* arm64's SHA-2 instructions. They hold the state in its natural order. */
#ifndef KERNELS_CPU_SHA_ARM64_H
#define KERNELS_CPU_SHA_ARM64_H

#include <arm_neon.h>

INLINE struct state state_from_words(quad low, quad high)
{
	return (struct state){ { low, high } };
}

INLINE void state_to_words(quad words[2], struct state state)
{
	words[0] = state.half[0];
	words[1] = state.half[1];
}

INLINE quad next_four_words(quad w0, quad w4, quad w8, quad w12)
{
	return vsha256su1q_u32(vsha256su0q_u32(w0, w4), w8, w12);
}

INLINE void four_rounds(struct state *state, quad w_plus_k)
{
	const quad abcd = state->half[0];

	state->half[0] = vsha256hq_u32(abcd, state->half[1], w_plus_k);
	state->half[1] = vsha256h2q_u32(state->half[1], abcd, w_plus_k);
}

#endif
