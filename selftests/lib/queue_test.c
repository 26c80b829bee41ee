// SPDX-License-Identifier: GPL-2.0-only
/* Queues: completion, waiting and cancelling. */
#include <pthread.h>
#include <stdatomic.h>

#include "selftests/lib/endless.h"
#include "selftests/support/harness.h"

#include "lib/engine/engine.h"
#include "selftests/support/outcome.h"

FIXTURE(queue)
{
	struct accel_ctx *ctx;
	struct accel_queue *queue;
	struct accel_verify_job endless;
	struct batch batch;
};

FIXTURE_SETUP(queue)
{
	OPEN_CONTEXT(&self->ctx, .backend = "cpu", .threads = 2);
	ASSERT_EQ(0, accel_queue_create(self->ctx, &self->queue));
	batch_add_signed(&self->batch, 10);
	batch_add_mixed(&self->batch, 10);
	self->endless = endless_job(self->batch.sigs);
}

FIXTURE_TEARDOWN(queue)
{
	accel_queue_destroy(self->queue);
	batch_free(&self->batch);
	accel_ctx_destroy(self->ctx);
}

static const struct accel_verify_job empty_job = { .size = sizeof(empty_job) };

TEST_F(queue, the_job_struct_is_copied)
{
	struct accel_verify_job job = batch_job(&self->batch, ACCEL_STRICT);
	struct accel_verify_job *passed = duplicate(&job, sizeof(job));
	struct accel_completion done;

	EXPECT_EQ(0, accel_submit_verify(self->queue, passed, 0));
	explicit_bzero(passed, sizeof(*passed));
	free(passed);
	ASSERT_EQ(1, accel_queue_wait(self->queue, &done, 1, -1));
	EXPECT_TRUE(batch_job_right(&self->batch, &job, done.result));
}

TEST_F(queue, the_descriptor_is_readable_while_a_completion_waits)
{
	struct accel_verify_job job = { .size = sizeof(job), .count = 1, .sigs = self->batch.sigs };
	struct accel_completion done[2];

	EXPECT_FALSE(is_readable(self->queue, 0));
	ASSERT_EQ(0, accel_submit_verify(self->queue, &job, 0));
	EXPECT_TRUE(is_readable(self->queue, -1));
	EXPECT_EQ(-EINVAL, accel_queue_poll(self->queue, done, 0));
	EXPECT_TRUE(is_readable(self->queue, 0));

	ASSERT_EQ(0, accel_submit_verify(self->queue, &empty_job, 1));
	EXPECT_EQ(1, accel_queue_poll(self->queue, done, 1));
	EXPECT_TRUE(is_readable(self->queue, -1));
	EXPECT_EQ(1, accel_queue_poll(self->queue, done, 2));
	EXPECT_FALSE(is_readable(self->queue, 0));
}

TEST_F(queue, thousands_of_jobs_each_complete_once)
{
	struct accel_completion done[7];
	bool seen[3000] = { false };
	size_t total = 0;

	for (size_t tag = 0; tag < ARRAY_SIZE(seen); tag++) {
		struct accel_verify_job job = { .size = sizeof(job),
						.count = tag % 100 == 0,
						.sigs = self->batch.sigs };

		ASSERT_EQ(0, accel_submit_verify(self->queue, &job, tag));
	}
	for (int count; (count = accel_queue_wait(self->queue, done, ARRAY_SIZE(done), -1));) {
		ASSERT_GT(count, 0);
		ASSERT_LE(count, (int)ARRAY_SIZE(done));
		for (total += count; count--; seen[done[count].tag] = true)
			ASSERT_FALSE(seen[done[count].tag]);
	}
	EXPECT_EQ(ARRAY_SIZE(seen), total);
}

TEST_F(queue, a_refused_job_has_no_completion)
{
	struct accel_verify_job job = { .size = sizeof(job), .count = 1 };
	struct accel_completion done;

	EXPECT_EQ(-EINVAL, accel_submit_verify(self->queue, &job, 0));
	EXPECT_EQ(0, accel_queue_wait(self->queue, &done, 1, -1));
	EXPECT_EQ(-ENOENT, accel_queue_cancel(self->queue, 0));
}

