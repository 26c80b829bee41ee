// SPDX-License-Identifier: MIT
#include "selftests/sched/simulation.h"

#include "selftests/support/memory.h"

#define GPU_CHUNK_ITEMS 32768

struct simulated_worker {
	struct worker *worker;
	double started_at;
	double done_at; /* 0 while it is idle */
	double *device_free_at;
};

struct simulation {
	const struct machine *machine;
	struct sched sched;
	struct curve_backend curve;
	struct cpu cpu;
	struct stats stats;
	struct observer observer;
	_Atomic u64 counters[KACCEL_STAT_COUNT];
	struct worker threads[MAX_SIMULATED_THREADS];
	struct gpu_pool gpus[MAX_SIMULATED_GPUS];
	double device_free_at[MAX_SIMULATED_GPUS];
	struct simulated_worker simulated_workers[MAX_SIMULATED_THREADS +
						  MAX_SIMULATED_GPUS * SIMULATED_GPU_THREADS];
	size_t simulated_worker_count;
	struct simulated outcome;
	void *state; /* the job type's, which may limit its chunks */
	void (*close_state)(void *state);
};

static void add_gpus(struct simulation *sim, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		struct gpu_pool *gpu = &sim->gpus[i];

		gpu_pool_init(gpu, &sim->sched, SIMULATED_GPU_THREADS);
		gpu->full = GPU_CHUNK_ITEMS;
		for_each_kind(kind, &sim->sched) {
			gpu->pool.unit[kind] = (struct average){ sim->machine->gpu_unit_ns, 1 };
			gpu->step_ns[kind] = sim->machine->gpu_step_ns;
			gpu->max_items[kind] = GPU_CHUNK_ITEMS;
		}
		gpu_pool_join(gpu);
	}
	/* The least busy GPU is woken first. */
	for (unsigned int i = 0; i < count * SIMULATED_GPU_THREADS; i++)
		sim->simulated_workers[sim->simulated_worker_count++] = (struct simulated_worker){
			.worker = &sim->gpus[i % count].workers[i / count],
			.device_free_at = &sim->device_free_at[i % count],
		};
}

static bool wants_no_times(struct observer *observer, const struct job *job)
{
	return false;
}

static void ignore_job(struct observer *observer, const struct job *job)
{
}

static void ignore_submission(struct observer *observer, struct job *job)
{
}

/* All jobs are of the one type that @job has. */
static void set_up(struct simulation *sim, enum use use, const struct job *job)
{
	const struct machine *machine = sim->machine;

	sim->curve.lanes = machine->lanes;
	sim->cpu.curve = &sim->curve;
	sim->stats.values = sim->counters;
	sim->observer = (struct observer){ .job_submitted = ignore_submission,
					   .wants_times = wants_no_times,
					   .job_completed = ignore_job };
	sched_init(&sim->sched, (struct job_types){ &job->type, 1 }, &sim->cpu, &sim->stats);
	if (job->type->cpu.open)
		sim->state = job->type->cpu.open(
			&(struct accel_ctx_opts){ .threads = machine->threads });
	sim->sched.cpu_states[0] = sim->state;
	sim->close_state = job->type->cpu.close;
	sim->sched.observer = &sim->observer;
	sched_size_pool(&sim->sched, machine->threads);
	sim->sched.gpu_only = use == USE_GPU;
	for_each_kind(kind, &sim->sched) {
		sim->sched.cpu_pool.unit[kind] = (struct average){ machine->cpu_unit_ns, 1 };
		sim->sched.cpu_best_ns[kind] = machine->cpu_unit_ns;
	}
	for (unsigned int i = 0; i < machine->threads; i++) {
		worker_init(&sim->threads[i], &sim->sched.cpu_pool);
		sim->simulated_workers[sim->simulated_worker_count++].worker = &sim->threads[i];
	}
	add_gpus(sim, use == USE_CPU ? 0 : machine->gpus);
}

static void tear_down(struct simulation *sim)
{
	if (sim->state)
		sim->close_state(sim->state);
}

/* Empty lanes take as long as full ones. */
static double cpu_finish(const struct simulation *sim, const struct chunk *chunk)
{
	const u64 width = chunk->type->cpu.width ?: sim->machine->lanes;
	const u64 units = MAX(roundup(chunk->cost, width), chunk->longest * width);

	return MAX(sim->outcome.ns, CPU_HANDOFF_NS) + (double)units * sim->machine->cpu_unit_ns;
}

static double busy_time(const struct machine *machine, const struct chunk *chunk)
{
	return (double)chunk->cost * machine->gpu_unit_ns * machine->gpu_slowdown;
}

/*
 * Chunks get a device's throughput in turn, and their latencies overlap. But a chain keeps its
 * place on a multiprocessor, and hardly moves while later chunks fill the others.
 */
