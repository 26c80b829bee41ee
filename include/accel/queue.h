/* SPDX-License-Identifier: MIT */
/*
 * Queues run jobs in the background. Each accel_submit_*() copies the job struct; everything that
 * the struct points to must stay in place and unchanged until the job's completion is collected.
 * A job that submit refuses has no completion. A queue's jobs start in order, taking turns with
 * other queues and blocking calls, and complete in any order.
 */
#ifndef ACCEL_QUEUE_H
#define ACCEL_QUEUE_H

#include <accel/base.h>

struct accel_completion {
	uint64_t tag; /* as submitted */
	int32_t result; /* what the job's blocking call would have returned, or -ECANCELED */
	uint32_t reserved;
};

ACCEL_API ACCEL_MUST_CHECK int accel_queue_create(struct accel_ctx *ctx,
						  struct accel_queue **queue);

/* Cancels the jobs in flight and waits until nothing uses their memory. NULL is allowed. */
ACCEL_API void accel_queue_destroy(struct accel_queue *queue);

/* Readable, for poll() or epoll, while a completion waits. Do not read or close it. */
ACCEL_API int accel_queue_fd(const struct accel_queue *queue);

/* Collects up to @max completions, at least 1, without blocking, and returns how many. */
ACCEL_API int accel_queue_poll(struct accel_queue *queue, struct accel_completion *completions,
			       unsigned int max);

/*
 * As accel_queue_poll(), but waits for the first. Returns 0 after @timeout_ms (negative: no
 * limit), or as soon as the queue has no job left.
 */
ACCEL_API int accel_queue_wait(struct accel_queue *queue, struct accel_completion *completions,
			       unsigned int max, int timeout_ms);

/*
 * Stops the unfinished jobs with this tag. That takes milliseconds on the CPU, unless a single item
 * is huge; a GPU first finishes what it has of them. They complete with -ECANCELED. Returns -ENOENT
 * if there is none. The call takes time in proportion to the depth of the queue.
 */
ACCEL_API int accel_queue_cancel(struct accel_queue *queue, uint64_t tag);

#endif
