// SPDX-License-Identifier: MIT
/* A job's life in the scheduler, and the accounts of the work that waits. */
#include <errno.h>
#include <stdlib.h>

#include "lib/engine/sched/internal.h"

void job_start(struct sched *sched, struct job *job)
{
	const struct worker_pool *cpu = &sched->cpu_pool;

	job->references = 1;
	job->estimated_ns = (u64)(average_of(&cpu->unit[job->kind]) *
				  (double)job_cost(job, 0, job->count) / cpu->size);
	/* A job of a few very long items is heavy however many threads there are. */
	if (job->count)
		job->estimated_ns = MAX(job->estimated_ns, (u64)(average_of(&cpu->unit[job->kind]) *
								 (double)job_cost(job, 0, 1)));
	job->owner->backlog_ns += job->estimated_ns;
	sched->observer->job_submitted(sched->observer, job);
	place_job(sched, job);
	job_put(sched, job);
}

void job_put(struct sched *sched, struct job *job)
{
	if (--job->references)
		return;
	job->owner->backlog_ns -= job->estimated_ns;
	stats_add(sched->stats, KACCEL_STAT_JOBS, 1);
	if (job->used_gpu)
		stats_add(sched->stats, KACCEL_STAT_GPU_JOBS, 1);
	job->complete(job);
	sched->observer->job_completed(sched->observer, job);
}

static void enqueue(struct sched *sched, struct range *range, bool first)
{
	const u64 cost = job_cost(range->job, range->begin, range->end);

	run_queue_add(&sched->ready[range->side], range, first);
	if (range->side == SIDE_CPU)
		sched->last_cpu_budget[range->job->kind] = 0;
	sched->unclaimed[range->side][range->job->kind] += cost;
	sched->unfinished[range->side][range->job->kind] += cost;
}

static void dequeue(struct sched *sched, struct range *range)
{
	const u64 cost = job_cost(range->job, range->begin, range->end);

	run_queue_remove(&sched->ready[range->side], range);
	sched->unclaimed[range->side][range->job->kind] -= cost;
	sched->unfinished[range->side][range->job->kind] -= cost;
}

static void add(struct sched *sched, struct range wanted, bool first)
{
	struct job *job = wanted.job;
	struct range *range;

	if (wanted.begin >= wanted.end || job->error)
		return;
	range = malloc(sizeof(*range));
	if (!range) {
		job->error = -ENOMEM;
		return;
	}
	*range = wanted;
	LIST_INSERT_HEAD(&job->ranges, range, job_link);
	job->references++;
	enqueue(sched, range, first);
}

void range_add(struct sched *sched, enum side side, struct job *job, u32 begin, u32 end,
	       enum range_kind kind)
{
	add(sched,
	    (struct range){ .job = job, .begin = begin, .end = end, .side = side, .kind = kind },
	    false);
}

/* It was its owner's next, and is so again. */
void range_give_back(struct sched *sched, struct job *job, u32 begin, u32 end)
{
	add(sched, (struct range){ .job = job, .begin = begin, .end = end, .side = SIDE_GPU },
	    true);
}

void range_remove(struct sched *sched, struct range *range)
{
	struct job *job = range->job;

	dequeue(sched, range);
	LIST_REMOVE(range, job_link);
	free(range);
	job_put(sched, job);
}

void ranges_move_to_cpu(struct sched *sched)
{
	for (struct range *range; (range = run_queue_next(&sched->ready[SIDE_GPU], false));) {
		stats_add(sched->stats, KACCEL_STAT_FALLBACKS, 1);
		dequeue(sched, range);
		range->side = SIDE_CPU;
		enqueue(sched, range, false);
	}
}

/* In a child of fork(). It completes no job, since their owners may have been on other stacks. */
void ranges_forget(struct sched *sched)
{
	for (int side = 0; side < SIDES; side++) {
		for (struct range *range; (range = run_queue_next(&sched->ready[side], false));) {
			run_queue_remove(&sched->ready[side], range);
			if (range->kind == RANGE_PAUSED)
				continue;
			LIST_REMOVE(range, job_link);
			free(range);
		}
	}
	memset(sched->unclaimed, 0, sizeof(sched->unclaimed));
	memset(sched->cpu_progress, 0, sizeof(sched->cpu_progress));
	memset(sched->unfinished, 0, sizeof(sched->unfinished));
}

void sched_cancel(struct sched *sched, struct job *job)
{
	job->error = -ECANCELED;
	job->cancelled = true;
	job->references++;
	for (struct range *next, *range = LIST_FIRST(&job->ranges); range; range = next) {
		next = LIST_NEXT(range, job_link);
		range_remove(sched, range);
	}
	job_put(sched, job);
}
