/* SPDX-License-Identifier: MIT */
/* The leader schedule that --leaders names. */
#ifndef TOOLS_ACCEL_SHREDS_LEADERS_H
#define TOOLS_ACCEL_SHREDS_LEADERS_H

#include "bytes.h"
#include "input/input.h"

#define NO_FIRST_SLOT UINT64_MAX

/* All zeros is an empty one. */
struct leaders {
	struct bytes terms; /* of consecutive slots with one leader */
};

/* Reads "[SLOT:]INPUT", or dies with the cause. */
void read_leaders(struct leaders *leaders, const char *argument);

/* Adds one file, or fails it. @first_slot is for the RPC replies, which do not state theirs. */
void add_leaders(struct leaders *leaders, struct input *input, uint64_t first_slot);

/* After the last add_leaders(). Returns false, with a @slot that has two leaders, if any has. */
bool sort_leaders(struct leaders *leaders, uint64_t *slot);

/* NULL if the schedule does not cover @slot. */
const uint8_t *leader_of(const struct leaders *leaders, uint64_t slot);

#endif
