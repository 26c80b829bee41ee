// SPDX-License-Identifier: MIT
/* The GPUs' side: chunks that have a deadline, and go to the CPU if their device fails. */
#include "lib/engine/sched/internal.h"

/*
 * A chunk is late after this many times its expected time. Later chunks may share the device, and a
 * card may be slower than its size suggests.
 */
#define DEADLINE_FACTOR 8

void gpu_pool_init(struct gpu_pool *gpu, struct sched *sched, unsigned int workers)
{
	gpu->pool = (struct worker_pool){ .sched = sched, .side = SIDE_GPU, .size = workers };
	for (unsigned int i = 0; i < workers; i++)
		worker_init(&gpu->workers[i], &gpu->pool);
}

void gpu_pool_join(struct gpu_pool *gpu)
{
	struct sched *sched = gpu->pool.sched;

	gpu->retired = sched->stopping;
	if (gpu->retired)
		return;
	sched->gpus[sched->gpu_count++] = gpu;
	rebalance(sched);
}

static void fall_back(struct worker *worker)
{
	struct sched *sched = worker->pool->sched;

	stats_add(sched->stats, KACCEL_STAT_FALLBACKS, 1);
	for_each_piece(piece, &worker->chunk)
		range_add(sched, SIDE_CPU, piece->job, piece->begin, piece->end, RANGE_CPU);
	chunk_drop(worker);
}

void gpu_pool_retire(struct gpu_pool *gpu)
{
	struct sched *sched = gpu->pool.sched;

	gpu->retired = true;
	for (unsigned int i = 0; i < sched->gpu_count; i++)
		if (sched->gpus[i] == gpu)
			sched->gpus[i] = sched->gpus[--sched->gpu_count];
	for (unsigned int i = 0; i < gpu->pool.size; i++)
		if (gpu->workers[i].deadline && gpu->workers[i].chunk.piece_count)
			fall_back(&gpu->workers[i]);
	if (!sched->gpu_count)
		ranges_move_to_cpu(sched);
	pool_wake_all(&gpu->pool);
}

/* A worker must be late at two checks in a row: at one, the whole process may have been stopped. */
bool gpu_pool_is_overdue(struct gpu_pool *gpu)
{
	u64 now = now_ns();

	for (unsigned int i = 0; i < gpu->pool.size; i++) {
		struct worker *worker = &gpu->workers[i];

		if (!worker->deadline || now < worker->deadline)
			continue;
		if (worker->overdue)
			return true;
		worker->overdue = true;
	}
	return false;
}

bool gpu_worker_next(struct worker *worker)
{
	struct gpu_pool *gpu = gpu_pool_of(worker->pool);
	struct sched *sched = gpu->pool.sched;
	struct range *range = NULL;

	sched_lock(sched);
	while (!gpu->retired && !(range = next_range(&gpu->pool)))
		worker_sleep(worker);
	if (range) {
		chunk_claim(worker, range, true);
		sched->packing++;
		gpu->burst++;
	}
	sched_unlock(sched);
	return range;
}

/* Gives back what was not packed. An item that does not fit even alone is the CPU's. */
static void trim_chunk(struct worker *worker)
{
	struct sched *sched = worker->pool->sched;
	struct chunk *chunk = &worker->chunk;
	const bool nothing_fits = chunk->pieces[0].done_end == chunk->pieces[0].begin;

	/* From the last, so that the pieces are in their old order again. */
	for (struct piece *piece = chunk->pieces + chunk->piece_count; piece-- != chunk->pieces;) {
		u32 rest = piece->done_end;
		u64 cost = job_cost(piece->job, rest, piece->end);

		if (nothing_fits && piece == chunk->pieces) {
			range_add(sched, SIDE_CPU, piece->job, rest, rest + 1, RANGE_CPU);
			rest++;
		}
		range_give_back(sched, piece->job, rest, piece->end);
		sched->unfinished[SIDE_GPU][chunk->kind] -= cost;
		chunk->cost -= cost;
		chunk->items -= piece->end - piece->done_end;
		piece->end = piece->done_end;
	}
}

/* The chunks that are on a device now, summed. */
struct device_load {
	u64 longest;
	double cost, units_ns;
	unsigned int chunks;
};

static struct device_load sum_device_load(const struct gpu_pool *gpu)
{
	struct device_load load = { 0 };

	for (unsigned int i = 0; i < gpu->pool.size; i++) {
		const struct chunk *chunk = &gpu->workers[i].chunk;

		if (!gpu->workers[i].deadline || !chunk->piece_count)
			continue;
		load.longest = MAX(load.longest, chunk->longest);
		load.cost += (double)chunk->cost;
		load.units_ns += average_of(&gpu->pool.unit[chunk->kind]) * (double)chunk->cost;
		load.chunks++;
	}
	return load;
}

