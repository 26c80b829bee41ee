/* SPDX-License-Identifier: MIT */
#ifndef LIB_JOBS_VERIFY_JOB_H
#define LIB_JOBS_VERIFY_JOB_H

#include <accel/verify.h>

#include "lib/engine/sched/job.h"

struct verify_job {
	struct job job;
	/* The job holds a reference to @args.buf, which is the snapshot if it needed one. */
	struct accel_verify_job args;
	/*
	 * With offsets, which a producer may rewrite: a bit for each item that was passed over as
	 * long. Going by its length again could count it twice, and so hide another's failure.
	 */
	_Atomic u8 passed_over[];
};

extern const struct job_type verify_job_type;
extern const struct gpu_job_ops verify_gpu_ops;

static inline struct verify_job *verify_job_of(struct job *job)
{
	return (struct verify_job *)job;
}

int verify_job_create(struct accel_ctx *ctx, const struct accel_verify_job *args, struct job **job);

#endif
