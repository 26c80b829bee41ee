/* SPDX-License-Identifier: MIT */
#ifndef LIB_CONTEXT_CONTEXT_H
#define LIB_CONTEXT_CONTEXT_H

#include "lib/engine/engine.h"

extern const struct job_types job_types;

/* fork.c keeps a list of the contexts, so that a child of fork() can repair them. */
int fork_register(struct accel_ctx *ctx);
void fork_unregister(struct accel_ctx *ctx);

#endif
