/* SPDX-License-Identifier: MIT */
/* The stand-in's insides. One lock covers all of it, and is dropped only to wait or to run work. */
#ifndef SELFTESTS_CUDA_DRIVER_DRIVER_H
#define SELFTESTS_CUDA_DRIVER_DRIVER_H

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop
#include <pthread.h>
#include <sys/queue.h>

#include "lib/base/util.h"
#include "selftests/cuda-driver/stand_in.h"

struct CUctx_st {
	unsigned int retained;
	unsigned int device;
};

/* Each device has its primary context, and room for one that is made with cuCtxCreate(). */
#define MAX_CONTEXTS (2 * STAND_IN_MAX_DEVICES)

enum kind {
	DEVICE_MEMORY,
	HOST_MEMORY,
	REGISTERED_MEMORY,
	MODULE,
	STREAM,
	EVENT,
};

/* The first member of everything that a context owns. */
struct object {
	TAILQ_ENTRY(object) link;
	enum kind kind;
	CUcontext context;
};

struct driver {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	bool initialized;
	struct stand_in_machine machine;
	struct stand_in_stats stats;
	struct CUctx_st contexts[MAX_CONTEXTS]; /* the primary ones first */
	/* The dead are kept, so that a stale handle never matches a new object. */
	TAILQ_HEAD(, object) live, dead;
};

extern struct driver driver;

static inline struct stand_in_device_stats *stats_of(CUcontext context)
{
	return &driver.stats.device[context->device];
}

/* calls.c */

enum needs {
	NEEDS_NOTHING,
	NEEDS_INIT,
	NEEDS_CONTEXT,
};

CUresult enter(const char *call, enum needs needs);
void leave(const CUresult *entered);
CUresult misuse(const char *call, const char *rule, CUresult error);
bool garbles(CUcontext context);
bool skips_kernel(CUcontext context, const char *name);

/* Opens every driver call: takes the lock until it returns, and lets the fault strike. */
#define ENTER(needs)                                                                     \
	const CUresult entered __attribute__((cleanup(leave))) = enter(__func__, needs); \
	if (entered)                                                                     \
	return entered

#define REQUIRE(rule, error)                                                \
	do {                                                                \
		if (!(rule))                                                \
			return misuse(__func__, #rule, CUDA_ERROR_##error); \
	} while (0)

/* objects.c */

void *must_allocate(size_t size);
void *object_create(enum kind kind, size_t size);
void object_destroy(struct object *object);
bool is_live(const void *handle, enum kind kind);
/* Live, and of the current context. */
bool is_current(const void *handle, enum kind kind);
void sweep_context(CUcontext context);
void forget_the_dead(void);

/* context.c */

CUcontext current_context(void);

/* memory.c */

void release_memory(struct object *object);
bool device_can_reach(const void *address);
void watch_frees(stand_in_watcher watcher, void *arg);

/* stream.c */

/* Heap-allocated, as the first member of its arguments. @run is called without the lock. */
struct work {
	STAILQ_ENTRY(work) link;
	void (*run)(struct work *work, CUcontext context);
};

void enqueue(CUstream stream, struct work *work);
void finish_stream(CUstream stream);
void finish_context(CUcontext context);
void abandon_work(CUcontext context);

/* launch.c */

const char *kernel_name(unsigned int index);

#endif
