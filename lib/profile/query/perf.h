/* SPDX-License-Identifier: MIT */
/*
 * A queue numbers its jobs in order of submission. A query covers a range of those numbers, and a
 * stream marker waits for the jobs below one.
 */
#ifndef LIB_PROFILE_QUERY_PERF_H
#define LIB_PROFILE_QUERY_PERF_H

#include <accel/query.h>

#include "lib/engine/sched/queue.h"
#include "lib/profile/query/profiler.h"
#include "lib/profile/watch/stages.h"

#define QUERY_OPEN UINT64_MAX

struct accel_query {
	struct accel_perf *perf;
	struct accel_perf_config *config; /* while its profiler runs for this query */
	u32 metric_count;
	double metrics[ACCEL_MAX_GPU_METRICS];

	/* Under the scheduler's lock. */
	LIST_ENTRY(accel_query) link; /* the newest first */
	u64 first, end;
	u64 marker, jobs, items[SIDES], bytes_to_gpu;
	bool null_hardware;
	u64 times[STAGE_COUNT];
	struct stages stages;
};

struct accel_perf_config {
	struct accel_perf *perf;
	LIST_ENTRY(accel_perf_config) link;
	struct profiler *profiler;
	u32 metric_count;
};

struct stream_marker {
	STAILQ_ENTRY(stream_marker) link;
	u64 position, value;
};

struct accel_perf {
	struct accel_queue *queue;
	/* A pointer, so that a program that makes no queries does not link the profiler. */
	void (*uninitialize)(struct accel_perf *perf);

	/* Held over calls to the profiler, and taken before the scheduler's lock. */
	pthread_mutex_t lock;
	LIST_HEAD(, accel_perf_config) configs;
	struct accel_perf_config *config;
	struct failure obstacle;

	/* Under the scheduler's lock. Changing @open takes both. */
	struct accel_query *open;
	LIST_HEAD(, accel_query) queries;
	STAILQ_HEAD(, stream_marker) markers;
	u64 marker;
	bool null_hardware;
};

/* Locked. */
void markers_emit_due(struct accel_perf *perf);
void markers_discard(struct accel_perf *perf);

/* Locked. Waits until the jobs numbered below @position have completed, or until @deadline. */
bool perf_wait(struct accel_perf *perf, u64 position, u64 deadline);

/* Waits for the jobs that have been submitted so far. */
void perf_drain(struct accel_perf *perf);

/* Logs @failure if it is one, and returns its error. */
int perf_report(struct accel_ctx *ctx, const struct failure *failure);

#endif
