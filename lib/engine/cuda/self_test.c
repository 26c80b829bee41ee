// SPDX-License-Identifier: GPL-2.0-only
#include "lib/engine/cuda/self_test.h"

#include <stdlib.h>

static bool run_on_gpu(struct staging *staging, struct chunk *chunk)
{
	const struct gpu_job_ops *ops = chunk->type->gpu;
	bool committed;

	ops->pack(staging, chunk);
	committed = chunk->pieces[0].done_end == chunk->pieces[0].end && staging->submit(staging);
	while (committed && ops->follow_up && ops->follow_up(staging, chunk))
		committed = staging->submit(staging);
	committed = committed && ops->commit(staging, chunk);
	if (ops->end_chunk)
		ops->end_chunk(staging, committed);
	staging_reset(staging);
	return committed;
}

static bool run_on_cpu(struct sched *sched, struct chunk *chunk)
{
	chunk->scratch = aligned_alloc(SCRATCH_ALIGN, sched->scratch_size);
	if (!chunk->scratch)
		return false;
	chunk->type->cpu.run(sched->cpu, sched->cpu_states[chunk->kind], chunk);
	free(chunk->scratch);
	return !chunk->error;
}

int self_test_run(struct self_test *test, struct job *job, enum side side)
{
	struct chunk chunk = { .backlog = test->backlog, .workers = 1 };

	chunk_add(&chunk, job, 0, job->count);
	if (!(side == SIDE_CPU ? run_on_cpu(&test->ctx->sched, &chunk) :
				 run_on_gpu(test->staging, &chunk)))
		job->error = -EIO;
	memcpy(test->counts, chunk.counts, sizeof(test->counts));
	job->good = chunk.pieces[0].good;
	return job_collect(job);
}
