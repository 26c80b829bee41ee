/* SPDX-License-Identifier: MIT */
#ifndef LIB_ENGINE_CUDA_EVICT_H
#define LIB_ENGINE_CUDA_EVICT_H

struct accel_ctx;

/* Pushes everything out of the L2 cache of each GPU that is in use. */
int evict_caches(struct accel_ctx *ctx);

#endif
