/* SPDX-License-Identifier: MIT */
/* Contexts for tests, and what this machine and this build can run. */
#ifndef SELFTESTS_SUPPORT_RIG_H
#define SELFTESTS_SUPPORT_RIG_H

#include <accel/accel.h>
#include <unistd.h>

#include "selftests/cuda-driver/stand_in.h"

#ifdef ACCEL_TEST_BUILD
#define SANITIZED true
#else
#define SANITIZED false
#endif

/* No test has a time limit of its own: one that waits in vain is ended by the harness. */
#define WAIT_UNTIL(condition) \
	while (!(condition))  \
	usleep(1000)

/* The back ends that each run one set of kernels. */
#define ENGINES 4
extern const char *const engines[ENGINES];

/* A number from the environment. */
uint64_t setting(const char *name, uint64_t otherwise);

/* The path of a library of the same build as this program, until the next call. */
const char *built_library(const char *name);

/* NULL unless the runner has put the stand-in driver in the library's way. */
const struct stand_in *find_stand_in(void);

/* The reason to skip the back end's tests, or NULL. */
const char *why_not_runnable(const char *backend);

/* The back end runs on emulated instructions, or under a sanitizer. */
bool is_slow(const char *backend);

/* So many signatures take a GPU's kernels for large batches. 0 for a back end with no GPU. */
size_t large_gpu_batch(const char *backend);

/*
 * accel_ctx_create() with the size filled in and the log counted. Unless @opts says otherwise, no
 * load on the machine makes a GPU miss its deadline, and there is little room for known keys.
 */
int open_context(struct accel_ctx_opts opts, struct accel_ctx **ctx);

/* The lines logged at @level by all contexts. Errors and warnings are printed too. */
unsigned int logged(enum accel_log_level level);
void silence_log(void);

uint64_t counter(const struct accel_ctx *ctx, const char *name);

bool is_readable(const struct accel_queue *queue, int timeout_ms);

/* The entries of a folder such as /proc/self/fd. */
unsigned int count_entries(const char *folder);

#endif
