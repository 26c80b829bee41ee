// SPDX-License-Identifier: GPL-2.0-only
/* A batch always finishes, with the right results, whatever the driver and the device do. */
#include "selftests/support/harness.h"

#define INJECT(...) self->stand_in->inject(&(struct stand_in_fault){ __VA_ARGS__ })
#define STATS() self->stand_in->stats()

/* Small, since the stand-in fills it with garbage for each of many contexts. */
#define DEVICE_MEMORY ((size_t)8 << 20)

FIXTURE(fault)
{
	const struct stand_in *stand_in;
	struct accel_ctx *ctx;
	struct workload work;
};

FIXTURE_SETUP(fault)
{
	self->stand_in = find_stand_in();
	if (!self->stand_in)
		SKIP(return, "needs the stand-in driver");
	self->work = workload_make(3);
	silence_log();
}

FIXTURE_TEARDOWN(fault)
{
	accel_ctx_destroy(self->ctx);
	workload_free(&self->work);
}

static int open_gpu(struct accel_ctx **ctx, const char *backend, uint32_t timeout_ms)
{
	*ctx = NULL;
	return open_context((struct accel_ctx_opts){ .backend = backend,
						     .device_memory = DEVICE_MEMORY,
						     .device_timeout_ms = timeout_ms },
			    ctx);
}

/* With the shortest deadline that a sound device meets on this machine just now. */
static void open_impatient(struct accel_ctx **ctx)
{
	for (uint32_t timeout_ms = 50; open_gpu(ctx, "cuda", timeout_ms); timeout_ms *= 2)
		;
}

static bool gpu_is_reported_in_use(struct accel_ctx *ctx)
{
	struct accel_component component = { .size = sizeof(component) };

	for (unsigned int i = 0; !accel_ctx_component(ctx, i, &component); i++)
		if (component.in_use && strstr(component.detail, "Stand-in"))
			return true;
	return false;
}

static bool releases(const char *call)
{
	return strstr(call, "Free") || strstr(call, "Destroy") || strstr(call, "Unload") ||
	       strstr(call, "Release") || strstr(call, "Unregister") || strstr(call, "Current");
}

/* Makes, uses and destroys a context, with the fault one call later each time. */
static void sweep(struct __test_metadata *_metadata, FIXTURE_DATA(fault) * self,
		  enum stand_in_effect effect)
{
	unsigned int refused = 0, redone = 0;

	for (unsigned int after = 0;; after += SANITIZED ? 13 : 1) {
		unsigned int held = STATS().held;
		struct accel_ctx *ctx;
		const char *struck;
		int error;

		INJECT(.effect = effect, .after = after);
		error = open_gpu(&ctx, "cuda", 0);
		if (error) {
			EXPECT_EQ(-ENODEV, error);
			refused++;
		} else {
			EXPECT_TRUE(workload_right(ctx, &self->work));
			redone += counter(ctx, "fallbacks") > 0;
			accel_ctx_destroy(ctx);
		}
		struck = STATS().struck;
		if (!struck)
			break;
		if (effect == STAND_IN_FAIL_ONCE && !releases(struck))
			EXPECT_EQ(held, STATS().held);
		if (!__test_passed(_metadata)) {
			TH_LOG("with call %u, %s, failing", after, struck);
			return;
		}
	}
	EXPECT_GT(refused, 0);
	EXPECT_GT(redone, 0);
}

TEST_F(fault, each_call_fails_once_in_turn)
{
	sweep(_metadata, self, STAND_IN_FAIL_ONCE);
}

TEST_F(fault, each_call_fails_for_good_in_turn)
{
	sweep(_metadata, self, STAND_IN_FAIL_FOR_GOOD);
}

TEST_F(fault, a_device_that_gives_wrong_answers_is_not_used)
{
	INJECT(.effect = STAND_IN_GARBLE);
	EXPECT_EQ(-ENODEV, open_gpu(&self->ctx, "cuda", 0));
	ASSERT_EQ(0, open_gpu(&self->ctx, "auto", 0));
	EXPECT_EQ(0, accel_ctx_start_gpus(self->ctx));
	EXPECT_FALSE(gpu_is_reported_in_use(self->ctx));
	EXPECT_TRUE(workload_right(self->ctx, &self->work));
	EXPECT_GT(logged(ACCEL_LOG_WARNING), 0);
}

