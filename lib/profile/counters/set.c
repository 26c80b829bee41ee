// SPDX-License-Identifier: MIT
/* Creating a counter set, adding counters to it, and starting and stopping it. */
#include "lib/profile/counters/set.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/sized.h"
#include "lib/base/util.h"
#include "lib/profile/counters/gpu.h"
#include "lib/profile/observer.h"

#define NO_CONTEXT \
	"no libaccel context was seen; a command must keep $" ACCEL_WATCH_VARIABLE " and have /proc"

/* Counts forks. Comparing it is cheaper than getpid(), which would be most of a read's cost. */
static unsigned int generation;

static void count_fork(void)
{
	generation++;
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, count_fork);
}

/* A thread that was cancelled in a read() would keep the lock. */
int set_lock(struct accel_counters *set)
{
	if (set->generation != generation)
		return -ECHILD;
	pthread_mutex_lock(&set->lock);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &set->cancel_state);
	return 0;
}

int set_unlock(struct accel_counters *set, int result)
{
	const int cancel_state = set->cancel_state;

	pthread_mutex_unlock(&set->lock);
	pthread_setcancelstate(cancel_state, NULL);
	return result;
}

static int check_task(int id)
{
	return !id || (kill(id, 0) && errno == ESRCH) ? -ESRCH : 0;
}

static int check_more_pids(const struct accel_counters_opts *opts)
{
	int error = 0;

	if (opts->more_pid_count && (opts->target != ACCEL_TARGET_PROCESS || !opts->more_pids))
		return -EINVAL;
	for (size_t i = 0; !error && i < opts->more_pid_count; i++)
		error = opts->more_pids[i] > 0 ? check_task(opts->more_pids[i]) : -EINVAL;
	return error;
}

static int check_target(struct accel_counters_opts *opts)
{
	if (opts->flags & ~ACCEL_COUNTERS_NO_MODULE || opts->target > ACCEL_TARGET_MACHINE ||
	    opts->id < 0 || (opts->ctx && opts->watch))
		return -EINVAL;
	switch (opts->target) {
	case ACCEL_TARGET_THREAD:
		opts->id = opts->id ?: gettid();
		break;
	case ACCEL_TARGET_PROCESS:
		opts->id = opts->id ?: getpid();
		break;
	case ACCEL_TARGET_CPU:
		return opts->id < sysconf(_SC_NPROCESSORS_CONF) ? 0 : -ENODEV;
	case ACCEL_TARGET_MACHINE:
		return opts->id ? -EINVAL : 0;
	}
	return check_task(opts->id);
}

int accel_counters_create(const struct accel_counters_opts *theirs, struct accel_counters **result)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct accel_counters_opts opts;
	struct accel_counters *set;
	int error;

	if (!result)
		return -EINVAL;
	*result = NULL;
	error = COPY_SIZED(&opts, theirs, flags) ?: check_target(&opts) ?: check_more_pids(&opts);
	if (error)
		return error;
	set = calloc(1, sizeof(*set));
	if (!set)
		return -ENOMEM;
	set->overflow_event = event_fd_create();
	error = MIN(set->overflow_event.fd, 0) ?: target_init(&set->target, &opts);
	if (error) {
		descriptor_close(&set->overflow_event);
		free(set);
		return error;
	}
	pthread_once(&once, watch_forks);
	pthread_mutex_init(&set->lock, NULL);
	set->generation = generation;
	set->ctx = opts.ctx;
	set->watch = opts.watch;
	*result = set;
	return 0;
}

void accel_counters_destroy(struct accel_counters *set)
{
	if (!set)
		return;
	if (set->generation == generation) {
		ticker_stop(set);
		gpu_source_destroy(set->gpus);
		if (set->ctx)
			publisher_of(set->ctx)->timers -= set->timers;
	} else {
		free(set->gpus); /* NVML is the parent's */
	}
	if (set->has_ticker)
		descriptor_close(&set->wake_event);
	if (set->owns_watch)
		accel_watch_destroy(set->watch);
	target_destroy(&set->target);
	descriptor_close(&set->overflow_event);
	free(set);
}

