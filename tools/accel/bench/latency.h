/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_ACCEL_BENCH_LATENCY_H
#define TOOLS_ACCEL_BENCH_LATENCY_H

#include <jansson.h>

#include "bench/operation.h"

/* Times small calls on @ctx under each kind of load, and adds to @points or prints a table. */
void time_latency(void *inputs, struct accel_ctx *ctx, const char *backend,
		  const struct list *sizes, double seconds, json_t *points);

#endif
