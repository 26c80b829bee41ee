// SPDX-License-Identifier: MIT
/* Deciding between the CPU and the GPUs. */
#include "lib/engine/sched/internal.h"

/*
 * Starting CUDA takes about a second. It is done once the CPU has spent that long on work that a
 * GPU would have done sooner. Then no run takes much more than twice as long as it had to.
 */
#define GPU_START_NS 1e9
#define TYPICAL_GPU_GHZ 1.5

#define DECAY_JOBS 16

/*
 * If packing needs more than this share of the threads, work on the CPU would slow the GPUs down.
 */
#define MAX_PACKING_SHARE 0.22

static double unit_ns(const struct sched *sched, enum side side, unsigned int kind)
{
	double units_per_ns = 0;

	if (side == SIDE_CPU)
		return average_of(&sched->cpu_pool.unit[kind]) / sched->cpu_pool.size;
	for (unsigned int i = 0; i < sched->gpu_count; i++)
		units_per_ns += 1 / average_of(&sched->gpus[i]->pool.unit[kind]);
	return 1 / units_per_ns;
}

/* The pace at which @side would do more of @kind's work, after what it has now. */
static struct pace side_pace(const struct sched *sched, enum side side, unsigned int kind)
{
	const struct job_type *type = sched->types.list[kind];
	struct pace pace = { .unit_ns = unit_ns(sched, side, kind) };

	if (side == SIDE_CPU) {
		pace.wait_ns = CPU_HANDOFF_NS;
		pace.packs_chains = true;
		/* The last vector of a share is half empty on average. */
		pace.step_ns = average_of(&sched->cpu_pool.unit[kind]) *
			       (type->cpu.width ?: sched->cpu->curve->lanes / 2.0);
	} else {
		double packers = 0;

		pace.wait_ns = GPU_HANDOFF_NS;
		for (unsigned int i = 0; i < sched->gpu_count; i++) {
			const struct gpu_pool *gpu = sched->gpus[i];

			pace.step_ns += gpu->step_ns[kind] / sched->gpu_count;
			if (gpu->packing[kind].units > 0)
				packers += average_of(&gpu->packing[kind]) /
					   average_of(&gpu->pool.unit[kind]);
		}
		pace.needs_cpu = packers > MAX_PACKING_SHARE * sched->cpu_pool.size;
	}
	for_each_kind(each, sched) {
		const u64 done = side == SIDE_CPU ? sched->cpu_progress[each] : 0;
		const u64 left = sched->unfinished[side][each] - done;

		if (left)
			pace.wait_ns += (double)left * unit_ns(sched, side, each);
	}
	return pace;
}

/*
 * A light owner does not wait for the heavy ones' backlog: only for a slice, and for the other
 * light owners, taken to be like itself. Without this, a small call would follow a large job to a
 * GPU.
 */
static void limit_cpu_wait(const struct sched *sched, const struct job *job, struct pace *cpu)
{
	const u64 owners = sched->ready[SIDE_CPU].light_owners + 1;

	if (owner_weight(job->owner) == LIGHT)
		cpu->wait_ns =
			MIN(cpu->wait_ns, (double)(SLICE_NS + owners * job->owner->backlog_ns));
}

static void count_missed_saving(struct sched *sched, const struct job *job)
{
	struct pace cpu = side_pace(sched, SIDE_CPU, job->kind);
	double work_ns = cpu.unit_ns * (double)job_cost(job, job->cpu_only, job->count), least_ns;

	if (job->cpu_only == job->count)
		return;
	least_ns = job->type->gpu->step_cycles / TYPICAL_GPU_GHZ *
		   (double)job_cost(job, job->cpu_only, job->cpu_only + 1);
	if (cpu.wait_ns + work_ns > least_ns)
		sched->missed_saving_ns += MIN(work_ns, cpu.wait_ns + work_ns - least_ns);
	if (sched->missed_saving_ns > GPU_START_NS) {
		sched->gpus_wanted(sched->gpus_wanted_arg);
		sched->gpus_wanted = NULL;
	}
}

