// SPDX-License-Identifier: MIT
/* Cutting chunks from the ranges that wait, and accounting for them when they end. */
#include "lib/engine/sched/internal.h"

/* How many ranges to look at for ones that can share a chunk. */
#define MERGE_WINDOW 64

/* A GPU chunk has the fixed cost of some launches, so it gets a multiple of this many items. */
#define GPU_GRAIN 1024
#define CHUNKS_PER_GROWTH 5

/*
 * A CPU chunk of unequal items stops at this cost, unless it needs more to fill its lanes, so that
 * a GPU or another thread can still take over the rest.
 */
#define CPU_MAX_COST (1U << 24)

struct range *next_range(const struct worker_pool *pool)
{
	return run_queue_next(&pool->sched->ready[pool->side],
			      pool->side == SIDE_CPU && needs_spare_worker(pool->sched));
}

/* What one CPU worker gets through in a time slice. */
static u64 slice_cost(const struct sched *sched, unsigned int kind)
{
	return 1 + (u64)(SLICE_NS / average_of(&sched->cpu_pool.unit[kind]));
}

/* Counts the one about to claim a chunk. In a pool without threads, each caller is a worker. */
static u32 count_workers(const struct worker_pool *pool)
{
	return MAX(pool->size, pool->busy + 1);
}

static u32 max_cpu_items(const struct worker_pool *pool, const struct job *job)
{
	const struct cpu_job_ops *ops = &job->type->cpu;
	const struct sched *sched = pool->sched;

	if (ops->max_items)
		return ops->max_items;
	return ops->max_items_now(sched->cpu_states[job->kind],
				  sched->unfinished[SIDE_CPU][job->kind], count_workers(pool));
}

static u32 max_items(const struct worker_pool *pool, const struct range *range)
{
	const struct job *job = range->job;
	const struct gpu_pool *gpu;
	u32 quarters;

	if (range->kind == RANGE_LONG)
		return pool->sched->cpu->curve->lanes;
	if (pool->side == SIDE_CPU)
		return max_cpu_items(pool, job);
	/* A GPU that was idle gets small chunks first, to work on while larger ones are packed. */
	gpu = container_of(pool, const struct gpu_pool, pool);
	quarters = MIN(1 + gpu->burst / CHUNKS_PER_GROWTH, 4);
	return howmany(gpu->max_items[job->kind] * quarters, 4);
}

/*
 * The share includes other workers' chunks, however nearly done. So a last chunk must not be larger
 * than the @previous one, and an earlier one of a job under way must not be smaller: either would
 * leave one worker to finish alone.
 */
static u64 chunk_of_share(u64 share, u64 most, u64 previous, bool is_under_way)
{
	if (share <= most)
		return MIN(share, previous ?: share);
	return MAX(howmany(share, howmany(share, most)), is_under_way ? MIN(previous, most) : 0);
}

/* Each worker of the side gets an equal share, in as few equal chunks as the limits allow. */
u64 chunk_budget(const struct worker_pool *pool, const struct range *range)
{
	const struct sched *sched = pool->sched;
	const struct job *job = range->job;
	const struct cpu_job_ops *ops = &job->type->cpu;
	u64 share = sched->unfinished[pool->side][job->kind];

	if (pool->side == SIDE_GPU)
		return roundup(howmany(share, (u64)MIN(pool->size, GPU_STREAMS) * sched->gpu_count),
			       (u64)GPU_GRAIN * job->item_cost);

	share -= sched->cpu_progress[job->kind];
	/* While heavy work has the other workers, a light job would only wait for its parts. */
	if (owner_ranges_of(range)->weight == HEAVY || !sched->heavy_workers)
		share = howmany(share, pool->size);
	if (job->cost_before) {
		u64 full_lanes = MAX_CHAIN_WIDTH * job_cost(job, range->begin, range->begin + 1);

		share = MIN(share, MAX(full_lanes, CPU_MAX_COST));
	} else {
		u64 most = (u64)max_items(pool, range) * job->item_cost;

		if (!ops->can_pause)
			most = MIN(most, slice_cost(sched, job->kind));
		share = chunk_of_share(share, most, sched->last_cpu_budget[job->kind],
				       range->begin);
	}
	return roundup(share, (u64)(ops->grain ?: sched->cpu->curve->lanes) * job->item_cost);
}

static void take_piece(struct worker *worker, struct range *range, u64 cost, u32 items)
{
	struct sched *sched = worker->pool->sched;
	struct job *job = range->job;
	u32 end = plan_take(job, range->begin, range->begin + MIN(items, range->end - range->begin),
			    cost);

	chunk_add(&worker->chunk, job, range->begin, end);
	worker->chunk.timed |= sched->observer->wants_times(sched->observer, job);
	job->started_at = job->started_at ?: worker->claimed_at;
	sched->unclaimed[range->side][job->kind] -= job_cost(job, range->begin, end);
	job->references++;
	range->begin = end;
	if (end == range->end)
		range_remove(sched, range);
}

static bool can_merge(const struct chunk *chunk, const struct range *range)
{
	const struct job *first = chunk->pieces[0].job;

	return range->kind != RANGE_PAUSED && range->job->type == first->type &&
	       range->job->variant == first->variant && first->variant != JOB_ALONE &&
	       (range->kind == RANGE_LONG) == chunk->long_items &&
	       range->job->skips_kernels == chunk->skips_kernels;
}

