// SPDX-License-Identifier: GPL-2.0-only
/* Counter sets. The guests run this too, so that it goes through the module and around it. */
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "selftests/counters/confine.h"
#include "selftests/counters/harness.h"

#define PAGES 1000
#define STRAY 300 /* faults of the test itself, and of a sanitizer */
#define SIGNATURES "accel/verify_signatures/"

FIXTURE(set)
{
	struct accel_ctx *ctx;
	struct accel_counters *set;
};

FIXTURE_VARIANT(set)
{
	enum accel_origin origin;
	uint64_t flags;
};

FIXTURE_VARIANT_ADD(set, module){ ACCEL_FROM_MODULE, 0 };
FIXTURE_VARIANT_ADD(set, system_call){ ACCEL_FROM_PERF, ACCEL_COUNTERS_NO_MODULE };
FIXTURE_VARIANT_ADD(set, refused){ ACCEL_FROM_USAGE, ACCEL_COUNTERS_NO_MODULE };

static enum accel_origin origin_of(const char *event, enum accel_target target, uint64_t flags)
{
	const struct accel_counters_opts opts = { sizeof(opts), target, .flags = flags };
	struct accel_counters *set;
	enum accel_origin origin;

	if (accel_counters_create(&opts, &set) || accel_counters_add(set, event, NULL))
		abort();
	origin = info_of(set, 0).origin;
	accel_counters_destroy(set);
	return origin;
}

FIXTURE_SETUP(set)
{
	if (variant->origin == ACCEL_FROM_MODULE && (access("/dev/kaccel", F_OK) || getuid()))
		SKIP(return, "needs the module, and root");
	if (variant->origin == ACCEL_FROM_USAGE && !refuse_perf())
		SKIP(return, "needs seccomp");
	if (variant->origin == ACCEL_FROM_PERF &&
	    origin_of("page-faults", ACCEL_TARGET_THREAD, variant->flags) == ACCEL_FROM_USAGE)
		SKIP(return, "the kernel refuses perf");
	OPEN_CONTEXT(&self->ctx, .backend = "portable", .threads = 1,
		     .known_keys = ACCEL_NO_KNOWN_KEYS);
}

FIXTURE_TEARDOWN(set)
{
	accel_counters_destroy(self->set);
	accel_ctx_destroy(self->ctx);
}

/* The set starts with page faults, as counter 0. */
#define OPEN_SET(opts, ...)                                                       \
	do {                                                                      \
		CREATE_SET(&self->set, .flags = variant->flags, __VA_ARGS__);     \
		ASSERT_EQ(0, accel_counters_add(self->set, "page-faults", opts)); \
		ASSERT_EQ(variant->origin, info_of(self->set, 0).origin);         \
	} while (0)

#define EXPECT_FAULTS(pages) EXPECT_BETWEEN(pages, value_of(self->set, 0), (pages) + STRAY)

TEST_F(set, starts_stops_resets_and_is_written)
{
	uint64_t elapsed;

	OPEN_SET(NULL, .ctx = self->ctx);
	ASSERT_EQ(1, accel_counters_add(self->set, SIGNATURES, NULL));
	ASSERT_EQ(2, accel_counters_add(self->set, "duration_time", NULL));
	EXPECT_EQ(variant->origin == ACCEL_FROM_USAGE, info_of(self->set, 0).is_stand_in);
	EXPECT_EQ(-EALREADY, accel_counters_stop(self->set));
	ASSERT_EQ(0, accel_verify(self->ctx, VALID_JOB(1)));

	elapsed = now_ns();
	for (int round = 1; round <= 2; round++) {
		ASSERT_EQ(0, accel_counters_start(self->set));
		EXPECT_EQ(-EALREADY, accel_counters_start(self->set));
		fault_pages(PAGES);
		ASSERT_EQ(0, accel_verify(self->ctx, VALID_JOB(2)));
		EXPECT_EQ(2 * round, value_of(self->set, 1));
		ASSERT_EQ(0, accel_counters_stop(self->set));
		fault_pages(PAGES);
		ASSERT_EQ(0, accel_verify(self->ctx, VALID_JOB(1)));
	}
	EXPECT_FAULTS(2 * PAGES);
	EXPECT_EQ(4, value_of(self->set, 1));
	EXPECT_BETWEEN(1, value_of(self->set, 2), now_ns() - elapsed);
	EXPECT_EQ(ACCEL_EXACT, count_of(self->set, 0).state);
	EXPECT_EQ(-EBUSY, accel_counters_add(self->set, "task-clock", NULL));

	EXPECT_EQ(-EMSGSIZE, accel_counters_write(self->set, (uint64_t[]){ 1, 2 }, 2));
	ASSERT_EQ(0, accel_counters_write(self->set, (uint64_t[]){ 1ULL << 60, 10, 0 }, 3));
	ASSERT_EQ(0, accel_counters_start(self->set));
	fault_pages(PAGES);
	EXPECT_FAULTS((1ULL << 60) + PAGES);
	EXPECT_EQ(10, value_of(self->set, 1));
	ASSERT_EQ(0, accel_counters_reset(self->set));
	EXPECT_FAULTS(0);
	EXPECT_EQ(0, value_of(self->set, 1));
}

