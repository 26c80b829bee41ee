// SPDX-License-Identifier: GPL-2.0-only
/* Combined checks behind the public calls: when they are made, and what follows when one fails. */
#include <pthread.h>
#include <sodium.h>
#include <stdatomic.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "selftests/support/harness.h"

#include "kernels/combined/check.h"
#include "selftests/support/balance.h"
#include "selftests/support/craft.h"
#include "selftests/support/generate.h"

/* The smallest stand-in GPU that has room for checks, and a batch that gives it enough backlog. */
#define MULTIPROCESSORS 3
#define STAND_IN_ITEMS 3600
#define CPU_ITEMS 1024
#define DISTINCT 100

static atomic_uint secrets_drawn;
static atomic_int randomness_given = sizeof(struct combined_secret);
static void (*before_secret)(void);

/* This takes the place of the C library's, for the library under test too. */
ssize_t getrandom(void *bytes, size_t size, unsigned int flags)
{
	if (size != sizeof(struct combined_secret))
		return syscall(SYS_getrandom, bytes, size, flags);
	secrets_drawn++;
	if (before_secret)
		before_secret();
	errno = EAGAIN;
	return randomness_given < 0 ? -1 : syscall(SYS_getrandom, bytes, randomness_given, flags);
}

/*
 * Each has a context, DISTINCT valid signatures, and a @count of items that is sure to get checks.
 */
#define CHECK_FIXTURE(name, funded)                                                              \
	FIXTURE(name)                                                                            \
	{                                                                                        \
		struct accel_ctx *ctx;                                                           \
		struct batch batch;                                                              \
		size_t count;                                                                    \
		bool on_gpu;                                                                     \
	};                                                                                       \
	FIXTURE_VARIANT(name)                                                                    \
	{                                                                                        \
		const char *backend;                                                             \
	};                                                                                       \
	FIXTURE_SETUP(name)                                                                      \
	{                                                                                        \
		NEED_BACKEND(variant->backend);                                                  \
		self->on_gpu = !strcmp(variant->backend, "cuda");                                \
		self->count = prepare(&self->batch, self->on_gpu);                               \
		OPEN_CONTEXT(&self->ctx, .backend = variant->backend, .threads = !self->on_gpu); \
		if (funded)                                                                      \
			fund_checks(self->ctx);                                                  \
		secrets_drawn = 0;                                                               \
	}                                                                                        \
	FIXTURE_TEARDOWN(name)                                                                   \
	{                                                                                        \
		accel_ctx_destroy(self->ctx);                                                    \
		batch_free(&self->batch);                                                        \
	}

static size_t prepare(struct batch *batch, bool on_gpu)
{
	const struct stand_in *stand_in = find_stand_in();

	for (size_t i = 0; i < DISTINCT; i++)
		batch_add_signed(batch, i);
	if (!on_gpu)
		return CPU_ITEMS;
	if (!stand_in)
		return 1 << 19;
	stand_in->configure(
		&(struct stand_in_machine){ .devices = 1, .multiprocessors = MULTIPROCESSORS });
	return STAND_IN_ITEMS;
}

CHECK_FIXTURE(on, true)
FIXTURE_VARIANT_ADD(on, portable){ "portable" };
FIXTURE_VARIANT_ADD(on, avx2){ "avx2" };
FIXTURE_VARIANT_ADD(on, avx512){ "avx512" };
FIXTURE_VARIANT_ADD(on, cuda){ "cuda" };

/* For what does not depend on the kernels. */
CHECK_FIXTURE(side, true)
FIXTURE_VARIANT_ADD(side, cpu){ "cpu" };
FIXTURE_VARIANT_ADD(side, cuda){ "cuda" };

CHECK_FIXTURE(fresh, false)
FIXTURE_VARIANT_ADD(fresh, cpu){ "cpu" };

CHECK_FIXTURE(host, true)
FIXTURE_VARIANT_ADD(host, cpu){ "cpu" };

CHECK_FIXTURE(device, true)
FIXTURE_VARIANT_ADD(device, cuda){ "cuda" };

