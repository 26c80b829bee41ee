/* SPDX-License-Identifier: MIT */
/* Points as 32 bytes (RFC 8032, 5.1). Decoding is lenient: y >= p and a signed zero are taken. */
#ifndef KERNELS_ENCODING_H
#define KERNELS_ENCODING_H

#include "kernels/point.h"

INLINE void affine_encode(w64 words[4], const struct projective *affine)
{
	fe_to_words(words, &affine->y);
	words[3] |= w64_where(fe_is_odd(&affine->x), 1ULL << 63);
}

INLINE void encoding_y(w64 y[4], const w64 words[4])
{
	UNROLL
	for (int i = 0; i < 4; i++)
		y[i] = words[i];
	y[3] &= INT64_MAX;
}

INLINE lane_mask encoding_y_is_reduced(const w64 words[4])
{
	w64 y[4];

	encoding_y(y, words);
	return words_below(y, field_prime);
}

/* The eight points of small order have five values of y, which no other point has (Lemma 1). */
ROUTINE lane_mask encoding_has_small_order(const w64 words[4])
{
	lane_mask found = no_lanes();
	w64 y[4], small[4];

	encoding_y(y, words);
	words_reduce_once(y);
	UNROLL
	for (int i = 0; i < 5; i++) {
		words_splat(small, small_order_y + 4 * i);
		found |= words_equal(y, small);
	}
	return found;
}

/* x^2 is u / v, with u = y^2 - 1 and v = dy^2 + 1. */
struct decoding {
	struct fe y, u, v;
};

ROUTINE void decode_begin(struct decoding *decoding, struct fe *uv, const w64 words[4])
{
	struct fe yy, one, d;

	fe_small(&one, 1);
	fe_constant(&d, curve_d);
	fe_unpack(&decoding->y, words);
	fe_mul_carry(&yy, &decoding->y, &decoding->y);
	fe_sub(&decoding->u, &yy, &one);
	fe_carry(&decoding->u, &decoding->u, 3);
	fe_mul_carry(&decoding->v, &yy, &d);
	fe_add(&decoding->v, &decoding->v, &one);
	fe_carry(&decoding->v, &decoding->v, 2);
	fe_mul_carry(uv, &decoding->u, &decoding->v);
}

/* If u / v is a square, u * (uv)^((p - 5) / 8) is its root, or that times the root of -1. */
ROUTINE lane_mask decode_end(struct point *r, const struct decoding *decoding,
			     const struct fe *power, lane_mask odd)
{
	struct fe x, other, vxx, test;
	lane_mask is_root, on_curve;

	fe_mul_carry(&x, &decoding->u, power);
	fe_mul_carry(&vxx, &x, &x);
	fe_mul_carry(&vxx, &vxx, &decoding->v);
	fe_sub(&test, &decoding->u, &vxx);
	is_root = fe_is_zero(&test);
	fe_add(&test, &decoding->u, &vxx);
	on_curve = is_root | fe_is_zero(&test);

	fe_constant(&other, field_sqrt_minus_1);
	fe_mul_carry(&other, &other, &x);
	fe_select(&x, is_root, &x, &other);
	fe_negate(&other, &x);
	fe_carry(&other, &other, 2);
	fe_select(&x, fe_is_odd(&x) ^ odd, &other, &x);
	point_from_affine(r, &x, &decoding->y);
	return on_curve;
}

/* Decodes @ways points. Off the curve, a point is garbage within its limb bounds. */
INLINE void points_decode(struct point *points, lane_mask *on_curve, const w64 words[][4], int ways)
{
	struct decoding decodings[FE_MAX_WAYS];
	struct fe uv[FE_MAX_WAYS], power[FE_MAX_WAYS];

	UNROLL
	for (int way = 0; way < ways; way++)
		decode_begin(&decodings[way], &uv[way], words[way]);
	fe_power_p58(power, uv, ways);
	UNROLL
	for (int way = 0; way < ways; way++)
		on_curve[way] = decode_end(&points[way], &decodings[way], &power[way],
					   w64_bit(words[way][3], 63));
}

ROUTINE lane_mask point_decode(struct point *point, const w64 words[4])
{
	lane_mask on_curve;

	points_decode(point, &on_curve, (const w64(*)[4])words, 1);
	return on_curve;
}

#endif
