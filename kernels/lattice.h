/* SPDX-License-Identifier: MIT */
/*
 * Splits a scalar into a ratio of two half-size ones by lattice reduction (Antipa and others, SAC
 * 2005).
 *
 * For a challenge k, find u and v of about 128 bits with u = v * k modulo 8L, the order of the
 * whole curve, and v odd. Then [u]A is [v][k]A even where A has a small-order part, and since v
 * is prime to 8L, an equation holds exactly if v times it does. That split the doublings (Lemma 4).
 *
 * (u, v) is a short vector of the lattice spanned by (8L, 0) and (k, 1). Gauss's reduction finds
 * it, with Lehmer's trick of taking many steps on approximations before applying them all.
 * Floating point only proposes: the result is checked in integers, and (k, 1) is used otherwise.
 */
#ifndef KERNELS_LATTICE_H
#define KERNELS_LATTICE_H

#include "kernels/scalar.h"

/* Coefficients stay below 2^25 in a round, so each round shortens the basis by about 24 bits. */
#define LATTICE_ROUNDS 6
#define LATTICE_MAX_COEFFICIENT 0x1p25
#define LATTICE_MAX_STEPS 32
#define V_LIMBS 6

/* Adding this leaves a small integer in the low bits of a double. */
#define REAL_MAGIC 0x1.8p52
#define REAL_MAGIC_BITS 0x4338000000000000ULL

struct lattice_vector {
	w64 u[SCALAR_LIMBS];
	w64 v[V_LIMBS];
};

/* A vector in floating point, with its exact coefficients in the basis that the round began with.
 */
struct approx_vector {
	real u, v;
	real coefficient[2];
};

INLINE real real_from_integer(w64 a)
{
	return real_from_bits(a + REAL_MAGIC_BITS) - REAL_MAGIC;
}

INLINE w64 real_to_integer(real a)
{
	return real_bits(a + REAL_MAGIC) - REAL_MAGIC_BITS;
}

INLINE real real_abs(real a)
{
	return real_from_bits(real_bits(a) & INT64_MAX);
}

INLINE real limbs_to_real(const w64 *limbs, int count)
{
	real sum = real_from_integer(limbs[count - 1]);

	UNROLL
	for (int i = count - 2; i >= 0; i--)
		sum = sum * (double)(1 << SCALAR_LIMB_BITS) + real_from_integer(limbs[i]);
	return sum;
}

INLINE real approx_norm(const struct approx_vector *a)
{
	return a->u * a->u + a->v * a->v;
}

/* Shortens @a by a multiple of @b, and returns the lanes in which it changed. */
INLINE lane_mask approx_reduce(struct approx_vector *a, const struct approx_vector *b)
{
	real room =
		LATTICE_MAX_COEFFICIENT - real_abs(a->coefficient[0]) - real_abs(a->coefficient[1]);
	real growth = real_abs(b->coefficient[0]) + real_abs(b->coefficient[1]);
	real q = (a->u * b->u + a->v * b->v) / approx_norm(b) + REAL_MAGIC - REAL_MAGIC;
	lane_mask fits = real_lt(real_abs(q) * growth, room);

	q = real_from_bits(w64_select(fits, real_bits(q), w64_splat(0)));
	a->u -= q * b->u;
	a->v -= q * b->v;
	a->coefficient[0] -= q * b->coefficient[0];
	a->coefficient[1] -= q * b->coefficient[1];
	return ~w64_is_zero(real_bits(q) << 1);
}

INLINE void limbs_combine(w64 *a, w64 *b, int count, const struct approx_vector approx[2])
{
	w64 aa = real_to_integer(approx[0].coefficient[0]),
	    ab = real_to_integer(approx[0].coefficient[1]);
	w64 ba = real_to_integer(approx[1].coefficient[0]),
	    bb = real_to_integer(approx[1].coefficient[1]);

	UNROLL
	for (int i = 0; i < count; i++) {
		w64 first = w64_mul32s(a[i], aa) + w64_mul32s(b[i], ab);

		b[i] = w64_mul32s(a[i], ba) + w64_mul32s(b[i], bb);
		a[i] = first;
	}
	limbs_carry(a, count);
	limbs_carry(b, count);
}