/* Verifies the batch over and over, up to @count items. */
static bool right_over(struct accel_ctx *ctx, const struct batch *batch, size_t count,
		       enum accel_policy policy)
{
	AUTO_FREE struct accel_sig *sigs = zeroed(count, sizeof(*sigs));
	AUTO_FREE uint8_t *expected = zeroed(count, 1);
	struct batch repeated = { .count = count, .sigs = sigs };

	for (size_t i = 0; i < count; i++) {
		sigs[i] = batch->sigs[i % batch->count];
		expected[i] = batch->expected[policy][i % batch->count];
	}
	repeated.expected[policy] = expected;
	return right_by_pointers(ctx, &repeated, policy);
}

/* The fallback would hide a check that never passes. */
TEST_F(on, valid_batches_never_fall_back)
{
	for (int policy = 0; policy < (SANITIZED ? 1 : POLICIES); policy++) {
		const uint64_t before = counter(self->ctx, "verify_combined");

		EXPECT_TRUE(right_over(self->ctx, &self->batch, self->count, policy));
		EXPECT_GE(counter(self->ctx, "verify_combined") - before,
			  self->on_gpu ? 128 : self->count);
	}
	EXPECT_EQ(0, counter(self->ctx, "verify_rechecked"));
	EXPECT_EQ(0, counter(self->ctx, "fallbacks"));
}

TEST_F(on, flaws_that_show_by_themselves_fail_no_check)
{
	struct crafted crafted[3];

	for (int i = 0; i < 3; i++)
		crafted[i] = craft_with_torsion(0, 0);
	memset(crafted[0].s, 0xff, sizeof(crafted[0].s));
	encode_off_curve(crafted[1].key);
	encode_off_curve(crafted[2].r);
	for (int i = 0; i < 3; i++)
		batch_add_crafted(&self->batch, &crafted[i]);
	batch_add_small_orders(&self->batch);
	batch_add_signed(&self->batch, 9000);
	EXPECT_TRUE(right_over(self->ctx, &self->batch, self->count, ACCEL_STRICT));
	EXPECT_GT(counter(self->ctx, "verify_combined"), 0);
	EXPECT_EQ(0, counter(self->ctx, "verify_rechecked"));
}

TEST_F(on, a_failed_check_gives_each_signature_its_verdict_and_reason)
{
	batch_generate(&self->batch, 300, 7, 1);
	EXPECT_TRUE(right_over(self->ctx, &self->batch, self->count, random_below(POLICIES)));
	EXPECT_GT(counter(self->ctx, "verify_rechecked"), 0);
	EXPECT_EQ(0, counter(self->ctx, "fallbacks"));
	EXPECT_EQ(0, logged(ACCEL_LOG_WARNING));
}

/* The check covers the new keys alone, or all; and either passes or fails. */
TEST_F(host, known_and_new_keys_mix)
{
	struct batch known = { 0 };

	for (size_t i = 0; i < 8; i++)
		batch_add(&known, &self->batch.sigs[i], ACCEL_VALID);
	while (!counter(self->ctx, "verify_known"))
		ASSERT_TRUE(right_over(self->ctx, &known, 64, ACCEL_STRICT));
	for (int spoiled = 0; spoiled < 2; spoiled++) {
		const uint64_t before = counter(self->ctx, "verify_known");

		if (spoiled)
			batch_flip(&self->batch, 3, 8 * (ACCEL_KEY_SIZE + 32));
		EXPECT_TRUE(right_over(self->ctx, &self->batch, self->count, ACCEL_STRICT));
		EXPECT_EQ(self->count,
			  counter(self->ctx, spoiled ? "verify_rechecked" : "verify_combined"));
		EXPECT_EQ(spoiled, counter(self->ctx, "verify_known") > before);
	}
	batch_free(&known);
}