static void cut_chunk(struct worker *worker, struct range *range, bool may_merge)
{
	struct worker_pool *pool = worker->pool;
	struct sched *sched = pool->sched;
	struct chunk *chunk = &worker->chunk;
	const struct job *first = range->job;
	const u32 items = max_items(pool, range);
	u64 budget = chunk_budget(pool, range);
	struct range *next;

	memset(chunk, 0, offsetof(struct chunk, pieces));
	chunk->long_items = range->kind == RANGE_LONG;
	if (pool->side == SIDE_CPU && !chunk->long_items)
		sched->last_cpu_budget[first->kind] = budget;
	chunk->skips_kernels = first->skips_kernels;
	chunk->backlog = sched->unfinished[pool->side][first->kind] /
			 (pool->side == SIDE_GPU ? sched->gpu_count : 1);
	chunk->workers = count_workers(pool);

	for (int seen = 0; range && seen < MERGE_WINDOW; seen++, range = next) {
		next = run_queue_after(range);
		/* All in a chunk wait for its end, so one that owners share must be short. */
		if (pool->side == SIDE_CPU && range->job->owner != first->owner)
			budget = MIN(budget, slice_cost(sched, first->kind));
		if (chunk->cost >= budget)
			break;
		if (!seen || can_merge(chunk, range))
			take_piece(worker, range, budget - chunk->cost, items - chunk->items);
		if (!may_merge || chunk->items == items || chunk->piece_count == MAX_PIECES)
			break;
	}
}

static void resume_chunk(struct worker *worker, struct range *range)
{
	struct sched *sched = worker->pool->sched;

	run_queue_remove(&sched->ready[SIDE_CPU], range);
	worker->chunk = container_of(range, struct scratch, range)->chunk;
	worker->chunk.timed |= sched->observer->wants_times(sched->observer, range->job);
}

/* Takes a chunk that starts with @range, which is the first of its owner's. */
void chunk_claim(struct worker *worker, struct range *range, bool may_merge)
{
	struct worker_pool *pool = worker->pool;
	struct run_queue *ready = &pool->sched->ready[pool->side];
	const struct owner_ranges *ranges = owner_ranges_of(range);

	worker->claimed_at = now_ns();
	worker->weight = ranges->weight;
	ready->turn = !ranges->weight;
	if (range->kind == RANGE_PAUSED)
		resume_chunk(worker, range);
	else
		cut_chunk(worker, range, may_merge);
	if (worker->chunk.timed)
		worker->cpu_ns_at_claim = thread_cpu_ns();
	if (!TAILQ_EMPTY(&ranges->list))
		run_queue_end_turn(ready, TAILQ_FIRST(&ranges->list));
	pool->busy++;
}

static void observe_chunk(struct worker *worker)
{
	struct observer *observer = worker->pool->sched->observer;

	if (worker->chunk.timed)
		observer->chunk_ran(observer, worker);
}

/* Guesses from its time how much of a long chunk is done, so that the workers finish together. */
void chunk_note_progress(struct sched *sched, struct chunk *chunk)
{
	const double unit_ns = average_of(&sched->cpu_pool.unit[chunk->kind]);
	const u64 progress = MIN((u64)((double)chunk->elapsed_ns / unit_ns), chunk->cost);

	sched->cpu_progress[chunk->kind] += progress - chunk->progress;
	chunk->progress = progress;
}

/* Puts a paused chunk before its owner's other work, where it waits for the owner's next turn. */
void chunk_suspend(struct worker *worker)
{
	struct chunk *chunk = &worker->chunk;
	struct scratch *scratch = container_of(chunk->scratch, struct scratch, bytes);

	observe_chunk(worker);
	chunk_note_progress(worker->pool->sched, chunk);
	chunk->paused = false;
	chunk->slices++;
	scratch->chunk = *chunk;
	scratch->range = (struct range){ .job = chunk->pieces[0].job, .kind = RANGE_PAUSED };
	run_queue_add(&worker->pool->sched->ready[SIDE_CPU], &scratch->range, true);
	chunk->piece_count = 0;
	worker->pool->busy--;
}

/* Ends a chunk whose results have been written. */
void chunk_complete(struct worker *worker)
{
	struct worker_pool *pool = worker->pool;
	struct chunk *chunk = &worker->chunk;

	observe_chunk(worker);
	for (int i = 0; i < KACCEL_STAT_COUNT; i++)
		if (chunk->counts[i])
			stats_add(pool->sched->stats, i, chunk->counts[i]);
	for_each_piece(piece, chunk) {
		piece->job->error = piece->job->error ?: chunk->error;
		piece->job->good += piece->good;
		piece->job->used_gpu |= pool->side == SIDE_GPU;
		range_add(pool->sched, SIDE_CPU, piece->job, piece->long_begin, piece->long_end,
			  RANGE_LONG);
	}
	chunk_drop(worker);
	rebalance(pool->sched);
}

void chunk_drop(struct worker *worker)
{
	struct worker_pool *pool = worker->pool;
	struct chunk *chunk = &worker->chunk;

	pool->busy--;
	pool->sched->unfinished[pool->side][chunk->kind] -= chunk->cost;
	pool->sched->cpu_progress[chunk->kind] -= chunk->progress;
	for_each_piece(piece, chunk)
		job_put(pool->sched, piece->job);
	chunk->piece_count = 0;
}
