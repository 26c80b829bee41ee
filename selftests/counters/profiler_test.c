// SPDX-License-Identifier: GPL-2.0-only
/* Configurations, against the stand-ins for the driver and CUPTI. */
#include <cupti_result.h>
#include <math.h>

#include "lib/engine/cuda/gpu.h"
#include "lib/engine/cuda/gpu_set.h"
#include "selftests/counters/harness.h"

FIXTURE(profiler)
{
	struct cupti_control *cupti;
	struct accel_ctx *ctx;
	struct accel_queue *queue;
	struct accel_perf *perf;
	struct accel_perf_config *config;
	struct accel_query *query;
};

FIXTURE_SETUP(profiler)
{
	if (!find_stand_in())
		SKIP(return, "needs the stand-in driver");
	silence_log();
	self->cupti = load_stand_in("cupti.so");
	OPEN_CONTEXT(&self->ctx, .backend = "cuda", .device_memory = ACCEL_MIN_DEVICE_MEMORY);
	ASSERT_EQ(0, accel_queue_create(self->ctx, &self->queue));
	ASSERT_EQ(0, accel_perf_initialize(self->queue, &self->perf));
}

FIXTURE_TEARDOWN(profiler)
{
	accel_queue_destroy(self->queue);
	accel_ctx_destroy(self->ctx);
	if (self->cupti)
		WAIT_UNTIL(!self->cupti->held && !find_stand_in()->stats().held);
}

/* Returns the first error on the way to a query's end. */
static int run_query(FIXTURE_DATA(profiler) * self)
{
	self->query = NULL;
	return accel_perf_acquire_configuration(self->perf, METRICS("a.sum", "b.sum"), &self->config) ?:
		       accel_perf_set_configuration(self->perf, self->config) ?:
		       accel_query_begin(self->perf, &self->query)	      ?:
		       accel_submit_verify(self->queue, VALID_JOB(1), 0)      ?:
		       accel_query_end(self->query);
}

static bool is_supported(struct accel_perf *perf)
{
	struct accel_perf_value value;

	return !accel_perf_get_parameter(perf, ACCEL_PERF_HW_COUNTERS_SUPPORTED, &value) &&
	       value.flag;
}

TEST_F(profiler, each_query_keeps_its_own_values)
{
	struct accel_query *second;

	ASSERT_EQ(0, run_query(self));
	EXPECT_TRUE(is_readable(self->queue, 0));
	ASSERT_EQ(0, accel_query_begin(self->perf, &second));
	EXPECT_EQ(-EALREADY, accel_perf_set_configuration(self->perf, NULL));
	ASSERT_EQ(0, accel_query_end(second));

	EXPECT_EQ(-EBUSY, accel_perf_release_configuration(self->config));
	EXPECT_EQ(0, accel_perf_set_configuration(self->perf, NULL));
	EXPECT_EQ(0, accel_perf_release_configuration(self->config));
	EXPECT_EQ(0, (int)self->cupti->held);
	ASSERT_EQ(2, results_of(self->query).metric_count);
	EXPECT_TRUE(results_of(self->query).metrics[1] == CUPTI_VALUE(1, 1));
	EXPECT_TRUE(results_of(second).metrics[0] == CUPTI_VALUE(2, 0));
}

TEST_F(profiler, bad_metrics_have_errors_of_their_own)
{
	struct accel_perf_config_opts *far = METRICS("a.sum");

	EXPECT_EQ(-ENOENT, accel_perf_acquire_configuration(self->perf, METRICS("a.sum", "b"),
							    &self->config));
	EXPECT_EQ(-E2BIG, accel_perf_acquire_configuration(
				  self->perf, METRICS("a.sum", "b.sum", "c.sum", "d.sum", "e.sum"),
				  &self->config));
	far->gpu = 1;
	EXPECT_EQ(-ENODEV, accel_perf_acquire_configuration(self->perf, far, &self->config));
	EXPECT_EQ(3, logged(ACCEL_LOG_ERROR));
}