TEST_F(host, bad_traffic_stops_the_checks_and_good_traffic_brings_them_back)
{
	struct batch bad = { 0 };
	size_t good_calls = 0;

	batch_add_mixed(&bad, 50);
	while (bad.count < self->count)
		batch_add_signed(&bad, 0);
	for (int call = 0; call < 5; call++)
		EXPECT_TRUE(right_by_pointers(self->ctx, &bad, ACCEL_STRICT));
	EXPECT_EQ(self->count, counter(self->ctx, "verify_rechecked"));
	EXPECT_EQ(0, counter(self->ctx, "verify_combined"));
	while (!counter(self->ctx, "verify_combined") && good_calls++ < 50)
		EXPECT_TRUE(right_over(self->ctx, &self->batch, self->count, ACCEL_STRICT));
	EXPECT_GT(counter(self->ctx, "verify_combined"), 0);
	batch_free(&bad);
}

/* Only the first check fails, and the few signers then get combs at once. */
TEST_F(fresh, a_first_call_with_a_bad_signature_wastes_little)
{
	const size_t count = SANITIZED ? 4096 : 8192, signers = 8;
	AUTO_FREE struct accel_sig *sigs = zeroed(count, sizeof(*sigs));
	const struct accel_verify_job job = { .size = sizeof(job), .count = count, .sigs = sigs };

	for (size_t i = 0; i < count; i++)
		sigs[i] = self->batch.sigs[1 + i % signers];
	sigs[count / 32].message_length--;
	EXPECT_EQ(1, accel_verify(self->ctx, &job));
	EXPECT_LT(0, counter(self->ctx, "verify_rechecked"));
	EXPECT_GT(count / 7, counter(self->ctx, "verify_rechecked"));
	EXPECT_EQ(count,
		  counter(self->ctx, "verify_known") + counter(self->ctx, "verify_combined"));
}

/* If that check failed, the call would take half as long again. */
TEST_F(fresh, a_small_first_call_risks_no_check_but_later_ones_do)
{
	size_t calls = 0;

	while (self->batch.count < self->count)
		batch_add_signed(&self->batch, 0);
	while (!counter(self->ctx, "verify_combined") && calls++ < 8)
		EXPECT_TRUE(right_by_pointers(self->ctx, &self->batch, ACCEL_STRICT));
	EXPECT_LT(1, calls);
	EXPECT_LT(0, counter(self->ctx, "verify_combined"));
}

/* Whether @ctx makes a check within @limit signatures, in calls of @size. */
static bool comes_to_check(struct accel_ctx *ctx, const struct batch *batch, size_t size,
			   size_t limit)
{
	for (size_t done = 0; done < limit && !counter(ctx, "verify_combined"); done += size)
		if (!right_over(ctx, batch, size, ACCEL_STRICT))
			return false;
	return counter(ctx, "verify_combined");
}

/* The balance must keep growing, however the scheduler and the rounds cut a call up. */
TEST_F(fresh, calls_of_any_size_earn_their_checks)
{
	const size_t largest = 2200, step = SANITIZED ? largest : 137;
	struct batch bad = { 0 };

	while (self->batch.count < largest)
		batch_add_signed(&self->batch, 0);
	while (bad.count < 128)
		batch_add_signed(&bad, 1);
	batch_flip(&bad, 0, 8 * (ACCEL_KEY_SIZE + 32));
	for (size_t size = 600; size < largest; size += step) {
		for (unsigned int threads = 1; threads <= (size < 1200 ? 1 : 2); threads++) {
			struct accel_ctx *ctx;

			/* Few combs keep the keys new, and a bad signature ends the overdraft. */
			OPEN_CONTEXT(&ctx, .backend = variant->backend, .threads = threads,
				     .known_keys = 1);
			EXPECT_TRUE(right_over(ctx, &bad, threads * bad.count, ACCEL_STRICT));
			EXPECT_TRUE(comes_to_check(ctx, &self->batch, size, threads * 10000))
			TH_LOG("calls of %zu on %u threads", size, threads);
			accel_ctx_destroy(ctx);
		}
	}
	batch_free(&bad);
}

TEST_F(fresh, a_lone_caller_without_threads_shares_the_balance_with_nobody)
{
	const size_t count = 8192;
	struct accel_ctx *ctx;

	OPEN_CONTEXT(&ctx, .backend = variant->backend, .threads = 64,
		     .flags = ACCEL_CTX_NO_THREADS);
	EXPECT_TRUE(right_over(ctx, &self->batch, count, ACCEL_STRICT));
	EXPECT_LT(count / 2, counter(ctx, "verify_combined"));
	accel_ctx_destroy(ctx);
}

