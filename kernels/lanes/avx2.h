/* SPDX-License-Identifier: MIT */
/* Four lanes of AVX2, whose widest multiply is 32 by 32 bits. */
#ifndef KERNELS_LANES_AVX2_H
#define KERNELS_LANES_AVX2_H

#include <immintrin.h>

#define LANES 4
#define LANES_FEW_REGISTERS
#include "kernels/lanes/vector.h"

#define FE_LIMBS 10
#define FE_PAIRS (FE_LIMBS / 2)
#define FE_SLACK_BITS 0
#define FE_MAX_MUL_MAGNITUDE 3 /* 19 times a limb must fit in 32 bits */
#define FE_TWINS_HEADER "kernels/lanes/avx2_twins.h"
#define MEMBER_FE_HEADER "kernels/lanes/avx2_member.h"

INLINE w64 w64_select(lane_mask mask, w64 a, w64 b)
{
	return (w64)_mm256_blendv_pd((__m256d)b, (__m256d)a, (__m256d)mask);
}

INLINE w64 w64_mul32(w64 a, w64 b)
{
	return (w64)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}

INLINE w64 w64_mul32s(w64 a, w64 b)
{
	return (w64)_mm256_mul_epi32((__m256i)a, (__m256i)b);
}

INLINE w64 w64_permute(w64 a, w64 sources)
{
	const w64 halves = 2 * sources + ((2 * sources + 1) << 32);

	return (w64)_mm256_permutevar8x32_epi32((__m256i)a, (__m256i)halves);
}

INLINE bool lanes_any(lane_mask mask)
{
	return _mm256_movemask_pd((__m256d)mask);
}

INLINE void lanes_load(w64 words[4], w64 address)
{
	UNROLL
	for (int half = 0; half < 2; half++) {
		__m256i even = _mm256_loadu2_m128i((const __m128i *)address[2] + half,
						   (const __m128i *)address[0] + half);
		__m256i odd = _mm256_loadu2_m128i((const __m128i *)address[3] + half,
						  (const __m128i *)address[1] + half);

		words[2 * half] = (w64)_mm256_unpacklo_epi64(even, odd);
		words[2 * half + 1] = (w64)_mm256_unpackhi_epi64(even, odd);
	}
}

INLINE void lanes_store(w64 address, const w64 words[4])
{
	UNROLL
	for (int half = 0; half < 2; half++) {
		__m256i low = (__m256i)words[2 * half], high = (__m256i)words[2 * half + 1];

		_mm256_storeu2_m128i((__m128i *)address[2] + half, (__m128i *)address[0] + half,
				     _mm256_unpacklo_epi64(low, high));
		_mm256_storeu2_m128i((__m128i *)address[3] + half, (__m128i *)address[1] + half,
				     _mm256_unpackhi_epi64(low, high));
	}
}

/* Of the low halves. */
INLINE w64 times_19(w64 a)
{
	return w64_mul32(a, w64_splat(19));
}

INLINE w64 add_times_19(w64 a, w64 carry)
{
	return a + times_19(carry);
}

#include "kernels/lanes/host_memory.h"
#include "kernels/lanes/limbs.h"

/* Without the barrier, the compiler computes all the products first and spills them. */
INLINE void accumulate(w64 *column, w64 a, w64 b)
{
	*column += w64_mul32(a, b);
#ifndef __CHECKER__
	VALUE_BARRIER("+x", *column);
#endif
}

INLINE void carry_column(w64 column[10], int i)
{
	w64 carry = column[i] >> limb_width(i);

	column[i] &= limb_mask(i);
	if (i < 9)
		column[i + 1] += carry;
	else
		column[0] += carry + (carry << 1) + (carry << 4);
}

/* Two interleaved carry chains, from columns 0 and 5. */
INLINE void fe_carry_columns(struct fe *r, w64 column[10])
{
	UNROLL
	for (int i = 0; i < 6; i++) {
		carry_column(column, i);
		carry_column(column, (i + 5) % 10);
	}
	UNROLL
	for (int i = 0; i < 10; i++)
		r->limb[i] = column[i];
	CHECK(fe_has_magnitude(r, 1));
}

/*
 * Limb i starts at bit ceil(25.5 i), so a product of two odd limbs must be doubled. Only the low
 * half of each lane is read. At magnitude 3 the columns are below 2^62.2, and the top one below
 * 2^57.6.
 */
INLINE void accumulate_product(w64 column[10], const struct fe *a, const struct fe *b)
{
	w64 wrapped[10];

	UNROLL
	for (int j = 1; j < 10; j++)
		wrapped[j] = times_19(b->limb[j]);
	UNROLL
	for (int i = 0; i < 10; i++) {
		w64 once = a->limb[i], twice = once + once;

		/* Makes b a memory operand, which leaves the registers to the columns. */
		__asm__("" : : "r"(wrapped) : "memory");
		UNROLL
		for (int j = 0; j < 10; j++)
			accumulate(&column[(i + j) % 10], i & j & 1 ? twice : once,
				   i + j < 10 ? b->limb[j] : wrapped[j]);
	}
}

INLINE void accumulate_square(w64 column[10], const struct fe *a)
{
	w64 wrapped[10];

	UNROLL
	for (int j = 5; j < 10; j++)
		wrapped[j] = times_19(a->limb[j]);
	UNROLL
	for (int i = 0; i < 10; i++) {
		w64 once = a->limb[i], twice = once + once;
		w64 times[3] = { once, twice, twice + twice };

		__asm__("" : : "r"(wrapped) : "memory");
		UNROLL
		for (int j = i; j < 10; j++)
			accumulate(&column[(i + j) % 10], times[(i < j) + (i & j & 1)],
				   i + j < 10 ? a->limb[j] : wrapped[j]);
	}
}

ROUTINE void fe_mul(struct fe *r, const struct fe *a, const struct fe *b)
{
	w64 column[10] = { 0 };

	CHECK(fe_is_carried(a) && fe_is_carried(b));
	accumulate_product(column, a, b);
	fe_carry_columns(r, column);
}

INLINE void fe_square(struct fe *r, const struct fe *a)
{
	w64 column[10] = { 0 };

	CHECK(fe_is_carried(a));
	accumulate_square(column, a);
	fe_carry_columns(r, column);
}

#endif
