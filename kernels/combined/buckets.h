/* SPDX-License-Identifier: MIT */
/*
 * The bit sums of a struct msm: points T_b such that the whole sum is the sum of [2^b]T_b. With
 * unsigned digits, T_b is the sum of the points whose scalar has bit b set (Lemma 10).
 *
 * Each function is a stage: it takes LANES items from @first, or the one item that it is given, and
 * all calls of a stage must end before the next begins. Within a stage they may run in any order,
 * or at once. Numbers that are read back from memory are clamped, so that a device which skips a
 * stage fails the check and does nothing worse.
 */
#ifndef KERNELS_COMBINED_BUCKETS_H
#define KERNELS_COMBINED_BUCKETS_H

#include "kernels/comb.h"
#include "kernels/combined/check.h"
#include "kernels/lanes/atomic.h"

INLINE u32 at_most(u32 value, u32 limit)
{
	return value < limit ? value : limit;
}

INLINE u32 window_first_bit(const struct msm *msm, u32 window)
{
	return window * msm->bits / msm->windows;
}

INLINE u32 window_width(const struct msm *msm, u32 window)
{
	return window_first_bit(msm, window + 1) - window_first_bit(msm, window);
}

/*
 * A term goes in the bucket of its digit's magnitude. Signed magnitudes reach 2^(width - 1), and
 * that one goes in bucket 0, which is otherwise unused.
 */
INLINE u32 window_bucket_bits(const struct msm *msm, u32 window)
{
	return window_width(msm, window) - msm->signed_digits;
}

/* For each term: puts it in a bucket's list for the pass's window @number, unless its digit is 0.
 */
INLINE void buckets_link(const struct msm *msm, u32 number, u32 first)
{
	const u32 window = msm->first_window + number;
	const int first_bit = (int)window_first_bit(msm, window),
		  width = (int)window_width(msm, window);
	const u32 bucket_mask = (1U << window_bucket_bits(msm, window)) - 1;
	struct bucket_list *lists = msm->lists + (number << msm->bucket_bits);
	u32 *links = msm->links + (size_t)number * msm->count;
	struct digit digit = { .magnitude = w64_splat(0), .negative = no_lanes() };
	w64 scalar[4], link;

	lanes_load(scalar, lanes_address(msm->scalars, sizeof(*msm->scalars), first));
	if (msm->signed_digits)
		digit = scalar_digit_at(scalar, first_bit, width);
	else
		digit.magnitude = scalar_bits(scalar, first_bit, width);
	link = 2 * (lane_numbers() + first + 1) + w64_where(digit.negative, 1);
	for_each_lane(lane) {
		const u32 magnitude = (u32)LANE(digit.magnitude, lane);
		struct bucket_list *list = &lists[magnitude & bucket_mask];

		if (!magnitude || first + lane >= msm->count)
			continue;
		links[first + lane] = shared_exchange(&list->head, (u32)LANE(link, lane));
		shared_add(&list->size, 1);
	}
}

/* The next three stages are a counting sort, so that neighbouring lanes get equally full buckets.
 */
INLINE u32 *size_class_of(const struct msm *msm, u32 bucket)
{
	return &msm->size_classes[at_most(msm->lists[bucket].size, BUCKET_SIZE_CLASSES - 1)];
}

/* For each bucket. */
INLINE void buckets_count_sizes(const struct msm *msm, u32 bucket)
{
	shared_add(size_class_of(msm, bucket), 1);
}

/* Once. */
INLINE void buckets_place_classes(const struct msm *msm)
{
	u32 start = 0;

	for (int size = BUCKET_SIZE_CLASSES - 1; size >= 0; size--) {
		const u32 count = msm->size_classes[size];

		msm->size_classes[size] = start;
		start += count;
	}
}

/* For each bucket. */
INLINE void buckets_sort(const struct msm *msm, u32 bucket)
{
	msm->by_size[at_most(shared_add(size_class_of(msm, bucket), 1), pass_buckets(msm) - 1)] =
		bucket;
}

