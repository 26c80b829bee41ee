/* SPDX-License-Identifier: MIT */
#ifndef LIB_JOBS_SIGN_JOB_H
#define LIB_JOBS_SIGN_JOB_H

#include <accel/sign.h>

#include "kernels/records.h"
#include "lib/engine/sched/job.h"

#define SIGN_CPU_ITEMS 256

/* At the start of its own mapping. */
struct accel_keys {
	size_t count;
	struct signing_key keys[];
};

struct sign_job {
	struct job job;
	struct accel_sign_job args; /* the job holds a reference to @args.buf */
};

extern const struct job_type sign_job_type;
extern const struct gpu_job_ops sign_gpu_ops;

int sign_job_create(struct accel_ctx *ctx, const struct accel_sign_job *args, struct job **job);

/* Overwrites what the CPU's signing kernels left on the stack. Call it from where they were. */
void wipe_stack(void);

/* A chunk's records, for those of its items that can be signed now. */
struct sign_load {
	struct sign_record *records;
	u8 **outputs; /* where each record's signature belongs */
	struct signing_key *keys; /* copies, one for each run of records with the same key */
	struct staging *staging; /* for a GPU; without it, records point to the caller's messages */

	u32 count, key_count;
	u64 bytes, longest; /* of the messages */
};

/* Loads items until the staging memory is full, and sets each piece's @done_end. */
void sign_load(struct sign_load *load, struct chunk *chunk);
void sign_commit(struct chunk *chunk, u8 *const *outputs, const u8 *signatures, u32 count);

/* The arrays behind a struct sign_load on the CPU. */
struct sign_scratch {
	struct sign_record records[SIGN_CPU_ITEMS];
	struct signing_key keys[SIGN_CPU_ITEMS];
	u8 *outputs[SIGN_CPU_ITEMS];
	u8 signatures[SIGN_CPU_ITEMS * ACCEL_SIGNATURE_SIZE];
};

void sign_on_cpu(struct cpu *cpu, void *state, struct chunk *chunk);

bool sign_self_test(struct self_test *test);

#endif
