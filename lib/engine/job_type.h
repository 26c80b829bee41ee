/* SPDX-License-Identifier: MIT */
/*
 * All that the engine knows about a kind of work. Each folder of lib/jobs defines one of these, and
 * lib/context/job_types.c lists them.
 *
 * A type measures work in units of its own choosing, such as signatures or hashes. The times below
 * are first estimates, which the scheduler replaces with measurements.
 */
#ifndef LIB_ENGINE_JOB_TYPE_H
#define LIB_ENGINE_JOB_TYPE_H

#include <accel/context.h>

#include "kernels/base.h"

#define MAX_JOB_TYPES 8

struct chunk;
struct cpu;
struct job;
struct self_test;
struct staging;

struct cpu_job_ops {
	double unit_ns; /* the time of one unit, in one lane */
	u32 width; /* how many units the kernels work on side by side; 0: the CPU's lanes */
	u32 grain; /* a chunk's cost is rounded up to this many times @item_cost; 0: the lanes */
	u32 max_items; /* in a chunk */
	/* Instead, if that varies. Called under the lock, with a chunk's @backlog and @workers. */
	u32 (*max_items_now)(const void *state, u64 backlog, u32 workers);
	bool can_pause; /* run() calls chunk_pause(), so its chunks may be longer than a slice */
	size_t scratch; /* bytes that run() needs at @chunk->scratch, since stacks can be small */

	/* Optional: state that lasts as long as the context. open() returns NULL without memory. */
	void *(*open)(const struct accel_ctx_opts *opts);
	void (*close)(void *state);
	void (*after_fork)(void *state);

	/* Does the chunk, and sets each piece's @good; or sets the chunk's @error. */
	void (*run)(struct cpu *cpu, void *state, struct chunk *chunk);
};

/* An entry point, and the fatbin that holds it. Those of one fatbin stand together in a list. */
struct gpu_kernel {
	const u8 *image;
	const char *name;
};

#define MAX_KERNELS 16 /* of one job type */

/* A build without nvcc has no images, and never loads any. */
#ifdef HAVE_CUDA
#define GPU_KERNEL(module, name)       \
	{                              \
		fatbin_##module, #name \
	}
#else
#define GPU_KERNEL(module, name) \
	{                        \
		NULL, #name      \
	}
#endif

/* What a job type is told about a GPU. */
struct gpu_properties {
	unsigned int number, multiprocessors;
	size_t cache_size; /* of its L2 */
};

/* The functions after plan_tables() find the type's state for this GPU in @staging->state. */
struct gpu_job_ops {
	double unit_cycles; /* for which one unit occupies a multiprocessor */
	double step_cycles; /* the latency of one unit, on a GPU that has nothing else to do */
	u32 scratch; /* the most bytes of scratch memory that an item needs */

	const struct gpu_kernel *kernels; /* staging_launch() takes an index into these */
	unsigned int kernel_count;

	/*
	 * Optional: tables in device memory. The engine allocates @state_size zeroed bytes for each
	 * GPU. plan_tables() returns how much device memory it wants, given that all users together
	 * may have @cap; it is asked again with less if the GPU is short. open() fills that memory.
	 * close() frees host memory only, and is called even if open() was not.
	 */
	size_t state_size;
	size_t (*plan_tables)(void *state, const struct gpu_properties *gpu,
			      const struct accel_ctx_opts *opts, u64 cap);
	bool (*open)(struct staging *staging, u64 tables);
	void (*close)(void *state);

	/* Runs each kernel on inputs with known answers. A GPU that fails is not used. */
	bool (*self_test)(struct self_test *test);

	/* Stages as many items as fit, and sets each piece's @done_end. */
	void (*pack)(struct staging *staging, struct chunk *chunk);
	/* Optional: after each submission. Returns true if it has staged another for the chunk. */
	bool (*follow_up)(struct staging *staging, struct chunk *chunk);
	/* Writes the results; or returns false, and writes none, if the kernels left none. */
	bool (*commit)(struct staging *staging, struct chunk *chunk);
	/* Optional: follows every pack(), once the callers have been told. The jobs may be gone. */
	void (*end_chunk)(struct staging *staging, bool committed);
	/* Optional: work that makes later chunks faster, with the staging memory empty again. */
	void (*maintain)(struct staging *staging);
};

struct job_type {
	const char *name; /* in traces and messages; at most 11 characters */
	struct cpu_job_ops cpu;
	const struct gpu_job_ops *gpu; /* NULL if it runs only on the CPU */
	void (*release)(struct job *job); /* optional: frees what the job holds */
};

/* The types that a context runs. A type's index in the list is called its kind. */
struct job_types {
	const struct job_type *const *list;
	unsigned int count;
};

#endif
