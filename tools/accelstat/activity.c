// SPDX-License-Identifier: MIT
#include "activity.h"

#include <string.h>

#include "accelstat.h"

const struct job_figure_info job_figures[JOB_FIGURES] = {
	[JOBS_IN_FLIGHT] = { "accel/jobs_in_flight/", "", "queue depth: jobs not yet completed",
			     0 },
	[LATENCY_MEDIAN] = { "accel/latency_p50_ns/", "ns", "the median latency of jobs", 0.5 },
	[LATENCY_P99] = { "accel/latency_p99_ns/", "ns", "its 99th percentile", 0.99 },
	[LATENCY_MAX] = { "accel/latency_max_ns/", "ns", "its maximum", 1 },
};

bool job_figure_of(const struct accel_totals *totals, enum job_figure figure, uint64_t *value)
{
	if (figure == JOBS_IN_FLIGHT) {
		*value = totals->jobs_in_flight;
		return true;
	}
	*value = accel_latency_quantile(totals, job_figures[figure].quantile);
	return *value;
}

const struct program_stage *activity_stage(const struct activity *activity, const char *name)
{
	for (unsigned int i = 0; i < activity->stage_count; i++)
		if (!strcmp(activity->stages[i].name, name))
			return &activity->stages[i];
	return NULL;
}

static void add_stage_time(void *arg, const char *name, uint64_t ns)
{
	struct activity *activity = arg;
	const struct program_stage *known = activity_stage(activity, name);
	const size_t index = known ? (size_t)(known - activity->stages) : activity->stage_count;

	if (index == MAX_STAGES)
		return;
	activity->stage_count += !known;
	snprintf(activity->stages[index].name, sizeof(activity->stages[index].name), "%s", name);
	activity->stages[index].ns += ns;
}

void activity_read(struct activity *activity, struct accel_watch *watch)
{
	*activity = (struct activity){ .totals.size = sizeof(activity->totals) };
	if (!watch)
		return;
	checked(accel_watch_totals(watch, &activity->totals), "read libaccel's totals");
	activity->stages_are_lower_bounds =
		checked(accel_watch_stages(watch, add_stage_time, activity), "read the stages");
}

/* The maximum stays that of all time. The top bucket that is in use bounds an interval's. */
void totals_add(struct accel_totals *sum, const struct accel_totals *earlier,
		const struct accel_totals *later)
{
	sum->contexts = MAX(sum->contexts, later->contexts);
	sum->jobs_in_flight = later->jobs_in_flight;
	sum->is_lower_bound |= later->is_lower_bound;
	for (int i = 0; i < ACCEL_MAX_TOTALS; i++)
		sum->counters[i] += later->counters[i] - earlier->counters[i];
	sum->latency_sum_ns += later->latency_sum_ns - earlier->latency_sum_ns;
	sum->latency_max_ns = MAX(sum->latency_max_ns, later->latency_max_ns);
	for (int i = 0; i < ACCEL_LATENCY_BUCKETS; i++)
		sum->latency[i] += later->latency[i] - earlier->latency[i];
}

void activity_add(struct activity *sum, const struct activity *earlier,
		  const struct activity *later)
{
	totals_add(&sum->totals, &earlier->totals, &later->totals);
	sum->stages_are_lower_bounds |= later->stages_are_lower_bounds;
	for (unsigned int i = 0; i < later->stage_count; i++) {
		const struct program_stage *stage = &later->stages[i];
		const struct program_stage *before = activity_stage(earlier, stage->name);

		add_stage_time(sum, stage->name, stage->ns - (before ? before->ns : 0));
	}
}
