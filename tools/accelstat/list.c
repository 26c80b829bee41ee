// SPDX-License-Identifier: MIT
/* accelstat list: each event is tried on this process. */
#include <stdlib.h>
#include <string.h>

#include "accelstat.h"

#define MAX_REASONS 16

struct listing {
	struct accel_counters *set;
	const char *reasons[MAX_REASONS];
	unsigned int reason_count;
};

static unsigned int number_reason(struct listing *listing, const char *why)
{
	unsigned int i = 0;

	while (i < listing->reason_count && strcmp(listing->reasons[i], why) != 0)
		i++;
	if (i == listing->reason_count && i < MAX_REASONS)
		listing->reasons[listing->reason_count++] = why;
	return i + 1;
}

static void try_event(void *arg, const char *name, const char *help)
{
	struct listing *listing = arg;
	const struct accel_counter_info info =
		describe(listing->set, checked(accel_counters_add(listing->set, name, NULL), name));
	char state[24] = "";

	if (!info.origin || info.is_stand_in)
		snprintf(state, sizeof(state), "%s [%u]", info.origin ? "rusage" : "unavailable",
			 number_reason(listing, info.why));
	printf("  %-28s %-16s %s\n", info.name, state, help);
}

static void print_native(void *arg, const char *name, const char *help)
{
	++*(unsigned int *)arg;
	printf("  %s\n      %s\n", name, help);
}

static void list_native(void)
{
	unsigned int count = 0;

	if (accel_list_native_events(print_native, &count))
		die("cannot load libpfm.so.4; install libpfm4");
	if (!count)
		die("libpfm4 knows no events of this CPU; use generic names or rNNNN");
}

static void list_known(void)
{
	const struct accel_counters_opts opts = { sizeof(opts), .target = ACCEL_TARGET_PROCESS };
	struct listing listing = { 0 };
	const struct accel_metric *metric;

	checked(accel_counters_create(&opts, &listing.set), "make a counter set");
	puts("Events, for -e:");
	accel_list_events(try_event, &listing);
	for (unsigned int i = 0; i < listing.reason_count; i++)
		printf("%s  [%u] %s\n", i ? "" : "\n", i + 1, listing.reasons[i]);
	accel_counters_destroy(listing.set);

	puts("\nMetrics, for -M:");
	for (unsigned int i = 0; (metric = accel_metric_at(i)); i++)
		printf("  %-28s %g * %s / %s\n", metric->name, metric->factor, metric->numerator,
		       metric->denominator ?: "its time");
}

int list_main(int argc, char **argv)
{
	static const struct option names[] = { { "native", no_argument, NULL, 'n' }, { 0 } };
	bool native = false;

	while (next_flag(argc, argv, ":", names) != -1)
		native = true;
	if (optind < argc)
		usage_error("unexpected argument '%s'; try 'accelstat --help'", argv[optind]);
	if (native)
		list_native();
	else
		list_known();
	flush_output();
	return EXIT_SUCCESS;
}
