// SPDX-License-Identifier: MIT
/* The stages that a program names. They have a publisher of their own, which has no context. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

#include "lib/base/thread.h"
#include "lib/base/util.h"
#include "lib/profile/watch/publisher.h"

struct program_stage {
	char name[ACCEL_MAX_STAGE_NAME + 1];
	uint32_t flags;
};

/* The stage that a thread is in. */
struct visit {
	int stage;
	uint64_t entered_at; /* 0 if nobody was watching then */
	uint64_t cpu_ns; /* the thread's CPU time then */
};

static pthread_mutex_t define_lock = PTHREAD_MUTEX_INITIALIZER;
static struct program_stage stages[1 + ACCEL_MAX_STAGES];
static _Atomic int stage_count;
static struct publisher publisher;
static pthread_key_t visit_key;
static int start_error;

static void report_visit(const struct visit *visit)
{
	const struct program_stage *stage = &stages[visit->stage];
	struct accel_record record = { .begin_ns = visit->entered_at,
				       .end_ns = now_ns(),
				       .kind = ACCEL_RECORD_PROGRAM_STAGE,
				       .queue = -1 };
	const uint64_t ran_ns =
		stage->flags & ACCEL_STAGE_WAITS ? UINT64_MAX : thread_cpu_ns() - visit->cpu_ns;
	struct stage_span span = stage_span_of(&record, ran_ns);

	memcpy(record.work, stage->name, sizeof(record.work));
	memcpy(span.name, stage->name, sizeof(span.name));
	publisher_write(&publisher, record, &span);
}

static void end_thread(void *visit)
{
	if (((struct visit *)visit)->entered_at)
		report_visit(visit);
	free(visit);
}

static void lock_definitions(void)
{
	pthread_mutex_lock(&define_lock);
}

static void unlock_definitions(void)
{
	pthread_mutex_unlock(&define_lock);
}

static void in_child(void)
{
	struct visit *visit = pthread_getspecific(visit_key);

	/* The child's CPU clock starts from 0. */
	if (visit && visit->entered_at)
		*visit = (struct visit){ visit->stage, now_ns(), thread_cpu_ns() };
	publisher_renew(&publisher);
	unlock_definitions();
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
	if (visit && pthread_setspecific(visit_key, visit)) {
		free(visit);
		return NULL;
	}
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
	if (visit->entered_at) {
		/* The caller may not yet have looked at the errno of the read that it timed. */
		const int saved_errno = errno;

		report_visit(visit);
		errno = saved_errno;
	}
	*visit = (struct visit){ .stage = stage };
	if (stage && publisher_wants_times(&publisher)) {
		visit->entered_at = now_ns();
		visit->cpu_ns = stages[stage].flags & ACCEL_STAGE_WAITS ? 0 : thread_cpu_ns();
	}
	return previous;
}