TEST_F(fault, the_known_answer_test_covers_every_kernel)
{
	const char *name;

	if (SANITIZED)
		SKIP(return, "what a skipped kernel leaves breaks the limb bounds of the next");
	for (unsigned int i = 0; (name = self->stand_in->kernel_name(i)); i++) {
		struct accel_ctx *ctx;

		/* A GPU goes on without these. See combined_test.c. */
		if (!strncmp(name, "combined_", strlen("combined_")))
			continue;
		INJECT(.effect = STAND_IN_SKIP_KERNEL, .kernel = name);
		EXPECT_EQ(-ENODEV, open_gpu(&ctx, "cuda", 0))
		{
			TH_LOG("%s did nothing, and that went unnoticed", name);
		}
		accel_ctx_destroy(ctx);
	}
}

TEST_F(fault, a_device_without_room_is_not_used)
{
	self->stand_in->configure(&(struct stand_in_machine){ .devices = 1, .memory = 1 << 20 });
	ASSERT_EQ(0, open_gpu(&self->ctx, "auto", 0));
	EXPECT_EQ(0, accel_ctx_start_gpus(self->ctx));
	EXPECT_TRUE(workload_right(self->ctx, &self->work));
}

TEST_F(fault, a_device_that_fails_halfway_is_retired_and_that_is_told)
{
	chains_free(&self->work.chains);
	self->work.chains = chains_random(20000, 0, 2);
	ASSERT_EQ(0, open_gpu(&self->ctx, "cuda", 0));
	EXPECT_TRUE(gpu_is_reported_in_use(self->ctx));
	INJECT(.effect = STAND_IN_FAIL_FOR_GOOD, .call = "cuLaunchKernel", .after = 3);
	EXPECT_TRUE(chains_right(self->ctx, &self->work.chains));
	EXPECT_GT(counter(self->ctx, "fallbacks"), 0);
	EXPECT_EQ(20000, counter(self->ctx, "gpu_items") + counter(self->ctx, "cpu_items"));
	EXPECT_EQ(0, accel_ctx_start_gpus(self->ctx));
	EXPECT_FALSE(gpu_is_reported_in_use(self->ctx));
	WAIT_UNTIL(logged(ACCEL_LOG_WARNING));
	EXPECT_TRUE(workload_right_queued(self->ctx, &self->work));
}

TEST_F(fault, the_other_gpus_carry_on)
{
	uint64_t on_cpu;

	self->stand_in->configure(&(struct stand_in_machine){ .devices = 3 });
	INJECT(.effect = STAND_IN_GARBLE, .devices = 1 << 0);
	ASSERT_EQ(0, open_gpu(&self->ctx, "cuda", 0));
	ASSERT_EQ(2, accel_ctx_start_gpus(self->ctx));

	chains_free(&self->work.chains);
	self->work.chains = chains_random(5000, 0, 2);
	INJECT(.effect = STAND_IN_FAIL_FOR_GOOD, .devices = 1 << 2);
	while (accel_ctx_start_gpus(self->ctx) == 2)
		ASSERT_TRUE(chains_right(self->ctx, &self->work.chains));
	on_cpu = counter(self->ctx, "cpu_items");
	EXPECT_TRUE(workload_right(self->ctx, &self->work));
	EXPECT_EQ(on_cpu, counter(self->ctx, "cpu_items"));
	EXPECT_EQ(1, accel_ctx_start_gpus(self->ctx));
}

TEST_F(fault, a_buffer_that_cannot_be_pinned_is_staged)
{
	AUTO_FREE struct accel_sig_offsets *offsets = NULL;
	struct accel_buf *buf;

	ASSERT_EQ(0, open_gpu(&self->ctx, "cuda", 0));
	INJECT(.effect = STAND_IN_FAIL_ONCE, .call = "cuMemHostRegister");
	buf = batch_pack(&self->work.batch, self->ctx, 0, &offsets);
	for (int after_strike = 0; after_strike < 2; after_strike += !!STATS().struck)
		ASSERT_TRUE(right_in_buffer(self->ctx, &self->work.batch, ACCEL_STRICT, buf,
					    offsets, NULL));
	EXPECT_EQ(0, counter(self->ctx, "cpu_items"));
	accel_buf_free(buf);
}

TEST_F(fault, a_graph_that_the_program_is_capturing_is_left_alone)
{
	AUTO_FREE struct accel_sig_offsets *offsets = NULL;
	struct accel_buf *buf;

	self->stand_in->configure(&(struct stand_in_machine){ .devices = 1, .is_capturing = true });
	ASSERT_EQ(0, open_gpu(&self->ctx, "cuda", 0));
	buf = batch_pack(&self->work.batch, self->ctx, 0, &offsets);
	while (!STATS().registrations)
		ASSERT_TRUE(right_in_buffer(self->ctx, &self->work.batch, ACCEL_STRICT, buf,
					    offsets, NULL));
	accel_buf_free(buf);
	EXPECT_EQ(0, counter(self->ctx, "cpu_items"));
}

