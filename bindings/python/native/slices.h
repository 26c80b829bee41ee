/* SPDX-License-Identifier: MIT */
/* A long call is cut into jobs, and Python's signal handlers run between them. */
#ifndef NATIVE_SLICES_H
#define NATIVE_SLICES_H

#include "column.h"
#include "context.h"

struct slice {
	size_t first, count;
	struct accel_tx_bytes *items; /* those of the column that was cut */
};

/* Runs without the GIL. Returns what the library's call does. */
typedef int (*slice_fn)(struct accel_ctx *ctx, const struct slice *slice, void *arg);

/*
 * Cuts by the number and length of @column's items. Returns the sum of @run's results, or -1 with
 * an exception set.
 */
Py_ssize_t run_in_slices(struct context *context, const struct column *column, slice_fn run,
			 void *arg);

#endif
