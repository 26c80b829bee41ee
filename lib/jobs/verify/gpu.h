/* SPDX-License-Identifier: MIT */
/* Verifying on a GPU: what its chunks share, and what each keeps between its submissions. */
#ifndef LIB_JOBS_VERIFY_GPU_H
#define LIB_JOBS_VERIFY_GPU_H

#include "kernels/combined/check.h"
#include "lib/engine/cuda/staging.h"
#include "lib/jobs/verify/method.h"
#include "lib/jobs/verify/records.h"

enum {
	KERNEL_VERIFY_SINGLY,
	KERNEL_VERIFY_IN_TEAMS,
	KERNEL_VERIFY_KNOWN_FINISH,
	KERNEL_VERIFY_KNOWN_COFACTORED,
	KERNEL_BUILD_COMBS,
	KERNEL_FIRST_COMBINED, /* and then the other stages, in order */
};

enum check_status {
	CHECKS_OFF, /* not wanted, no room, not tested yet, or found faulty */
	CHECKS_UNDER_TEST, /* every chunk gets one */
	CHECKS_ON,
};

/* The combs are in device memory. */
struct gpu_verifier {
	struct comb_entry *base_comb, *key_combs;
	u32 base_window;
	u32 key_count;
	struct key_cache *keys;

	atomic_int checks; /* enum check_status */
	struct method_chooser chooser;
	struct accel_ctx *ctx; /* set by the self-test */
};

/* It lies in the staging memory, and is not uploaded. */
struct packed_chunk {
	struct verify_load load;
	u32 policy;
	size_t records_end; /* in the staging memory: the messages follow */

	/* For verifying one by one. */
	bool holds_epoch;
	unsigned int epoch;
	struct key_usage usage;

	/* For a chunk that could have a check. */
	u64 started_at; /* 0 for any other */
	struct method_decision decision;
	struct key_groups groups;
	struct combined_check check;
	struct combined_sums *sums; /* in host memory */
	bool check_is_staged, check_failed;
};

/* gpu_check.c, in the order of their use. Whether the staging memory has room for checks. */
bool gpu_check_fits(const struct staging *staging);
void gpu_check_open(struct staging *staging);
/* Decides on a check. For one, takes the staging memory that must come just before the outcomes. */
bool gpu_check_begin(struct staging *staging, const struct chunk *chunk);
void gpu_check_take_groups(struct staging *staging);
/* Once the chunk is loaded. False means that it must go one by one after all. */
bool gpu_check_launch(struct staging *staging);
/* After the submission. If the check has passed, all outcomes are final. */
bool gpu_check_conclude(struct staging *staging, struct chunk *chunk);
void gpu_check_report(struct staging *staging);

/* gpu.c */
struct verify_batch gpu_batch(const struct staging *staging);
/* Builds the combs of the keys that have been admitted. False if the GPU has failed. */
bool verify_build_gpu_combs(struct staging *staging);

/* self_test.c, and check_self_test.c */
bool verify_self_test(struct self_test *test);
bool check_self_test(struct self_test *test);

#endif
