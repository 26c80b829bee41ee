/* SPDX-License-Identifier: MIT */
/* A context's own counters. With the module they are on its statistics page, for it to watch. */
#ifndef LIB_ENGINE_STATS_H
#define LIB_ENGINE_STATS_H

#include <stdatomic.h>
#include <stdint.h>
#include <uapi/kaccel_stats.h>

#include "lib/profile/watch/publisher.h"

struct stats {
	struct publisher publisher; /* gets a copy of each count */
	_Atomic uint64_t *values; /* KACCEL_STAT_COUNT of them */
	int device; /* our client of the module, or why there is none as a negative errno */
	bool is_off;
};

int stats_init(struct stats *stats);
void stats_destroy(struct stats *stats); /* also of a zeroed struct */
void stats_after_fork(struct stats *stats);

static inline bool stats_is_outsider(const struct stats *stats)
{
	return stats->device < 0;
}

static inline void stats_add(struct stats *stats, enum kaccel_stat which, uint64_t amount)
{
	if (stats->is_off)
		return;
	atomic_fetch_add_explicit(&stats->values[which], amount, memory_order_relaxed);
	publisher_count(&stats->publisher, which, amount);
	if (stats_is_outsider(stats))
		publisher_count(&stats->publisher, TOTAL_OUTSIDE(which), amount);
}

#endif
