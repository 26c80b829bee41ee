// SPDX-License-Identifier: GPL-2.0-only
/* Watching: the arithmetic of stages, the ring, and what a watched context does and does not do. */
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "lib/profile/observer.h"
#include "lib/profile/watch/watch.h"
#include "selftests/counters/harness.h"

#define WATCH(watch, ...)                                                                         \
	ASSERT_EQ(0,                                                                              \
		  accel_watch_create(&(struct accel_watch_opts){ sizeof(struct accel_watch_opts), \
								 __VA_ARGS__ },                   \
				     watch))

#define ROOM 32

static struct watch_sample sample_of(struct accel_watch *watch)
{
	struct watch_sample sample;

	watch_sample(watch, true, &sample);
	return sample;
}

static uint64_t total_of(struct accel_watch *watch, enum kaccel_stat which)
{
	const struct watch_sample sample = sample_of(watch);

	return sample.counts[MODULE_CLIENT][which] + sample.counts[NON_CLIENT][which];
}

static uint64_t contexts_of(struct accel_watch *watch)
{
	const struct watch_sample sample = sample_of(watch);

	return sample.contexts[MODULE_CLIENT] + sample.contexts[NON_CLIENT];
}

TEST(coverage_counts_each_moment_once)
{
	for (int round = 0; round < 200; round++) {
		struct coverage coverage = { 0 };
		struct span spans[ROOM];
		bool covered[600] = { 0 };

		for (int i = 0; i < ROOM; i++) {
			struct span span = { .begin = random_below(500) };
			uint64_t fresh = 0;

			span.end = span.begin + random_below(i % 8 ? 10 : 100);
			for (uint64_t moment = span.begin; moment < span.end; moment++) {
				fresh += !covered[moment];
				covered[moment] = true;
			}
			ASSERT_EQ(fresh, coverage_add(&coverage, spans, ROOM, span));
		}
	}
}

TEST(coverage_that_has_forgotten_counts_nothing_twice)
{
	struct coverage coverage = { 0 };
	struct span spans[ROOM];
	uint64_t gaps;

	for (uint64_t i = 0; i < 1000; i++)
		ASSERT_EQ(1,
			  coverage_add(&coverage, spans, ROOM, (struct span){ 2 * i, 2 * i + 1 }));
	EXPECT_BETWEEN(ROOM / 2, coverage.count, ROOM);
	gaps = coverage.count + 1;
	EXPECT_EQ(gaps, coverage_add(&coverage, spans, ROOM, (struct span){ 0, 2000 }));
}

TEST(the_ring_counts_what_was_overwritten_or_left_unfinished)
{
	struct accel_record record;
	uint64_t next = 0, lost = 0;
	struct area_file file;

	ASSERT_EQ(0, area_create(&file, AREA_OF_CONTEXT));
	for (uint64_t i = 0; i < AREA_RECORDS + 5; i++)
		area_write_record(file.area, &(struct accel_record){ .value = i });
	for (uint64_t i = 5; i < AREA_RECORDS + 5; i++)
		ASSERT_TRUE(area_read_record(file.area, &next, &record, &lost) &&
			    record.value == i);
	EXPECT_FALSE(area_read_record(file.area, &next, &record, &lost));
	EXPECT_EQ(5, lost);

	file.area->records_written++;
	area_write_record(file.area, &(struct accel_record){ .kind = 99 });
	area_write_record(file.area, &(struct accel_record){ .value = 7 });
	EXPECT_TRUE(area_read_record(file.area, &next, &record, &lost) && record.value == 7);
	EXPECT_EQ(7, lost);
	area_close(&file);
}

FIXTURE(watch)
{
	struct accel_ctx *ctx;
	struct accel_watch *watch;
};

FIXTURE_SETUP(watch)
{
	self->watch = NULL;
}

FIXTURE_TEARDOWN(watch)
{
	accel_ctx_destroy(self->ctx);
	accel_watch_destroy(self->watch);
}

#define OPEN_SMALL(ctx) \
	OPEN_CONTEXT(ctx, .backend = "portable", .threads = 1, .known_keys = ACCEL_NO_KNOWN_KEYS)

TEST_F(watch, a_trace_has_a_job_and_its_stages)
{
	static const int kinds[] = { ACCEL_RECORD_CPU_KERNEL, ACCEL_RECORD_QUEUE_WAIT,
				     ACCEL_RECORD_JOB };
	struct accel_record records[8];

	OPEN_SMALL(&self->ctx);
	ASSERT_EQ(0, accel_verify(self->ctx, VALID_JOB(1)));
	EXPECT_EQ(0, (uint64_t)publisher_of(self->ctx)->stage_ns[STAGE_BUSY]);
	WATCH(&self->watch, .pid = getpid(), .flags = ACCEL_WATCH_TRACE);
	/* On a busy machine, more signatures could be split into several chunks. */
	ASSERT_EQ(0, accel_verify(self->ctx, VALID_JOB(1)));
	ASSERT_EQ(3, accel_watch_take(self->watch, records, ARRAY_SIZE(records)));
	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(kinds[i], records[i].kind);
		EXPECT_TRUE(records[i].pid == getpid() && records[i].items == 1);
		EXPECT_STREQ("verify", records[i].work);
	}
	EXPECT_EQ(records[1].end_ns, records[0].begin_ns);
	EXPECT_EQ(records[2].end_ns - records[2].begin_ns,
		  sample_of(self->watch).stage_ns[STAGE_BUSY]);
}