INLINE void stored_point_load(struct addend *r, w64 address)
{
	entry_load(r, address, no_lanes());
	fe_load(&r->z_2, address + offsetof(struct stored_point, z_2));
}

ROUTINE void stored_point_store(w64 address, const struct point *point)
{
	struct extended extended;
	struct addend addend;

	point_extend(&extended, point);
	extended_to_addend(&addend, &extended);
	entry_store(address, &addend.y_plus_x, &addend.y_minus_x, &addend.t_2d);
	fe_store(address + offsetof(struct stored_point, z_2), &addend.z_2);
}

/* Each lane's place in its bucket's list. Past the end, it gives the identity. */
struct list_cursor {
	w64 links; /* the address of its window's */
	w64 left; /* how many terms follow this one; negative past the end */
	w64 term, entry;
	lane_mask negative;
};

INLINE void cursor_follow(struct list_cursor *cursor, const struct msm *msm, w64 link)
{
	const w64 term = (link >> 1) - 1;
	const lane_mask exists = w64_ltu(term, w64_splat(msm->count));

	cursor->left -= 1;
	cursor->term = w64_select(exists, term, w64_splat(0));
	cursor->negative = w64_bit(link, 0);
	cursor->entry = w64_mul32(term, w64_splat(sizeof(struct comb_entry))) + (u64)msm->points;
	cursor->entry = w64_select(exists & ~w64_bit(cursor->left, 63), cursor->entry,
				   w64_splat((u64)msm->identity));
	lanes_prefetch(cursor->entry);
	lanes_prefetch(cursor->entry + offsetof(struct comb_entry, xy_2d));
}

/* Loads the present term, and moves on so that the next is fetched while this one is added. */
INLINE lane_mask cursor_take(struct addend *r, struct list_cursor *cursor, const struct msm *msm)
{
	const lane_mask negative = cursor->negative;
	const w64 entry = cursor->entry;

	cursor_follow(cursor, msm, lanes_load_u32(cursor->links + sizeof(u32) * cursor->term));
	entry_load(r, entry, negative);
	return negative;
}

/* For each bucket, fullest first: adds up its terms. */
ROUTINE void buckets_fill(const struct msm *msm, u32 first)
{
	w64 head = w64_splat(0), destination = w64_splat(0);
	struct list_cursor cursor;
	struct addend addend;
	struct point sum;

	cursor.links = cursor.left = w64_splat(0);
	for_each_lane(lane) {
		const u32 buckets = pass_buckets(msm);
		const u32 bucket =
			at_most(msm->by_size[lane_item(first, lane, buckets)], buckets - 1);

		LANE(cursor.links, lane) =
			(u64)(msm->links + (size_t)(bucket >> msm->bucket_bits) * msm->count);
		LANE(cursor.left, lane) = at_most(msm->lists[bucket].size, msm->count);
		LANE(head, lane) = msm->lists[bucket].head;
		LANE(destination, lane) = (u64)&msm->buckets[bucket];
	}
	cursor_follow(&cursor, msm, head);
	cursor_take(&addend, &cursor, msm);
	fe_small(&addend.z_2, 2);
	point_from_addend(&sum, &addend);
	NO_UNROLL
	while (lanes_any(~w64_bit(cursor.left, 63))) {
		struct extended extended;
		lane_mask negative;

		point_extend(&extended, &sum);
		negative = cursor_take(&addend, &cursor, msm);
		point_add_affine(&sum, &extended, &addend, negative);
	}
	stored_point_store(destination, &sum);
}

/*
 * In each lane, @count stored points from @start. The i-th is at @stride times its index, which is
 * i if @bit is 0, and otherwise the i-th number in which that bit is set.
 */
struct point_series {
	w64 start, stride, bit, count;
};

