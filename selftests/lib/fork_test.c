// SPDX-License-Identifier: GPL-2.0-only
/* After fork() the child works, on the CPU, and the parent notices nothing. */
#include <pthread.h>
#include <stdatomic.h>

#include "selftests/lib/endless.h"
#include "selftests/support/harness.h"

FIXTURE(forking)
{
	struct accel_ctx *ctx;
	struct accel_queue *queue;
	struct workload workload;
};

FIXTURE_VARIANT(forking)
{
	const char *backend;
};

FIXTURE_VARIANT_ADD(forking, cpu){ "cpu" };
FIXTURE_VARIANT_ADD(forking, cuda){ "cuda" };

FIXTURE_SETUP(forking)
{
	NEED_BACKEND(variant->backend);
	OPEN_CONTEXT(&self->ctx, .backend = variant->backend, .threads = 2);
	ASSERT_EQ(0, accel_queue_create(self->ctx, &self->queue));
	self->workload = workload_make(10);
	ASSERT_TRUE(workload_right(self->ctx, &self->workload));
}

FIXTURE_TEARDOWN(forking)
{
	accel_queue_destroy(self->queue);
	accel_ctx_destroy(self->ctx);
	workload_free(&self->workload);
}

/*
 * Forks; the parent waits for the child. EXPECT counts there too, as the harness shares its state.
 */
static bool in_child(struct __test_metadata *_metadata)
{
	pid_t child = fork();
	int status = -1;

	if (child > 0)
		waitpid(child, &status, 0);
	if (child)
		EXPECT_EQ(0, status);
	return !child;
}

TEST_F(forking, the_child_and_its_child_use_every_handle)
{
	AUTO_FREE struct accel_sig_offsets *offsets = NULL;
	const struct batch *batch = &self->workload.batch;
	struct accel_buf *buf = batch_pack(batch, self->ctx, 0, &offsets);

	EXPECT_TRUE(right_in_buffer(self->ctx, batch, ACCEL_STRICT, buf, offsets, NULL));
	if (in_child(_metadata)) {
		uint64_t on_gpu = counter(self->ctx, "gpu_items");

		EXPECT_TRUE(workload_right(self->ctx, &self->workload));
		EXPECT_TRUE(workload_right_queued(self->ctx, &self->workload));
		EXPECT_TRUE(right_in_buffer(self->ctx, batch, ACCEL_STRICT, buf, offsets, NULL));
		EXPECT_EQ(0, accel_ctx_start_gpus(self->ctx));
		EXPECT_EQ(on_gpu, counter(self->ctx, "gpu_items"));
		if (in_child(_metadata)) {
			EXPECT_TRUE(workload_right_queued(self->ctx, &self->workload));
			_Exit(0);
		}
		accel_buf_free(buf);
		accel_queue_destroy(self->queue);
		accel_ctx_destroy(self->ctx);
		_Exit(0);
	}
	EXPECT_TRUE(right_in_buffer(self->ctx, batch, ACCEL_STRICT, buf, offsets, NULL));
	EXPECT_EQ(5 + 2, counter(self->ctx, "jobs"));
	EXPECT_EQ(0, counter(self->ctx, "fallbacks"));
	accel_buf_free(buf);
}

TEST_F(forking, the_child_may_destroy_without_using)
{
	if (in_child(_metadata)) {
		accel_queue_destroy(self->queue);
		accel_ctx_destroy(self->ctx);
		_Exit(0);
	}
	EXPECT_TRUE(workload_right_queued(self->ctx, &self->workload));
}

/* CUDA cannot be used in the child of a process that has started it. */
TEST_F(forking, a_new_context_in_the_child_works)
{
	if (in_child(_metadata)) {
		struct accel_ctx *ctx = NULL;

		silence_log();
		EXPECT_EQ(0, open_context((struct accel_ctx_opts){ .backend = "auto" }, &ctx));
		if (!strcmp(variant->backend, "cuda"))
			EXPECT_EQ(0, accel_ctx_start_gpus(ctx));
		EXPECT_TRUE(workload_right(ctx, &self->workload));
		accel_ctx_destroy(ctx);
		_Exit(0);
	}
}

TEST_F(forking, a_waiting_completion_is_collected_once_in_each)
{
	const struct accel_verify_job job = { .size = sizeof(job) };
	struct accel_completion done;

	ASSERT_EQ(0, accel_submit_verify(self->queue, &job, 5));
	ASSERT_TRUE(is_readable(self->queue, -1));
	if (in_child(_metadata)) {
		EXPECT_TRUE(is_readable(self->queue, 0));
		EXPECT_EQ(1, accel_queue_poll(self->queue, &done, 1));
		EXPECT_FALSE(is_readable(self->queue, 0));
		_Exit(0);
	}
	EXPECT_TRUE(is_readable(self->queue, 0));
	EXPECT_EQ(1, accel_queue_poll(self->queue, &done, 1));
}

TEST(jobs_in_flight_are_cancelled_in_the_child_only)
{
	static const uint8_t zeros[ACCEL_SIGNATURE_SIZE];
	struct accel_sig sig = { .key = zeros, .signature = zeros };
	struct accel_verify_job job = endless_job(&sig);
	struct accel_completion done;
	struct accel_queue *queue;
	struct accel_ctx *ctx;
	uint64_t so_far;

	OPEN_CONTEXT(&ctx, .backend = "cpu", .threads = 2);
	ASSERT_EQ(0, accel_queue_create(ctx, &queue));
	ASSERT_EQ(0, accel_submit_verify(queue, &job, 9));
	WAIT_UNTIL(counter(ctx, "verify_signatures"));
	if (in_child(_metadata)) {
		EXPECT_TRUE(is_readable(queue, -1));
		EXPECT_EQ(1, accel_queue_wait(queue, &done, 1, -1));
		EXPECT_EQ(9, done.tag);
		EXPECT_EQ(-ECANCELED, done.result);
		accel_queue_destroy(queue);
		accel_ctx_destroy(ctx);
		_Exit(0);
	}
	EXPECT_FALSE(is_readable(queue, 0));
	so_far = counter(ctx, "verify_signatures");
	WAIT_UNTIL(counter(ctx, "verify_signatures") > so_far);
	accel_queue_destroy(queue);
	accel_ctx_destroy(ctx);
}

static atomic_bool stop;

static void *keep_busy(void *arg)
{
	const FIXTURE_DATA(forking) *self = arg;
	bool right = true;

	while (right && !stop)
		right = workload_right(self->ctx, &self->workload) &&
			workload_right_queued(self->ctx, &self->workload);
	return right ? arg : NULL;
}

TEST_F(forking, no_lock_is_inherited_from_a_busy_thread)
{
	pthread_t thread;
	void *right;

	if (SANITIZED)
		SKIP(return, "the sanitizer's own allocator is not safe across such a fork");
	ASSERT_EQ(0, pthread_create(&thread, NULL, keep_busy, self));
	for (int i = 0; i < 40; i++) {
		if (in_child(_metadata)) {
			EXPECT_TRUE(workload_right_queued(self->ctx, &self->workload));
			_Exit(0);
		}
	}
	stop = true;
	pthread_join(thread, &right);
	EXPECT_NE(NULL, right);
}

TEST_HARNESS_MAIN
