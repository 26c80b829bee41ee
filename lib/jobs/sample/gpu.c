// SPDX-License-Identifier: MIT
#include "lib/engine/cuda/staging.h"
#include "lib/jobs/sample/job.h"

extern const u8 fatbin_sample[];

enum {
	KERNEL_SAMPLE_CHAINS,
};

static const struct gpu_kernel kernels[] = {
	[KERNEL_SAMPLE_CHAINS] = GPU_KERNEL(sample, sample_chains),
};

static void pack(struct staging *staging, struct chunk *chunk)
{
	const struct sample_job *job = sample_job_of(chunk);
	const size_t size = chunk->items * sizeof(struct sample_record);
	struct sample_record *records = staging_take(staging, size);
	struct sample_args args = { .scratch = staging->scratch };

	if (!records)
		return;
	args.batch = (struct sample_batch){
		.records = staging_on_device(staging, records),
		.input = (const u32 *)staging_copy(staging, job->input,
						   (size_t)job->blocks * SAMPLE_BLOCK),
		.units = (const u32 *)staging_copy(staging, job->units,
						   job->unit_count * sizeof(u32)),
		.count = chunk->items,
		.blocks = job->blocks,
		.unit_count = job->unit_count,
	};
	if (!args.batch.input || !args.batch.units)
		return;
	sample_load(chunk, records);
	chunk->pieces[0].done_end = chunk->pieces[0].end;
	STAGING_LAUNCH(staging, KERNEL_SAMPLE_CHAINS, chunk->items, args);
	staging->results = staging_region(staging, records, size);
}

static bool commit(struct staging *staging, struct chunk *chunk)
{
	sample_commit(chunk, staging_results(staging));
	chunk->counts[KACCEL_STAT_GPU_ITEMS] = chunk->items;
	return true;
}

const struct gpu_job_ops sample_gpu_ops = {
	.unit_cycles = 250,
	.step_cycles = 41e3,
	.scratch = SAMPLE_CHUNK,
	.kernels = kernels,
	.kernel_count = ARRAY_SIZE(kernels),
	.self_test = sample_self_test,
	.pack = pack,
	.commit = commit,
};
