// SPDX-License-Identifier: MIT
#include "lib/engine/cuda/staging.h"

#include "lib/engine/buffer.h"

#define WARP 32
#define GATHER_THREADS 256 /* for each multiprocessor: enough to keep the bus busy */
#define POINTS_PER_INVERSION 16

/* Uploading fewer bytes than this is quicker than a second copy that leaves them out. */
#define MIN_UNFILLED_BYTES (64 << 10)

void staging_wipe(struct staging *staging)
{
	explicit_bzero(staging->host + staging->secrets.offset, staging->secrets.size);
}

void staging_release_buffers(struct staging *staging)
{
	while (staging->buffer_count)
		accel_buf_free(staging->buffers[--staging->buffer_count]);
	if (staging->to_pin && staging->to_pin->borrowed) {
		accel_buf_free(staging->to_pin);
		staging->to_pin = NULL;
	}
}

void staging_reset(struct staging *staging)
{
	const size_t first = offsetof(struct staging, used);

	staging_wipe(staging);
	staging_release_buffers(staging);
	accel_buf_free(staging->to_pin);
	memset((u8 *)staging + first, 0, offsetof(struct staging, launches) - first);
}

void staging_launch(struct staging *staging, unsigned int kernel, u32 threads, const void *args,
		    size_t size)
{
	struct launch *launch = &staging->launches[staging->launch_count];

	if (!threads)
		return;
	launch->kernel = kernel;
	launch->threads = threads;
	memcpy(launch->args, args, size);
	staging->launch_count++;
}

void staging_upload_only(struct staging *staging, size_t size)
{
	staging->used = size;
	staging->unfilled = (struct region){ 0 };
	staging->gathered = staging->launch_count = 0;
}

void staging_leave_unfilled(struct staging *staging, const void *host, size_t size)
{
	if (size >= MIN_UNFILLED_BYTES)
		staging->unfilled = staging_region(staging, host, size);
}

bool staging_reserve_gathers(struct staging *staging, u32 count)
{
	if (!staging->gathers)
		staging->gathers = staging_take(staging, count * sizeof(*staging->gathers));
	return staging->gathers;
}

void staging_launch_gathers(struct staging *staging)
{
	const u32 count = staging->gather_count;
	const u32 most = staging->gpu->multiprocessors * GATHER_THREADS;
	struct gather_args args = { .destination = (u8 *)staging->device, .count = count };

	if (!count)
		return;
	args.records = staging_on_device(staging, staging->gathers);
	STAGING_LAUNCH(staging, KERNEL_GATHER, MIN(count * GATHER_THREADS_PER_RECORD, most), args);
}

bool staging_upload(struct staging *staging, u64 destination, const void *source, size_t size)
{
	bool uploaded = true;

	for (size_t done = 0; uploaded && done < size; done += staging->size) {
		staging->used = MIN(size - done, staging->size);
		staging->upload_to = destination + done;
		memcpy(staging->host, (const u8 *)source + done, staging->used);
		uploaded = staging->submit(staging);
		staging_reset(staging);
	}
	return uploaded;
}

u32 staging_inverters(const struct staging *staging, u32 count)
{
	return MAX(howmany(count, POINTS_PER_INVERSION),
		   MIN(count, staging->gpu->multiprocessors * WARP));
}
