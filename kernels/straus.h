/* SPDX-License-Identifier: MIT */
/* [a]P + [b]Q by Straus's method: signed windows and shared doublings, in variable time. */
#ifndef KERNELS_STRAUS_H
#define KERNELS_STRAUS_H

#include "kernels/point.h"
#include "kernels/records.h"
#include "kernels/scalar.h"

#define STRAUS_WINDOW 4
#define STRAUS_MULTIPLES (1 + (1 << (STRAUS_WINDOW - 1)))

struct straus {
	struct addend multiples[2][STRAUS_MULTIPLES]; /* 0 to 8 times each point */
	w64 scalars[2][4]; /* below L */
};

/* @point must have Z = 1. */
ROUTINE void straus_precompute(struct addend multiples[STRAUS_MULTIPLES], struct point *point)
{
	struct addend addend;

	addend_identity(&addend);
	multiples[0] = addend;
	NO_UNROLL
	for (int i = 1;; i++) {
		struct extended extended;

		point_extend(&extended, point);
		extended_to_addend(&addend, &extended);
		multiples[i] = addend;
		if (i == STRAUS_MULTIPLES - 1)
			break;
		addend = multiples[1];
		point_add_affine(point, &extended, &addend, no_lanes());
	}
}

#if LANES == 1
INLINE void straus_look_up(struct addend *r, const struct addend *multiples, struct digit digit)
{
	const struct addend *multiple = &multiples[digit.magnitude];

	r->y_plus_x = *(digit.negative ? &multiple->y_minus_x : &multiple->y_plus_x);
	r->y_minus_x = *(digit.negative ? &multiple->y_plus_x : &multiple->y_minus_x);
	r->t_2d = multiple->t_2d;
	r->z_2 = multiple->z_2;
}
#else
/*
 * Blending whole entries is faster than a gather instruction. A narrow vector reads only those that
 * its lanes want. For a wide one, finding their addresses would cost more than it saved.
 */
#define STRAUS_CANDIDATES (LANES <= 4 ? LANES : STRAUS_MULTIPLES)

ROUTINE void straus_look_up(struct addend *r, const struct addend *multiples, struct digit digit)
{
	const w64 *candidates[STRAUS_CANDIDATES];
	lane_mask wanted[STRAUS_CANDIDATES];

	UNROLL
	for (int i = 0; i < STRAUS_CANDIDATES; i++) {
		const u64 magnitude =
			STRAUS_CANDIDATES == LANES ? LANE(digit.magnitude, i) : (u64)i;

		candidates[i] = (const w64 *)&multiples[magnitude];
		wanted[i] = w64_eq(digit.magnitude, w64_splat(magnitude));
	}
	for (size_t word = 0; word < sizeof(*r) / sizeof(w64); word++) {
		w64 found = candidates[0][word];

		UNROLL
		for (int i = 1; i < STRAUS_CANDIDATES; i++)
			found = w64_select(wanted[i], candidates[i][word], found);
		((w64 *)r)[word] = found;
	}
	addend_swap(r, digit.negative);
}
#endif

/* An upper bound on the index of the highest nonzero digit, over all lanes. */
INLINE int straus_top_digit(const w64 scalars[2][4])
{
	int word = 3, bits = 0;
	w64 used;

	while (word && !lanes_any(~w64_is_zero(scalars[0][word] | scalars[1][word])))
		word--;
	used = scalars[0][word] | scalars[1][word];
	while (bits < 64 && lanes_any(~w64_is_zero(used >> bits)))
		bits++;
	return (64 * word + bits) / STRAUS_WINDOW;
}

INLINE void straus_multiply(struct point *sum, const struct straus *straus)
{
	const int top = straus_top_digit(straus->scalars);

	point_identity(sum);
	NO_UNROLL
	for (int index = top; index >= 0; index--) {
		point_double(sum, index == top ? 0 : STRAUS_WINDOW);
		NO_UNROLL
		for (int i = 0; i < 2; i++) {
			struct digit digit = scalar_digit(straus->scalars[i], index, STRAUS_WINDOW);
			struct extended extended;
			struct addend addend;

			straus_look_up(&addend, straus->multiples[i], digit);
			point_extend(&extended, sum);
			point_add(sum, &extended, &addend, digit.negative);
		}
	}
}

#endif
