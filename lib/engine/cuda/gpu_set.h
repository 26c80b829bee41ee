/* SPDX-License-Identifier: MIT */
/* A context's GPUs: finding them, starting them, and watching over them. */
#ifndef LIB_ENGINE_CUDA_GPU_SET_H
#define LIB_ENGINE_CUDA_GPU_SET_H

#include <accel/context.h>

#define NO_CUDA_AFTER_FORK "CUDA does not work in a child of fork()"

struct gpu_set;
struct gpu;

/* Sets @ctx->gpus, or else @ctx->no_gpu. Nothing is started yet. */
int gpu_set_create(struct accel_ctx *ctx);

/* Returns how many GPUs work. */
int gpu_set_start_and_wait(struct gpu_set *set);

/* After sched_stop(). Threads that are stuck in the driver are left behind. Both take NULL. */
void gpu_set_stop(struct gpu_set *set);
void gpu_set_free(struct gpu_set *set);

/* GPU @index, which lasts as the context does; NULL unless it is in use now. */
struct gpu *gpu_set_working(struct accel_ctx *ctx, unsigned int index);

/* Describes GPU @index, or as number 0 why there is none. */
int gpu_set_component(struct accel_ctx *ctx, unsigned int index, struct accel_component *component);

#endif
