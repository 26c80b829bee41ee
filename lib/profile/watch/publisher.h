/* SPDX-License-Identifier: MIT */
/* The watched side: it writes a context's counts and records to the areas that watchers map. */
#ifndef LIB_PROFILE_WATCH_PUBLISHER_H
#define LIB_PROFILE_WATCH_PUBLISHER_H

#include "lib/engine/stats.h"
#include "lib/profile/watch/area.h"

struct publisher {
	unsigned int count;
	struct area_file files[1 + AREA_MAX_INHERITED];
	bool has_own; /* the last of @files is the context's own */
	_Atomic unsigned int timers; /* how many counters of counter sets read @stage_ns */
	_Atomic uint64_t stage_ns[STAGE_COUNT];

	/* Under the scheduler's lock. */
	uint64_t watchers_checked_at;
	struct stages stages;
};

/* Makes the areas mirrors of @stats. A context that can have no area still works, unwatched. */
void publisher_init(struct publisher *publisher, struct stats *stats);
void publisher_destroy(struct publisher *publisher, struct stats *stats);
void publisher_after_fork(struct publisher *publisher, struct stats *stats);

static inline bool publisher_wants_times(const struct publisher *publisher)
{
	for (unsigned int i = 0; i < publisher->count; i++)
		if (area_wants(publisher->files[i].area, DETAIL_TIMES))
			return true;
	return atomic_load_explicit(&publisher->timers, memory_order_relaxed);
}

/* Locked. It fills in the process and the thread. */
void publisher_record(struct publisher *publisher, struct accel_record record);

#endif
