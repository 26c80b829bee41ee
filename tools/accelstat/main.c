// SPDX-License-Identifier: MIT
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "accelstat.h"

static const char usage[] =
	"Usage: accelstat [OPTION]... [--] COMMAND [ARGUMENT]...\n"
	"       accelstat [OPTION]... (-p PID,... | -a) [[--] COMMAND [ARGUMENT]...]\n"
	"       accelstat list [--native] [PATTERN]...\n"
	"       accelstat top [-b] [-j] [-d MS] [-n COUNT]\n"
	"Counts what a program does on the CPU, the bus and the GPU, as perf stat would.\n"
	"\n"
	"  -e, --event LIST            events, such as accel/jobs/,{cycles,instructions}:u\n"
	"  -M, --metrics LIST          derived metrics, with the events that they need\n"
	"  -p, --pid LIST              running processes, until all of them or COMMAND end\n"
	"  -a, --all-cpus              the whole machine\n"
	"      --totals                print libaccel's totals since its contexts began, and exit\n"
	"  -D, --delay MS              start counting after so long\n"
	"  -I, --interval-print MS     print the counts of each interval\n"
	"      --interval-count N      stop counting after N intervals\n"
	"      --summary               print the totals after the intervals\n"
	"  -r, --repeat N              run N times; print the mean and its deviation\n"
	"  -x, --field-separator SEP   print CSV\n"
	"  -j, --json-output           print a JSON object a line\n"
	"  -o, --output FILE           print there, and not to standard error\n"
	"      --append                add to that file\n"
	"      --timeout MS            stop after so long; COMMAND gets SIGTERM\n"
	"      --trace FILE            write jobs, transfers and markers for Perfetto\n"
	"      --prometheus FILE       replace FILE with Prometheus metrics on each interval\n"
	"      --no-module             use perf_event_open() even if kaccel is loaded\n"
	"\n"
	"list shows events and metrics, and why any is unavailable; --native, the CPU's own.\n"
	"A PATTERN is a part of a name, or a glob.\n"
	"top shows libaccel's clients every -d MS (1000), -n times; -b prints text, -j JSON.\n"
	"Exit status: COMMAND's, or 128 + its signal; 129 bad usage; 255 any other failure.\n";

void usage_error(const char *format, ...)
{
	char message[512];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	complain("%s", message);
	exit(EXIT_USAGE);
}

int next_flag(int argc, char **argv, const char *letters, const struct option *names)
{
	int flag = getopt_long(argc, argv, letters, names, NULL);
	const char *word = argv[optind - 1];

	if (flag == ':')
		usage_error("%s needs a value", word);
	if (flag != '?')
		return flag;
	if (optopt == 'h' || !strcmp(word, "--help")) {
		fputs(usage, stdout);
		flush_output();
		exit(EXIT_SUCCESS);
	}
	if (optopt && strncmp(word, "--", 2) != 0)
		usage_error("unknown option -%c; try 'accelstat --help'", optopt);
	usage_error("bad option %s; try 'accelstat --help'", word);
}

uint64_t flag_number(const char *flag, uint64_t max)
{
	uint64_t number;

	if (strchr(optarg, ',') || !read_count(optarg, &number) || !number || number > max)
		usage_error("%s takes one whole number from 1 to %s, not '%s'", flag,
			    format_count(max).text, optarg);
	return number;
}

uint64_t now_ns(void)
{
	return (uint64_t)(now_seconds() * NS_PER_S);
}

struct accel_counter_info describe(struct accel_counters *set, unsigned int index)
{
	struct accel_counter_info info = { .size = sizeof(info) };

	checked(accel_counters_describe(set, index, &info), "describe a counter");
	return info;
}

int counter_number(const char *name)
{
	for (int i = 0; accel_counter_name(i); i++)
		if (!strcmp(name, accel_counter_name(i)))
			return i;
	return -1;
}

int main(int argc, char **argv)
{
	const char *first = argc > 1 ? argv[1] : "";

	set_program("accelstat", EXIT_FAILED);
	setlocale(LC_CTYPE, "C.UTF-8");
	if (!strcmp(first, "--version")) {
		puts("accelstat " ACCEL_VERSION);
		flush_output();
		return EXIT_SUCCESS;
	}
	if (!strcmp(first, "list"))
		return list_main(argc - 1, argv + 1);
	if (!strcmp(first, "top"))
		return top_main(argc - 1, argv + 1);
	return stat_main(argc, argv);
}
