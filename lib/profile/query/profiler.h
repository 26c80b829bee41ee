/* SPDX-License-Identifier: MIT */
/* The hardware counters of one GPU, for one list of metrics. For one caller at a time. */
#ifndef LIB_PROFILE_QUERY_PROFILER_H
#define LIB_PROFILE_QUERY_PROFILER_H

#include <accel/query.h>

#include "lib/base/failure.h"

struct profiler;

int profiler_count_passes(const char *chip, const struct accel_perf_config_opts *opts,
			  struct failure *failure);

struct profiler *profiler_open(struct accel_ctx *ctx, const struct accel_perf_config_opts *opts,
			       struct failure *failure);
void profiler_close(struct profiler *profiler); /* in any state; NULL is allowed */

bool profiler_enable(struct profiler *profiler, struct failure *failure);
void profiler_disable(struct profiler *profiler);

bool profiler_start(struct profiler *profiler, struct failure *failure);
bool profiler_stop(struct profiler *profiler, double *values, struct failure *failure);

#endif
