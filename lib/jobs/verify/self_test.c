// SPDX-License-Identifier: GPL-2.0-only
#include <assert.h>

#include "lib/engine/cuda/self_test.h"
#include "lib/jobs/sign/job.h"
#include "lib/jobs/verify/gpu.h"

#define FORGED 4

static_assert(SELF_TEST_ITEMS - FORGED >= KEY_ADMISSION, "too few to make their key a known one");

/* Signatures by one key, of which the first FORGED have a bit changed. */
struct test_batch {
	u8 key[ACCEL_KEY_SIZE];
	u8 signatures[SELF_TEST_ITEMS][ACCEL_SIGNATURE_SIZE];
	struct accel_sig sigs[SELF_TEST_ITEMS];
};

static bool sign_on_the_cpu(struct self_test *test, struct test_batch *batch)
{
	struct accel_sign_item items[SELF_TEST_ITEMS];
	struct accel_sign_job args = { .size = sizeof(args),
				       .count = SELF_TEST_ITEMS,
				       .items = items,
				       .signatures = batch->signatures[0] };
	const u8 *seed = test->data;
	struct accel_keys *keys;
	struct job *job;
	bool is_signed;

	if (accel_keys_create(test->ctx, ACCEL_SECRET_SEED, &seed, 1, &keys))
		return false;
	args.keys = keys;
	memcpy(batch->key, accel_keys_public(keys, 0), sizeof(batch->key));
	for (size_t i = 0; i < SELF_TEST_ITEMS; i++) {
		items[i] = (struct accel_sign_item){ test->data + i, 11 * i, 0 };
		batch->sigs[i] = (struct accel_sig){ batch->key, batch->signatures[i],
						     items[i].message, items[i].message_length };
	}
	is_signed = !sign_job_create(test->ctx, &args, &job) && !self_test_run(test, job, SIDE_CPU);
	accel_keys_destroy(keys);
	return is_signed;
}

static bool finds_the_forgeries(struct self_test *test, const struct test_batch *batch,
				enum accel_policy policy)
{
	u8 verdicts[SELF_TEST_ITEMS];
	struct accel_verify_job args = { .size = sizeof(args),
					 .count = SELF_TEST_ITEMS,
					 .sigs = batch->sigs,
					 .verdicts = verdicts,
					 .policy = policy };
	struct job *job;

	return !verify_job_create(test->ctx, &args, &job) &&
	       self_test_run(test, job, SIDE_GPU) == FORGED && !memchr(verdicts, 1, FORGED);
}

/* A new key in a small batch, then in a large one; then, with its comb, both equations. */
static bool test_one_by_one(struct self_test *test)
{
	struct test_batch batch;

	if (!sign_on_the_cpu(test, &batch))
		return false;
	for (size_t i = 0; i < FORGED; i++)
		batch.signatures[i][ACCEL_SIGNATURE_SIZE / FORGED * i] ^= 1;
	if (!finds_the_forgeries(test, &batch, ACCEL_STRICT))
		return false;
	test->backlog = ACCEL_MAX_ITEMS;
	return finds_the_forgeries(test, &batch, ACCEL_ZIP215) &&
	       verify_build_gpu_combs(test->staging) &&
	       finds_the_forgeries(test, &batch, ACCEL_STRICT) &&
	       finds_the_forgeries(test, &batch, ACCEL_ZIP215);
}

/* A GPU that fails only the combined check's test goes on without that. */
bool verify_self_test(struct self_test *test)
{
	struct gpu_verifier *verifier = test->staging->state;
	bool passed;

	verifier->ctx = test->ctx;
	if (!test_one_by_one(test))
		return false;
	if (test->ctx->opts.flags & ACCEL_CTX_NO_COMBINED_CHECK || !gpu_check_fits(test->staging))
		return true;
	verifier->checks = CHECKS_UNDER_TEST;
	passed = check_self_test(test);
	verifier->checks = passed ? CHECKS_ON : CHECKS_OFF;
	if (!passed)
		log_print(
			&test->ctx->log, ACCEL_LOG_WARNING,
			"GPU %u failed the known-answer test of the combined check, and verifies one by one",
			test->staging->gpu->number);
	return passed || test_one_by_one(test);
}
