// SPDX-License-Identifier: MIT
/* The parts of a report that come from the watch: latency, stages, and where the time went. */
#include <inttypes.h>
#include <string.h>

#include "report.h"

#define NO_CONTEXT "no libaccel context was seen"

static void print_value(const struct report *report, struct row row, uint64_t value)
{
	row.running_share = 100;
	row.has_value = !row.note;
	if (row.has_value) {
		snprintf(row.value, sizeof(row.value), "%" PRIu64, value);
	} else {
		snprintf(row.value, sizeof(row.value), "<not counted>");
		row.completeness = COMPLETE;
	}
	report->format->row(report, &row);
}

static void print_job_figures(const struct report *report, const struct accel_totals *totals,
			      uint64_t elapsed_ns)
{
	for (int figure = 0; figure < JOB_FIGURES; figure++) {
		struct row row = { .event = job_figures[figure].event,
				   .unit = job_figures[figure].unit,
				   .running_ns = elapsed_ns };
		uint64_t value;

		if (!report->options->job_figures[figure])
			continue;
		if (!job_figure_of(totals, figure, &value))
			row.note = "no job completed";
		if (!totals->contexts)
			row.note = report->not_counted ?: NO_CONTEXT;
		if (totals->is_lower_bound)
			row.completeness = figure == JOBS_IN_FLIGHT ? LOWER_BOUND : INCOMPLETE;
		print_value(report, row, value);
	}
}

static void print_stage(const struct report *report, const struct tally *tally, const char *name)
{
	const struct program_stage *stage = activity_stage(&tally->activity, name);
	const uint64_t ns = stage ? stage->ns / tally->runs : 0;
	const uint64_t elapsed = report_footer(report, tally, FOOTER_ELAPSED);
	char event[sizeof(STAGE_PREFIX "/") + ACCEL_MAX_STAGE_NAME];
	struct row row = {
		.event = event,
		.unit = "ns",
		.running_ns = elapsed,
		.completeness = tally->activity.stages_are_lower_bounds ? LOWER_BOUND : COMPLETE,
		.note = stage ? NULL : "the program was not seen in such a stage",
		.label = stage ? "% of the time" : NULL,
		.metric = percent_of(ns, elapsed),
	};

	snprintf(event, sizeof(event), STAGE_PREFIX "%s/", name);
	print_value(report, row, ns);
}

void print_activity(const struct report *report, const struct tally *tally)
{
	const struct options *options = report->options;

	print_job_figures(report, &tally->activity.totals,
			  report_footer(report, tally, FOOTER_ELAPSED));
	for (unsigned int i = 0; i < options->stage_count; i++)
		print_stage(report, tally, options->stages[i]);
	for (unsigned int i = 0; options->is_default && i < tally->activity.stage_count; i++)
		print_stage(report, tally, tally->activity.stages[i].name);
}

void print_totals_since_start(const struct report *report, const struct accel_totals *totals)
{
	for (unsigned int i = 0; accel_counter_name(i); i++) {
		const char *name = accel_counter_name(i);
		char event[ACCEL_MAX_EVENT_NAME + 1];

		snprintf(event, sizeof(event), "accel/%s/", name);
		print_value(report,
			    (struct row){
				    .event = event,
				    .unit = strstr(name, "_ns")	  ? "ns" :
					    strstr(name, "bytes") ? "bytes" :
								    "",
				    .completeness = totals->is_lower_bound ? LOWER_BOUND : COMPLETE,
				    .note = totals->contexts ? NULL : NO_CONTEXT,
			    },
			    totals->counters[i]);
	}
	print_job_figures(report, totals, 0);
}

static uint64_t value_of(const struct report *report, const struct tally *tally, const char *event)
{
	const int index = find_event(report->options, event);

	return index >= 0 && tally->means[index].state >= ACCEL_EXACT ? tally->means[index].value :
									0;
}

struct candidate {
	const char *name;
	uint64_t ns;
};

/* Queue wait is left out: a job waits only because one of the other stages is busy. */
static struct candidate longest_stage(const struct report *report, const struct tally *tally)
{
	static const struct {
		const char *name, *event;
	} ours[] = {
		{ "CPU kernels", "accel/cpu_kernel_ns/" },
		{ "CPU staging", "accel/staging_ns/" },
		{ "bus transfers", "accel/transfer_ns/" },
		{ "GPU kernels", "accel/gpu_kernel_ns/" },
	};
	struct candidate longest = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(ours); i++) {
		const uint64_t ns = value_of(report, tally, ours[i].event);

		if (ns > longest.ns)
			longest = (struct candidate){ ours[i].name, ns };
	}
	for (unsigned int i = 0; i < tally->activity.stage_count; i++) {
		const struct program_stage *stage = &tally->activity.stages[i];

		if (stage->ns / tally->runs > longest.ns)
			longest = (struct candidate){ stage->name, stage->ns / tally->runs };
	}
	return longest;
}

bool print_time_shares(const struct report *report, const struct tally *tally)
{
	const uint64_t elapsed = report_footer(report, tally, FOOTER_ELAPSED);
	const uint64_t busy = value_of(report, tally, "accel/busy_ns/");
	const uint64_t working = value_of(report, tally, "accel/working_ns/");
	const struct candidate longest = longest_stage(report, tally);
	struct row row = { .completeness = tally->activity.stages_are_lower_bounds ? INCOMPLETE :
										     COMPLETE };
	char label[80];

	if (!longest.name || !report->options->is_default)
		return false;
	row.label = "% of the time outside libaccel's jobs";
	row.metric = 100 - percent_of(busy, elapsed);
	report->format->row(report, &row);
	row.label = "% of the time in jobs that were stopped or waiting to run";
	row.metric = percent_of(MIN(busy, elapsed) - MIN(working, MIN(busy, elapsed)), elapsed);
	report->format->row(report, &row);
	snprintf(label, sizeof(label), "%% of the time in the longest stage: %s", longest.name);
	row.label = label;
	row.metric = percent_of(longest.ns, elapsed);
	report->format->row(report, &row);
	return true;
}
