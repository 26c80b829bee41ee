/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_ACCELSTAT_ACCELSTAT_H
#define TOOLS_ACCELSTAT_ACCELSTAT_H

#include <accel/accel.h>
#include <stdio.h>

#include "activity.h"
#include "cli.h"
#include "output.h"

/* The exit statuses that perf uses. */
#define EXIT_USAGE 129
#define EXIT_FAILED 255

#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL

/* These follow the user's events in each set. */
enum footer_counter {
	FOOTER_ELAPSED,
	FOOTER_USER,
	FOOTER_SYSTEM,
	FOOTER_COUNTERS
};

#define MAX_EVENTS (ACCEL_MAX_COUNTERS - FOOTER_COUNTERS)
#define MAX_METRICS 32
#define MAX_PIDS 1024

struct options {
	const char *events[MAX_EVENTS];
	uint64_t group_flags[MAX_EVENTS]; /* ACCEL_EVENT_* */
	unsigned int event_count;
	bool job_figures[JOB_FIGURES];
	char stages[MAX_STAGES][ACCEL_MAX_STAGE_NAME + 1]; /* the program's, named with -e */
	unsigned int stage_count;
	const struct accel_metric *metrics[MAX_METRICS]; /* to list at the end */
	unsigned int metric_count;
	bool is_default; /* no event or metric was named */

	char **command; /* or NULL */
	int32_t pids[MAX_PIDS];
	unsigned int pid_count;
	bool all, no_module, totals;
	uint64_t interval_ns, timeout_ns, delay_ns;
	uint64_t interval_count; /* 0 for no limit */
	unsigned int runs;

	const char *output, *trace, *prometheus, *separator;
	bool append, json, summary;
};

/* main.c */
_Noreturn void usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
int next_flag(int argc, char **argv, const char *letters, const struct option *names);
uint64_t flag_number(const char *flag, uint64_t max); /* parses optarg, 1 to @max */
uint64_t now_ns(void);

struct accel_counter_info describe(struct accel_counters *set, unsigned int index);
int counter_number(const char *name); /* as for accel_counter_name(); -1 if there is none */

/* options.c */
void parse_options(struct options *options, int argc, char **argv);
int find_event(const struct options *options, const char *name); /* its index, or -1 */

int stat_main(int argc, char **argv);
int list_main(int argc, char **argv);
int top_main(int argc, char **argv);

#endif
