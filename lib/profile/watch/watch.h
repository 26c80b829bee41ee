/* SPDX-License-Identifier: MIT */
#ifndef LIB_PROFILE_WATCH_WATCH_H
#define LIB_PROFILE_WATCH_WATCH_H

#include "lib/profile/watch/area.h"

/* From now on, the contexts time their stages. */
void watch_want_times(struct accel_watch *watch);

/* The sums over every context that has been seen. It searches for more if due, or if told to. */
void watch_totals(struct accel_watch *watch, bool search_now, uint64_t totals[AREA_TOTALS]);

#endif
