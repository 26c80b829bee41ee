/* SPDX-License-Identifier: MIT */
/* Eight lanes of AVX-512, with the 52-bit multiplier of IFMA. */
#ifndef KERNELS_LANES_AVX512_H
#define KERNELS_LANES_AVX512_H

#define LANES 8
#include "kernels/lanes/vector.h"

#ifdef __AVX512IFMA__
#include "kernels/lanes/avx512_native.h"
#else
#include "kernels/lanes/avx512_emulated.h"
#endif

/* IFMA reads only 52 bits, so every operand needs a carry. Products are left uncarried until then.
 */
#define FE_LIMBS 5
#define FE_SLACK_BITS 8
#define FE_MAX_MUL_MAGNITUDE 0

INLINE w64 add_times_19(w64 a, w64 carry)
{
	return madd52_low(a, carry, w64_splat(19));
}

#include "kernels/lanes/host_memory.h"
#include "kernels/lanes/limbs.h"

/* Column 5 is the largest: 4 low halves and 5 doubled high ones. 19 times that is under 2^59. */
INLINE void fe_fold_columns(struct fe *r, const w64 column[10])
{
	UNROLL
	for (int i = 0; i < 5; i++) {
		w64 high = column[i + 5];

		r->limb[i] = column[i] + high + w64_double(high) + (high << 4);
	}
	CHECK(fe_has_magnitude(r, 1));
}

/* A product splits at bit 52 and a limb ends at 51, so high halves count double. */
INLINE void fe_mul(struct fe *r, const struct fe *a, const struct fe *b)
{
	w64 column[10] = { 0 };

	CHECK(fe_is_carried(a) && fe_is_carried(b));
	UNROLL
	for (int i = 0; i < 5; i++) {
		UNROLL
		for (int j = 0; j < 5; j++)
			column[i + j + 1] = madd52_high(column[i + j + 1], a->limb[i], b->limb[j]);
	}
	UNROLL
	for (int k = 1; k < 10; k++)
		column[k] = w64_double(column[k]);
	UNROLL
	for (int i = 0; i < 5; i++) {
		UNROLL
		for (int j = 0; j < 5; j++)
			column[i + j] = madd52_low(column[i + j], a->limb[i], b->limb[j]);
	}
	fe_fold_columns(r, column);
}

/* Horner's rule on the coefficients: add the terms that count 4 times, double, add those that count
 * twice, double, add the rest. */
INLINE void fe_square(struct fe *r, const struct fe *a)
{
	w64 column[10] = { 0 };

	CHECK(fe_is_carried(a));
	UNROLL
	for (int i = 0; i < 5; i++) {
		UNROLL
		for (int j = i + 1; j < 5; j++)
			column[i + j + 1] = madd52_high(column[i + j + 1], a->limb[i], a->limb[j]);
	}
	UNROLL
	for (int k = 2; k < 9; k++)
		column[k] = w64_double(column[k]);
	UNROLL
	for (int i = 0; i < 5; i++) {
		column[2 * i + 1] = madd52_high(column[2 * i + 1], a->limb[i], a->limb[i]);
		UNROLL
		for (int j = i + 1; j < 5; j++)
			column[i + j] = madd52_low(column[i + j], a->limb[i], a->limb[j]);
	}
	UNROLL
	for (int k = 1; k < 10; k++)
		column[k] = w64_double(column[k]);
	UNROLL
	for (int i = 0; i < 5; i++)
		column[2 * i] = madd52_low(column[2 * i], a->limb[i], a->limb[i]);
	fe_fold_columns(r, column);
}

#endif
