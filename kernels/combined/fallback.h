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

/* Decides LANES of the @count undecided signatures whose numbers are in @numbers. */
INLINE void verify_from_terms(struct verify_work *work, const struct combined_check *check,
			      const u32 *numbers, u32 count, u32 first)
{
	w64 s = w64_splat(0), k = w64_splat(0), entries[2] = { w64_splat(0), w64_splat(0) };
	struct verify_batch batch = check->batch;
	struct challenge challenge;
	lane_mask negative;
	u32 order[LANES];

	for_each_lane(lane) {
		const u32 number = numbers[lane_item(first, lane, count)];

		order[lane] = batch.order[number];
		LANE(s, lane) = (u64)batch.records[order[lane]].s;
		LANE(k, lane) = (u64)&check->challenges[number];
		LANE(entries[0], lane) = (u64)&check->keys.points[check->key_numbers[number]];
		LANE(entries[1], lane) = (u64)&check->signatures.points[number];
	}
	lanes_load(challenge.s, s);
	lanes_load(challenge.k, k);
	negative = verify_split_scalars(work, &challenge);
	for (int i = 0; i < 2; i++) {
		struct point point;

		point_from_entry(&point, entries[i], i ? no_lanes() : negative);
		straus_precompute(work->straus.multiples[i], &point);
	}
	batch.order = order;
	batch.count = LANES;
	verify_report(&batch, 0, w64_splat(0), verify_new(work, &batch));
}

#endif
