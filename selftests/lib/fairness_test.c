// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every owner gets its turn. No test here looks at the clock: the load is so large that a call
 * which waited for it would outlast the harness's limit, or else the load's counter tells.
 */
#include <pthread.h>
#include <stdatomic.h>

#include "selftests/lib/endless.h"
#include "selftests/support/harness.h"

#define DEEP 2000

FIXTURE(load)
{
	struct accel_ctx *ctx;
	struct accel_queue *queue;
	struct workload work;
	struct batch one;
};

FIXTURE_VARIANT(load)
{
	unsigned int threads;
};

FIXTURE_VARIANT_ADD(load, one_thread){ 1 };
FIXTURE_VARIANT_ADD(load, two_threads){ 2 };

FIXTURE_SETUP(load)
{
	self->work = workload_make(SANITIZED ? 8 : 64);
	batch_add_signed(&self->one, 10);
	OPEN_CONTEXT(&self->ctx, .backend = "cpu", .threads = variant->threads);
	ASSERT_EQ(0, accel_queue_create(self->ctx, &self->queue));
}

FIXTURE_TEARDOWN(load)
{
	accel_queue_destroy(self->queue);
	accel_ctx_destroy(self->ctx);
	workload_free(&self->work);
	batch_free(&self->one);
}

static bool others_get_through(FIXTURE_DATA(load) * self)
{
	return workload_right(self->ctx, &self->work) &&
	       workload_right_queued(self->ctx, &self->work) && !is_readable(self->queue, 0);
}

TEST_F(load, behind_a_deep_queue)
{
	const struct accel_verify_job job = endless_job(self->one.sigs);

	for (int i = 0; i < DEEP; i++)
		ASSERT_EQ(0, accel_submit_verify(self->queue, &job, i));
	WAIT_UNTIL(counter(self->ctx, "verify_signatures"));
	EXPECT_TRUE(others_get_through(self));
}

TEST_F(load, behind_the_longest_chains)
{
	static hash_t hashes[128];
	uint64_t lengths[ARRAY_SIZE(hashes)];
	const struct accel_chains_job job = { sizeof(job), ARRAY_SIZE(hashes), hashes[0], lengths };

	for (size_t i = 0; i < job.count; i++)
		lengths[i] = ACCEL_MAX_HASHES;
	ASSERT_EQ(0, accel_submit_chains(self->queue, &job, 0));
	EXPECT_TRUE(others_get_through(self));
	EXPECT_LT(counter(self->ctx, "poh_hashes"), ACCEL_MAX_HASHES);
	EXPECT_EQ(0, accel_queue_cancel(self->queue, 0));
	WAIT_UNTIL(is_readable(self->queue, 0));
}

static atomic_bool stop;

static void *call_without_rest(void *arg)
{
	FIXTURE_DATA(load) *self = arg;

	while (!stop)
		if (!right_by_pointers(self->ctx, &self->one, ACCEL_STRICT))
			return NULL;
	return self;
}

/* Chunks that paused many times, on either thread, must still give OpenSSL's hashes. */
TEST_F(load, long_work_gets_through_a_stream_of_small_calls)
{
	struct chains chains = chains_random(40, 0, SANITIZED ? 4000 : 100000);
	pthread_t callers[6];

	for (size_t i = 0; i < ARRAY_SIZE(callers); i++)
		ASSERT_EQ(0, pthread_create(&callers[i], NULL, call_without_rest, self));
	EXPECT_TRUE(chains_right(self->ctx, &chains));
	stop = true;
	for (size_t i = 0; i < ARRAY_SIZE(callers); i++) {
		void *right;

		pthread_join(callers[i], &right);
		EXPECT_NE(NULL, right);
	}
	chains_free(&chains);
}

/* In quadratic time, this would take hours. */
TEST_F(load, a_very_deep_queue_is_destroyed)
{
	const struct accel_verify_job job = endless_job(self->one.sigs);
	const unsigned int depth = SANITIZED ? DEEP : 300000;

	for (unsigned int i = 0; i < depth; i++)
		ASSERT_EQ(0, accel_submit_verify(self->queue, &job, i));
	accel_queue_destroy(self->queue);
	self->queue = NULL;
	EXPECT_EQ(depth, counter(self->ctx, "jobs"));
}

TEST_HARNESS_MAIN
