// SPDX-License-Identifier: MIT
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "lib/base/sized.h"
#include "lib/base/util.h"
#include "lib/engine/engine.h"
#include "lib/profile/query/perf.h"

/* The counters see the whole GPU, so earlier jobs must finish first. */
static int start_counters(struct accel_query *query, struct accel_perf_config *config)
{
	struct failure failure = { 0 };

	perf_drain(query->perf);
	profiler_start(config->profiler, &failure);
	query->config = config;
	query->metric_count = config->metric_count;
	for (u32 i = 0; i < query->metric_count; i++)
		query->metrics[i] = NAN;
	return perf_report(query->perf->queue->ctx, &failure);
}

static int begin(struct accel_perf *perf, struct accel_query *query)
{
	struct accel_ctx *ctx = perf->queue->ctx;
	int error;

	if (perf->open)
		return log_error(&ctx->log, -EALREADY, "the queue's last query has not ended");
	error = perf->config ? start_counters(query, perf->config) : 0;
	if (error)
		return error;
	sched_lock(&ctx->sched);
	query->first = perf->queue->submitted;
	query->end = QUERY_OPEN;
	LIST_INSERT_HEAD(&perf->queries, query, link);
	perf->open = query;
	sched_unlock(&ctx->sched);
	return 0;
}

int accel_query_begin(struct accel_perf *perf, struct accel_query **result)
{
	struct accel_query *query;
	int error;

	if (!result)
		return -EINVAL;
	*result = NULL;
	query = calloc(1, sizeof(*query));
	if (!query)
		return -ENOMEM;
	query->perf = perf;
	pthread_mutex_lock(&perf->lock);
	error = begin(perf, query);
	pthread_mutex_unlock(&perf->lock);
	if (error)
		free(query);
	else
		*result = query;
	return error;
}

static int end(struct accel_query *query)
{
	struct accel_perf *perf = query->perf;
	struct accel_ctx *ctx = perf->queue->ctx;
	struct failure failure = { 0 };

	if (query->config) {
		perf_drain(perf);
		profiler_stop(query->config->profiler, query->metrics, &failure);
		query->config = NULL;
	}
	sched_lock(&ctx->sched);
	query->end = perf->queue->submitted;
	query->marker = perf->marker;
	perf->open = NULL;
	sched_unlock(&ctx->sched);
	return perf_report(ctx, &failure);
}

int accel_query_end(struct accel_query *query)
{
	struct accel_perf *perf = query->perf;
	int error;

	pthread_mutex_lock(&perf->lock);
	if (perf->open == query)
		error = end(query);
	else
		error = log_error(&perf->queue->ctx->log, -EINVAL, "the query has ended already");
	pthread_mutex_unlock(&perf->lock);
	return error;
}

static struct accel_query_results results_of(const struct accel_query *query)
{
	return (struct accel_query_results){
		.marker = query->marker,
		.jobs = query->jobs,
		.cpu_items = query->items[SIDE_CPU],
		.gpu_items = query->items[SIDE_GPU],
		.bytes_to_gpu = query->bytes_to_gpu,
		.busy_ns = query->times[STAGE_BUSY],
		.queue_wait_ns = query->times[STAGE_QUEUE_WAIT],
		.staging_ns = query->times[STAGE_STAGING],
		.transfer_ns = query->times[STAGE_TRANSFER],
		.kernel_ns = query->times[STAGE_KERNEL],
		.cpu_kernel_ns = query->times[STAGE_CPU_KERNEL],
		.gpu_kernel_ns = query->times[STAGE_GPU_KERNEL],
		.metrics = query->metrics,
		.metric_count = query->metric_count,
		.null_hardware = query->null_hardware,
	};
}

int accel_query_get_results(struct accel_query *query, struct accel_query_results *results,
			    int timeout_ms)
{
	const u64 deadline = timeout_ms < 0 ? INT64_MAX : now_ns() + timeout_ms * NS_PER_MS;
	struct accel_ctx *ctx = query->perf->queue->ctx;
	struct accel_query_results ours;
	bool ended, ready;

	sched_lock(&ctx->sched);
	ended = query->end != QUERY_OPEN;
	ready = ended && perf_wait(query->perf, query->end, deadline);
	ours = results_of(query);
	sched_unlock(&ctx->sched);
	if (!ended)
		return log_error(&ctx->log, -EINVAL, "the query has not ended");
	return ready ? FILL_SIZED(results, &ours, null_hardware) : -EAGAIN;
}

void accel_query_destroy(struct accel_query *query)
{
	struct accel_perf *perf;

	if (!query)
		return;
	perf = query->perf;
	pthread_mutex_lock(&perf->lock);
	if (perf->open == query)
		end(query);
	pthread_mutex_unlock(&perf->lock);
	sched_lock(&perf->queue->ctx->sched);
	LIST_REMOVE(query, link);
	sched_unlock(&perf->queue->ctx->sched);
	free(query);
}
