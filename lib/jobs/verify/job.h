/* SPDX-License-Identifier: MIT */
/* Verification jobs: from the caller's items to the kernels' records, and outcomes back. */
#ifndef LIB_JOBS_VERIFY_JOB_H
#define LIB_JOBS_VERIFY_JOB_H

#include <accel/verify.h>

#include "kernels/cpu/backends.h"
#include "lib/engine/sched/job.h"
#include "lib/jobs/verify/key_cache.h"

#define VERIFY_CPU_ITEMS 256

struct verify_job {
	struct job job;
	/* The job holds a reference to @args.buf, which is the snapshot if it needed one. */
	struct accel_verify_job args;
	/*
	 * With offsets, which a producer may rewrite: a bit for each item that was passed over as
	 * long. Going by its length again could count it twice, and so hide another's failure.
	 */
	_Atomic u8 passed_over[];
};

extern const struct job_type verify_job_type;
extern const struct gpu_job_ops verify_gpu_ops;

static inline struct verify_job *verify_job_of(struct job *job)
{
	return (struct verify_job *)job;
}

int verify_job_create(struct accel_ctx *ctx, const struct accel_verify_job *args, struct job **job);

/* For a job that is described: all its messages lie in @buf, which needs no snapshot. */
void verify_job_read_in_place(struct job *job, struct accel_buf *buf);

/*
 * A chunk's records, with a place for each of its items. @order lists those with new keys from its
 * start, and those with known keys back from its end.
 */
struct verify_load {
	struct verify_record *records;
	u32 *order;
	u8 *outcomes;
	u64 *key_hashes; /* of the new keys */
	u32 room; /* in each of the four */
	struct key_cache *keys;

	/* For a GPU; without it, records point to the caller's messages. */
	struct staging *staging;
	struct gather_record *gathers;
	u32 gather_count;

	u32 count, new_count, known_count;
	u64 bytes, longest; /* of the messages */
};

/* Loads items until the staging memory is full, and sets each piece's @done_end. */
void verify_load(struct verify_load *load, struct chunk *chunk);

/* For the key cache, once the outcomes are there. Call it before verify_load_treat_as_new(). */
struct key_usage verify_load_key_usage(const struct verify_load *load);

/* Has @count of the known keys verified as new ones. */
void verify_load_treat_as_new(struct verify_load *load, u32 count);

void verify_commit(struct chunk *chunk, const u8 *outcomes, enum kaccel_stat engine_items);

/* The arrays behind a struct verify_load on the CPU. */
struct verify_scratch {
	struct verify_record records[VERIFY_CPU_ITEMS];
	u64 key_hashes[VERIFY_CPU_ITEMS];
	u32 order[VERIFY_CPU_ITEMS];
	u8 outcomes[VERIFY_CPU_ITEMS];
	u8 kernel[VERIFY_SCRATCH_BYTES] ALIGNED(SCRATCH_ALIGN);
};

/* cpu.c */
void *verify_cpu_open(const struct accel_ctx_opts *opts);
void verify_cpu_close(void *state);
void verify_cpu_after_fork(void *state);
void verify_on_cpu(struct cpu *cpu, void *state, struct chunk *chunk);

/* gpu.c: builds the combs of the keys that have been admitted. False if the GPU has failed. */
bool verify_build_gpu_combs(struct staging *staging);

bool verify_self_test(struct self_test *test);

#endif
