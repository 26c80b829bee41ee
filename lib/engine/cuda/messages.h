/* SPDX-License-Identifier: MIT */
/*
 * How a job's messages reach a kernel. A GPU gathers those that lie in a pinned buffer by itself,
 * and gets copies of the others. The CPU reads them where they are.
 */
#ifndef LIB_ENGINE_CUDA_MESSAGES_H
#define LIB_ENGINE_CUDA_MESSAGES_H

#include "lib/engine/buffer.h"
#include "lib/engine/cuda/staging.h"

/* For the messages of one piece of a chunk. */
struct message_source {
	struct staging *staging; /* NULL for the CPU */
	const struct accel_buf *buf;
	u64 device; /* where the GPU sees @buf; 0 if it cannot */

	/* The signatures of a transaction share their message. */
	const u8 *last;
	size_t last_length;
	u64 last_address;
};

/*
 * @staging and @buf may be NULL. The whole chunk has at most @items. A buffer that is not pinned is
 * noted in @staging, if pinning would pay.
 */
struct message_source message_source_open(struct staging *staging, struct accel_buf *buf,
					  u32 items);

/* Sets @address to where a kernel will find the message. False if the staging memory is full. */
static inline bool message_address(struct message_source *source, const u8 *message, size_t length,
				   u64 *address)
{
	if (!source->staging) {
		*address = (u64)message;
		return true;
	}
	if (!source->last_address || message != source->last || length != source->last_length) {
		const u64 offset = source->device ? (u64)message - (u64)source->buf->data : 0;

		source->last = message;
		source->last_length = length;
		source->last_address =
			source->device && buffer_holds(source->buf, offset, length) ?
				staging_gather(source->staging, source->device + offset, length) :
				staging_copy(source->staging, message, length);
	}
	*address = source->last_address;
	return source->last_address;
}

#endif
