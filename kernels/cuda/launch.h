/* SPDX-License-Identifier: MIT */
/* The GPU's entry points. Each takes one struct by value, and runs on a one-dimensional grid. */
#ifndef KERNELS_CUDA_LAUNCH_H
#define KERNELS_CUDA_LAUNCH_H

#include "kernels/combined/check.h"

#define CUDA_BLOCK 128

/* Scratch memory for each signature, aligned to 128 bytes. */
#define CUDA_NEW_KEY_SCRATCH 2560
#define CUDA_SIGN_SCRATCH 128

/*
 * verify_singly takes a thread for each new key and then, from the next block, one for each known
 * key. verify_in_teams takes TEAM_SIZE threads for each new key.
 *
 * The known keys are then finished by verify_known_finish, whose @threads divide them among
 * themselves, or by verify_known_cofactored, with a thread for each.
 */
struct verify_args {
	struct verify_batch new_keys, known_keys;
	void *scratch;
	u32 threads;
};

#define VERIFY_FIRST_KNOWN_THREAD(new_count) \
	(((new_count) + CUDA_BLOCK - 1) / CUDA_BLOCK * CUDA_BLOCK)

#define MIN_CUDA_WINDOW 6
#define COMB_RUN (1 << (MIN_CUDA_WINDOW - 1))
#define COMB_RUNS(window) (COMB_ENTRIES(window) / COMB_RUN)

/* COMB_RUNS() threads for each comb. */
struct comb_args {
	const struct comb_request *requests;
	struct comb_entry *combs;
	u32 count, window;
};

/* Any number of threads, which take the records in turn and leave the results in @hashes. */
struct poh_args {
	const struct poh_record *records;
	u32 *hashes;
	u32 count;
};

/*
 * A thread a signature, except that in sign_normalise @threads share them out. The memory behind
 * @batch.keys and @scratch is secret.
 */
struct sign_args {
	struct sign_batch batch;
	void *scratch;
	u32 threads;
};

/* A thread a record, each with SAMPLE_CHUNK bytes of @scratch. */
struct sample_args {
	struct sample_batch batch;
	u32 *scratch;
};

/* @source is host memory at any alignment. */
struct ALIGNED(16) gather_record {
	u64 source;
	u32 offset; /* from the destination; aligned to DEVICE_ALIGN */
	u32 length;
};

#define GATHER_THREADS_PER_RECORD 32

/* Any multiple of GATHER_THREADS_PER_RECORD threads. */
struct gather_args {
	const struct gather_record *records;
	u8 *destination;
	u32 count;
};

/* clang-format off */
/* See combined_launch.h. */
#define COMBINED_KERNELS(X) \
	X(combined_prepare, struct combined_check) \
	X(combined_take_signatures, struct combined_check) \
	X(combined_finish_terms, struct combined_check) \
	X(combined_link, struct combined_check) \
	X(combined_count_sizes, struct combined_check) \
	X(combined_place_classes, struct combined_check) \
	X(combined_sort, struct combined_check) \
	X(combined_fill, struct combined_check) \
	X(combined_sum_lines, struct combined_check) \
	X(combined_sum_bits, struct combined_check)

#define CUDA_KERNELS(X) \
	COMBINED_KERNELS(X) \
	X(verify_singly, struct verify_args) \
	X(verify_in_teams, struct verify_args) \
	X(verify_known_finish, struct verify_args) \
	X(verify_known_cofactored, struct verify_args) \
	X(build_combs, struct comb_args) \
	X(poh_chains, struct poh_args) \
	X(poh_mixins, struct poh_args) \
	X(sign_multiply, struct sign_args) \
	X(sign_normalise, struct sign_args) \
	X(sign_finish, struct sign_args) \
	X(sample_chains, struct sample_args) \
	X(gather, struct gather_args)
/* clang-format on */

/* Where the stand-in driver tells a kernel that was compiled for the host which thread it is. */
struct cuda_thread {
	u32 block, thread, block_size, grid_size;
};

#endif
