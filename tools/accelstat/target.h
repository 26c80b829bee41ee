/* SPDX-License-Identifier: MIT */
/* The watch and the counter set that the options ask for. These die on failure. */
#ifndef TOOLS_ACCELSTAT_TARGET_H
#define TOOLS_ACCELSTAT_TARGET_H

#include <sys/types.h>

#include "accelstat.h"

/* Returns NULL if the process is not ours to look at, and the options can do without. */
struct accel_watch *open_watch(const struct options *options);

/* The user's events come first, then those of enum footer_counter. */
struct accel_counters *open_set(const struct options *options, struct accel_watch *watch,
				pid_t command);

#endif
