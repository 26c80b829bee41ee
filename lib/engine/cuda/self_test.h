/* SPDX-License-Identifier: MIT */
/*
 * Known-answer tests, which each GPU must pass before it gets work. Nothing else covers the PTX
 * primitives, the compiler and the card itself. So each job type's test runs all its kernels, by
 * the same code as real jobs, and takes the answers from the CPU's kernels.
 */
#ifndef LIB_ENGINE_CUDA_SELF_TEST_H
#define LIB_ENGINE_CUDA_SELF_TEST_H

#include "lib/engine/cuda/staging.h"
#include "lib/engine/engine.h"

#define SELF_TEST_ITEMS 20 /* so many always fit in one chunk */
#define SELF_TEST_BYTES 256

struct self_test {
	struct accel_ctx *ctx;
	struct staging *staging;
	u64 backlog; /* for the chunks, since a type may choose its kernels by that */
	u64 counts[KACCEL_STAT_COUNT]; /* of the last job that was run */
	u8 data[SELF_TEST_BYTES]; /* arbitrary, to make inputs from */
};

/* Does all of @job as one chunk on @side, and frees it. Returns its result, or a negative errno. */
int self_test_run(struct self_test *test, struct job *job, enum side side);

#endif
