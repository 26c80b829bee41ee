/* SPDX-License-Identifier: MIT */
/*
 * A hybrid CPU has a PMU for each kind of core, and an event counts only on the cores of its PMU.
 * So a generic hardware event is opened once for each PMU, as perf does.
 */
#ifndef LIB_PROFILE_COUNTERS_CORE_PMUS_H
#define LIB_PROFILE_COUNTERS_CORE_PMUS_H

#include <stdbool.h>
#include <stdint.h>

#define PMU_FOLDER "/sys/bus/event_source/devices"
#define MAX_CORE_PMUS 4

struct core_pmus {
	bool is_known;
	unsigned int count; /* 0 unless the CPU is hybrid */
	uint32_t types[MAX_CORE_PMUS];
};

void core_pmus_find(const char *folder, struct core_pmus *pmus);

#endif
