// SPDX-License-Identifier: MIT
/* A child of fork() has none of our threads, and CUDA does not work in it. */
#include "lib/engine/engine.h"

#include "lib/engine/cuda/gpu_set.h"
#include "lib/engine/sched/queue.h"

static pthread_mutex_t contexts_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, accel_ctx) contexts = LIST_HEAD_INITIALIZER(contexts);
static pthread_once_t handlers_once = PTHREAD_ONCE_INIT;
static int handlers_error;

static void before_fork(void)
{
	struct accel_ctx *ctx;

	pthread_mutex_lock(&contexts_lock);
	LIST_FOREACH(ctx, &contexts, link)
		sched_lock(&ctx->sched);
}

static void in_parent(void)
{
	struct accel_ctx *ctx;

	LIST_FOREACH(ctx, &contexts, link)
		sched_unlock(&ctx->sched);
	pthread_mutex_unlock(&contexts_lock);
}

static void in_child(void)
{
	struct accel_ctx *ctx;

	LIST_FOREACH(ctx, &contexts, link) {
		log_init(&ctx->log, ctx->log.callback, ctx->log.arg);
		stats_after_fork(&ctx->stats);
		if (!ctx->stats.is_off)
			publisher_after_fork(&ctx->stats.publisher, stats_is_outsider(&ctx->stats));
		cpu_after_fork(&ctx->cpu);
		sched_after_fork(&ctx->sched);
		queues_after_fork(&ctx->sched);
		if (ctx->gpus) {
			gpu_set_free(ctx->gpus);
			ctx->gpus = NULL;
			ctx->no_gpu = NO_CUDA_AFTER_FORK;
		}
		ctx->references = 1;
		sched_unlock(&ctx->sched);
	}
	pthread_mutex_unlock(&contexts_lock);
}

static void install_handlers(void)
{
	handlers_error = -pthread_atfork(before_fork, in_parent, in_child);
}

int fork_watch(struct accel_ctx *ctx)
{
	pthread_once(&handlers_once, install_handlers);
	if (handlers_error)
		return handlers_error;
	pthread_mutex_lock(&contexts_lock);
	LIST_INSERT_HEAD(&contexts, ctx, link);
	pthread_mutex_unlock(&contexts_lock);
	return 0;
}

void fork_forget(struct accel_ctx *ctx)
{
	pthread_mutex_lock(&contexts_lock);
	LIST_REMOVE(ctx, link);
	pthread_mutex_unlock(&contexts_lock);
}
