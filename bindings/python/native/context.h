/* SPDX-License-Identifier: MIT */
/* A context in a capsule, and the library's failures and warnings as Python's. */
#ifndef NATIVE_CONTEXT_H
#define NATIVE_CONTEXT_H

#include "limited_api.h"

#include <accel/context.h>

struct context {
	struct accel_ctx *ctx;
	char *warning; /* the latest that Python has not been given; exchanged atomically */
};

/* For "O&" in PyArg_ParseTuple(). */
int context_from_capsule(PyObject *capsule, void *context);

/* Releases the GIL for calls of the library. */
PyThreadState *context_enter(void);

/*
 * Takes the GIL back, and logs the library's warning. Returns -1 with an exception set if @result
 * is a negative errno, and otherwise 0.
 */
int context_leave(struct context *context, PyThreadState *thread, int result);

#endif
