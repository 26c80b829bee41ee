// SPDX-License-Identifier: GPL-2.0-only
/* The stages that a program names, and the merging of the spans of several processes. */
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "lib/base/thread.h"
#include "lib/base/util.h"
#include "lib/profile/watch/wall_times.h"
#include "selftests/counters/harness.h"

#define NAP_NS (30 * NS_PER_MS)

struct lookup {
	const char *name;
	uint64_t ns;
};

static void look_up(void *arg, const char *name, uint64_t ns)
{
	struct lookup *lookup = arg;

	if (!strcmp(name, lookup->name))
		lookup->ns = ns;
}

static uint64_t time_in(struct accel_watch *watch, const char *name)
{
	struct lookup lookup = { name, 0 };

	if (accel_watch_stages(watch, look_up, &lookup))
		abort();
	return lookup.ns;
}

static struct accel_watch *watch_this_process(uint32_t flags)
{
	const struct accel_watch_opts opts = { sizeof(opts), .flags = flags };
	struct accel_watch *watch;

	if (accel_watch_create(&opts, &watch))
		abort();
	setenv(ACCEL_WATCH_VARIABLE, accel_watch_variable(watch), true);
	return watch;
}

static void nap(void)
{
	usleep(NAP_NS / 1000);
}

TEST(bad_names_and_numbers_are_refused)
{
	char name[8];

	EXPECT_EQ(ACCEL_NO_STAGE, accel_stage_enter(ACCEL_NO_STAGE));
	EXPECT_EQ(-EINVAL, accel_stage_enter(1));
	EXPECT_EQ(-EINVAL, accel_stage_define(NULL, 0));
	EXPECT_EQ(-EINVAL, accel_stage_define("", 0));
	EXPECT_EQ(-EINVAL, accel_stage_define("a\"b", 0));
	EXPECT_EQ(-EINVAL, accel_stage_define("a", 2));
	EXPECT_EQ(-ENAMETOOLONG, accel_stage_define("twelve_chars", 0));
	EXPECT_EQ(1, accel_stage_define("eleven-char", 0));
	EXPECT_EQ(1, accel_stage_define("eleven-char", 0));
	EXPECT_EQ(-EEXIST, accel_stage_define("eleven-char", ACCEL_STAGE_WAITS));
	for (int stage = 2; stage <= ACCEL_MAX_STAGES + 1; stage++) {
		snprintf(name, sizeof(name), "%d", stage);
		EXPECT_EQ(stage > ACCEL_MAX_STAGES ? -ENOSPC : stage, accel_stage_define(name, 0));
	}
	EXPECT_EQ(ACCEL_NO_STAGE, accel_stage_enter(2));
	EXPECT_EQ(-EINVAL, accel_stage_enter(-EEXIST));
	EXPECT_EQ(2, accel_stage_enter(ACCEL_NO_STAGE));
}

TEST(an_inner_stage_is_not_counted_in_the_outer_one)
{
	struct accel_watch *watch = watch_this_process(ACCEL_WATCH_PROGRAM_STAGES);
	const int outer = accel_stage_define("outer", ACCEL_STAGE_WAITS);
	const int inner = accel_stage_define("inner", ACCEL_STAGE_WAITS);
	uint64_t elapsed = -now_ns();

	accel_stage_enter(outer);
	nap();
	ASSERT_EQ(outer, accel_stage_enter(inner));
	nap();
	accel_stage_enter(outer);
	accel_stage_enter(ACCEL_NO_STAGE);
	elapsed += now_ns();
	EXPECT_BETWEEN(NAP_NS, time_in(watch, "inner"), elapsed - NAP_NS);
	EXPECT_BETWEEN(NAP_NS, time_in(watch, "outer"), elapsed - time_in(watch, "inner"));
	accel_watch_destroy(watch);
}

TEST(a_stage_that_does_not_wait_counts_only_while_its_thread_runs)
{
	struct accel_watch *watch = watch_this_process(ACCEL_WATCH_PROGRAM_STAGES);

	accel_stage_enter(accel_stage_define("compute", 0));
	nap();
	accel_stage_enter(ACCEL_NO_STAGE);
	EXPECT_BETWEEN(1, time_in(watch, "compute"), NAP_NS / 2);
	accel_watch_destroy(watch);
}

static atomic_bool rival_may_stop;

static void *spin_as_a_rival(void *arg)
{
	while (!rival_may_stop)
		;
	return arg;
}

