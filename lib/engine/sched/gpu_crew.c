// SPDX-License-Identifier: MIT
/* The GPUs' side: chunks that have a deadline, and go to the CPU if their device fails. */
#include "lib/engine/sched/internal.h"

/* Later chunks may share the device, and a card may be slower than its size suggests. */
#define DEADLINE_FACTOR 8

void gpu_crew_init(struct gpu_crew *gpu, struct sched *sched, unsigned int workers)
{
	gpu->crew = (struct crew){ .sched = sched, .side = SIDE_GPU, .size = workers };
	for (unsigned int i = 0; i < workers; i++)
		worker_init(&gpu->workers[i], &gpu->crew);
}

void gpu_crew_join(struct gpu_crew *gpu)
{
	struct sched *sched = gpu->crew.sched;

	gpu->retired = sched->stopping;
	if (gpu->retired)
		return;
	sched->gpus[sched->gpu_count++] = gpu;
	balance_again(sched);
}

static void fall_back(struct worker *worker)
{
	struct sched *sched = worker->crew->sched;

	stats_add(sched->stats, KACCEL_STAT_FALLBACKS, 1);
	for_each_piece(piece, &worker->chunk)
		range_add(sched, SIDE_CPU, piece->job, piece->begin, piece->end, RANGE_CPU);
	chunk_drop(worker);
}

void gpu_crew_retire(struct gpu_crew *gpu)
{
	struct sched *sched = gpu->crew.sched;

	gpu->retired = true;
	for (unsigned int i = 0; i < sched->gpu_count; i++)
		if (sched->gpus[i] == gpu)
			sched->gpus[i] = sched->gpus[--sched->gpu_count];
	for (unsigned int i = 0; i < gpu->crew.size; i++)
		if (gpu->workers[i].deadline && gpu->workers[i].chunk.piece_count)
			fall_back(&gpu->workers[i]);
	if (!sched->gpu_count)
		ranges_move_to_cpu(sched);
	crew_wake_all(&gpu->crew);
}