TEST_F(queue, waiting_times_out)
{
	struct accel_completion done;

	ASSERT_EQ(0, accel_submit_verify(self->queue, &self->endless, 0));
	EXPECT_EQ(0, accel_queue_poll(self->queue, &done, 1));
	EXPECT_EQ(0, accel_queue_wait(self->queue, &done, 1, 0));
	EXPECT_EQ(0, accel_queue_wait(self->queue, &done, 1, 10));
	EXPECT_FALSE(is_readable(self->queue, 0));
}

TEST_F(queue, a_huge_job_shuts_no_other_queue_or_caller_out)
{
	struct workload workload = workload_make(10);

	ASSERT_EQ(0, accel_submit_verify(self->queue, &self->endless, 0));
	WAIT_UNTIL(counter(self->ctx, "verify_signatures"));
	EXPECT_TRUE(workload_right_queued(self->ctx, &workload));
	EXPECT_TRUE(right_by_pointers(self->ctx, &self->batch, ACCEL_STRICT));
	workload_free(&workload);
}

TEST_F(queue, cancel_takes_all_jobs_of_that_tag_and_queue_and_no_other)
{
	struct accel_completion done;
	struct accel_queue *second;

	ASSERT_EQ(0, accel_queue_create(self->ctx, &second));
	ASSERT_EQ(0, accel_submit_verify(self->queue, &self->endless, 7));
	ASSERT_EQ(0, accel_submit_verify(self->queue, &self->endless, 7));
	ASSERT_EQ(0, accel_submit_verify(second, &self->endless, 7));
	EXPECT_EQ(-ENOENT, accel_queue_cancel(self->queue, 8));
	EXPECT_EQ(0, accel_queue_cancel(self->queue, 7));
	for (int i = 0; i < 2; i++) {
		ASSERT_EQ(1, accel_queue_wait(self->queue, &done, 1, -1));
		EXPECT_EQ(7, done.tag);
		EXPECT_EQ(-ECANCELED, done.result);
	}
	EXPECT_EQ(-ENOENT, accel_queue_cancel(self->queue, 7));
	EXPECT_EQ(0, accel_queue_wait(second, &done, 1, 10));
	accel_queue_destroy(second);
}

TEST_F(queue, a_finished_job_cannot_be_cancelled)
{
	struct accel_completion done;

	ASSERT_EQ(0, accel_submit_verify(self->queue, &empty_job, 3));
	ASSERT_TRUE(is_readable(self->queue, -1));
	EXPECT_EQ(-ENOENT, accel_queue_cancel(self->queue, 3));
	ASSERT_EQ(1, accel_queue_poll(self->queue, &done, 1));
	EXPECT_EQ(0, done.result);
}

static atomic_bool gate_open;

static void describe_behind_gate(void *sig, size_t first, size_t count, struct accel_sig *sigs)
{
	WAIT_UNTIL(first == 0 || gate_open);
	describe_same(sig, first, count, sigs);
}

TEST_F(queue, what_a_cancelled_job_left_is_unchecked_and_not_valid)
{
	const size_t count = 100000;
	AUTO_FREE uint8_t *verdicts = output_array(count);
	AUTO_FREE uint8_t *reasons = output_array(count);
	struct accel_verify_job job = self->endless;
	struct accel_completion done;
	size_t valid = 0, unchecked = 0;

	job.count = count;
	job.describe = describe_behind_gate;
	job.verdicts = verdicts;
	job.reasons = reasons;
	ASSERT_EQ(0, accel_submit_verify(self->queue, &job, 0));
	EXPECT_EQ(0, accel_queue_cancel(self->queue, 0));
	gate_open = true;
	ASSERT_EQ(1, accel_queue_wait(self->queue, &done, 1, -1));
	EXPECT_EQ(-ECANCELED, done.result);
	for (size_t i = 0; i < count; i++) {
		valid += verdicts[i] == 1 && reasons[i] == ACCEL_VALID;
		unchecked += verdicts[i] == 0 && reasons[i] == ACCEL_UNCHECKED;
	}
	EXPECT_EQ(counter(self->ctx, "verify_signatures"), valid);
	EXPECT_EQ(count - valid, unchecked);
	EXPECT_GT(unchecked, 0);
}

