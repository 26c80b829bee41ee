/* SPDX-License-Identifier: MIT */
/* Arithmetic modulo the group order L, in constant time, and signed digits. */
#ifndef KERNELS_SCALAR_H
#define KERNELS_SCALAR_H

#include "constants.h"
#include "kernels/words.h"

/* With limbs of 28 bits, a column of a product fits in a word with its sign. */
#define SCALAR_LIMB_BITS 28
#define SCALAR_LIMB_MASK ((1ULL << SCALAR_LIMB_BITS) - 1)
#define SCALAR_LIMBS 10
#define WIDE_LIMBS 19

INLINE void limbs_from_words(w64 *limbs, int limb_count, const w64 *words, int word_count)
{
	UNROLL
	for (int i = 0; i < limb_count; i++) {
		int word = SCALAR_LIMB_BITS * i / 64, shift = SCALAR_LIMB_BITS * i % 64;
		w64 bits = word < word_count ? words[word] >> shift : w64_splat(0);

		if (shift + SCALAR_LIMB_BITS > 64 && word + 1 < word_count)
			bits |= words[word + 1] << (64 - shift);
		limbs[i] = bits & SCALAR_LIMB_MASK;
	}
}

/* Keeps the low 256 bits. */
INLINE void limbs_to_words(w64 words[4], const w64 limbs[SCALAR_LIMBS])
{
	UNROLL
	for (int i = 0; i < 4; i++)
		words[i] = w64_splat(0);
	UNROLL
	for (int i = 0; i < SCALAR_LIMBS; i++) {
		int word = SCALAR_LIMB_BITS * i / 64, shift = SCALAR_LIMB_BITS * i % 64;

		words[word] |= limbs[i] << shift;
		if (shift + SCALAR_LIMB_BITS > 64 && word < 3)
			words[word + 1] |= limbs[i] >> (64 - shift);
	}
}

/* Limbs may come in negative. The top limb keeps the sign and any overflow. */
INLINE void limbs_carry(w64 *limbs, int count)
{
	UNROLL
	for (int i = 0; i < count - 1; i++) {
		limbs[i + 1] += w64_sar(limbs[i], SCALAR_LIMB_BITS);
		limbs[i] &= SCALAR_LIMB_MASK;
	}
}

INLINE void limbs_splat(w64 limbs[SCALAR_LIMBS], const u32 value[SCALAR_LIMBS])
{
	UNROLL
	for (int i = 0; i < SCALAR_LIMBS; i++)
		limbs[i] = w64_splat(value[i]);
}

/* The low @count limbs of a * b, with any overflow left in the top one. */
INLINE void limbs_multiply(w64 *product, int count, const w64 *a, int a_count,
			   const w64 b[SCALAR_LIMBS])
{
	UNROLL
	for (int k = 0; k < count; k++) {
		product[k] = w64_splat(0);
		UNROLL
		for (int i = 0; i < a_count; i++)
			if (k - i >= 0 && k - i < SCALAR_LIMBS)
				product[k] += w64_mul32(a[i], b[k - i]);
	}
	limbs_carry(product, count);
}

/*
 * Barrett's reduction of a number below 2^514. The quotient, (x / 2^224) * (2^532 / L) / 2^308,
 * loses less than 2^-17 to its two roundings, so it is exact or one short.
 */
ROUTINE void scalar_reduce_limbs(w64 r[4], const w64 x[WIDE_LIMBS])
{
	w64 constant[SCALAR_LIMBS], estimate[21], rest[SCALAR_LIMBS], less[SCALAR_LIMBS];
	const int top = SCALAR_LIMBS - 1;
	lane_mask too_far;

	limbs_splat(constant, order_reciprocal_limbs);
	limbs_multiply(estimate, 21, x + 8, 11, constant);
	limbs_splat(constant, order_limbs);
	limbs_multiply(rest, SCALAR_LIMBS, estimate + 11, SCALAR_LIMBS, constant);
	UNROLL
	for (int i = 0; i < SCALAR_LIMBS; i++)
		rest[i] = x[i] - rest[i];
	limbs_carry(rest, SCALAR_LIMBS);
	rest[top] &= SCALAR_LIMB_MASK;

	UNROLL
	for (int i = 0; i < SCALAR_LIMBS; i++)
		less[i] = rest[i] - constant[i];
	limbs_carry(less, SCALAR_LIMBS);
	too_far = w64_bit(less[top], 63);
	UNROLL
	for (int i = 0; i < SCALAR_LIMBS; i++)
		rest[i] = w64_select(too_far, rest[i], less[i]);
	limbs_to_words(r, rest);
	CHECK(!lanes_any(~words_below(r, order_words)));
}

INLINE void scalar_from_digest(w64 r[4], const w64 digest[8])
{
	w64 x[WIDE_LIMBS];

	limbs_from_words(x, WIDE_LIMBS, digest, 8);
	scalar_reduce_limbs(r, x);
}

/* r = a * b + c mod L, for any 256-bit numbers. */
ROUTINE void scalar_multiply_add(w64 r[4], const w64 a[4], const w64 b[4], const w64 c[4])
{
	w64 first[SCALAR_LIMBS], second[SCALAR_LIMBS], x[WIDE_LIMBS];

	limbs_from_words(first, SCALAR_LIMBS, a, 4);
	limbs_from_words(second, SCALAR_LIMBS, b, 4);
	limbs_multiply(x, WIDE_LIMBS, first, SCALAR_LIMBS, second);
	limbs_from_words(first, SCALAR_LIMBS, c, 4);
	UNROLL
	for (int i = 0; i < SCALAR_LIMBS; i++)
		x[i] += first[i];
	limbs_carry(x, WIDE_LIMBS);
	scalar_reduce_limbs(r, x);
}

struct digit {
	w64 magnitude; /* 0 to 2^(width - 1) */
	lane_mask negative;
};

/* @count bits from bit @first, where @count is below 64. */
INLINE w64 scalar_bits(const w64 scalar[4], int first, int count)
{
	w64 bits = scalar[first / 64] >> (first % 64);

	if (first % 64 + count > 64 && first < 192)
		bits |= scalar[first / 64 + 1] << 1 << (63 - first % 64);
	return bits & (((u64)1 << count) - 1);
}

/*
 * Booth's digit of a scalar below L + 8, for the @width bits from @first. It depends only on those
 * and the one below. The top digit is never negative, and stays in range since L is barely over
 * 2^252.
 */
INLINE struct digit scalar_digit_at(const w64 scalar[4], int first, int width)
{
	const w64 bits = first ? scalar_bits(scalar, first - 1, width + 1) :
				 scalar_bits(scalar, 0, width) << 1;
	const w64 value = (bits + 1) >> 1;
	struct digit digit;

	digit.negative = first + width <= 252 ? w64_bit(bits, width) : no_lanes();
	digit.magnitude = w64_select(digit.negative, ((u64)1 << width) - value, value);
	CHECK(!lanes_any(w64_ltu(w64_splat(1ULL << (width - 1)), digit.magnitude)));
	return digit;
}

/* Digit @index in base 2^@width. */
INLINE struct digit scalar_digit(const w64 scalar[4], int index, int width)
{
	return scalar_digit_at(scalar, index * width, width);
}

#endif
