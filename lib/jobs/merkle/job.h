/* SPDX-License-Identifier: MIT */
/*
 * Following Merkle proofs on a context's threads. It never goes to a GPU: a core hashes a shred in
 * little more time than it would take to stage it.
 */
#ifndef LIB_MERKLE_JOB_H
#define LIB_MERKLE_JOB_H

#include "lib/engine/sched/job.h"
#include "lib/jobs/merkle/tree.h"

extern const struct job_type merkle_job_type;

/* Fills in the leaf and the root of each path. Returns 0 or a negative errno. */
int merkle_run(struct accel_ctx *ctx, struct merkle_cache *cache, struct merkle_path *paths,
	       size_t count);

#endif
