/* SPDX-License-Identifier: MIT */
/* A perf event counts one thread or one CPU, so a target is the sum of several such parts. */
#ifndef LIB_PROFILE_COUNTERS_TARGET_H
#define LIB_PROFILE_COUNTERS_TARGET_H

#include <accel/counters.h>

#include "lib/profile/counters/core_pmus.h"
#include "lib/profile/counters/reading.h"
#include "lib/profile/counters/source.h"
#include "lib/profile/counters/usage.h"

struct target_part {
	int pid, cpu;
	struct counter_source *source; /* made with the first event */
	unsigned int count;
	/* The set's index for each of the source's. It repeats for each PMU of a hybrid CPU. */
	uint8_t counters[ACCEL_MAX_COUNTERS];
	struct perf_counter *leaders[MAX_CORE_PMUS]; /* of the latest group, on each PMU */
};

/* A task or a CPU that was asked for. Only ACCEL_TARGET_PROCESS can have several. */
struct target_root {
	int id;
	uint64_t usage[USAGE_FIGURES];
};

struct target {
	enum accel_target kind;
	unsigned int root_count;
	struct target_root *roots;
	bool use_module;
	struct core_pmus pmus;
	unsigned int count;
	struct target_part *parts; /* made with the first event */
};

int target_init(struct target *target, const struct accel_counters_opts *opts);

/*
 * Adds @event as @counter of the set, and returns ACCEL_FROM_MODULE, ACCEL_FROM_PERF or an error.
 * After an error, some parts may still have the event.
 */
int target_add(struct target *target, unsigned int counter, struct kaccel_set_add event,
	       bool in_group);
void target_start_group(struct target *target);
void target_destroy(struct target *target);
int target_switch(struct target *target, bool on);

/* Whether @event is opened once for each PMU of a hybrid CPU. */
bool target_splits(struct target *target, const struct kaccel_set_add *event);

/* Whether @event follows a task on only one of the kinds of core that it may run on. */
bool target_misses_cores(struct target *target, const struct kaccel_set_add *event);

/* Sums the figures of rusage or /proc. Returns false if none of the roots could be read. */
bool target_read_usage(struct target *target, uint64_t figures[USAGE_FIGURES]);

/* Whether the kernel can raise overflows: only for a single part, with no children. */
static inline bool target_can_overflow(const struct target *target)
{
	return target->kind == ACCEL_TARGET_THREAD || target->kind == ACCEL_TARGET_CPU;
}

#endif