struct worker {
	struct accel_ctx *ctx;
	pthread_t thread;
	_Atomic int tid;
	atomic_bool go, done, leave;
};

static void *work(void *arg)
{
	struct worker *worker = arg;

	worker->tid = gettid();
	WAIT_UNTIL(worker->go);
	for (int i = 0; i < 10; i++) {
		fault_pages(PAGES / 10);
		if (worker->ctx && accel_verify(worker->ctx, VALID_JOB(1)))
			abort();
	}
	worker->done = true;
	WAIT_UNTIL(worker->leave);
	return NULL;
}

static void hire(struct worker *worker)
{
	if (pthread_create(&worker->thread, NULL, work, worker))
		abort();
	WAIT_UNTIL(worker->tid);
}

static void dismiss(struct worker *worker)
{
	worker->go = worker->leave = true;
	pthread_join(worker->thread, NULL);
}

TEST_F(set, accumulating_another_thread_loses_nothing)
{
	struct worker worker = { .ctx = self->ctx };
	struct accel_count totals[2] = { 0 };
	struct accel_counters *witness;

	hire(&worker);
	OPEN_SET(NULL, .id = worker.tid, .ctx = self->ctx);
	ASSERT_EQ(1, accel_counters_add(self->set, SIGNATURES, NULL));
	CREATE_SET(&witness, .id = worker.tid, .flags = variant->flags);
	ASSERT_EQ(0, accel_counters_add(witness, "page-faults", NULL));
	ASSERT_EQ(0, accel_counters_start(witness));
	ASSERT_EQ(0, accel_counters_start(self->set));
	fault_pages(3 * PAGES);
	for (worker.go = true; !worker.done; sched_yield())
		ASSERT_EQ(0, accel_counters_accumulate(self->set, totals, 2));
	ASSERT_EQ(0, accel_counters_accumulate(self->set, totals, 2));

	/* The worker's first and last sleeps are all that lies between the two sets. */
	EXPECT_BETWEEN(totals[0].value, value_of(witness, 0), totals[0].value + 8);
	EXPECT_BETWEEN(PAGES, totals[0].value, 3 * PAGES);
	EXPECT_EQ(10, totals[1].value);
	EXPECT_EQ(0, value_of(self->set, 1));
	accel_counters_destroy(witness);
	dismiss(&worker);
}

TEST_F(set, a_process_is_its_threads_old_and_new)
{
	struct worker old = { 0 }, new = { 0 };

	hire(&old);
	OPEN_SET(NULL, .target = ACCEL_TARGET_PROCESS);
	ASSERT_EQ(1, accel_counters_add(self->set, SIGNATURES, NULL));
	ASSERT_EQ(0, accel_verify(self->ctx, VALID_JOB(1)));
	ASSERT_EQ(0, accel_counters_start(self->set));
	hire(&new);
	dismiss(&old);
	dismiss(&new);
	EXPECT_BETWEEN(2 * PAGES, value_of(self->set, 0), 3 * PAGES);
	ASSERT_EQ(0, accel_verify(self->ctx, VALID_JOB(3)));
	EXPECT_EQ(3, value_of(self->set, 1));
}

TEST_F(set, a_cpu_and_the_machine)
{
	cpu_set_t here = { 0 };

	if (variant->origin == ACCEL_FROM_USAGE) {
		EXPECT_EQ(ACCEL_FROM_NOWHERE,
			  origin_of("faults", ACCEL_TARGET_CPU, variant->flags));
	} else if (!origin_of("faults", ACCEL_TARGET_CPU, variant->flags)) {
		SKIP(return, "needs the right to count a CPU");
	} else {
		CPU_SET(sched_getcpu(), &here);
		ASSERT_EQ(0, sched_setaffinity(0, sizeof(here), &here));
		OPEN_SET(NULL, .target = ACCEL_TARGET_CPU, .id = sched_getcpu());
		ASSERT_EQ(0, accel_counters_start(self->set));
		fault_pages(PAGES);
		EXPECT_BETWEEN(PAGES, value_of(self->set, 0), ACCEL_NO_COUNT - 1);
		accel_counters_destroy(self->set);
	}
	OPEN_SET(NULL, .target = ACCEL_TARGET_MACHINE);
	ASSERT_EQ(1, accel_counters_add(self->set, SIGNATURES, NULL));
	EXPECT_EQ(variant->origin == ACCEL_FROM_MODULE,
		  info_of(self->set, 1).origin == ACCEL_FROM_MODULE);
	EXPECT_EQ(variant->origin != ACCEL_FROM_MODULE, info_of(self->set, 1).is_lower_bound);
	EXPECT_FALSE(info_of(self->set, 1).is_stand_in);
	ASSERT_EQ(0, accel_counters_start(self->set));
	fault_pages(PAGES);
	ASSERT_EQ(0, accel_verify(self->ctx, VALID_JOB(3)));
	EXPECT_BETWEEN(PAGES, value_of(self->set, 0), ACCEL_NO_COUNT - 1);
	EXPECT_BETWEEN(3, value_of(self->set, 1), ACCEL_NO_COUNT - 1);
}

