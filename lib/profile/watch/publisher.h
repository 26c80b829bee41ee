/* SPDX-License-Identifier: MIT */
/* The watched side: the areas that a context tells what it does. */
#ifndef LIB_PROFILE_WATCH_PUBLISHER_H
#define LIB_PROFILE_WATCH_PUBLISHER_H

#include "lib/profile/watch/area.h"

struct publisher {
	unsigned int count;
	struct area_file files[1 + AREA_MAX_HANDED_DOWN];
	bool has_own; /* the last of @files */
	_Atomic unsigned int timers; /* counter sets on this context that want the next member */
	_Atomic uint64_t stage_ns[STAGE_COUNT];

	/* Under the scheduler's lock. */
	uint64_t reviewed_at;
	struct stages stages;
};

/* A context that can have no area works all the same, unseen. */
void publisher_init(struct publisher *publisher, bool is_outsider);
void publisher_destroy(struct publisher *publisher);
void publisher_after_fork(struct publisher *publisher, bool is_outsider);

static inline void publisher_count(struct publisher *publisher, unsigned int total, uint64_t amount)
{
	for (unsigned int i = 0; i < publisher->count; i++)
		atomic_fetch_add_explicit(&publisher->files[i].area->totals[total], amount,
					  memory_order_relaxed);
}

static inline bool publisher_wants_times(const struct publisher *publisher)
{
	for (unsigned int i = 0; i < publisher->count; i++)
		if (area_wants(publisher->files[i].area, INTEREST_TIMES))
			return true;
	return atomic_load_explicit(&publisher->timers, memory_order_relaxed);
}

/* Locked. It fills in the process and the thread. */
void publisher_record(struct publisher *publisher, struct accel_record record);

#endif
