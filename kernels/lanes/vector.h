/* SPDX-License-Identifier: MIT */
/* Words for back ends with several lanes, in the compiler's vector types. Define LANES first. */
#ifndef KERNELS_LANES_VECTOR_H
#define KERNELS_LANES_VECTOR_H

#include "kernels/base.h"

#define LANES32 (2 * LANES)
#define LANE(word, lane) ((word)[lane])

#if LANES == 4
#define EACH_LANE(of) of(0), of(1), of(2), of(3)
#else
#define EACH_LANE(of) of(0), of(1), of(2), of(3), of(4), of(5), of(6), of(7)
#endif

typedef u64 w64 __attribute__((vector_size(8 * LANES)));
typedef u32 w32 __attribute__((vector_size(8 * LANES)));
typedef double real __attribute__((vector_size(8 * LANES)));
typedef s64 signed_w64 __attribute__((vector_size(8 * LANES)));
typedef signed_w64 lane_mask;

INLINE w64 w64_splat(u64 value)
{
	return (w64){ 0 } + value;
}

INLINE w32 w32_splat(u32 value)
{
	return (w32){ 0 } + value;
}

INLINE lane_mask w64_eq(w64 a, w64 b)
{
	return (lane_mask)(a == b);
}

INLINE lane_mask w64_lt(w64 a, w64 b)
{
	return (lane_mask)((signed_w64)a < (signed_w64)b);
}

INLINE lane_mask w64_ltu(w64 a, w64 b)
{
	return (lane_mask)(a < b);
}

INLINE lane_mask real_lt(real a, real b)
{
	return (lane_mask)(a < b);
}

INLINE w64 w64_sar(w64 a, int bits)
{
	return (w64)((signed_w64)a >> bits);
}

#define REVERSED(lane)                                                                  \
	8 * (lane) + 7, 8 * (lane) + 6, 8 * (lane) + 5, 8 * (lane) + 4, 8 * (lane) + 3, \
		8 * (lane) + 2, 8 * (lane) + 1, 8 * (lane)

INLINE w64 w64_swap_bytes(w64 a)
{
	typedef u8 bytes __attribute__((vector_size(8 * LANES)));

	return (w64)__builtin_shufflevector((bytes)a, (bytes)a, EACH_LANE(REVERSED));
}

INLINE w64 real_bits(real a)
{
	return (w64)a;
}

INLINE real real_from_bits(w64 bits)
{
	return (real)bits;
}

#endif
