// SPDX-License-Identifier: GPL-2.0-only
#include "lib/engine/cuda/self_test.h"
#include "lib/jobs/sign/job.h"

bool sign_self_test(struct self_test *test)
{
	u8 signatures[SIDES][SELF_TEST_ITEMS * ACCEL_SIGNATURE_SIZE] = { 0 };
	struct accel_sign_item items[SELF_TEST_ITEMS];
	struct accel_sign_job args = { .size = sizeof(args),
				       .count = SELF_TEST_ITEMS,
				       .items = items };
	const u8 *seed = test->data;
	struct accel_keys *keys;
	bool passed = true;
	struct job *job;

	if (accel_keys_create(test->ctx, ACCEL_SECRET_SEED, &seed, 1, &keys))
		return false;
	args.keys = keys;
	for (size_t i = 0; i < SELF_TEST_ITEMS; i++)
		items[i] = (struct accel_sign_item){ test->data + i, 11 * i, 0 };
	for (int side = 0; side < SIDES && passed; side++) {
		args.signatures = signatures[side];
		passed =
			!sign_job_create(test->ctx, &args, &job) && !self_test_run(test, job, side);
	}
	accel_keys_destroy(keys);
	return passed && !memcmp(signatures[SIDE_CPU], signatures[SIDE_GPU], sizeof(signatures[0]));
}