TEST_F(fault, the_driver_is_done_with_registered_memory_when_it_is_freed)
{
	AUTO_FREE struct accel_sig_offsets *offsets = NULL;
	struct accel_buf *owner, *buf;
	unsigned int held;

	ASSERT_EQ(0, open_gpu(&self->ctx, "cuda", 0));
	owner = batch_pack(&self->work.batch, self->ctx, 0, &offsets);
	held = STATS().held;
	for (unsigned int round = 1; round <= 10; round++) {
		ASSERT_EQ(0, accel_buf_register(self->ctx, accel_buf_data(owner),
						accel_buf_length(owner), NULL, &buf));
		for (unsigned int job = 0; job < 2 + round % 2; job++)
			ASSERT_TRUE(right_in_buffer(self->ctx, &self->work.batch, ACCEL_STRICT, buf,
						    offsets, NULL));
		accel_buf_free(buf);
		EXPECT_EQ(round, STATS().registrations);
		EXPECT_EQ(held, STATS().held);
	}
	accel_buf_free(owner);
}

TEST_F(fault, each_call_of_a_job_hangs_in_turn)
{
	static const char *const calls[] = { "cuMemcpyHtoD", "cuLaunchKernel", "cuMemcpyDtoH",
					     "cuEventRecord" };

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		struct accel_ctx *ctx;

		open_impatient(&ctx);
		INJECT(.effect = STAND_IN_HANG, .call = calls[i], .after = i);
		EXPECT_TRUE(workload_right(ctx, &self->work));
		EXPECT_GT(counter(ctx, "fallbacks"), 0);
		EXPECT_EQ(0, accel_ctx_start_gpus(ctx));
		/* The driver is still hanging, and answers only when the context is gone. */
		accel_ctx_destroy(ctx);
		self->stand_in->resume();
		WAIT_UNTIL(!STATS().hung);
	}
}

TEST_F(fault, a_hang_at_start_or_end_is_survived)
{
	static const char *const calls[] = { "cuInit", "cuCtxCreate", "cuMemAlloc",
					     "cuLaunchKernel" };

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		struct accel_ctx *ctx;

		INJECT(.effect = STAND_IN_HANG, .call = calls[i]);
		ASSERT_EQ(0, open_gpu(&ctx, "auto", 20));
		EXPECT_EQ(0, accel_ctx_start_gpus(ctx));
		EXPECT_TRUE(workload_right(ctx, &self->work));
		accel_ctx_destroy(ctx);
		self->stand_in->resume();
	}
	open_impatient(&self->ctx);
	INJECT(.effect = STAND_IN_HANG);
}

TEST_F(fault, a_late_answer_is_thrown_away)
{
	struct accel_verify_job job = batch_job(&self->work.batch, ACCEL_STRICT);
	int result;

	open_impatient(&self->ctx);
	INJECT(.effect = STAND_IN_HANG_THEN_GARBLE, .call = "cuMemcpyDtoH");
	result = accel_verify(self->ctx, &job);
	self->stand_in->resume();
	WAIT_UNTIL(!STATS().hung);
	EXPECT_TRUE(workload_right(self->ctx, &self->work));
	EXPECT_EQ(0, counter(self->ctx, "gpu_items"));
	accel_ctx_destroy(self->ctx);
	self->ctx = NULL;
	EXPECT_TRUE(batch_job_right(&self->work.batch, &job, result));
}

TEST_F(fault, a_device_that_is_slow_but_in_time_is_kept)
{
	struct accel_verify_job job = batch_job(&self->work.batch, ACCEL_STRICT);
	struct accel_completion done;
	struct accel_queue *queue;

	ASSERT_EQ(0, open_gpu(&self->ctx, "cuda", 0));
	ASSERT_EQ(0, accel_queue_create(self->ctx, &queue));
	INJECT(.effect = STAND_IN_HANG, .call = "cuMemcpyDtoH");
	ASSERT_EQ(0, accel_submit_verify(queue, &job, 0));
	WAIT_UNTIL(STATS().hung);
	EXPECT_EQ(0, accel_queue_wait(queue, &done, 1, 50));
	self->stand_in->resume();
	ASSERT_EQ(1, accel_queue_wait(queue, &done, 1, -1));
	EXPECT_TRUE(batch_job_right(&self->work.batch, &job, done.result));
	EXPECT_EQ(0, counter(self->ctx, "cpu_items"));
	accel_queue_destroy(queue);
}

TEST_HARNESS_MAIN
