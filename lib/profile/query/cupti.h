/* SPDX-License-Identifier: MIT */
/* CUPTI, loaded at run time, and its host side: turning names of metrics into an image. */
#ifndef LIB_PROFILE_QUERY_CUPTI_H
#define LIB_PROFILE_QUERY_CUPTI_H

#include <cupti_profiler_host.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include "lib/base/failure.h"
#include "lib/base/symbols.h"

/* clang-format off */
#define CUPTI_CALLS(X) \
	X(cuptiDeviceGetChipName) X(cuptiGetResultString) X(cuptiProfilerInitialize) \
	X(cuptiProfilerHostConfigAddMetrics) X(cuptiProfilerHostDeinitialize) \
	X(cuptiProfilerHostEvaluateToGpuValues) X(cuptiProfilerHostGetConfigImage) \
	X(cuptiProfilerHostGetConfigImageSize) X(cuptiProfilerHostGetNumOfPasses) \
	X(cuptiProfilerHostInitialize) X(cuptiRangeProfilerCounterDataImageInitialize) \
	X(cuptiRangeProfilerDecodeData) X(cuptiRangeProfilerDisable) X(cuptiRangeProfilerEnable) \
	X(cuptiRangeProfilerGetCounterDataSize) X(cuptiRangeProfilerPopRange) \
	X(cuptiRangeProfilerPushRange) X(cuptiRangeProfilerSetConfig) X(cuptiRangeProfilerStart) \
	X(cuptiRangeProfilerStop)
/* clang-format on */

extern struct cupti {
	CUPTI_CALLS(SYMBOL_MEMBER)
} cupti;

bool cupti_load(struct failure *failure);
bool cupti_check(struct failure *failure, const char *call, CUptiResult result);

/* Makes a call, and is true if it succeeded. */
#define CUPTI_TRY(failure, call, params) cupti_check(failure, #call, cupti.call(params))

/* A call's parameters. */
#define PARAMS(type, ...) \
	((CUpti_##type##_Params){ .structSize = CUpti_##type##_Params_STRUCT_SIZE, __VA_ARGS__ })

struct metric_image {
	CUpti_Profiler_Host_Object *host;
	uint8_t *bytes;
	size_t size, passes;
};

/* Start from zeros, and free it even after a failure. */
bool metric_image_build(struct metric_image *image, const char *chip, const char *const *names,
			size_t count, struct failure *failure);
void metric_image_free(struct metric_image *image);

#endif
