/* SPDX-License-Identifier: MIT */
/*
 * One GPU. Each of its threads is a thread with staging memory of its own, so that some chunks are
 * packed and copied while others are computed. No other thread calls the driver, which may hang.
 */
#ifndef LIB_ENGINE_CUDA_GPU_H
#define LIB_ENGINE_CUDA_GPU_H

#include "lib/engine/cuda/driver.h"
#include "lib/engine/cuda/staging.h"
#include "lib/engine/engine.h"

#define MODULE_COUNT 6

/* Its submissions run one after another, so they can share scratch memory. */
struct stream {
	CUstream handle;
	pthread_mutex_t lock; /* held while a submission is queued, to keep its steps together */
	void *scratch;
};

struct gpu_thread {
	struct gpu *gpu;
	struct worker *worker;
	struct staging staging;
	struct stream *stream;
	CUevent done;
	CUevent marks[MARK_RETURNED]; /* made when first needed */
	CUevent last_start; /* MARK_BEGUN of the last timed submission */
	u64 last_start_ns;
	struct fault fault;
	pthread_t handle;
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
	struct gpu_pool pool;

	CUdevice device;
	size_t cache_size;
	CUcontext context;
	CUmodule modules[MODULE_COUNT];
	CUfunction kernels[KERNEL_COUNT];
	CUdeviceptr memory;
	u8 *host_memory;
	struct gpu_tables tables;
	struct stream streams[GPU_STREAMS];
	struct gpu_thread threads[MAX_GPU_WORKERS];
};

#define GPU_TRY(thread, ...) DRIVER_TRY((thread)->gpu->driver, &(thread)->fault, __VA_ARGS__)

static inline bool gpu_thread_enter(struct gpu_thread *thread)
{
	const struct gpu *gpu = thread->gpu;

	return driver_check(gpu->driver, &thread->fault, "entering the context",
			    driver_enter(gpu->driver, gpu->context));
}

/* device.c: a failure to open is told in thread 0's fault. Closing frees whatever was made. */
bool device_open(struct gpu *gpu);
void device_close(struct gpu *gpu);

/* submit.c: runs what is staged, and returns when the device has finished with it. */
bool submission_run(struct gpu_thread *thread, u64 expected_ns);

/* timing.c: both do nothing unless the submission is timed. */
bool timing_record(struct gpu_thread *thread, enum mark mark);
bool timing_read(struct gpu_thread *thread);

/* self_test.c: runs each kernel on inputs whose answers are known. */
bool self_test(struct gpu_thread *thread);

/* pin.c */
void pin_buffer(struct gpu_thread *thread, struct accel_buf *buf);

/* gpu.c: the thread that opens the GPU, works as its first thread, and closes it. */
void *gpu_main(void *gpu);
void gpu_retire(struct gpu *gpu, enum gpu_state state, const char *why); /* not locked */

#endif
