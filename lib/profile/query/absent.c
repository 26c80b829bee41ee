// SPDX-License-Identifier: MIT
/* Takes the place of the files that need CUPTI's headers, in a build without them. */
#include <errno.h>

#include "lib/profile/query/profiler.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static bool refuse(struct failure *failure)
{
	return fail(failure, -ELIBACC,
		    "this library was built without CUPTI; rebuild it with CUDA 12.6 or later");
}

int profiler_count_passes(const char *chip, const struct accel_perf_config_opts *opts,
			  struct failure *failure)
{
	return refuse(failure);
}

struct profiler *profiler_open(struct accel_ctx *ctx, const struct accel_perf_config_opts *opts,
			       struct failure *failure)
{
	refuse(failure);
	return NULL;
}

void profiler_close(struct profiler *profiler)
{
}

bool profiler_enable(struct profiler *profiler, struct failure *failure)
{
	return refuse(failure);
}

void profiler_disable(struct profiler *profiler)
{
}

bool profiler_start(struct profiler *profiler, struct failure *failure)
{
	return refuse(failure);
}

bool profiler_stop(struct profiler *profiler, double *values, struct failure *failure)
{
	return refuse(failure);
}
