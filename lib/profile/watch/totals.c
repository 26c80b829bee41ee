// SPDX-License-Identifier: MIT
#include "lib/profile/watch/totals.h"

#include <assert.h>

#include "lib/base/util.h"

static_assert(KACCEL_STAT_COUNT <= ACCEL_MAX_TOTALS, "too many statistics");

/* Buckets are 2^UNIT_BITS ns wide at first. Then there are STEPS of them to each power of two. */
#define UNIT_BITS 7
#define STEP_BITS 3
#define STEPS (1U << STEP_BITS)

static unsigned int bucket_of(uint64_t ns)
{
	const uint64_t units = (MAX(ns, 1) - 1) >> UNIT_BITS;
	const unsigned int shift = 63 - __builtin_clzll(units | STEPS) - STEP_BITS;

	return MIN(shift * STEPS + (units >> shift), ACCEL_LATENCY_BUCKETS - 1);
}

uint64_t accel_latency_limit(unsigned int bucket)
{
	const unsigned int shift = MAX(bucket / STEPS, 1) - 1;

	if (bucket >= ACCEL_LATENCY_BUCKETS - 1)
		return UINT64_MAX;
	return (uint64_t)(bucket - shift * STEPS + 1) << (shift + UNIT_BITS);
}

uint64_t accel_latency_quantile(const struct accel_totals *totals, double quantile)
{
	uint64_t jobs = 0, so_far = 0;

	for (unsigned int i = 0; i < ACCEL_LATENCY_BUCKETS; i++)
		jobs += totals->latency[i];
	for (unsigned int i = 0; i < ACCEL_LATENCY_BUCKETS; i++) {
		so_far += totals->latency[i];
		if (so_far && (so_far == jobs || (double)so_far / (double)jobs >= quantile))
			return MIN(accel_latency_limit(i), totals->latency_max_ns);
	}
	return 0;
}

/* The bucket comes last, so that a reader who sees the job also sees a maximum that covers it. */
void totals_add_latency(struct shared_totals *totals, uint64_t ns)
{
	uint64_t max = atomic_load_explicit(&totals->max_latency_ns, memory_order_relaxed);

	while (max < ns && !atomic_compare_exchange_weak(&totals->max_latency_ns, &max, ns))
		;
	totals_add(totals, TOTAL_LATENCY_NS, ns);
	atomic_fetch_add_explicit(&totals->words[TOTAL_FIRST_BUCKET + bucket_of(ns)], 1,
				  memory_order_release);
}

void totals_read(const struct shared_totals *shared, struct totals *seen, struct totals *sum)
{
	for (int i = 0; i < TOTALS; i++) {
		const uint64_t word = shared->words[i];

		if (word <= seen->words[i])
			continue;
		if (sum)
			sum->words[i] += word - seen->words[i];
		seen->words[i] = word;
	}
	seen->max_latency_ns = MAX(seen->max_latency_ns, shared->max_latency_ns);
	if (sum)
		sum->max_latency_ns = MAX(sum->max_latency_ns, seen->max_latency_ns);
}

uint64_t totals_in_flight(const struct shared_totals *totals)
{
	const uint64_t submitted = totals->words[TOTAL_SUBMITTED];
	const uint64_t completed = totals->words[KACCEL_STAT_JOBS];

	return submitted - MIN(completed, submitted);
}

void totals_export(const struct totals *totals, struct accel_totals *sum)
{
	sum->contexts += totals->words[TOTAL_CONTEXTS];
	for (int i = 0; i < ACCEL_MAX_TOTALS; i++)
		sum->counters[i] += totals->words[i];
	sum->latency_sum_ns += totals->words[TOTAL_LATENCY_NS];
	sum->latency_max_ns = MAX(sum->latency_max_ns, totals->max_latency_ns);
	for (int i = 0; i < ACCEL_LATENCY_BUCKETS; i++)
		sum->latency[i] += totals->words[TOTAL_FIRST_BUCKET + i];
}
