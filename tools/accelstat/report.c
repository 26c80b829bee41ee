// SPDX-License-Identifier: MIT
/* What a report says, in whichever format. */
#include "report.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NOTE_WIDTH 76

FILE *open_output(const char *path, bool append)
{
	FILE *out = path ? fopen(path, append ? "ae" : "we") : stderr;

	if (!out)
		die("cannot write '%s': %s", path, strerror(errno));
	return out;
}

void finish_output(FILE *out, const char *path)
{
	if (fflush(out) || ferror(out))
		die("cannot write '%s': %s", path ?: "standard error", strerror(errno));
}

void report_open(struct report *report, const struct options *options)
{
	const time_t now = time(NULL);

	*report = (struct report){
		.options = options,
		.out = open_output(options->output, options->append),
		.format = options->json	     ? &json_format :
			  options->separator ? &csv_format :
					       &text_format,
	};
	/* Whole lines, so that they do not mix with the command's. */
	setvbuf(report->out, NULL, _IOLBF, 0);
	if (options->output && !options->json)
		fprintf(report->out, "# started on %s\n", ctime(&now));
}

static uint64_t footer(const struct report *report, const struct tally *tally,
		       enum footer_counter which)
{
	return tally->means[report->options->event_count + which].value;
}

static bool derive(struct row *row, struct accel_counters *set, const struct tally *tally,
		   const struct accel_metric *metric)
{
	int state = accel_counters_derive(set, tally->means, metric->name, &row->metric);

	if (state < 0)
		return false;
	row->label = metric->label;
	row->is_estimate |= !row->event && state == ACCEL_ESTIMATE;
	return true;
}

/* If an event was given twice, as with ":u" and ":k", it is unclear which one a metric used. */
static bool is_only_event_named(const struct options *options, const char *event, const char *name)
{
	const size_t length = strlen(name);
	unsigned int matches = 0;

	for (unsigned int i = 0; i < options->event_count; i++)
		matches += !strncmp(options->events[i], name, length);
	return matches == 1 && !strncmp(event, name, length);
}

/* Fills in the metric beside a count. If several fit, the last in the table is the most general. */
static void add_metric(struct row *row, const struct report *report, struct accel_counters *set,
		       const struct tally *tally)
{
	const struct accel_metric *metric;

	for (unsigned int i = 0; (metric = accel_metric_at(i)); i++)
		if (is_only_event_named(report->options, row->event, metric->numerator))
			derive(row, set, tally, metric);
}

static struct row row_of(const struct report *report, struct accel_counters *set,
			 const struct tally *tally, unsigned int index)
{
	const struct accel_counter_info info = describe(set, index);
	const struct accel_count *count = &tally->means[index];
	const bool is_clock = strstr(info.name, "-clock");
	struct row row = {
		.event = info.name,
		.unit = is_clock ? "msec" : info.unit,
		.has_value = count->state >= ACCEL_EXACT,
		.is_estimate = count->state == ACCEL_ESTIMATE,
		.is_from_rusage = info.is_stand_in,
		.deviation = tally_deviation(tally, index),
		.running_ns = count->running_ns,
		.running_share = 100,
	};

	if (!row.has_value || row.is_from_rusage)
		row.note = info.why;
	if (!row.has_value) {
		snprintf(row.value, sizeof(row.value), "<not %s>",
			 count->state == ACCEL_UNAVAILABLE ? "supported" : "counted");
		return row;
	}
	if (is_clock)
		snprintf(row.value, sizeof(row.value), "%.*f", report->options->json ? 6 : 2,
			 (double)count->value / NS_PER_MS);
	else
		snprintf(row.value, sizeof(row.value), "%" PRIu64, count->value);
	if (count->enabled_ns)
		row.running_share =
			MIN(100, 100.0 * (double)count->running_ns / (double)count->enabled_ns);
	else
		row.running_ns = footer(report, tally, FOOTER_ELAPSED);
	add_metric(&row, report, set, tally);
	return row;
}

static void print_rows(const struct report *report, struct accel_counters *set,
		       const struct tally *tally)
{
	for (unsigned int i = 0; i < report->options->event_count; i++) {
		const struct row row = row_of(report, set, tally, i);

		report->format->row(report, &row);
	}
}

static void print_wrapped(FILE *out, const char *text, size_t *column)
{
	while (*text) {
		const size_t word = strcspn(text, " ");

		if (*column + word > NOTE_WIDTH) {
			fputs("\n  ", out);
			*column = 2;
		}
		*column += fprintf(out, " %.*s", (int)word, text);
		text += word + strspn(text + word, " ");
	}
}

/* Prints each note once, after the names of all the events that it applies to. */
static void print_notes(const struct report *report, struct accel_counters *set,
			const struct tally *tally)
{
	const unsigned int count = report->options->event_count;
	struct row rows[MAX_EVENTS];
	bool any = false;

	for (unsigned int i = 0; i < count; i++)
		rows[i] = row_of(report, set, tally, i);
	for (unsigned int i = 0; i < count; i++) {
		const char *note = rows[i].note;
		size_t column = 0;

		if (!note)
			continue;
		for (unsigned int j = i; j < count; j++) {
			if (rows[j].note && !strcmp(rows[j].note, note)) {
				column += j > i ? fprintf(report->out, ",") : 0;
				print_wrapped(report->out, rows[j].event, &column);
				rows[j].note = NULL;
			}
		}
		column += fprintf(report->out, ":");
		print_wrapped(report->out, note, &column);
		fputs(".\n", report->out);
		any = true;
	}
	if (any)
		fputc('\n', report->out);
}

