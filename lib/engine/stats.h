/* SPDX-License-Identifier: MIT */
/* A context's own counters. With the module they are on its statistics page, for it to watch. */
#ifndef LIB_ENGINE_STATS_H
#define LIB_ENGINE_STATS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <uapi/kaccel_stats.h>

#include "lib/base/descriptor.h"

#define MAX_STATS_MIRRORS 8

struct stats {
	_Atomic uint64_t *values; /* KACCEL_STAT_COUNT of them */
	/* More arrays like @values, which get each count too. The observer supplies them. */
	_Atomic uint64_t *mirrors[MAX_STATS_MIRRORS];
	unsigned int mirror_count;
	struct descriptor device; /* our client of the module */
	bool is_off;
};

int stats_init(struct stats *stats);
void stats_destroy(struct stats *stats); /* also of a zeroed struct */
void stats_after_fork(struct stats *stats);

static inline void stats_add(struct stats *stats, enum kaccel_stat which, uint64_t amount)
{
	if (stats->is_off)
		return;
	atomic_fetch_add_explicit(&stats->values[which], amount, memory_order_relaxed);
	for (unsigned int i = 0; i < stats->mirror_count; i++)
		atomic_fetch_add_explicit(&stats->mirrors[i][which], amount, memory_order_relaxed);
}

#endif
