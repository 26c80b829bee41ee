/* SPDX-License-Identifier: MIT */
/*
 * The scheduler on made-up machines, in simulated time. Its own code places the jobs and cuts the
 * chunks; only the workers are pretended, all in the calling thread.
 */
#ifndef SELFTESTS_SCHED_SIMULATION_H
#define SELFTESTS_SCHED_SIMULATION_H

#include "lib/engine/sched/internal.h"

#define MAX_SIMULATED_THREADS 64
#define MAX_SIMULATED_GPUS 4
#define SIMULATED_GPU_THREADS MAX_GPU_WORKERS

/* Times are for one unit of the kind of work at hand. */
struct machine {
	const char *name;
	unsigned int threads, lanes;
	double cpu_unit_ns; /* on one thread, with all lanes full */
	unsigned int gpus;
	double gpu_step_ns, gpu_unit_ns;
	double gpu_slowdown; /* how much slower they are than the scheduler first believes */
};

enum use {
	USE_CPU,
	USE_GPU,
	USE_BOTH
};

struct simulated {
	double ns; /* until the last job was complete */
	u64 items[SIDES];
	unsigned int chunks[SIDES];
};

/* Submits @jobs at once, and runs them. Aborts unless each item is done exactly once. */
struct simulated simulate(const struct machine *machine, enum use use, struct job *jobs,
			  size_t count);

/*
 * After a first chunk that took the CPU @slowdown times too long, how many jobs like @job go to the
 * GPUs, one after another, before it gets one again; at most @limit.
 */
unsigned int jobs_until_cpu_is_back(const struct machine *machine, struct job job, double slowdown,
				    unsigned int limit);

#endif
