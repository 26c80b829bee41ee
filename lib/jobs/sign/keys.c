// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/mman.h>

#include "lib/engine/engine.h"
#include "lib/jobs/sign/job.h"

static size_t mapping_size(size_t count)
{
	return sizeof(struct accel_keys) + count * sizeof(struct signing_key);
}

__attribute__((noinline)) void wipe_stack(void)
{
	u8 stack[SECRET_STACK_BYTES];

	explicit_bzero(stack, sizeof(stack));
}

int accel_keys_create(struct accel_ctx *ctx, enum accel_secret_format format,
		      const uint8_t *const *secrets, size_t count, struct accel_keys **result)
{
	const bool seeds = format == ACCEL_SECRET_SEED;
	struct accel_keys *keys;

	if (!result)
		return -EINVAL;
	*result = NULL;
	if (count > ACCEL_MAX_ITEMS)
		return -E2BIG;
	if ((!seeds && format != ACCEL_SECRET_EXPANDED) || (count && !secrets))
		return -EINVAL;
	for (size_t i = 0; i < count; i++)
		if (!secrets[i])
			return log_error(&ctx->log, -EINVAL, "secret %zu is a null pointer", i);

	keys = mmap(NULL, mapping_size(count), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		    -1, 0);
	if (keys == MAP_FAILED)
		return -errno;
	madvise(keys, mapping_size(count), MADV_DONTDUMP);
	/* Keeps them out of swap, as far as RLIMIT_MEMLOCK allows. */
	mlock(keys, mapping_size(count));

	keys->count = count;
	for (size_t i = 0; i < count; i++) {
		struct signing_key *key = &keys->keys[i];

		memcpy(key->scalar, secrets[i], sizeof(key->scalar));
		if (!seeds)
			memcpy(key->prefix, secrets[i] + sizeof(key->scalar), sizeof(key->prefix));
	}
	cpu_curve_for(&ctx->cpu, count, 0, 0)->derive_keys(keys->keys, count, seeds);
	wipe_stack();
	*result = keys;
	return 0;
}

void accel_keys_destroy(struct accel_keys *keys)
{
	size_t size;

	if (!keys)
		return;
	size = mapping_size(keys->count);
	explicit_bzero(keys, size);
	munmap(keys, size);
}

const uint8_t *accel_keys_public(const struct accel_keys *keys, size_t index)
{
	return index < keys->count ? keys->keys[index].public_key : NULL;
}
