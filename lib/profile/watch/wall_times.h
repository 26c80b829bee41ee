/* SPDX-License-Identifier: MIT */
/*
 * The wall-clock time of each stage, over all the processes that a watch covers. Their own totals
 * cannot be added, since they work at the same time. So the watcher merges their spans.
 */
#ifndef LIB_PROFILE_WATCH_WALL_TIMES_H
#define LIB_PROFILE_WATCH_WALL_TIMES_H

#include "lib/base/array.h"
#include "lib/profile/watch/area.h"

/* Several programs may each name their own. */
#define MAX_WATCHED_STAGES (4 * ACCEL_MAX_STAGES)

struct wall_time {
	uint64_t ns;
	struct coverage coverage;
	struct span *spans; /* of @coverage; allocated with the first */
	char name[ACCEL_MAX_STAGE_NAME + 1]; /* of a program's stage */
};

/* Start from zeros. */
struct wall_times {
	struct wall_time library[STAGE_COUNT];
	struct wall_time named[MAX_WATCHED_STAGES];
	unsigned int named_count;
	uint64_t lost; /* spans; if any, the times are lower bounds */

	ARRAY_OF(struct stage_span) pending;
};

/* They take one span, or those of @area from number *@next on. Spans count once merged. */
void wall_times_add(struct wall_times *times, const struct stage_span *span);
void wall_times_collect(struct wall_times *times, struct area *area, uint64_t *next);
void wall_times_merge(struct wall_times *times);
void wall_times_free(struct wall_times *times);

#endif