/*
 * A chunk's time shows the throughput if the device is full, and the latency if it is nearly idle.
 */
static enum measurement what_is_measured(const struct gpu_pool *gpu, const struct chunk *chunk,
					 const struct device_load *load)
{
	double busy_threads = load->cost / (double)load->longest;

	if (busy_threads >= gpu->full)
		return MEASURES_THROUGHPUT;
	if (chunk->items &&
	    4 * (double)chunk->backlog < (double)gpu->full * (double)chunk->longest &&
	    chunk->longest == load->longest && load->chunks <= GPU_STREAMS)
		return MEASURES_LATENCY;
	return MEASURES_NOTHING;
}

/* Before a chunk's first submission. */
static void account_for_packing(struct gpu_pool *gpu, struct worker *worker, u64 now)
{
	const struct chunk *chunk = &worker->chunk;
	struct device_load load;

	trim_chunk(worker);
	if (!gpu->items)
		gpu->busy_since = now;
	gpu->items += chunk->items;
	load = sum_device_load(gpu);
	worker->measures = what_is_measured(gpu, chunk, &load);
	if (worker->measures == MEASURES_THROUGHPUT)
		average_add(&gpu->packing[chunk->kind], (double)(now - worker->claimed_at),
			    (double)chunk->cost);
}

/* Returns how long the device should need for the chunk, or for all its backlog if that is more. */
static u64 send_chunk(struct gpu_pool *gpu, struct worker *worker)
{
	struct chunk *chunk = &worker->chunk;
	const unsigned int kind = chunk->kind;
	const u64 now = now_ns();
	double expected_ns;

	if (!chunk->submissions++)
		account_for_packing(gpu, worker, now);
	expected_ns = gpu->step_ns[kind] * (double)chunk->longest + sum_device_load(gpu).units_ns;
	gpu->drained_by = MAX(gpu->drained_by, now + DEADLINE_FACTOR * (u64)expected_ns);
	return (u64)MAX(expected_ns, average_of(&gpu->pool.unit[kind]) * (double)chunk->backlog);
}

bool gpu_worker_begin(struct worker *worker, u64 *expected_ns)
{
	struct gpu_pool *gpu = gpu_pool_of(worker->pool);
	struct sched *sched = gpu->pool.sched;
	const bool has_chunk = worker->chunk.piece_count;
	bool working;

	sched_lock(sched);
	sched->packing -= has_chunk && !worker->chunk.submissions;
	working = !gpu->retired;
	if (working) {
		worker->overdue = false;
		worker->deadline = now_ns() + gpu->timeout_ns;
		*expected_ns = has_chunk ? send_chunk(gpu, worker) : 0;
		worker->deadline = MAX(worker->deadline, gpu->drained_by + gpu->timeout_ns);
	} else if (has_chunk) {
		fall_back(worker);
	}
	sched_unlock(sched);
	return working;
}

bool gpu_worker_end(struct worker *worker)
{
	struct gpu_pool *gpu = gpu_pool_of(worker->pool);
	bool working;

	sched_lock(gpu->pool.sched);
	worker->deadline = 0;
	working = !gpu->retired;
	sched_unlock(gpu->pool.sched);
	return working;
}

static void record_gpu_pace(struct gpu_pool *gpu, const struct worker *worker, u64 now)
{
	const struct chunk *chunk = &worker->chunk;
	struct average *unit = &gpu->pool.unit[chunk->kind];
	double *step_ns = &gpu->step_ns[chunk->kind];
	double units_ns = average_of(unit) * (double)chunk->cost;

	if (worker->measures == MEASURES_THROUGHPUT)
		average_add(unit, (double)(now - gpu->busy_since), (double)chunk->cost);
	else if (worker->measures == MEASURES_LATENCY &&
		 *step_ns * (double)chunk->longest > GPU_HANDOFF_NS)
		latency_add(step_ns,
			    ((double)(now - worker->claimed_at) - GPU_HANDOFF_NS - units_ns) /
				    (double)chunk->longest);
}

void gpu_worker_finish(struct worker *worker)
{
	struct gpu_pool *gpu = gpu_pool_of(worker->pool);
	u64 now;

	sched_lock(gpu->pool.sched);
	now = now_ns();
	if (!worker->chunk.skips_kernels)
		record_gpu_pace(gpu, worker, now);
	worker->chunk.counts[KACCEL_STAT_GPU_NS] = now - gpu->busy_since;
	gpu->busy_since = now;
	gpu->items -= worker->chunk.items;
	if (!gpu->items)
		gpu->drained_by = 0;
	if (gpu->pool.busy == 1)
		gpu->burst = 0;
	chunk_complete(worker);
	sched_unlock(gpu->pool.sched);
}

void gpu_worker_give_up(struct worker *worker)
{
	sched_lock(worker->pool->sched);
	fall_back(worker);
	sched_unlock(worker->pool->sched);
}
