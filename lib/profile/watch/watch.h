/* SPDX-License-Identifier: MIT */
#ifndef LIB_PROFILE_WATCH_WATCH_H
#define LIB_PROFILE_WATCH_WATCH_H

#include "lib/profile/watch/area.h"

/* The sums over every context that a watch has seen. */
struct watch_sample {
	uint64_t contexts[CLIENT_KINDS];
	uint64_t counts[CLIENT_KINDS][KACCEL_STAT_COUNT];
	uint64_t stage_ns[STAGE_COUNT];
	bool lost_spans; /* so @stage_ns are lower bounds */
};

/* From now on, the contexts time their stages. */
void watch_want_times(struct accel_watch *watch);

/* Whether it finds its contexts by searching /proc, and so can miss short-lived ones. */
bool watch_searches(const struct accel_watch *watch);

/* It searches for more contexts if that is due, or if told to. */
void watch_sample(struct accel_watch *watch, bool search_now, struct watch_sample *sample);

#endif
