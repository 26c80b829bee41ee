/* SPDX-License-Identifier: MIT */
/* The scheduler's arithmetic: how long work takes, where to split it, and how much to take. */
#ifndef LIB_ENGINE_SCHED_PLAN_H
#define LIB_ENGINE_SCHED_PLAN_H

#include "lib/engine/sched/job.h"

/*
 * How long a side needs for some items: @wait_ns, plus @step_ns for each unit of the costliest
 * item, plus @unit_ns for each unit of them all.
 */
struct pace {
	double wait_ns;
	double step_ns;
	double unit_ns;
	bool needs_cpu; /* a GPU's: packing for it keeps the threads too busy to share the job */
	bool packs_chains; /* cheaper items run beside the costliest, so the two times overlap */
};

double plan_time(const struct pace *pace, u64 cost, u64 longest);

/* The CPU should do the items from @begin to the result, and the GPUs those from there to @end. */
u32 plan_split(const struct job *job, u32 begin, u32 end, const struct pace *cpu,
	       const struct pace *gpu);

/*
 * Returns where to cut so that the items from @begin cost at least @cost; at most @end, and at
 * least @begin + 1.
 */
u32 plan_take(const struct job *job, u32 begin, u32 end, u64 cost);

/* The time of a unit: a moving average over recent chunks, weighted by their size. */
struct average {
	double ns, units;
};

void average_add(struct average *average, double ns, double units);

/*
 * Updates an estimate of a latency. It falls quickly and rises slowly, since most delays are
 * one-offs.
 */
void latency_add(double *latency, double sample);

#endif
