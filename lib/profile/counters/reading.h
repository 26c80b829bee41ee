/* SPDX-License-Identifier: MIT */
#ifndef LIB_PROFILE_COUNTERS_READING_H
#define LIB_PROFILE_COUNTERS_READING_H

#include <stdint.h>

/* A running total. It was meant to count for @enabled_ns, and did for @running_ns. */
struct reading {
	uint64_t count, enabled_ns, running_ns;
};

static inline struct reading reading_plus(struct reading a, struct reading b)
{
	return (struct reading){ a.count + b.count, a.enabled_ns + b.enabled_ns,
				 a.running_ns + b.running_ns };
}

static inline struct reading reading_minus(struct reading a, struct reading b)
{
	return (struct reading){ a.count - b.count, a.enabled_ns - b.enabled_ns,
				 a.running_ns - b.running_ns };
}

#endif