static bool group_flags_are_valid(const struct accel_counters *set,
				  const struct accel_event_opts *opts)
{
	if (opts->flags == ACCEL_EVENT_STARTS_GROUP)
		return !opts->threshold;
	if (opts->flags == ACCEL_EVENT_JOINS_GROUP)
		return !opts->threshold && set->has_open_group;
	return !opts->flags;
}

static int add(struct accel_counters *set, const char *name, const struct accel_event_opts *opts)
{
	struct counter *counter = &set->counters[set->count];
	int error;

	if (set->has_started)
		return -EBUSY;
	if (set->count == ACCEL_MAX_COUNTERS)
		return -ENOSPC;
	error = event_parse(name, &counter->event);
	if (error)
		return error;
	counter->is_peak =
		counter->event.family == FAMILY_GPU && counter->event.number == GPU_MEMORY;
	if (opts->threshold > INT64_MAX || opts->preset > INT64_MAX ||
	    (opts->threshold ? counter->is_peak : opts->preset) ||
	    !group_flags_are_valid(set, opts))
		return -EINVAL;
	if (opts->flags == ACCEL_EVENT_STARTS_GROUP)
		target_start_group(&set->target);
	set->has_open_group = counter->in_group = opts->flags;
	counter->threshold = opts->threshold;
	counter->preset = opts->preset ?: opts->threshold;
	snprintf(counter->name, sizeof(counter->name), "%s", name);
	counter_connect(set, counter);
	return (int)set->count++;
}

int accel_counters_add(struct accel_counters *set, const char *name,
		       const struct accel_event_opts *theirs)
{
	struct accel_event_opts opts;
	int error = name ? COPY_SIZED(&opts, theirs, preset) : -EINVAL;

	return error ?: set_lock(set) ?: set_unlock(set, add(set, name, &opts));
}

static int describe(struct accel_counters *set, unsigned int index, struct accel_counter_info *info)
{
	struct accel_counter_info ours;
	const struct counter *counter;

	if (index >= set->count)
		return -ENOENT;
	counter = &set->counters[index];
	ours = (struct accel_counter_info){
		.name = counter->name,
		.unit = counter->event.unit,
		.why = counter->saw_no_context ? NO_CONTEXT : counter->why.text,
		.lost_overflows = counter->lost + counter->lost_in_source,
		.origin = counter->origin,
		.is_stand_in = counter->is_stand_in,
		.is_peak = counter->is_peak,
		.is_lower_bound = counter->is_lower_bound,
	};
	return FILL_SIZED(info, &ours, is_peak);
}

int accel_counters_describe(struct accel_counters *set, unsigned int index,
			    struct accel_counter_info *info)
{
	return set_lock(set) ?: set_unlock(set, describe(set, index, info));
}

static int start(struct accel_counters *set)
{
	int error = set->running ? -EALREADY : ticker_start(set);

	if (error)
		return error;
	set->has_started = true;
	error = set_sample(set, false) ?: target_switch(&set->target, true);
	if (error)
		target_switch(&set->target, false);
	set->running = !error;
	if (set->has_ticker)
		event_fd_set(&set->wake_event);
	return error;
}

int accel_counters_start(struct accel_counters *set)
{
	return set_lock(set) ?: set_unlock(set, start(set));
}

static int stop(struct accel_counters *set)
{
	int error;

	if (!set->running)
		return -EALREADY;
	error = target_switch(&set->target, false) ?:
			set_sample(set, false)	   ?:
						     overflows_collect(set);
	set->running = false;
	return error;
}

int accel_counters_stop(struct accel_counters *set)
{
	return set_lock(set) ?: set_unlock(set, stop(set));
}
