/* SPDX-License-Identifier: MIT */
/* What the name of an event means. */
#ifndef LIB_PROFILE_COUNTERS_EVENT_H
#define LIB_PROFILE_COUNTERS_EVENT_H

#include <accel/counters.h>
#include <uapi/kaccel.h>

#include "lib/profile/counters/usage.h"

enum family {
	FAMILY_PERF,
	FAMILY_LIBRARY,
	FAMILY_GPU,
	FAMILY_USAGE,
	FAMILY_CLOCK
};

#define ALL_GPUS (-1)
#define EVENT_OF_STAGE(stage) (KACCEL_STAT_COUNT + (stage))
#define DOMAIN_FLAGS (KACCEL_PERF_EXCLUDE_USER | KACCEL_PERF_EXCLUDE_KERNEL)

struct event {
	enum family family;
	const char *name; /* with no alias, domain or GPU number; "" for a native event */
	const char *unit;
	struct kaccel_set_add perf; /* its type, configs and domain */
	bool in_kernel_only;
	enum usage_figure usage; /* the equivalent in rusage or /proc, if any */
	unsigned int number; /* an enum kaccel_stat, an EVENT_OF_STAGE() or an enum gpu_figure */
	int gpu;
};

int event_parse(const char *text, struct event *event);

/* native.c */
int native_encode(const char *name, struct kaccel_set_add *perf);

#endif