static double gpu_finish(struct simulation *sim, const struct simulated_worker *simulated_worker)
{
	const struct machine *machine = sim->machine;
	const struct chunk *chunk = &simulated_worker->worker->chunk;
	const double busy_ns = busy_time(machine, chunk);
	double *free_at = simulated_worker->device_free_at;

	for (size_t i = 0; i < sim->simulated_worker_count; i++) {
		struct simulated_worker *other = &sim->simulated_workers[i];

		if (other->device_free_at == free_at && other->done_at &&
		    other->worker->chunk.longest > chunk->longest)
			other->done_at += busy_ns;
	}
	*free_at = MAX(*free_at, sim->outcome.ns) + busy_ns;
	return *free_at + GPU_HANDOFF_NS +
	       (double)chunk->longest * machine->gpu_step_ns * machine->gpu_slowdown;
}

/* A long chunk on the CPU pauses after each slice, which tells the scheduler how far it has got. */
static void note_pauses(struct simulation *sim)
{
	for (size_t i = 0; i < sim->simulated_worker_count; i++) {
		const struct simulated_worker *each = &sim->simulated_workers[i];
		struct chunk *chunk = &each->worker->chunk;

		if (!each->done_at || each->device_free_at || !chunk->type->cpu.can_pause)
			continue;
		chunk->elapsed_ns = (u64)(sim->outcome.ns - each->started_at) / SLICE_NS * SLICE_NS;
		chunk_note_progress(&sim->sched, chunk);
	}
}

/* Gives work to the idle, and returns who will be done first. */
static struct simulated_worker *next_done(struct simulation *sim)
{
	struct simulated_worker *first = NULL;

	note_pauses(sim);
	for (size_t i = 0; i < sim->simulated_worker_count; i++) {
		struct simulated_worker *each = &sim->simulated_workers[i];
		struct range *range = each->done_at ? NULL : next_range(each->worker->pool);

		if (!range)
			continue;
		chunk_claim(each->worker, range, true);
		each->started_at = sim->outcome.ns;
		each->done_at = each->device_free_at ? gpu_finish(sim, each) :
						       cpu_finish(sim, &each->worker->chunk);
	}
	for (size_t i = 0; i < sim->simulated_worker_count; i++) {
		struct simulated_worker *each = &sim->simulated_workers[i];

		if (each->done_at && (!first || each->done_at < first->done_at))
			first = each;
	}
	return first;
}

static void finish(struct simulation *sim, struct simulated_worker *simulated_worker)
{
	struct worker *worker = simulated_worker->worker;
	const enum side side = worker->pool->side;

	sim->outcome.ns = simulated_worker->done_at;
	sim->outcome.items[side] += worker->chunk.items;
	sim->outcome.chunks[side]++;
	simulated_worker->done_at = 0;
	/* The library would learn this from the clock. */
	if (side == SIDE_GPU)
		average_add(&worker->pool->unit[worker->chunk.kind],
			    busy_time(sim->machine, &worker->chunk), (double)worker->chunk.cost);
	for_each_piece(piece, &worker->chunk) {
		u8 *times_done = piece->job->waiter;

		for (u32 i = piece->begin; i < piece->end; i++)
			piece->good += !times_done[i]++;
		if (piece->good != piece->end - piece->begin ||
		    piece->job->variant != worker->chunk.pieces[0].job->variant ||
		    (side == SIDE_GPU && piece->begin < piece->job->cpu_only))
			abort();
	}
	chunk_complete(worker);
}

static void complete(struct job *job)
{
	free(job->waiter);
	job->waiter = NULL;
}

struct simulated simulate(const struct machine *machine, enum use use, struct job *jobs,
			  size_t count)
{
	AUTO_FREE struct simulation *sim = zeroed(1, sizeof(*sim));
	AUTO_FREE struct owner *owners = zeroed(count, sizeof(*owners));

	sim->machine = machine;
	set_up(sim, use, jobs);
	for (struct job *job = jobs; job < jobs + count; job++) {
		job->owner = &owners[job - jobs];
		owner_init(job->owner);
		job->waiter = zeroed(job->count, 1);
		job->complete = complete;
		job->good = 0;
		job_start(&sim->sched, job);
	}
	for (struct simulated_worker *simulated_worker; (simulated_worker = next_done(sim));)
		finish(sim, simulated_worker);
	for (size_t i = 0; i < count; i++)
		if (jobs[i].waiter || job_result(&jobs[i]))
			abort();
	tear_down(sim);
	return sim->outcome;
}

unsigned int jobs_until_cpu_is_back(const struct machine *machine, struct job job, double slowdown,
				    unsigned int limit)
{
	AUTO_FREE struct simulation *sim = zeroed(1, sizeof(*sim));
	const double usual_ns = machine->cpu_unit_ns * job.count;
	const struct chunk chunk = { .type = job.type,
				     .cost = job.count,
				     .elapsed_ns = (u64)(usual_ns * slowdown) };
	struct owner owner;
	unsigned int jobs = 0;

	sim->machine = machine;
	set_up(sim, USE_BOTH, &job);
	owner_init(&owner);
	job.owner = &owner;
	record_cpu_pace(&sim->sched, &chunk);
	for (bool on_cpu = false; !on_cpu && jobs < limit; jobs += !on_cpu) {
		place_job(&sim->sched, &job);
		on_cpu = sim->sched.unclaimed[SIDE_CPU][job.kind];
		ranges_forget(&sim->sched);
	}
	tear_down(sim);
	return jobs;
}
