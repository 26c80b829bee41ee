// SPDX-License-Identifier: MIT
/* CUPTI's range profiler. The functions that take a driver_thread run on that thread. */
#include "lib/profile/query/profiler.h"

#include <accel/context.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "lib/base/util.h"
#include "lib/engine/cuda/driver_thread.h"
#include "lib/profile/query/cupti.h"

struct profiler {
	struct driver_thread thread;
	size_t count;
	const char *names[ACCEL_MAX_GPU_METRICS];
	double values[ACCEL_MAX_GPU_METRICS];
	struct metric_image image;
	CUpti_RangeProfiler_Object *ranges; /* while it is enabled */
	bool started, pushed;
	uint8_t *data;
	size_t data_size;
};

/* A bit for each GPU whose profiler is taken. All of libaccel's contexts share one of CUDA's. */
static atomic_uint taken;

static struct profiler *profiler_of(struct driver_thread *thread)
{
	return container_of(thread, struct profiler, thread);
}

int profiler_count_passes(const char *chip, const struct accel_perf_config_opts *opts,
			  struct failure *failure)
{
	struct metric_image image = { 0 };

	if (cupti_load(failure))
		metric_image_build(&image, chip, opts->metrics, opts->metric_count, failure);
	metric_image_free(&image);
	return (int)image.passes;
}

static bool prepare(struct driver_thread *thread, struct failure *failure)
{
	struct profiler *profiler = profiler_of(thread);
	__auto_type chip = PARAMS(Device_GetChipName, .deviceIndex = thread->number);

	if (!cupti_load(failure) ||
	    !CUPTI_TRY(failure, cuptiProfilerInitialize, &PARAMS(Profiler_Initialize)) ||
	    !CUPTI_TRY(failure, cuptiDeviceGetChipName, &chip) ||
	    !metric_image_build(&profiler->image, chip.pChipName, profiler->names, profiler->count,
				failure))
		return false;
	/* A second pass would have to run the caller's jobs again. */
	return profiler->image.passes <= 1 ||
	       fail(failure, -E2BIG,
		    "these metrics take %zu passes on %s; split them over several configurations",
		    profiler->image.passes, chip.pChipName);
}

static bool halt(struct profiler *profiler, struct failure *failure)
{
	if (profiler->pushed)
		CUPTI_TRY(
			failure, cuptiRangeProfilerPopRange,
			&PARAMS(RangeProfiler_PopRange, .pRangeProfilerObject = profiler->ranges));
	if (profiler->started)
		CUPTI_TRY(failure, cuptiRangeProfilerStop,
			  &PARAMS(RangeProfiler_Stop, .pRangeProfilerObject = profiler->ranges));
	profiler->started = profiler->pushed = false;
	return !failure->error;
}

static bool disable(struct driver_thread *thread, struct failure *failure)
{
	struct profiler *profiler = profiler_of(thread);

	if (!profiler->ranges)
		return true;
	halt(profiler, failure);
	CUPTI_TRY(failure, cuptiRangeProfilerDisable,
		  &PARAMS(RangeProfiler_Disable, .pRangeProfilerObject = profiler->ranges));
	profiler->ranges = NULL;
	free(profiler->data);
	profiler->data = NULL;
	taken &= ~(1U << thread->number);
	return !failure->error;
}

static bool allocate_data(struct profiler *profiler, struct failure *failure)
{
	__auto_type size =
		PARAMS(RangeProfiler_GetCounterDataSize, .pRangeProfilerObject = profiler->ranges,
		       .pMetricNames = profiler->names, .numMetrics = profiler->count,
		       .maxNumOfRanges = 1, .maxNumRangeTreeNodes = 1);

	if (!CUPTI_TRY(failure, cuptiRangeProfilerGetCounterDataSize, &size))
		return false;
	profiler->data_size = size.counterDataSize;
	profiler->data = calloc(1, profiler->data_size);
	return profiler->data || fail(failure, -ENOMEM, "out of memory");
}

static bool enable(struct driver_thread *thread, struct failure *failure)
{
	__auto_type params = PARAMS(RangeProfiler_Enable, .ctx = thread->context);
	struct profiler *profiler = profiler_of(thread);
	const unsigned int bit = 1U << thread->number;

	if (atomic_fetch_or(&taken, bit) & bit)
		return fail(failure, -EBUSY, "another queue has a configuration set on GPU %u",
			    thread->number);
	if (!CUPTI_TRY(failure, cuptiRangeProfilerEnable, &params)) {
		taken &= ~bit;
		return false;
	}
	profiler->ranges = params.pRangeProfilerObject;
	return allocate_data(profiler, failure) || disable(thread, failure);
}

