/* SPDX-License-Identifier: GPL-2.0-only */
/* The fixture "on", which runs a test once on each back end. */
#ifndef SELFTESTS_LIB_BACKENDS_H
#define SELFTESTS_LIB_BACKENDS_H

#include "selftests/support/harness.h"

#include "selftests/support/balance.h"

FIXTURE(on)
{
	const char *backend;
	struct accel_ctx *ctx;
	bool slow; /* take a sample where the others take everything */
	size_t large; /* see large_gpu_batch() */
	struct batch batch;
	struct chains chains;
	struct ledger ledger;
};

FIXTURE_VARIANT(on)
{
	const char *backend;
};

#define BACKEND(name)                 \
	FIXTURE_VARIANT_ADD(on, name) \
	{                             \
		.backend = #name      \
	}
BACKEND(portable);
BACKEND(avx2);
BACKEND(avx512);
BACKEND(cuda);
BACKEND(auto);

FIXTURE_SETUP(on)
{
	NEED_BACKEND(variant->backend);
	OPEN_CONTEXT(&self->ctx, .backend = variant->backend);
	fund_checks(self->ctx);
	self->backend = variant->backend;
	self->slow = is_slow(variant->backend);
	self->large = large_gpu_batch(variant->backend);
	/* Otherwise "auto" would be done before its GPU had started. */
	if (!strcmp(variant->backend, "auto") && !why_not_runnable("cuda"))
		ASSERT_GE(accel_ctx_start_gpus(self->ctx), 1);
}

FIXTURE_TEARDOWN(on)
{
	const struct stand_in *stand_in = find_stand_in();

	/* The CPU must not have covered for a GPU. */
	EXPECT_EQ(0, counter(self->ctx, "fallbacks"));
	EXPECT_EQ(0, logged(ACCEL_LOG_WARNING));
	accel_ctx_destroy(self->ctx);
	if (stand_in) {
		EXPECT_EQ(0, stand_in->stats().held);
		EXPECT_EQ(0, stand_in->stats().foreign_writes);
	}
	batch_free(&self->batch);
	chains_free(&self->chains);
	ledger_free(&self->ledger);
}

/* A vector back end has kernels of its own for a call of one signature with a new key. */
static inline bool right_one_to_a_call(const char *backend, const struct batch *batch)
{
	const size_t stride = 1 + batch->count / (SANITIZED ? 8 : 1200);
	struct accel_ctx *ctx;
	bool right = true;

	if (strncmp(backend, "avx", strlen("avx")) != 0)
		return true;
	if (open_context((struct accel_ctx_opts){ .backend = backend,
						  .known_keys = ACCEL_NO_KNOWN_KEYS },
			 &ctx))
		return false;
	for (size_t i = 0; right && i < batch->count; i += stride) {
		struct batch one = { .count = 1, .sigs = &batch->sigs[i] };

		for (int policy = 0; policy < POLICIES; policy++)
			one.expected[policy] = &batch->expected[policy][i];
		right = right_under_every_policy(ctx, &one);
	}
	accel_ctx_destroy(ctx);
	return right;
}

/* Under every policy, and through the kernels for small and for large batches. */
static inline bool right_on_every_path(const FIXTURE_DATA(on) * self)
{
	return right_under_every_policy(self->ctx, &self->batch) &&
	       right_one_to_a_call(self->backend, &self->batch) &&
	       (self->batch.count >= self->large ||
		right_when_repeated(self->ctx, &self->batch, self->large));
}

#endif
