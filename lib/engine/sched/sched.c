// SPDX-License-Identifier: MIT
/* The scheduler's life, and the ways in: adding a job, or running one to its end. */
#include <stdlib.h>

#include "lib/engine/sched/internal.h"

/* If a CPU is free, a caller spins for its job this long: about the least that a GPU takes. */
#define CALLER_SPIN_NS 400000

void sched_init(struct sched *sched, struct job_types types, struct cpu *cpu, struct stats *stats)
{
	pthread_mutexattr_t attr;

	pthread_mutexattr_init(&attr);
	pthread_mutexattr_settype(&attr, PTHREAD_MUTEX_ADAPTIVE_NP);
	pthread_mutex_init(&sched->lock, &attr);
	pthread_mutexattr_destroy(&attr);
	sched->types = types;
	sched->cpu = cpu;
	sched->stats = stats;
	sched->cpu_pool = (struct worker_pool){ .sched = sched, .side = SIDE_CPU };
	for (int side = 0; side < SIDES; side++)
		run_queue_init(&sched->ready[side]);
	for_each_kind(kind, sched)
		sched->scratch_size = MAX(sched->scratch_size,
					  roundup(types.list[kind]->cpu.scratch, SCRATCH_ALIGN));
}

void sched_size_pool(struct sched *sched, unsigned int threads)
{
	const unsigned int lanes = sched->cpu->curve->lanes;

	sched->cpu_pool.size = threads;
	/* The estimate errs on the fast side, since only a CPU that gets work is measured. */
	for_each_kind(kind, sched) {
		sched->cpu_best_ns[kind] = sched->types.list[kind]->cpu.unit_ns / lanes;
		sched->cpu_pool.unit[kind] = (struct average){ sched->cpu_best_ns[kind], 1 };
	}
}

void sched_stop(struct sched *sched)
{
	sched_lock(sched);
	sched->stopping = true;
	pool_wake_all(&sched->cpu_pool);
	while (sched->gpu_count)
		gpu_pool_retire(sched->gpus[0]);
	sched_unlock(sched);
	for (unsigned int i = 0; i < sched->normal_threads + sched->demoted_threads; i++)
		pthread_join(sched->threads[i], NULL);
}

void sched_destroy(struct sched *sched)
{
	for (struct scratch *next, *scratch = sched->all_scratch; scratch; scratch = next) {
		next = scratch->next;
		/* In a child of fork(), it may hold the secrets of a chunk that never ended. */
		explicit_bzero(scratch->bytes, sched->scratch_size);
		free(scratch);
	}
	sched->all_scratch = sched->free_scratch = NULL;
}

void sched_after_fork(struct sched *sched)
{
	ranges_forget(sched);
	sched_destroy(sched);
	sched->cpu_pool.busy = sched->cpu_pool.waking = sched->on_long_items = 0;
	sched->heavy_workers = sched->extra_workers = 0;
	sched->normal_threads = sched->demoted_threads = 0;
	sched->cpu_pool.idle = NULL;
	sched->gpu_count = sched->packing = 0;
	sched->waiting = 0;
	sched->gpus_wanted = NULL;
}

int sched_add(struct sched *sched, struct job *job)
{
	int error = cpu_pool_ensure_thread(sched);

	if (!error)
		job_start(sched, job);
	return error;
}

static struct range *first_cpu_range(const struct owner *owner)
{
	return TAILQ_FIRST(&owner->sides[SIDE_CPU].list);
}

void sched_add_and_work(struct sched *sched, struct job *job)
{
	const struct owner *owner = job->owner;
	struct worker worker;

	worker_init(&worker, &sched->cpu_pool);
	/* A GPU could hand items back when nobody is left to do them. */
	job->cpu_only = job->count;
	job_start(sched, job);
	for (struct range *range; (range = first_cpu_range(owner));)
		cpu_work_on(&worker, range, false);
}

struct caller {
	struct worker worker;
	struct owner owner;
};

static void wake_caller(struct job *job)
{
	struct caller *caller = job->waiter;

	sleeper_wake(caller->worker.pool->sched, &caller->worker.sleeper);
}

/* A light caller need not wait behind the other light ones, since it brings its own thread. */
static bool has_turn(const struct sched *sched, const struct range *range)
{
	const struct range *next = next_range(&sched->cpu_pool);

	if (range->kind == RANGE_LONG && needs_spare_worker(sched))
		return false;
	return range == next ||
	       (owner_ranges_of(range)->weight == LIGHT && owner_ranges_of(next)->weight == LIGHT);
}

/*
 * A light caller is already running on a CPU. If it slept until a heavy worker was free, it would
 * then also wait for the kernel to run it again, for longer than its job takes. So it works at
 * once, beside the pool. There is at most one such caller for each heavy worker.
 */
static bool may_work_beside_pool(const struct sched *sched, const struct range *range)
{
	return owner_ranges_of(range)->weight == LIGHT && range->kind != RANGE_LONG &&
	       sched->extra_workers < sched->heavy_workers;
}

/* Once it has to wait for a turn or a free worker, it leaves the rest to the pool's threads. */
static void work_on_own_job(struct sched *sched, struct caller *caller)
{
	for (struct range *range; (range = first_cpu_range(&caller->owner));) {
		const bool is_extra = !free_cpu_workers(sched) || !has_turn(sched, range);

		if (is_extra && !may_work_beside_pool(sched, range))
			break;
		sched->extra_workers += is_extra;
		cpu_work_on(&caller->worker, range, false);
		sched->extra_workers -= is_extra;
	}
}

int sched_run(struct sched *sched, struct job *job)
{
	struct caller caller;
	int cancel_state;
	bool spare_cpu;

	worker_init(&caller.worker, &sched->cpu_pool);
	owner_init(&caller.owner);
	job->owner = &caller.owner;
	job->waiter = &caller;
	job->complete = wake_caller;

	/* Until the job completes, other threads write to this stack and to the caller's arrays. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	sched_lock(sched);
	if (sched_add(sched, job))
		sched_add_and_work(sched, job);
	else
		work_on_own_job(sched, &caller);
	spare_cpu = ++sched->waiting < free_cpu_workers(sched);
	sched_unlock(sched);

	semaphore_wait(&caller.worker.sleeper.semaphore, spare_cpu ? CALLER_SPIN_NS : 0);
	sched->waiting--;
	pthread_setcancelstate(cancel_state, NULL);
	return job_collect(job);
}
