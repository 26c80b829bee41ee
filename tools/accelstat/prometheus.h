/* SPDX-License-Identifier: MIT */
/* A file in Prometheus's text format, for node_exporter's textfile collector. */
#ifndef TOOLS_ACCELSTAT_PROMETHEUS_H
#define TOOLS_ACCELSTAT_PROMETHEUS_H

#include "accelstat.h"

struct exported {
	const struct options *options;
	struct accel_counters *set;
	const struct accel_count *counts; /* of @set, since counting began */
	const struct activity *first, *latest; /* readings of the watch */
};

/* Replaces the file atomically. On failure it complains, and leaves the old one. */
bool prometheus_write(const struct exported *exported);

#endif