/* It must be late at two looks running: after one, the whole process may just have been stopped. */
bool gpu_crew_is_overdue(struct gpu_crew *gpu)
{
	u64 now = now_ns();

	for (unsigned int i = 0; i < gpu->crew.size; i++) {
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
	struct gpu_crew *gpu = gpu_of(worker->crew);
	struct sched *sched = gpu->crew.sched;
	bool claimed = false;

	sched_lock(sched);
	while (!gpu->retired && !(claimed = chunk_claim(worker, NULL)))
		worker_sleep(worker);
	sched->packing += claimed;
	gpu->burst += claimed;
	sched_unlock(sched);
	return claimed;
}

/* Gives back what was not packed. An item that does not fit even alone is the CPU's. */
static void trim_chunk(struct worker *worker)
{
	struct sched *sched = worker->crew->sched;
	struct chunk *chunk = &worker->chunk;
	const bool nothing_fits = chunk->pieces[0].packed_end == chunk->pieces[0].begin;

	for_each_piece(piece, chunk) {
		u32 rest = piece->packed_end;
		u64 cost = job_cost(piece->job, rest, piece->end);

		if (nothing_fits && piece == chunk->pieces) {
			range_add(sched, SIDE_CPU, piece->job, rest, rest + 1, RANGE_CPU);
			rest++;
		}
		range_add(sched, SIDE_GPU, piece->job, rest, piece->end, RANGE_FREE);
		sched->unfinished[SIDE_GPU][chunk->type->kind] -= cost;
		chunk->cost -= cost;
		chunk->items -= piece->end - piece->packed_end;
		piece->end = piece->packed_end;
	}
}

/* What is on a device. */
struct crowd {
	u64 longest;
	double cost, units_ns;
	unsigned int chunks;
};

static struct crowd count_crowd(const struct gpu_crew *gpu)
{
	struct crowd crowd = { 0 };

	for (unsigned int i = 0; i < gpu->crew.size; i++) {
		const struct chunk *chunk = &gpu->workers[i].chunk;

		if (!gpu->workers[i].deadline || !chunk->piece_count)
			continue;
		crowd.longest = MAX(crowd.longest, chunk->longest);
		crowd.cost += (double)chunk->cost;
		crowd.units_ns +=
			average_of(&gpu->crew.unit[chunk->type->kind]) * (double)chunk->cost;
		crowd.chunks++;
	}
	return crowd;
}

/* A full device shows how long units take, and a nearly empty one how long steps do. */
static enum lesson lesson_of(const struct gpu_crew *gpu, const struct chunk *chunk,
			     const struct crowd *crowd)
{
	double busy_threads = crowd->cost / (double)crowd->longest;

	if (busy_threads >= gpu->full)
		return LESSON_UNIT;
	if (chunk->items &&
	    4 * (double)chunk->backlog < (double)gpu->full * (double)chunk->longest &&
	    chunk->longest == crowd->longest && crowd->chunks <= GPU_STREAMS)
		return LESSON_STEP;
	return LESSON_NONE;
}

/* Returns how long the device should need for the chunk, or for all its backlog if that is more. */
static u64 send_chunk(struct gpu_crew *gpu, struct worker *worker)
{
	const struct chunk *chunk = &worker->chunk;
	const enum work_kind kind = chunk->type->kind;
	const u64 now = now_ns();
	struct crowd crowd;
	double expected_ns;

	trim_chunk(worker);
	if (!gpu->items)
		gpu->busy_since = now;
	gpu->items += chunk->items;
	crowd = count_crowd(gpu);
	worker->lesson = lesson_of(gpu, chunk, &crowd);
	if (worker->lesson == LESSON_UNIT)
		average_add(&gpu->packing[kind], (double)(now - worker->claimed_at),
			    (double)chunk->cost);
	expected_ns = gpu->step_ns[kind] * (double)chunk->longest + crowd.units_ns;
	gpu->drained_by = MAX(gpu->drained_by, now + DEADLINE_FACTOR * (u64)expected_ns);
	return (u64)MAX(expected_ns, average_of(&gpu->crew.unit[kind]) * (double)chunk->backlog);
}

bool gpu_worker_begin(struct worker *worker, u64 *expected_ns)
{
	struct gpu_crew *gpu = gpu_of(worker->crew);
	struct sched *sched = gpu->crew.sched;
	const bool has_chunk = worker->chunk.piece_count;
	bool working;

	sched_lock(sched);
	sched->packing -= has_chunk;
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
	struct gpu_crew *gpu = gpu_of(worker->crew);
	bool working;

	sched_lock(gpu->crew.sched);
	worker->deadline = 0;
	working = !gpu->retired;
	sched_unlock(gpu->crew.sched);
	return working;
}

static void learn_pace(struct gpu_crew *gpu, const struct worker *worker, u64 now)
{
	const struct chunk *chunk = &worker->chunk;
	struct average *unit = &gpu->crew.unit[chunk->type->kind];
	double *step_ns = &gpu->step_ns[chunk->type->kind];
	double units_ns = average_of(unit) * (double)chunk->cost;

	if (worker->lesson == LESSON_UNIT)
		average_add(unit, (double)(now - gpu->busy_since), (double)chunk->cost);
	else if (worker->lesson == LESSON_STEP &&
		 *step_ns * (double)chunk->longest > GPU_HANDOFF_NS)
		latency_add(step_ns,
			    ((double)(now - worker->claimed_at) - GPU_HANDOFF_NS - units_ns) /
				    (double)chunk->longest);
}

void gpu_worker_finish(struct worker *worker)
{
	struct gpu_crew *gpu = gpu_of(worker->crew);
	u64 now;

	sched_lock(gpu->crew.sched);
	now = now_ns();
	if (!worker->chunk.skips_kernels)
		learn_pace(gpu, worker, now);
	worker->chunk.counts[KACCEL_STAT_GPU_NS] = now - gpu->busy_since;
	gpu->busy_since = now;
	gpu->items -= worker->chunk.items;
	if (!gpu->items)
		gpu->drained_by = 0;
	if (gpu->crew.busy == 1)
		gpu->burst = 0;
	chunk_settle(worker);
	sched_unlock(gpu->crew.sched);
}

void gpu_worker_give_up(struct worker *worker)
{
	sched_lock(worker->crew->sched);
	fall_back(worker);
	sched_unlock(worker->crew->sched);
}
