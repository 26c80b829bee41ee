// SPDX-License-Identifier: GPL-2.0-only
#include "lib/engine/cuda/self_test.h"
#include "lib/jobs/sample/job.h"

bool sample_self_test(struct self_test *test)
{
	const u64 samples[] = { 2, 0, 3 };
	struct {
		u8 ivs[2 * ACCEL_SAMPLE_IV_SIZE], states[2 * ACCEL_SAMPLE_STATE_SIZE];
	} lanes[SIDES];
	struct accel_sample_job args = { .size = sizeof(args),
					 .count = 2,
					 .input = test->data,
					 .input_length = 100,
					 .samples = samples,
					 .sample_count = ARRAY_SIZE(samples) };
	struct job *job;

	for (int side = 0; side < SIDES; side++) {
		args.ivs = memcpy(lanes[side].ivs, test->data, sizeof(lanes[0].ivs));
		args.states = lanes[side].states;
		accel_sample_init(args.states, args.count);
		if (sample_job_create(test->ctx, &args, &job) || self_test_run(test, job, side))
			return false;
	}
	return !memcmp(&lanes[SIDE_CPU], &lanes[SIDE_GPU], sizeof(lanes[0]));
}
