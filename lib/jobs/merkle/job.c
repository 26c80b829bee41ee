// SPDX-License-Identifier: MIT
#include "lib/jobs/merkle/job.h"

#include "lib/base/util.h"
#include "lib/engine/engine.h"

/* Fewer paths are done before another thread could wake. */
#define MIN_SHARE 128

struct merkle_job {
	struct job job;
	struct merkle_path *paths;
};

static void merkle_on_cpu(struct cpu *cpu, void *state, struct chunk *chunk)
{
	(void)state;
	for_each_piece(piece, chunk) {
		const struct merkle_job *merkle = (const struct merkle_job *)piece->job;

		piece->good = piece->end - piece->begin;
		merkle_follow_paths(cpu, NULL, merkle->paths + piece->begin, piece->good);
	}
}

const struct job_type merkle_job_type = {
	.name = "merkle",
	.cpu = { .unit_ns = 1500,
		 .grain = MIN_SHARE,
		 .max_items = MERKLE_MAX_PATHS,
		 .run = merkle_on_cpu },
};

int merkle_run(struct accel_ctx *ctx, struct merkle_cache *cache, struct merkle_path *paths,
	       size_t count)
{
	struct job *job;
	int result;

	if (count <= MIN_SHARE) {
		merkle_follow_paths(&ctx->cpu, cache, paths, count);
		return 0;
	}
	result = job_create(ctx, &merkle_job_type, count, sizeof(struct merkle_job), &job);
	if (result)
		return result;
	((struct merkle_job *)job)->paths = paths;
	result = sched_run(&ctx->sched, job);
	return result > 0 ? -EIO : result;
}
