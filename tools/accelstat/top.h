/* SPDX-License-Identifier: MIT */
/* What accelstat top knows after an update. */
#ifndef TOOLS_ACCELSTAT_TOP_H
#define TOOLS_ACCELSTAT_TOP_H

#include "clients.h"

#define MAX_GPUS 16

enum gpu_figure {
	GPU_BUSY_PERCENT,
	GPU_WATTS,
	GPU_MEMORY_BYTES,
	GPU_FIGURES
};

struct top {
	struct clients clients;
	struct accel_counters *set;
	unsigned int gpu_count;
	double gpus[MAX_GPUS][GPU_FIGURES]; /* NaN if unknown */
};

/* top_json.c: prints one object, on one line. */
void print_top_json(FILE *out, const struct top *top);

#endif
