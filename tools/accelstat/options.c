// SPDX-License-Identifier: MIT
#include <limits.h>
#include <string.h>

#include "accelstat.h"

#define MAX_RUNS 1000000
#define STAGE_NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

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
	"accel/working_ns/",
	"accel/queue_wait_ns/",
	"accel/cpu_kernel_ns/",
	"accel/staging_ns/",
	"accel/transfer_ns/",
	"accel/gpu_kernel_ns/",
	"accel/gpu_ns/",
	"gpu/energy/",
};

int find_event(const struct options *options, const char *name)
{
	for (unsigned int i = 0; i < options->event_count; i++)
		if (!strcmp(options->events[i], name))
			return (int)i;
	return -1;
}

static bool add_job_figure(struct options *options, const char *name)
{
	for (int figure = 0; figure < JOB_FIGURES; figure++) {
		if (!strcmp(name, job_figures[figure].event)) {
			options->job_figures[figure] = true;
			return true;
		}
	}
	return false;
}

static bool add_stage(struct options *options, const char *event)
{
	const char *name = event + strlen(STAGE_PREFIX);
	size_t length;

	if (strncmp(event, STAGE_PREFIX, strlen(STAGE_PREFIX)) != 0)
		return false;
	length = strspn(name, STAGE_NAME_CHARACTERS);
	if (!length || length > ACCEL_MAX_STAGE_NAME || strcmp(name + length, "/") != 0)
		usage_error(
			"'%s' is not stage/NAME/, with a name of 1 to %d letters, digits, _ or -",
			event, ACCEL_MAX_STAGE_NAME);
	if (options->stage_count == MAX_STAGES)
		usage_error("there may be at most %d stages", MAX_STAGES);
	memcpy(options->stages[options->stage_count++], name, length);
	return true;
}

/* Returns whether it is an event of the counter set. */
static bool add_event(struct options *options, const char *name)
{
	options->is_default = false;
	if (add_job_figure(options, name) || add_stage(options, name))
		return false;
	if (options->event_count == MAX_EVENTS)
		usage_error("there may be at most %d events", MAX_EVENTS);
	options->events[options->event_count++] = name;
	return true;
}

static void need_event(struct options *options, const char *name)
{
	if (find_event(options, name) < 0)
		add_event(options, name);
}

/* A group's ":u" or ":k" goes to each of its perf events that has none of its own. */
static const char *with_domain(const char *name, const char *domain)
{
	const char *colon = strrchr(name, ':');
	char *joined;

	if (!*domain || strchr(name, '/') || strstr(name, "_time") ||
	    (colon && !colon[1 + strspn(colon + 1, "uk")]))
		return name;
	if (asprintf(&joined, "%s%s", name, domain) < 0)
		die("out of memory");
	return joined;
}

/* Takes "{a,b}:u" from the front of *@list, and the comma after it. */
static void add_group(struct options *options, char **list)
{
	char *members = *list + 1;
	uint64_t flags = ACCEL_EVENT_STARTS_GROUP;
	const char *domain;

	*list = members + strcspn(members, "{}");
	if (**list != '}')
		usage_error("a group is written {EVENT,EVENT}, and cannot hold another");
	*(*list)++ = '\0';
	domain = strsep(list, ",");
	if (*domain && (*domain != ':' || !domain[1] || domain[1 + strspn(domain + 1, "uk")]))
		usage_error("only :u or :k may follow a group, not '%s'", domain);
	while (members) {
		if (!add_event(options, with_domain(strsep(&members, ","), domain)))
			continue;
		options->group_flags[options->event_count - 1] = flags;
		flags = ACCEL_EVENT_JOINS_GROUP;
	}
}

static void add_events(struct options *options, char *list)
{
	while (list) {
		if (*list == '{')
			add_group(options, &list);
		else
			add_event(options, strsep(&list, ","));
	}
}

static void add_pids(struct options *options, char *list)
{
	while (list) {
		if (options->pid_count == MAX_PIDS)
			usage_error("there may be at most %d processes", MAX_PIDS);
		optarg = strsep(&list, ",");
		options->pids[options->pid_count++] = (int32_t)flag_number("-p", INT_MAX);
	}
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
	if (!options->is_default)
		return;
	memset(options->job_figures, true, sizeof(options->job_figures));
	if (options->totals) {
		options->is_default = false;
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(default_events); i++)
		add_event(options, default_events[i]);
	for (unsigned int i = 0; accel_metric_at(i); i++)
		add_metric(options, accel_metric_at(i)->name);
	options->is_default = true;
}

static void check_options(const struct options *options)
{
	if (!options->command && !options->pid_count && !options->all)
		usage_error("give a command, -p or -a; try 'accelstat --help'");
	if (options->pid_count && options->all)
		usage_error("-p and -a exclude each other");
	if (options->separator && (options->json || !*options->separator))
		usage_error("-x takes a separator that is not empty, and excludes -j");
	if (options->runs > 1 && (!options->command || options->interval_ns))
		usage_error("-r needs a command, and excludes -I");
	if (options->append && !options->output)
		usage_error("--append needs -o");
	if ((options->interval_count || options->summary) && !options->interval_ns)
		usage_error("--interval-count and --summary need -I");
	if (options->prometheus && (options->runs > 1 || !*options->prometheus))
		usage_error("--prometheus needs the name of a file, and excludes -r");
	if (options->totals && (options->command || !options->is_default || options->metric_count ||
				options->interval_ns || options->delay_ns || options->timeout_ns ||
				options->trace || options->prometheus))
		usage_error("--totals needs -p or -a, and takes only -x, -j and -o besides");
}

static void take_flag(struct options *options, int flag)
{
	switch (flag) {
	case 'e':
		add_events(options, optarg);
		break;
	case 'M':
		for (char *rest = optarg; rest;)
			add_metric(options, strsep(&rest, ","));
		break;
	case 'p':
		add_pids(options, optarg);
		break;
	case 'D':
		options->delay_ns =
			strcmp(optarg, "0") != 0 ? flag_number("-D", INT_MAX) * NS_PER_MS : 0;
		break;
	case 'C':
		options->interval_count = flag_number("--interval-count", INT_MAX);
		break;
	case 'F':
		options->prometheus = optarg;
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
		options->summary |= flag == 'S';
		options->totals |= flag == 'L';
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
		{ "interval-count", required_argument, NULL, 'C' },
		{ "summary", no_argument, NULL, 'S' },
		{ "delay", required_argument, NULL, 'D' },
		{ "totals", no_argument, NULL, 'L' },
		{ "prometheus", required_argument, NULL, 'F' },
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

	*options = (struct options){ .runs = 1, .is_default = true };
	for (int flag; (flag = next_flag(argc, argv, "+:e:M:p:aD:I:r:x:jo:", names)) != -1;)
		take_flag(options, flag);
	options->command = optind < argc ? argv + optind : NULL;
	check_options(options);
	complete_events(options);
}
