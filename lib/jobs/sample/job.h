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
extern const struct gpu_job_ops sample_gpu_ops;

/* Sample jobs are never merged, so a chunk has one piece. */
static inline struct sample_job *sample_job_of(const struct chunk *chunk)
{
	return (struct sample_job *)chunk->pieces[0].job;
}

int sample_job_create(struct accel_ctx *ctx, const struct accel_sample_job *args, struct job **job);

void sample_load(const struct chunk *chunk, struct sample_record *records);
void sample_commit(struct chunk *chunk, const struct sample_record *records);

/*
 * Convert between the caller's states and the kernels' records. @units is how many were hashed
 * since the load.
 */
void sample_state_load(struct sample_record *record, const u8 *state);
void sample_state_store(u8 *state, const struct sample_record *record, u32 units);

bool sample_self_test(struct self_test *test);

#endif
