/* SPDX-License-Identifier: MIT */
/*
 * team_verify() for a vector that holds one signature. No other has to keep in step with it, so its
 * windows can slide to where the scalars' bits change, which saves a quarter of the additions.
 */
#ifndef KERNELS_VERIFY_LONE_H
#define KERNELS_VERIFY_LONE_H

#include "kernels/verify_team.h"

#define SLIDING_WINDOW 4
#define ODD_MULTIPLES (1 << (SLIDING_WINDOW - 2))

/* The term +-(2 * @multiple + 1) * 2^@bit of a scalar. After the last, @bit is -1. */
struct sliding_digit {
	int bit, multiple;
	bool negative;
	int rest; /* the highest bit below its window */
};

/* The 64 bits from @top down, with zeros below bit 0. */
INLINE u64 bits_down_from(const w64 scalar[4], int top)
{
	const u64 high = LANE(scalar[top / 64], 0),
		  low = top < 64 ? 0 : LANE(scalar[top / 64 - 1], 0);

	return high << (63 - top % 64) | low >> 1 >> top % 64;
}

/*
 * The highest digit from bit @top down. Booth's digits add up to the scalar however its bits are
 * cut into windows, and a window of one bit gives 0 if the bit below is the same.
 */
INLINE struct sliding_digit sliding_digit_from(const w64 scalar[4], int top)
{
	for (; top >= 0; top -= 32) {
		const u64 bits = bits_down_from(scalar, top), changes = (bits ^ bits << 1) >> 32;
		int skipped, first, value, zeros;

		if (!changes)
			continue;
		skipped = __builtin_clz((u32)changes);
		first = top - skipped - SLIDING_WINDOW + 1;
		value = (int)(((s64)(bits << skipped) >> (63 - SLIDING_WINDOW)) + 1) >> 1;
		zeros = __builtin_ctz(value);
		return (struct sliding_digit){ .bit = first + zeros,
					       .multiple = __builtin_abs(value) >> zeros >> 1,
					       .negative = value < 0,
					       .rest = first - 1 };
	}
	return (struct sliding_digit){ .bit = -1 };
}

ROUTINE void lone_double(struct team_fe *point, int times)
{
	NO_UNROLL
	for (int i = 0; i < times; i++)
		team_double(point);
}

/* P, [3]P, [5]P and so on. */
INLINE void lone_precompute(struct team_fe multiples[ODD_MULTIPLES], struct team_fe *point)
{
	struct team_fe twice = *point, step, extended;

	lone_double(&twice, 1);
	team_to_addend(&step, &extended, &twice);
	NO_UNROLL
	for (int i = 0; i < ODD_MULTIPLES; i++) {
		team_to_addend(&multiples[i], &extended, point);
		if (i < ODD_MULTIPLES - 1)
			team_point_add(point, &extended, &step, no_lanes());
	}
}

INLINE void lone_straus_multiply(struct team_fe *sum, struct team_fe multiples[2][ODD_MULTIPLES],
				 const w64 scalars[2][4])
{
	struct sliding_digit digits[2] = { sliding_digit_from(scalars[0], SCALAR_BITS),
					   sliding_digit_from(scalars[1], SCALAR_BITS) };
	int which = digits[1].bit > digits[0].bit;

	team_small(sum, BY_ROLE(0, 1, 1, 1));
	while (digits[which].bit >= 0) {
		const struct sliding_digit digit = digits[which];
		struct team_fe extended;

		team_extend(&extended, sum);
		digits[which] = sliding_digit_from(scalars[which], digit.rest);
		team_point_add(sum, &extended, &multiples[which][digit.multiple],
			       w64_eq(w64_splat(digit.negative), w64_splat(1)));
		which = digits[1].bit > digits[0].bit;
		lone_double(sum, digit.bit - (digits[which].bit < 0 ? 0 : digits[which].bit));
	}
}

INLINE lane_mask lone_verify(const struct verify_work *work, const struct verify_batch *batch,
			     w64 *flaws)
{
	struct team_fe multiples[2][ODD_MULTIPLES], coordinates, sum;

	team_prefetch_base(work, batch);
	*flaws = work->flaws | team_decode(&coordinates, work);
	NO_UNROLL
	for (int which = 0; which < 2; which++) {
		team_decoded_point(&sum, &coordinates, which);
		lone_precompute(multiples[which], &sum);
	}
	lone_straus_multiply(&sum, multiples, work->straus.scalars);
	return team_conclude(&sum, work, batch);
}

#endif
