/* SPDX-License-Identifier: MIT */
/*
 * How a test steers the stand-in libcuda.so.1, which exports these calls as the one symbol
 * "stand_in". Left alone it is one sound device. A call that breaks a rule of cuda.h aborts.
 */
#ifndef SELFTESTS_CUDA_DRIVER_STAND_IN_H
#define SELFTESTS_CUDA_DRIVER_STAND_IN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define STAND_IN_MAX_DEVICES 4
#define STAND_IN_L2_SIZE (128 << 10)

struct stand_in_machine {
	unsigned int devices;
	unsigned int
		multiprocessors; /* of each; 0 for 1, so that a small batch fills several chunks */
	uint64_t memory; /* of each device; 0 for no limit */
	bool is_capturing; /* some thread of the program is capturing a graph, in global mode */
	bool is_exclusive; /* the compute mode that allows one context on a device */
	bool keeps_a_descriptor; /* from cuInit() on */
	bool tolerate_misuse; /* return cuda.h's error instead of aborting */
};

enum stand_in_effect {
	STAND_IN_SOUND,
	STAND_IN_FAIL_ONCE,
	STAND_IN_FAIL_FOR_GOOD,
	STAND_IN_HANG, /* this call and all later ones block until resume() */
	STAND_IN_HANG_THEN_GARBLE, /* and what they deliver after that is wrong */
	STAND_IN_GARBLE, /* copies to the host deliver wrong bytes */
	STAND_IN_SKIP_KERNEL, /* launches of @kernel succeed and do nothing */
};

/* A fault strikes once @after matching calls have passed, and stays unless it is FAIL_ONCE. */
struct stand_in_fault {
	enum stand_in_effect effect;
	const char *call; /* the start of the name of the calls that match; NULL for all */
	unsigned int after;
	unsigned int devices; /* a bit for each whose context is hit; 0 for the whole driver */
	const char *kernel;
};

struct stand_in_device_stats {
	uint64_t memory, peak_memory;
	uint64_t launches;
	uint64_t bytes_in; /* copied from the host */
};

struct stand_in_stats {
	uint64_t calls;
	uint64_t registrations;
	uint64_t pageable_copies;
	uint64_t foreign_writes; /* copies to host memory that is not from cuMemHostAlloc() */
	unsigned int held; /* contexts retained, and objects made but not freed by name */
	unsigned int hung; /* calls blocked now */
	unsigned int peak_busy_streams; /* with work queued at one time */
	const char *struck; /* the call that the fault struck first, or NULL */
	struct stand_in_device_stats device[STAND_IN_MAX_DEVICES];
};

typedef void (*stand_in_watcher)(void *arg, const void *bytes, size_t size);

struct stand_in {
	/* Not while a context is retained. */
	void (*configure)(const struct stand_in_machine *machine);
	/* Replaces the fault before it. */
	void (*inject)(const struct stand_in_fault *fault);
	void (*resume)(void);
	/* Ends the fault and drops all that is held. No thread may be using the driver. */
	void (*reset)(void);
	struct stand_in_stats (*stats)(void);
	/* Shows @watcher each block of device or pinned memory as it is freed. NULL stops that. */
	void (*watch_frees)(stand_in_watcher watcher, void *arg);
	/* NULL past the last. */
	const char *(*kernel_name)(unsigned int index);
};

#endif
