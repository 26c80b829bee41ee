// SPDX-License-Identifier: MIT
#include "lib/profile/query/cupti.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/util.h"

#define CUPTI_SYMBOL(name) { #name, offsetof(struct cupti, name) },

struct cupti cupti;
static struct failure load_failure;

static void load(void)
{
	static const struct symbol symbols[] = { CUPTI_CALLS(CUPTI_SYMBOL) };
	/* The toolkit's installers often leave it off the loader's path. */
	static const char *const folders[] = { "", "/usr/local/cuda/lib64/",
					       "/usr/local/cuda/extras/CUPTI/lib64/" };
	void *library = NULL;
	const char *missing;
	char path[80];

	for (size_t i = 0; i < ARRAY_SIZE(folders) && !library; i++) {
		snprintf(path, sizeof(path), "%slibcupti.so.%d", folders[i], CUDA_VERSION / 1000);
		library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	}
	if (!library) {
		fail(&load_failure, -ELIBACC,
		     "cannot load libcupti.so.%d; add its folder in the CUDA toolkit to LD_LIBRARY_PATH",
		     CUDA_VERSION / 1000);
		return;
	}
	missing = symbols_bind(library, symbols, ARRAY_SIZE(symbols), &cupti);
	if (missing)
		fail(&load_failure, -ELIBACC, "%s is too old: it lacks %s", path, missing);
}

bool cupti_load(struct failure *failure)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return !load_failure.error || fail(failure, load_failure.error, "%s", load_failure.text);
}

static int error_for(CUptiResult result, const char **advice)
{
	switch (result) {
	case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
		*advice =
			"; GPU counters take CAP_PERFMON, CAP_SYS_ADMIN, or the driver's option NVreg_RestrictProfilingToAdminUsers=0";
		return -EACCES;
	case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
		*advice = "; the hypervisor must allow this virtual GPU to be profiled";
		return -EACCES;
	case CUPTI_ERROR_HARDWARE_BUSY:
	case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
	case CUPTI_ERROR_OLD_PROFILER_API_INITIALIZED:
		*advice = "; stop the other profiler, such as Nsight or DCGM";
		return -EBUSY;
	case CUPTI_ERROR_INVALID_CHIP_NAME:
		return -ENODEV;
	case CUPTI_ERROR_OUT_OF_MEMORY:
		return -ENOMEM;
	case CUPTI_ERROR_NOT_SUPPORTED:
	case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED:
	case CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED:
	case CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED:
	case CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED:
		return -EOPNOTSUPP;
	default:
		return -EIO;
	}
}

bool cupti_check(struct failure *failure, const char *call, CUptiResult result)
{
	const char *name, *advice = "";
	int error = error_for(result, &advice);

	if (result == CUPTI_SUCCESS)
		return true;
	if (cupti.cuptiGetResultString(result, &name))
		name = "an unknown error";
	return fail(failure, error, "%s failed with %s (%d)%s", call, name, result, advice);
}

static bool fetch_image(struct metric_image *image, struct failure *failure)
{
	__auto_type size = PARAMS(Profiler_Host_GetConfigImageSize, .pHostObject = image->host);
	__auto_type passes = PARAMS(Profiler_Host_GetNumOfPasses);

	if (!CUPTI_TRY(failure, cuptiProfilerHostGetConfigImageSize, &size))
		return false;
	passes.configImageSize = image->size = size.configImageSize;
	passes.pConfigImage = image->bytes = calloc(1, image->size);
	if (!image->bytes)
		return fail(failure, -ENOMEM, "out of memory");
	if (!CUPTI_TRY(failure, cuptiProfilerHostGetConfigImage,
		       &PARAMS(Profiler_Host_GetConfigImage, .pHostObject = image->host,
			       .configImageSize = image->size, .pConfigImage = image->bytes)) ||
	    !CUPTI_TRY(failure, cuptiProfilerHostGetNumOfPasses, &passes))
		return false;
	image->passes = passes.numOfPasses;
	return true;
}

/* All metrics are added in one call, since each call would need a pass of its own. */
static CUptiResult open_host(struct metric_image *image, const char *chip, const char *const *names,
			     size_t count)
{
	__auto_type host = PARAMS(Profiler_Host_Initialize, .pChipName = chip,
				  .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER);
	const CUptiResult result = cupti.cuptiProfilerHostInitialize(&host);

	if (result)
		return result;
	image->host = host.pHostObject;
	return cupti.cuptiProfilerHostConfigAddMetrics(
		&PARAMS(Profiler_Host_ConfigAddMetrics, .pHostObject = image->host,
			.ppMetricNames = (const char **)names, .numMetrics = count));
}

/* For an unknown metric, CUPTI 13.0 documents the first error but returns the second. */
static bool is_bad_name(CUptiResult result)
{
	return result == CUPTI_ERROR_INVALID_METRIC_NAME || result == CUPTI_ERROR_INVALID_PARAMETER;
}

/* After one unknown name, a CUPTI host object rejects every name. So each gets a new object. */
static bool is_unknown(const char *chip, const char *name)
{
	struct metric_image trial = { 0 };
	const bool unknown = is_bad_name(open_host(&trial, chip, &name, 1));

	metric_image_free(&trial);
	return unknown;
}

bool metric_image_build(struct metric_image *image, const char *chip, const char *const *names,
			size_t count, struct failure *failure)
{
	const CUptiResult result = open_host(image, chip, names, count);

	for (size_t i = 0; is_bad_name(result) && i < count; i++)
		if (is_unknown(chip, names[i]))
			return fail(
				failure, -ENOENT,
				"%s has no metric '%.100s'; a name ends with a roll-up, such as .sum",
				chip, names[i]);
	if (result == CUPTI_ERROR_NOT_SUPPORTED)
		return fail(failure, -EOPNOTSUPP, "%s cannot count these metrics together", chip);
	return cupti_check(failure, "choosing the metrics", result) && fetch_image(image, failure);
}

void metric_image_free(struct metric_image *image)
{
	if (image->host)
		cupti.cuptiProfilerHostDeinitialize(
			&PARAMS(Profiler_Host_Deinitialize, .pHostObject = image->host));
	free(image->bytes);
}
