/* SPDX-License-Identifier: MIT */
/*
 * verify_precompute() and verify_new() with a team of four to each signature, for batches too small
 * to fill a GPU or a vector. Each half of a formula of point.h is four independent products, one
 * for each member.
 *
 * A member's role, 0 to 3, says which coordinate it holds: of a point, (e, f, g, h); of an addend,
 * (Y - X, 2Z, Y + X, 2dT).
 */
#ifndef KERNELS_VERIFY_TEAM_H
#define KERNELS_VERIFY_TEAM_H

#include "kernels/lanes/team.h"
#include "kernels/verify.h"

INLINE lane_mask role_mask(u32 by_role, int member)
{
	return ~w64_is_zero(role_value(by_role, member));
}

INLINE void team_mul(struct team_fe *r, const struct team_fe *a, const struct team_fe *b)
{
	for_each_member(member)
		member_mul(&r->of[member], &a->of[member], &b->of[member]);
}

INLINE void team_carry(struct team_fe *r, int magnitude)
{
	for_each_member(member)
		member_carry(&r->of[member], &r->of[member], magnitude);
}

/* a + b, or a - b in the roles that @subtract names. */
INLINE void team_add(struct team_fe *r, const struct team_fe *a, const struct team_fe *b,
		     u32 subtract)
{
	for_each_member(member)
		member_add_or_sub(&r->of[member], &a->of[member], &b->of[member],
				  role_mask(subtract, member));
}

/* As team_shuffle(), but the roles that @keep leaves out get zero. */
INLINE void team_take(struct team_fe *r, const struct team_fe *a, u32 sources, u32 keep)
{
	const struct member_fe zero = { 0 };

	team_shuffle(r, a, sources);
	for_each_member(member)
		member_select(&r->of[member], role_mask(keep, member), &r->of[member], &zero);
}

INLINE void team_small(struct team_fe *r, u32 values)
{
	for_each_member(member) {
		const w64 words[4] = { role_value(values, member), w64_splat(0), w64_splat(0),
				       w64_splat(0) };
		struct fe value;

		fe_unpack(&value, words);
		member_from_fe(&r->of[member], &value);
	}
}

/* (X, Z, Y, T) */
INLINE void team_multiply_out(struct team_fe *r, const struct team_fe *point)
{
	struct team_fe next;

	team_shuffle(&next, point, BY_ROLE(1, 2, 3, 0));
	team_mul(r, point, &next);
}

/* (Y - X, Z, Y + X, T) */
INLINE void team_extend(struct team_fe *r, const struct team_fe *point)
{
	struct team_fe xzyt, left, right;

	team_multiply_out(&xzyt, point);
	team_shuffle(&left, &xzyt, BY_ROLE(2, 1, 2, 3));
	team_take(&right, &xzyt, ALL_FROM(0), BY_ROLE(1, 0, 1, 0));
	team_add(r, &left, &right, BY_ROLE(1, 0, 0, 0));
	team_carry(r, 3);
}

INLINE void team_double(struct team_fe *point)
{
	struct team_fe value, left, right;

	team_multiply_out(&value, point);
	team_shuffle(&left, &value, BY_ROLE(0, 1, 2, 2));
	team_take(&right, &value, ALL_FROM(0), BY_ROLE(0, 0, 0, 1));
	team_add(&value, &left, &right, 0);
	team_carry(&value, 2);
	for_each_member(member)
		member_square(&value.of[member], &value.of[member]);

	/* From the squares of (X, Z, Y, X + Y), by way of (h, 2Z^2, g, h). */
	team_shuffle(&left, &value, BY_ROLE(0, 1, 0, 0));
	team_shuffle(&right, &value, BY_ROLE(2, 1, 2, 2));
	team_add(point, &left, &right, BY_ROLE(0, 0, 1, 0));
	for_each_member(member)
		member_select(&value.of[member], role_mask(BY_ROLE(0, 0, 1, 0), member),
			      &point->of[member], &value.of[member]);
	team_take(&right, &value, BY_ROLE(3, 2, 0, 0), BY_ROLE(1, 1, 0, 0));
	team_add(point, point, &right, BY_ROLE(1, 0, 0, 0));
	team_carry(point, 5);
}

