/* SPDX-License-Identifier: MIT */
/* What the scheduler's files share. All of it runs under the lock. */
#ifndef LIB_ENGINE_SCHED_INTERNAL_H
#define LIB_ENGINE_SCHED_INTERNAL_H

#include "lib/base/util.h"
#include "lib/engine/cpu/cpu.h"
#include "lib/engine/sched/sched.h"
#include "lib/engine/stats.h"

/* The time that it takes to hand a chunk to another thread; and to a device and back. */
#define CPU_HANDOFF_NS 20e3
#define GPU_HANDOFF_NS 60e3

/* A CPU chunk's working memory. While the chunk is paused, it is kept here too. */
struct scratch {
	struct scratch *next, *next_free;
	struct range range;
	struct chunk chunk;
	_Alignas(SCRATCH_ALIGN) u8 bytes[];
};

static inline double average_of(const struct average *average)
{
	return average->ns / average->units;
}

static inline struct gpu_pool *gpu_pool_of(struct worker_pool *pool)
{
	return container_of(pool, struct gpu_pool, pool);
}

/* While every CPU worker hashes long messages, which cannot pause, a spare does the other work. */
static inline bool needs_spare_worker(const struct sched *sched)
{
	return sched->on_long_items >= sched->cpu_pool.size;
}

/* ranges.c */
void job_start(struct sched *sched, struct job *job);
void job_put(struct sched *sched, struct job *job);
void range_add(struct sched *sched, enum side side, struct job *job, u32 begin, u32 end,
	       enum range_kind kind);
void range_give_back(struct sched *sched, struct job *job, u32 begin, u32 end); /* to the GPUs */
void range_remove(struct sched *sched, struct range *range);
void ranges_move_to_cpu(struct sched *sched);
void ranges_forget(struct sched *sched);

/* chunks.c */
struct range *next_range(const struct worker_pool *pool);
u64 chunk_budget(const struct worker_pool *pool, const struct range *range);
void chunk_claim(struct worker *worker, struct range *range, bool may_merge);
void chunk_note_progress(struct sched *sched, struct chunk *chunk);
void chunk_suspend(struct worker *worker);
void chunk_complete(struct worker *worker);
void chunk_drop(struct worker *worker);

/* balance.c */
void record_cpu_pace(struct sched *sched, const struct chunk *chunk);
void place_job(struct sched *sched, struct job *job);
void rebalance(struct sched *sched);

/* workers.c */
void worker_init(struct worker *worker, struct worker_pool *pool);
void worker_sleep(struct worker *worker);
void pool_wake_all(struct worker_pool *pool);
void sleeper_wake(struct sched *sched, struct sleeper *sleeper);
unsigned int free_cpu_workers(const struct sched *sched);

/* cpu_pool.c */
void cpu_work_on(struct worker *worker, struct range *range, bool may_merge);
int cpu_pool_grow(struct sched *sched);
int cpu_pool_ensure_thread(struct sched *sched);

#endif
