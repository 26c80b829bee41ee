/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_ACCELSTAT_ACCELSTAT_H
#define TOOLS_ACCELSTAT_ACCELSTAT_H

#include <accel/accel.h>
#include <stdio.h>

#include "cli.h"
#include "output.h"

/* The exit statuses that perf uses. */
#define EXIT_USAGE 129
#define EXIT_FAILED 255

#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL

/* Every set also needs three counters for the elapsed, user and system times. */
#define MAX_EVENTS (ACCEL_MAX_COUNTERS - 3)
#define MAX_METRICS 32

struct options {
	const char *events[MAX_EVENTS];
	unsigned int event_count;
	const struct accel_metric *metrics[MAX_METRICS]; /* to list at the end */
	unsigned int metric_count;
	bool is_default; /* no event or metric was named */

	char **command; /* or NULL */
	int pid;
	bool all, no_module;
	uint64_t interval_ns, timeout_ns;
	unsigned int runs;

	const char *output, *trace, *separator;
	bool append, json;
};

/* main.c */
_Noreturn void usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
int next_flag(int argc, char **argv, const char *letters, const struct option *names);
uint64_t flag_number(const char *flag, uint64_t max); /* parses optarg, 1 to @max */
uint64_t now_ns(void);

struct accel_counter_info describe(struct accel_counters *set, unsigned int index);

/* options.c */
void parse_options(struct options *options, int argc, char **argv);

int stat_main(int argc, char **argv);
int list_main(int argc, char **argv);
int top_main(int argc, char **argv);

#endif
