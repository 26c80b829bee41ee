/* SPDX-License-Identifier: MIT */
/*
 * The group law of edwards25519 (Hisil, Wong, Carter and Dawson, Asiacrypt 2008). The formulas
 * are complete: no pair of points on the curve is a special case, and Z is never zero (Lemma 3).
 */
#ifndef KERNELS_POINT_H
#define KERNELS_POINT_H

#include "kernels/field.h"

/*
 * Completed coordinates, all carried: x = e / g and y = h / f. Each operation ends in this form,
 * and the next computes only the coordinates that it needs: a doubling needs no T.
 */
struct point {
	struct fe e, f, g, h;
};

/* (Y + X, Y - X, 2dT, 2Z), all carried: the second operand of an addition (Niels form). */
struct addend {
	struct fe y_plus_x, y_minus_x, t_2d, z_2;
};

/* Extended coordinates: the first operand of an addition. All but @z are carried. */
struct extended {
	struct fe y_plus_x, y_minus_x, t, z;
};

/* All carried. */
struct projective {
	struct fe x, y, z;
};

INLINE void point_from_affine(struct point *r, const struct fe *x, const struct fe *y)
{
	r->e = *x;
	r->h = *y;
	fe_small(&r->f, 1);
	fe_small(&r->g, 1);
}

INLINE void point_identity(struct point *r)
{
	struct fe zero, one;

	fe_small(&zero, 0);
	fe_small(&one, 1);
	point_from_affine(r, &zero, &one);
}

INLINE void addend_identity(struct addend *r)
{
	fe_small(&r->y_plus_x, 1);
	fe_small(&r->y_minus_x, 1);
	fe_small(&r->t_2d, 0);
	fe_small(&r->z_2, 2);
}

/* @x and @y are carried, at magnitude 1. @r->z_2 is not set. */
INLINE void addend_from_affine(struct addend *r, const struct fe *x, const struct fe *y)
{
	struct fe sum;

	fe_add(&sum, y, x);
	fe_carry(&r->y_plus_x, &sum, 2);
	fe_sub(&sum, y, x);
	fe_carry(&r->y_minus_x, &sum, 3);
	fe_mul_constant(&r->t_2d, x, curve_2d);
	fe_mul_carry(&r->t_2d, &r->t_2d, y);
}

/* The addend's members must have magnitude 1. Its @t_2d is not read. */
INLINE void point_from_addend(struct point *r, const struct addend *q)
{
	struct fe sum, difference;

	fe_sub(&difference, &q->y_plus_x, &q->y_minus_x);
	fe_add(&sum, &q->y_plus_x, &q->y_minus_x);
	fe_carry(&r->e, &difference, 3);
	fe_carry(&r->h, &sum, 2);
	r->f = r->g = q->z_2;
}

INLINE void point_select(struct point *r, lane_mask mask, const struct point *a,
			 const struct point *b)
{
	fe_select(&r->e, mask, &a->e, &b->e);
	fe_select(&r->f, mask, &a->f, &b->f);
	fe_select(&r->g, mask, &a->g, &b->g);
	fe_select(&r->h, mask, &a->h, &b->h);
}

ROUTINE void point_double(struct point *p, int times)
{
	NO_UNROLL
	for (int i = 0; i < times; i++) {
		struct fe x, y, z, sum, e, f, g, h;

		fe_mul(&x, &p->e, &p->f);
		fe_mul(&y, &p->g, &p->h);
		fe_mul(&z, &p->f, &p->g);
		fe_add(&sum, &x, &y);
		fe_carry(&x, &x, 1);
		fe_carry(&y, &y, 1);
		fe_carry(&sum, &sum, 2);
		fe_carry(&z, &z, 1);
		fe_square(&x, &x);
		fe_square(&y, &y);
		fe_square(&sum, &sum);
		fe_square(&z, &z);
		fe_add(&h, &x, &y);
		fe_sub(&g, &x, &y);
		fe_sub(&e, &h, &sum);
		fe_add(&f, &g, &z);
		fe_add(&f, &f, &z);
		fe_carry(&p->g, &g, 3);
		fe_carry(&p->h, &h, 2);
		fe_carry(&p->e, &e, 4);
		fe_carry(&p->f, &f, 5);
	}
}

