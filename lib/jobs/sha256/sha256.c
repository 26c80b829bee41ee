// SPDX-License-Identifier: MIT
#include <accel/sha256.h>
#include <errno.h>

#include "lib/base/util.h"
#include "lib/engine/cpu/sha256.h"
#include "lib/engine/engine.h"

#define MESSAGES_AT_ONCE 512

int accel_sha256(struct accel_ctx *ctx, const struct accel_message *messages, size_t count,
		 uint8_t *digests)
{
	struct sha256_message part[MESSAGES_AT_ONCE];
	size_t used = 0;

	if (!ctx || (count && (!messages || !digests)))
		return -EINVAL;
	for (size_t i = 0; i < count; i++) {
		if (messages[i].length > ACCEL_MAX_MESSAGE)
			return -E2BIG;
		if (messages[i].length && !messages[i].bytes)
			return -EINVAL;
		part[used++] = (struct sha256_message){ messages[i].bytes, messages[i].length,
							digests + i * ACCEL_HASH_SIZE };
		if (used == MESSAGES_AT_ONCE || i == count - 1) {
			sha256_many(&ctx->cpu, NULL, 0, part, used);
			used = 0;
		}
	}
	return 0;
}
