/* SPDX-License-Identifier: MIT */
/* A perf event counts one thread or one CPU. A target is several such legs, which are summed. */
#ifndef LIB_PROFILE_COUNTERS_LEGS_H
#define LIB_PROFILE_COUNTERS_LEGS_H

#include <accel/counters.h>

#include "lib/profile/counters/reading.h"
#include "lib/profile/counters/source.h"

struct leg {
	int pid, cpu;
	struct counter_source *source; /* made with the first event */
	unsigned int count;
	uint8_t counters[ACCEL_MAX_COUNTERS]; /* the set's index for each of the source's */
};

struct legs {
	enum accel_target target;
	int id;
	bool use_module;
	unsigned int count;
	struct leg *list; /* made with the first event */
};

/*
 * Adds @event as @counter of the set, and returns ACCEL_FROM_MODULE, ACCEL_FROM_PERF or an error.
 * After an error, some legs may count it all the same.
 */
int legs_add(struct legs *legs, unsigned int counter, struct kaccel_set_add event);
void legs_destroy(struct legs *legs);
int legs_switch(struct legs *legs, bool on);

/* Whether a threshold can be left to the source: no sum, and no children. */
static inline bool legs_can_overflow(const struct legs *legs)
{
	return legs->target == ACCEL_TARGET_THREAD || legs->target == ACCEL_TARGET_CPU;
}

#endif
