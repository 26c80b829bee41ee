// SPDX-License-Identifier: MIT
/* Rows as perf stat prints them: for people, as CSV and as JSON. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "report.h"

#define FROM_RUSAGE "from rusage or /proc"

static const char *const completeness_marks[] = {
	[LOWER_BOUND] = "lower bound",
	[INCOMPLETE] = "incomplete",
};

/* As in perf, the summary's rows of CSV keep the first column. */
static void print_time(const struct report *report, const char *after)
{
	if (report->options->interval_ns && !report->is_summary)
		fprintf(report->out, "%16.9f%s", report->seconds, after);
	else if (report->options->interval_ns && report->options->separator)
		fprintf(report->out, "%16s%s", "summary", after);
}

static void end_text_row(FILE *out, const struct row *row)
{
	if (row->completeness)
		fprintf(out, " (%s)", completeness_marks[row->completeness]);
	fputs(row->is_from_rusage ? " (" FROM_RUSAGE ")\n" : "\n", out);
}

/* Groups the digits of the whole part. */
static void print_grouped(FILE *out, const char *number)
{
	size_t digits = strspn(number, "0123456789");
	char grouped[64] = "";
	uint64_t whole;

	memcpy(grouped, number, digits);
	if (read_count(grouped, &whole))
		snprintf(grouped, sizeof(grouped), "%s%s", format_count(whole).text,
			 number + digits);
	fprintf(out, "%18s", digits ? grouped : number);
}

static struct figure format_metric(double value)
{
	struct figure figure;

	snprintf(figure.text, sizeof(figure.text), "%.*f",
		 value >= 1000		? 0 :
		 value >= 0.1 || !value ? 3 :
					  (int)MIN(2 - floor(log10(value)), 12),
		 value);
	return figure;
}

static void text_row(const struct report *report, const struct row *row)
{
	const bool repeated = report->options->runs > 1 && row->has_value && row->has_deviation;
	const bool has_tail =
		repeated || row->is_estimate || row->is_from_rusage || row->completeness;
	FILE *out = report->out;

	print_time(report, " ");
	if (!row->event) {
		print_grouped(out, format_metric(row->metric).text);
		fprintf(out, " %s%s", row->label, row->is_estimate ? " (estimate)" : "");
		end_text_row(out, row);
		return;
	}
	print_grouped(out, row->value);
	fprintf(out, " %-5s %-*s", row->unit, row->label || has_tail ? 26 : 0, row->event);
	if (row->label)
		fprintf(out, " # %9s %-*s", format_metric(row->metric).text, has_tail ? 20 : 0,
			row->label);
	else if (has_tail)
		fprintf(out, "%33s", "");
	if (repeated)
		fprintf(out, " ( +-%6.2f%% )", row->deviation);
	if (row->is_estimate)
		fprintf(out, " (estimate, %.2f%%)", row->running_share);
	end_text_row(out, row);
}

static void text_marker(const struct report *report, const struct accel_record *marker)
{
	fprintf(report->out, "# %14.9f stream marker %" PRIu64 " (process %d, queue %d)\n",
		report->seconds, marker->value, marker->pid, marker->queue);
}

const struct format text_format = { text_row, text_marker };

/* perf's CSV has no quoting, so a separator inside a field becomes a space. */
static void print_field(const struct report *report, const char *text)
{
	const char *separator = report->options->separator;

	fputs(separator, report->out);
	for (const char *end; (end = strstr(text, separator)); text = end + strlen(separator))
		fprintf(report->out, "%.*s%c", (int)(end - text), text, *end == ' ' ? '_' : ' ');
	fputs(text, report->out);
}

static void print_number(const struct report *report, bool present, int decimals, double number,
			 const char *suffix)
{
	fputs(report->options->separator, report->out);
	if (present)
		fprintf(report->out, "%.*f%s", decimals, number, suffix);
}

/* The metric's unit, or a note on a missing value or its source; and a mark if it is incomplete. */
static void print_last_field(const struct report *report, const struct row *row)
{
	const char *mark = completeness_marks[row->completeness];
	char text[128];

	if (row->is_from_rusage) {
		print_field(report, FROM_RUSAGE);
	} else if (row->label && mark) {
		snprintf(text, sizeof(text), "%s (%s)", row->label, mark);
		print_field(report, text);
	} else {
		print_field(report, row->label ?: mark ?: row->note ?: "");
	}
}

static void csv_row(const struct report *report, const struct row *row)
{
	print_time(report, report->options->separator);
	fputs(row->value, report->out);
	print_field(report, row->unit ?: "");
	print_field(report, row->event ?: "");
	if (report->options->runs > 1)
		print_number(report, row->has_deviation, 2, row->deviation, "%");
	print_number(report, row->event, 0, (double)row->running_ns, "");
	print_number(report, row->event, 2, row->running_share, "");
	print_field(report,
		    row->label && !row->is_from_rusage ? format_metric(row->metric).text : "");
	print_last_field(report, row);
	fputc('\n', report->out);
}

static void csv_marker(const struct report *report, const struct accel_record *marker)
{
	struct row row = { .event = "stream-marker",
			   .running_ns = (uint64_t)(MAX(report->seconds, 0) * NS_PER_S),
			   .running_share = 100 };

	snprintf(row.value, sizeof(row.value), "%" PRIu64, marker->value);
	csv_row(report, &row);
}

const struct format csv_format = { csv_row, csv_marker };

static void print_object(const struct report *report, json_t *object)
{
	json_dumpf(must(object), report->out, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
	fputc('\n', report->out);
	json_decref(object);
}

static void json_row(const struct report *report, const struct row *row)
{
	json_t *object = must(json_object());

	if (report->options->interval_ns && !report->is_summary)
		json_object_set_new(object, "interval", json_real(report->seconds));
	if (row->event) {
		json_object_set_new(object, "counter-value", json_string(row->value));
		json_object_set_new(object, "unit", json_string(row->unit));
		json_object_set_new(object, "event", json_text(row->event));
		if (report->options->runs > 1 && row->has_deviation)
			json_object_set_new(object, "variance", json_real(row->deviation));
		json_object_set_new(object, "event-runtime", json_integer(row->running_ns));
		json_object_set_new(object, "pcnt-running", json_real(row->running_share));
	}
	if (row->label) {
		json_object_set_new(object, "metric-value", json_real(row->metric));
		json_object_set_new(object, "metric-unit", json_string(row->label));
	}
	if (row->is_estimate)
		json_object_set_new(object, "estimate", json_true());
	if (row->completeness)
		json_object_set_new(object,
				    row->completeness == LOWER_BOUND ? "lower-bound" : "incomplete",
				    json_true());
	if (row->is_from_rusage)
		json_object_set_new(object, "source", json_string(FROM_RUSAGE));
	if (row->note)
		json_object_set_new(object, "note", json_text(row->note));
	print_object(report, object);
}

/* A string, since JSON's readers round numbers of 64 bits. */
static void json_marker(const struct report *report, const struct accel_record *marker)
{
	print_object(report,
		     json_pack("{so sf si si}", "stream-marker",
			       json_sprintf("%" PRIu64, marker->value), "time", report->seconds,
			       "pid", marker->pid, "queue", marker->queue));
}

const struct format json_format = { json_row, json_marker };
