// SPDX-License-Identifier: MIT
#include "lib/engine/engine.h"

#include <errno.h>
#include <stdlib.h>

#include "lib/engine/cuda/gpu_set.h"
#include "lib/engine/sched/queue.h"

int engine_open_job_types(struct accel_ctx *ctx)
{
	struct sched *sched = &ctx->sched;

	for_each_kind(kind, sched) {
		const struct cpu_job_ops *ops = &sched->types.list[kind]->cpu;

		if (!ops->open)
			continue;
		sched->cpu_states[kind] = ops->open(&ctx->opts);
		if (!sched->cpu_states[kind])
			return -ENOMEM;
	}
	return 0;
}

void engine_after_fork(struct accel_ctx *ctx)
{
	struct sched *sched = &ctx->sched;

	log_init(&ctx->log, ctx->log.callback, ctx->log.arg);
	stats_after_fork(&ctx->stats);
	for_each_kind(kind, sched)
		if (sched->types.list[kind]->cpu.after_fork)
			sched->types.list[kind]->cpu.after_fork(sched->cpu_states[kind]);
	sched_after_fork(sched);
	queues_after_fork(sched);
	if (ctx->gpus) {
		gpu_set_free(ctx->gpus);
		ctx->gpus = NULL;
		ctx->no_gpu = NO_CUDA_AFTER_FORK;
	}
	ctx->references = 1;
}

void engine_put(struct accel_ctx *ctx)
{
	struct sched *sched = &ctx->sched;

	if (atomic_fetch_sub(&ctx->references, 1) > 1)
		return;
	gpu_set_free(ctx->gpus);
	for_each_kind(kind, sched)
		if (sched->cpu_states[kind])
			sched->types.list[kind]->cpu.close(sched->cpu_states[kind]);
	sched_destroy(sched);
	stats_destroy(&ctx->stats);
	free(ctx);
}

int accel_ctx_start_gpus(struct accel_ctx *ctx)
{
	return ctx->gpus ? gpu_set_start_and_wait(ctx->gpus) : 0;
}