ROUTINE void series_sum(w64 destination, const struct point_series *series)
{
	struct point sum, next;

	point_identity(&sum);
	NO_UNROLL
	for (u64 i = 0;; i++) {
		const lane_mask active = w64_lt(w64_splat(i), series->count);
		const w64 index = i + (i & -series->bit) + series->bit;
		struct extended extended;
		struct addend addend;

		if (!lanes_any(active))
			break;
		stored_point_load(&addend,
				  series->start + w64_mul32(w64_select(active, index, w64_splat(0)),
							    series->stride));
		if (!i) {
			point_from_addend(&next, &addend);
		} else {
			point_extend(&extended, &sum);
			point_add(&next, &extended, &addend, no_lanes());
		}
		point_select(&sum, active, &next, &sum);
	}
	stored_point_store(destination, &sum);
}

/*
 * A window's buckets form a grid: the low bits of a bucket's number give its column, and the high
 * bits its row. A bit sum is then the sum of half the columns or half the rows, so two additions
 * for each bucket serve all the bits.
 */
struct grid {
	u32 column_bits, columns, rows;
};

INLINE struct grid window_grid(const struct msm *msm, u32 window)
{
	const u32 bits = window_bucket_bits(msm, window);
	struct grid grid = { bits / 2, 1U << bits / 2, 1U << (bits + 1) / 2 };

	return grid;
}

/* A window's lines are its columns, its rows, and then a copy of bucket 0. */
INLINE struct stored_point *window_lines(const struct msm *msm, u32 window)
{
	return msm->lines + (size_t)window * MSM_LINES(msm->bucket_bits);
}

/* For each line of each window of the pass. A narrower window has some to spare. */
ROUTINE void buckets_sum_lines(const struct msm *msm, u32 first)
{
	struct point_series series = { w64_splat(0), w64_splat(0), w64_splat(0), w64_splat(0) };
	w64 destination = w64_splat(0);

	for_each_lane(lane) {
		const u32 item = lane_item(first, lane, pass_lines(msm));
		const u32 number = item / MSM_LINES(msm->bucket_bits),
			  line = item % MSM_LINES(msm->bucket_bits);
		const struct grid grid = window_grid(msm, msm->first_window + number);
		const bool is_column = line < grid.columns;
		const bool is_row = !is_column && line < grid.columns + grid.rows;
		const u32 start = is_column ? line :
				  is_row    ? (line - grid.columns) * grid.columns :
					      0;

		LANE(series.start, lane) = (u64)&msm->buckets[(number << msm->bucket_bits) + start];
		LANE(series.stride, lane) =
			sizeof(struct stored_point) * (is_column ? grid.columns : 1);
		LANE(series.count, lane) = is_column ? grid.rows : is_row ? grid.columns : 1;
		LANE(destination, lane) = (u64)&window_lines(msm, msm->first_window + number)[line];
	}
	series_sum(destination, &series);
}

/* For each bit of the scalars, after the last pass. */
ROUTINE void buckets_sum_bits(const struct msm *msm, u32 first)
{
	struct point_series series = { w64_splat(0), w64_splat(sizeof(struct stored_point)),
				       w64_splat(0), w64_splat(0) };
	w64 destination = w64_splat(0);

	for_each_lane(lane) {
		const u32 item = lane_item(first, lane, msm->bits);
		const u32 window = ((item + 1) * msm->windows - 1) / msm->bits;
		const u32 bit = item - window_first_bit(msm, window);
		const struct grid grid = window_grid(msm, window);
		const struct stored_point *lines = window_lines(msm, window);

		if (bit < grid.column_bits) {
			LANE(series.bit, lane) = 1U << bit;
			LANE(series.count, lane) = grid.columns / 2;
		} else if (bit < window_bucket_bits(msm, window)) {
			lines += grid.columns;
			LANE(series.bit, lane) = 1U << (bit - grid.column_bits);
			LANE(series.count, lane) = grid.rows / 2;
		} else {
			lines += grid.columns + grid.rows;
			LANE(series.count, lane) = 1;
		}
		LANE(series.start, lane) = (u64)lines;
		LANE(destination, lane) = (u64)&msm->bit_sums[item];
	}
	series_sum(destination, &series);
}

#endif
