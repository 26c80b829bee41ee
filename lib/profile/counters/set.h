/* SPDX-License-Identifier: MIT */
/*
 * Every source gives a running total that is never zeroed. Stopping, resetting and writing only
 * move baselines, which is why no event is lost to them.
 */
#ifndef LIB_PROFILE_COUNTERS_SET_H
#define LIB_PROFILE_COUNTERS_SET_H

#include <pthread.h>
#include <stdatomic.h>

#include "lib/base/event_fd.h"
#include "lib/base/failure.h"
#include "lib/profile/counters/event.h"
#include "lib/profile/counters/target.h"

struct counter {
	enum accel_origin origin;
	const _Atomic uint64_t *word; /* if it is a context's */
	bool from_target, source_overflows, is_peak, is_sampled, is_stand_in;
	bool in_group, is_lower_bound;
	bool is_unscaled; /* it also stops while its task is on another kind of core */
	bool saw_no_context; /* so its value is "not counted", and not 0 */

	struct reading raw; /* the source's, at the last sample */
	uint64_t from_non_clients; /* the part of @raw from contexts unknown to the module */
	struct reading while_stopped; /* the part of @raw that accrued while stopped */
	struct reading total; /* @raw minus @while_stopped */
	struct reading zero; /* @total at the last reset */
	uint64_t written; /* the value that it was reset to; for a peak, the highest since */

	uint64_t threshold, preset;
	uint64_t raised; /* unless @source_overflows */
	uint64_t lost, lost_in_source;

	struct event event;
	struct failure why;
	char name[ACCEL_MAX_EVENT_NAME + sizeof(":u")];
};

struct accel_counters {
	pthread_mutex_t lock;
	int cancel_state; /* of the thread that has the lock */
	unsigned int generation; /* of fork() */
	unsigned int origins; /* a bit for each that is in use */
	bool running, has_started;
	bool has_open_group; /* the last counter is in a group, which the next may join */
	unsigned int count;

	struct accel_ctx *ctx;
	unsigned int timers; /* how much this set has added to the publisher's @timers */
	struct accel_watch *watch;
	bool owns_watch;
	struct target target;
	struct gpu_source *gpus;
	uint64_t usage[USAGE_FIGURES];

	/* A thread checks thresholds, and polls the sources that must be read often. */
	bool has_thresholds, has_ticker, closing;
	int tick_ms; /* 0 if it waits only for the source's interrupts */
	pthread_t ticker;
	struct descriptor wake_event, overflow_event;
	unsigned int first_overflow, overflow_count;
	struct accel_overflow overflows[ACCEL_OVERFLOW_QUEUE];

	struct counter counters[ACCEL_MAX_COUNTERS];
};

#define for_each_counter(counter, set)                                                            \
	for (struct counter *counter = (set)->counters; counter < (set)->counters + (set)->count; \
	     counter++)

/* set.c. Returns -ECHILD, unlocked, in a child of fork(). */
int set_lock(struct accel_counters *set);
int set_unlock(struct accel_counters *set, int result); /* returns @result */

/* The rest run under the lock. */

/* origin.c: finds the best source for a counter, or says why there is none. */
void counter_connect(struct accel_counters *set, struct counter *counter);

/* read.c: updates each counter's total. Periodic polls (@is_tick) skip the slow sources. */
int set_sample(struct accel_counters *set, bool is_tick);

/* ticker.c */
int ticker_start(struct accel_counters *set);
void ticker_stop(struct accel_counters *set); /* not locked */
int overflows_collect(struct accel_counters *set);

#endif
