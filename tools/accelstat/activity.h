/* SPDX-License-Identifier: MIT */
/* What a watch knows beyond the counters of a set: jobs' latency, and the program's own stages. */
#ifndef TOOLS_ACCELSTAT_ACTIVITY_H
#define TOOLS_ACCELSTAT_ACTIVITY_H

#include <accel/accel.h>

#define MAX_STAGES (4 * ACCEL_MAX_STAGES)
#define STAGE_PREFIX "stage/"

struct activity {
	struct accel_totals totals;
	bool stages_are_lower_bounds;
	unsigned int stage_count;
	struct program_stage {
		char name[ACCEL_MAX_STAGE_NAME + 1];
		uint64_t ns;
	} stages[MAX_STAGES];
};

/* All that @watch has seen so far, or nothing if it is NULL. */
void activity_read(struct activity *activity, struct accel_watch *watch);

/* Adds what happened between two readings of one watch to @sum. */
void activity_add(struct activity *sum, const struct activity *earlier,
		  const struct activity *later);

/* The same for the totals alone. The queue depth is that of @later. */
void totals_add(struct accel_totals *sum, const struct accel_totals *earlier,
		const struct accel_totals *later);

/* NULL if the program has not used it. */
const struct program_stage *activity_stage(const struct activity *activity, const char *name);

enum job_figure {
	JOBS_IN_FLIGHT,
	LATENCY_MEDIAN,
	LATENCY_P99,
	LATENCY_MAX,
	JOB_FIGURES
};

/* They are named like events, but no counter set knows them. */
extern const struct job_figure_info {
	const char *event, *unit, *help;
	double quantile;
} job_figures[JOB_FIGURES];

/* Returns false for a latency if no job has completed. */
bool job_figure_of(const struct accel_totals *totals, enum job_figure figure, uint64_t *value);

#endif
