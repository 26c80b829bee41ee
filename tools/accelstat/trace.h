/* SPDX-License-Identifier: MIT */
/* A timeline in the Trace Event format, which Perfetto and chrome://tracing open. */
#ifndef TOOLS_ACCELSTAT_TRACE_H
#define TOOLS_ACCELSTAT_TRACE_H

#include "accelstat.h"

struct trace {
	const char *path;
	FILE *out;
	uint64_t origin_ns, events;
	json_t *named; /* the set of processes whose names have been written */
};

void trace_open(struct trace *trace, const char *path);
void trace_add(struct trace *trace, const struct accel_record *record);
void trace_close(struct trace *trace);

#endif
