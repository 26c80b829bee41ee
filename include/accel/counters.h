/* SPDX-License-Identifier: MIT */
/*
 * Counter sets: perf events, libaccel's counters, GPU counters and elapsed time, read together.
 * A set belongs to the process that made it. A child of fork() may destroy it, and gets -ECHILD
 * from the calls that count.
 */
#ifndef ACCEL_COUNTERS_H
#define ACCEL_COUNTERS_H

#include <accel/watch.h>

#define ACCEL_MAX_COUNTERS 128
#define ACCEL_MAX_EVENT_NAME 127
#define ACCEL_OVERFLOW_QUEUE 256

/* The value of a count that is unavailable or was not counted. */
#define ACCEL_NO_COUNT UINT64_MAX

struct accel_counters;

enum accel_target {
	ACCEL_TARGET_THREAD, /* @id, or with 0 the caller */
	ACCEL_TARGET_PROCESS, /* @id, or with 0 this one; and the children that it has from now on
			       */
	/* Child @id from its exec on. Start before that, and stop before reaping the child. */
	ACCEL_TARGET_COMMAND,
	ACCEL_TARGET_CPU, /* number @id */
	ACCEL_TARGET_MACHINE,
};

/* Always use perf_event_open(). A thread can then read its own hardware events with rdpmc. */
#define ACCEL_COUNTERS_NO_MODULE (1U << 0)

struct accel_counters_opts {
	size_t size;
	uint32_t target; /* enum accel_target */
	int32_t id;
	/*
	 * The context or watch that libaccel's counters are read from; it must outlive the set.
	 * With neither, a set for a process, a command or the machine creates its own watch.
	 */
	struct accel_ctx *ctx;
	struct accel_watch *watch;
	uint64_t flags;
	const int32_t *more_pids; /* with ACCEL_TARGET_PROCESS, others to count as well as @id */
	size_t more_pid_count;
};

/* @opts may be NULL. Returns -ESRCH for no such task, and -ENODEV for no such CPU. */
ACCEL_API ACCEL_MUST_CHECK int accel_counters_create(const struct accel_counters_opts *opts,
						     struct accel_counters **set);

/* NULL is allowed. */
ACCEL_API void accel_counters_destroy(struct accel_counters *set);

/*
 * The perf events of a group are put on the CPU's counters together, so their ratios are exact even
 * when multiplexed. A group's first event has the first flag, and those after it the second. They
 * can have no threshold. Other counters never stop counting, and so are unaffected.
 */
#define ACCEL_EVENT_STARTS_GROUP (1U << 0)
#define ACCEL_EVENT_JOINS_GROUP (1U << 1)

struct accel_event_opts {
	size_t size;
	uint64_t threshold; /* events between overflows, below 2^63; 0 for no overflows */
	uint64_t preset; /* events to the first overflow; 0 for @threshold */
	uint64_t flags;
};

/*
 * Adds a counter before the first start, and returns its index, from 0. @opts may be NULL. Names:
 *  - perf's generic ones, rNNNN, and libpfm4's; ":u" or ":k" keeps to the user or kernel domain
 *  - "accel/verify_signatures/"
 *  - "gpu/energy/" for all GPUs, and "gpu0/energy/" for one
 *  - "duration_time", "user_time" and "system_time"
 *
 * An event that cannot be counted here is added all the same, and accel_counters_describe() says
 * why. Returns -ENOENT for an unknown name, -ELIBACC for one that only libpfm4 could know if that
 * is missing, -EBUSY after a start, and -ENOSPC if the set is full.
 */
ACCEL_API ACCEL_MUST_CHECK int accel_counters_add(struct accel_counters *set, const char *name,
						  const struct accel_event_opts *opts);

enum accel_origin {
	ACCEL_FROM_NOWHERE,
	ACCEL_FROM_MODULE,
	ACCEL_FROM_PERF,
	ACCEL_FROM_USAGE, /* rusage or /proc */
	ACCEL_FROM_LIBRARY,
	ACCEL_FROM_NVML,
	ACCEL_FROM_CLOCK,
};