/* The teardown frees what the job points to at once, under the sanitizers' eyes. */
static bool is_working(struct accel_ctx *ctx)
{
	bool working;

	sched_lock(&ctx->sched);
	working = ctx->sched.cpu_pool.busy;
	sched_unlock(&ctx->sched);
	return working;
}

TEST_F(queue, the_longest_chain_is_cancelled_halfway)
{
	const uint64_t length = ACCEL_MAX_HASHES;
	hash_t hash = { 0 };
	const struct accel_chains_job job = { sizeof(job), 1, hash, &length };
	struct accel_completion done;

	ASSERT_EQ(0, accel_submit_chains(self->queue, &job, 0));
	WAIT_UNTIL(is_working(self->ctx));
	EXPECT_EQ(0, accel_queue_cancel(self->queue, 0));
	ASSERT_EQ(1, accel_queue_wait(self->queue, &done, 1, -1));
	EXPECT_EQ(-ECANCELED, done.result);
	EXPECT_EQ(0, counter(self->ctx, "poh_hashes"));
	EXPECT_EQ(0, memcmp(hash, (hash_t){ 0 }, sizeof(hash)));
}

static void *submit_while_cancelled(void *queue)
{
	pthread_cancel(pthread_self());
	return accel_submit_verify(queue, &empty_job, 0) ? NULL : queue;
}

TEST_F(queue, a_cancelled_thread_does_not_end_with_the_lock)
{
	struct accel_completion done;
	pthread_t thread;
	void *result;

	ASSERT_EQ(0, pthread_create(&thread, NULL, submit_while_cancelled, self->queue));
	pthread_join(thread, &result);
	ASSERT_TRUE(result == self->queue);
	EXPECT_EQ(1, accel_queue_poll(self->queue, &done, 1));
}

TEST_F(queue, destroy_cancels_and_waits)
{
	uint64_t before;

	ASSERT_EQ(0, accel_submit_verify(self->queue, &empty_job, 0));
	ASSERT_EQ(0, accel_submit_verify(self->queue, &self->endless, 1));
	WAIT_UNTIL(counter(self->ctx, "verify_signatures"));
	accel_queue_destroy(self->queue);
	self->queue = NULL;
	before = counter(self->ctx, "verify_signatures");
	EXPECT_TRUE(right_by_pointers(self->ctx, &self->batch, ACCEL_STRICT));
	EXPECT_EQ(before + self->batch.count, counter(self->ctx, "verify_signatures"));
}

static void *wait_for_one(void *queue)
{
	struct accel_completion done;

	return accel_queue_wait(queue, &done, 1, -1) == 1 ? queue : NULL;
}

TEST_F(queue, all_waiters_return_when_no_job_is_left)
{
	pthread_t waiters[4];
	int collected = 0;

	ASSERT_EQ(0, accel_submit_verify(self->queue, &self->endless, 0));
	for (size_t i = 0; i < ARRAY_SIZE(waiters); i++)
		ASSERT_EQ(0, pthread_create(&waiters[i], NULL, wait_for_one, self->queue));
	WAIT_UNTIL(counter(self->ctx, "verify_signatures"));
	EXPECT_EQ(0, accel_queue_cancel(self->queue, 0));
	for (size_t i = 0; i < ARRAY_SIZE(waiters); i++) {
		void *got;

		pthread_join(waiters[i], &got);
		collected += got != NULL;
	}
	EXPECT_EQ(1, collected);
}

TEST_HARNESS_MAIN
