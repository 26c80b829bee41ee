// SPDX-License-Identifier: GPL-2.0-only
/* What goes to a sound GPU, and how. The stand-in, where it is the driver, checks the books too. */
#include <dlfcn.h>

#include "selftests/lib/endless.h"
#include "selftests/support/harness.h"

FIXTURE(gpu)
{
	const struct stand_in *stand_in;
	struct accel_ctx *ctx;
	struct workload work;
};

FIXTURE_SETUP(gpu)
{
	NEED_BACKEND("cuda");
	self->stand_in = find_stand_in();
}

FIXTURE_TEARDOWN(gpu)
{
	if (self->ctx)
		EXPECT_EQ(0, counter(self->ctx, "fallbacks"));
	accel_ctx_destroy(self->ctx);
	if (self->stand_in)
		EXPECT_EQ(0, self->stand_in->stats().held);
	workload_free(&self->work);
}

#define NEED_STAND_IN()      \
	if (!self->stand_in) \
	SKIP(return, "needs the stand-in driver")

TEST_F(gpu, jobs_larger_than_the_memory_cap)
{
	const size_t cap = ACCEL_MIN_DEVICE_MEMORY, length = 8000;
	struct workload *work = &self->work;

	OPEN_CONTEXT(&self->ctx, .backend = "cuda", .device_memory = cap);
	work->chains = chains_random(cap / ACCEL_HASH_SIZE / (SANITIZED ? 4 : 1), 0, 1);
	EXPECT_TRUE(chains_right(self->ctx, &work->chains));
	while (work->batch.count < cap / length / (SANITIZED ? 8 : 1))
		batch_add_signed(&work->batch, length);
	batch_add_mixed(&work->batch, 10);
	EXPECT_TRUE(right_under_every_policy(self->ctx, &work->batch));
	EXPECT_EQ(0, counter(self->ctx, "cpu_items"));

	/* One entry does not fit even by itself. */
	ledger_add_mixed(&work->ledger, 10);
	ledger_add(&work->ledger, 1, cap / ACCEL_SIGNATURE_SIZE / 4);
	ledger_add_mixed(&work->ledger, 10);
	EXPECT_TRUE(ledger_right(self->ctx, &work->ledger));
	if (self->stand_in)
		EXPECT_LE(self->stand_in->stats().device[0].peak_memory, cap);
}

TEST_F(gpu, tables_for_known_keys_stay_under_the_cap)
{
	const size_t cap = (size_t)32 << 20;

	NEED_STAND_IN();
	OPEN_CONTEXT(&self->ctx, .backend = "cuda", .device_memory = cap,
		     .known_keys = ACCEL_MAX_KNOWN_KEYS);
	self->work = workload_make(3);
	EXPECT_TRUE(workload_right(self->ctx, &self->work));
	EXPECT_LE(self->stand_in->stats().device[0].peak_memory, cap);
}

/* A buffer that is used again gets pinned, and the device then fetches from it by itself. */
TEST_F(gpu, only_the_bytes_in_use_travel)
{
	const size_t overhead = 200, gap = 4099;
	AUTO_FREE struct accel_sig_offsets *offsets = NULL;
	const struct batch *batch = &self->work.batch;
	struct stand_in_stats before = { 0 };
	struct accel_buf *buf;
	size_t in_use = 0, rounds = 0;

	OPEN_CONTEXT(&self->ctx, .backend = "cuda", .known_keys = ACCEL_NO_KNOWN_KEYS);
	if (self->stand_in)
		before = self->stand_in->stats();
	batch_add_mixed(&self->work.batch, 20);
	for (size_t i = 0; i < batch->count; i++)
		in_use += batch->sigs[i].message_length;
	buf = batch_pack(batch, self->ctx, gap, &offsets);
	for (; rounds < 6; rounds++)
		EXPECT_TRUE(right_in_buffer(self->ctx, batch, ACCEL_STRICT, buf, offsets, NULL));
	accel_buf_free(buf);

	EXPECT_GE(counter(self->ctx, "bytes_to_gpu"), rounds * in_use);
	in_use += batch->count * overhead;
	EXPECT_LE(counter(self->ctx, "bytes_to_gpu"), rounds * in_use);
	if (self->stand_in) {
		struct stand_in_stats after = self->stand_in->stats();

		EXPECT_LE(after.device[0].bytes_in - before.device[0].bytes_in, rounds * in_use);
		EXPECT_EQ(before.pageable_copies, after.pageable_copies);
	}
}

