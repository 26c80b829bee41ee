// SPDX-License-Identifier: MIT
#include "lib/engine/cuda/messages.h"

struct message_source message_source_open(struct staging *staging, struct accel_buf *buf, u32 items)
{
	struct message_source source = { .staging = staging, .buf = buf };
	u64 device;

	if (!staging || !buf)
		return source;
	device = buf->pin.addresses[staging->gpu->number];
	if (device && staging_reserve_gathers(staging, items)) {
		source.device = device;
		staging->buffers[staging->buffer_count++] = buffer_get(buf);
	} else if (!device && !staging->to_pin && pin_is_wanted(&buf->pin)) {
		staging->to_pin = buffer_get(buf);
	}
	return source;
}
