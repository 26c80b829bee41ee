/* SPDX-License-Identifier: MIT */
/* One counter through perf_event_open(), made to behave as the module's do. */
#ifndef LIB_PROFILE_COUNTERS_PERF_COUNTER_H
#define LIB_PROFILE_COUNTERS_PERF_COUNTER_H

#include <stdbool.h>

#include <uapi/kaccel.h>

struct perf_counter;

/*
 * It starts stopped. With a @leader it joins that one's group, and starts and stops with it. On
 * failure *@counter is NULL, which close allows.
 */
int perf_counter_open(const struct kaccel_set_add *event, const struct perf_counter *leader,
		      struct perf_counter **counter);
void perf_counter_close(struct perf_counter *counter);

int perf_counter_switch(struct perf_counter *counter, bool on);
int perf_counter_read(struct perf_counter *counter, struct kaccel_value *value);

/* The descriptor that an overflow wakes. Only for a counter with a threshold. */
int perf_counter_wakeup_fd(const struct perf_counter *counter);

/* Takes up to @max overflows, and returns how many. */
int perf_counter_take(struct perf_counter *counter, unsigned int max);

#endif