/* The strings are valid until the set is destroyed. */
struct accel_counter_info {
	size_t size;
	const char *name; /* as it was added, and ":u" if the kernel's domain was refused */
	const char *unit; /* "ns", "bytes", "mJ" or "" */
	/* Why it is unavailable, is from rusage, is a lower bound or may not be counted; or "". */
	const char *why;
	uint64_t lost_overflows; /* dropped because the queue of overflows was full */
	uint32_t origin; /* enum accel_origin */
	bool is_stand_in; /* perf or the module was refused, so it is from rusage or /proc */
	bool is_peak; /* the highest level seen since the reset, not a total */
	/*
	 * Contexts are found by searching, which can miss short-lived ones; or spans were lost; or
	 * it counts on only one kind of a hybrid CPU's cores.
	 */
	bool is_lower_bound;
};

/* Returns -ENOENT past the last counter. */
ACCEL_API int accel_counters_describe(struct accel_counters *set, unsigned int index,
				      struct accel_counter_info *info);

enum accel_count_state {
	ACCEL_NOT_COUNTED, /* it has had no chance to count */
	ACCEL_UNAVAILABLE,
	ACCEL_EXACT,
	ACCEL_ESTIMATE, /* sampled, or scaled from @running_ns to @enabled_ns */
};

struct accel_count {
	uint64_t value; /* ACCEL_NO_COUNT in the first two states */
	uint64_t enabled_ns, running_ns; /* of perf events and GPU counters; else 0 */
	uint32_t state; /* enum accel_count_state */
	uint32_t reserved;
};

/* Counting resumes from where it stopped. -EALREADY: it was already started, or stopped. */
ACCEL_API int accel_counters_start(struct accel_counters *set);
ACCEL_API int accel_counters_stop(struct accel_counters *set);

/*
 * The next three take an array with room for @length counters, and return -EMSGSIZE if the set has
 * more. They work on a running set and on a stopped one.
 */
ACCEL_API int accel_counters_read(struct accel_counters *set, struct accel_count *counts,
				  unsigned int length);

/* Adds the counts to @totals (zero them first), and resets the counters. No event is lost. */
ACCEL_API int accel_counters_accumulate(struct accel_counters *set, struct accel_count *totals,
					unsigned int length);

/* Sets the counters to @values. Like a reset, it does not move the next overflow. */
ACCEL_API int accel_counters_write(struct accel_counters *set, const uint64_t *values,
				   unsigned int length);

ACCEL_API int accel_counters_reset(struct accel_counters *set);

struct accel_overflow {
	uint64_t time_ns; /* CLOCK_MONOTONIC */
	uint64_t ip; /* where the thread was, if the module saw it in user mode; else 0 */
	uint32_t index; /* of the counter */
	uint32_t tid; /* if the module saw it; else 0 */
};

/*
 * Readable while an overflow waits. Do not read or close it. A thread's or a CPU's perf events
 * overflow by interrupt, and the others are looked at every 10 ms.
 */
ACCEL_API int accel_counters_fd(const struct accel_counters *set);

/* Takes up to @max overflows without blocking, and returns how many. */
ACCEL_API int accel_counters_take_overflows(struct accel_counters *set,
					    struct accel_overflow *overflows, unsigned int max);

/* A derived metric is @factor * @numerator / @denominator, which are names of events. */
struct accel_metric {
	const char *name;
	const char *label; /* to follow the number in a report */
	const char *numerator;
	const char *denominator; /* NULL: the numerator's own enabled time */
	double factor;
};

/* Metric @index, from 0. NULL past the last. The macro is its name in release 0.1. */
ACCEL_API const struct accel_metric *accel_metric_at(unsigned int index);
#define accel_metric(index) accel_metric_at(index)

/*
 * Works out the metric called @name from @counts, which has one for each counter of @set. Returns
 * ACCEL_EXACT or ACCEL_ESTIMATE; -ENOENT for an unknown name; -ENODATA if an input is not in the
 * set or has no value, or the denominator is 0.
 */
ACCEL_API int accel_counters_derive(struct accel_counters *set, const struct accel_count *counts,
				    const char *name, double *value);

typedef void (*accel_event_fn)(void *arg, const char *name, const char *help);

/* Calls @fn for each event that is known by name, whether or not it can be counted here. */
ACCEL_API void accel_list_events(accel_event_fn fn, void *arg);

/* The same for this CPU's own events. Returns -ELIBACC without libpfm4. */
ACCEL_API int accel_list_native_events(accel_event_fn fn, void *arg);

#endif
