/* SPDX-License-Identifier: MIT */
/*
 * An extra thread of a GPU, for driver calls that are not part of a chunk, such as profiling. The
 * caller waits only until a deadline. After that the GPU is retired, and the thread is abandoned.
 */
#ifndef LIB_ENGINE_CUDA_DRIVER_THREAD_H
#define LIB_ENGINE_CUDA_DRIVER_THREAD_H

#include <pthread.h>
#include <stdint.h>

#include "lib/base/failure.h"
#include "lib/engine/cuda/driver.h"

struct accel_ctx;
struct driver_thread;

/* A task may touch only the allocation that holds @thread, since the caller may be gone. */
typedef bool (*driver_task_fn)(struct driver_thread *thread, struct failure *failure);

/* Zero it, and set @clean_up and @release. It is for one caller at a time. */
struct driver_thread {
	driver_task_fn clean_up; /* the last thing that the thread runs */
	void (*release)(struct driver_thread *thread); /* frees the allocation */

	struct driver driver;
	unsigned int number;
	CUdevice device;
	CUcontext context; /* current on the thread */

	struct gpu *gpu; /* the caller's to use; NULL if there is no thread */
	uint64_t timeout_ns;
	pthread_t handle;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	driver_task_fn task; /* until it has been done */
	struct failure failure;
	bool hung, closing, ended;
};

bool driver_thread_open(struct driver_thread *thread, struct accel_ctx *ctx, unsigned int gpu,
			struct failure *failure);
bool driver_thread_run(struct driver_thread *thread, driver_task_fn task, struct failure *failure);

/* Call it even if opening failed. @release runs now, or when a hung driver call returns. */
void driver_thread_close(struct driver_thread *thread);

bool driver_thread_check(const struct driver_thread *thread, struct failure *failure,
			 const char *call, CUresult result);

#define DRIVER_THREAD_TRY(thread, failure, call, ...) \
	driver_thread_check(thread, failure, #call, (thread)->driver.call(__VA_ARGS__))

#endif