/* Combs would take longer to build than the whole call takes without them. */
TEST_F(fresh, a_valid_first_call_is_all_checks)
{
	const size_t count = 8192;

	EXPECT_TRUE(right_over(self->ctx, &self->batch, count, ACCEL_STRICT));
	EXPECT_EQ(count, counter(self->ctx, "verify_combined"));
	EXPECT_TRUE(right_over(self->ctx, &self->batch, DISTINCT, ACCEL_STRICT));
	EXPECT_EQ(0, counter(self->ctx, "verify_known"));
}

/*
 * Without checks nearly all of these would be verified with a comb, so a check that passes saves
 * little, and one that fails costs more than that.
 */
TEST_F(host, a_few_changing_signers_cannot_keep_checks_failing)
{
	const size_t count = 4096, signers = 8, turns = DISTINCT / signers;
	AUTO_FREE struct accel_sig *sigs = zeroed(count, sizeof(*sigs));
	const struct accel_verify_job job = { .size = sizeof(job), .count = count, .sigs = sigs };

	if (SANITIZED)
		SKIP(return, "too slow under a sanitizer");
	for (size_t turn = 0; turn < turns; turn++) {
		for (size_t i = 0; i < count; i++)
			sigs[i] = self->batch.sigs[turn * signers + i % signers];
		for (int call = 0; call < 2; call++)
			EXPECT_EQ(0, accel_verify(self->ctx, &job));
		sigs[1].message_length--;
		EXPECT_EQ(1, accel_verify(self->ctx, &job));
	}
	EXPECT_GT(turns * count / 2, counter(self->ctx, "verify_rechecked"));
}

TEST_F(side, without_randomness_signatures_go_one_by_one)
{
	batch_flip(&self->batch, 50, 8 * (ACCEL_KEY_SIZE + 32));
	randomness_given = -1;
	EXPECT_TRUE(right_over(self->ctx, &self->batch, self->count, ACCEL_STRICT));
	EXPECT_GT((unsigned int)secrets_drawn, 0);
	EXPECT_EQ(0,
		  counter(self->ctx, "verify_combined") + counter(self->ctx, "verify_rechecked"));
}

TEST_F(host, a_short_read_of_randomness_is_a_failure_too)
{
	randomness_given = 31;
	EXPECT_TRUE(right_over(self->ctx, &self->batch, self->count, ACCEL_STRICT));
	EXPECT_EQ(0, counter(self->ctx, "verify_combined"));
}

TEST_F(host, each_check_draws_its_own_secret_even_after_a_fork)
{
	int status;

	for (unsigned int call = 1; call <= 2; call++) {
		EXPECT_TRUE(right_over(self->ctx, &self->batch, self->count, ACCEL_STRICT));
		EXPECT_EQ(call, (unsigned int)secrets_drawn);
	}
	if (!fork()) {
		fund_checks(self->ctx);
		_exit(!right_over(self->ctx, &self->batch, self->count, ACCEL_STRICT) ||
		      secrets_drawn != 3);
	}
	ASSERT_LT(0, wait(&status));
	EXPECT_EQ(0, status);
}

static struct crafted racy;
static uint8_t racy_versions[2][ACCEL_KEY_SIZE + 32];
static atomic_bool race_is_over;

static void *keep_rewriting(void *arg)
{
	for (unsigned int turn = 0; !race_is_over; turn++)
		for (size_t i = 0; i < sizeof(racy_versions[0]); i++)
			((volatile uint8_t *)&racy)[i] = racy_versions[turn % 2][i];
	return NULL;
}

