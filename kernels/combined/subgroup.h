/* SPDX-License-Identifier: MIT */
/*
 * Whether a point has no torsion part, by two exponentiations: a quarter of the cost of multiplying
 * it by L. The first halves the point along a 2-isogeny, and the second evaluates a Tate pairing of
 * order 4. Lemma 11 derives the formulas.
 */
#ifndef KERNELS_COMBINED_SUBGROUP_H
#define KERNELS_COMBINED_SUBGROUP_H

#include "kernels/encoding.h"

/* a^((p - 1) / 4) is 1, where (p - 1) / 4 = 2 * ((p - 5) / 8) + 1. Zero gives false. */
INLINE lane_mask fe_is_fourth_power(const struct fe *a)
{
	struct fe power, one;

	fe_power_p58(&power, a, 1);
	fe_square_n_mul(&power, &power, 1, a, 1);
	fe_small(&one, 1);
	return fe_equal(&power, &one);
}

/* The pairing's value up to a fourth power, given Z - Y and a root @s of Z^2 - Y^2. */
INLINE void pairing_value(struct fe *r, const struct projective *p, const struct fe *z_minus_y,
			  const struct fe *s)
{
	struct fe n, q, g, term;

	/* n = XY - csZ and q = (Z - Y)X */
	fe_mul_carry(&term, s, &p->z);
	fe_mul_constant(&term, &term, pairing_c);
	fe_mul_carry(&n, &p->x, &p->y);
	fe_sub(&n, &n, &term);
	fe_carry(&n, &n, 3);
	fe_mul_carry(&q, z_minus_y, &p->x);

	/* g = s(n + eq) - jn(Z - Y) */
	fe_mul_constant(&term, &q, pairing_e);
	fe_add(&g, &n, &term);
	fe_carry(&g, &g, 4);
	fe_mul_carry(&g, &g, s);
	fe_mul_carry(&term, &n, z_minus_y);
	fe_mul_constant(&term, &term, pairing_j);
	fe_sub(&g, &g, &term);
	fe_carry(&g, &g, 3);

	/* (g(Z - Y)qn)^2 qn */
	fe_mul_carry(&q, &q, &n);
	fe_mul_carry(&g, &g, z_minus_y);
	fe_mul_carry(&g, &g, &q);
	fe_square_n_mul(r, &g, 1, &q, 1);
}

/* @point must be on the curve. */
ROUTINE lane_mask point_is_torsion_free(const struct point *point)
{
	struct fe z_minus_y, square, one, power, root, value;
	struct projective p;
	lane_mask has_half;

	point_to_projective(&p, point);
	fe_sub(&z_minus_y, &p.z, &p.y);
	fe_carry(&z_minus_y, &z_minus_y, 3);
	fe_add(&square, &p.z, &p.y);
	fe_carry(&square, &square, 2);
	fe_mul_carry(&square, &square, &z_minus_y);
	fe_power_p58(&power, &square, 1);
	fe_small(&one, 1);
	has_half = fe_finish_root(&root, &square, &one, &power);
	pairing_value(&value, &p, &z_minus_y, &root);
	return (has_half & fe_is_fourth_power(&value)) | point_is_identity(point);
}

#endif
