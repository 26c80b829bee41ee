/* SPDX-License-Identifier: MIT */
/*
 * What contexts have done since they were created: their counters, the jobs that they have in
 * flight, and a histogram of the latency of jobs. All of it is always counted.
 */
#ifndef ACCEL_TOTALS_H
#define ACCEL_TOTALS_H

#include <accel/base.h>

#define ACCEL_MAX_TOTALS 64
#define ACCEL_LATENCY_BUCKETS 256

struct accel_totals {
	size_t size;
	uint64_t contexts; /* how many it covers; with 0, the rest means nothing */
	uint64_t jobs_in_flight; /* the queue depth: submitted, and not yet completed */
	uint64_t counters[ACCEL_MAX_TOTALS]; /* in the order of accel_counter_name() */

	/* A job's latency runs from its submission to its completion. Blocking calls are jobs. */
	uint64_t latency_sum_ns, latency_max_ns;
	uint64_t latency[ACCEL_LATENCY_BUCKETS]; /* how many jobs fell into each bucket */

	bool is_lower_bound; /* contexts were found by searching, which can miss short-lived ones */
};

/* Returns -ENODATA for a context that was made with ACCEL_CTX_NO_COUNTERS. */
ACCEL_API ACCEL_MUST_CHECK int accel_ctx_totals(const struct accel_ctx *ctx,
						struct accel_totals *totals);

/*
 * The longest latency that falls into @bucket, in nanoseconds. There are 8 buckets to each power of
 * two. The last one has all that is over 34 minutes, and gives UINT64_MAX.
 */
ACCEL_API uint64_t accel_latency_limit(unsigned int bucket);

/*
 * The latency within which @quantile of the jobs completed, such as 0.5 or 0.99. It is rounded up
 * to the limit of its bucket, which adds at most 12.5% or 128 ns, but never past the maximum.
 * Returns 0 if no job has completed.
 */
ACCEL_API uint64_t accel_latency_quantile(const struct accel_totals *totals, double quantile);

#endif
