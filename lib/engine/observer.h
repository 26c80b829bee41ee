/* SPDX-License-Identifier: MIT */
/*
 * The one hook by which the layers above see what the scheduler does. The scheduler times a chunk's
 * stages only if the observer wants that.
 */
#ifndef LIB_ENGINE_OBSERVER_H
#define LIB_ENGINE_OBSERVER_H

#include <stdbool.h>

struct accel_queue;
struct job;
struct worker;

/* All but the last are called under the scheduler's lock. */
struct observer {
	void (*job_queued)(struct job *job); /* only for a queue's job, before the next */
	void (*job_submitted)(struct observer *observer, struct job *job);
	bool (*wants_times)(struct observer *observer, const struct job *job);
	/* For a timed chunk that has completed or, on the CPU, paused. */
	void (*chunk_ran)(struct observer *observer, struct worker *worker);
	void (*job_completed)(struct observer *observer, const struct job *job);
	void (*queue_closing)(struct accel_queue *queue);
};

#endif
