/* SPDX-License-Identifier: MIT */
/*
 * The scheduler. A job is split between the CPU and the GPUs when it comes, as ranges on a list for
 * each side. Workers claim chunks from their side's list, and a side that runs dry takes over some
 * of the other's. One lock covers all of it; it is never held over work, or a call to a driver.
 */
#ifndef LIB_ENGINE_SCHED_SCHED_H
#define LIB_ENGINE_SCHED_SCHED_H

#include <accel/context.h>

#include "lib/base/thread.h"
#include "lib/engine/observer.h"
#include "lib/engine/sched/plan.h"

#define MAX_GPUS 16
#define MAX_GPU_WORKERS 16

/* The driver gives a device this many queues. Worker i uses number i % GPU_STREAMS. */
#define GPU_STREAMS 8

enum side {
	SIDE_CPU,
	SIDE_GPU,
	SIDES
};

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
	u64 deadline; /* GPU: set while it is in the driver, when its chunk can be taken away */
	bool overdue;
	enum measurement measures; /* GPU: what the time of its chunk will tell */
};

/* The workers of the CPU, or of one GPU. */
struct worker_pool {
	struct sched *sched;
	enum side side;
	unsigned int size, busy, waking;
	struct sleeper *idle; /* the next to be woken first */
	struct average unit[MAX_JOB_TYPES]; /* CPU: of one thread */
};

struct gpu_pool {
	struct worker_pool pool;
	struct worker workers[MAX_GPU_WORKERS];
	double step_ns[MAX_JOB_TYPES];
	struct average packing[MAX_JOB_TYPES]; /* the CPU time that a unit takes to send */
	u32 max_items[MAX_JOB_TYPES];
	u64 burst; /* chunks claimed since it was last idle */
	u32 full; /* so many items keep the device busy */
	u64 timeout_ns;
	u32 items; /* on the device */
	u64 busy_since; /* its time before this has been counted */
	u64 drained_by; /* a generous time for the chunks on it, behind which any call may wait */
	bool retired;
};

struct range;
TAILQ_HEAD(range_list, range);

struct sched {
	pthread_mutex_t lock;
	struct job_types types;
	struct observer *observer;
	struct cpu *cpu;
	void *cpu_states[MAX_JOB_TYPES];
	struct stats *stats;
	struct affinity affinity;
	bool gpu_only, stopping;

	struct range_list ready[SIDES];
	u64 unclaimed[SIDES][MAX_JOB_TYPES], unfinished[SIDES][MAX_JOB_TYPES]; /* costs */
	u64 turn;
	struct sleeper *to_wake; /* once the lock is dropped */
	LIST_HEAD(, accel_queue) queues;

	struct worker_pool cpu_pool;
	double cpu_best_ns[MAX_JOB_TYPES]; /* the least that its average unit has been */
	unsigned int cpu_threads;
	_Atomic unsigned int waiting; /* callers with nothing left to do */
	pthread_t threads[ACCEL_MAX_THREADS];

	struct gpu_pool *gpus[MAX_GPUS]; /* those that work */
	unsigned int gpu_count;
	unsigned int packing; /* GPU workers that are using a CPU */

	/* Called once, under the lock, when the CPU has had enough work to pay for starting GPUs.
	 */
	void (*gpus_wanted)(void *arg);
	void *gpus_wanted_arg;
	double missed_saving_ns;
};

#define for_each_kind(kind, sched) for (unsigned int kind = 0; kind < (sched)->types.count; kind++)

void sched_init(struct sched *sched, struct job_types types, struct cpu *cpu, struct stats *stats);
void sched_size_pool(struct sched *sched, unsigned int threads);
void sched_stop(struct sched *sched);
void sched_after_fork(struct sched *sched); /* locked */

void sched_lock(struct sched *sched);
void sched_unlock(struct sched *sched); /* and wakes those who have something to do */

/* Locked. Unless it fails, @job->complete will be called, under the lock. */
int sched_add(struct sched *sched, struct job *job);
void sched_cancel(struct sched *sched, struct job *job);

/* Does @job, working on it in this thread if the CPU has room, and collects it. */
int sched_run(struct sched *sched, struct job *job);

/*
 * A GPU worker's round is next, pack, begin, the driver, end, commit, finish. It must not touch its
 * chunk or any job between begin and end, and if either returns false the GPU has been retired and
 * the chunk is gone. Begin and end may also guard other calls to the driver, with no chunk.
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