ROUTINE void point_extend(struct extended *r, const struct point *p)
{
	struct fe x, y, t, sum, difference;

	fe_mul(&x, &p->e, &p->f);
	fe_mul(&y, &p->g, &p->h);
	fe_mul(&t, &p->e, &p->h);
	fe_mul(&r->z, &p->f, &p->g);
	fe_add(&sum, &y, &x);
	fe_sub(&difference, &y, &x);
	fe_carry(&r->y_plus_x, &sum, 2);
	fe_carry(&r->y_minus_x, &difference, 3);
	fe_carry(&r->t, &t, 1);
}

INLINE void extended_to_addend(struct addend *r, const struct extended *p)
{
	struct fe z_2;

	r->y_plus_x = p->y_plus_x;
	r->y_minus_x = p->y_minus_x;
	fe_mul_constant(&r->t_2d, &p->t, curve_2d);
	fe_add(&z_2, &p->z, &p->z);
	fe_carry(&r->z_2, &z_2, 2);
}

/*
 * Negating an addend swaps its first two members and negates the third. This does the swap. Pass
 * the same mask to the addition, which applies the sign of the third.
 */
INLINE void addend_swap(struct addend *q, lane_mask negative)
{
	struct fe y_plus_x = q->y_plus_x;

	fe_select(&q->y_plus_x, negative, &q->y_minus_x, &y_plus_x);
	fe_select(&q->y_minus_x, negative, &y_plus_x, &q->y_minus_x);
}

/* @zz is 2 * Z1 * Z2, of magnitude @zz_magnitude. */
INLINE void point_finish_add(struct point *r, const struct extended *p, const struct addend *q,
			     lane_mask negative, const struct fe *zz, int zz_magnitude)
{
	struct fe a, b, c, sum, difference;

	fe_mul(&c, &p->t, &q->t_2d);
	fe_mul(&a, &p->y_minus_x, &q->y_minus_x);
	fe_mul(&b, &p->y_plus_x, &q->y_plus_x);
	fe_add(&sum, zz, &c);
	fe_sub(&difference, zz, &c);
	fe_carry(&sum, &sum, zz_magnitude + 1);
	fe_carry(&difference, &difference, zz_magnitude + 2);
	fe_select(&r->f, negative, &sum, &difference);
	fe_select(&r->g, negative, &difference, &sum);
	fe_add(&sum, &b, &a);
	fe_sub(&difference, &b, &a);
	fe_carry(&r->e, &difference, 3);
	fe_carry(&r->h, &sum, 2);
}

ROUTINE void point_add(struct point *r, const struct extended *p, const struct addend *q,
		       lane_mask negative)
{
	struct fe zz;

	fe_carry(&zz, &p->z, 1);
	fe_mul(&zz, &zz, &q->z_2);
	point_finish_add(r, p, q, negative, &zz, 1);
}

/* For an addend with Z = 1, whose @z_2 is not read. */
ROUTINE void point_add_affine(struct point *r, const struct extended *p, const struct addend *q,
			      lane_mask negative)
{
	struct fe zz;

	fe_add(&zz, &p->z, &p->z);
	point_finish_add(r, p, q, negative, &zz, 2);
}

INLINE void point_to_projective(struct projective *r, const struct point *p)
{
	fe_mul_carry(&r->x, &p->e, &p->f);
	fe_mul_carry(&r->y, &p->g, &p->h);
	fe_mul_carry(&r->z, &p->f, &p->g);
}

/* It refuses Z = 0, which only a fault could produce. */
INLINE lane_mask point_is_identity(const struct point *p)
{
	w64 h[4], f[4];

	fe_to_words(h, &p->h);
	fe_to_words(f, &p->f);
	return fe_is_zero(&p->e) & words_equal(h, f) & ~fe_is_zero(&p->f) & ~fe_is_zero(&p->g);
}

/*
 * Montgomery's batch inversion, in place. Call this on each point in turn, starting
 * from a product of 1; invert the product; and call it on each again in reverse. X and Y are then
 * affine.
 */
INLINE void batch_invert_step(struct projective *p, struct fe *product)
{
	fe_mul_carry(&p->x, &p->x, product);
	fe_mul_carry(&p->y, &p->y, product);
	fe_mul_carry(product, product, &p->z);
}

/* Makes X and Y affine in points[0], points[stride] and so on, with one inversion for all. */
ROUTINE void projective_normalise(struct projective *points, u32 count, u32 stride)
{
	struct fe product;

	fe_small(&product, 1);
	NO_UNROLL
	for (u32 step = 0; step < 2 * count; step++) {
		if (step == count)
			fe_invert(&product, &product);
		batch_invert_step(
			&points[(size_t)(step < count ? step : 2 * count - 1 - step) * stride],
			&product);
	}
}

#endif
