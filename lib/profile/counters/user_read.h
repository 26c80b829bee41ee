/* SPDX-License-Identifier: MIT */
/* A thread reads its own hardware counter with no system call, as <linux/perf_event.h> describes.
 */
#ifndef LIB_PROFILE_COUNTERS_USER_READ_H
#define LIB_PROFILE_COUNTERS_USER_READ_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <uapi/kaccel.h>

/* What an event must have in its config1 to be readable. */
#ifdef __aarch64__
#define USER_READ_CONFIG1 2
#else
#define USER_READ_CONFIG1 0
#endif

/* Returns false if the kernel does not allow it now. Only for the thread that the event counts. */
bool user_read(const volatile struct perf_event_mmap_page *page, struct kaccel_value *value);

#endif
