// SPDX-License-Identifier: MIT
/* The lock, and who sleeps and wakes. */
#include "lib/engine/sched/internal.h"

/* Each worker that finds more work wakes more, so that no thread makes many system calls. */
#define WAKE_AT_ONCE 4

void worker_init(struct worker *worker, struct crew *crew)
{
	sem_init(&worker->sleeper.semaphore, 0, 0);
	worker->crew = crew;
	worker->chunk.piece_count = 0;
}

void sleeper_wake(struct sched *sched, struct sleeper *sleeper)
{
	sleeper->next = sched->to_wake;
	sched->to_wake = sleeper;
}

static void crew_wake(struct crew *crew)
{
	struct sleeper *sleeper = crew->idle;

	crew->idle = sleeper->next;
	crew->waking++;
	sleeper_wake(crew->sched, sleeper);
}

void crew_wake_all(struct crew *crew)
{
	while (crew->idle)
		crew_wake(crew);
}

/* Drops the lock until there may be work. */
void worker_sleep(struct worker *worker)
{
	struct crew *crew = worker->crew;
	struct sleeper **place = &crew->idle;

	/*
	 * On the CPU the last to have worked goes first, as it may still be spinning. On a GPU the
	 * lowest does, so that the first few chunks each get a stream to themselves.
	 */
	while (crew->side == SIDE_GPU && *place && *place < &worker->sleeper)
		place = &(*place)->next;
	worker->sleeper.next = *place;
	*place = &worker->sleeper;
	sched_unlock(crew->sched);
	semaphore_wait(&worker->sleeper.semaphore, SPIN_NS);
	sched_lock(crew->sched);
	crew->waking--;
}

/* Threads that pack for a GPU come first, since each is worth many here; but not all of them. */
unsigned int pool_room(const struct sched *sched)
{
	unsigned int size = sched->pool.size;
	unsigned int taken = sched->pool.busy + MIN(sched->packing, size - 1);

	return taken < size ? size - taken : 0;
}

/* Whether the unclaimed work of @crew's side is more than @waking workers will take. */
static bool wants_another(const struct crew *crew, unsigned int waking)
{
	const struct sched *sched = crew->sched;
	const struct range *range = TAILQ_FIRST(&sched->ready[crew->side]);

	if (!range || waking >= WAKE_AT_ONCE)
		return false;
	return !waking || sched->unclaimed[crew->side][range->job->type->kind] >
				  waking * chunk_budget(crew, range);
}

static void wake_pool(struct sched *sched)
{
	struct crew *pool = &sched->pool;

	while (wants_another(pool, pool->waking) && pool->waking < pool_room(sched)) {
		if (pool->idle)
			crew_wake(pool);
		else if (pool_grow(sched))
			break;
	}
}

static void wake_gpus(struct sched *sched)
{
	while (!TAILQ_EMPTY(&sched->ready[SIDE_GPU])) {
		struct crew *least_busy = NULL;
		unsigned int waking = 0;

		for (unsigned int i = 0; i < sched->gpu_count; i++) {
			struct crew *crew = &sched->gpus[i]->crew;

			waking += crew->waking;
			if (crew->idle &&
			    (!least_busy ||
			     crew->busy + crew->waking < least_busy->busy + least_busy->waking))
				least_busy = crew;
		}
		if (!least_busy || !wants_another(least_busy, waking))
			break;
		crew_wake(least_busy);
	}
}

void sched_lock(struct sched *sched)
{
	pthread_mutex_lock(&sched->lock);
}

void sched_unlock(struct sched *sched)
{
	struct sleeper *sleeper, *next;

	wake_pool(sched);
	wake_gpus(sched);
	sleeper = sched->to_wake;
	sched->to_wake = NULL;
	pthread_mutex_unlock(&sched->lock);
	for (; sleeper; sleeper = next) {
		next = sleeper->next;
		sem_post(&sleeper->semaphore);
	}
}
