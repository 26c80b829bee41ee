/* SPDX-License-Identifier: MIT */
#ifndef LIB_JOBS_SAMPLE_JOB_H
#define LIB_JOBS_SAMPLE_JOB_H

#include <accel/sample.h>

#include "kernels/records.h"
#include "lib/engine/sched/job.h"

struct sample_job {
	struct job job;
	u8 *ivs, *states;
	u32 *input; /* a padded copy, and then @units in the same allocation */
	u32 *units;
	u32 blocks, unit_count;
};

extern const struct job_type sample_job_type;

int sample_job_create(struct accel_ctx *ctx, const struct accel_sample_job *args, struct job **job);

/* Between the caller's bytes and the kernels' records. @units were hashed in the meantime. */
void sample_state_load(struct sample_record *record, const u8 *state);
void sample_state_store(u8 *state, const struct sample_record *record, u32 units);

#endif
