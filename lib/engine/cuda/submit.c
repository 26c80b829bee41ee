// SPDX-License-Identifier: MIT
/* Hands what is staged to the driver, and waits for the device to finish it. */
#include "lib/engine/cuda/gpu.h"

/*
 * The driver's blocking wait returns some 300 us late, so we poll. While there is little work we
 * poll without a pause; otherwise we sleep in between, since polling takes a lock that launches
 * need.
 */
#define SPIN_LIMIT_NS 700000
#define MIN_NAP_NS 40000
#define NAPS_PER_DOUBLING 64

static bool copy_up(struct gpu_thread *thread, struct region region)
{
	const struct staging *staging = &thread->staging;

	return !region.size ||
	       GPU_TRY(thread, cuMemcpyHtoDAsync,
		       (staging->upload_to ?: staging->device) + region.offset,
		       staging->host + region.offset, region.size, thread->stream->handle);
}

static bool upload(struct gpu_thread *thread)
{
	const struct staging *staging = &thread->staging;
	const struct region unfilled = staging->unfilled;
	const size_t rest = unfilled.offset + unfilled.size;

	return copy_up(thread, (struct region){ 0, unfilled.offset }) &&
	       copy_up(thread, (struct region){ rest, staging->used - rest }) &&
	       copy_up(thread, staging->secrets);
}

static bool copy_down(struct gpu_thread *thread, struct region region)
{
	const struct staging *staging = &thread->staging;

	return !region.size ||
	       GPU_TRY(thread, cuMemcpyDtoHAsync, staging->host + region.offset,
		       staging->device + region.offset, region.size, thread->stream->handle);
}

static bool clear(struct gpu_thread *thread, CUdeviceptr address, size_t size)
{
	return !size || GPU_TRY(thread, cuMemsetD8Async, address, 0, size, thread->stream->handle);
}

/* Gathering is how a buffer crosses the bus, so it goes first and counts as part of the upload. */
static bool launch_all(struct gpu_thread *thread, bool gathers)
{
	const struct gpu *gpu = thread->gpu;

	for (unsigned int i = 0; i < thread->staging.launch_count; i++) {
		struct launch *launch = &thread->staging.launches[i];
		void *args = launch->args;

		if ((launch->kernel == KERNEL_GATHER) != gathers)
			continue;
		if (!GPU_TRY(thread, cuLaunchKernel,
			     gathers ? gpu->gather :
				       gpu->types[thread->staging.kind].kernels[launch->kernel],
			     howmany(launch->threads, CUDA_BLOCK), 1, 1, CUDA_BLOCK, 1, 1, 0,
			     thread->stream->handle, &args, NULL))
			return false;
	}
	return true;
}

static bool await(struct gpu_thread *thread, u64 expected_ns)
{
	const struct driver *driver = thread->gpu->driver;
	const u64 start = now_ns();
	CUresult result;

	while ((result = driver->cuEventQuery(thread->done)) == CUDA_ERROR_NOT_READY) {
		u64 spent = now_ns() - start, nap = MAX(spent / NAPS_PER_DOUBLING, MIN_NAP_NS);

		if (MAX(spent, expected_ns) < SPIN_LIMIT_NS)
			sched_yield();
		else
			nanosleep(&(struct timespec){ .tv_nsec = MIN(nap, NS_PER_S / 10) }, NULL);
	}
	return driver_check(driver, &thread->fault, "cuEventQuery", result);
}

static bool wipe_secrets(struct gpu_thread *thread)
{
	const struct staging *staging = &thread->staging;

	return clear(thread, staging->device + staging->secrets.offset, staging->secrets.size) &&
	       clear(thread, (CUdeviceptr)staging->scratch, staging->secret_scratch);
}

static bool queue_work(struct gpu_thread *thread)
{
	const struct staging *staging = &thread->staging;

	return timing_record(thread, MARK_BEGUN) && upload(thread) && launch_all(thread, true) &&
	       timing_record(thread, MARK_UPLOADED) &&
	       (staging->skips_kernels || launch_all(thread, false)) &&
	       timing_record(thread, MARK_COMPUTED) && copy_down(thread, staging->results) &&
	       timing_record(thread, MARK_DOWNLOADED);
}

static bool queue_locked(struct gpu_thread *thread, bool with_work)
{
	bool queued;

	pthread_mutex_lock(&thread->stream->lock);
	queued = (!with_work || queue_work(thread)) && wipe_secrets(thread) &&
		 GPU_TRY(thread, cuEventRecord, thread->done, thread->stream->handle);
	pthread_mutex_unlock(&thread->stream->lock);
	return queued;
}

bool submission_run(struct gpu_thread *thread, u64 expected_ns)
{
	if (queue_locked(thread, true) && await(thread, expected_ns))
		return timing_read(thread);
	/* What was queued before the failure may still run, and read the buffers. */
	if (queue_locked(thread, false))
		await(thread, 0);
	return false;
}
