/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_ACCELSTAT_REPORT_H
#define TOOLS_ACCELSTAT_REPORT_H

#include "tally.h"

/* These follow the user's events in each set. */
enum footer_counter {
	FOOTER_ELAPSED,
	FOOTER_USER,
	FOOTER_SYSTEM,
	FOOTER_COUNTERS
};

/* A line of output. With no @event it has only a metric. */
struct row {
	const char *event, *unit;
	bool has_value, is_estimate, is_from_rusage;
	char value[32]; /* or "<not counted>" or "<not supported>" */
	double deviation; /* percent */
	uint64_t running_ns;
	double running_share; /* percent */
	const char *note; /* why it has no value, or is from rusage */
	const char *label; /* of the metric; NULL if there is none */
	double metric;
};

struct report {
	const struct options *options;
	FILE *out;
	const struct format *format;
	double seconds; /* since the start, for an interval */
	bool has_heading;
};

struct format {
	void (*row)(const struct report *report, const struct row *row);
	void (*marker)(const struct report *report, const struct accel_record *marker);
};

/* formats.c */
extern const struct format text_format, csv_format, json_format;

/* The path NULL is standard error. Both die on failure. */
FILE *open_output(const char *path, bool append);
void finish_output(FILE *out, const char *path);

void report_open(struct report *report, const struct options *options);
void report_interval(struct report *report, struct accel_counters *set, const struct tally *tally);
void report_totals(struct report *report, struct accel_counters *set, const struct tally *tally);

#endif