TEST_F(set, domains_divide_the_faults)
{
	const size_t length = (size_t)PAGES * getpagesize();
	void *pages = mmap(NULL, length, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	OPEN_SET(NULL, .id = 0);
	ASSERT_EQ(1, accel_counters_add(self->set, "faults:u", NULL));
	ASSERT_EQ(2, accel_counters_add(self->set, "faults:k", NULL));
	if (variant->origin == ACCEL_FROM_USAGE) {
		EXPECT_EQ(ACCEL_UNAVAILABLE, count_of(self->set, 1).state);
		EXPECT_NE(NULL, strstr(info_of(self->set, 1).why, "perf_event_"));
		return;
	}
	if (!info_of(self->set, 2).origin)
		SKIP(return, "%s", info_of(self->set, 2).why);
	madvise(pages, length, MADV_NOHUGEPAGE);
	ASSERT_EQ(0, accel_counters_start(self->set));
	fault_pages(2 * PAGES);
	for (size_t at = 0; at < length; at += getpagesize())
		ASSERT_EQ(0, syscall(SYS_getresuid, pages + at, pages + at, pages + at));
	ASSERT_EQ(0, accel_counters_stop(self->set));
	EXPECT_BETWEEN(2 * PAGES, value_of(self->set, 1), 2 * PAGES + STRAY);
	EXPECT_BETWEEN(PAGES, value_of(self->set, 2), PAGES + STRAY);
}

static uint64_t take_all(struct accel_counters *set, unsigned int index)
{
	struct accel_overflow overflow;
	uint64_t taken = 0;

	while (accel_counters_take_overflows(set, &overflow, 1) == 1)
		taken += overflow.index == index && overflow.time_ns;
	return taken;
}

TEST_F(set, a_preset_brings_the_first_overflow_forward)
{
	OPEN_SET(THRESHOLD(.threshold = 3 * PAGES, .preset = PAGES), .id = 0);
	ASSERT_EQ(0, accel_counters_start(self->set));
	fault_pages(PAGES - STRAY);
	EXPECT_EQ(0, take_all(self->set, 0));
	EXPECT_FALSE(has_overflow(self->set, 0));
	fault_pages(STRAY);
	EXPECT_TRUE(has_overflow(self->set, -1));
	EXPECT_TRUE(has_overflow(self->set, 0));
	EXPECT_EQ(1, take_all(self->set, 0));
	EXPECT_FALSE(has_overflow(self->set, 0));

	fault_pages(2 * PAGES);
	EXPECT_EQ(0, take_all(self->set, 0));
	fault_pages(PAGES);
	EXPECT_TRUE(has_overflow(self->set, -1));
	EXPECT_EQ(1, take_all(self->set, 0));
	EXPECT_FAULTS(4 * PAGES);
}

TEST_F(set, every_overflow_is_delivered_or_counted_as_lost)
{
	for (int target = ACCEL_TARGET_THREAD; target <= ACCEL_TARGET_PROCESS; target++) {
		uint64_t taken;

		accel_counters_destroy(self->set);
		OPEN_SET(THRESHOLD(.threshold = 2), .target = target);
		ASSERT_EQ(0, accel_counters_start(self->set));
		fault_pages(PAGES);
		ASSERT_EQ(0, accel_counters_stop(self->set));
		taken = take_all(self->set, 0);
		EXPECT_EQ(ACCEL_OVERFLOW_QUEUE, taken);
		EXPECT_EQ(value_of(self->set, 0) / 2, taken + info_of(self->set, 0).lost_overflows);
		EXPECT_BETWEEN(PAGES, value_of(self->set, 0), 2 * PAGES);
	}
}

TEST_F(set, libaccels_counters_overflow_too)
{
	OPEN_SET(NULL, .ctx = self->ctx);
	ASSERT_EQ(1, accel_counters_add(self->set, SIGNATURES,
					THRESHOLD(.threshold = 3, .preset = 1)));
	ASSERT_EQ(0, accel_counters_start(self->set));
	ASSERT_EQ(0, accel_verify(self->ctx, VALID_JOB(6)));
	EXPECT_TRUE(has_overflow(self->set, -1));
	ASSERT_EQ(0, accel_counters_reset(self->set));
	EXPECT_EQ(2, take_all(self->set, 1));
	ASSERT_EQ(0, accel_verify(self->ctx, VALID_JOB(1)));
	EXPECT_EQ(1, take_all(self->set, 1));
}

TEST_F(set, a_forked_child_cannot_disturb_it)
{
	int status;

	OPEN_SET(THRESHOLD(.threshold = 10 * PAGES), .id = 0);
	ASSERT_EQ(0, accel_counters_start(self->set));
	if (!fork()) {
		status = accel_counters_stop(self->set);
		accel_counters_destroy(self->set);
		_Exit(status != -ECHILD);
	}
	wait(&status);
	EXPECT_EQ(0, status);
	fault_pages(PAGES);
	EXPECT_BETWEEN(PAGES, value_of(self->set, 0), ACCEL_NO_COUNT - 1);
}

TEST_HARNESS_MAIN