/* It would verify if one version of the key and R were hashed, and the other decoded. */
TEST_F(side, hashing_and_decoding_see_the_same_bytes)
{
	AUTO_FREE struct accel_sig *sigs = zeroed(self->count, sizeof(*sigs));
	struct accel_verify_job job = { .size = sizeof(job), .count = self->count, .sigs = sigs };
	uint8_t secret[32], nonce[32];
	pthread_t writer;

	random_scalar(secret);
	random_scalar(nonce);
	racy = craft_with_torsion(0, 0);
	craft_sign(&racy, secret, nonce);
	memcpy(racy_versions[0], &racy, sizeof(racy_versions[0]));
	encode_multiple(racy_versions[1], secret, 0);
	encode_multiple(racy_versions[1] + ACCEL_KEY_SIZE, nonce, 0);
	for (size_t i = 0; i < self->count; i++)
		sigs[i] =
			(struct accel_sig){ racy.key, racy.r, racy.message, sizeof(racy.message) };
	ASSERT_EQ(0, pthread_create(&writer, NULL, keep_rewriting, NULL));
	EXPECT_EQ((int)self->count, accel_verify(self->ctx, &job));
	race_is_over = true;
	pthread_join(writer, NULL);
	EXPECT_GT((unsigned int)secrets_drawn, 0);
}

static const struct batch *batch_to_spoil;

static void spoil_every_signature(void)
{
	for (size_t i = 0; i < batch_to_spoil->count; i++) {
		memset((void *)batch_to_spoil->sigs[i].key, 0, ACCEL_KEY_SIZE);
		memset((void *)batch_to_spoil->sigs[i].signature, 0, ACCEL_SIGNATURE_SIZE);
	}
}

TEST_F(host, the_secret_is_drawn_after_the_signatures_are_copied)
{
	batch_to_spoil = &self->batch;
	before_secret = spoil_every_signature;
	EXPECT_TRUE(right_over(self->ctx, &self->batch, self->count, ACCEL_STRICT));
	EXPECT_EQ(self->count, counter(self->ctx, "verify_combined"));
}

TEST_F(side, the_option_and_the_variable_turn_it_off)
{
	for (int by_variable = 0; by_variable < 2 - self->on_gpu; by_variable++) {
		struct accel_ctx *ctx;

		setenv("ACCEL_COMBINED_CHECK", by_variable ? "0" : "1", true);
		OPEN_CONTEXT(&ctx, .backend = variant->backend,
			     .flags = by_variable ? 0 : ACCEL_CTX_NO_COMBINED_CHECK);
		fund_checks(ctx);
		EXPECT_TRUE(right_over(ctx, &self->batch, self->count, ACCEL_STRICT));
		EXPECT_EQ(0, counter(ctx, "verify_combined"));
		accel_ctx_destroy(ctx);
	}
	EXPECT_EQ(0, (unsigned int)secrets_drawn);
}

TEST_F(host, without_memory_for_a_check_signatures_go_one_by_one)
{
	struct rlimit limit = { .rlim_max = RLIM_INFINITY };
	FILE *statm;

	if (SANITIZED)
		SKIP(return, "a sanitizer needs its address space");
	statm = must(fopen("/proc/self/statm", "r"));
	limit.rlim_cur =
		strtoul(must(fgets((char[32]){ 0 }, 32, statm)), NULL, 10) * getpagesize() +
		(4 << 20);
	fclose(statm);
	ASSERT_EQ(0, setrlimit(RLIMIT_AS, &limit));
	EXPECT_TRUE(right_over(self->ctx, &self->batch, self->count, ACCEL_STRICT));
	EXPECT_EQ(0, counter(self->ctx, "verify_combined"));
}

/* More times than there are workspaces, so that losing one each time would show. */
TEST_F(host, a_cancelled_check_gives_its_memory_back)
{
	const size_t count = 8192;
	AUTO_FREE struct accel_sig *sigs = zeroed(count, sizeof(*sigs));
	const struct accel_verify_job job = { .size = sizeof(job), .count = count, .sigs = sigs };
	uint64_t before;

	for (size_t i = 0; i < count; i++)
		sigs[i] = self->batch.sigs[i % DISTINCT];
	for (unsigned int i = 0; i < 16; i++) {
		const unsigned int drawn = secrets_drawn;
		struct accel_queue *queue;

		ASSERT_EQ(0, accel_queue_create(self->ctx, &queue));
		ASSERT_EQ(0, accel_submit_verify(queue, &job, 0));
		WAIT_UNTIL(secrets_drawn > drawn || is_readable(queue, 0));
		accel_queue_destroy(queue);
	}
	before = counter(self->ctx, "verify_combined");
	EXPECT_TRUE(right_over(self->ctx, &self->batch, self->count, ACCEL_STRICT));
	EXPECT_GT(counter(self->ctx, "verify_combined"), before);
}

