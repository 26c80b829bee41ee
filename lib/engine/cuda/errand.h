/* SPDX-License-Identifier: MIT */
/*
 * Driver work that is no chunk, such as profiling, on one more thread of a GPU. The caller waits
 * only until a deadline; past it the GPU is retired, and the thread is left with the errand.
 */
#ifndef LIB_ENGINE_CUDA_ERRAND_H
#define LIB_ENGINE_CUDA_ERRAND_H

#include <pthread.h>
#include <stdint.h>

#include "lib/base/failure.h"
#include "lib/engine/cuda/driver.h"

struct accel_ctx;
struct errand;

/* It may touch only the allocation that holds the errand, since the caller may be gone. */
typedef bool (*errand_fn)(struct errand *errand, struct failure *failure);

/* Zero it, and set the first two. For one caller at a time. */
struct errand {
	errand_fn tidy; /* the last thing that the thread runs */
	void (*release)(struct errand *errand); /* frees the allocation */

	struct driver driver;
	unsigned int number;
	CUdevice device;
	CUcontext context; /* current on the thread */

	struct gpu *gpu; /* the caller's to use; NULL if there is no thread */
	uint64_t timeout_ns;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	errand_fn task; /* until it has been done */
	struct failure failure;
	bool hung, closing, ended;
};

bool errand_open(struct errand *errand, struct accel_ctx *ctx, unsigned int gpu,
		 struct failure *failure);
bool errand_run(struct errand *errand, errand_fn task, struct failure *failure);

/* Also after a failure to open. It is released now, or when the driver lets go of the thread. */
void errand_close(struct errand *errand);

bool errand_check(const struct errand *errand, struct failure *failure, const char *call,
		  CUresult result);

#define ERRAND_TRY(errand, failure, call, ...) \
	errand_check(errand, failure, #call, (errand)->driver.call(__VA_ARGS__))

#endif