/* Only a chunk that ran to its end with its lanes full says how long a unit takes. */
static bool shows_throughput(const struct sched *sched, const struct chunk *chunk)
{
	for (u32 i = 0; i < chunk->piece_count; i++)
		if (chunk->pieces[i].job->cancelled)
			return false;
	return !chunk->long_items && !chunk->error &&
	       chunk->cost >= chunk->longest * (chunk->type->cpu.width ?: sched->cpu->curve->lanes);
}

void record_cpu_pace(struct sched *sched, const struct chunk *chunk)
{
	struct average *unit = &sched->cpu_pool.unit[chunk->kind];
	double *best = &sched->cpu_best_ns[chunk->kind];

	if (!shows_throughput(sched, chunk))
		return;
	average_add(unit, (double)chunk->elapsed_ns, (double)chunk->cost);
	*best = MIN(*best, average_of(unit));
}

/*
 * A CPU that gets no work is not measured, so one slow measurement would stand for ever. Each job
 * that passes it over moves the estimate towards the best that has been seen.
 */
static void decay_cpu_estimate(struct sched *sched, unsigned int kind)
{
	struct average *unit = &sched->cpu_pool.unit[kind];

	unit->ns += (sched->cpu_best_ns[kind] * unit->units - unit->ns) / DECAY_JOBS;
}

void place_job(struct sched *sched, struct job *job)
{
	u32 split = job->count;

	if (sched->gpu_count && (sched->gpu_only || !job->type->gpu)) {
		split = job->cpu_only;
	} else if (sched->gpu_count) {
		struct pace cpu = side_pace(sched, SIDE_CPU, job->kind);
		struct pace gpu = side_pace(sched, SIDE_GPU, job->kind);

		limit_cpu_wait(sched, job, &cpu);
		split = plan_split(job, 0, job->count, &cpu, &gpu);
		if (!split)
			decay_cpu_estimate(sched, job->kind);
	} else if (sched->gpu_only) {
		stats_add(sched->stats, KACCEL_STAT_FALLBACKS, job->cpu_only < job->count);
	} else if (sched->gpus_wanted) {
		count_missed_saving(sched, job);
	}
	range_add(sched, SIDE_CPU, job, 0, split, RANGE_FREE);
	range_add(sched, SIDE_GPU, job, split, job->count, RANGE_FREE);
}

static void replan_last(struct sched *sched, enum side side)
{
	struct range *range = run_queue_last(&sched->ready[side]);
	struct pace paces[SIDES];
	struct range old;
	u32 split;

	if (!range || range->kind != RANGE_FREE || !range->job->type->gpu)
		return;
	old = *range;
	for (int each = 0; each < SIDES; each++)
		paces[each] = side_pace(sched, each, old.job->kind);
	paces[side].wait_ns -= paces[side].unit_ns * (double)job_cost(old.job, old.begin, old.end);
	limit_cpu_wait(sched, old.job, &paces[SIDE_CPU]);
	split = plan_split(old.job, old.begin, old.end, &paces[SIDE_CPU], &paces[SIDE_GPU]);
	if (split == (side == SIDE_CPU ? old.end : old.begin))
		return;
	range_add(sched, SIDE_CPU, old.job, old.begin, split, RANGE_FREE);
	range_add(sched, SIDE_GPU, old.job, split, old.end, RANGE_FREE);
	range_remove(sched, range);
}

/* Estimates can be wrong, and a GPU can join in the middle of a job. */
void rebalance(struct sched *sched)
{
	if (!sched->gpu_count || sched->gpu_only)
		return;
	if (run_queue_is_empty(&sched->ready[SIDE_GPU]))
		replan_last(sched, SIDE_CPU);
	else if (run_queue_is_empty(&sched->ready[SIDE_CPU]) && free_cpu_workers(sched))
		replan_last(sched, SIDE_GPU);
}
