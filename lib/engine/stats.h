/* SPDX-License-Identifier: MIT */
/*
 * A context's own counters.
 *
 * Without the module they have one store: the context's area, which watchers map. Two cases need a
 * copy, because no one piece of memory can reach every reader:
 *
 * The module reads only its own statistics page. A watcher cannot map that page, since opening the
 * device through /proc makes a new client. So a client of the module counts in both.
 *
 * A command's processes may end before their watcher finds their areas, which end with them. So
 * each also adds to an area that it inherited from the watcher.
 */
#ifndef LIB_ENGINE_STATS_H
#define LIB_ENGINE_STATS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <uapi/kaccel_stats.h>

#include "lib/base/descriptor.h"

#define MAX_STATS_COPIES 4

struct stats {
	_Atomic uint64_t *values; /* KACCEL_STAT_COUNT of them: @page, an area's or @unshared */
	_Atomic uint64_t *copies[MAX_STATS_COPIES];
	unsigned int copy_count;
	_Atomic uint64_t *page; /* the module's, or NULL */
	struct descriptor device; /* our client of the module */
	bool is_off;
	_Atomic uint64_t unshared[KACCEL_STAT_COUNT];
};

void stats_init(struct stats *stats);
void stats_destroy(struct stats *stats); /* also of a zeroed struct */
void stats_after_fork(struct stats *stats);

/* Counts in @store too, from now on. Call it before anything is counted. */
void stats_share(struct stats *stats, _Atomic uint64_t *store);
void stats_unshare(struct stats *stats);

static inline void stats_add(struct stats *stats, enum kaccel_stat which, uint64_t amount)
{
	if (stats->is_off)
		return;
	atomic_fetch_add_explicit(&stats->values[which], amount, memory_order_relaxed);
	for (unsigned int i = 0; i < stats->copy_count; i++)
		atomic_fetch_add_explicit(&stats->copies[i][which], amount, memory_order_relaxed);
}

#endif
