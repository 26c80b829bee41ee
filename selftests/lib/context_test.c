// SPDX-License-Identifier: GPL-2.0-only
/* Options, the environment, size tags, and what a context says about itself. */
#include "selftests/support/harness.h"

static int try_context(struct accel_ctx_opts opts)
{
	struct accel_ctx *ctx = NULL;
	int error = open_context(opts, &ctx);

	accel_ctx_destroy(ctx);
	return error;
}

#define TRY_CONTEXT(...) try_context((struct accel_ctx_opts){ __VA_ARGS__ })

#define EXPECT_LOGGED_FAILURE(error, call)                     \
	do {                                                   \
		unsigned int before = logged(ACCEL_LOG_ERROR); \
		EXPECT_EQ(error, call);                        \
		EXPECT_GT(logged(ACCEL_LOG_ERROR), before);    \
	} while (0)

TEST(texts_are_distinct_and_never_null)
{
	EXPECT_STREQ(ACCEL_VERSION, accel_version());
	for (int a = 0; a <= ACCEL_NOT_SIGNED + 1; a++)
		for (int b = 0; b < a; b++)
			EXPECT_STRNE(accel_reason_text(a), accel_reason_text(b));
	EXPECT_NE(NULL, accel_reason_text(-1));
}

TEST(null_may_be_destroyed_and_stands_for_default_options)
{
	struct workload workload = workload_make(5);
	struct accel_ctx *ctx;

	accel_ctx_destroy(NULL);
	accel_queue_destroy(NULL);
	accel_buf_free(NULL);
	ASSERT_EQ(0, accel_ctx_create(NULL, &ctx));
	EXPECT_TRUE(workload_right(ctx, &workload));
	accel_ctx_destroy(ctx);
	workload_free(&workload);
}

TEST(bad_options_are_refused_with_a_cause)
{
	silence_log();
	EXPECT_LOGGED_FAILURE(-EINVAL, TRY_CONTEXT(.backend = "abacus"));
	EXPECT_LOGGED_FAILURE(-EINVAL, TRY_CONTEXT(.threads = ACCEL_MAX_THREADS + 1));
	EXPECT_LOGGED_FAILURE(-EINVAL, TRY_CONTEXT(.device_memory = ACCEL_MIN_DEVICE_MEMORY - 1));
}

TEST(bad_variables_are_refused_with_a_cause)
{
	static const char *const threads[] = { "two", "2x", "-1", "1025", "4294967297" };

	silence_log();
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		setenv("ACCEL_THREADS", threads[i], 1);
		EXPECT_LOGGED_FAILURE(-EINVAL, TRY_CONTEXT(.backend = "cpu"));
	}
	setenv("ACCEL_BACKEND", "abacus", 1);
	EXPECT_LOGGED_FAILURE(-EINVAL, TRY_CONTEXT(.threads = 1));
	EXPECT_EQ(0, TRY_CONTEXT(.backend = "cpu", .threads = 1));
}

TEST(variables_apply_unless_an_option_does)
{
	struct accel_ctx *ctx;

	setenv("ACCEL_BACKEND", "portable", 1);
	setenv("ACCEL_THREADS", "3", 1);
	ASSERT_EQ(0, accel_ctx_create(NULL, &ctx));
	EXPECT_STREQ("portable", accel_ctx_cpu_backend(ctx));
	EXPECT_EQ(3, accel_ctx_threads(ctx));
	EXPECT_EQ(0, accel_ctx_start_gpus(ctx));
	accel_ctx_destroy(ctx);

	OPEN_CONTEXT(&ctx, .backend = "cpu", .threads = 5);
	EXPECT_EQ(5, accel_ctx_threads(ctx));
	if (!why_not_runnable("avx2"))
		EXPECT_STRNE("portable", accel_ctx_cpu_backend(ctx));
	accel_ctx_destroy(ctx);
}

TEST(a_back_end_that_cannot_run_is_an_error)
{
	silence_log();
	if (why_not_runnable("avx512"))
		EXPECT_LOGGED_FAILURE(-ENODEV, TRY_CONTEXT(.backend = "avx512"));
	setenv("CUDA_VISIBLE_DEVICES", "", 1);
	EXPECT_LOGGED_FAILURE(-ENODEV, TRY_CONTEXT(.backend = "cuda"));
	setenv("ACCEL_BACKEND", "cuda", 1);
	EXPECT_LOGGED_FAILURE(-ENODEV, TRY_CONTEXT(0));
}

