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

/* The end of the shortest run from @begin that costs @cost, or @end. It has at least one item. */
u32 plan_take(const struct job *job, u32 begin, u32 end, u64 cost);

/* A time for each unit, averaged over the last chunks by their size. */
struct average {
	double ns, units;
};

void average_add(struct average *average, double ns, double units);

/* Follows a sample down quickly and up slowly, since delays are mostly one-offs. */
void latency_add(double *latency, double sample);

#endif
