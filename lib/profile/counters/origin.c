// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/proc.h"
#include "lib/base/util.h"
#include "lib/profile/counters/gpu.h"
#include "lib/profile/counters/set.h"
#include "lib/profile/observer.h"
#include "lib/profile/watch/watch.h"

#define THRESHOLD_TICK_MS 10
#define SAMPLE_TICK_MS 50

static void want_ticks(struct accel_counters *set, int ms)
{
	set->tick_ms = MIN(set->tick_ms ?: ms, ms);
}

static bool is_refusal(int error)
{
	return error == -EACCES || error == -EPERM || error == -ENOSYS;
}

static void explain_refusal(const struct accel_counters *set, struct counter *counter, int error)
{
	const bool needs_kernel = counter->event.in_kernel_only ||
				  counter->event.perf.flags & KACCEL_PERF_EXCLUDE_USER;
	const int most = set->target.kind >= ACCEL_TARGET_CPU ? 0 : needs_kernel ? 1 : 2;
	char level[16];

	if (error == -ENOSYS ||
	    !proc_read(level, sizeof(level), "/proc/sys/kernel/perf_event_paranoid"))
		fail(&counter->why, error, "the kernel or a sandbox has no perf_event_open()");
	else
		fail(&counter->why, error,
		     "perf_event_open() was denied; it needs CAP_PERFMON, or your own process and kernel.perf_event_paranoid at most %d (it is %.*s); a seccomp filter may also deny it",
		     most, (int)strcspn(level, "\n"), level);
}

static void explain(const struct accel_counters *set, struct counter *counter, int error)
{
	if (is_refusal(error))
		explain_refusal(set, counter, error);
	else if (error == -EINVAL && counter->in_group)
		fail(&counter->why, error,
		     "the CPU cannot count it together with the rest of its group; use a smaller group");
	else if (error == -ENOENT || error == -EOPNOTSUPP || error == -EINVAL || error == -ENODEV)
		fail(&counter->why, error,
		     "this CPU has no such counter; a virtual machine has any only if its host passes the PMU through");
	else if (error == -EMFILE)
		fail(&counter->why, error,
		     "too many open files: each event needs one per thread or CPU; raise ulimit -n");
	else
		fail(&counter->why, error, "cannot open it: %s", strerrordesc_np(-error));
}

static enum accel_origin connect_usage(struct accel_counters *set, struct counter *counter)
{
	const enum accel_target target = set->target.kind;

	if ((target == ACCEL_TARGET_CPU && counter->event.usage >= USAGE_FAULTS) ||
	    !target_read_usage(&set->target, set->usage)) {
		fail(&counter->why, -ENOENT, "/proc does not show it; is /proc mounted?");
		return ACCEL_FROM_NOWHERE;
	}
	/* A process's figures vanish from /proc when it is reaped, so read them often. */
	if (target == ACCEL_TARGET_PROCESS &&
	    (set->target.root_count > 1 || set->target.roots->id != getpid()))
		want_ticks(set, SAMPLE_TICK_MS);
	counter->is_stand_in = counter->event.family == FAMILY_PERF;
	return ACCEL_FROM_USAGE;
}

static enum accel_origin connect_perf(struct accel_counters *set, struct counter *counter)
{
	struct kaccel_set_add event = counter->event.perf;
	const bool any_domain = !(event.flags & DOMAIN_FLAGS);
	int result;

	if (target_can_overflow(&set->target) && !target_splits(&set->target, &event)) {
		event.threshold = counter->threshold;
		event.preset = counter->preset;
	}
	result = target_add(&set->target, set->count, event, counter->in_group);
	/*
	 * Retry for user mode only, unless the event occurs only in the kernel and so would read 0.
	 */
	if (is_refusal(result) && any_domain && !counter->event.in_kernel_only) {
		event.flags |= KACCEL_PERF_EXCLUDE_KERNEL;
		result = target_add(&set->target, set->count, event, counter->in_group);
		if (result > 0) {
			counter->event.perf.flags = event.flags;
			memcpy(strchr(counter->name, '\0'), ":u", sizeof(":u"));
		}
	}
	if (result > 0) {
		counter->from_target = true;
		counter->source_overflows = event.threshold;
		counter->is_unscaled = target_misses_cores(&set->target, &event);
		counter->is_lower_bound = counter->is_unscaled;
		fail(&counter->why, -ENODATA, "%s",
		     counter->is_unscaled ?
			     "it counts on only one kind of this hybrid CPU's cores" :
			     "other events may hold the CPU's counters; count fewer at once");
		return result;
	}
	explain(set, counter, result);
	if (is_refusal(result) && any_domain && counter->event.usage)
		return connect_usage(set, counter);
	return ACCEL_FROM_NOWHERE;
}

static enum accel_origin connect_context(struct accel_counters *set, struct counter *counter)
{
	const unsigned int number = counter->event.number;
	struct stats *stats = &set->ctx->stats;

