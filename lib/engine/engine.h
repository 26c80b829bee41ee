/* SPDX-License-Identifier: MIT */
/* What a context consists of. lib/context creates it, and hands it job types and an observer. */
#ifndef LIB_ENGINE_ENGINE_H
#define LIB_ENGINE_ENGINE_H

#include <accel/context.h>
#include <stdatomic.h>

#include "lib/base/log.h"
#include "lib/engine/cpu/cpu.h"
#include "lib/engine/sched/sched.h"
#include "lib/engine/stats.h"

struct gpu_set;

struct accel_ctx {
	/* The user's, and those of GPU threads, which a hung driver can keep for longer. */
	atomic_uint references;
	struct accel_ctx_opts opts; /* with defaults filled in */
	struct log log;
	struct stats stats;
	struct cpu cpu;
	struct sched sched;
	struct gpu_set *gpus;
	const char *no_gpu; /* why @gpus is NULL */
	LIST_ENTRY(accel_ctx) link; /* in the list that the fork handlers go through */
};

/* Creates each job type's state for the CPU. */
int engine_open_job_types(struct accel_ctx *ctx);

/* Called with the scheduler's lock. The child has none of our threads, and cannot use CUDA. */
void engine_after_fork(struct accel_ctx *ctx);

/* Drops a reference. The last one frees the context, however little of it was set up. */
void engine_put(struct accel_ctx *ctx);

#endif
