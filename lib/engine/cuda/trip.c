// SPDX-License-Identifier: MIT
#include "lib/engine/cuda/gpu.h"

/*
 * The driver's own sleep ends some 300 us late, so trips are polled for: without a pause while
 * there is little work, and otherwise with naps, since polling takes a lock that launches need.
 */
#define SPIN_TRIP_NS 700000
#define MIN_NAP_NS 40000
#define NAPS_PER_DOUBLING 64

static bool copy_up(struct slot *slot, struct region region)
{
	const struct staging *staging = &slot->staging;

	return !region.size ||
	       SLOT_TRY(slot, cuMemcpyHtoDAsync, staging->device + region.offset,
			staging->host + region.offset, region.size, slot->stream->handle);
}

static bool copy_down(struct slot *slot, struct region region)
{
	const struct staging *staging = &slot->staging;

	return !region.size ||
	       SLOT_TRY(slot, cuMemcpyDtoHAsync, staging->host + region.offset,
			staging->device + region.offset, region.size, slot->stream->handle);
}

static bool clear(struct slot *slot, CUdeviceptr address, size_t size)
{
	return !size || SLOT_TRY(slot, cuMemsetD8Async, address, 0, size, slot->stream->handle);
}

/* Gathering is how a buffer crosses the bus, so it goes first and counts as part of the upload. */
static bool launch_all(struct slot *slot, bool gathers)
{
	for (unsigned int i = 0; i < slot->staging.launch_count; i++) {
		struct launch *launch = &slot->staging.launches[i];
		void *args = &launch->args;

		if ((launch->kernel == KERNEL_gather) != gathers)
			continue;
		if (!SLOT_TRY(slot, cuLaunchKernel, slot->gpu->kernels[launch->kernel],
			      howmany(launch->threads, CUDA_BLOCK), 1, 1, CUDA_BLOCK, 1, 1, 0,
			      slot->stream->handle, &args, NULL))
			return false;
	}
	return true;
}

static bool await(struct slot *slot, u64 expected_ns)
{
	const struct driver *driver = slot->gpu->driver;
	const u64 start = now_ns();
	CUresult result;

	while ((result = driver->cuEventQuery(slot->done)) == CUDA_ERROR_NOT_READY) {
		u64 spent = now_ns() - start, nap = MAX(spent / NAPS_PER_DOUBLING, MIN_NAP_NS);

		if (MAX(spent, expected_ns) < SPIN_TRIP_NS)
			sched_yield();
		else
			nanosleep(&(struct timespec){ .tv_nsec = MIN(nap, NS_PER_S / 10) }, NULL);
	}
	return driver_check(driver, &slot->fault, "cuEventQuery", result);
}

static bool wipe_secrets(struct slot *slot)
{
	const struct staging *staging = &slot->staging;

	return clear(slot, staging->device + staging->secrets.offset, staging->secrets.size) &&
	       clear(slot, (CUdeviceptr)staging->scratch, staging->secret_scratch);
}

static bool queue_work(struct slot *slot)
{
	const struct staging *staging = &slot->staging;

	return stopwatch_mark(slot, MARK_BEGUN) &&
	       copy_up(slot, (struct region){ 0, staging->used }) &&
	       copy_up(slot, staging->secrets) && launch_all(slot, true) &&
	       stopwatch_mark(slot, MARK_UPLOADED) &&
	       (staging->skips_kernels || launch_all(slot, false)) &&
	       stopwatch_mark(slot, MARK_COMPUTED) && copy_down(slot, staging->results) &&
	       stopwatch_mark(slot, MARK_DOWNLOADED);
}

static bool queue_alone(struct slot *slot, bool with_work)
{
	bool queued;

	pthread_mutex_lock(&slot->stream->lock);
	queued = (!with_work || queue_work(slot)) && wipe_secrets(slot) &&
		 SLOT_TRY(slot, cuEventRecord, slot->done, slot->stream->handle);
	pthread_mutex_unlock(&slot->stream->lock);
	return queued;
}

bool trip_run(struct slot *slot, u64 expected_ns)
{
	if (queue_alone(slot, true) && await(slot, expected_ns))
		return stopwatch_read(slot);
	/* What was queued before the failure may still run, and read the buffers. */
	if (queue_alone(slot, false))
		await(slot, 0);
	return false;
}