	if (stats->is_off) {
		fail(&counter->why, -ENODATA, "the context was made with ACCEL_CTX_NO_COUNTERS");
		return ACCEL_FROM_NOWHERE;
	}
	if (number < KACCEL_STAT_COUNT) {
		counter->word = &stats->values[number];
	} else {
		counter->word = &publisher_of(set->ctx)->stage_ns[number - EVENT_OF_STAGE(0)];
		publisher_of(set->ctx)->timers++;
		set->timers++;
	}
	return ACCEL_FROM_LIBRARY;
}

static int watch_target(const struct target *target, struct accel_watch **watch)
{
	int32_t *pids = calloc(target->root_count, sizeof(*pids));
	struct accel_watch_opts opts = { .size = sizeof(opts) };
	int error;

	if (!pids)
		return -ENOMEM;
	for (unsigned int i = 0; i < target->root_count; i++)
		pids[i] = target->roots[i].id;
	opts.pid = pids[0] ?: ACCEL_WATCH_ALL;
	opts.more_pids = pids + 1;
	opts.more_pid_count = target->root_count - 1;
	error = accel_watch_create(&opts, watch);
	free(pids);
	return error;
}

static bool make_watch(struct accel_counters *set, struct failure *why)
{
	int error;

	if (target_can_overflow(&set->target))
		return fail(
			why, -EINVAL,
			"libaccel counts by context, not by thread or CPU; give the set a context");
	error = watch_target(&set->target, &set->watch);
	set->owns_watch = !error;
	return !error ||
	       fail(why, error, "cannot read the process's /proc/PID/fd: %s; run as its user",
		    strerrordesc_np(-error));
}

/* The module sums its clients, and a watch finds the contexts that could not open the device. */
static enum accel_origin connect_machine(struct accel_counters *set, struct counter *counter)
{
	counter->from_target = true;
	if (set->watch || make_watch(set, &counter->why)) {
		set->origins |= 1U << ACCEL_FROM_LIBRARY;
		want_ticks(set, SAMPLE_TICK_MS);
		fail(&counter->why, -ENODATA,
		     "contexts that cannot open /dev/kaccel are found by searching /proc, which misses short-lived ones");
	} else {
		counter->is_lower_bound = true;
	}
	return ACCEL_FROM_MODULE;
}

static enum accel_origin connect_library(struct accel_counters *set, struct counter *counter)
{
	const struct kaccel_set_add sum = { .source = KACCEL_SOURCE_MACHINE,
					    .config = counter->event.number };

	if (set->ctx)
		return connect_context(set, counter);
	if (set->target.kind == ACCEL_TARGET_MACHINE && sum.config < KACCEL_STAT_COUNT &&
	    target_add(&set->target, set->count, sum, false) > 0)
		return connect_machine(set, counter);
	if (!set->watch && !make_watch(set, &counter->why))
		return ACCEL_FROM_NOWHERE;
	want_ticks(set, SAMPLE_TICK_MS);
	if (sum.config >= KACCEL_STAT_COUNT)
		watch_want_times(set->watch);
	counter->is_lower_bound = watch_searches(set->watch);
	if (set->target.kind == ACCEL_TARGET_MACHINE)
		fail(&counter->why, -EACCES,
		     "contexts that are short-lived or hidden in /proc are missed; exact counts need the kaccel module and CAP_SYS_ADMIN");
	else if (counter->is_lower_bound)
		fail(&counter->why, -ENODATA,
		     "contexts are found by searching /proc, which misses short-lived ones; for exact counts, let accelstat start the program");
	else if (sum.config >= KACCEL_STAT_COUNT)
		fail(&counter->why, -ENODATA,
		     "spans of stages are lost if over 600,000 come in a second");
	return ACCEL_FROM_LIBRARY;
}

static enum accel_origin connect_gpu(struct accel_counters *set, struct counter *counter)
{
	const struct event *event = &counter->event;

	set->gpus = set->gpus ?: gpu_source_create(&counter->why);
	if (!set->gpus || !gpu_source_add(set->gpus, event->gpu, event->number, &counter->why))
		return ACCEL_FROM_NOWHERE;
	counter->is_sampled = gpu_source_is_sampled(set->gpus, event->gpu, event->number);
	if (counter->is_sampled)
		want_ticks(set, SAMPLE_TICK_MS);
	fail(&counter->why, -ENODATA, "NVML refreshes it about every 100 ms; count for longer");
	return ACCEL_FROM_NVML;
}

static enum accel_origin connect_clock(struct accel_counters *set, struct counter *counter)
{
	(void)set;
	(void)counter;
	return ACCEL_FROM_CLOCK;
}

void counter_connect(struct accel_counters *set, struct counter *counter)
{
	static enum accel_origin (*const connect[])(struct accel_counters *, struct counter *) = {
		[FAMILY_PERF] = connect_perf,	[FAMILY_LIBRARY] = connect_library,
		[FAMILY_GPU] = connect_gpu,	[FAMILY_USAGE] = connect_usage,
		[FAMILY_CLOCK] = connect_clock,
	};

	counter->origin = connect[counter->event.family](set, counter);
	set->origins |= 1U << counter->origin;
	if (!counter->origin || !counter->threshold)
		return;
	set->has_thresholds = true;
	if (!counter->source_overflows)
		want_ticks(set, THRESHOLD_TICK_MS);
}
