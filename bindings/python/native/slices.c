// SPDX-License-Identifier: MIT
#include "slices.h"

/*
 * Items in a slice, for each thread. A slice grows while it takes under half of MAX_SLICE_NS. The
 * least suits the combined check, and the most bounds the wait when cheap items give way to dear.
 */
#define MIN_ITEMS 8192
#define FIRST_ITEMS 32768
#define MAX_ITEMS 131072
#define MAX_SLICE_NS 400000000

/* Hashing this much costs about as much as the rest of a signature. */
#define BYTES_PER_ITEM 2048

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* Long items end a slice early, but not before each thread has one. */
static void fill_slice(struct slice *slice, const struct column *column, size_t budget,
		       size_t threads)
{
	const size_t left = column->count - slice->first;
	/* The slices that remain are made equal, so that none is too short to be efficient. */
	const size_t slices = (left + budget - 1) / budget, wanted = (left + slices - 1) / slices;
	size_t bytes = 0;

	for (slice->count = 0; slice->count < wanted;) {
		const size_t end = Py_MIN(slice->count + COLUMN_BLOCK, wanted);

		column_read(column, slice->first + slice->count, end - slice->count,
			    slice->items + slice->count);
		while (slice->count < end) {
			bytes += slice->items[slice->count++].length;
			if (bytes > budget * BYTES_PER_ITEM && slice->count >= threads)
				return;
		}
	}
}

Py_ssize_t run_in_slices(struct context *context, const struct column *column, slice_fn run,
			 void *arg)
{
	const size_t threads = accel_ctx_threads(context->ctx);
	const size_t capacity = Py_MIN(column->count, MAX_ITEMS * threads);
	struct slice slice = { .items = PyMem_Malloc(capacity * sizeof(*slice.items)) };
	size_t per_thread = FIRST_ITEMS;
	Py_ssize_t total = 0;

	if (!slice.items) {
		PyErr_NoMemory();
		return -1;
	}
	for (; slice.first < column->count; slice.first += slice.count) {
		PyThreadState *thread = context_enter();
		int64_t elapsed = -now_ns();
		int result;

		fill_slice(&slice, column, per_thread * threads, threads);
		result = run(context->ctx, &slice, arg);
		elapsed += now_ns();
		if (context_leave(context, thread, result) || PyErr_CheckSignals()) {
			total = -1;
			break;
		}
		total += result;
		if (elapsed < MAX_SLICE_NS / 2)
			per_thread = Py_MIN(2 * per_thread, MAX_ITEMS);
		else if (elapsed > MAX_SLICE_NS)
			per_thread = Py_MAX(per_thread / 2, MIN_ITEMS);
	}
	PyMem_Free(slice.items);
	return total;
}
