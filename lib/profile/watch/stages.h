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
	X(GPU_KERNEL, gpu_kernel_ns, "time for which a kernel ran on a GPU")

#define STAGE_ENUM(id, name, help) STAGE_##id,

enum stage {
	STAGES(STAGE_ENUM)
	STAGE_COUNT
};
/* clang-format on */

#define COVERAGE_SPANS 32

/*
 * The union of the spans added so far, as sorted spans that do not overlap. Only the newest are
 * kept, and any part of a new span that lies before @floor is ignored.
 */
struct coverage {
	uint64_t floor;
	unsigned int count;
	struct span {
		uint64_t begin, end;
	} spans[COVERAGE_SPANS + 1];
};

struct stages {
	struct coverage coverage[STAGE_COUNT];
};

/* Returns how much of @span was not yet covered. */
uint64_t coverage_add(struct coverage *coverage, struct span span);

/* Adds @record's span to its stages, and the time that it newly covers to @times. */
void stages_add(struct stages *stages, const struct accel_record *record,
		uint64_t times[STAGE_COUNT]);

#endif
