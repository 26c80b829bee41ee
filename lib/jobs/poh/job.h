/* SPDX-License-Identifier: MIT */
/* PoH jobs. Chains and entries are the same work: an entry may add a mixin, and is compared. */
#ifndef LIB_JOBS_POH_JOB_H
#define LIB_JOBS_POH_JOB_H

#include <accel/poh.h>

#include "lib/engine/sched/job.h"
#include "lib/jobs/poh/lanes.h"

struct poh_job {
	struct job job;
	bool has_entries;
	struct accel_chains_job chains;
	struct accel_entries_job entries;
	u32 *order; /* the caller's index of each item; they are sorted from the costliest */
	u64 *cost_before;
};

struct poh_item {
	const u8 *start;
	u32 steps;
	u32 signature_count;
	const u8 *signatures;
	enum accel_reason refusal; /* ACCEL_UNCHECKED if there is none */
};

#define POH_CHAINS_AT_ONCE 2048

/* Where a chunk on the CPU has got to. It works on one group of one piece's items at a time. */
struct poh_progress {
	u32 piece;
	u32 committed; /* of the group */
	struct chain_schedule schedule;
	struct chain chains[POH_CHAINS_AT_ONCE];
};

extern const struct job_type poh_job_type;
extern const struct gpu_job_ops poh_gpu_ops;

int poh_entries_create(struct accel_ctx *ctx, const struct accel_entries_job *args,
		       struct job **job);

struct poh_item poh_item_at(const struct job *job, u32 position);

/* @hash is the item's result, as eight numbers. */
void poh_commit(struct chunk *chunk, struct piece *piece, u32 position, const u32 hash[8]);

void poh_on_cpu(struct cpu *cpu, void *state, struct chunk *chunk);

bool poh_self_test(struct self_test *test);

#endif
