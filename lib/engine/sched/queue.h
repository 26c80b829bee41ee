/* SPDX-License-Identifier: MIT */
#ifndef LIB_ENGINE_SCHED_QUEUE_H
#define LIB_ENGINE_SCHED_QUEUE_H

#include <accel/queue.h>

#include "lib/base/descriptor.h"
#include "lib/engine/sched/sched.h"

TAILQ_HEAD(job_list, job);

/* Under the scheduler's lock. */
struct accel_queue {
	struct accel_ctx *ctx;
	struct job_list running, completed;
	pthread_cond_t changed;
	struct descriptor event; /* readable while @completed is not empty */
	struct owner owner;
	u64 submitted; /* the number of the next job */
	void *observer_data;
	LIST_ENTRY(accel_queue) link;
};

/* Locked. Whether all jobs with numbers below @position have completed. */
static inline bool queue_has_completed(const struct accel_queue *queue, u64 position)
{
	const struct job *oldest = TAILQ_FIRST(&queue->running);

	return !oldest || oldest->number >= position;
}

/* Takes @job over, and frees it if it is refused. */
int queue_submit(struct accel_queue *queue, struct job *job, u64 tag);

void queues_after_fork(struct sched *sched);

#endif
