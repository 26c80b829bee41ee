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
	struct fe yy, one;
	w64 y[4];

	fe_small(&one, 1);
	encoding_y(y, words);
	fe_unpack(&decoding->y, y);
	fe_mul_carry(&yy, &decoding->y, &decoding->y);
	fe_sub(&decoding->u, &yy, &one);
	fe_carry(&decoding->u, &decoding->u, 3);
	fe_mul_constant(&decoding->v, &yy, curve_d);
	fe_add(&decoding->v, &decoding->v, &one);
	fe_carry(&decoding->v, &decoding->v, 2);
	fe_mul_carry(uv, &decoding->u, &decoding->v);
}

ROUTINE lane_mask decode_end(struct point *r, const struct decoding *decoding,
			     const struct fe *power, lane_mask odd)
{
	struct fe x, other;
	const lane_mask on_curve = fe_finish_root(&x, &decoding->u, &decoding->v, power);

	fe_negate(&other, &x);
	fe_normalise(&other, &other);
	fe_select(&x, fe_is_odd(&x) ^ odd, &other, &x);
	point_from_affine(r, &x, &decoding->y);
	return on_curve;
}

/* Decodes @ways points. x and y have magnitude 1; off the curve they are garbage. */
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
