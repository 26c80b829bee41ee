/* SPDX-License-Identifier: MIT */
/* A context owns the CPU threads and the GPUs that jobs run on. One serves a whole process. */
#ifndef ACCEL_CONTEXT_H
#define ACCEL_CONTEXT_H

#include <accel/base.h>

#define ACCEL_MAX_THREADS 1024
#define ACCEL_ALLOWED_THREADS (UINT32_MAX - 1)
#define ACCEL_MIN_DEVICE_MEMORY (4U << 20)
#define ACCEL_MAX_KNOWN_KEYS 16384
#define ACCEL_NO_KNOWN_KEYS UINT32_MAX

/* Count nothing, and show nothing to watchers. Reading a counter then gives -ENODATA. */
#define ACCEL_CTX_NO_COUNTERS (1U << 0)
/*
 * Start no thread, and so use no GPU: for a program that has its own pool. Each call does all its
 * work in the calling thread, however many call at once. A job that is submitted to a queue is done
 * by the submitting call.
 */
#define ACCEL_CTX_NO_THREADS (1U << 1)

/*
 * Verify signatures only one by one, with no randomness. Large batches of valid ones then take over
 * twice as long. ACCEL_COMBINED_CHECK=0 in the environment does the same.
 */
#define ACCEL_CTX_NO_COMBINED_CHECK (1U << 2)

enum accel_log_level {
	ACCEL_LOG_ERROR, /* the cause of a failure that a call is about to return */
	ACCEL_LOG_WARNING, /* work goes on by other means, as after losing a GPU */
	ACCEL_LOG_INFO,
};

/* Called from any thread, one at a time, with a line of text. It must not call the library. */
typedef void (*accel_log_fn)(void *arg, enum accel_log_level level, const char *message);

struct accel_ctx_opts {
	size_t size;
	/*
	 * "auto", "cuda", "cpu", "avx512", "avx2" or "portable".
	 * NULL: $ACCEL_BACKEND, or else "auto".
	 */
	const char *backend;
	/*
	 * CPU threads. ACCEL_ALLOWED_THREADS: what affinity and the cgroup's quota allow.
	 * 0: $ACCEL_THREADS, or else the same. Under ulimit -v there may be fewer.
	 */
	uint32_t threads;
	/* How long past its expected time a GPU may take before it is retired. 0: 5,000. */
	uint32_t device_timeout_ms;
	/* The most memory to allocate on each GPU, in bytes. 0: 1 GiB. */
	uint64_t device_memory;
	accel_log_fn log;
	void *log_arg;
	/*
	 * How many frequent signers may have a table, which makes their signatures about three
	 * times cheaper and takes 77 KiB on the CPU and 222 KiB on a GPU. 0: 2,048.
	 */
	uint32_t known_keys;
	uint32_t reserved;
	uint64_t flags;
};

/*
 * @opts may be NULL. Returns -EINVAL for a bad option or environment variable, and -ENODEV if a
 * back end was named that cannot run here. The log callback gets the cause.
 *
 * "auto" starts the GPUs in the background, once enough work has come to pay for that.
 * "cuda" starts them here.
 */
ACCEL_API ACCEL_MUST_CHECK int accel_ctx_create(const struct accel_ctx_opts *opts,
						struct accel_ctx **ctx);

/* Its queues and buffers must be gone, and no blocking call in progress. NULL is allowed. */
ACCEL_API void accel_ctx_destroy(struct accel_ctx *ctx);

/* Starts the GPUs if the back end allows them, waits for that, and returns how many work. */
ACCEL_API int accel_ctx_start_gpus(struct accel_ctx *ctx);

/* The CPU back end in use: "avx512", "avx2" or "portable". */
ACCEL_API const char *accel_ctx_cpu_backend(const struct accel_ctx *ctx);

ACCEL_API unsigned int accel_ctx_threads(const struct accel_ctx *ctx);

/* A part of the machine that libaccel can use: a GPU, an instruction set, the module. */
struct accel_component {
	size_t size;
	char name[24];
	char detail[223]; /* what it is, or why it is not in use */
	bool in_use;
};

/* Fills in component @index, from 0. Returns -ENOENT past the last. */
ACCEL_API int accel_ctx_component(struct accel_ctx *ctx, unsigned int index,
				  struct accel_component *component);

/* The name of counter @index, from 0, such as "verify_signatures". NULL past the last. */
ACCEL_API const char *accel_counter_name(unsigned int index);

/* Reads a counter's total since the context was made. Returns -ENOENT for an unknown name. */
ACCEL_API int accel_ctx_counter(const struct accel_ctx *ctx, const char *name, uint64_t *value);

#endif
