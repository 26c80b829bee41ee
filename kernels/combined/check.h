/* SPDX-License-Identifier: MIT */
/*
 * The combined check: one randomised test that all signatures of a batch are valid, under any
 * policy. docs/correctness.md has the method and its notation. This file has the data that the
 * stages share, in the same layout on every back end. In order, the stages are:
 *
 *   terms.h       from signatures to the points and scalars of two sums
 *   buckets.h     for each bit of the scalars, the sum of the points that have it
 *   subgroup.h    test 2, on those bit sums
 *   conclusion.h  test 1, and the verdict
 *   fallback.h    if it failed, a verdict for each signature
 */
#ifndef KERNELS_COMBINED_CHECK_H
#define KERNELS_COMBINED_CHECK_H

#include "kernels/records.h"

/* A bad batch passes with a probability of at most 2^-COEFFICIENT_BITS (Theorem 9). */
#define COEFFICIENT_BITS 128
#define COEFFICIENTS_PER_HASH 4

/* Arrays have room for a multiple of this many items, so that every lane has a place of its own. */
#define COMBINED_PADDING 32
#define COMBINED_PADDED(count) \
	(((count) + COMBINED_PADDING - 1) / COMBINED_PADDING * COMBINED_PADDING)

/* Buckets are sorted by size up to here. Any that are larger come first, in no order. */
#define BUCKET_SIZE_CLASSES 128

struct ALIGNED(32) stored_scalar {
	u64 words[4];
};

/* A struct addend in memory. */
struct ALIGNED(32) stored_point {
	struct comb_entry entry; /* projective */
	u64 z_2[4];
};

/* A sum of products of a coefficient and a scalar, in limbs of 28 bits that are never carried. */
struct ALIGNED(32) scalar_sum {
	u64 limbs[16];
};

/*
 * Every signature adds to the scalar of -B. Atomic additions to one cache line take turns, so that
 * sum is kept in parts.
 */
#define BASE_SUM_PARTS 32

/* A link is 0 at the end of a list, or else 2 * (1 + the term's number) + 1 if it is negated. */
struct bucket_list {
	u32 head, size;
};

/*
 * A multi-scalar multiplication by Pippenger's method. The scalars' @bits are divided as evenly as
 * possible among the @windows. One pass takes @pass_windows of them from @first_window; the five
 * arrays from @lists to @buckets have room for one pass only.
 */
struct msm {
	struct comb_entry *points;
	struct stored_scalar *scalars;
	const struct comb_entry *identity;
	struct bucket_list *lists; /* for each bucket */
	u32 *size_classes; /* BUCKET_SIZE_CLASSES counters */
	u32 *links; /* for each window and term, the next in its bucket */
	u32 *by_size; /* the buckets' numbers, fullest first */
	struct stored_point *buckets;
	struct stored_point *lines; /* for each window, the sums of its buckets' columns and rows */
	struct stored_point *bit_sums;
	u32 count; /* of terms */
	u32 bits, windows;
	u32 signed_digits;
	u32 bucket_bits; /* each window has room for 2^@bucket_bits buckets */
	u32 first_window, pass_windows;
};

/* Columns, rows and bucket 0. */
#define MSM_LINES(bucket_bits) ((1U << (bucket_bits) / 2) + (1U << ((bucket_bits) + 1) / 2) + 1)

INLINE u32 pass_buckets(const struct msm *msm)
{
	return msm->pass_windows << msm->bucket_bits;
}

INLINE u32 pass_lines(const struct msm *msm)
{
	return msm->pass_windows * MSM_LINES(msm->bucket_bits);
}

/* Drawn afresh for each check, once its signatures have been copied. */
struct combined_secret {
	u64 seed[4];
	/* The blinding scalar is the low 251 bits of this, plus 2^251: below L, and never 0. */
	u64 blinding[4];
};

/* All that the conclusion needs. */
struct combined_sums {
	struct stored_point signatures[COEFFICIENT_BITS];
	struct stored_point keys[SCALAR_BITS];
	u8 torsion_free[COEFFICIENT_BITS]; /* 1 for each of @signatures that passed test 2 */
};

/*
 * Signature i is records[order[i]] of @batch. Its outcome becomes its flaws, or VERIFY_UNDECIDED if
 * it has none and so depends on the check. The batch's keys each have a term. Records refer to them
 * from 1, since term 0 is -B.
 */
struct combined_check {
	struct verify_batch batch;
	struct combined_secret secret;
	struct combined_sums *sums;

	struct msm signatures; /* [z]P, with unsigned digits */
	struct msm keys; /* [sum of z(k - t)]A, and [blinding + sum of zS](-B) */
	struct stored_scalar *challenges; /* k - t, for each signature */
	struct scalar_sum *key_sums; /* that of key 0 stays 0 */
	struct scalar_sum *base_sums; /* BASE_SUM_PARTS of them */
	u8 *key_on_curve;

	/* The arrays that the stages add to, for a GPU to clear in one go. */
	void *zeroed;
	u64 zeroed_size;
};

/* Windows per pass: a CPU keeps one pass in its cache, while a GPU needs the parallelism. */
enum combined_passes {
	SMALL_PASSES,
	ONE_PASS,
};

/*
 * Chooses the windows for @check->batch.count signatures with @distinct_keys, and lays out the
 * arrays in @scratch, which is aligned to 128 bytes and may be a device's. @check->sums must be
 * set. Returns how many bytes that takes. Only tests give fewer @coefficient_bits than
 * COEFFICIENT_BITS.
 */
size_t combined_plan(struct combined_check *check, u32 distinct_keys, u32 coefficient_bits,
		     enum combined_passes passes, void *scratch);

/* About how many field multiplications a check takes, or their time, without hashing the messages.
 */
u64 combined_cost(u32 count, u32 distinct_keys, u32 policy);

#endif
