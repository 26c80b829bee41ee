// SPDX-License-Identifier: GPL-2.0-only
#include "lib/engine/cuda/gpu.h"
#include "lib/engine/cuda/self_test.h"

/* The staging memory stands in for a pinned buffer. */
static bool test_gather(struct gpu_thread *thread, const u8 data[SELF_TEST_BYTES])
{
	const u32 skew = 3, length = SELF_TEST_BYTES - skew;
	struct staging *staging = &thread->staging;
	u8 *source = memcpy(staging_keep(staging, SELF_TEST_BYTES), data, SELF_TEST_BYTES);
	CUdeviceptr mapped;
	bool passed = GPU_TRY(thread, cuMemHostGetDevicePointer, &mapped, source, 0) &&
		      staging_reserve_gathers(staging, 1);

	if (passed) {
		u8 *copy = staging->host +
			   (staging_gather(staging, mapped + skew, length) - staging->device);

		staging_launch_gathers(staging);
		staging->results = staging_region(staging, copy, length);
		passed = staging->submit(staging) && !memcmp(copy, data + skew, length);
	}
	staging_reset(staging);
	return passed;
}

static bool report_failure(struct gpu_thread *thread, const char *name)
{
	return fault_set(&thread->fault, "it failed the known-answer test for %s", name);
}

bool device_test(struct gpu_thread *thread)
{
	struct accel_ctx *ctx = thread->gpu->ctx;
	struct self_test test = { .ctx = ctx, .staging = &thread->staging };

	for (size_t i = 0; i < SELF_TEST_BYTES; i++)
		test.data[i] = i * 167 + 13;
	for_each_kind(kind, &ctx->sched) {
		const struct job_type *type = ctx->sched.types.list[kind];

		gpu_thread_select(thread, kind);
		test.backlog = 0;
		if (type->gpu && !type->gpu->self_test(&test))
			return report_failure(thread, type->name);
	}
	return test_gather(thread, test.data) || report_failure(thread, "gather");
}
