// SPDX-License-Identifier: MIT
/* What the library says about itself. */
#include <errno.h>

#include "lib/base/sized.h"
#include "lib/base/util.h"
#include "lib/engine/buffer.h"
#include "lib/engine/cuda/gpu_set.h"
#include "lib/engine/engine.h"

const char *accel_version(void)
{
	return ACCEL_VERSION;
}

const char *accel_reason_text(enum accel_reason reason)
{
	static const char *const texts[] = {
		[ACCEL_UNCHECKED] = "not checked",
		[ACCEL_VALID] = "valid",
		[ACCEL_MESSAGE_TOO_LONG] = "message is longer than 64 MiB",
		[ACCEL_OUT_OF_RANGE] = "bytes are null or out of range",
		[ACCEL_SCALAR_TOO_LARGE] = "signature's S is not below the group order",
		[ACCEL_KEY_OFF_CURVE] = "key is not on the curve",
		[ACCEL_KEY_SMALL_ORDER] = "key has small order",
		[ACCEL_R_SMALL_ORDER] = "signature's R has small order",
		[ACCEL_SIGNATURE_MISMATCH] = "signature does not match",
		[ACCEL_ENTRY_TOO_LONG] = "entry has more than 2^28 hashes or 2^20 signatures",
		[ACCEL_HASH_MISMATCH] = "hash does not follow from the one before",
		[ACCEL_MALFORMED] = "not a well-formed transaction",
		[ACCEL_UNSUPPORTED] =
			"transaction is of a later version or size than libaccel knows",
		[ACCEL_NOT_SIGNED] = "a signer has not signed",
	};

	return (size_t)reason < ARRAY_SIZE(texts) ? texts[reason] : "unknown reason";
}

const char *accel_ctx_cpu_backend(const struct accel_ctx *ctx)
{
	return ctx->cpu.name;
}

unsigned int accel_ctx_threads(const struct accel_ctx *ctx)
{
	return ctx->opts.threads;
}

int accel_ctx_component(struct accel_ctx *ctx, unsigned int index,
			struct accel_component *component)
{
	struct accel_component found;
	int error;

	if (index < CPU_COMPONENTS)
		error = cpu_component(&ctx->cpu, index, &found);
	else if (index == CPU_COMPONENTS)
		error = buffer_component(ctx, &found);
	else
		error = gpu_set_component(ctx, index - CPU_COMPONENTS - 1, &found);
	return error ?: FILL_SIZED(component, &found, in_use);
}