TEST(without_a_gpu_auto_works_on_the_cpu)
{
	struct workload workload = workload_make(5);
	struct accel_ctx *ctx;

	setenv("CUDA_VISIBLE_DEVICES", "", 1);
	OPEN_CONTEXT(&ctx, .backend = "auto");
	EXPECT_EQ(0, accel_ctx_start_gpus(ctx));
	EXPECT_TRUE(workload_right(ctx, &workload));
	accel_ctx_destroy(ctx);
	workload_free(&workload);
}

TEST(a_context_leaves_no_thread_or_descriptor)
{
	unsigned int threads = count_entries("/proc/self/task");
	unsigned int descriptors = count_entries("/proc/self/fd");
	struct workload workload = workload_make(20);
	struct accel_ctx *ctx;

	OPEN_CONTEXT(&ctx, .backend = "cpu", .threads = 4);
	EXPECT_TRUE(workload_right(ctx, &workload));
	EXPECT_TRUE(workload_right_queued(ctx, &workload));
	accel_ctx_destroy(ctx);
	EXPECT_EQ(descriptors, count_entries("/proc/self/fd"));
	/* A thread that has been joined stays listed for a moment. */
	WAIT_UNTIL(count_entries("/proc/self/task") == threads);
	workload_free(&workload);
}

FIXTURE(context)
{
	struct accel_ctx *ctx;
	struct workload workload;
};

FIXTURE_SETUP(context)
{
	OPEN_CONTEXT(&self->ctx, .backend = "cpu");
	self->workload = workload_make(1);
	silence_log();
}

FIXTURE_TEARDOWN(context)
{
	accel_ctx_destroy(self->ctx);
	workload_free(&self->workload);
}

TEST_F(context, counters_start_at_zero)
{
	unsigned int count = 0;
	uint64_t value;

	for (const char *name; (name = accel_counter_name(count)); count++)
		EXPECT_EQ(0, counter(self->ctx, name));
	EXPECT_GT(count, 0);
	EXPECT_EQ(NULL, accel_counter_name(-1));
	EXPECT_EQ(-ENOENT, accel_ctx_counter(self->ctx, "sheep", &value));
}

TEST_F(context, components_say_what_is_in_use_and_why_not)
{
	struct accel_component component = { .size = sizeof(component) };
	unsigned int index = 0, in_use = 0;
	int error;

	while (!(error = accel_ctx_component(self->ctx, index++, &component))) {
		EXPECT_NE(0,
			  strnlen(component.name, sizeof(component.name)) % sizeof(component.name));
		EXPECT_NE(0, strnlen(component.detail, sizeof(component.detail)) %
				     sizeof(component.detail));
		in_use += component.in_use;
	}
	EXPECT_EQ(-ENOENT, error);
	EXPECT_GT(in_use, 0);
	EXPECT_LT(in_use, index - 1);
	component.size = 0;
	EXPECT_EQ(-EINVAL, accel_ctx_component(self->ctx, 0, &component));
}

/*
 * @call takes "grown.known", a struct of @type as a later header might have it. It had @released
 * bytes at first.
 */
#define EXPECT_SIZE_RULES(type, released, call, release)                                    \
	do {                                                                                \
		struct {                                                                    \
			type known;                                                         \
			uint64_t unknown;                                                   \
		} grown = { .known.size = sizeof(grown), .unknown = 1 };                    \
		EXPECT_EQ(-E2BIG, call);                                                    \
		grown.unknown = 0;                                                          \
		for (grown.known.size = 0; grown.known.size < released; grown.known.size++) \
			EXPECT_EQ(-EINVAL, call);                                           \
		grown.known.size = released;                                                \
		ASSERT_EQ(0, call);                                                         \
		release;                                                                    \
		grown.known.size = sizeof(grown);                                           \
		ASSERT_EQ(0, call);                                                         \
		release;                                                                    \
	} while (0)

