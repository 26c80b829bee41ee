/* SPDX-License-Identifier: MIT */
/* The end of the combined check: test 2 where the bit sums are, and then test 1 on the host. */
#ifndef KERNELS_COMBINED_CONCLUSION_H
#define KERNELS_COMBINED_CONCLUSION_H

#include "kernels/combined/buckets.h"
#include "kernels/combined/subgroup.h"
#include "kernels/combined/terms.h"

/* The bit sums are added up in runs of this many, which lanes can take side by side. */
#define HORNER_RUN 32
#define HORNER_RUNS ((SCALAR_BITS + HORNER_RUN - 1) / HORNER_RUN)

INLINE w64 sum_addresses(const struct stored_point *sums, u32 first, u32 count)
{
	w64 address = w64_splat(0);

	for_each_lane(lane)
		LANE(address, lane) = (u64)&sums[lane_item(first, lane, count)];
	return address;
}

/* Test 2, for each bit of the coefficients. Under strict only. */
ROUTINE void conclusion_test_torsion(const struct combined_check *check, u32 first)
{
	const u32 bits = check->signatures.bits;
	struct addend addend;
	struct point sum;
	w64 passed;

	stored_point_load(&addend, sum_addresses(check->sums->signatures, first, bits));
	point_from_addend(&sum, &addend);
	passed = w64_where(point_is_torsion_free(&sum), 1);
	for_each_lane(lane)
		check->sums->torsion_free[lane_item(first, lane, bits)] = (u8)LANE(passed, lane);
}

/* Whether fe_load() may take each coordinate: a faulty device could have written anything. */
INLINE bool coordinates_in_range(const struct stored_point *point)
{
	const u64 *words = (const u64 *)point;

	return words[3] < FE_PACKED_TOP_LIMIT && words[7] < FE_PACKED_TOP_LIMIT &&
	       words[11] < FE_PACKED_TOP_LIMIT && words[15] < FE_PACKED_TOP_LIMIT;
}

/* Z != 0, (Y^2 - X^2 - Z^2)Z^2 = d(XY)^2 and 2dT * Z = dXY, with X, Y and Z all doubled. */
ROUTINE lane_mask addend_is_on_curve(const struct addend *addend)
{
	struct fe xy, dxy, zz, left, right;
	struct point point;
	lane_mask holds;

	point_from_addend(&point, addend);
	fe_mul_carry(&xy, &point.e, &point.h);
	fe_mul_constant(&dxy, &xy, curve_d);
	fe_mul_carry(&left, &addend->t_2d, &addend->z_2);
	holds = fe_equal(&left, &dxy) & ~fe_is_zero(&addend->z_2);

	fe_mul_carry(&zz, &addend->z_2, &addend->z_2);
	fe_mul_carry(&left, &point.h, &point.h);
	fe_mul_carry(&right, &point.e, &point.e);
	fe_sub(&left, &left, &right);
	fe_sub(&left, &left, &zz);
	fe_carry(&left, &left, 5);
	fe_mul_carry(&left, &left, &zz);
	fe_mul_carry(&right, &dxy, &xy);
	return holds & fe_equal(&left, &right);
}

/* Zeroed memory is no point, but the formulas would spread it through every sum that it enters. */
INLINE bool sums_are_points(const struct stored_point *sums, u32 count)
{
	for (u32 i = 0; i < count; i++)
		if (!coordinates_in_range(&sums[i]))
			return false;
	for (u32 first = 0; first < count; first += LANES) {
		struct addend addend;

		stored_point_load(&addend, sum_addresses(sums, first, count));
		if (lanes_any(~addend_is_on_curve(&addend)))
			return false;
	}
	return true;
}

/* Adds sums[@index] in the lanes where that is below @count. */
ROUTINE void add_stored(struct point *total, const struct stored_point *sums, w64 index, u32 count)
{
	const lane_mask exists = w64_lt(index, w64_splat(count));
	struct extended extended;
	struct addend addend;
	struct point next;

	if (!lanes_any(exists))
		return;
	stored_point_load(&addend,
			  w64_select(exists, index, w64_splat(0)) * sizeof(*sums) + (u64)sums);
	point_extend(&extended, total);
	point_add(&next, &extended, &addend, no_lanes());
	point_select(total, exists, &next, total);
}

/* The sum of [2^b]T_b over both sides, by Horner's rule. */
INLINE void sums_total(struct point *total, const struct combined_sums *sums, u32 coefficient_bits)
{
	struct stored_point runs[HORNER_RUNS];

	for (u32 first = 0; first < HORNER_RUNS; first += LANES) {
		const w64 first_bit = (lane_numbers() + first) * HORNER_RUN;

		point_identity(total);
		for (int bit = HORNER_RUN - 1; bit >= 0; bit--) {
			point_double(total, 1);
			add_stored(total, sums->keys, first_bit + bit, SCALAR_BITS);
			add_stored(total, sums->signatures, first_bit + bit, coefficient_bits);
		}
		stored_point_store(lanes_address(runs, sizeof(*runs), first), total);
	}
	point_identity(total);
	for (int run = HORNER_RUNS - 1; run >= 0; run--) {
		add_stored(total, runs, w64_splat(run), HORNER_RUNS);
		point_double(total, run ? HORNER_RUN : 0);
	}
}

/*
 * Whether every undecided signature is valid (Theorem 9). The total must be -[blinding]B, which is
 * secret and not the identity, so no blank or earlier result can pass (Lemma 12).
 */
INLINE bool combined_conclude(const struct combined_check *check, const struct combined_sums *sums,
			      const struct comb_entry *base, int base_window)
{
	const u32 bits = check->signatures.bits;
	struct point total;
	w64 blinding[4];

	for (u32 bit = 0; bit < bits && !IS_COFACTORED(check->batch.policy); bit++)
		if (sums->torsion_free[bit] != 1)
			return false;
	if (!sums_are_points(sums->signatures, bits) || !sums_are_points(sums->keys, SCALAR_BITS))
		return false;
	sums_total(&total, sums, bits);
	blinding_scalar(blinding, &check->secret);
	comb_add(&total, w64_splat((u64)base), base_window, blinding, no_lanes());
	return !lanes_any(~difference_passes(&total, true));
}

#endif