static bool print_metrics(const struct report *report, struct accel_counters *set,
			  const struct tally *tally)
{
	bool any = false;

	for (unsigned int i = 0; i < report->options->metric_count; i++) {
		struct row row = { 0 };

		/* The default report leaves out the metrics of work that the program never did. */
		if (derive(&row, set, tally, report->options->metrics[i]) &&
		    (row.metric || !report->options->is_default)) {
			report->format->row(report, &row);
			any = true;
		}
	}
	return any;
}

static uint64_t value_of(const struct report *report, const struct tally *tally, const char *event)
{
	for (unsigned int i = 0; i < report->options->event_count; i++)
		if (!strcmp(report->options->events[i], event) &&
		    tally->means[i].state >= ACCEL_EXACT)
			return tally->means[i].value;
	return 0;
}

/* Queue wait is left out: a job waits only because one of the other stages is busy. */
static bool print_longest_stage(const struct report *report, const struct tally *tally)
{
	const uint64_t elapsed = footer(report, tally, FOOTER_ELAPSED);
	const uint64_t busy = value_of(report, tally, "accel/busy_ns/");
	const struct stage {
		const char *name;
		uint64_t ns;
	} stages[] = {
		{ "CPU kernels", value_of(report, tally, "accel/cpu_kernel_ns/") },
		{ "CPU staging", value_of(report, tally, "accel/staging_ns/") },
		{ "bus transfers", value_of(report, tally, "accel/transfer_ns/") },
		{ "GPU kernels", value_of(report, tally, "accel/gpu_kernel_ns/") },
	}, *longest = stages;
	struct row row = { 0 };
	char label[80];

	if (!busy || !report->options->is_default)
		return false;
	for (const struct stage *stage = stages; stage < stages + ARRAY_SIZE(stages); stage++)
		longest = stage->ns > longest->ns ? stage : longest;
	row.label = "% of the time outside libaccel's jobs";
	row.metric = 100.0 * (double)(elapsed - MIN(busy, elapsed)) / (double)elapsed;
	report->format->row(report, &row);
	snprintf(label, sizeof(label), "%% of the time in the longest stage: %s", longest->name);
	row.label = label;
	row.metric = 100.0 * (double)longest->ns / (double)elapsed;
	report->format->row(report, &row);
	return true;
}

void report_interval(struct report *report, struct accel_counters *set, const struct tally *tally)
{
	if (report->format == &text_format && !report->has_heading) {
		print_notes(report, set, tally);
		fputs("#           time             counts unit  events\n", report->out);
		report->has_heading = true;
	}
	print_rows(report, set, tally);
	if (!report->options->is_default)
		print_metrics(report, set, tally);
	print_longest_stage(report, tally);
	finish_output(report->out, report->options->output);
}

static void print_heading(const struct report *report, const struct tally *tally)
{
	const struct options *options = report->options;

	fputs("\n Performance counter stats for ", report->out);
	if (options->all)
		fputs("'system wide", report->out);
	else if (options->pid)
		fprintf(report->out, "process id '%d", options->pid);
	for (char **word = options->command; !options->all && !options->pid && *word; word++) {
		char *text = printable(*word);

		fprintf(report->out, "%c%s", word == options->command ? '\'' : ' ', text);
		free(text);
	}
	if (tally->runs > 1)
		fprintf(report->out, "' (%u runs):\n\n", tally->runs);
	else
		fputs("':\n\n", report->out);
}

static void print_times(const struct report *report, const struct tally *tally)
{
	const unsigned int first = report->options->event_count;
	const double elapsed = (double)footer(report, tally, FOOTER_ELAPSED) / NS_PER_S;
	const double deviation = tally_deviation(tally, first + FOOTER_ELAPSED);

	if (tally->runs > 1) {
		fprintf(report->out, "\n%18.6f +- %.6f seconds time elapsed  ( +-%6.2f%% )\n\n",
			elapsed, elapsed * deviation / 100, deviation);
		return;
	}
	fprintf(report->out, "\n%18.9f seconds time elapsed\n\n", elapsed);
	if (tally->means[first + FOOTER_USER].state >= ACCEL_EXACT)
		fprintf(report->out, "%18.9f seconds user\n%18.9f seconds sys\n\n",
			(double)footer(report, tally, FOOTER_USER) / NS_PER_S,
			(double)footer(report, tally, FOOTER_SYSTEM) / NS_PER_S);
}

void report_totals(struct report *report, struct accel_counters *set, const struct tally *tally)
{
	const bool is_text = report->format == &text_format;

	if (is_text)
		print_heading(report, tally);
	print_rows(report, set, tally);
	if (is_text) {
		print_times(report, tally);
		print_notes(report, set, tally);
	}
	if (print_metrics(report, set, tally) && is_text)
		fputc('\n', report->out);
	if (print_longest_stage(report, tally) && is_text)
		fputc('\n', report->out);
	finish_output(report->out, report->options->output);
}
