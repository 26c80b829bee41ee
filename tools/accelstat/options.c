// SPDX-License-Identifier: MIT
#include <limits.h>
#include <string.h>

#include "accelstat.h"

#define MAX_RUNS 1000000

static const char *const default_events[] = {
	"task-clock",
	"context-switches",
	"cpu-migrations",
	"page-faults",
	"cycles",
	"instructions",
	"accel/verify_signatures/",
	"accel/verify_rejected/",
	"accel/sign_signatures/",
	"accel/poh_hashes/",
	"accel/jobs/",
	"accel/gpu_jobs/",
	"accel/fallbacks/",
	"accel/bytes_to_gpu/",
	"accel/busy_ns/",
	"accel/queue_wait_ns/",
	"accel/cpu_kernel_ns/",
	"accel/staging_ns/",
	"accel/transfer_ns/",
	"accel/gpu_kernel_ns/",
	"accel/gpu_ns/",
	"gpu/energy/",
};

static void add_event(struct options *options, const char *name)
{
	if (options->event_count == MAX_EVENTS)
		usage_error("there may be at most %d events", MAX_EVENTS);
	options->events[options->event_count++] = name;
}

static void need_event(struct options *options, const char *name)
{
	for (unsigned int i = 0; i < options->event_count; i++)
		if (!strcmp(options->events[i], name))
			return;
	add_event(options, name);
}

static void add_metric(struct options *options, const char *name)
{
	const struct accel_metric *metric;

	if (options->metric_count == MAX_METRICS)
		usage_error("there may be at most %d metrics", MAX_METRICS);
	for (unsigned int i = 0; (metric = accel_metric_at(i)); i++) {
		if (!strcmp(name, metric->name)) {
			options->metrics[options->metric_count++] = metric;
			return;
		}
	}
	usage_error("unknown metric '%s'; try 'accelstat list'", name);
}

static void complete_events(struct options *options)
{
	for (unsigned int i = 0; i < options->metric_count; i++) {
		need_event(options, options->metrics[i]->numerator);
		if (options->metrics[i]->denominator)
			need_event(options, options->metrics[i]->denominator);
	}
	options->is_default = !options->event_count;
	if (!options->is_default)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(default_events); i++)
		add_event(options, default_events[i]);
	for (unsigned int i = 0; accel_metric_at(i); i++)
		add_metric(options, accel_metric_at(i)->name);
}

static void check_options(const struct options *options)
{
	if (!options->command && !options->pid && !options->all)
		usage_error("give a command, -p or -a; try 'accelstat --help'");
	if (options->pid && options->all)
		usage_error("-p and -a exclude each other");
	if (options->separator && (options->json || !*options->separator))
		usage_error("-x takes a separator that is not empty, and excludes -j");
	if (options->runs > 1 && (!options->command || options->interval_ns))
		usage_error("-r needs a command, and excludes -I");
	if (options->append && !options->output)
		usage_error("--append needs -o");
}

static void take_flag(struct options *options, int flag)
{
	switch (flag) {
	case 'e':
	case 'M':
		for (char *rest = optarg; rest;)
			(flag == 'e' ? add_event : add_metric)(options, strsep(&rest, ","));
		break;
	case 'p':
		options->pid = flag_number("-p", INT_MAX);
		break;
	case 'I':
		options->interval_ns = flag_number("-I", INT_MAX) * NS_PER_MS;
		break;
	case 'T':
		options->timeout_ns = flag_number("--timeout", INT_MAX) * NS_PER_MS;
		break;
	case 'r':
		options->runs = flag_number("-r", MAX_RUNS);
		break;
	case 'x':
		options->separator = strcmp(optarg, "\\t") != 0 ? optarg : "\t";
		break;
	case 'o':
		options->output = optarg;
		break;
	case 'P':
		options->trace = optarg;
		break;
	default:
		options->all |= flag == 'a';
		options->json |= flag == 'j';
		options->append |= flag == 'A';
		options->no_module |= flag == 'N';
	}
}

void parse_options(struct options *options, int argc, char **argv)
{
	static const struct option names[] = {
		{ "event", required_argument, NULL, 'e' },
		{ "metrics", required_argument, NULL, 'M' },
		{ "pid", required_argument, NULL, 'p' },
		{ "all-cpus", no_argument, NULL, 'a' },
		{ "interval-print", required_argument, NULL, 'I' },
		{ "repeat", required_argument, NULL, 'r' },
		{ "field-separator", required_argument, NULL, 'x' },
		{ "json-output", no_argument, NULL, 'j' },
		{ "output", required_argument, NULL, 'o' },
		{ "append", no_argument, NULL, 'A' },
		{ "timeout", required_argument, NULL, 'T' },
		{ "trace", required_argument, NULL, 'P' },
		{ "no-module", no_argument, NULL, 'N' },
		{ 0 },
	};

	*options = (struct options){ .runs = 1 };
	for (int flag; (flag = next_flag(argc, argv, "+:e:M:p:aI:r:x:jo:", names)) != -1;)
		take_flag(options, flag);
	options->command = optind < argc ? argv + optind : NULL;
	check_options(options);
	complete_events(options);
}
