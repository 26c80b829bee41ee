/* SPDX-License-Identifier: MIT */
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
	/* The user's, and one for GPU threads, which a hung driver can keep beyond the user's. */
	atomic_uint references;
	struct accel_ctx_opts opts; /* with defaults filled in */
	struct log log;
	struct stats stats;
	struct cpu cpu;
	struct sched sched;
	struct gpu_set *gpus;
	const char *no_gpu; /* why @gpus is NULL */
	LIST_ENTRY(accel_ctx) link;
};

void context_put(struct accel_ctx *ctx);

/* Contexts are listed so that a child of fork() can put them right. */
int fork_watch(struct accel_ctx *ctx);
void fork_forget(struct accel_ctx *ctx);

#endif
