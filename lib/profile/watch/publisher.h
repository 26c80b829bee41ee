/* SPDX-License-Identifier: MIT */
/* The watched side: it writes counts and records to the areas that watchers map. */
#ifndef LIB_PROFILE_WATCH_PUBLISHER_H
#define LIB_PROFILE_WATCH_PUBLISHER_H

#include "lib/engine/stats.h"
#include "lib/profile/watch/area.h"

struct publisher {
	unsigned int count;
	struct area_file files[1 + AREA_MAX_INHERITED];
	bool has_own; /* the last of @files is this publisher's own */
	_Atomic unsigned int timers; /* how many counters of counter sets read @stage_ns */
	_Atomic uint64_t watchers_checked_at;

	/* The rest is only for a context. */
	unsigned int store_count; /* 0 with ACCEL_CTX_NO_COUNTERS */
	struct shared_totals *stores[1 + AREA_MAX_INHERITED]; /* the context's own comes first */
	struct shared_totals unshared; /* its own, if it has no area */
	_Atomic uint64_t stage_ns[STAGE_COUNT];
	struct stages stages; /* under the scheduler's lock */
};

/* Opens the inherited areas and creates one of its own. It does without any that it cannot have. */
void publisher_open(struct publisher *publisher);
void publisher_renew(struct publisher *publisher); /* in a child of fork() */

/* For any thread. It fills in the process and the thread of @record. @span may be NULL. */
void publisher_write(struct publisher *publisher, struct accel_record record,
		     const struct stage_span *span);

static inline bool publisher_wants_times(const struct publisher *publisher)
{
	for (unsigned int i = 0; i < publisher->count; i++)
		if (area_wants(publisher->files[i].area, DETAIL_TIMES))
			return true;
	return atomic_load_explicit(&publisher->timers, memory_order_relaxed);
}

/* For a context. They point @stats at the areas, and back. */
void publisher_init(struct publisher *publisher, struct stats *stats);
void publisher_destroy(struct publisher *publisher, struct stats *stats);
void publisher_after_fork(struct publisher *publisher, struct stats *stats);

/* Under the scheduler's lock. As publisher_write(), and also counts @span in @stage_ns. */
void publisher_record(struct publisher *publisher, struct accel_record record,
		      const struct stage_span *span);

#endif
