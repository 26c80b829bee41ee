/* SPDX-License-Identifier: MIT */
/* Runs chains of unequal length on kernels of fixed width. */
#ifndef LIB_JOBS_POH_LANES_H
#define LIB_JOBS_POH_LANES_H

#include "lib/engine/cpu/cpu.h"

struct chain {
	u32 hash[8];
	u32 steps;
};

/* With whichever of the CPU's kernels will finish them first. It gives up once @stop is set. */
void chains_advance(struct cpu *cpu, struct chain *chains, u32 count, const atomic_bool *stop);

#endif
