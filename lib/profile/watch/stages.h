/* SPDX-License-Identifier: MIT */
/* Turns spans of work, which overlap and arrive out of order, into wall-clock time for each stage.
 */
#ifndef LIB_PROFILE_WATCH_STAGES_H
#define LIB_PROFILE_WATCH_STAGES_H

#include <accel/watch.h>

/* clang-format off */
#define STAGES(X) \
	X(BUSY, busy_ns, "time for which any job was in flight") \
	X(QUEUE_WAIT, queue_wait_ns, "time for which a job waited for a thread") \
	X(STAGING, staging_ns, "time for which the CPU packed or unpacked for a GPU") \
	X(TRANSFER, transfer_ns, "time for which the bus moved data to or from a GPU") \
	X(KERNEL, kernel_ns, "time for which a kernel ran, on the CPU or a GPU") \
	X(CPU_KERNEL, cpu_kernel_ns, "time for which a kernel ran on the CPU") \
	X(GPU_KERNEL, gpu_kernel_ns, "time for which a kernel ran on a GPU") \
	X(WORKING, working_ns, "time for which any kernel, staging or transfer ran")

#define STAGE_ENUM(id, name, help) STAGE_##id,

enum stage {
	STAGES(STAGE_ENUM)
	STAGE_COUNT
};
/* clang-format on */

struct span {
	uint64_t begin, end;
};

/* Time that was spent in some of libaccel's stages, or in one of a program's. */
struct stage_span {
	struct span span;
	uint32_t stages; /* a bit for each enum stage; 0 for a program's stage */
	char name[ACCEL_MAX_STAGE_NAME + 1]; /* of a program's stage */
};

/*
 * The time of @record that counts, which is at most @ran_ns. For work on the CPU that is the
 * thread's CPU time, so that a thread that was stopped or preempted does not seem to have worked.
 */
struct stage_span stage_span_of(const struct accel_record *record, uint64_t ran_ns);

/* Whether it is not empty, and has only the characters that a program's stage may have. */
bool stage_name_is_valid(const char *name);

/*
 * The union of the spans added so far, as an array of sorted spans that do not overlap. When that
 * is full the older half is dropped, and any part of a new span before @floor is ignored.
 */
struct coverage {
	uint64_t floor;
	unsigned int count;
};

/* Returns how much of @span was not yet covered. The array @spans has room for @room. */
uint64_t coverage_add(struct coverage *coverage, struct span *spans, unsigned int room,
		      struct span span);

#define STAGE_SPANS 64

struct stages {
	struct coverage coverage[STAGE_COUNT];
	struct span spans[STAGE_COUNT][STAGE_SPANS];
};

/* Adds @span to its stages, and the time that it newly covers to @times. */
void stages_add(struct stages *stages, const struct stage_span *span, uint64_t times[STAGE_COUNT]);

#endif
