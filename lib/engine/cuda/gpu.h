/* SPDX-License-Identifier: MIT */
/*
 * One GPU. It has several threads, each with staging memory of its own, so that some chunks are
 * packed and copied while others are computed. No caller's thread enters the driver, which may
 * hang.
 */
#ifndef LIB_ENGINE_CUDA_GPU_H
#define LIB_ENGINE_CUDA_GPU_H

#include "lib/engine/cuda/driver.h"
#include "lib/engine/cuda/staging.h"
#include "lib/engine/engine.h"

#define MAX_MODULES (MAX_JOB_TYPES * MAX_KERNELS + 1)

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

/* What one job type has on a GPU. */
struct gpu_job_type {
	const struct gpu_job_ops *ops; /* NULL if it runs only on the CPU */
	CUfunction kernels[MAX_KERNELS];
	void *state;
	size_t tables_size;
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
	struct gpu_properties properties;
	CUcontext context;
	CUmodule modules[MAX_MODULES];
	unsigned int module_count;
	CUfunction gather;
	struct gpu_job_type types[MAX_JOB_TYPES];
	CUdeviceptr memory;
	u8 *host_memory;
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

static inline void gpu_thread_select(struct gpu_thread *thread, unsigned int kind)
{
	thread->staging.kind = kind;
	thread->staging.state = thread->gpu->types[kind].state;
}

/* device.c: the first thread's @fault says why opening failed. Closing frees whatever was made. */
bool device_open(struct gpu *gpu);
void device_close(struct gpu *gpu);
void device_free(struct gpu *gpu); /* the host memory; it makes no call to the driver */

/* submit.c: runs what is staged, and returns when the device has finished with it. */
bool submission_run(struct gpu_thread *thread, u64 expected_ns);

/* timing.c: both do nothing unless the submission is timed. */
bool timing_record(struct gpu_thread *thread, enum mark mark);
bool timing_read(struct gpu_thread *thread);

/* device_test.c: runs the known-answer test of each job type, and of the gather kernel. */
bool device_test(struct gpu_thread *thread);

/* pin.c */
void pin_buffer(struct gpu_thread *thread, struct accel_buf *buf);

/* gpu.c: the thread that opens the GPU, works as its first thread, and closes it. */
void *gpu_main(void *gpu);
void gpu_retire(struct gpu *gpu, enum gpu_state state, const char *why); /* not locked */

#endif
