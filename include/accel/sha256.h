/* SPDX-License-Identifier: MIT */
/* SHA-256 of many messages, such as the nodes of a CAR file. */
#ifndef ACCEL_SHA256_H
#define ACCEL_SHA256_H

#include <accel/base.h>

struct accel_message {
	const uint8_t *bytes; /* may be NULL if empty */
	size_t length;
};

/*
 * Writes @count hashes to @digests. It runs on the calling thread, with up to 16 messages side by
 * side, so give it a hundred or more. Returns 0, -EINVAL, or -E2BIG if a message is over
 * ACCEL_MAX_MESSAGE.
 */
ACCEL_API ACCEL_MUST_CHECK int accel_sha256(struct accel_ctx *ctx,
					    const struct accel_message *messages, size_t count,
					    uint8_t *digests);

#endif
