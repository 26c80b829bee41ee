// SPDX-License-Identifier: GPL-2.0-only
/* Many threads on one context, and on several. */
#include <pthread.h>

#include "selftests/lib/backends.h"

#define CALLERS 8

struct caller {
	pthread_t thread;
	struct accel_ctx *ctx;
	struct workload workload;
	unsigned int number;
	bool right;
};

static void *call_everything(void *arg)
{
	struct caller *caller = arg;
	struct accel_component component = { .size = sizeof(component) };

	caller->right = true;
	for (unsigned int round = caller->number; round < caller->number + 2; round++) {
		caller->right &= round % 2 ? workload_right(caller->ctx, &caller->workload) :
					     workload_right_queued(caller->ctx, &caller->workload);
		caller->right &= !accel_ctx_component(caller->ctx, 0, &component) &&
				 counter(caller->ctx, "jobs") >= 3;
	}
	return NULL;
}

/* Caller i uses context i modulo @count, and has work of its own. */
static bool callers_right(struct accel_ctx *contexts[], unsigned int count)
{
	struct caller callers[CALLERS];
	bool right = true;

	for (unsigned int i = 0; i < CALLERS; i++)
		callers[i] =
			(struct caller){ .number = i,
					 .ctx = contexts[i % count],
					 .workload = workload_make(1 + i * (SANITIZED ? 1 : 20)) };
	for (unsigned int i = 0; i < CALLERS; i++)
		if (pthread_create(&callers[i].thread, NULL, call_everything, &callers[i]))
			abort();
	for (unsigned int i = 0; i < CALLERS; i++) {
		pthread_join(callers[i].thread, NULL);
		right &= callers[i].right;
		workload_free(&callers[i].workload);
	}
	return right;
}

TEST_F(on, many_callers_share_a_context)
{
	EXPECT_TRUE(callers_right(&self->ctx, 1));
	EXPECT_EQ(CALLERS * (5 + 3), counter(self->ctx, "jobs"));
}

TEST_F(on, contexts_are_independent)
{
	struct accel_ctx *contexts[] = { self->ctx, NULL };

	OPEN_CONTEXT(&contexts[1], .backend = variant->backend, .threads = 1);
	EXPECT_TRUE(callers_right(contexts, 2));
	EXPECT_EQ(CALLERS / 2 * (5 + 3), counter(contexts[1], "jobs"));
	accel_ctx_destroy(contexts[1]);
	batch_add_mixed(&self->batch, 3);
	EXPECT_TRUE(right_by_offsets(self->ctx, &self->batch, ACCEL_STRICT));
}

static void *call_with_a_large_batch(void *arg)
{
	struct caller *caller = arg;

	caller->right = right_when_repeated(caller->ctx, &caller->workload.batch, 1024);
	return NULL;
}

/* With more callers than threads, checks pause and go on elsewhere. One caller's checks fail. */
TEST(combined_checks_move_between_threads)
{
	struct caller callers[3] = { 0 };
	struct accel_ctx *ctx;

	OPEN_CONTEXT(&ctx, .backend = "cpu", .threads = 2);
	fund_checks(ctx);
	for (size_t i = 0; i < ARRAY_SIZE(callers); i++) {
		callers[i].ctx = ctx;
		while (callers[i].workload.batch.count < 300)
			batch_add_signed(&callers[i].workload.batch, 50);
	}
	batch_flip(&callers[2].workload.batch, 299, 8 * (ACCEL_KEY_SIZE + 32));
	for (size_t i = 0; i < ARRAY_SIZE(callers); i++)
		ASSERT_EQ(0, pthread_create(&callers[i].thread, NULL, call_with_a_large_batch,
					    &callers[i]));
	for (size_t i = 0; i < ARRAY_SIZE(callers); i++) {
		pthread_join(callers[i].thread, NULL);
		EXPECT_TRUE(callers[i].right);
		batch_free(&callers[i].workload.batch);
	}
	EXPECT_GT(counter(ctx, "verify_combined") + counter(ctx, "verify_rechecked"), 0);
	accel_ctx_destroy(ctx);
}

TEST_HARNESS_MAIN
