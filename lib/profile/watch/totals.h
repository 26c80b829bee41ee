/* SPDX-License-Identifier: MIT */
/* The always-on counts, as they lie in shared memory. */
#ifndef LIB_PROFILE_WATCH_TOTALS_H
#define LIB_PROFILE_WATCH_TOTALS_H

#include <accel/totals.h>
#include <stdatomic.h>
#include <uapi/kaccel_stats.h>

/* The first ones are those of enum kaccel_stat. */
enum total {
	TOTAL_CONTEXTS = ACCEL_MAX_TOTALS,
	TOTAL_SUBMITTED, /* jobs */
	TOTAL_LATENCY_NS,
	TOTAL_FIRST_BUCKET,
	TOTALS = TOTAL_FIRST_BUCKET + ACCEL_LATENCY_BUCKETS
};

/* Every word only grows. */
struct shared_totals {
	_Atomic uint64_t words[TOTALS];
	_Atomic uint64_t max_latency_ns;
};

/* A private copy of one, or the sum of several. */
struct totals {
	uint64_t words[TOTALS];
	uint64_t max_latency_ns;
};

static inline void totals_add(struct shared_totals *totals, unsigned int which, uint64_t amount)
{
	atomic_fetch_add_explicit(&totals->words[which], amount, memory_order_relaxed);
}

void totals_add_latency(struct shared_totals *totals, uint64_t ns);

/* Brings @seen up to date with @shared, and adds what is new to @sum, unless that is NULL. */
void totals_read(const struct shared_totals *shared, struct totals *seen, struct totals *sum);

uint64_t totals_in_flight(const struct shared_totals *totals);

/* Adds @totals to the public form. */
void totals_export(const struct totals *totals, struct accel_totals *sum);

#endif