/* cudaDeviceReset() is this call of the driver's. */
TEST_F(gpu, survives_the_programs_device_reset)
{
	AUTO_FREE struct accel_sig_offsets *offsets = NULL;
	int (*reset_primary_context)(int device);
	struct accel_buf *buf;

	OPEN_CONTEXT(&self->ctx, .backend = "cuda");
	reset_primary_context =
		must(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDevicePrimaryCtxReset_v2"));
	self->work = workload_make(10);
	buf = batch_pack(&self->work.batch, self->ctx, 0, &offsets);
	for (int round = 0; round < 4; round++) {
		EXPECT_TRUE(workload_right(self->ctx, &self->work));
		EXPECT_TRUE(right_in_buffer(self->ctx, &self->work.batch, ACCEL_STRICT, buf,
					    offsets, NULL));
		ASSERT_EQ(0, reset_primary_context(0));
	}
	accel_buf_free(buf);
	EXPECT_EQ(0, counter(self->ctx, "cpu_items"));
}

TEST_F(gpu, shares_the_programs_context_where_there_can_be_only_one)
{
	int (*init)(unsigned int flags), (*retain)(void **context, int device),
		(*release)(int device);
	void *driver, *context;

	NEED_STAND_IN();
	driver = dlopen("libcuda.so.1", RTLD_NOW);
	init = must(dlsym(driver, "cuInit"));
	retain = must(dlsym(driver, "cuDevicePrimaryCtxRetain"));
	release = must(dlsym(driver, "cuDevicePrimaryCtxRelease_v2"));
	self->stand_in->configure(&(struct stand_in_machine){ .devices = 1, .is_exclusive = true });
	ASSERT_EQ(0, init(0) ?: retain(&context, 0));
	OPEN_CONTEXT(&self->ctx, .backend = "cuda");
	self->work = workload_make(3);
	EXPECT_TRUE(workload_right(self->ctx, &self->work));
	EXPECT_EQ(0, release(0));
}

TEST_F(gpu, chunks_overlap_on_several_streams)
{
	NEED_STAND_IN();
	OPEN_CONTEXT(&self->ctx, .backend = "cuda");
	self->work.chains = chains_random(20000, 2, 2);
	do {
		ASSERT_TRUE(chains_right(self->ctx, &self->work.chains));
	} while (self->stand_in->stats().peak_busy_streams < 2);
}

TEST_F(gpu, every_gpu_gets_work)
{
	const unsigned int devices = 3;
	struct stand_in_stats before;

	NEED_STAND_IN();
	self->stand_in->configure(&(struct stand_in_machine){ .devices = devices });
	OPEN_CONTEXT(&self->ctx, .backend = "cuda");
	EXPECT_EQ((int)devices, accel_ctx_start_gpus(self->ctx));
	before = self->stand_in->stats();
	self->work = workload_make(5);
	EXPECT_TRUE(workload_right_queued(self->ctx, &self->work));

	chains_free(&self->work.chains);
	self->work.chains = chains_random(20000, 2, 2);
	for (unsigned int i = 0; i < devices; i++)
		while (self->stand_in->stats().device[i].launches == before.device[i].launches)
			ASSERT_TRUE(chains_right(self->ctx, &self->work.chains));
}

TEST_F(gpu, a_cpu_back_end_or_little_work_never_touches_the_driver)
{
	struct accel_ctx *cpu;

	NEED_STAND_IN();
	self->work = workload_make(5);
	OPEN_CONTEXT(&cpu, .backend = "cpu");
	EXPECT_EQ(0, accel_ctx_start_gpus(cpu));
	EXPECT_TRUE(workload_right(cpu, &self->work));
	accel_ctx_destroy(cpu);
	OPEN_CONTEXT(&cpu, .backend = "auto");
	EXPECT_TRUE(workload_right_queued(cpu, &self->work));
	accel_ctx_destroy(cpu);
	EXPECT_EQ(0, self->stand_in->stats().calls);
}

/* Each is the first of its kind, so no measurement on a busy machine can sway the choice. */
TEST_F(gpu, auto_keeps_a_small_batch_and_a_long_chain_on_the_cpu)
{
	OPEN_CONTEXT(&self->ctx, .backend = "auto");
	ASSERT_GE(accel_ctx_start_gpus(self->ctx), 1);
	batch_add_mixed(&self->work.batch, 2);
	self->work.chains = chains_random(1, 62500, 62500);
	EXPECT_TRUE(right_by_pointers(self->ctx, &self->work.batch, ACCEL_STRICT));
	EXPECT_TRUE(chains_right(self->ctx, &self->work.chains));
	EXPECT_EQ(0, counter(self->ctx, "gpu_items"));
}

TEST_F(gpu, auto_starts_a_gpu_for_a_large_job_which_can_be_cancelled)
{
	struct accel_completion done;
	struct accel_verify_job job;
	struct accel_queue *queue;

	OPEN_CONTEXT(&self->ctx, .backend = "auto", .threads = 1,
		     .device_memory = ACCEL_MIN_DEVICE_MEMORY);
	batch_add_signed(&self->work.batch, 10);
	job = endless_job(self->work.batch.sigs);
	ASSERT_EQ(0, accel_queue_create(self->ctx, &queue));
	ASSERT_EQ(0, accel_submit_verify(queue, &job, 0));
	WAIT_UNTIL(counter(self->ctx, "gpu_items") && counter(self->ctx, "cpu_items"));
	EXPECT_EQ(0, accel_queue_cancel(queue, 0));
	EXPECT_EQ(1, accel_queue_wait(queue, &done, 1, -1));
	EXPECT_EQ(-ECANCELED, done.result);
	EXPECT_EQ(0, counter(self->ctx, "verify_rejected"));
	accel_queue_destroy(queue);
}

TEST_HARNESS_MAIN