TEST_F(profiler, one_queue_has_it_at_a_time)
{
	struct accel_perf_config *config;
	struct accel_queue *queue;
	struct accel_perf *perf;

	ASSERT_EQ(0, accel_queue_create(self->ctx, &queue));
	ASSERT_EQ(0, accel_perf_initialize(queue, &perf));
	EXPECT_TRUE(is_supported(perf));
	ASSERT_EQ(0, run_query(self));
	EXPECT_TRUE(is_supported(self->perf));
	EXPECT_FALSE(is_supported(perf));
	ASSERT_EQ(0, accel_perf_acquire_configuration(perf, METRICS("a.sum"), &config));
	EXPECT_EQ(-EBUSY, accel_perf_set_configuration(perf, config));
	EXPECT_EQ(-EINVAL, accel_perf_set_configuration(perf, self->config));

	/* With a query still open. */
	ASSERT_EQ(0, accel_query_begin(self->perf, &self->query));
	accel_perf_uninitialize(self->perf);
	EXPECT_EQ(0, accel_perf_set_configuration(perf, config));
	accel_queue_destroy(queue);
}

TEST_F(profiler, a_failure_of_any_call_is_told_apart_and_leaves_nothing)
{
	static const char *const calls[] = {
		"cuptiProfilerInitialize",
		"cuptiDeviceGetChipName",
		"cuptiProfilerHostInitialize",
		"cuptiProfilerHostConfigAddMetrics",
		"cuptiProfilerHostGetConfigImageSize",
		"cuptiProfilerHostGetConfigImage",
		"cuptiProfilerHostGetNumOfPasses",
		"cuptiRangeProfilerEnable",
		"cuptiRangeProfilerGetCounterDataSize",
		"cuptiRangeProfilerCounterDataImageInitialize",
		"cuptiRangeProfilerSetConfig",
		"cuptiRangeProfilerStart",
		"cuptiRangeProfilerPushRange",
		"cuptiRangeProfilerDecodeData",
		"cuptiProfilerHostEvaluateToGpuValues",
	};
	static const int errors[][2] = {
		{ CUPTI_ERROR_INSUFFICIENT_PRIVILEGES, -EACCES },
		{ CUPTI_ERROR_HARDWARE_BUSY, -EBUSY },
		{ CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED, -EBUSY },
		{ CUPTI_ERROR_UNKNOWN, -EIO },
	};

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++) {
		self->cupti->failing_call = calls[i];
		self->cupti->error = errors[i % ARRAY_SIZE(errors)][0];
		EXPECT_EQ(errors[i % ARRAY_SIZE(errors)][1], run_query(self));
		if (self->query)
			EXPECT_TRUE(isnan(results_of(self->query).metrics[0]));
		accel_perf_uninitialize(self->perf);
		EXPECT_EQ(0, (int)self->cupti->held);
		ASSERT_EQ(0, accel_perf_initialize(self->queue, &self->perf));
		EXPECT_EQ(!!self->query, is_supported(self->perf));
	}
	self->cupti->failing_call = NULL;
	EXPECT_EQ(0, run_query(self));
}

TEST_F(profiler, a_hang_retires_the_gpu_and_jobs_go_on)
{
	/* Only the hang may meet the short deadline, so it is set after the GPU's start. */
	gpu_set_working(self->ctx, 0)->pool.timeout_ns = 25 * NS_PER_MS;
	self->cupti->failing_call = "cuptiProfilerInitialize";
	self->cupti->hang = true;
	EXPECT_EQ(-ENODEV, run_query(self));
	EXPECT_EQ(0, accel_verify(self->ctx, VALID_JOB(1)));
	EXPECT_EQ(1, counter(self->ctx, "cpu_items"));
	self->cupti->hang = false;
}

TEST_HARNESS_MAIN
