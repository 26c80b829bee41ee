/* SPDX-License-Identifier: MIT */
/*
 * A source counts events, each through the module if the module accepts it, and otherwise through
 * perf_event_open(). Both use the structs of <uapi/kaccel.h>, with the meanings given there. Its
 * totals are never reset. Only one thread may use it at a time.
 */
#ifndef LIB_PROFILE_COUNTERS_SOURCE_H
#define LIB_PROFILE_COUNTERS_SOURCE_H

#include <stdbool.h>

#include <uapi/kaccel.h>

struct counter_source;
struct perf_counter;

/* @device is a client of the module, needed only during this call; negative if there is none. */
int source_create(int device, struct counter_source **source);
void source_destroy(struct counter_source *source);

/*
 * Returns the counter's index, from 0, and leaves the source as it was on failure. @event's size
 * need not be set. Statistics are the module's alone: without it they give -ENODEV.
 * With KACCEL_PERF_FROM_EXEC, start the source before the exec and do not stop it until after.
 */
int source_add(struct counter_source *source, const struct kaccel_set_add *event);

/*
 * The same for a member of the group that *@leader leads. If that is NULL, the new counter becomes
 * the leader. The module has no groups, so this always uses perf_event_open().
 */
int source_add_to_group(struct counter_source *source, const struct kaccel_set_add *event,
			struct perf_counter **leader);

bool source_uses_module(const struct counter_source *source, unsigned int index);

int source_start(struct counter_source *source);
int source_stop(struct counter_source *source);

/* Fills in a value for each counter. */
int source_read(struct counter_source *source, struct kaccel_value *values);

/* Becomes readable when there may be overflows. It is edge-triggered, so take all of them. */
int source_fd(const struct counter_source *source);

/*
 * Takes up to @max overflows without blocking, and returns how many. Those that did not come
 * through the module have no thread or address, and the time at which they were taken.
 */
int source_take_overflows(struct counter_source *source, struct kaccel_overflow *overflows,
			  unsigned int max);

#endif
