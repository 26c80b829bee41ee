// SPDX-License-Identifier: MIT
/*
 * The combined check on a CPU, in short steps, so that other work can have a turn between them.
 * Compiled once for each back end, as curve.c is.
 */
#include LANES_HEADER

#include "kernels/combined/conclusion.h"
#include "kernels/combined/fallback.h"
#include "kernels/cpu/backends.h"
#include "kernels/tables.h"

#define DECODE_ITEMS (FE_MAX_WAYS * LANES)
#define POINTS_PER_INVERSION (128 * LANES)

/* The four from LINK are repeated for each pass, and the five from LINK for each side. */
enum stage {
	BEGIN,
	DRAW,
	DECODE_KEYS,
	TAKE_SIGNATURES,
	NORMALISE,
	REDUCE,
	LINK,
	SORT,
	FILL,
	SUM_LINES,
	SUM_BITS,
	TEST_TORSION,
	CONCLUDE,
};

/* Items in a step, chosen so that it takes about 0.2 ms at the most. */
static const u32 step_items[CONCLUDE] = {
	[BEGIN] = 1,
	[DRAW] = 128 * LANES,
	[DECODE_KEYS] = 16 * DECODE_ITEMS,
	[TAKE_SIGNATURES] = 8 * DECODE_ITEMS,
	[NORMALISE] = POINTS_PER_INVERSION,
	[REDUCE] = 256 * LANES,
	[LINK] = 1,
	[SORT] = 1,
	[FILL] = 32 * LANES,
	[SUM_LINES] = 16 * LANES,
	[SUM_BITS] = 32 * LANES,
	[TEST_TORSION] = 16 * LANES,
};

static u32 stage_items(const struct combined_check *check, const struct combined_progress *progress)
{
	const u32 padded = COMBINED_PADDED(check->batch.count);
	const bool strict = !IS_COFACTORED(check->batch.policy);

	switch (progress->stage) {
	case DRAW:
		return padded / COEFFICIENTS_PER_HASH;
	case DECODE_KEYS:
	case REDUCE:
		return check->keys.count;
	case TAKE_SIGNATURES:
		return padded;
	case NORMALISE:
		return strict ? padded : 0;
	case LINK:
		return progress->pass.pass_windows;
	case FILL:
		return pass_buckets(&progress->pass);
	case SUM_LINES:
		return pass_lines(&progress->pass);
	case SUM_BITS:
		return progress->pass.bits;
	case TEST_TORSION:
		return strict ? check->signatures.bits : 0;
	default:
		return 1;
	}
}

ROUTINE void decode_keys(const struct combined_check *check, u32 first)
{
	memset(check->key_sums + first, 0, (size_t)DECODE_ITEMS * sizeof(*check->key_sums));
	terms_decode_keys(check, first, FE_MAX_WAYS);
}

ROUTINE void take_signatures(const struct combined_check *check, u32 first)
{
	terms_take_signatures(check, first, FE_MAX_WAYS);
}

/* @pass is a copy, which no store can alias, so the window's bounds are worked out only once. */
ROUTINE void link_window(struct msm pass, u32 number)
{
	memset(pass.lists + (number << pass.bucket_bits), 0,
	       sizeof(*pass.lists) << pass.bucket_bits);
	for (u32 first = 0; first < pass.count; first += LANES)
		buckets_link(&pass, number, first);
}

static void sort_buckets(const struct msm *pass)
{
	const u32 buckets = pass_buckets(pass);

	memset(pass->size_classes, 0, BUCKET_SIZE_CLASSES * sizeof(*pass->size_classes));
	for (u32 bucket = 0; bucket < buckets; bucket++)
		buckets_count_sizes(pass, bucket);
	buckets_place_classes(pass);
	for (u32 bucket = 0; bucket < buckets; bucket++)
		buckets_sort(pass, bucket);
}

/* Does some of the @left items from @progress->item, and returns how many. */
static u32 run_items(const struct combined_check *check, struct combined_progress *progress,
		     u32 left)
{
	const struct msm *pass = &progress->pass;
	const u32 first = progress->item;

	switch (progress->stage) {
	case BEGIN:
		memset(check->sums, 0, sizeof(*check->sums));
		memset(check->base_sums, 0, BASE_SUM_PARTS * sizeof(*check->base_sums));
		progress->pass = check->signatures;
		return 1;
	case DRAW:
		terms_draw_coefficients(check, first);
		return LANES;
	case DECODE_KEYS:
		decode_keys(check, first);
		return DECODE_ITEMS;
	case TAKE_SIGNATURES:
		take_signatures(check, first);
		return DECODE_ITEMS;
	case NORMALISE:
		terms_normalise(check, first, left / LANES, LANES);
		return left;
	case REDUCE:
		terms_reduce_key_sums(check, first);
		return LANES;
	case LINK:
		link_window(*pass, first);
		return 1;
	case SORT:
		sort_buckets(pass);
		return 1;
	case FILL:
		buckets_fill(pass, first);
		return LANES;
	case SUM_LINES:
		buckets_sum_lines(pass, first);
		return LANES;
	case SUM_BITS:
		buckets_sum_bits(pass, first);
		return LANES;
	default:
		conclusion_test_torsion(check, first);
		return LANES;
	}
}

static void next_stage(const struct combined_check *check, struct combined_progress *progress)
{
	struct msm *pass = &progress->pass;
	const u32 windows_done = pass->first_window + pass->pass_windows;

	progress->item = 0;
	if (progress->stage == SUM_LINES && windows_done < pass->windows) {
		pass->first_window = windows_done;
		pass->pass_windows = at_most(pass->pass_windows, pass->windows - windows_done);
		progress->stage = LINK;
	} else if (progress->stage == SUM_BITS && pass->points == check->signatures.points) {
		*pass = check->keys;
		progress->stage = LINK;
	} else {
		progress->stage++;
	}
}

static bool conclude(const struct combined_check *check, const struct combined_sums *sums)
{
	const bool passed = combined_conclude(check, sums, base_comb, CPU_BASE_WINDOW);

	lanes_leave();
	return passed;
}

static enum combined_state step(const struct combined_check *check,
				struct combined_progress *progress)
{
	u32 items, end;

	if (progress->stage == CONCLUDE)
		return conclude(check, check->sums) ? COMBINED_PASSED : COMBINED_FAILED;
	items = stage_items(check, progress);
	end = at_most(progress->item + step_items[progress->stage], items);
	while (progress->item < end)
		progress->item += run_items(check, progress, end - progress->item);
	if (end == items)
		next_stage(check, progress);
	lanes_leave();
	return COMBINED_RUNNING;
}

static void verify_each(const struct combined_check *check, const u32 *numbers, u32 count,
			bool known, void *scratch)
{
	for (u32 first = 0; first < count; first += LANES) {
		struct recheck recheck;

		recheck_load(&recheck, check, numbers, count, first);
		verify_report(&recheck.batch, 0, w64_splat(0),
			      known ? recheck_known_keys(&recheck) :
				      recheck_new_keys(&recheck, scratch));
	}
	lanes_leave();
}

const struct combined_backend BACKEND(combined) = {
	.step = step,
	.verify_each = verify_each,
	.conclude = conclude,
};
