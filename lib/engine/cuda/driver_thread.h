/* SPDX-License-Identifier: MIT */
/*
 * Driver work that is no chunk, such as profiling, on one more thread of a GPU. The caller waits
 * only until a deadline; past it the GPU is retired, and the thread is left with the thread.
 */
#ifndef LIB_ENGINE_CUDA_DRIVER_THREAD_H
#define LIB_ENGINE_CUDA_DRIVER_THREAD_H

#include <pthread.h>
#include <stdint.h>

#include "lib/base/failure.h"
#include "lib/engine/cuda/driver.h"

struct accel_ctx;
struct driver_thread;

/* It may touch only the allocation that holds the thread, since the caller may be gone. */
typedef bool (*driver_task_fn)(struct driver_thread *thread, struct failure *failure);

/* Zero it, and set the first two. For one caller at a time. */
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

/* Also after a failure to open. It is released now, or when the driver lets go of the thread. */
void driver_thread_close(struct driver_thread *thread);

bool driver_thread_check(const struct driver_thread *thread, struct failure *failure,
			 const char *call, CUresult result);

#define DRIVER_THREAD_TRY(thread, failure, call, ...) \
	driver_thread_check(thread, failure, #call, (thread)->driver.call(__VA_ARGS__))

#endif
