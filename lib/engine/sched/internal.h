/* SPDX-License-Identifier: MIT */
/* What the scheduler's files share. All of it runs under the lock. */
#ifndef LIB_ENGINE_SCHED_INTERNAL_H
#define LIB_ENGINE_SCHED_INTERNAL_H

#include "lib/base/util.h"
#include "lib/engine/cpu/cpu.h"
#include "lib/engine/sched/sched.h"
#include "lib/engine/stats.h"

/* Handing a chunk to another thread, and to a device and back. */
#define CPU_HANDOFF_NS 20e3
#define GPU_HANDOFF_NS 60e3

enum range_kind {
	RANGE_FREE, /* may move to the other side */
	RANGE_CPU, /* stays on the CPU */
	RANGE_LONG, /* only its long items are left */
};

struct range {
	TAILQ_ENTRY(range) link;
	struct job *job;
	u32 begin, end;
	enum range_kind kind;
};

static inline double average_of(const struct average *average)
{
	return average->ns / average->units;
}

static inline struct gpu_pool *gpu_pool_of(struct worker_pool *pool)
{
	return container_of(pool, struct gpu_pool, pool);
}

/* ranges.c */
void range_add(struct sched *sched, enum side side, struct job *job, u32 begin, u32 end,
	       enum range_kind kind);
void range_remove(struct sched *sched, enum side side, struct range *range);
void ranges_move_to_cpu(struct sched *sched);
void ranges_forget(struct sched *sched);
void job_put(struct sched *sched, struct job *job);
u64 chunk_budget(const struct worker_pool *pool, const struct range *range);
bool chunk_claim(struct worker *worker, const struct job *only);
void chunk_complete(struct worker *worker);
void chunk_drop(struct worker *worker);

/* balance.c */
void record_cpu_pace(struct sched *sched, const struct chunk *chunk, u64 elapsed_ns);
void place_job(struct sched *sched, struct job *job);
void rebalance(struct sched *sched);

/* workers.c */
void worker_init(struct worker *worker, struct worker_pool *pool);
void worker_sleep(struct worker *worker);
void pool_wake_all(struct worker_pool *pool);
void sleeper_wake(struct sched *sched, struct sleeper *sleeper);
unsigned int free_cpu_workers(const struct sched *sched);

/* pool.c */
int cpu_pool_grow(struct sched *sched);

#endif