TEST_F(watch, a_context_that_is_both_found_and_inherited_counts_once)
{
	WATCH(&self->watch, .pid = getpid());
	setenv(ACCEL_WATCH_VARIABLE, accel_watch_variable(self->watch), true);
	OPEN_SMALL(&self->ctx);
	ASSERT_EQ(0, accel_verify(self->ctx, VALID_JOB(2)));
	EXPECT_EQ(2, total_of(self->watch, KACCEL_STAT_VERIFY_SIGNATURES));
}

TEST_F(watch, only_a_counter_of_stages_starts_the_timing)
{
	struct accel_counters *set;

	OPEN_SMALL(&self->ctx);
	CREATE_SET(&set, .target = ACCEL_TARGET_PROCESS);
	ASSERT_EQ(0, accel_counters_add(set, "accel/jobs/", NULL));
	EXPECT_FALSE(publisher_wants_times(publisher_of(self->ctx)));
	ASSERT_EQ(1, accel_counters_add(set, "accel/kernel_ns/", NULL));
	ASSERT_EQ(0, accel_counters_start(set));
	ASSERT_EQ(0, accel_verify(self->ctx, VALID_JOB(1)));
	EXPECT_EQ(1, value_of(set, 0));
	EXPECT_BETWEEN(1, value_of(set, 1), ACCEL_NO_COUNT - 1);
	accel_counters_destroy(set);
}

TEST_F(watch, contexts_may_come_and_go)
{
	WATCH(&self->watch, .pid = getpid());
	for (int round = 1; round <= 3; round++) {
		OPEN_SMALL(&self->ctx);
		ASSERT_EQ(0, accel_verify(self->ctx, VALID_JOB(1)));
		EXPECT_EQ(round, contexts_of(self->watch));
		ASSERT_EQ(0, accel_verify(self->ctx, VALID_JOB(1)));
		accel_ctx_destroy(self->ctx);
		self->ctx = NULL;
		EXPECT_EQ(2 * round, total_of(self->watch, KACCEL_STAT_VERIFY_SIGNATURES));
	}
}

TEST_F(watch, timing_stops_when_the_watcher_is_killed)
{
	const struct publisher *publisher;
	pid_t watched = getpid(), watcher;

	OPEN_SMALL(&self->ctx);
	publisher = publisher_of(self->ctx);
	watcher = fork();
	if (!watcher) {
		WATCH(&self->watch, .pid = watched, .flags = ACCEL_WATCH_TRACE);
		pause();
	}
	WAIT_UNTIL(area_wants(publisher->files[0].area, DETAIL_TRACE));
	ASSERT_EQ(0, accel_verify(self->ctx, VALID_JOB(1)));
	EXPECT_TRUE(publisher_wants_times(publisher));
	kill(watcher, SIGKILL);
	wait(NULL);
	WAIT_UNTIL(!accel_verify(self->ctx, VALID_JOB(1)) && !publisher_wants_times(publisher));
}

TEST_F(watch, a_context_works_whatever_the_variable_or_the_limits)
{
	struct rlimit limit;

	setenv(ACCEL_WATCH_VARIABLE, "::/proc/self/fd/1:/nonesuch:/dev/null", true);
	getrlimit(RLIMIT_FSIZE, &limit);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ sizeof(struct area) - 1, limit.rlim_max });
	OPEN_SMALL(&self->ctx);
	EXPECT_EQ(0, publisher_of(self->ctx)->count);
	EXPECT_EQ(0, accel_verify(self->ctx, VALID_JOB(1)));
	EXPECT_EQ(1, counter(self->ctx, "verify_signatures"));
}

TEST_F(watch, a_context_can_opt_out)
{
	struct accel_counters *set;
	uint64_t value;

	WATCH(&self->watch, .pid = getpid());
	OPEN_CONTEXT(&self->ctx, .backend = "portable", .flags = ACCEL_CTX_NO_COUNTERS);
	EXPECT_EQ(0, accel_verify(self->ctx, VALID_JOB(1)));
	EXPECT_EQ(0, contexts_of(self->watch));
	EXPECT_EQ(-ENODATA, accel_ctx_counter(self->ctx, "jobs", &value));
	CREATE_SET(&set, .ctx = self->ctx);
	ASSERT_EQ(0, accel_counters_add(set, "accel/jobs/", NULL));
	EXPECT_EQ(ACCEL_UNAVAILABLE, count_of(set, 0).state);
	accel_counters_destroy(set);
}

TEST_HARNESS_MAIN
