// SPDX-License-Identifier: MIT
#include "lib/jobs/sample/job.h"

#include <errno.h>
#include <stdlib.h>

#include "lib/base/util.h"
#include "lib/engine/engine.h"
#include "lib/engine/sched/queue.h"

#define CPU_ITEMS 64
#define CHUNK_BLOCKS (SAMPLE_CHUNK / SAMPLE_BLOCK)
#define CHUNK_UNITS (SAMPLE_CHUNK / SAMPLE_UNIT)
#define MAX_CHUNKS (ACCEL_MAX_SAMPLE_INPUT / SAMPLE_CHUNK)

/* A block's 500 rounds cost about as much as hashing this many units. */
#define UNITS_PER_BLOCK 16

/* A costlier lane would take a GPU thread over a third of a second. */
#define GPU_COST_LIMIT 20000

void sample_load(const struct chunk *chunk, struct sample_record *records)
{
	const struct sample_job *job = sample_job_of(chunk);

	for (size_t lane = chunk->pieces[0].begin; lane < chunk->pieces[0].end; lane++, records++) {
		memcpy(records->iv, job->ivs + lane * ACCEL_SAMPLE_IV_SIZE, sizeof(records->iv));
		sample_state_load(records, job->states + lane * ACCEL_SAMPLE_STATE_SIZE);
	}
}

void sample_commit(struct chunk *chunk, const struct sample_record *records)
{
	const struct sample_job *job = sample_job_of(chunk);

	for (size_t lane = chunk->pieces[0].begin; lane < chunk->pieces[0].end; lane++, records++) {
		memcpy(job->ivs + lane * ACCEL_SAMPLE_IV_SIZE, records->iv, sizeof(records->iv));
		sample_state_store(job->states + lane * ACCEL_SAMPLE_STATE_SIZE, records,
				   job->unit_count);
	}
	chunk->pieces[0].good = chunk->items;
}

/* Where a chunk on the CPU has got to. */
struct progress {
	u32 blocks, units; /* done so far */
	struct sample_record records[CPU_ITEMS];
	_Alignas(SCRATCH_ALIGN) u8 ciphertext[SAMPLE_SCRATCH];
};

/* The input is taken SAMPLE_CHUNK bytes at a time, and it can pause after each. */
static void run_on_cpu(struct cpu *cpu, void *state, struct chunk *chunk)
{
	const struct sample_job *job = sample_job_of(chunk);
	struct progress *progress = chunk->scratch;

	(void)state;
	if (!chunk->slices) {
		progress->blocks = progress->units = 0;
		sample_load(chunk, progress->records);
	}
	while (progress->blocks < job->blocks) {
		struct sample_batch batch = {
			.records = progress->records,
			.input = job->input + (size_t)progress->blocks * SAMPLE_BLOCK / sizeof(u32),
			.units = job->units + progress->units,
			.count = chunk->items,
			.blocks = MIN(job->blocks - progress->blocks, CHUNK_BLOCKS),
			.first_chunk = progress->blocks / CHUNK_BLOCKS,
		};

		if (job->job.cancelled || chunk_pause(chunk))
			return;
		for (; progress->units < job->unit_count &&
		       job->units[progress->units] / CHUNK_UNITS == batch.first_chunk;
		     progress->units++)
			batch.unit_count++;
		cpu->hash->sample(&batch, progress->ciphertext);
		progress->blocks += batch.blocks;
	}
	sample_commit(chunk, progress->records);
	chunk->counts[KACCEL_STAT_CPU_ITEMS] = chunk->items;
}

static void release(struct job *job)
{
	free(((struct sample_job *)job)->input);
}

const struct job_type sample_job_type = {
	.name = "sample",
	.cpu = { .unit_ns = 1800,
		 .width = 8,
		 .grain = 16,
		 .max_items = CPU_ITEMS,
		 .can_pause = true,
		 .scratch = sizeof(struct progress),
		 .run = run_on_cpu },
	.gpu = &sample_gpu_ops,
	.release = release,
};

/* Whether the sample starts within the input, and as which unit of it. Stream positions wrap. */
static bool locate(const struct accel_sample_job *args, size_t index, u32 *unit)
{
	u64 offset = args->samples[index] * SAMPLE_UNIT - args->position;

	*unit = (u32)(offset / SAMPLE_UNIT);
	return offset < args->input_length;
}

/* Copies the input, and sorts the samples by chunk while keeping their order within each. */
static int prepare(struct sample_job *job, const struct accel_sample_job *args)
{
	u32 starts[MAX_CHUNKS + 1] = { 0 }, unit;

	for (size_t i = 0; i < args->sample_count; i++)
		if (locate(args, i, &unit))
			starts[unit / CHUNK_UNITS + 1]++;
	for (u32 chunk = 0; chunk < MAX_CHUNKS; chunk++)
		starts[chunk + 1] += starts[chunk];
	job->unit_count = starts[MAX_CHUNKS];
	job->blocks = howmany(args->input_length, SAMPLE_BLOCK);

	job->input = calloc((size_t)job->blocks * SAMPLE_BLOCK / sizeof(u32) + job->unit_count + 1,
			    sizeof(u32));
	if (!job->input)
		return -ENOMEM;
	if (args->input_length)
		memcpy(job->input, args->input, args->input_length);
	job->units = job->input + (size_t)job->blocks * SAMPLE_BLOCK / sizeof(u32);
	for (size_t i = 0; i < args->sample_count; i++)
		if (locate(args, i, &unit))
			job->units[starts[unit / CHUNK_UNITS]++] = unit;

	job->ivs = args->ivs;
	job->states = args->states;
	job->job.variant = JOB_ALONE;
	job->job.item_cost = 1 + job->blocks + job->unit_count / UNITS_PER_BLOCK;
	job->job.cpu_only = job->job.item_cost > GPU_COST_LIMIT ? job->job.count : 0;
	return 0;
}

int sample_job_create(struct accel_ctx *ctx, const struct accel_sample_job *theirs,
		      struct job **job)
{
	struct accel_sample_job args;
	int error = JOB_COPY_ARGS(ctx, &args, theirs, sample_count);

	if (error)
		return error;
	if ((args.count && (!args.ivs || !args.states)) || (args.input_length && !args.input) ||
	    (args.sample_count && !args.samples) || args.position % SAMPLE_UNIT)
		return log_error(
			&ctx->log, -EINVAL,
			"a sample job lacks an array, or its position is no multiple of 32");
	if (args.input_length > ACCEL_MAX_SAMPLE_INPUT || args.sample_count > ACCEL_MAX_ITEMS)
		return log_error(&ctx->log, -E2BIG,
				 "a sample job has too much input, or too many samples");
	error = job_create(ctx, &sample_job_type, args.count, sizeof(struct sample_job), job);
	if (error)
		return error;
	error = prepare((struct sample_job *)*job, &args);
	if (error)
		job_collect(*job);
	return error;
}

int accel_sample(struct accel_ctx *ctx, const struct accel_sample_job *args)
{
	struct job *job;

	return sample_job_create(ctx, args, &job) ?: sched_run(&ctx->sched, job);
}

int accel_submit_sample(struct accel_queue *queue, const struct accel_sample_job *args,
			uint64_t tag)
{
	struct job *job;

	return sample_job_create(queue->ctx, args, &job) ?: queue_submit(queue, job, tag);
}
