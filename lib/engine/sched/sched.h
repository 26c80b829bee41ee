/* SPDX-License-Identifier: MIT */
/*
 * The scheduler. When a job comes, it is split into a range for the CPU and one for the GPUs.
 * Workers claim chunks from their side's run queue, and a side that has nothing left takes over
 * some of the other's. One lock covers all of it, and is never held during work or a call to a
 * driver.
 */
#ifndef LIB_ENGINE_SCHED_SCHED_H
#define LIB_ENGINE_SCHED_SCHED_H

#include <accel/context.h>

#include "lib/base/thread.h"
#include "lib/engine/observer.h"
#include "lib/engine/sched/plan.h"
#include "lib/engine/sched/run_queue.h"

#define MAX_GPUS 16
#define MAX_GPU_WORKERS 16

/* The driver gives a device this many queues. Worker i uses number i % GPU_STREAMS. */
#define GPU_STREAMS 8

/* What the time of a GPU's chunk is a sample of. */
enum measurement {
	MEASURES_NOTHING,
	MEASURES_THROUGHPUT,
	MEASURES_LATENCY
};

struct sleeper {
	sem_t semaphore;
	struct sleeper *next;
};

struct worker {
	struct sleeper sleeper;
	struct worker_pool *pool;
	struct chunk chunk;
	u64 claimed_at;
	u64 cpu_ns_at_claim; /* its thread's CPU time then, if the chunk is timed */
	enum weight weight; /* of the owner whose turn it was */

	/* On a GPU. */
	u64 deadline; /* set while it is in the driver, when its chunk can be taken away */
	bool overdue;
	enum measurement measures;
};

/* The workers of the CPU, or of one GPU. */
struct worker_pool {
	struct sched *sched;
	enum side side;
	unsigned int size, busy;
	unsigned int waking; /* they have been woken, and have not yet looked for work */
	struct sleeper *idle; /* the next to be woken comes first */
	struct average unit[MAX_JOB_TYPES]; /* the time of a unit; on the CPU, for one thread */
};

struct gpu_pool {
	struct worker_pool pool;
	struct worker workers[MAX_GPU_WORKERS];
	double step_ns[MAX_JOB_TYPES]; /* the latency of a unit */
	struct average packing[MAX_JOB_TYPES]; /* the CPU time that a unit takes to send */
	u32 max_items[MAX_JOB_TYPES];
	u64 burst; /* chunks claimed since it was last idle */
	u32 full; /* this many items keep the whole device busy */
	u64 timeout_ns;
	u32 items; /* on the device now */
	u64 busy_since; /* its busy time up to here has been counted */
	u64 drained_by; /* when its chunks will surely be done; any driver call may wait for them */
	bool retired;
};

/* A spare one beyond the limit; and each may be replaced once, as cpu_pool_grow() explains. */
#define MAX_CPU_THREADS (2 * (ACCEL_MAX_THREADS + 1))

struct sched {
	pthread_mutex_t lock;
	struct job_types types;
	struct observer *observer;
	struct cpu *cpu;
	void *cpu_states[MAX_JOB_TYPES];
	struct stats *stats;
	struct affinity affinity;
	bool gpu_only, no_threads, stopping;

	struct run_queue ready[SIDES];
	u64 unclaimed[SIDES][MAX_JOB_TYPES], unfinished[SIDES][MAX_JOB_TYPES]; /* costs */
	struct sleeper *to_wake; /* once the lock is dropped */
	LIST_HEAD(, accel_queue) queues;

	struct worker_pool cpu_pool;
	double cpu_best_ns[MAX_JOB_TYPES]; /* the lowest that @cpu_pool.unit has been */
	u64 last_cpu_budget[MAX_JOB_TYPES]; /* of a chunk; 0 if more work has come since */
	u64 cpu_progress[MAX_JOB_TYPES]; /* the part of @unfinished that paused chunks have done */
	unsigned int heavy_workers; /* how many of its busy workers serve a heavy owner */
	unsigned int extra_workers; /* callers that work beyond the pool's size; see sched.c */
	unsigned int on_long_items; /* how many of its busy workers have a chunk of those */
	_Atomic unsigned int waiting; /* blocking callers that have no chunk to work on */
	unsigned int normal_threads, demoted_threads; /* how many were started */
	pthread_t threads[MAX_CPU_THREADS];
	size_t scratch_size;
	struct scratch *all_scratch, *free_scratch;

	struct gpu_pool *gpus[MAX_GPUS]; /* those that work */
	unsigned int gpu_count;
	unsigned int packing; /* GPU workers that are using a CPU */

	/* Called once, under the lock, when a GPU would have saved more than it takes to start. */
	void (*gpus_wanted)(void *arg);
	void *gpus_wanted_arg;
	double missed_saving_ns;
};

#define for_each_kind(kind, sched) for (unsigned int kind = 0; kind < (sched)->types.count; kind++)

void sched_init(struct sched *sched, struct job_types types, struct cpu *cpu, struct stats *stats);
void sched_size_pool(struct sched *sched, unsigned int threads);
void sched_stop(struct sched *sched);
void sched_destroy(struct sched *sched);
void sched_after_fork(struct sched *sched); /* locked */

void sched_lock(struct sched *sched);
void sched_unlock(struct sched *sched); /* and wakes those who have something to do */

/* Locked. Unless it fails, @job->complete will be called, under the lock. */
int sched_add(struct sched *sched, struct job *job);
void sched_cancel(struct sched *sched, struct job *job);

/* Locked. Does @job in the calling thread alone, without waiting for a turn or a free worker. */
void sched_add_and_work(struct sched *sched, struct job *job);

/* Does @job, working on it in this thread if the CPU has room, and collects it. */
int sched_run(struct sched *sched, struct job *job);

/*
 * For each chunk, a GPU worker calls next(), packs, calls begin(), uses the driver, calls end(),
 * commits, and calls finish(). It must not touch its chunk or any job between begin() and end().
 * If either returns false, the GPU has been retired and the chunk is gone. The two may also guard
 * other calls to the driver, with no chunk.
 */
void gpu_pool_init(struct gpu_pool *gpu, struct sched *sched, unsigned int workers);
void gpu_pool_join(struct gpu_pool *gpu); /* locked */
void gpu_pool_retire(struct gpu_pool *gpu); /* locked */
bool gpu_pool_is_overdue(struct gpu_pool *gpu); /* locked */
bool gpu_worker_next(struct worker *worker);
bool gpu_worker_begin(struct worker *worker, u64 *expected_ns);
bool gpu_worker_end(struct worker *worker);
void gpu_worker_finish(struct worker *worker);
void gpu_worker_give_up(struct worker *worker); /* instead of finishing: the CPU redoes the chunk */

#endif
