/* SPDX-License-Identifier: MIT */
/* Runs chains of unequal length on kernels of fixed width, a part of the way at a time. */
#ifndef LIB_JOBS_POH_LANES_H
#define LIB_JOBS_POH_LANES_H

#include "lib/engine/cpu/cpu.h"

struct chain {
	u32 hash[8];
	u32 steps;
};

struct chain_lane {
	u32 chain; /* the one that it is working on; past the last if it is idle */
	u64 left; /* steps until it moves on to the next chain */
};

struct chain_schedule {
	const struct chain_kernel *kernel;
	struct chain *chains;
	u32 count;
	u64 steps_left; /* for each lane; the chains are finished when it is 0 */
	struct chain_lane lanes[MAX_CHAIN_WIDTH];
};

/* Assigns the chains to the lanes of whichever of the CPU's kernels will finish them first. */
void chains_schedule(struct chain_schedule *schedule, struct cpu *cpu, struct chain *chains,
		     u32 count);

/* Advances every lane by @steps, or to the end. */
void chains_advance(struct chain_schedule *schedule, u64 steps);

#endif
