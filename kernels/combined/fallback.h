/* SPDX-License-Identifier: MIT */
/*
 * After a failed check: verifying one by one from its terms, with no second hashing or decoding.
 * D is P + [k - t]A - [S]B, so P and k - t take the places of R and k (Lemma 7).
 */
#ifndef KERNELS_COMBINED_FALLBACK_H
#define KERNELS_COMBINED_FALLBACK_H

#include "kernels/combined/check.h"
#include "kernels/verify.h"

/* The point at @entry, or its negative, with Z = 1. */
ROUTINE void point_from_entry(struct point *r, w64 entry, lane_mask negative)
{
	struct addend addend;
	struct fe x, y;

	entry_load(&addend, entry, negative);
	fe_small(&addend.z_2, 2);
	point_from_addend(r, &addend);
	fe_mul_constant(&x, &r->e, field_half);
	fe_mul_constant(&y, &r->h, field_half);
	point_from_affine(r, &x, &y);
}

/* LANES of the undecided signatures, as a batch of their own, with their terms. */
struct recheck {
	struct verify_batch batch;
	u32 order[LANES];
	struct challenge challenge; /* S and k - t */
	w64 entries[2]; /* of A and P */
};

INLINE void recheck_load(struct recheck *recheck, const struct combined_check *check,
			 const u32 *numbers, u32 count, u32 first)
{
	w64 s = w64_splat(0), k = w64_splat(0), key = w64_splat(0), p = w64_splat(0);

	for_each_lane(lane) {
		const u32 number = numbers[lane_item(first, lane, count)];
		const struct verify_record *record =
			&check->batch.records[check->batch.order[number]];

		recheck->order[lane] = check->batch.order[number];
		LANE(s, lane) = (u64)record->s;
		LANE(k, lane) = (u64)&check->challenges[number];
		LANE(key, lane) = (u64)&check->keys.points[record->key];
		LANE(p, lane) = (u64)&check->signatures.points[number];
	}
	lanes_load(recheck->challenge.s, s);
	lanes_load(recheck->challenge.k, k);
	recheck->entries[0] = key;
	recheck->entries[1] = p;
	recheck->batch = check->batch;
	recheck->batch.order = recheck->order;
	recheck->batch.count = LANES;
}

/* These two return the lanes in which the equation holds. */
INLINE lane_mask recheck_new_keys(const struct recheck *recheck, struct verify_work *work)
{
	const lane_mask negative = verify_split_scalars(work, &recheck->challenge);

	for (int i = 0; i < 2; i++) {
		struct point point;

		point_from_entry(&point, recheck->entries[i], i ? no_lanes() : negative);
		straus_precompute(work->straus.multiples[i], &point);
	}
	return verify_new(work, &recheck->batch);
}

/* [S]B - [k - t]A - P is -D. */
INLINE lane_mask recheck_known_keys(const struct recheck *recheck)
{
	struct verify_lanes lanes;
	struct extended extended;
	struct addend minus_p;
	struct point sum;

	verify_load_lanes(&lanes, &recheck->batch, 0);
	verify_known_sum(&sum, &recheck->challenge, &lanes, &recheck->batch, CPU_KEY_WINDOW);
	entry_load(&minus_p, recheck->entries[1], ~no_lanes());
	point_extend(&extended, &sum);
	point_add_affine(&sum, &extended, &minus_p, ~no_lanes());
	return difference_passes(&sum, IS_COFACTORED(recheck->batch.policy));
}

#endif
