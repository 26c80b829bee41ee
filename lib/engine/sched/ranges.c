// SPDX-License-Identifier: MIT
/* The lists of work that nobody has claimed, and cutting chunks from them. */
#include <errno.h>
#include <stdlib.h>

#include "lib/engine/sched/internal.h"

/* How far down a list to look, for an owner whose turn it is or for jobs to merge. */
#define LOOK_AHEAD 64

/* A GPU chunk has a fixed cost of some launches, so it is not cut smaller than this. */
#define GPU_GRAIN 1024
#define CHUNKS_PER_GROWTH 5

/* A CPU chunk stops at this cost, unless it needs more to fill its lanes, so that cancelling works.
 */
#define CPU_MAX_COST (1U << 24)

void job_put(struct sched *sched, struct job *job)
{
	if (--job->references)
		return;
	stats_add(sched->stats, KACCEL_STAT_JOBS, 1);
	if (job->used_gpu)
		stats_add(sched->stats, KACCEL_STAT_GPU_JOBS, 1);
	job->complete(job);
	sched->observer->job_completed(sched->observer, job);
}

void range_add(struct sched *sched, enum side side, struct job *job, u32 begin, u32 end,
	       enum range_kind kind)
{
	struct range *range;

	if (begin >= end || job->error)
		return;
	range = malloc(sizeof(*range));
	if (!range) {
		job->error = -ENOMEM;
		return;
	}
	*range = (struct range){ .job = job, .begin = begin, .end = end, .kind = kind };
	TAILQ_INSERT_TAIL(&sched->ready[side], range, link);
	sched->unclaimed[side][job->kind] += job_cost(job, begin, end);
	sched->unfinished[side][job->kind] += job_cost(job, begin, end);
	job->references++;
}

void range_remove(struct sched *sched, enum side side, struct range *range)
{
	struct job *job = range->job;
	u64 cost = job_cost(job, range->begin, range->end);

	sched->unclaimed[side][job->kind] -= cost;
	sched->unfinished[side][job->kind] -= cost;
	TAILQ_REMOVE(&sched->ready[side], range, link);
	free(range);
	job_put(sched, job);
}

void ranges_move_to_cpu(struct sched *sched)
{
	struct range *range;

	TAILQ_FOREACH(range, &sched->ready[SIDE_GPU], link)
		stats_add(sched->stats, KACCEL_STAT_FALLBACKS, 1);
	TAILQ_CONCAT(&sched->ready[SIDE_CPU], &sched->ready[SIDE_GPU], link);
	for_each_kind(kind, sched) {
		u64 cost = sched->unclaimed[SIDE_GPU][kind];

		sched->unclaimed[SIDE_GPU][kind] = 0;
		sched->unfinished[SIDE_GPU][kind] -= cost;
		sched->unclaimed[SIDE_CPU][kind] += cost;
		sched->unfinished[SIDE_CPU][kind] += cost;
	}
}

void ranges_forget(struct sched *sched)
{
	for (int side = 0; side < SIDES; side++) {
		for (struct range *next, *range = TAILQ_FIRST(&sched->ready[side]); range;
		     range = next) {
			next = TAILQ_NEXT(range, link);
			free(range);
		}
		TAILQ_INIT(&sched->ready[side]);
	}
	memset(sched->unclaimed, 0, sizeof(sched->unclaimed));
	memset(sched->unfinished, 0, sizeof(sched->unfinished));
}

void sched_cancel(struct sched *sched, struct job *job)
{
	job->error = -ECANCELED;
	job->cancelled = true;
	job->references++;
	for (int side = 0; side < SIDES; side++) {
		for (struct range *next, *range = TAILQ_FIRST(&sched->ready[side]);
		     range && job->references > 1; range = next) {
			next = TAILQ_NEXT(range, link);
			if (range->job == job)
				range_remove(sched, side, range);
		}
	}
	job_put(sched, job);
}

static u32 max_items(const struct worker_pool *pool, const struct range *range)
{
	const struct gpu_pool *gpu;
	u32 quarters;

	if (range->kind == RANGE_LONG)
		return pool->sched->cpu->curve->lanes;
	if (pool->side == SIDE_CPU)
		return range->job->type->cpu.max_items;
	/* A GPU that was idle gets small chunks first, to have something to do during the packing.
	 */
	gpu = container_of(pool, const struct gpu_pool, pool);
	quarters = MIN(1 + gpu->burst / CHUNKS_PER_GROWTH, 4);
	return howmany(gpu->max_items[range->job->kind] * quarters, 4);
}

