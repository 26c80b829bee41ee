// SPDX-License-Identifier: MIT
/* CUDA has no call that flushes the cache, so it is filled with something else. */
#include "lib/engine/cuda/evict.h"

#include <errno.h>
#include <stdlib.h>

#include "lib/engine/cuda/driver_thread.h"
#include "lib/engine/cuda/gpu.h"
#include "lib/engine/cuda/gpu_set.h"

/* Replacement is not in strict order of age, so one cacheful would leave some lines. */
#define CACHEFULS 2

struct eviction {
	struct driver_thread thread;
	CUdeviceptr filler;
	CUstream stream;
	CUevent done;
};

static bool evict(struct driver_thread *thread, struct failure *failure)
{
	struct eviction *eviction = container_of(thread, struct eviction, thread);
	int size;

	return DRIVER_THREAD_TRY(thread, failure, cuDeviceGetAttribute, &size,
				 CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, thread->device) &&
	       DRIVER_THREAD_TRY(thread, failure, cuMemAlloc, &eviction->filler,
				 (size_t)CACHEFULS * size) &&
	       DRIVER_THREAD_TRY(thread, failure, cuStreamCreateWithPriority, &eviction->stream,
				 CU_STREAM_NON_BLOCKING, 0) &&
	       DRIVER_THREAD_TRY(thread, failure, cuEventCreate, &eviction->done,
				 CU_EVENT_DISABLE_TIMING) &&
	       DRIVER_THREAD_TRY(thread, failure, cuMemsetD8Async, eviction->filler, 0xa5,
				 (size_t)CACHEFULS * size, eviction->stream) &&
	       DRIVER_THREAD_TRY(thread, failure, cuEventRecord, eviction->done,
				 eviction->stream) &&
	       DRIVER_THREAD_TRY(thread, failure, cuEventSynchronize, eviction->done);
}

static bool clean_up(struct driver_thread *thread, struct failure *failure)
{
	struct eviction *eviction = container_of(thread, struct eviction, thread);

	if (eviction->done)
		DRIVER_THREAD_TRY(thread, failure, cuEventDestroy, eviction->done);
	if (eviction->stream)
		DRIVER_THREAD_TRY(thread, failure, cuStreamDestroy, eviction->stream);
	if (eviction->filler)
		DRIVER_THREAD_TRY(thread, failure, cuMemFree, eviction->filler);
	return !failure->error;
}

static void release(struct driver_thread *thread)
{
	free(container_of(thread, struct eviction, thread));
}

int evict_caches(struct accel_ctx *ctx)
{
	struct failure failure = { 0 };

	for (unsigned int number = 0; number < MAX_GPUS && !failure.error; number++) {
		struct eviction *eviction;

		if (!gpu_set_working(ctx, number))
			continue;
		eviction = calloc(1, sizeof(*eviction));
		if (!eviction)
			return -ENOMEM;
		eviction->thread =
			(struct driver_thread){ .clean_up = clean_up, .release = release };
		if (driver_thread_open(&eviction->thread, ctx, number, &failure))
			driver_thread_run(&eviction->thread, evict, &failure);
		driver_thread_close(&eviction->thread);
	}
	return failure.error ? log_error(&ctx->log, failure.error, "cannot evict a cache: %s",
					 failure.text) :
			       0;
}