INLINE void team_point_add(struct team_fe *point, const struct team_fe *extended,
			   const struct team_fe *addend, lane_mask negative)
{
	struct team_fe value, left, right;

	team_shuffle_where(&value, addend, negative, BY_ROLE(2, 1, 0, 3));
	team_mul(&value, extended, &value);
	team_shuffle(&left, &value, BY_ROLE(2, 1, 1, 2));
	team_shuffle(&right, &value, BY_ROLE(0, 3, 3, 0));
	for_each_member(member)
		member_add_or_sub(&point->of[member], &left.of[member], &right.of[member],
				  role_mask(BY_ROLE(1, 1, 0, 0), member) ^
					  (negative & role_mask(BY_ROLE(0, 1, 1, 0), member)));
	team_carry(point, 3);
}

/* Gives @point in both of the forms that an addition takes. */
INLINE void team_to_addend(struct team_fe *addend, struct team_fe *extended,
			   const struct team_fe *point)
{
	struct team_fe scale;
	struct member_fe twice_d;
	struct fe constant;

	fe_constant(&constant, curve_2d);
	member_from_fe(&twice_d, &constant);
	team_small(&scale, BY_ROLE(1, 2, 1, 0));
	for_each_member(member)
		member_select(&scale.of[member], role_mask(BY_ROLE(0, 0, 0, 1), member), &twice_d,
			      &scale.of[member]);
	team_extend(extended, point);
	team_mul(addend, extended, &scale);
	team_carry(addend, 1);
}

INLINE void team_precompute(struct team_fe multiples[STRAUS_MULTIPLES], struct team_fe *point)
{
	struct team_fe extended;

	team_small(&multiples[0], BY_ROLE(1, 2, 1, 0));
	NO_UNROLL
	for (int i = 1; i < STRAUS_MULTIPLES; i++) {
		team_to_addend(&multiples[i], &extended, point);
		if (i < STRAUS_MULTIPLES - 1)
			team_point_add(point, &extended, &multiples[1], no_lanes());
	}
}

/* point_decode() for a team in which roles 2 and 3 have the same @words as roles 0 and 1. */
ROUTINE lane_mask point_decode_twins(struct point *point, const w64 words[4])
{
	struct decoding decoding;
	struct fe uv, power;

	decode_begin(&decoding, &uv, words);
	fe_power_p58_chain(&power, &uv, 1, true);
	return decode_end(point, &decoding, &power, w64_bit(words[3], 63));
}

/* Gives (A's x, R's x, A's y, R's y). Returns the flaws of both points. */
INLINE w64 team_decode(struct team_fe *coordinates, const struct verify_work *work)
{
	w64 flaws[MEMBERS_HERE];

	for_each_member(member) {
		const lane_mask takes_r = role_mask(BY_ROLE(0, 1, 0, 1), member);
		struct point decoded;
		lane_mask off_curve;
		struct fe own;
		w64 words[4];

		UNROLL
		for (int i = 0; i < 4; i++)
			words[i] = w64_select(takes_r, work->points[1][i], work->points[0][i]);
		off_curve = ~point_decode_twins(&decoded, words);
		flaws[member] = w64_where(off_curve & ~takes_r, off_curve_flaw(0)) |
				w64_where(off_curve & takes_r, off_curve_flaw(1));
		fe_select(&own, role_mask(BY_ROLE(1, 1, 0, 0), member), &decoded.e, &decoded.h);
		member_from_fe(&coordinates->of[member], &own);
	}
	return team_or(flaws);
}

INLINE void team_decoded_point(struct team_fe *point, const struct team_fe *coordinates, int which)
{
	struct team_fe ones;

	team_small(&ones, BY_ROLE(0, 1, 1, 0));
	team_take(point, coordinates, BY_ROLE(which, 0, 0, 2 + which), BY_ROLE(1, 0, 0, 1));
	team_add(point, point, &ones, 0);
	team_carry(point, 2);
}

