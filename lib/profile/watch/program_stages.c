// SPDX-License-Identifier: MIT
/* The stages that a program names. They have a publisher of their own, which has no context. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "lib/base/thread.h"
#include "lib/base/util.h"
#include "lib/profile/watch/publisher.h"

struct program_stage {
	char name[ACCEL_MAX_STAGE_NAME + 1];
	uint32_t flags;
};

#define NO_SLOT (-1)

/* Reading a thread's usage takes system calls, so a visit this short counts in full. */
#define SHORT_VISIT_NS 50000

/* The stage that a thread is in. */
struct visit {
	int stage;
	uint64_t entered_at; /* 0 if nobody was watching then */
	uint64_t cpu_ns; /* the thread's CPU time then */
	long sleeps; /* and how often it had blocked, if the stage waits */
	int slot; /* the thread's, among the area's waits */
};

static pthread_mutex_t define_lock = PTHREAD_MUTEX_INITIALIZER;
static struct program_stage stages[1 + ACCEL_MAX_STAGES];
static _Atomic int stage_count;
static struct publisher publisher;
static pthread_key_t visit_key;
static int start_error;
static bool slot_is_taken[AREA_WAITS]; /* under @define_lock */

static long count_sleeps(void)
{
	struct rusage usage;

	return getrusage(RUSAGE_THREAD, &usage) ? 0 : usage.ru_nvcsw;
}

static bool waits(const struct visit *visit)
{
	return stages[visit->stage].flags & ACCEL_STAGE_WAITS;
}

static void start_clocks(struct visit *visit)
{
	visit->entered_at = now_ns();
	visit->cpu_ns = thread_cpu_ns();
	visit->sleeps = waits(visit) ? count_sleeps() : 0;
}

/* A thread that never blocked, as on a cached file, was not waiting while it was off the CPU. */
static uint64_t time_that_counts(const struct visit *visit, uint64_t now)
{
	if (now - visit->entered_at < SHORT_VISIT_NS ||
	    (waits(visit) && count_sleeps() != visit->sleeps))
		return UINT64_MAX;
	return thread_cpu_ns() - visit->cpu_ns;
}

/* Even if nobody watches yet: a watcher may come to see why the program is stuck. */
static void publish_wait(const struct visit *visit)
{
	if (publisher.has_own && visit->slot != NO_SLOT)
		area_write_wait(&publisher.files[publisher.count - 1].area->waits[visit->slot],
				waits(visit) ? stages[visit->stage].name : NULL);
}

static void report_visit(const struct visit *visit)
{
	const struct program_stage *stage = &stages[visit->stage];
	struct accel_record record = { .begin_ns = visit->entered_at,
				       .end_ns = now_ns(),
				       .kind = ACCEL_RECORD_PROGRAM_STAGE,
				       .queue = -1 };
	struct stage_span span = stage_span_of(&record, time_that_counts(visit, record.end_ns));

	memcpy(record.work, stage->name, sizeof(record.work));
	memcpy(span.name, stage->name, sizeof(span.name));
	publisher_write(&publisher, record, &span);
}

static void move_to(struct visit *visit, int stage)
{
	/* The caller may not yet have looked at the errno of the read that it timed. */
	const int saved_errno = errno;

	if (visit->entered_at)
		report_visit(visit);
	*visit = (struct visit){ .stage = stage, .slot = visit->slot };
	if (stage && publisher_wants_times(&publisher))
		start_clocks(visit);
	publish_wait(visit);
	errno = saved_errno;
}

static void lock_definitions(void)
{
	pthread_mutex_lock(&define_lock);
}

static void unlock_definitions(void)
{
	pthread_mutex_unlock(&define_lock);
}

static int take_slot(void)
{
	int slot = 0;

	lock_definitions();
	while (slot < AREA_WAITS && slot_is_taken[slot])
		slot++;
	if (slot < AREA_WAITS)
		slot_is_taken[slot] = true;
	unlock_definitions();
	return slot < AREA_WAITS ? slot : NO_SLOT;
}

static void end_thread(void *arg)
{
	struct visit *visit = arg;

	move_to(visit, ACCEL_NO_STAGE);
	lock_definitions();
	if (visit->slot != NO_SLOT)
		slot_is_taken[visit->slot] = false;
	unlock_definitions();
	free(visit);
}

/* exit() runs no destructor of a key. */
__attribute__((destructor)) static void end_process(void)
{
	struct visit *visit = stage_count ? pthread_getspecific(visit_key) : NULL;

	if (visit)
		move_to(visit, ACCEL_NO_STAGE);
}

static void in_child(void)
{
	struct visit *visit = pthread_getspecific(visit_key);

	publisher_renew(&publisher);
	memset(slot_is_taken, 0, sizeof(slot_is_taken));
	unlock_definitions();
	if (!visit)
		return;
	/* The parent reports the visit so far, and the child's usage starts from 0. */
	visit->entered_at = 0;
	visit->slot = take_slot();
	move_to(visit, visit->stage);
}

static void start(void)
{
	publisher_open(&publisher);
	start_error = -(pthread_key_create(&visit_key, end_thread) ?:
				pthread_atfork(lock_definitions, unlock_definitions, in_child));
}

static int find_or_add(const char *name, uint32_t flags)
{
	int stage = 1;

	for (; stage <= stage_count; stage++)
		if (!strcmp(stages[stage].name, name))
			return stages[stage].flags == flags ? stage : -EEXIST;
	if (stage > ACCEL_MAX_STAGES)
		return -ENOSPC;
	memcpy(stages[stage].name, name, strlen(name) + 1);
	stages[stage].flags = flags;
	stage_count = stage;
	return stage;
}

int accel_stage_define(const char *name, uint32_t flags)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int stage;

	if (!name || !stage_name_is_valid(name) || flags & ~ACCEL_STAGE_WAITS)
		return -EINVAL;
	if (strlen(name) > ACCEL_MAX_STAGE_NAME)
		return -ENAMETOOLONG;
	pthread_once(&once, start);
	if (start_error)
		return start_error;
	lock_definitions();
	stage = find_or_add(name, flags);
	unlock_definitions();
	return stage;
}

/* A key and not __thread, which would make the library depend on the dynamic loader. */
static struct visit *this_visit(void)
{
	struct visit *visit = pthread_getspecific(visit_key);

	if (visit)
		return visit;
	visit = calloc(1, sizeof(*visit));
	if (!visit || pthread_setspecific(visit_key, visit)) {
		free(visit);
		return NULL;
	}
	visit->slot = take_slot();
	return visit;
}

int accel_stage_enter(int stage)
{
	const int count = stage_count;
	struct visit *visit;
	int previous;

	if (stage < 0 || stage > count)
		return -EINVAL;
	if (!count)
		return ACCEL_NO_STAGE;
	visit = this_visit();
	if (!visit)
		return -ENOMEM;
	previous = visit->stage;
	move_to(visit, stage);
	return previous;
}
