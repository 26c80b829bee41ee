// SPDX-License-Identifier: MIT
#include "lib/engine/sched/job.h"

#include <errno.h>
#include <stdlib.h>

#include "lib/base/util.h"
#include "lib/engine/engine.h"

void job_log_refusal(struct accel_ctx *ctx, int error)
{
	log_print(&ctx->log, ACCEL_LOG_ERROR, "%s",
		  error == -E2BIG ? "the job uses members that only a newer library knows" :
				    "the job is NULL, or its size is not that of its struct");
}

int job_create(struct accel_ctx *ctx, const struct job_type *type, size_t count, size_t size,
	       struct job **job)
{
	if (count > ACCEL_MAX_ITEMS)
		return log_error(&ctx->log, -E2BIG, "a job of %zu items is over the limit of %u",
				 count, ACCEL_MAX_ITEMS);
	*job = calloc(1, size);
	if (!*job)
		return -ENOMEM;
	(*job)->type = type;
	while (ctx->sched.types.list[(*job)->kind] != type)
		(*job)->kind++;
	(*job)->count = count;
	(*job)->cpu_only = type->gpu ? 0 : count;
	(*job)->item_cost = 1;
	return 0;
}

void job_clear_verdicts(const struct job *job, u8 *verdicts, u8 *reasons)
{
	if (verdicts)
		memset(verdicts, 0, job->count);
	if (reasons)
		memset(reasons, ACCEL_UNCHECKED, job->count);
}

int job_collect(struct job *job)
{
	int result = job_result(job);

	if (job->type->release)
		job->type->release(job);
	free(job);
	return result;
}

void chunk_add(struct chunk *chunk, struct job *job, u32 begin, u32 end)
{
	chunk->type = job->type;
	chunk->kind = job->kind;
	chunk->pieces[chunk->piece_count++] =
		(struct piece){ .job = job, .begin = begin, .end = end, .done_end = begin };
	chunk->items += end - begin;
	chunk->cost += job_cost(job, begin, end);
	chunk->longest = MAX(chunk->longest, job_cost(job, begin, begin + 1));
}
