// SPDX-License-Identifier: MIT
#include "lib/jobs/verify/job.h"

#include <errno.h>

#include "lib/base/util.h"
#include "lib/engine/buffer.h"
#include "lib/engine/engine.h"
#include "lib/engine/sched/queue.h"
#include "lib/jobs/verify/cpu.h"

_Static_assert((int)ACCEL_STRICT == POLICY_STRICT && (int)ACCEL_ZIP215 == POLICY_ZIP215 &&
		       (int)ACCEL_SIMD0376 == POLICY_SIMD0376,
	       "the kernels take the caller's policy as it is");

static void release(struct job *job)
{
	accel_buf_free(verify_job_of(job)->args.buf);
}

const struct job_type verify_job_type = {
	.name = "verify",
	.cpu = { .unit_ns = 45e3,
		 .max_items_now = verify_cpu_max_items,
		 .can_pause = true,
		 .scratch = sizeof(struct verify_scratch),
		 .open = verify_cpu_open,
		 .close = verify_cpu_close,
		 .after_fork = verify_cpu_after_fork,
		 .run = verify_on_cpu },
	.gpu = &verify_gpu_ops,
	.release = release,
};

static int check_args(struct accel_ctx *ctx, const struct accel_verify_job *args)
{
	int inputs = !!args->sigs + !!args->describe + !!args->offsets;

	if (args->policy > ACCEL_SIMD0376 || args->reserved)
		return log_error(&ctx->log, -EINVAL, "unknown policy, or a reserved member is set");
	if (inputs > 1 || (args->count && (!inputs || (args->offsets && !args->buf))))
		return log_error(&ctx->log, -EINVAL,
				 "a verify job needs one of: sigs; describe; buf and offsets");
	if ((args->sigs || args->describe) && buffer_check_direct_use(ctx, args->buf))
		return -EINVAL;
	if (args->buf && args->buf->ctx != ctx)
		return log_error(&ctx->log, -EINVAL, "the buffer belongs to another context");
	if (args->buf && args->buf->needs_snapshot && !args->snapshot)
		return log_error(&ctx->log, -EINVAL,
				 "a job on an imported buffer needs a place for its snapshot");
	return 0;
}

static int take_snapshot(const struct accel_verify_job *args, struct accel_buf **copy)
{
	int error = snapshot_begin(args->buf, copy);

	for (size_t i = 0; !error && i < args->count; i++) {
		struct accel_sig_offsets at = args->offsets[i];

		snapshot_add(*copy, args->buf, at.key, ACCEL_KEY_SIZE);
		snapshot_add(*copy, args->buf, at.signature, ACCEL_SIGNATURE_SIZE);
		if (at.message_length <= ACCEL_MAX_MESSAGE)
			snapshot_add(*copy, args->buf, at.message, at.message_length);
	}
	return error;
}

/* Leaves the job with a reference to the buffer that it is to read. */
static int hold_buffer(struct accel_verify_job *args)
{
	int error;

	if (!args->buf->needs_snapshot) {
		buffer_get_for_job(args->buf);
		return 0;
	}
	error = take_snapshot(args, args->snapshot);
	args->buf = *args->snapshot;
	if (!error)
		buffer_get(args->buf);
	return error;
}

int verify_job_create(struct accel_ctx *ctx, const struct accel_verify_job *theirs,
		      struct job **job)
{
	struct accel_verify_job args;
	int error = JOB_COPY_ARGS(ctx, &args, theirs, reserved);
	size_t size;

	if (error)
		return error;
	if (args.snapshot)
		*args.snapshot = NULL;
	size = sizeof(struct verify_job) + (args.offsets ? args.count / 8 + 1 : 0);
	error = check_args(ctx, &args);
	if (!error)
		error = job_create(ctx, &verify_job_type, args.count, size, job);
	if (error)
		return error;
	job_clear_verdicts(*job, args.verdicts, args.reasons);
	error = args.buf ? hold_buffer(&args) : 0;
	verify_job_of(*job)->args = args;
	(*job)->variant = args.policy;
	if (error)
		job_collect(*job);
	return error;
}

/* Takes back the snapshot of a job that the scheduler refused. */
static int settle_snapshot(struct accel_buf **snapshot, int result)
{
	if (result < 0 && snapshot) {
		accel_buf_free(*snapshot);
		*snapshot = NULL;
	}
	return result;
}

int accel_verify(struct accel_ctx *ctx, const struct accel_verify_job *args)
{
	struct accel_buf **snapshot;
	struct job *job;
	int error = verify_job_create(ctx, args, &job);

	if (error)
		return error;
	snapshot = verify_job_of(job)->args.snapshot;
	return settle_snapshot(snapshot, sched_run(&ctx->sched, job));
}

int accel_submit_verify(struct accel_queue *queue, const struct accel_verify_job *args,
			uint64_t tag)
{
	struct accel_buf **snapshot;
	struct job *job;
	int error = verify_job_create(queue->ctx, args, &job);

	if (error)
		return error;
	snapshot = verify_job_of(job)->args.snapshot;
	return settle_snapshot(snapshot, queue_submit(queue, job, tag));
}
