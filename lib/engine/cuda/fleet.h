/* SPDX-License-Identifier: MIT */
/* A context's GPUs: finding them, starting them, and watching over them. */
#ifndef LIB_ENGINE_CUDA_FLEET_H
#define LIB_ENGINE_CUDA_FLEET_H

#include <accel/context.h>

#define FLEET_FORKED "CUDA does not work in a child of fork()"

struct fleet;
struct gpu;

/* Sets @ctx->fleet, or else @ctx->no_gpu. Nothing is started yet. */
int fleet_create(struct accel_ctx *ctx);

/* Returns how many GPUs work. */
int fleet_start_and_wait(struct fleet *fleet);

/* After sched_stop(). Threads that are stuck in the driver are left behind. Both take NULL. */
void fleet_stop(struct fleet *fleet);
void fleet_free(struct fleet *fleet);

/* GPU @index, which lasts as the context does; NULL unless it is in use now. */
struct gpu *fleet_working_gpu(struct accel_ctx *ctx, unsigned int index);

/* Describes GPU @index, or as number 0 why there is none. */
int fleet_component(struct accel_ctx *ctx, unsigned int index, struct accel_component *component);

#endif
