/* SPDX-License-Identifier: MIT */
/* The field of 2^255 - 19, above what a back end supplies. All of it is constant-time. */
#ifndef KERNELS_FIELD_H
#define KERNELS_FIELD_H

#include "constants.h"
#include "kernels/words.h"

/* The most elements that fe_power_p58() works on at once. */
#define FE_MAX_WAYS 2

/* The top word of what fe_pack() gives, and fe_unpack() takes, is below this. */
#define FE_PACKED_TOP_LIMIT ((1ULL << 63) + (1ULL << 42))

INLINE void fe_constant(struct fe *r, const u64 value[4])
{
	w64 words[4];

	words_splat(words, value);
	fe_unpack(r, words);
}

INLINE void fe_small(struct fe *r, u64 value)
{
	const u64 words[4] = { value, 0, 0, 0 };

	fe_constant(r, words);
}

/* Magnitude 1 in, 2 out. */
INLINE void fe_negate(struct fe *r, const struct fe *a)
{
	struct fe zero;

	fe_small(&zero, 0);
	fe_sub(r, &zero, a);
}

/* A carried product. On a CPU this is a function call, so the inner loops use fe_mul() instead. */
ROUTINE void fe_mul_carry(struct fe *r, const struct fe *a, const struct fe *b)
{
	fe_mul(r, a, b);
	fe_carry(r, r, 1);
}

INLINE void fe_mul_constant(struct fe *r, const struct fe *a, const u64 value[4])
{
	struct fe constant;

	fe_constant(&constant, value);
	fe_mul_carry(r, a, &constant);
}

/* Reduces a number below 2p to below p. */
INLINE void words_reduce_once(w64 words[4])
{
	w64 more[4];
	lane_mask over;

	words_add_small(more, words, w64_splat(19));
	over = w64_bit(more[3], 63);
	more[3] &= INT64_MAX;
	UNROLL
	for (int i = 0; i < 4; i++)
		words[i] = w64_select(over, more[i], words[i]);
}

/* The canonical value, below p. */
ROUTINE void fe_to_words(w64 words[4], const struct fe *a)
{
	fe_pack(words, a);
	words_reduce_once(words);
}

/* Any magnitude in; 1 out, carried. */
INLINE void fe_normalise(struct fe *r, const struct fe *a)
{
	w64 words[4];

	fe_pack(words, a);
	fe_unpack(r, words);
}

INLINE lane_mask fe_is_zero(const struct fe *a)
{
	w64 words[4];

	fe_to_words(words, a);
	return w64_is_zero(words[0] | words[1] | words[2] | words[3]);
}

/* Magnitudes of at most 3 and 1. */
INLINE lane_mask fe_equal(const struct fe *a, const struct fe *b)
{
	struct fe difference;

	fe_sub(&difference, a, b);
	return fe_is_zero(&difference);
}

INLINE lane_mask fe_is_odd(const struct fe *a)
{
	w64 words[4];

	fe_to_words(words, a);
	return w64_bit(words[0], 0);
}

INLINE void fe_load(struct fe *r, w64 address)
{
	w64 words[4];

	lanes_load(words, address);
	fe_unpack(r, words);
}

INLINE void fe_store(w64 address, const struct fe *a)
{
	w64 words[4];

	fe_pack(words, a);
	lanes_store(address, words);
}

/* r = a^(2^squarings) * b, for each of @ways carried elements. */
INLINE void fe_square_n_mul(struct fe *r, const struct fe *a, int squarings, const struct fe *b,
			    int ways)
{
	struct fe power[FE_MAX_WAYS];

	UNROLL
	for (int way = 0; way < ways; way++)
		power[way] = a[way];
	NO_UNROLL
	for (int i = 0; i < squarings; i++) {
		UNROLL
		for (int way = 0; way < ways; way++) {
			fe_square(&power[way], &power[way]);
			fe_carry(&power[way], &power[way], 1);
		}
	}
	UNROLL
	for (int way = 0; way < ways; way++) {
		struct fe last = power[way];

		fe_mul_carry(&r[way], &last, &b[way]);
	}
}

/*
 * fe_square_n_mul_twins() does the same for one element of magnitude 1 whose lanes are twins: of
 * each four, the last two repeat the first two. A back end may then share the work between twins.
 */
#ifdef FE_TWINS_HEADER
#include FE_TWINS_HEADER
#else
#define fe_square_n_mul_twins(r, a, squarings, b) fe_square_n_mul(r, a, squarings, b, 1)
#endif

/*
 * r = a^((p - 5) / 8) = a^(2^252 - 3), for @ways carried elements at once, since a single chain of
 * squarings leaves a vector multiplier half idle. With @twins, @ways must be 1.
 *
 * In binary the exponent is 250 ones and then 01. With r = a^(2^n - 1), squaring n times and
 * multiplying by r doubles n; squaring once and multiplying by a adds 1. The bits of 250 say which.
 */
INLINE void fe_power_p58_chain(struct fe *r, const struct fe *a, int ways, bool twins)
{
	int ones = 1;

	UNROLL
	for (int way = 0; way < ways; way++)
		r[way] = a[way];
	NO_UNROLL
	for (int bit = 6; ones <= 250;) {
		bool doubles = bit >= 0 && 250 >> (bit + 1) == ones;
		int squarings = doubles ? ones : ones == 250 ? 2 : 1;
		struct fe other[FE_MAX_WAYS];

		UNROLL
		for (int way = 0; way < ways; way++)
			other[way] = doubles ? r[way] : a[way];
		if (twins)
			fe_square_n_mul_twins(r, r, squarings, other);
		else
			fe_square_n_mul(r, r, squarings, other, ways);
		ones += squarings;
		bit -= doubles;
	}
}

INLINE void fe_power_p58(struct fe *r, const struct fe *a, int ways)
{
	fe_power_p58_chain(r, a, ways, false);
}

/*
 * A square root of u / v, given @power = (uv)^((p - 5) / 8). Returns the lanes that have one: there
 * it is u * @power, or that times the root of -1.
 */
INLINE lane_mask fe_finish_root(struct fe *root, const struct fe *u, const struct fe *v,
				const struct fe *power)
{
	struct fe other, square;
	lane_mask is_root;

	fe_mul_carry(root, u, power);
	fe_mul_carry(&square, root, root);
	fe_mul_carry(&square, &square, v);
	is_root = fe_equal(u, &square);
	fe_mul_constant(&other, root, field_sqrt_minus_1);
	fe_select(root, is_root, root, &other);
	fe_add(&square, u, &square);
	return is_root | fe_is_zero(&square);
}

#ifdef FE_INVERT_HEADER
#include FE_INVERT_HEADER
#else
/* a^(p - 2), where p - 2 = 8 * ((p - 5) / 8) + 3. Carried in and out. */
ROUTINE void fe_invert(struct fe *r, const struct fe *a)
{
	struct fe cube, power;

	fe_square_n_mul(&cube, a, 1, a, 1);
	fe_power_p58(&power, a, 1);
	fe_square_n_mul(r, &power, 3, &cube, 1);
}
#endif

#endif
