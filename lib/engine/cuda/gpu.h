/* SPDX-License-Identifier: MIT */
/*
 * One GPU. Each of its slots is a thread with staging memory of its own, so that some chunks are
 * packed and copied while others are computed. No other thread calls the driver, which may hang.
 */
#ifndef LIB_ENGINE_CUDA_GPU_H
#define LIB_ENGINE_CUDA_GPU_H

#include "lib/engine/cuda/driver.h"
#include "lib/engine/cuda/staging.h"
#include "lib/engine/engine.h"

#define MODULE_COUNT 6

/* Its trips run one after another, so they can share scratch memory. */
struct stream {
	CUstream handle;
	pthread_mutex_t lock; /* held while a trip is queued, to keep its steps together */
	void *scratch;
};

struct slot {
	struct gpu *gpu;
	struct worker *worker;
	struct staging staging;
	struct stream *stream;
	CUevent done;
	CUevent marks[MARK_RETURNED]; /* made when first needed */
	CUevent last_start; /* MARK_BEGUN of the last timed trip */
	u64 last_start_ns;
	struct fault fault;
	pthread_t thread;
};

enum gpu_state {
	GPU_STARTING,
	GPU_WORKING,
	GPU_FAILED,
	GPU_HUNG
};

struct gpu {
	struct accel_ctx *ctx;
	const struct driver *driver;
	pthread_cond_t *state_changed;
	pthread_t thread;

	/* Under the scheduler's lock. */
	enum gpu_state state;
	char description[96];
	struct fault fault;
	struct gpu_crew crew;

	CUdevice device;
	size_t cache_size;
	CUcontext context;
	CUmodule modules[MODULE_COUNT];
	CUfunction kernels[KERNEL_COUNT];
	CUdeviceptr memory;
	u8 *host_memory;
	struct gpu_tables tables;
	struct stream streams[GPU_STREAMS];
	struct slot slots[MAX_GPU_WORKERS];
};

#define SLOT_TRY(slot, ...) DRIVER_TRY((slot)->gpu->driver, &(slot)->fault, __VA_ARGS__)

static inline bool slot_enter(struct slot *slot)
{
	const struct gpu *gpu = slot->gpu;

	return driver_check(gpu->driver, &slot->fault, "entering the context",
			    driver_enter(gpu->driver, gpu->context));
}

/* device.c: a failure to open is told in slot 0's fault. Closing frees whatever was made. */
bool device_open(struct gpu *gpu);
void device_close(struct gpu *gpu);

/* trip.c: runs what is staged, and returns when the device has finished with it. */
bool trip_run(struct slot *slot, u64 expected_ns);

/* stopwatch.c: both do nothing unless the trip is timed. */
bool stopwatch_mark(struct slot *slot, enum mark mark);
bool stopwatch_read(struct slot *slot);

/* self_test.c: runs each kernel on inputs whose answers are known. */
bool self_test(struct slot *slot);

/* pin.c */
void pin_buffer(struct slot *slot, struct accel_buf *buf);

/* gpu.c: the thread that opens the GPU, works as its first slot, and closes it. */
void *gpu_thread(void *gpu);
void gpu_retire(struct gpu *gpu, enum gpu_state state, const char *why); /* not locked */

#endif
