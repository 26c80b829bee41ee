// SPDX-License-Identifier: MIT
/* Each scheduler is locked across fork(), so that the child finds it in a consistent state. */
#include "lib/context/context.h"
#include "lib/profile/observer.h"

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
		engine_after_fork(ctx);
		observer_after_fork(ctx);
		sched_unlock(&ctx->sched);
	}
	pthread_mutex_unlock(&contexts_lock);
}

static void install_handlers(void)
{
	handlers_error = -pthread_atfork(before_fork, in_parent, in_child);
}

int fork_register(struct accel_ctx *ctx)
{
	pthread_once(&handlers_once, install_handlers);
	if (handlers_error)
		return handlers_error;
	pthread_mutex_lock(&contexts_lock);
	LIST_INSERT_HEAD(&contexts, ctx, link);
	pthread_mutex_unlock(&contexts_lock);
	return 0;
}

void fork_unregister(struct accel_ctx *ctx)
{
	pthread_mutex_lock(&contexts_lock);
	LIST_REMOVE(ctx, link);
	pthread_mutex_unlock(&contexts_lock);
}