static bool configure(struct profiler *profiler, struct failure *failure)
{
	return CUPTI_TRY(failure, cuptiRangeProfilerCounterDataImageInitialize,
			 &PARAMS(RangeProfiler_CounterDataImage_Initialize,
				 .pRangeProfilerObject = profiler->ranges,
				 .counterDataSize = profiler->data_size,
				 .pCounterData = profiler->data)) &&
	       CUPTI_TRY(failure, cuptiRangeProfilerSetConfig,
			 &PARAMS(RangeProfiler_SetConfig, .pRangeProfilerObject = profiler->ranges,
				 .configSize = profiler->image.size,
				 .pConfig = profiler->image.bytes,
				 .counterDataImageSize = profiler->data_size,
				 .pCounterDataImage = profiler->data, .range = CUPTI_UserRange,
				 .replayMode = CUPTI_UserReplay, .maxRangesPerPass = 1,
				 .numNestingLevels = 1, .minNestingLevel = 1,
				 .targetNestingLevel = 1));
}

static bool start(struct driver_thread *thread, struct failure *failure)
{
	struct profiler *profiler = profiler_of(thread);

	profiler->started =
		configure(profiler, failure) &&
		CUPTI_TRY(failure, cuptiRangeProfilerStart,
			  &PARAMS(RangeProfiler_Start, .pRangeProfilerObject = profiler->ranges));
	profiler->pushed = profiler->started &&
			   CUPTI_TRY(failure, cuptiRangeProfilerPushRange,
				     &PARAMS(RangeProfiler_PushRange, .pRangeName = "accel query",
					     .pRangeProfilerObject = profiler->ranges));
	return profiler->pushed || halt(profiler, failure);
}

static bool stop(struct driver_thread *thread, struct failure *failure)
{
	struct profiler *profiler = profiler_of(thread);
	__auto_type decode =
		PARAMS(RangeProfiler_DecodeData, .pRangeProfilerObject = profiler->ranges);

	if (!halt(profiler, failure) || !CUPTI_TRY(failure, cuptiRangeProfilerDecodeData, &decode))
		return false;
	if (decode.numOfRangeDropped)
		return fail(failure, -EIO, "CUPTI dropped the query's range");
	return CUPTI_TRY(failure, cuptiProfilerHostEvaluateToGpuValues,
			 &PARAMS(Profiler_Host_EvaluateToGpuValues,
				 .pHostObject = profiler->image.host,
				 .pCounterDataImage = profiler->data,
				 .counterDataImageSize = profiler->data_size,
				 .ppMetricNames = profiler->names, .numMetrics = profiler->count,
				 .pMetricValues = profiler->values));
}

static bool clean_up(struct driver_thread *thread, struct failure *failure)
{
	disable(thread, failure);
	metric_image_free(&profiler_of(thread)->image);
	return true;
}

static void release(struct driver_thread *thread)
{
	struct profiler *profiler = profiler_of(thread);

	for (size_t i = 0; i < profiler->count; i++)
		free((char *)profiler->names[i]);
	free(profiler);
}

struct profiler *profiler_open(struct accel_ctx *ctx, const struct accel_perf_config_opts *opts,
			       struct failure *failure)
{
	struct profiler *profiler = calloc(1, sizeof(*profiler));

	if (!profiler) {
		fail(failure, -ENOMEM, "out of memory");
		return NULL;
	}
	profiler->thread = (struct driver_thread){ .clean_up = clean_up, .release = release };
	for (; profiler->count < opts->metric_count; profiler->count++) {
		profiler->names[profiler->count] = strdup(opts->metrics[profiler->count]);
		if (!profiler->names[profiler->count])
			fail(failure, -ENOMEM, "out of memory");
	}
	accel_ctx_start_gpus(ctx);
	if (!failure->error && driver_thread_open(&profiler->thread, ctx, opts->gpu, failure) &&
	    driver_thread_run(&profiler->thread, prepare, failure))
		return profiler;
	profiler_close(profiler);
	return NULL;
}

void profiler_close(struct profiler *profiler)
{
	if (profiler)
		driver_thread_close(&profiler->thread);
}

bool profiler_enable(struct profiler *profiler, struct failure *failure)
{
	return driver_thread_run(&profiler->thread, enable, failure);
}

void profiler_disable(struct profiler *profiler)
{
	driver_thread_run(&profiler->thread, disable, &(struct failure){ 0 });
}

bool profiler_start(struct profiler *profiler, struct failure *failure)
{
	return driver_thread_run(&profiler->thread, start, failure);
}

bool profiler_stop(struct profiler *profiler, double *values, struct failure *failure)
{
	if (!driver_thread_run(&profiler->thread, stop, failure))
		return false;
	memcpy(values, profiler->values, profiler->count * sizeof(*values));
	return true;
}
