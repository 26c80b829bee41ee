// SPDX-License-Identifier: MIT
/* The CPU's workers: running a chunk, and the threads that are started as they are needed. */
#include <errno.h>
#include <stdlib.h>

#include "lib/engine/sched/internal.h"

/* The last one to be freed is taken first, since it is likely to be in this core's cache. */
static void *take_scratch(struct sched *sched)
{
	struct scratch *scratch = sched->free_scratch;

	if (scratch) {
		sched->free_scratch = scratch->next_free;
		return scratch->bytes;
	}
	scratch = aligned_alloc(SCRATCH_ALIGN, sizeof(*scratch) + sched->scratch_size);
	if (!scratch)
		return NULL;
	scratch->next = sched->all_scratch;
	sched->all_scratch = scratch;
	return scratch->bytes;
}

static void free_scratch(struct sched *sched, void *bytes)
{
	struct scratch *scratch = container_of(bytes, struct scratch, bytes);

	scratch->next_free = sched->free_scratch;
	sched->free_scratch = scratch;
}

static void run_slice(struct worker *worker)
{
	struct sched *sched = worker->pool->sched;
	struct chunk *chunk = &worker->chunk;

	chunk->is_urgent = worker->weight == LIGHT && sched->heavy_workers;
	sched->heavy_workers += worker->weight == HEAVY;
	sched->on_long_items += chunk->long_items;
	sched_unlock(sched);
	chunk->resumed_at = now_ns();
	chunk->pause_at = chunk->resumed_at + SLICE_NS;
	chunk->type->cpu.run(sched->cpu, sched->cpu_states[chunk->kind], chunk);
	chunk->elapsed_ns += now_ns() - chunk->resumed_at;
	sched_lock(sched);
	sched->heavy_workers -= worker->weight == HEAVY;
	sched->on_long_items -= chunk->long_items;
}

/* Claims a chunk, and works on it for one slice. It drops the lock meanwhile. */
void cpu_work_on(struct worker *worker, struct range *range, bool may_merge)
{
	struct sched *sched = worker->pool->sched;
	struct chunk *chunk = &worker->chunk;

	chunk_claim(worker, range, may_merge);
	if (!chunk->skips_kernels && !chunk->scratch) {
		chunk->scratch = take_scratch(sched);
		chunk->error = chunk->scratch ? 0 : -ENOMEM;
	}
	if (chunk->scratch) {
		run_slice(worker);
		if (chunk->paused) {
			chunk_suspend(worker);
			return;
		}
		record_cpu_pace(sched, chunk);
		free_scratch(sched, chunk->scratch);
	}
	chunk_complete(worker);
}

static void serve(struct sched *sched, bool is_demoted)
{
	struct worker worker;

	worker_init(&worker, &sched->cpu_pool);
	sched_lock(sched);
	sched->cpu_pool.waking--;
	while (!sched->stopping && !(is_demoted && sched->normal_threads)) {
		struct range *range = free_cpu_workers(sched) ? next_range(worker.pool) : NULL;

		if (range)
			cpu_work_on(&worker, range, true);
		else
			worker_sleep(&worker);
	}
	sched_unlock(sched);
}

static void *normal_thread(void *sched)
{
	serve(sched, false);
	return NULL;
}

static void *demoted_thread(void *sched)
{
	serve(sched, true);
	return NULL;
}

/*
 * A thread inherits its creator's low priority, and without privileges cannot raise it. So the
 * threads that a demoted caller starts serve only until a normal caller starts one. From then on,
 * demoted callers start none: the normal threads start more as they need them.
 */
int cpu_pool_grow(struct sched *sched)
{
	const unsigned int most = sched->cpu_pool.size + needs_spare_worker(sched);
	void *scratch;
	bool demoted;
	int error;

	if (sched->normal_threads >= most || sched->no_threads || sched->stopping)
		return -EAGAIN;
	demoted = thread_is_demoted();
	if (demoted && (sched->normal_threads || sched->demoted_threads >= most))
		return -EAGAIN;
	/* Allocated first, so that the thread's stack cannot take the last of the memory. */
	scratch = take_scratch(sched);
	if (!scratch)
		return -ENOMEM;
	free_scratch(sched, scratch);
	error = thread_start(&sched->threads[sched->normal_threads + sched->demoted_threads],
			     "accel-cpu", &sched->affinity,
			     demoted ? demoted_thread : normal_thread, sched);
	if (error)
		return error;
	sched->cpu_pool.waking++;
	if (demoted)
		sched->demoted_threads++;
	else if (!sched->normal_threads++)
		pool_wake_all(&sched->cpu_pool);
	return 0;
}

/* One thread guarantees that every job completes. More only make that quicker. */
int cpu_pool_ensure_thread(struct sched *sched)
{
	if (sched->normal_threads)
		return 0;
	if (!sched->demoted_threads)
		return cpu_pool_grow(sched);
	if (!thread_is_demoted())
		cpu_pool_grow(sched);
	return 0;
}
