/* SPDX-License-Identifier: MIT */
/* A perf event counts one thread or one CPU, so a target is the sum of several such parts. */
#ifndef LIB_PROFILE_COUNTERS_TARGET_H
#define LIB_PROFILE_COUNTERS_TARGET_H

#include <accel/counters.h>

#include "lib/profile/counters/reading.h"
#include "lib/profile/counters/source.h"

struct target_part {
	int pid, cpu;
	struct counter_source *source; /* made with the first event */
	unsigned int count;
	uint8_t counters[ACCEL_MAX_COUNTERS]; /* the set's index for each of the source's */
};

struct target {
	enum accel_target kind;
	int id;
	bool use_module;
	unsigned int count;
	struct target_part *parts; /* made with the first event */
};

/*
 * Adds @event as @counter of the set, and returns ACCEL_FROM_MODULE, ACCEL_FROM_PERF or an error.
 * After an error, some parts may still have the event.
 */
int target_add(struct target *target, unsigned int counter, struct kaccel_set_add event);
void target_destroy(struct target *target);
int target_switch(struct target *target, bool on);

/* Whether the kernel can raise overflows: only for a single part, with no children. */
static inline bool target_can_overflow(const struct target *target)
{
	return target->kind == ACCEL_TARGET_THREAD || target->kind == ACCEL_TARGET_CPU;
}

#endif
