/* SPDX-License-Identifier: MIT */
/*
 * Counters of whole GPUs, from NVML. Its shares and rates are multiplied by time, so that they add
 * up like any other counter: 1 s at 40% is 400 ms.
 */
#ifndef LIB_PROFILE_COUNTERS_GPU_H
#define LIB_PROFILE_COUNTERS_GPU_H

#include "lib/base/failure.h"
#include "lib/profile/counters/reading.h"

/* clang-format off */
#define GPU_FIGURES(X) \
	X(ENERGY, energy, "energy that the GPU drew") \
	X(MEMORY, memory_bytes, "the most GPU memory that was in use") \
	X(BUSY, busy_ns, "time for which any program kept the GPU busy") \
	X(SM, sm_ns, "time, weighted by the share of multiprocessors that were busy") \
	X(OCCUPANCY, occupancy_ns, "time, weighted by the share of warps that were resident") \
	X(INTEGER, integer_ns, "time, weighted by the use of the integer units") \
	X(DRAM, dram_ns, "time, weighted by the use of memory bandwidth") \
	X(PCIE_RX, pcie_rx_bytes, "bytes that the GPU received over PCIe") \
	X(PCIE_TX, pcie_tx_bytes, "bytes that the GPU sent over PCIe")

#define GPU_FIGURE_ENUM(id, name, help) GPU_##id,

enum gpu_figure {
	GPU_FIGURES(GPU_FIGURE_ENUM)
	GPU_FIGURE_COUNT
};
/* clang-format on */

struct gpu_source;

struct gpu_source *gpu_source_create(struct failure *failure);
void gpu_source_destroy(struct gpu_source *source); /* NULL is allowed */

/* @gpu is a number, or negative for all. */
bool gpu_source_add(struct gpu_source *source, int gpu, enum gpu_figure figure,
		    struct failure *failure);

/* Whether it is a momentary level, which must be sampled often, rather than a total. */
bool gpu_source_is_sampled(const struct gpu_source *source, int gpu, enum gpu_figure figure);

/* Forgets the time since the last update. */
void gpu_source_restart(struct gpu_source *source);
void gpu_source_update(struct gpu_source *source, bool only_sampled);

/* Times are the mean of the GPUs, and the rest their sum. Memory is the level now. */
struct reading gpu_source_get(const struct gpu_source *source, int gpu, enum gpu_figure figure);

#endif
