/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_COUNTERS_HARNESS_H
#define SELFTESTS_COUNTERS_HARNESS_H

#include <dlfcn.h>
#include <poll.h>

#include "selftests/counters/stand-ins/stand_ins.h"
#include "selftests/counters/work.h"
#include "selftests/support/harness.h"

#define CREATE_SET(set, ...)                                                                    \
	ASSERT_EQ(0, accel_counters_create(                                                     \
			     &(struct accel_counters_opts){ sizeof(struct accel_counters_opts), \
							    __VA_ARGS__ },                      \
			     set))

#define THRESHOLD(...) (&(struct accel_event_opts){ sizeof(struct accel_event_opts), __VA_ARGS__ })

#define GROUP(flag) (&(struct accel_event_opts){ sizeof(struct accel_event_opts), .flags = (flag) })

#define METRICS(...)                                                              \
	(&(struct accel_perf_config_opts){ sizeof(struct accel_perf_config_opts), \
					   (const char *[]){ __VA_ARGS__ },       \
					   ARRAY_SIZE(((const char *[]){ __VA_ARGS__ })), 0 })

#define EXPECT_BETWEEN(low, value, high) \
	do {                             \
		EXPECT_LE(low, value);   \
		EXPECT_GE(high, value);  \
	} while (0)

static inline struct accel_counter_info info_of(struct accel_counters *set, unsigned int index)
{
	struct accel_counter_info info = { .size = sizeof(info) };

	if (accel_counters_describe(set, index, &info))
		abort();
	return info;
}

static inline struct accel_count count_of(struct accel_counters *set, unsigned int index)
{
	struct accel_count counts[16];

	if (accel_counters_read(set, counts, ARRAY_SIZE(counts)))
		abort();
	return counts[index];
}

static inline uint64_t value_of(struct accel_counters *set, unsigned int index)
{
	return count_of(set, index).value;
}

static inline bool has_overflow(const struct accel_counters *set, int timeout_ms)
{
	return poll(&(struct pollfd){ accel_counters_fd(set), POLLIN, 0 }, 1, timeout_ms) == 1;
}

static inline struct accel_query_results results_of(struct accel_query *query)
{
	struct accel_query_results results = { .size = sizeof(results) };

	if (accel_query_get_results(query, &results, -1))
		abort();
	return results;
}

static inline int next_result(struct accel_queue *queue)
{
	struct accel_completion done;

	return accel_queue_wait(queue, &done, 1, -1) == 1 ? done.result : -ENOMSG;
}

/* Good until the next call. */
static inline const char *stand_in_path(const char *library)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/selftests/counters/stand-ins/%s",
		 (char *)must(getenv("ACCEL_BUILD")), library);
	return path;
}

/* Once it is loaded, libaccel gets it by its soname. */
static inline void *load_stand_in(const char *library)
{
	return must(dlsym(must(dlopen(stand_in_path(library), RTLD_NOW)), "control"));
}

#endif
