// SPDX-License-Identifier: GPL-2.0-only
#include "lib/engine/cuda/self_test.h"
#include "lib/jobs/poh/job.h"

bool poh_self_test(struct self_test *test)
{
	u8 computed[SIDES][SELF_TEST_ITEMS][ACCEL_HASH_SIZE] = { 0 };
	struct accel_entry entries[SELF_TEST_ITEMS];
	struct accel_entries_job args = { .size = sizeof(args),
					  .count = SELF_TEST_ITEMS,
					  .start = test->data,
					  .entries = entries };
	struct job *job;

	for (size_t i = 0; i < SELF_TEST_ITEMS; i++) {
		entries[i] = (struct accel_entry){ .num_hashes = i,
						   .signatures = test->data,
						   .signature_count = i % 4 };
		memcpy(entries[i].hash, test->data + i + 1, ACCEL_HASH_SIZE);
	}
	for (int side = 0; side < SIDES; side++) {
		args.computed = computed[side][0];
		if (poh_entries_create(test->ctx, &args, &job) ||
		    self_test_run(test, job, side) < 0)
			return false;
	}
	return !memcmp(computed[SIDE_CPU], computed[SIDE_GPU], sizeof(computed[0]));
}