TEST(a_thread_that_is_only_preempted_does_not_wait)
{
	struct accel_watch *watch = watch_this_process(ACCEL_WATCH_PROGRAM_STAGES);
	const int disk = accel_stage_define("disk", ACCEL_STAGE_WAITS);
	struct rusage before, after;
	uint64_t began_at;
	pthread_t rival;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(cpus), &cpus));
	ASSERT_EQ(0, pthread_create(&rival, NULL, spin_as_a_rival, NULL));
	getrusage(RUSAGE_THREAD, &before);
	began_at = thread_cpu_ns();
	accel_stage_enter(disk);
	while (thread_cpu_ns() - began_at < NAP_NS)
		;
	accel_stage_enter(ACCEL_NO_STAGE);
	getrusage(RUSAGE_THREAD, &after);
	rival_may_stop = true;
	pthread_join(rival, NULL);
	EXPECT_BETWEEN(1, time_in(watch, "disk"),
		       after.ru_nvcsw == before.ru_nvcsw ? thread_cpu_ns() - began_at : UINT64_MAX);
	accel_watch_destroy(watch);
}

static void *nap_in_a_stage(void *arg)
{
	accel_stage_enter(accel_stage_define("nap", ACCEL_STAGE_WAITS));
	nap();
	return arg;
}

TEST(threads_and_children_that_overlap_count_once)
{
	struct accel_watch *watch = watch_this_process(ACCEL_WATCH_PROGRAM_STAGES);
	const uint64_t start = now_ns();
	pthread_t threads[4];

	accel_stage_define("nap", ACCEL_STAGE_WAITS);
	if (!fork()) {
		nap_in_a_stage(NULL);
		nap();
		_Exit(accel_stage_enter(ACCEL_NO_STAGE) != 1);
	}
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, nap_in_a_stage, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
	EXPECT_LE(NAP_NS, time_in(watch, "nap"));
	wait(NULL);
	EXPECT_BETWEEN(2 * NAP_NS, time_in(watch, "nap"), now_ns() - start);
	accel_watch_destroy(watch);
}

TEST(only_a_watcher_that_asks_gets_their_records)
{
	struct accel_watch *old = watch_this_process(ACCEL_WATCH_TRACE);
	struct accel_watch *new =
		watch_this_process(ACCEL_WATCH_TRACE | ACCEL_WATCH_PROGRAM_STAGES);
	struct accel_record record;

	nap_in_a_stage(NULL);
	accel_stage_enter(ACCEL_NO_STAGE);
	EXPECT_EQ(0, accel_watch_take(old, &record, 1));
	ASSERT_EQ(1, accel_watch_take(new, &record, 1));
	EXPECT_TRUE(record.kind == ACCEL_RECORD_PROGRAM_STAGE && record.tid == gettid());
	EXPECT_STREQ("nap", record.work);
	accel_watch_destroy(new);
	accel_watch_destroy(old);
}

TEST(lost_spans_make_the_times_lower_bounds)
{
	struct accel_watch *watch = watch_this_process(ACCEL_WATCH_PROGRAM_STAGES);
	const int stage = accel_stage_define("short", ACCEL_STAGE_WAITS);

	for (int i = 0; i < AREA_SPANS + 2; i++)
		accel_stage_enter(stage);
	EXPECT_EQ(1, accel_watch_stages(watch, look_up, &(struct lookup){ "short", 0 }));
	accel_watch_destroy(watch);
}

TEST(merged_spans_cover_what_a_bitmap_does)
{
	static struct wall_times times;
	static bool covered[101000];
	uint64_t next = 0, expected = 0;
	struct area_file file;

	ASSERT_EQ(0, area_create(&file, AREA_OF_WATCHER));
	for (int i = 0; i < 8000; i++) {
		struct stage_span span = { { .begin = random_below(100000) }, 1 << STAGE_BUSY, "" };

		span.span.end = span.span.begin + random_below(i % 200 ? 10 : 1000);
		for (uint64_t moment = span.span.begin; moment < span.span.end; moment++) {
			expected += !covered[moment];
			covered[moment] = true;
		}
		area_write_span(file.area, &span);
		if (i % 500 != 499)
			continue;
		wall_times_collect(&times, file.area, &next);
		wall_times_merge(&times);
		ASSERT_EQ(expected, times.library[STAGE_BUSY].ns);
	}
	wall_times_free(&times);
	area_close(&file);
}

TEST_HARNESS_MAIN
