// SPDX-License-Identifier: MIT
/* A queue's performance state: creating it, waiting for its jobs, and overrides. */
#include "lib/profile/query/perf.h"

#include <errno.h>
#include <stdlib.h>

#include "lib/base/util.h"
#include "lib/engine/cuda/evict.h"
#include "lib/engine/engine.h"
#include "lib/profile/query/nvtx.h"

int accel_perf_initialize(struct accel_queue *queue, struct accel_perf **result)
{
	struct accel_perf *perf;
	bool taken;

	if (!result)
		return -EINVAL;
	*result = NULL;
	perf = calloc(1, sizeof(*perf));
	if (!perf)
		return -ENOMEM;
	perf->queue = queue;
	perf->uninitialize = accel_perf_uninitialize;
	pthread_mutex_init(&perf->lock, NULL);
	STAILQ_INIT(&perf->markers);
	nvtx_start();

	sched_lock(&queue->ctx->sched);
	taken = queue->observer_data;
	if (!taken)
		queue->observer_data = perf;
	sched_unlock(&queue->ctx->sched);
	if (taken) {
		free(perf);
		return log_error(&queue->ctx->log, -EBUSY, "the queue is initialised already");
	}
	*result = perf;
	return 0;
}

void accel_perf_uninitialize(struct accel_perf *perf)
{
	if (!perf)
		return;
	perf_drain(perf);
	for (struct accel_query *next, *query = LIST_FIRST(&perf->queries); query; query = next) {
		next = LIST_NEXT(query, link);
		accel_query_destroy(query);
	}
	perf->config = NULL;
	for (struct accel_perf_config *next, *config = LIST_FIRST(&perf->configs); config;
	     config = next) {
		next = LIST_NEXT(config, link);
		accel_perf_release_configuration(config);
	}
	sched_lock(&perf->queue->ctx->sched);
	perf->queue->observer_data = NULL;
	sched_unlock(&perf->queue->ctx->sched);
	free(perf);
}

int perf_report(struct accel_ctx *ctx, const struct failure *failure)
{
	return failure->error ? log_error(&ctx->log, failure->error, "%s", failure->text) : 0;
}

bool perf_wait(struct accel_perf *perf, u64 position, u64 deadline)
{
	struct accel_queue *queue = perf->queue;
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	while (!queue_has_completed(queue, position) &&
	       condition_wait_by(&queue->changed, &queue->ctx->sched.lock, deadline))
		;
	pthread_setcancelstate(cancel_state, NULL);
	return queue_has_completed(queue, position);
}

void perf_drain(struct accel_perf *perf)
{
	sched_lock(&perf->queue->ctx->sched);
	perf_wait(perf, perf->queue->submitted, INT64_MAX);
	sched_unlock(&perf->queue->ctx->sched);
}

void accel_perf_set_marker(struct accel_perf *perf, uint64_t marker)
{
	sched_lock(&perf->queue->ctx->sched);
	perf->marker = marker;
	sched_unlock(&perf->queue->ctx->sched);
}

int accel_perf_set_override(struct accel_perf *perf, enum accel_perf_override override, bool enable)
{
	struct accel_ctx *ctx = perf->queue->ctx;

	switch (override) {
	case ACCEL_PERF_NULL_HARDWARE:
		sched_lock(&ctx->sched);
		perf->null_hardware = enable;
		sched_unlock(&ctx->sched);
		return 0;
	case ACCEL_PERF_FLUSH_GPU_CACHES:
		if (!enable)
			return 0;
		perf_drain(perf);
		return evict_caches(ctx);
	}
	return log_error(&ctx->log, -EINVAL, "there is no override %d", override);
}
