/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_ACCELSTAT_REPORT_H
#define TOOLS_ACCELSTAT_REPORT_H

#include "tally.h"

enum completeness {
	COMPLETE,
	LOWER_BOUND, /* short-lived contexts may have been missed */
	INCOMPLETE, /* derived from such a count, so it may be too high or too low */
};

/* A line of output. With no @event it has only a metric. */
struct row {
	const char *event, *unit;
	bool has_value, is_estimate, is_from_rusage;
	enum completeness completeness;
	char value[32]; /* or "<not counted>" or "<not supported>" */
	bool has_deviation; /* with -r; only the counters of the set have one */
	double deviation; /* percent */
	uint64_t running_ns;
	double running_share; /* percent */
	const char *note; /* why it has no value, is from rusage, or is a lower bound */
	const char *label; /* of the metric; NULL if there is none */
	double metric;
};

struct report {
	const struct options *options;
	FILE *out;
	const struct format *format;
	double seconds; /* since the start, for an interval */
	bool has_heading, is_summary;
	const char *not_counted; /* why nothing was counted, or NULL */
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
void report_since_start(struct report *report, const struct accel_totals *totals);

uint64_t report_footer(const struct report *report, const struct tally *tally,
		       enum footer_counter which);

/* At most 100: a span is counted when it ends, so an interval may get one that began earlier. */
double percent_of(uint64_t ns, uint64_t elapsed_ns);

/* report_activity.c */
void print_activity(const struct report *report, const struct tally *tally);
bool print_time_shares(const struct report *report, const struct tally *tally);
void print_totals_since_start(const struct report *report, const struct accel_totals *totals);

#endif
