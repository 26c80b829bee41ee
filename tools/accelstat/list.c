// SPDX-License-Identifier: MIT
/* accelstat list: each event is tried on this process. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "accelstat.h"

#define MAX_REASONS 16

struct listing {
	char **patterns; /* they end with NULL */
	const char *heading; /* to print before the next match */
	unsigned int known, matches;
	struct accel_counters *set;
	const char *reasons[MAX_REASONS];
	unsigned int reason_count;
};

static bool matches(char **patterns, const char *name)
{
	for (char **pattern = patterns; *pattern; pattern++)
		if (strcasestr(name, *pattern) || !fnmatch(*pattern, name, FNM_CASEFOLD))
			return true;
	return !*patterns;
}

/* Whether to list @name. If so, it prints the heading that is due. */
static bool begin_entry(struct listing *listing, const char *name)
{
	listing->known++;
	if (!matches(listing->patterns, name))
		return false;
	if (listing->heading)
		printf("%s%s\n", listing->matches ? "\n" : "", listing->heading);
	listing->heading = NULL;
	listing->matches++;
	return true;
}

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
	struct accel_counter_info info;
	char state[24] = "";

	if (!begin_entry(listing, name))
		return;
	info = describe(listing->set, checked(accel_counters_add(listing->set, name, NULL), name));
	if (!info.origin || info.is_stand_in)
		snprintf(state, sizeof(state), "%s [%u]", info.origin ? "rusage" : "unavailable",
			 number_reason(listing, info.why));
	printf("  %-28s %-16s %s\n", info.name, state, help);
}

static void print_native(void *listing, const char *name, const char *help)
{
	if (begin_entry(listing, name))
		printf("  %s\n      %s\n", name, help);
}

static void list_native(struct listing *listing)
{
	if (accel_list_native_events(print_native, listing))
		die("cannot load libpfm.so.4; install libpfm4");
	if (!listing->known)
		die("libpfm4 knows no events of this CPU; use generic names or rNNNN");
}

static void print_event(struct listing *listing, const char *name, const char *help)
{
	if (begin_entry(listing, name))
		printf("  %-28s %-16s %s\n", name, "", help);
}

static void list_known(struct listing *listing)
{
	const struct accel_counters_opts opts = { sizeof(opts), .target = ACCEL_TARGET_PROCESS };
	const struct accel_metric *metric;

	checked(accel_counters_create(&opts, &listing->set), "make a counter set");
	listing->heading = "Events, for -e:";
	accel_list_events(try_event, listing);
	for (int figure = 0; figure < JOB_FIGURES; figure++)
		print_event(listing, job_figures[figure].event, job_figures[figure].help);
	print_event(listing, STAGE_PREFIX "NAME/", "time in a stage that the program named");
	for (unsigned int i = 0; i < listing->reason_count; i++)
		printf("%s  [%u] %s\n", i ? "" : "\n", i + 1, listing->reasons[i]);
	accel_counters_destroy(listing->set);

	listing->heading = "Metrics, for -M:";
	for (unsigned int i = 0; (metric = accel_metric_at(i)); i++)
		if (begin_entry(listing, metric->name))
			printf("  %-28s %g * %s / %s\n", metric->name, metric->factor,
			       metric->numerator, metric->denominator ?: "its time");
}

int list_main(int argc, char **argv)
{
	static const struct option names[] = { { "native", no_argument, NULL, 'n' }, { 0 } };
	struct listing listing = { 0 };
	bool native = false;

	while (next_flag(argc, argv, ":", names) != -1)
		native = true;
	listing.patterns = argv + optind;
	(native ? list_native : list_known)(&listing);
	if (!listing.matches)
		usage_error("nothing matches '%s'; try 'accelstat list' alone", argv[optind]);
	flush_output();
	return EXIT_SUCCESS;
}