/* Returns the lanes in which basis[0] ends as the shorter. */
INLINE lane_mask lattice_reduce(struct lattice_vector basis[2])
{
	struct approx_vector approx[2];

	NO_UNROLL
	for (int round = 0; round < LATTICE_ROUNDS; round++) {
		UNROLL
		for (int i = 0; i < 2; i++) {
			approx[i].u = limbs_to_real(basis[i].u, SCALAR_LIMBS);
			approx[i].v = limbs_to_real(basis[i].v, V_LIMBS);
			approx[i].coefficient[i] = real_from_integer(w64_splat(1));
			approx[i].coefficient[1 - i] = real_from_integer(w64_splat(0));
		}
		NO_UNROLL
		for (int step = 0; step < LATTICE_MAX_STEPS; step += 2) {
			lane_mask changed = approx_reduce(&approx[0], &approx[1]);

			if (!lanes_any(changed | approx_reduce(&approx[1], &approx[0])))
				break;
		}
		limbs_combine(basis[0].u, basis[1].u, SCALAR_LIMBS, approx);
		limbs_combine(basis[0].v, basis[1].v, V_LIMBS, approx);
	}
	return real_lt(approx_norm(&approx[0]), approx_norm(&approx[1]));
}

/* Stores the absolute value of @a or @b, and returns the lanes in which it was negative. */
INLINE lane_mask limbs_select_abs(w64 words[4], lane_mask take_a, const w64 *a, const w64 *b,
				  int count)
{
	lane_mask negative = w64_bit(w64_select(take_a, a[count - 1], b[count - 1]), 63);
	w64 limbs[SCALAR_LIMBS];

	UNROLL
	for (int i = 0; i < SCALAR_LIMBS; i++) {
		w64 limb = i < count ? w64_select(take_a, a[i], b[i]) : w64_splat(0);

		limbs[i] = w64_select(negative, -limb, limb);
	}
	limbs_carry(limbs, SCALAR_LIMBS);
	limbs_to_words(words, limbs);
	return negative;
}

/* v * k = u modulo 8L, or -u where @negative; v is odd, and both are below L. */
struct split_scalar {
	w64 u[4];
	w64 v[4];
	lane_mask negative;
};

/*
 * Checks the conditions of Lemma 4 in integers, so that no verdict depends on floating
 * point. The congruence is tested modulo L and modulo 8, which are coprime.
 */
INLINE lane_mask split_is_valid(const struct split_scalar *split, const w64 k[4])
{
	w64 addend[4], product[4], expected[4];
	w64 low = w64_mul32(split->v[0], k[0]) +
		  w64_select(split->negative, split->u[0], -split->u[0]);

	UNROLL
	for (int i = 0; i < 4; i++) {
		addend[i] = w64_select(split->negative, split->u[i], w64_splat(0));
		expected[i] = addend[i] ^ split->u[i];
	}
	scalar_multiply_add(product, split->v, k, addend);
	return words_equal(product, expected) & w64_is_zero(low & 7) & w64_bit(split->v[0], 0) &
	       words_below(split->u, order_words) & words_below(split->v, order_words);
}

ROUTINE void scalar_split(struct split_scalar *split, const w64 k[4])
{
	struct lattice_vector basis[2];
	lane_mask first, right;

	limbs_splat(basis[0].u, curve_order_limbs);
	limbs_from_words(basis[1].u, SCALAR_LIMBS, k, 4);
	UNROLL
	for (int i = 0; i < V_LIMBS; i++) {
		basis[0].v[i] = w64_splat(0);
		basis[1].v[i] = w64_splat(i == 0);
	}

	/* Take the shorter vector if its v is odd. The two v are coprime, so at least one is. */
	first = lattice_reduce(basis);
	first = w64_bit(basis[0].v[0], 0) & (first | ~w64_bit(basis[1].v[0], 0));
	split->negative = limbs_select_abs(split->u, first, basis[0].u, basis[1].u, SCALAR_LIMBS) ^
			  limbs_select_abs(split->v, first, basis[0].v, basis[1].v, V_LIMBS);

	right = split_is_valid(split, k);
	split->negative &= right;
	UNROLL
	for (int i = 0; i < 4; i++) {
		split->u[i] = w64_select(right, split->u[i], k[i]);
		split->v[i] = w64_select(right, split->v[i], w64_splat(i == 0));
	}
}

#endif
