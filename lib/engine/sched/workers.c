// SPDX-License-Identifier: MIT
/* The scheduler's lock, and putting workers to sleep and waking them. */
#include "lib/engine/sched/internal.h"

/*
 * One thread wakes at most this many workers, which wake more in turn. That spreads the system
 * calls.
 */
#define WAKE_AT_ONCE 4

void worker_init(struct worker *worker, struct worker_pool *pool)
{
	sem_init(&worker->sleeper.semaphore, 0, 0);
	worker->pool = pool;
	worker->chunk.piece_count = 0;
}

void sleeper_wake(struct sched *sched, struct sleeper *sleeper)
{
	sleeper->next = sched->to_wake;
	sched->to_wake = sleeper;
}

static void pool_wake(struct worker_pool *pool)
{
	struct sleeper *sleeper = pool->idle;

	pool->idle = sleeper->next;
	pool->waking++;
	sleeper_wake(pool->sched, sleeper);
}

void pool_wake_all(struct worker_pool *pool)
{
	while (pool->idle)
		pool_wake(pool);
}

/* Drops the lock until there may be work. */
void worker_sleep(struct worker *worker)
{
	struct worker_pool *pool = worker->pool;
	struct sleeper **place = &pool->idle;

	/*
	 * On the CPU the last to have worked goes first, as it may still be spinning. On a GPU the
	 * lowest does, so that the first few chunks each get a stream to themselves.
	 */
	while (pool->side == SIDE_GPU && *place && *place < &worker->sleeper)
		place = &(*place)->next;
	worker->sleeper.next = *place;
	*place = &worker->sleeper;
	sched_unlock(pool->sched);
	semaphore_wait(&worker->sleeper.semaphore, SPIN_NS);
	sched_lock(pool->sched);
	pool->waking--;
}

/* A thread that packs for a GPU counts as a busy CPU worker, but always leaves room for one. */
unsigned int free_cpu_workers(const struct sched *sched)
{
	unsigned int size = sched->cpu_pool.size;
	unsigned int taken =
		sched->cpu_pool.busy - sched->extra_workers + MIN(sched->packing, size - 1);

	size += needs_spare_worker(sched);
	return taken < size ? size - taken : 0;
}

/* Whether the unclaimed work of @pool's side is more than @waking workers will take. */
static bool wants_another(const struct worker_pool *pool, unsigned int waking)
{
	const struct range *range = next_range(pool);

	if (!range || waking >= WAKE_AT_ONCE)
		return false;
	/* Whoever takes a paused chunk wakes the next worker, if there is more. */
	return !waking || (range->kind != RANGE_PAUSED &&
			   pool->sched->unclaimed[pool->side][range->job->kind] >
				   waking * chunk_budget(pool, range));
}

static void wake_cpu_workers(struct sched *sched)
{
	struct worker_pool *pool = &sched->cpu_pool;

	while (wants_another(pool, pool->waking) && pool->waking < free_cpu_workers(sched)) {
		if (pool->idle)
			pool_wake(pool);
		else if (cpu_pool_grow(sched))
			break;
	}
}

static void wake_gpus(struct sched *sched)
{
	while (!run_queue_is_empty(&sched->ready[SIDE_GPU])) {
		struct worker_pool *least_busy = NULL;
		unsigned int waking = 0;

		for (unsigned int i = 0; i < sched->gpu_count; i++) {
			struct worker_pool *pool = &sched->gpus[i]->pool;

			waking += pool->waking;
			if (pool->idle &&
			    (!least_busy ||
			     pool->busy + pool->waking < least_busy->busy + least_busy->waking))
				least_busy = pool;
		}
		if (!least_busy || !wants_another(least_busy, waking))
			break;
		pool_wake(least_busy);
	}
}

void sched_lock(struct sched *sched)
{
	pthread_mutex_lock(&sched->lock);
}

void sched_unlock(struct sched *sched)
{
	struct sleeper *sleeper, *next;

	wake_cpu_workers(sched);
	wake_gpus(sched);
	sleeper = sched->to_wake;
	sched->to_wake = NULL;
	pthread_mutex_unlock(&sched->lock);
	for (; sleeper; sleeper = next) {
		next = sleeper->next;
		sem_post(&sleeper->semaphore);
	}
}
