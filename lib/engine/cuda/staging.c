// SPDX-License-Identifier: MIT
#include "lib/engine/cuda/staging.h"

#include "lib/engine/buffer.h"

#define WARP 32
#define POINTS_PER_INVERSION 16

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
	if (staging->has_ticket)
		key_cache_leave(staging->tables->keys, staging->ticket);
	staging_release_buffers(staging);
	accel_buf_free(staging->to_pin);
	memset((u8 *)staging + first, 0, sizeof(*staging) - first);
}

void staging_launch(struct staging *staging, enum kernel_id kernel, u32 threads, const void *args,
		    size_t size)
{
	struct launch *launch = &staging->launches[staging->launch_count];

	if (!threads)
		return;
	launch->kernel = kernel;
	launch->threads = threads;
	memcpy(&launch->args, args, size);
	staging->launch_count++;
}

u32 staging_inverters(const struct staging *staging, u32 count)
{
	return MAX(howmany(count, POINTS_PER_INVERSION),
		   MIN(count, staging->tables->multiprocessors * WARP));
}
