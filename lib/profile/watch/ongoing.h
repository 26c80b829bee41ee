/* SPDX-License-Identifier: MIT */
/*
 * A program writes a span when it ends, so one that is stuck in a job or in a wait writes none. The
 * watcher therefore adds spans of its own for what has not ended between two looks at an area. They
 * merge with the program's span if that comes, and so nothing is counted twice.
 */
#ifndef LIB_PROFILE_WATCH_ONGOING_H
#define LIB_PROFILE_WATCH_ONGOING_H

#include "lib/profile/watch/area.h"

/* What the watcher last saw in the area of one process. Start from zeros. */
struct ongoing {
	uint64_t submitted, submitted_by; /* that many jobs, by that time */
	struct {
		uint64_t stamp, seen_at; /* when that stamp was first seen */
	} waits[AREA_WAITS];
};

#define MAX_ONGOING_SPANS (1 + AREA_WAITS)

/* Returns the number of @spans. They hold only if the process is still alive afterwards. */
unsigned int ongoing_look(struct ongoing *ongoing, const struct area *area,
			  struct stage_span spans[MAX_ONGOING_SPANS]);

#endif