INLINE void team_straus_multiply(struct team_fe *sum, struct team_fe multiples[2][STRAUS_MULTIPLES],
				 const w64 scalars[2][4])
{
	const int top = teams_max(straus_top_digit(scalars));

	team_small(sum, BY_ROLE(0, 1, 1, 1));
	NO_UNROLL
	for (int index = top; index >= 0; index--) {
		struct team_fe addends[2], extended;
		lane_mask negative[2];

		UNROLL
		for (int i = 0; i < 2; i++) {
			struct digit digit = scalar_digit(scalars[i], index, STRAUS_WINDOW);

			team_look_up(&addends[i], multiples[i], digit.magnitude);
			negative[i] = digit.negative;
		}
		NO_UNROLL
		for (int i = 0; i < (index == top ? 0 : STRAUS_WINDOW); i++)
			team_double(sum);
		UNROLL
		for (int i = 0; i < 2; i++) {
			team_extend(&extended, sum);
			team_point_add(sum, &extended, &addends[i], negative[i]);
		}
	}
}

INLINE void team_subtract_base(struct team_fe *sum, w64 comb, int window, const w64 scalar[4])
{
	const u32 part = BY_ROLE(1, 0, 0, 2); /* of a struct comb_entry */
	struct fe two;

	fe_small(&two, 2);
	NO_UNROLL
	for (int row = 0; row < COMB_ROWS(window); row++) {
		struct digit digit = scalar_digit(scalar, row, window);
		w64 entry = comb_address(comb, window, row, digit);
		struct team_fe addend, extended;

		for_each_member(member) {
			struct fe own;

			fe_load(&own, entry + role_value(part, member) * sizeof(u64[4]));
			fe_select(&own, role_mask(BY_ROLE(0, 1, 0, 0), member), &two, &own);
			member_from_fe(&addend.of[member], &own);
		}
		team_extend(&extended, sum);
		team_point_add(sum, &extended, &addend, ~digit.negative);
	}
}

INLINE void team_prefetch_base(const struct verify_work *work, const struct verify_batch *batch)
{
	for (int row = 0; row < COMB_ROWS((int)batch->base_window); row++)
		comb_prefetch(w64_splat((u64)batch->base_comb), (int)batch->base_window, row,
			      work->base_scalar);
}

/* Takes the sum of the terms of A and R, and returns whether the equation holds. */
INLINE lane_mask team_conclude(struct team_fe *sum, const struct verify_work *work,
			       const struct verify_batch *batch)
{
	struct team_fe parts[TEAM_SIZE];
	struct point whole;

	team_subtract_base(sum, w64_splat((u64)batch->base_comb), (int)batch->base_window,
			   work->base_scalar);
	UNROLL
	for (int role = 0; role < TEAM_SIZE; role++)
		team_shuffle(&parts[role], sum, ALL_FROM(role));
	member_to_fe(&whole.e, parts[0].of);
	member_to_fe(&whole.f, parts[1].of);
	member_to_fe(&whole.g, parts[2].of);
	member_to_fe(&whole.h, parts[3].of);
	return difference_passes(&whole, IS_COFACTORED(batch->policy));
}

/* Every member gets the same answer: whether the equation holds, and the points' @flaws. */
INLINE lane_mask team_verify(const struct verify_work *work, const struct verify_batch *batch,
			     w64 *flaws)
{
	struct team_fe multiples[2][STRAUS_MULTIPLES], coordinates, sum;

	team_prefetch_base(work, batch);
	*flaws = work->flaws | team_decode(&coordinates, work);
	NO_UNROLL
	for (int which = 0; which < 2; which++) {
		team_decoded_point(&sum, &coordinates, which);
		team_precompute(multiples[which], &sum);
	}
	team_straus_multiply(&sum, multiples, work->straus.scalars);
	return team_conclude(&sum, work, batch);
}

#endif
