// SPDX-License-Identifier: MIT
/* What was not counted is left out, since a 0 would look like an idle program. */
#include "prometheus.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* libaccel has 8 buckets to each power of two. Every 4th limit is exported, from 8 µs to 69 s. */
#define BUCKET_STEP 4
#define FIRST_LIMIT_NS (1ULL << 13)
#define LAST_LIMIT_NS (1ULL << 36)

static void print_family(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* Prints @value / 10^@decimals exactly, and ends the line. */
static void print_decimal(FILE *out, uint64_t value, int decimals)
{
	uint64_t unit = 1;

	for (int i = 0; i < decimals; i++)
		unit *= 10;
	fprintf(out, " %" PRIu64, value / unit);
	if (decimals)
		fprintf(out, ".%0*" PRIu64, decimals, value % unit);
	fputc('\n', out);
}

static void print_single(FILE *out, const char *name, const char *type, const char *help,
			 uint64_t value, int decimals)
{
	print_family(out, name, type, help);
	fputs(name, out);
	print_decimal(out, value, decimals);
}

static void print_labelled(FILE *out, const char *name, const char *label, const char *text,
			   uint64_t value, int decimals)
{
	char *safe = printable(text);

	fprintf(out, "%s{%s=\"", name, label);
	for (const char *next = safe; *next; next++)
		fprintf(out, "%s%c", strchr("\\\"", *next) ? "\\" : "", *next);
	fputs("\"}", out);
	print_decimal(out, value, decimals);
	free(safe);
}

/* The length of @name without its suffix "_ns", or all of it. */
static int stem_length(const char *name)
{
	const size_t length = strlen(name);

	return (int)(length > 3 && !strcmp(name + length - 3, "_ns") ? length - 3 : length);
}

/* For "accel/NAME/", copies NAME to @name. */
static bool library_name(const char *event, char name[ACCEL_MAX_EVENT_NAME + 1])
{
	return sscanf(event, "accel/%127[^/]", name) == 1;
}

struct counter_writer {
	FILE *out;
	const struct exported *exported;
};

/* With -a the module also counts the short-lived contexts that the watch misses. */
static void print_counter(void *arg, const char *event, const char *help)
{
	const struct counter_writer *writer = arg;
	const struct exported *exported = writer->exported;
	const int in_set = find_event(exported->options, event);
	char name[ACCEL_MAX_EVENT_NAME + 1], metric[2 * ACCEL_MAX_EVENT_NAME];
	const int number = library_name(event, name) ? counter_number(name) : -1;
	uint64_t value;
	bool is_time;

	if (number < 0)
		return;
	if (in_set >= 0 && describe(exported->set, in_set).origin == ACCEL_FROM_MODULE)
		value = exported->first->totals.counters[number] + exported->counts[in_set].value;
	else if (exported->latest->totals.contexts)
		value = exported->latest->totals.counters[number];
	else
		return;
	is_time = name[stem_length(name)];
	snprintf(metric, sizeof(metric), "accel_%.*s%s_total", stem_length(name), name,
		 is_time ? "_seconds" : "");
	if (!strncmp(help, "nanoseconds", strlen("nanoseconds")))
		help += strlen("nano");
	print_single(writer->out, metric, "counter", help, value, is_time ? 9 : 0);
}

static void print_jobs(FILE *out, const struct accel_totals *totals)
{
	uint64_t jobs = 0;

	print_single(out, "accel_jobs_in_flight", "gauge", "jobs submitted and not yet completed",
		     totals->jobs_in_flight, 0);
	print_family(out, "accel_job_latency_seconds", "histogram",
		     "time from a job's submission to its completion");
	for (unsigned int i = 0; i < ACCEL_LATENCY_BUCKETS; i++) {
		const uint64_t limit = accel_latency_limit(i);

		jobs += totals->latency[i];
		if ((i + 1) % BUCKET_STEP == 0 && limit >= FIRST_LIMIT_NS && limit <= LAST_LIMIT_NS)
			fprintf(out, "accel_job_latency_seconds_bucket{le=\"%.12g\"} %" PRIu64 "\n",
				(double)limit / NS_PER_S, jobs);
	}
	fprintf(out, "accel_job_latency_seconds_bucket{le=\"+Inf\"} %" PRIu64 "\n", jobs);
	fputs("accel_job_latency_seconds_sum", out);
	print_decimal(out, totals->latency_sum_ns, 9);
	fprintf(out, "accel_job_latency_seconds_count %" PRIu64 "\n", jobs);
	if (jobs)
		print_single(out, "accel_job_latency_max_seconds", "gauge",
			     "the longest latency of any job so far", totals->latency_max_ns, 9);
}

static void print_program_stages(FILE *out, const struct activity *activity)
{
	static const char name[] = "accel_program_stage_seconds_total";

	if (activity->stage_count)
		print_family(out, name, "counter",
			     "time for which a thread was in a stage that the program named");
	for (unsigned int i = 0; i < activity->stage_count; i++)
		print_labelled(out, name, "stage", activity->stages[i].name, activity->stages[i].ns,
			       9);
}

/* The other events of the set are grouped by their unit, and told apart by a label. */
static const struct family {
	const char *name, *help, *unit;
	int decimals;
	bool is_stage, is_peak;
} families[] = {
	{ "accel_stage_seconds_total", "time for which a job was in a stage", "ns", 9, true,
	  false },
	{ "accel_event_total", "the count of a perf event", "", 0, false, false },
	{ "accel_event_seconds_total", "an event that counts time", "ns", 9, false, false },
	{ "accel_event_bytes_total", "an event that counts bytes", "bytes", 0, false, false },
	{ "accel_event_joules_total", "an event that counts energy", "mJ", 3, false, false },
	{ "accel_event_peak_bytes", "the highest level so far", "bytes", 0, false, true },
};

/* "cs" and "cs:u" have one name if the kernel's domain was refused. */
static bool repeats_a_name(const struct exported *exported, unsigned int index)
{
	for (unsigned int i = 0; i < index; i++)
		if (exported->counts[i].state >= ACCEL_EXACT &&
		    !strcmp(describe(exported->set, i).name, describe(exported->set, index).name))
			return true;
	return false;
}

static void print_events(FILE *out, const struct exported *exported, const struct family *family)
{
	bool any = false;

	for (unsigned int i = 0; i < exported->options->event_count; i++) {
		const struct accel_counter_info info = describe(exported->set, i);
		char name[ACCEL_MAX_EVENT_NAME + 1];
		const bool is_ours = library_name(info.name, name);

		if (exported->counts[i].state < ACCEL_EXACT || is_ours != family->is_stage ||
		    (is_ours && counter_number(name) >= 0) || info.is_peak != family->is_peak ||
		    strcmp(info.unit, family->unit) != 0 || repeats_a_name(exported, i))
			continue;
		if (!any)
			print_family(out, family->name, family->is_peak ? "gauge" : "counter",
				     family->help);
		any = true;
		if (is_ours)
			name[stem_length(name)] = '\0';
		print_labelled(out, family->name, is_ours ? "stage" : "event",
			       is_ours ? name : info.name, exported->counts[i].value,
			       family->decimals);
	}
}

static void print_all(FILE *out, const struct exported *exported)
{
	const struct activity *activity = exported->latest;

	print_single(out, "accel_contexts_total", "counter", "libaccel contexts that were seen",
		     activity->totals.contexts, 0);
	print_single(out, "accel_counts_are_lower_bounds", "gauge",
		     "1 if short-lived contexts or spans of stages may have been missed",
		     activity->totals.is_lower_bound || activity->stages_are_lower_bounds, 0);
	accel_list_events(print_counter, &(struct counter_writer){ out, exported });
	if (activity->totals.contexts)
		print_jobs(out, &activity->totals);
	print_program_stages(out, activity);
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		print_events(out, exported, &families[i]);
}

/* Takes @fd over. The collector often runs as another user, so the umask decides who may read. */
static bool write_file(int fd, const struct exported *exported)
{
	const mode_t mask = umask(0);
	FILE *out = must(fdopen(fd, "w"));
	bool good;

	umask(mask);
	print_all(out, exported);
	good = !fflush(out) && !ferror(out) && !fchmod(fd, 0666 & ~mask);
	return !fclose(out) && good;
}

/* The collector reads only names that end in ".prom", so it never sees the temporary file. */
bool prometheus_write(const struct exported *exported)
{
	const char *path = exported->options->prometheus;
	struct stat status;
	char *temporary;
	bool good;
	int fd;

	if (!lstat(path, &status) && !S_ISREG(status.st_mode)) {
		complain("cannot replace '%s': it is not a regular file", path);
		return false;
	}
	if (asprintf(&temporary, "%s.XXXXXX", path) < 0)
		die("out of memory");
	fd = mkostemp(temporary, O_CLOEXEC);
	good = fd >= 0 && write_file(fd, exported) && !rename(temporary, path);
	if (!good)
		complain("cannot write '%s': %s", path, strerror(errno));
	if (!good && fd >= 0)
		unlink(temporary);
	free(temporary);
	return good;
}
