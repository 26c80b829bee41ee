/* SPDX-License-Identifier: MIT */
/*
 * Fixed-base multiplication in variable time. A comb is a table of a point's multiples for every
 * window of the scalar, so that no doubling is needed. records.h has the layout.
 */
#ifndef KERNELS_COMB_H
#define KERNELS_COMB_H

#include "kernels/encoding.h"
#include "kernels/entries.h"
#include "kernels/scalar.h"

#define COMB_PREFETCH_ROWS 2

INLINE w64 comb_address(w64 comb, int window, int row, struct digit digit)
{
	w64 index = digit.magnitude + ((u64)row << (window - 1));

	index = w64_select(w64_is_zero(digit.magnitude), w64_splat(0), index);
	return comb + w64_mul32(index, w64_splat(sizeof(struct comb_entry)));
}

INLINE void comb_prefetch(w64 comb, int window, int row, const w64 scalar[4])
{
	w64 entry = comb_address(comb, window, row, scalar_digit(scalar, row, window));

	lanes_prefetch(entry);
	lanes_prefetch(entry + offsetof(struct comb_entry, xy_2d));
}

/* Adds [scalar]P to @sum, or subtracts it, where each lane has a comb of its P at @comb. */
ROUTINE void comb_add(struct point *sum, w64 comb, int window, const w64 scalar[4],
		      lane_mask subtract)
{
	const int rows = COMB_ROWS(window);

	NO_UNROLL
	for (int row = 0; row < COMB_PREFETCH_ROWS; row++)
		comb_prefetch(comb, window, row, scalar);
	NO_UNROLL
	for (int row = 0; row < rows; row++) {
		struct digit digit = scalar_digit(scalar, row, window);
		lane_mask negative = digit.negative ^ subtract;
		w64 entry = comb_address(comb, window, row, digit);
		struct extended extended;
		struct addend addend;

		if (row + COMB_PREFETCH_ROWS < rows)
			comb_prefetch(comb, window, row + COMB_PREFETCH_ROWS, scalar);
		point_extend(&extended, sum);
		entry_load(&addend, entry, negative);
		point_add_affine(sum, &extended, &addend, negative);
	}
}

INLINE void point_step(struct point *point, const struct addend *step)
{
	struct extended extended;

	point_extend(&extended, point);
	point_add(point, &extended, step, no_lanes());
}

/*
 * Stores [@first]P, [@first + 1]P and so on in @count entries, where P is @point, as the forward
 * pass of a batch inversion. Leaves the last multiple in @point.
 */
INLINE void comb_fill(w64 entry, int first, int count, struct point *point, struct fe *product)
{
	struct extended extended;
	struct addend step;
	int bit = 0;

	point_extend(&extended, point);
	extended_to_addend(&step, &extended);
	while (first >> (bit + 1))
		bit++;
	NO_UNROLL
	while (bit--) {
		point_double(point, 1);
		if (first >> bit & 1)
			point_step(point, &step);
	}
	NO_UNROLL
	for (int i = 0; i < count; i++, entry += sizeof(struct comb_entry)) {
		struct projective multiple;

		if (i)
			point_step(point, &step);
		point_to_projective(&multiple, point);
		batch_invert_step(&multiple, product);
		entry_store(entry, &multiple.x, &multiple.y, &multiple.z);
	}
}

/*
 * Builds @count entries of the comb of @key, from entry 1 + @first, with one inversion. They must
 * be whole rows, or lie within one row.
 */
ROUTINE void comb_build(w64 comb, int window, const w64 key[4], int first, int count)
{
	const int row_size = 1 << (window - 1), run = count < row_size ? count : row_size;
	const u64 size = sizeof(struct comb_entry);
	w64 entries = comb + size * (1 + first);
	struct point point;
	struct fe product;

	if (!first) {
		struct addend identity;

		addend_identity(&identity);
		entry_store(comb, &identity.y_plus_x, &identity.y_minus_x, &identity.t_2d);
	}
	point_decode(&point, key);
	fe_small(&product, 1);
	NO_UNROLL
	for (int done = 0; done < count; done += run) {
		point_double(&point, done ? 1 : first / row_size * window);
		comb_fill(entries + size * done, 1 + first % row_size, run, &point, &product);
	}
	fe_invert(&product, &product);
	NO_UNROLL
	for (int i = count - 1; i >= 0; i--)
		entry_finish(entries + size * i, &product);
}

#endif
