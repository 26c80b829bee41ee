/* SPDX-License-Identifier: MIT */
/* Times and faults from rusage and /proc, which need no permission from perf. */
#ifndef LIB_PROFILE_COUNTERS_USAGE_H
#define LIB_PROFILE_COUNTERS_USAGE_H

#include <accel/counters.h>

enum usage_figure {
	USAGE_NONE,
	USAGE_CPU_NS,
	USAGE_USER_NS,
	USAGE_SYSTEM_NS,
	USAGE_FAULTS,
	USAGE_MINOR_FAULTS,
	USAGE_MAJOR_FAULTS,
	USAGE_FIGURES
};

/* Raises @figures to what they are now. If the target is gone it leaves them, and returns false. */
bool usage_update(enum accel_target target, int id, uint64_t figures[USAGE_FIGURES]);

#endif
