// SPDX-License-Identifier: MIT
/* Configurations of hardware counters, and the parameters that say whether those are available. */
#include <errno.h>
#include <stdlib.h>

#include "lib/base/sized.h"
#include "lib/base/util.h"
#include "lib/engine/engine.h"
#include "lib/profile/query/perf.h"

static int copy_options(struct accel_ctx *ctx, struct accel_perf_config_opts *ours,
			const struct accel_perf_config_opts *theirs)
{
	int error = COPY_SIZED(ours, theirs, gpu);

	if (error)
		return error;
	if (!ours->metrics || !ours->metric_count || ours->metric_count > ACCEL_MAX_GPU_METRICS)
		return log_error(&ctx->log, -EINVAL, "a configuration takes 1 to %d metrics",
				 ACCEL_MAX_GPU_METRICS);
	for (u32 i = 0; i < ours->metric_count; i++)
		if (!ours->metrics[i])
			return log_error(&ctx->log, -EINVAL, "metric %u has no name", i);
	return 0;
}

int accel_perf_count_passes(struct accel_ctx *ctx, const char *chip,
			    const struct accel_perf_config_opts *theirs)
{
	struct accel_perf_config_opts opts;
	struct failure failure = { 0 };
	int passes, error = chip ? copy_options(ctx, &opts, theirs) : -EINVAL;

	if (error)
		return error;
	passes = profiler_count_passes(chip, &opts, &failure);
	return perf_report(ctx, &failure) ?: passes;
}

int accel_perf_acquire_configuration(struct accel_perf *perf,
				     const struct accel_perf_config_opts *theirs,
				     struct accel_perf_config **result)
{
	struct accel_ctx *ctx = perf->queue->ctx;
	struct accel_perf_config_opts opts;
	struct accel_perf_config *config;
	struct failure failure = { 0 };
	int error;

	if (!result)
		return -EINVAL;
	*result = NULL;
	error = copy_options(ctx, &opts, theirs);
	if (error)
		return error;
	config = malloc(sizeof(*config));
	if (!config)
		return -ENOMEM;
	*config = (struct accel_perf_config){ .perf = perf,
					      .profiler = profiler_open(ctx, &opts, &failure),
					      .metric_count = opts.metric_count };
	if (!config->profiler) {
		free(config);
		return perf_report(ctx, &failure);
	}
	pthread_mutex_lock(&perf->lock);
	LIST_INSERT_HEAD(&perf->configs, config, link);
	pthread_mutex_unlock(&perf->lock);
	*result = config;
	return 0;
}

int accel_perf_release_configuration(struct accel_perf_config *config)
{
	struct accel_perf *perf;
	bool in_use;

	if (!config)
		return 0;
	perf = config->perf;
	pthread_mutex_lock(&perf->lock);
	in_use = perf->config == config;
	if (!in_use)
		LIST_REMOVE(config, link);
	pthread_mutex_unlock(&perf->lock);
	if (in_use)
		return log_error(&perf->queue->ctx->log, -EBUSY,
				 "the configuration is still set on its queue");
	profiler_close(config->profiler);
	free(config);
	return 0;
}

int accel_perf_set_configuration(struct accel_perf *perf, struct accel_perf_config *config)
{
	struct failure failure = { 0 };

	pthread_mutex_lock(&perf->lock);
	if (config && config->perf != perf) {
		fail(&failure, -EINVAL, "the configuration was acquired on another queue");
	} else if (perf->open) {
		fail(&failure, -EALREADY, "the configuration cannot change inside a query");
	} else if (config != perf->config) {
		if (perf->config)
			profiler_disable(perf->config->profiler);
		perf->config =
			config && profiler_enable(config->profiler, &failure) ? config : NULL;
	}
	pthread_mutex_unlock(&perf->lock);
	return perf_report(perf->queue->ctx, &failure);
}

/* CUPTI may check privileges only when counting starts, so this test starts counting. */
static bool try_counters(struct accel_perf *perf)
{
	static const char *const metric = "sm__cycles_elapsed.sum";
	const struct accel_perf_config_opts opts = { .metrics = &metric, .metric_count = 1 };
	struct failure *obstacle = &perf->obstacle;
	struct profiler *profiler = NULL;
	bool works;

	pthread_mutex_lock(&perf->lock);
	*obstacle = (struct failure){ 0 };
	if (!perf->config)
		profiler = profiler_open(perf->queue->ctx, &opts, obstacle);
	if (profiler && profiler_enable(profiler, obstacle))
		profiler_start(profiler, obstacle);
	profiler_close(profiler);
	works = !obstacle->error;
	pthread_mutex_unlock(&perf->lock);
	return works;
}

int accel_perf_get_parameter(struct accel_perf *perf, enum accel_perf_parameter parameter,
			     struct accel_perf_value *value)
{
	if (!value)
		return -EINVAL;
	switch (parameter) {
	case ACCEL_PERF_HW_COUNTERS_SUPPORTED:
		*value = (struct accel_perf_value){ ACCEL_PERF_BOOL, .flag = try_counters(perf) };
		return 0;
	case ACCEL_PERF_STREAM_MARKER_VALID_BITS:
		*value = (struct accel_perf_value){ ACCEL_PERF_NUMBER, .number = 64 };
		return 0;
	case ACCEL_PERF_HW_COUNTERS_OBSTACLE:
		try_counters(perf);
		*value = (struct accel_perf_value){ ACCEL_PERF_STRING,
						    .string = perf->obstacle.text };
		return 0;
	}
	return log_error(&perf->queue->ctx->log, -ENOENT, "there is no parameter %d", parameter);
}
