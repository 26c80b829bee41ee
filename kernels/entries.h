/* SPDX-License-Identifier: MIT */
/* Affine points in memory, as struct comb_entry. Each lane has an address of its own. */
#ifndef KERNELS_ENTRIES_H
#define KERNELS_ENTRIES_H

#include "kernels/point.h"
#include "kernels/records.h"

/* Does addend_swap() too. @r->z_2 is not set. */
INLINE void entry_load(struct addend *r, w64 entry, lane_mask negative)
{
	const u64 plus = offsetof(struct comb_entry, y_plus_x);
	const u64 minus = offsetof(struct comb_entry, y_minus_x);
	const w64 swap = w64_where(negative, minus - plus);

	fe_load(&r->y_plus_x, entry + plus + swap);
	fe_load(&r->y_minus_x, entry + minus - swap);
	fe_load(&r->t_2d, entry + offsetof(struct comb_entry, xy_2d));
}

ROUTINE void entry_store(w64 entry, const struct fe *first, const struct fe *second,
			 const struct fe *third)
{
	fe_store(entry + offsetof(struct comb_entry, y_plus_x), first);
	fe_store(entry + offsetof(struct comb_entry, y_minus_x), second);
	fe_store(entry + offsetof(struct comb_entry, xy_2d), third);
}

INLINE void entry_store_affine(w64 entry, const struct fe *x, const struct fe *y)
{
	struct addend addend;

	addend_from_affine(&addend, x, y);
	entry_store(entry, &addend.y_plus_x, &addend.y_minus_x, &addend.t_2d);
}

/* During a batch inversion, an entry holds X, Y and Z instead. */
INLINE void entry_load_projective(struct projective *r, w64 entry)
{
	fe_load(&r->x, entry + offsetof(struct comb_entry, y_plus_x));
	fe_load(&r->y, entry + offsetof(struct comb_entry, y_minus_x));
	fe_load(&r->z, entry + offsetof(struct comb_entry, xy_2d));
}

/* The backward step of a batch inversion, which leaves the entry in its final form. */
INLINE void entry_finish(w64 entry, struct fe *inverse)
{
	struct projective point;

	entry_load_projective(&point, entry);
	batch_invert_step(&point, inverse);
	entry_store_affine(entry, &point.x, &point.y);
}

#endif
