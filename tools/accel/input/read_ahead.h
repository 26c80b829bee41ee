/* SPDX-License-Identifier: MIT */
/* Turns parallel range requests into one stream of bytes. */
#ifndef TOOLS_ACCEL_INPUT_READ_AHEAD_H
#define TOOLS_ACCEL_INPUT_READ_AHEAD_H

#include "input/origin.h"

struct read_ahead *read_ahead_start(struct origin *origin, uint64_t begin, uint64_t end);

/* As an origin's read(). */
size_t read_ahead_take(struct read_ahead *ahead, void *buffer, size_t count, char *error);

/* Waits for the requests under way. NULL is allowed. */
void read_ahead_stop(struct read_ahead *ahead);

#endif
