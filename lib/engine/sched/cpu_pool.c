// SPDX-License-Identifier: MIT
/* The CPU's side: threads that are started as they are needed, and callers that join in. */
#include <errno.h>

#include "lib/engine/sched/internal.h"

/* A caller spins for its job this long, if a CPU is free: about the least that a GPU takes. */
#define CALLER_SPIN_NS 400000

/* Called and left with the lock. */
static void run_chunk(struct worker *worker)
{
	struct sched *sched = worker->pool->sched;
	struct chunk *chunk = &worker->chunk;
	const struct job_type *type = chunk->type;
	u64 elapsed;

	if (chunk->skips_kernels) {
		chunk_complete(worker);
		return;
	}
	sched_unlock(sched);
	elapsed = now_ns();
	type->cpu.run(sched->cpu, sched->cpu_states[chunk->kind], chunk);
	elapsed = now_ns() - elapsed;
	sched_lock(sched);

	/* A chunk with empty lanes would say more about steps than about units. */
	if (!chunk->long_items && !chunk->cut_short &&
	    chunk->cost >= chunk->longest * (type->cpu.width ?: sched->cpu->curve->lanes))
		record_cpu_pace(sched, chunk, elapsed);
	chunk_complete(worker);
}

static void *cpu_thread(void *arg)
{
	struct sched *sched = arg;
	struct worker worker;

	worker_init(&worker, &sched->cpu_pool);
	sched_lock(sched);
	sched->cpu_pool.waking--;
	while (!sched->stopping) {
		if (free_cpu_workers(sched) && chunk_claim(&worker, NULL))
			run_chunk(&worker);
		else
			worker_sleep(&worker);
	}
	sched_unlock(sched);
	return NULL;
}

int cpu_pool_grow(struct sched *sched)
{
	int error;

	if (sched->cpu_threads == sched->cpu_pool.size || sched->stopping)
		return -EAGAIN;
	error = thread_start(&sched->threads[sched->cpu_threads], "accel-cpu", &sched->affinity,
			     cpu_thread, sched);
	if (error)
		return error;
	sched->cpu_threads++;
	sched->cpu_pool.waking++;
	return 0;
}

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
		TAILQ_INIT(&sched->ready[side]);
}

void sched_size_pool(struct sched *sched, unsigned int threads)
{
	const unsigned int lanes = sched->cpu->curve->lanes;

	sched->cpu_pool.size = threads;
	/* The guess errs on the fast side, since only a CPU that gets work is measured. */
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
	for (unsigned int i = 0; i < sched->cpu_threads; i++)
		pthread_join(sched->threads[i], NULL);
}

void sched_after_fork(struct sched *sched)
{
	ranges_forget(sched);
	sched->cpu_pool.busy = sched->cpu_pool.waking = sched->cpu_threads = 0;
	sched->cpu_pool.idle = NULL;
	sched->gpu_count = sched->packing = 0;
	sched->waiting = 0;
	sched->gpus_wanted = NULL;
}

int sched_add(struct sched *sched, struct job *job)
{
	/* One thread is what guarantees progress; more are a bonus. */
	int error = sched->cpu_threads ? 0 : cpu_pool_grow(sched);

	if (error)
		return error;
	job->references = 1;
	if (sched->observer->wants_times(sched->observer, job))
		job->submitted_at = now_ns();
	place_job(sched, job);
	job_put(sched, job);
	return 0;
}

struct caller {
	struct worker worker;
	u64 turn;
};

static void wake_caller(struct job *job)
{
	struct caller *caller = job->waiter;

	sleeper_wake(caller->worker.pool->sched, &caller->worker.sleeper);
}

int sched_run(struct sched *sched, struct job *job)
{
	struct caller caller;
	int error, cancel_state;
	bool spare_cpu;

	worker_init(&caller.worker, &sched->cpu_pool);
	caller.turn = 0;
	job->turn = &caller.turn;
	job->waiter = &caller;
	job->complete = wake_caller;

	/* Other threads write to this stack and to the caller's memory until the job is complete.
	 */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	sched_lock(sched);
	error = sched_add(sched, job);
	while (!error && job->references && free_cpu_workers(sched) &&
	       chunk_claim(&caller.worker, job))
		run_chunk(&caller.worker);
	spare_cpu = ++sched->waiting < free_cpu_workers(sched);
	sched_unlock(sched);

	if (error)
		job->error = error;
	else
		semaphore_wait(&caller.worker.sleeper.semaphore, spare_cpu ? CALLER_SPIN_NS : 0);
	sched->waiting--;
	pthread_setcancelstate(cancel_state, NULL);
	return job_collect(job);
}
