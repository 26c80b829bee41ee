/* SPDX-License-Identifier: MIT */
#ifndef LIB_ENGINE_BUFFER_H
#define LIB_ENGINE_BUFFER_H

#include <accel/buffer.h>
#include <accel/context.h>
#include <stdatomic.h>

#include "lib/base/descriptor.h"
#include "lib/engine/cuda/pin.h"

struct accel_buf {
	atomic_uint references; /* the user's, jobs', and those of chunks on a GPU */
	struct accel_ctx *ctx;
	uint8_t *data;
	size_t length;
	struct descriptor file;
	bool from_module;
	bool borrowed; /* @data is the caller's to unmap */
	bool imported, needs_snapshot;
	struct pin pin;
};

static inline bool buffer_holds(const struct accel_buf *buf, uint64_t offset, uint64_t length)
{
	return offset <= buf->length && length <= buf->length - offset;
}

/* accel_buf_free() drops the reference. */
static inline struct accel_buf *buffer_get(struct accel_buf *buf)
{
	atomic_fetch_add(&buf->references, 1);
	return buf;
}

/* As buffer_get(), for a job that is to read it. */
static inline struct accel_buf *buffer_get_for_job(struct accel_buf *buf)
{
	buf->pin.jobs++;
	return buffer_get(buf);
}

/* Logs and returns -EINVAL unless a job of @ctx may point straight into @buf, which may be NULL. */
int buffer_check_direct_use(struct accel_ctx *ctx, const struct accel_buf *buf);

/* begin() makes an empty snapshot. add() copies a span into it, unless that is outside @buf. */
int snapshot_begin(const struct accel_buf *buf, struct accel_buf **copy);
void snapshot_add(struct accel_buf *copy, const struct accel_buf *buf, uint64_t offset,
		  uint64_t length);

/* Says where buffers come from. */
int buffer_component(const struct accel_ctx *ctx, struct accel_component *component);

#endif
