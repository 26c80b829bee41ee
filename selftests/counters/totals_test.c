// SPDX-License-Identifier: GPL-2.0-only
/* Totals, the queue depth and the histogram of latency. */
#include <signal.h>
#include <sys/wait.h>

#include "lib/profile/observer.h"
#include "selftests/counters/harness.h"

#define SAMPLES 5000
#define HOUR_NS (3600 * NS_PER_S)

static struct accel_totals totals_of(const struct accel_ctx *ctx)
{
	struct accel_totals totals = { .size = sizeof(totals) };

	if (accel_ctx_totals(ctx, &totals))
		abort();
	return totals;
}

static struct accel_totals watched_totals(struct accel_watch *watch)
{
	struct accel_totals totals = { .size = sizeof(totals) };

	if (accel_watch_totals(watch, &totals))
		abort();
	return totals;
}

static struct accel_totals histogram_of(const uint64_t *latencies, size_t count)
{
	struct accel_totals totals = { .size = sizeof(totals) };
	struct shared_totals shared = { 0 };
	struct totals seen = { 0 };

	for (size_t i = 0; i < count; i++)
		totals_add_latency(&shared, latencies[i]);
	totals_read(&shared, &seen, NULL);
	totals_export(&seen, &totals);
	return totals;
}

static int ascending(const void *first, const void *second)
{
	const uint64_t *a = first, *b = second;

	return (*a > *b) - (*a < *b);
}

TEST(each_limit_is_the_last_latency_of_its_bucket)
{
	for (unsigned int bucket = 0; bucket < ACCEL_LATENCY_BUCKETS - 1; bucket++) {
		const uint64_t limit = accel_latency_limit(bucket);
		const struct accel_totals totals =
			histogram_of((uint64_t[]){ limit, limit + 1 }, 2);

		ASSERT_TRUE(totals.latency[bucket] == 1 && totals.latency[bucket + 1] == 1);
	}
	EXPECT_EQ(1, histogram_of((uint64_t[]){ 0 }, 1).latency[0]);
	EXPECT_EQ(1,
		  histogram_of((uint64_t[]){ UINT64_MAX }, 1).latency[ACCEL_LATENCY_BUCKETS - 1]);
	EXPECT_EQ(UINT64_MAX, accel_latency_limit(ACCEL_LATENCY_BUCKETS - 1));
}

TEST(quantiles_are_within_an_eighth_of_those_of_the_sorted_samples)
{
	static uint64_t samples[SAMPLES];
	struct accel_totals totals = histogram_of(samples, 0);

	EXPECT_EQ(0, accel_latency_quantile(&totals, 0.5));
	for (size_t i = 0; i < SAMPLES; i++)
		samples[i] = (uint64_t)(1000 + random_below(1000)) << random_below(30);
	samples[0] = HOUR_NS;
	totals = histogram_of(samples, SAMPLES);
	qsort(samples, SAMPLES, sizeof(*samples), ascending);
	for (int percent = 1; percent < 100; percent++) {
		const uint64_t exact = samples[SAMPLES * percent / 100 - 1];

		EXPECT_BETWEEN(exact, accel_latency_quantile(&totals, percent / 100.0),
			       exact + exact / 8);
	}
	EXPECT_EQ(HOUR_NS, accel_latency_quantile(&totals, 1));
}

static atomic_bool is_held = true;

static void describe_when_released(void *arg, size_t first, size_t count, struct accel_sig *sigs)
{
	while (is_held)
		usleep(1000);
	describe_example(arg, first, count, sigs);
}

static bool submit_held_jobs(struct accel_queue *queue, int count)
{
	struct accel_verify_job job = *VALID_JOB(1);

	job.describe = describe_when_released;
	while (count--)
		if (accel_submit_verify(queue, &job, 0))
			return false;
	return true;
}

#define OPEN_SMALL(ctx, ...)                                                                      \
	OPEN_CONTEXT(ctx, .backend = "portable", .threads = 1, .known_keys = ACCEL_NO_KNOWN_KEYS, \
		     __VA_ARGS__)

TEST(a_context_knows_its_depth_and_latency)
{
	const uint64_t start = now_ns();
	struct accel_totals totals;
	struct accel_queue *queue;
	struct accel_ctx *ctx;

	OPEN_SMALL(&ctx);
	ASSERT_EQ(0, accel_queue_create(ctx, &queue));
	ASSERT_TRUE(submit_held_jobs(queue, 3));
	usleep(20000);
	EXPECT_EQ(3, totals_of(ctx).jobs_in_flight);
	is_held = false;
	for (int i = 0; i < 3; i++)
		ASSERT_EQ(0, next_result(queue));
	totals = totals_of(ctx);
	EXPECT_TRUE(!totals.jobs_in_flight && totals.contexts == 1 && !totals.is_lower_bound);
	EXPECT_EQ(3, totals.counters[KACCEL_STAT_VERIFY_SIGNATURES]);
	EXPECT_BETWEEN(20 * NS_PER_MS, accel_latency_quantile(&totals, 0), totals.latency_max_ns);
	EXPECT_BETWEEN(60 * NS_PER_MS, totals.latency_sum_ns, 3 * (now_ns() - start));
	EXPECT_EQ(-EINVAL, accel_ctx_totals(ctx, &(struct accel_totals){ .size = sizeof(void *) }));
	accel_queue_destroy(queue);
	accel_ctx_destroy(ctx);
}

TEST(a_context_without_counters_has_no_totals)
{
	struct accel_totals totals = { .size = sizeof(totals) };
	struct accel_ctx *ctx;

	OPEN_SMALL(&ctx, .flags = ACCEL_CTX_NO_COUNTERS);
	EXPECT_EQ(-ENODATA, accel_ctx_totals(ctx, &totals));
	accel_ctx_destroy(ctx);
}

TEST(without_the_module_or_a_watcher_each_count_is_written_once)
{
	struct accel_ctx *ctx;

	unsetenv(ACCEL_WATCH_VARIABLE);
	OPEN_SMALL(&ctx);
	EXPECT_EQ(!!ctx->stats.page, ctx->stats.copy_count);
	accel_ctx_destroy(ctx);
}

TEST(the_jobs_of_a_killed_process_leave_the_queue_depth)
{
	struct accel_watch *watch;
	struct accel_queue *queue;
	struct accel_ctx *ctx;
	pid_t child;

	ASSERT_EQ(0, accel_watch_create(NULL, &watch));
	child = fork();
	if (!child) {
		setenv(ACCEL_WATCH_VARIABLE, accel_watch_variable(watch), true);
		OPEN_SMALL(&ctx);
		if (!accel_queue_create(ctx, &queue) && submit_held_jobs(queue, 5))
			pause();
		_exit(1);
	}
	WAIT_UNTIL(watched_totals(watch).jobs_in_flight == 5);
	kill(child, SIGKILL);
	wait(NULL);
	EXPECT_EQ(0, watched_totals(watch).jobs_in_flight);
	EXPECT_EQ(1, watched_totals(watch).contexts);
	EXPECT_FALSE(watched_totals(watch).is_lower_bound);
	accel_watch_destroy(watch);
}

TEST_HARNESS_MAIN