#define NEED_STAND_IN_FAULTS(stand_in)                                                             \
	do {                                                                                       \
		if (!(stand_in) || SANITIZED)                                                      \
			SKIP(return, "needs the stand-in, and no limb bounds checked on garbage"); \
		silence_log();                                                                     \
	} while (0)

TEST_F(device, a_gpu_that_fails_only_this_known_answer_test_goes_on_one_by_one)
{
	const struct stand_in *stand_in = find_stand_in();
	unsigned int faults = 0;
	const char *name;

	NEED_STAND_IN_FAULTS(stand_in);
	for (unsigned int i = 0; (name = stand_in->kernel_name(i)); i++) {
		struct accel_ctx *ctx;

		if (strncmp(name, "combined_", strlen("combined_")) != 0)
			continue;
		stand_in->inject(
			&(struct stand_in_fault){ .effect = STAND_IN_SKIP_KERNEL, .kernel = name });
		OPEN_CONTEXT(&ctx, .backend = "cuda");
		fund_checks(ctx);
		EXPECT_EQ(++faults, logged(ACCEL_LOG_WARNING));
		if (faults == 1) {
			EXPECT_TRUE(right_over(ctx, &self->batch, self->count, ACCEL_STRICT));
			EXPECT_EQ(self->count, counter(ctx, "gpu_items"));
			EXPECT_EQ(0, counter(ctx, "verify_combined") +
					     counter(ctx, "verify_rechecked"));
		}
		accel_ctx_destroy(ctx);
	}
	EXPECT_GT(faults, 0);
}

/* The scratch memory still holds the sums of the checks that passed. */
TEST_F(device, a_gpu_whose_check_breaks_later_gives_no_wrong_verdict)
{
	const struct stand_in *stand_in = find_stand_in();

	NEED_STAND_IN_FAULTS(stand_in);
	EXPECT_TRUE(right_over(self->ctx, &self->batch, self->count, ACCEL_STRICT));
	stand_in->inject(&(struct stand_in_fault){ .effect = STAND_IN_SKIP_KERNEL,
						   .kernel = "combined_fill" });
	EXPECT_TRUE(right_over(self->ctx, &self->batch, self->count, ACCEL_STRICT));
	EXPECT_GT(counter(self->ctx, "verify_rechecked"), 0);
	EXPECT_EQ(1, logged(ACCEL_LOG_WARNING));
	EXPECT_EQ(0, counter(self->ctx, "fallbacks"));
}

/* Some of the uploads that fail are second submissions. */
TEST_F(device, a_gpu_that_is_lost_between_its_two_submissions_leaves_the_work_to_the_cpu)
{
	const struct stand_in *stand_in = find_stand_in();

	NEED_STAND_IN_FAULTS(stand_in);
	batch_flip(&self->batch, 50, 8 * (ACCEL_KEY_SIZE + 32));
	for (unsigned int after = 5; after < 11; after++) {
		struct accel_ctx *ctx;

		stand_in->inject(&(struct stand_in_fault){ .effect = STAND_IN_SOUND });
		OPEN_CONTEXT(&ctx, .backend = "cuda", .threads = 1);
		fund_checks(ctx);
		stand_in->inject(&(struct stand_in_fault){
			.effect = STAND_IN_FAIL_ONCE, .call = "cuMemcpyHtoD", .after = after });
		EXPECT_TRUE(right_over(ctx, &self->batch, 2 * self->count, ACCEL_STRICT));
		EXPECT_GT(counter(ctx, "fallbacks"), 0);
		accel_ctx_destroy(ctx);
	}
}

TEST_HARNESS_MAIN