/* An equal share for each worker of the side, in as many equal rounds as that needs. */
u64 chunk_budget(const struct worker_pool *pool, const struct range *range)
{
	const struct sched *sched = pool->sched;
	const struct job *job = range->job;
	u64 share = sched->unfinished[pool->side][job->kind], grain = GPU_GRAIN;

	if (pool->side == SIDE_GPU)
		return roundup(howmany(share, (u64)MIN(pool->size, GPU_STREAMS) * sched->gpu_count),
			       grain * job->item_cost);

	share = howmany(share, pool->size);
	if (job->cost_before) {
		u64 full_lanes = MAX_CHAIN_WIDTH * job_cost(job, range->begin, range->begin + 1);

		share = MIN(share, MAX(full_lanes, CPU_MAX_COST));
	} else {
		share = howmany(share,
				howmany(share, (u64)max_items(pool, range) * job->item_cost));
	}
	grain = job->type->cpu.grain ?: sched->cpu->curve->lanes;
	return roundup(share, grain * job->item_cost);
}

/* Each owner's jobs go in order, and owners take turns, so that a huge job shuts nobody out. */
static struct range *next_in_turn(struct range_list *list, const struct job *only)
{
	struct range *range, *best = NULL;
	int seen = 0;

	if (only) {
		TAILQ_FOREACH_REVERSE(range, list, range_list, link)
			if (range->job == only || ++seen == LOOK_AHEAD)
				break;
		return range && range->job == only ? range : NULL;
	}
	TAILQ_FOREACH(range, list, link) {
		if (!best || *range->job->turn < *best->job->turn)
			best = range;
		if (++seen == LOOK_AHEAD)
			break;
	}
	return best;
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
	sched->unclaimed[worker->pool->side][job->kind] -= job_cost(job, range->begin, end);
	job->references++;
	*job->turn = ++sched->turn;
	range->begin = end;
	if (end == range->end)
		range_remove(sched, worker->pool->side, range);
}

static bool can_merge(const struct chunk *chunk, const struct range *range)
{
	const struct job *first = chunk->pieces[0].job;

	return range->job->type == first->type && range->job->variant == first->variant &&
	       first->variant != JOB_ALONE && (range->kind == RANGE_LONG) == chunk->long_items &&
	       range->job->skips_kernels == chunk->skips_kernels;
}

/* Takes work from @only, or from any jobs if it is NULL. */
bool chunk_claim(struct worker *worker, const struct job *only)
{
	struct worker_pool *pool = worker->pool;
	struct range_list *list = &pool->sched->ready[pool->side];
	struct range *next, *range = next_in_turn(list, only);
	struct chunk *chunk = &worker->chunk;
	u64 budget;
	u32 items;

	if (!range)
		return false;
	budget = chunk_budget(pool, range);
	items = max_items(pool, range);
	memset(chunk, 0, offsetof(struct chunk, pieces));
	chunk->long_items = range->kind == RANGE_LONG;
	chunk->skips_kernels = range->job->skips_kernels;
	worker->claimed_at = now_ns();
	chunk->backlog = pool->sched->unfinished[pool->side][range->job->kind] /
			 (pool->side == SIDE_GPU ? pool->sched->gpu_count : 1);

	for (int seen = 0; range && seen < LOOK_AHEAD; seen++, range = next) {
		next = TAILQ_NEXT(range, link);
		if (!seen || can_merge(chunk, range))
			take_piece(worker, range, budget - chunk->cost, items - chunk->items);
		if (only || chunk->cost >= budget || chunk->items == items ||
		    chunk->piece_count == MAX_PIECES)
			break;
	}
	pool->busy++;
	return true;
}

/* Ends a chunk whose results have been written. */
void chunk_complete(struct worker *worker)
{
	struct worker_pool *pool = worker->pool;
	struct chunk *chunk = &worker->chunk;

	if (chunk->timed)
		pool->sched->observer->chunk_completed(pool->sched->observer, worker);
	for (int i = 0; i < KACCEL_STAT_COUNT; i++)
		if (chunk->counts[i])
			stats_add(pool->sched->stats, i, chunk->counts[i]);
	for_each_piece(piece, chunk) {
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
	for_each_piece(piece, chunk)
		job_put(pool->sched, piece->job);
	chunk->piece_count = 0;
}
