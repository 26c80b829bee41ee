/* SPDX-License-Identifier: MIT */
/* Words for back ends with one lane. */
#ifndef KERNELS_LANES_SINGLE_H
#define KERNELS_LANES_SINGLE_H

#include "kernels/base.h"

#define LANES 1
#define LANES32 1
#define LANE(word, lane) (*((void)(lane), &(word)))

typedef u64 w64;
typedef u32 w32;
typedef double real;
typedef s32 lane_mask;

INLINE w64 w64_splat(u64 value)
{
	return value;
}

INLINE w32 w32_splat(u32 value)
{
	return value;
}

INLINE lane_mask mask_from(bool condition)
{
	lane_mask mask = -(lane_mask)condition;

#ifndef __CUDACC__
	/* Hides that it has two values, or the compiler may turn a select into a branch. */
	VALUE_BARRIER("+r", mask);
#endif
	return mask;
}

INLINE lane_mask w64_eq(w64 a, w64 b)
{
	return mask_from(a == b);
}

INLINE lane_mask w64_lt(w64 a, w64 b)
{
	return mask_from((s64)a < (s64)b);
}

INLINE lane_mask w64_ltu(w64 a, w64 b)
{
	return mask_from(a < b);
}

INLINE lane_mask real_lt(real a, real b)
{
	return mask_from(a < b);
}

INLINE w64 w64_select(lane_mask mask, w64 a, w64 b)
{
	return b ^ ((a ^ b) & (u64)(s64)mask);
}

INLINE w64 w64_sar(w64 a, int bits)
{
	return (u64)((s64)a >> bits);
}

INLINE w64 w64_swap_bytes(w64 a)
{
	const u64 bytes = 0x00ff00ff00ff00ff, pairs = 0x0000ffff0000ffff;

	a = (a & bytes) << 8 | ((a >> 8) & bytes);
	a = (a & pairs) << 16 | ((a >> 16) & pairs);
	return a << 32 | a >> 32;
}

INLINE w64 w64_mul32(w64 a, w64 b)
{
	return (u64)(u32)a * (u32)b;
}

INLINE w64 w64_mul32s(w64 a, w64 b)
{
#ifdef __CUDACC__
	/* nvcc would make three multiplies of the C. */
	asm("mul.wide.s32 %0, %1, %2;" : "=l"(a) : "r"((u32)a), "r"((u32)b));
	return a;
#else
	return (u64)((s64)(s32)a * (s32)b);
#endif
}

INLINE w64 real_bits(real a)
{
	w64 bits;

	memcpy(&bits, &a, sizeof(bits));
	return bits;
}

INLINE real real_from_bits(w64 bits)
{
	real a;

	memcpy(&a, &bits, sizeof(a));
	return a;
}

#endif
