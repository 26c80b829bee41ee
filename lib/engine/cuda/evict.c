// SPDX-License-Identifier: MIT
/* CUDA has no call that flushes the cache, so it is filled with something else. */
#include "lib/engine/cuda/evict.h"

#include <errno.h>
#include <stdlib.h>

#include "lib/engine/cuda/errand.h"
#include "lib/engine/cuda/fleet.h"
#include "lib/engine/cuda/gpu.h"

/* Replacement is not in strict order of age, so one cacheful would leave some lines. */
#define CACHEFULS 2

struct eviction {
	struct errand errand;
	CUdeviceptr filler;
	CUstream stream;
	CUevent done;
};

static bool evict(struct errand *errand, struct failure *failure)
{
	struct eviction *eviction = container_of(errand, struct eviction, errand);
	int size;

	return ERRAND_TRY(errand, failure, cuDeviceGetAttribute, &size,
			  CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, errand->device) &&
	       ERRAND_TRY(errand, failure, cuMemAlloc, &eviction->filler,
			  (size_t)CACHEFULS * size) &&
	       ERRAND_TRY(errand, failure, cuStreamCreateWithPriority, &eviction->stream,
			  CU_STREAM_NON_BLOCKING, 0) &&
	       ERRAND_TRY(errand, failure, cuEventCreate, &eviction->done,
			  CU_EVENT_DISABLE_TIMING) &&
	       ERRAND_TRY(errand, failure, cuMemsetD8Async, eviction->filler, 0xa5,
			  (size_t)CACHEFULS * size, eviction->stream) &&
	       ERRAND_TRY(errand, failure, cuEventRecord, eviction->done, eviction->stream) &&
	       ERRAND_TRY(errand, failure, cuEventSynchronize, eviction->done);
}

static bool tidy(struct errand *errand, struct failure *failure)
{
	struct eviction *eviction = container_of(errand, struct eviction, errand);

	if (eviction->done)
		ERRAND_TRY(errand, failure, cuEventDestroy, eviction->done);
	if (eviction->stream)
		ERRAND_TRY(errand, failure, cuStreamDestroy, eviction->stream);
	if (eviction->filler)
		ERRAND_TRY(errand, failure, cuMemFree, eviction->filler);
	return !failure->error;
}

static void release(struct errand *errand)
{
	free(container_of(errand, struct eviction, errand));
}

int evict_caches(struct accel_ctx *ctx)
{
	struct failure failure = { 0 };

	for (unsigned int number = 0; number < MAX_GPUS && !failure.error; number++) {
		struct eviction *eviction;

		if (!fleet_working_gpu(ctx, number))
			continue;
		eviction = calloc(1, sizeof(*eviction));
		if (!eviction)
			return -ENOMEM;
		eviction->errand = (struct errand){ .tidy = tidy, .release = release };
		if (errand_open(&eviction->errand, ctx, number, &failure))
			errand_run(&eviction->errand, evict, &failure);
		errand_close(&eviction->errand);
	}
	return failure.error ? log_error(&ctx->log, failure.error, "cannot evict a cache: %s",
					 failure.text) :
			       0;
}
