// SPDX-License-Identifier: MIT
/* The windows of a combined check, and the layout of its memory. */
#include "kernels/combined/check.h"

#define ARRAY_ALIGN 128
#define MIN_BUCKET_BITS 2
#define MAX_BUCKET_BITS 12

/* A small pass has so many buckets, or one window if that has more. They take 128 KiB. */
#define SMALL_PASS_BUCKETS 1024

/* In field multiplications, with loading and storing. A bucket is stored, and enters two lines. */
#define COST_OF_TERM 9
#define COST_OF_BUCKET 24
#define COST_OF_SIGNATURE 250
#define COST_OF_KEY 250
#define COST_OF_CONCLUSION 45000

/* What strict adds: making P, and test 2. */
#define COST_OF_MOVING_TORSION 45
#define COST_OF_TORSION_TESTS 55000

static u32 divide_up(u32 a, u32 b)
{
	return (a + b - 1) / b;
}

/* Returns their cost, which is the least possible. */
static u64 choose_windows(struct msm *msm, enum combined_passes passes)
{
	u64 best = UINT64_MAX;

	for (u32 bucket_bits = MIN_BUCKET_BITS; bucket_bits <= MAX_BUCKET_BITS; bucket_bits++) {
		const u32 windows = divide_up(msm->bits, bucket_bits + msm->signed_digits);
		const u64 cost = windows * ((u64)msm->count * COST_OF_TERM +
					    ((u64)COST_OF_BUCKET << bucket_bits));

		if (cost < best) {
			best = cost;
			msm->windows = windows;
			msm->bucket_bits = bucket_bits;
		}
	}
	msm->first_window = 0;
	msm->pass_windows = divide_up(SMALL_PASS_BUCKETS, 1U << msm->bucket_bits);
	if (passes == ONE_PASS || msm->pass_windows > msm->windows)
		msm->pass_windows = msm->windows;
	return best;
}

u64 combined_cost(u32 count, u32 distinct_keys, u32 policy)
{
	struct msm signatures = { .count = count, .bits = COEFFICIENT_BITS };
	struct msm keys = { .count = 1 + distinct_keys,
			    .bits = SCALAR_BITS,
			    .signed_digits = true };
	u64 cost = (u64)count * COST_OF_SIGNATURE + (u64)distinct_keys * COST_OF_KEY +
		   COST_OF_CONCLUSION;

	if (!IS_COFACTORED(policy))
		cost += (u64)count * COST_OF_MOVING_TORSION + COST_OF_TORSION_TESTS;
	return cost + choose_windows(&signatures, ONE_PASS) + choose_windows(&keys, ONE_PASS);
}

static void *take(uintptr_t *next, size_t count, size_t size)
{
	const uintptr_t start = *next;

	*next += (count * size + ARRAY_ALIGN - 1) / ARRAY_ALIGN * ARRAY_ALIGN;
	return (void *)start;
}

#define TAKE(next, array, count) ((array) = take(next, count, sizeof(*(array))))

static void lay_out_counters(struct msm *msm, uintptr_t *next)
{
	TAKE(next, msm->lists, (size_t)msm->pass_windows << msm->bucket_bits);
	TAKE(next, msm->size_classes, BUCKET_SIZE_CLASSES);
}

static void lay_out_sums(struct msm *msm, uintptr_t *next)
{
	const size_t buckets = (size_t)msm->pass_windows << msm->bucket_bits;

	TAKE(next, msm->points, COMBINED_PADDED(msm->count));
	TAKE(next, msm->scalars, COMBINED_PADDED(msm->count));
	TAKE(next, msm->links, (size_t)msm->pass_windows * msm->count);
	TAKE(next, msm->by_size, buckets);
	TAKE(next, msm->buckets, buckets);
	TAKE(next, msm->lines, (size_t)msm->windows * MSM_LINES(msm->bucket_bits));
}

size_t combined_plan(struct combined_check *check, u32 distinct_keys, u32 coefficient_bits,
		     enum combined_passes passes, void *scratch)
{
	const uintptr_t sums = (uintptr_t)check->sums;
	uintptr_t next = (uintptr_t)scratch;

	check->signatures =
		(struct msm){ .bit_sums =
				      (void *)(sums + offsetof(struct combined_sums, signatures)),
			      .count = check->batch.count,
			      .bits = coefficient_bits };
	check->keys =
		(struct msm){ .bit_sums = (void *)(sums + offsetof(struct combined_sums, keys)),
			      .count = 1 + distinct_keys,
			      .bits = SCALAR_BITS,
			      .signed_digits = true };
	check->signatures.identity = check->keys.identity = check->batch.base_comb;
	choose_windows(&check->signatures, passes);
	choose_windows(&check->keys, passes);

	lay_out_counters(&check->signatures, &next);
	lay_out_counters(&check->keys, &next);
	TAKE(&next, check->key_sums, COMBINED_PADDED(check->keys.count));
	TAKE(&next, check->base_sums, BASE_SUM_PARTS);
	check->zeroed = scratch;
	check->zeroed_size = next - (uintptr_t)scratch;

	lay_out_sums(&check->signatures, &next);
	lay_out_sums(&check->keys, &next);
	TAKE(&next, check->challenges, COMBINED_PADDED(check->batch.count));
	TAKE(&next, check->key_on_curve, COMBINED_PADDED(check->keys.count));
	return next - (uintptr_t)scratch;
}
