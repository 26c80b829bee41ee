/* SPDX-License-Identifier: MIT */
/* The watched side: the areas that a context tells what it does. */
#ifndef LIB_PROFILE_WATCH_AUDIENCE_H
#define LIB_PROFILE_WATCH_AUDIENCE_H

#include "lib/profile/watch/area.h"

struct audience {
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
void audience_init(struct audience *audience, bool is_outsider);
void audience_destroy(struct audience *audience);
void audience_after_fork(struct audience *audience, bool is_outsider);

static inline void audience_count(struct audience *audience, unsigned int total, uint64_t amount)
{
	for (unsigned int i = 0; i < audience->count; i++)
		atomic_fetch_add_explicit(&audience->files[i].area->totals[total], amount,
					  memory_order_relaxed);
}

static inline bool audience_wants_times(const struct audience *audience)
{
	for (unsigned int i = 0; i < audience->count; i++)
		if (area_wants(audience->files[i].area, INTEREST_TIMES))
			return true;
	return atomic_load_explicit(&audience->timers, memory_order_relaxed);
}

/* Locked. It fills in the process and the thread. */
void audience_tell(struct audience *audience, struct accel_record record);

#endif
