/* SPDX-License-Identifier: MIT */
/*
 * Watches the clients of the kernel module: each libaccel context on the machine that uses it.
 * A user sees their own, and with CAP_SYS_ADMIN all. A monitor is for one thread at a time.
 *
 * This is a library of its own, libaccel-monitor, so that libaccel does not need libnl.
 */
#ifndef ACCEL_MONITOR_H
#define ACCEL_MONITOR_H

#include <accel/client.h>

struct accel_monitor;

/* Returns -ENODEV if the module is not loaded. */
ACCEL_API ACCEL_MUST_CHECK int accel_monitor_open(struct accel_monitor **monitor);

/* NULL is allowed. */
ACCEL_API void accel_monitor_close(struct accel_monitor *monitor);

/* Calls @fn for each client there is. */
ACCEL_API int accel_monitor_list(struct accel_monitor *monitor, accel_client_fn fn, void *arg);

/*
 * Starts announcements, and returns a descriptor that is readable while any wait. Do not read or
 * close it. To miss no client, watch first and then list.
 */
ACCEL_API int accel_monitor_watch(struct accel_monitor *monitor);

/*
 * Calls @fn for each announcement that waits, without blocking. Returns -ENOBUFS once if some were
 * lost because too many waited.
 */
ACCEL_API int accel_monitor_dispatch(struct accel_monitor *monitor, accel_client_fn fn, void *arg);

#endif
