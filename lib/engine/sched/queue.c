// SPDX-License-Identifier: MIT
#include "lib/engine/sched/queue.h"

#include <errno.h>
#include <stdlib.h>

#include "lib/base/event_fd.h"
#include "lib/base/util.h"
#include "lib/engine/engine.h"

#define CANCELS_PER_LOCK 256

int accel_queue_create(struct accel_ctx *ctx, struct accel_queue **result)
{
	struct accel_queue *queue;

	if (!result)
		return -EINVAL;
	*result = NULL;
	queue = calloc(1, sizeof(*queue));
	if (!queue)
		return -ENOMEM;
	queue->event = event_fd_create();
	if (queue->event.fd < 0) {
		int error = queue->event.fd;

		free(queue);
		return error;
	}
	queue->ctx = ctx;
	owner_init(&queue->owner);
	TAILQ_INIT(&queue->running);
	TAILQ_INIT(&queue->completed);
	condition_init(&queue->changed);

	sched_lock(&ctx->sched);
	LIST_INSERT_HEAD(&ctx->sched.queues, queue, link);
	sched_unlock(&ctx->sched);
	*result = queue;
	return 0;
}

static void complete(struct job *job)
{
	struct accel_queue *queue = job->queue;

	if (TAILQ_EMPTY(&queue->completed))
		event_fd_set(&queue->event);
	TAILQ_REMOVE(&queue->running, job, link);
	TAILQ_INSERT_TAIL(&queue->completed, job, link);
	pthread_cond_broadcast(&queue->changed);
}

int queue_submit(struct accel_queue *queue, struct job *job, u64 tag)
{
	struct sched *sched = &queue->ctx->sched;
	int error = 0;

	job->queue = queue;
	job->tag = tag;
	job->owner = &queue->owner;
	job->complete = complete;

	sched_lock(sched);
	job->number = queue->submitted++;
	sched->observer->job_queued(job);
	TAILQ_INSERT_TAIL(&queue->running, job, link);
	if (sched->no_threads)
		sched_add_and_work(sched, job);
	else
		error = sched_add(sched, job);
	if (error)
		TAILQ_REMOVE(&queue->running, job, link);
	sched_unlock(sched);
	if (error)
		job_collect(job);
	return error;
}

int accel_queue_fd(const struct accel_queue *queue)
{
	return descriptor_checked(&queue->event);
}

int accel_queue_wait(struct accel_queue *queue, struct accel_completion *completions,
		     unsigned int max, int timeout_ms)
{
	u64 deadline = timeout_ms < 0 ? INT64_MAX : now_ns() + timeout_ms * NS_PER_MS;
	struct sched *sched = &queue->ctx->sched;
	struct job_list taken = TAILQ_HEAD_INITIALIZER(taken);
	unsigned int count = 0;
	struct job *job, *next;
	int cancel_state;

	if (!completions || !max)
		return -EINVAL;
	/* A thread that was cancelled here would keep the lock, or lose the jobs that it took. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	sched_lock(sched);
	while (timeout_ms && TAILQ_EMPTY(&queue->completed) && !TAILQ_EMPTY(&queue->running) &&
	       condition_wait_by(&queue->changed, &sched->lock, deadline))
		;
	for (; count < max && (job = TAILQ_FIRST(&queue->completed)); count++) {
		TAILQ_REMOVE(&queue->completed, job, link);
		TAILQ_INSERT_TAIL(&taken, job, link);
	}
	if (count && TAILQ_EMPTY(&queue->completed))
		event_fd_clear(&queue->event);
	sched_unlock(sched);

	for (job = TAILQ_FIRST(&taken); job; job = next, completions++) {
		next = TAILQ_NEXT(job, link);
		*completions = (struct accel_completion){ .tag = job->tag };
		completions->result = job_collect(job);
	}
	pthread_setcancelstate(cancel_state, NULL);
	return (int)count;
}

int accel_queue_poll(struct accel_queue *queue, struct accel_completion *completions,
		     unsigned int max)
{
	return accel_queue_wait(queue, completions, max, 0);
}

int accel_queue_cancel(struct accel_queue *queue, uint64_t tag)
{
	int error = -ENOENT;

	sched_lock(&queue->ctx->sched);
	for (struct job *next, *job = TAILQ_FIRST(&queue->running); job; job = next) {
		next = TAILQ_NEXT(job, link);
		if (job->tag == tag) {
			sched_cancel(&queue->ctx->sched, job);
			error = 0;
		}
	}
	sched_unlock(&queue->ctx->sched);
	return error;
}

/* A few jobs at a time, so that a deep queue does not keep the lock. True if there may be more. */
static bool cancel_some(struct accel_queue *queue)
{
	unsigned int count = 0;

	sched_lock(&queue->ctx->sched);
	for (struct job *next, *job = TAILQ_FIRST(&queue->running); job && count < CANCELS_PER_LOCK;
	     job = next) {
		next = TAILQ_NEXT(job, link);
		/* A job that a worker still has stays in the list. */
		count += !job->cancelled;
		sched_cancel(&queue->ctx->sched, job);
	}
	sched_unlock(&queue->ctx->sched);
	return count == CANCELS_PER_LOCK;
}

void accel_queue_destroy(struct accel_queue *queue)
{
	struct accel_completion discarded[64];

	if (!queue)
		return;
	while (cancel_some(queue))
		;
	queue->ctx->sched.observer->queue_closing(queue);
	while (accel_queue_wait(queue, discarded, ARRAY_SIZE(discarded), -1))
		;
	sched_lock(&queue->ctx->sched);
	LIST_REMOVE(queue, link);
	sched_unlock(&queue->ctx->sched);
	pthread_cond_destroy(&queue->changed);
	descriptor_close(&queue->event);
	free(queue);
}

void queues_after_fork(struct sched *sched)
{
	struct accel_queue *queue;
	struct job *job;

	LIST_FOREACH(queue, &sched->queues, link) {
		condition_init(&queue->changed);
		owner_init(&queue->owner);
		TAILQ_FOREACH(job, &queue->running, link)
			job->error = -ECANCELED;
		TAILQ_CONCAT(&queue->completed, &queue->running, link);
		event_fd_renew(&queue->event);
		if (!TAILQ_EMPTY(&queue->completed))
			event_fd_set(&queue->event);
	}
}