TEST_F(context, a_struct_may_be_longer_with_a_zero_tail_but_not_shorter)
{
	struct accel_counters *set;
	struct accel_watch *watch;
	struct accel_ctx *ctx;
	struct accel_buf *buf;

	silence_log();
	EXPECT_SIZE_RULES(struct accel_ctx_opts, 64, accel_ctx_create(&grown.known, &ctx),
			  accel_ctx_destroy(ctx));
	ctx = self->ctx;
	EXPECT_SIZE_RULES(struct accel_buf_opts, 24, accel_buf_alloc(ctx, 1, &grown.known, &buf),
			  accel_buf_free(buf));
	EXPECT_SIZE_RULES(struct accel_counters_opts, 40, accel_counters_create(&grown.known, &set),
			  accel_counters_destroy(set));
	EXPECT_SIZE_RULES(struct accel_watch_opts, 16, accel_watch_create(&grown.known, &watch),
			  accel_watch_destroy(watch));
	EXPECT_SIZE_RULES(struct accel_verify_job, 88, accel_verify(ctx, &grown.known), );
	EXPECT_SIZE_RULES(struct accel_chains_job, 32, accel_poh_chains(ctx, &grown.known), );
	EXPECT_SIZE_RULES(struct accel_entries_job, 56, accel_poh_entries(ctx, &grown.known), );
	EXPECT_SIZE_RULES(struct accel_sign_job, 56, accel_sign(ctx, &grown.known), );
	EXPECT_SIZE_RULES(struct accel_sample_job, 72, accel_sample(ctx, &grown.known), );
}

/* Runs the job "good" with one member changed. */
#define EXPECT_REFUSED(error, call, member, value)       \
	do {                                             \
		typeof(good) bad = good;                 \
		bad.member = value;                      \
		EXPECT_EQ(error, call(self->ctx, &bad)); \
	} while (0)

TEST_F(context, malformed_verify_jobs_are_refused)
{
	AUTO_FREE struct accel_sig_offsets *offsets = NULL;
	struct accel_buf *buf = batch_pack(&self->workload.batch, self->ctx, 0, &offsets);
	struct accel_verify_job good = { .size = sizeof(good),
					 .count = 1,
					 .sigs = self->workload.batch.sigs };

	EXPECT_EQ(-EINVAL, accel_verify(self->ctx, NULL));
	EXPECT_REFUSED(-EINVAL, accel_verify, sigs, NULL);
	EXPECT_REFUSED(-EINVAL, accel_verify, offsets, offsets);
	EXPECT_REFUSED(-EINVAL, accel_verify, policy, ACCEL_SIMD0376 + 1);
	EXPECT_REFUSED(-EINVAL, accel_verify, reserved, 1);
	EXPECT_REFUSED(-E2BIG, accel_verify, count, ACCEL_MAX_ITEMS + 1);
	EXPECT_REFUSED(-E2BIG, accel_verify, count, (1ULL << 32) + 1);
	EXPECT_LE(0, accel_verify(self->ctx, &good));

	good.sigs = NULL;
	good.buf = buf;
	good.offsets = offsets;
	EXPECT_REFUSED(-EINVAL, accel_verify, buf, NULL);
	EXPECT_REFUSED(-EINVAL, accel_verify, offsets, NULL);
	EXPECT_LE(0, accel_verify(self->ctx, &good));
	EXPECT_EQ(2, counter(self->ctx, "jobs"));
	accel_buf_free(buf);
}

TEST_F(context, malformed_chain_jobs_are_refused)
{
	struct accel_chains_job good = chains_job(&self->workload.chains);

	EXPECT_EQ(-EINVAL, accel_poh_chains(self->ctx, NULL));
	EXPECT_REFUSED(-EINVAL, accel_poh_chains, hashes, NULL);
	EXPECT_REFUSED(-EINVAL, accel_poh_chains, lengths, NULL);
	EXPECT_REFUSED(-E2BIG, accel_poh_chains, count, ACCEL_MAX_ITEMS + 1);
	EXPECT_TRUE(chains_job_right(&self->workload.chains, &good,
				     accel_poh_chains(self->ctx, &good)));
}

TEST_F(context, malformed_entry_jobs_are_refused)
{
	struct accel_entries_job good = ledger_job(&self->workload.ledger);

	EXPECT_EQ(-EINVAL, accel_poh_entries(self->ctx, NULL));
	EXPECT_REFUSED(-EINVAL, accel_poh_entries, start, NULL);
	EXPECT_REFUSED(-EINVAL, accel_poh_entries, entries, NULL);
	EXPECT_REFUSED(-E2BIG, accel_poh_entries, count, ACCEL_MAX_ITEMS + 1);
	EXPECT_TRUE(ledger_job_right(&self->workload.ledger, &good,
				     accel_poh_entries(self->ctx, &good)));
}

TEST_HARNESS_MAIN
