/* SPDX-License-Identifier: MIT */
/* What `accel bench` can time. To add an operation, define one and list it in bench.c. */
#ifndef TOOLS_ACCEL_BENCH_OPERATION_H
#define TOOLS_ACCEL_BENCH_OPERATION_H

#include "cli.h"
#include "context.h"

#define MAX_LIST 64
#define MAX_POOL_BYTES (16UL << 30)

/* Fills results before a call, so that one left unwritten cannot pass for right. */
#define STALE 0xff

struct list {
	uint64_t values[MAX_LIST];
	size_t count;
};

struct bench_options {
	uint64_t seed;
	double seconds; /* for each point */
	unsigned int threads; /* for making inputs */
	size_t message_length;
	double invalid_percent;
	uint64_t chain_length;
	const char *lengths_file;
	char *transactions_file;
};

/* One call. Only the call itself is timed: not its set-up, and not the check of its results. */
struct sample {
	double seconds;
	double units;
};

struct operation {
	const char *name;
	const char *unit; /* what the rate counts */
	const char *peer;
	const uint64_t *default_sizes; /* ends with 0 */
	uint64_t max_size;
	unsigned int size_shift; /* a size of 1 is about 2^this items, for --max-size */
	bool needs_transactions;

	/* Makes the inputs for all of @sizes, once for all contexts. */
	void *(*prepare)(const struct bench_options *options, const struct list *sizes);
	void (*release)(void *inputs);
	/* Optional: called around the calls on one context. */
	void (*attach)(void *inputs, struct accel_ctx *ctx);
	void (*detach)(void *inputs);
	/* Optional: the most calls of this size that the inputs allow. */
	size_t (*max_calls)(size_t size);

	/* Both die on a wrong result. @run_peer does a short piece, and may run on many threads. */
	struct sample (*run)(void *inputs, struct accel_ctx *ctx, size_t size);
	struct sample (*run_peer)(const void *inputs, size_t piece);
	/* Instead of those two, for an operation that goes through the drop-in. */
	const struct dropin_calls *dropin;
	/* Instead of @run_peer, to time a facility such as the module: the same call, done without
	 * it. */
	struct sample (*run_without)(void *inputs, struct accel_ctx *ctx, size_t size);
};

extern const struct operation verify_operation, verify_buf_operation, verify_mixed_operation,
	verify_votes_operation, verify_churn_operation;
extern const struct operation shreds_operation;
extern const struct operation poh_chains_operation, poh_slot_operation;
extern const struct operation latency_operation;
extern const struct operation sign_operation, sign_buf_operation, sample_operation;
extern const struct operation module_alloc_operation, module_register_operation,
	module_read_operation;
extern const struct operation counters_on_operation, counters_timed_operation,
	counters_read_operation, counters_perf_operation;
extern const struct operation dropin_verify_operation, dropin_pinned_operation,
	dropin_slot_operation, dropin_fresh_slot_operation, dropin_shreds_operation,
	dropin_callers_operation, dropin_register_operation, dropin_sign_operation,
	dropin_poh_operation, dropin_sample_operation;

static inline void refuse_huge_pool(size_t count, size_t length)
{
	if (count * length > MAX_POOL_BYTES)
		die("%zu records of %zu bytes are over %lu GiB; lower --max-size", count, length,
		    MAX_POOL_BYTES >> 30);
}

static inline uint64_t list_max(const struct list *list)
{
	uint64_t max = 0;

	for (size_t i = 0; i < list->count; i++)
		if (list->values[i] > max)
			max = list->values[i];
	return max;
}

#endif
