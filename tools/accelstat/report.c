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

double percent_of(uint64_t ns, uint64_t elapsed_ns)
{
	return elapsed_ns ? 100.0 * (double)MIN(ns, elapsed_ns) / (double)elapsed_ns : 0;
}

uint64_t report_footer(const struct report *report, const struct tally *tally,
		       enum footer_counter which)
{
	return tally->means[report->options->event_count + which].value;
}

static bool is_lower_bound(const struct report *report, struct accel_counters *set,
			   const char *event)
{
	const int index = event ? find_event(report->options, event) : -1;

	return index >= 0 && describe(set, index).is_lower_bound;
}

static bool derive(struct row *row, const struct report *report, struct accel_counters *set,
		   const struct tally *tally, const struct accel_metric *metric)
{
	int state = accel_counters_derive(set, tally->means, metric->name, &row->metric);

	if (state < 0)
		return false;
	row->label = metric->label;
	row->is_estimate |= !row->event && state == ACCEL_ESTIMATE;
	if (!row->event && (is_lower_bound(report, set, metric->numerator) ||
			    is_lower_bound(report, set, metric->denominator)))
		row->completeness = INCOMPLETE;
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
		if (is_only_event_named(report->options, row->event, metric->numerator) &&
		    (row->completeness || !is_lower_bound(report, set, metric->denominator)))
			derive(row, report, set, tally, metric);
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
		.completeness =
			info.is_lower_bound && count->state >= ACCEL_EXACT ? LOWER_BOUND : COMPLETE,
		.has_deviation = true,
		.deviation = tally_deviation(tally, index),
		.running_ns = count->running_ns,
		.running_share = 100,
	};

	if (!row.has_value || row.is_from_rusage || row.completeness)
		row.note = report->not_counted ?: info.why;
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
		row.running_ns = report_footer(report, tally, FOOTER_ELAPSED);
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
	print_activity(report, tally);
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
		if (derive(&row, report, set, tally, report->options->metrics[i]) &&
		    (row.metric || !report->options->is_default)) {
			report->format->row(report, &row);
			any = true;
		}
	}
	return any;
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
	print_time_shares(report, tally);
	finish_output(report->out, report->options->output);
}

static void print_heading(const struct report *report, const char *title, unsigned int runs)
{
	const struct options *options = report->options;

	fprintf(report->out, "\n %s for ", title);
	if (options->all)
		fputs("'system wide", report->out);
	for (unsigned int i = 0; i < options->pid_count; i++)
		fprintf(report->out, "%s%d", i ? "," : "process id '", options->pids[i]);
	for (char **word = options->command; !options->all && !options->pid_count && *word;
	     word++) {
		char *text = printable(*word);

		fprintf(report->out, "%c%s", word == options->command ? '\'' : ' ', text);
		free(text);
	}
	if (runs > 1)
		fprintf(report->out, "' (%u runs):\n\n", runs);
	else
		fputs("':\n\n", report->out);
}

static void print_times(const struct report *report, const struct tally *tally)
{
	const unsigned int first = report->options->event_count;
	const double elapsed = (double)report_footer(report, tally, FOOTER_ELAPSED) / NS_PER_S;
	const double deviation = tally_deviation(tally, first + FOOTER_ELAPSED);

	if (tally->runs > 1) {
		fprintf(report->out, "\n%18.6f +- %.6f seconds time elapsed  ( +-%6.2f%% )\n\n",
			elapsed, elapsed * deviation / 100, deviation);
		return;
	}
	fprintf(report->out, "\n%18.9f seconds time elapsed\n\n", elapsed);
	if (tally->means[first + FOOTER_USER].state >= ACCEL_EXACT)
		fprintf(report->out, "%18.9f seconds user\n%18.9f seconds sys\n\n",
			(double)report_footer(report, tally, FOOTER_USER) / NS_PER_S,
			(double)report_footer(report, tally, FOOTER_SYSTEM) / NS_PER_S);
}

void report_since_start(struct report *report, const struct accel_totals *totals)
{
	const bool is_text = report->format == &text_format;

	if (is_text)
		print_heading(report, "libaccel's totals", 1);
	print_totals_since_start(report, totals);
	if (is_text)
		fputs(totals->contexts ? "\n Only the contexts that exist now are counted.\n\n" :
					 "\n No libaccel context was found.\n\n",
		      report->out);
	finish_output(report->out, report->options->output);
}

void report_totals(struct report *report, struct accel_counters *set, const struct tally *tally)
{
	const bool is_text = report->format == &text_format;

	report->is_summary = true;
	if (is_text)
		print_heading(report, "Performance counter stats", tally->runs);
	print_rows(report, set, tally);
	if (is_text) {
		print_times(report, tally);
		print_notes(report, set, tally);
	}
	if (print_metrics(report, set, tally) && is_text)
		fputc('\n', report->out);
	if (print_time_shares(report, tally) && is_text)
		fputc('\n', report->out);
	finish_output(report->out, report->options->output);
}
