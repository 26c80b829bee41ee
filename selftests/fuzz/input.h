/* SPDX-License-Identifier: MIT */
#ifndef SELFTESTS_FUZZ_INPUT_H
#define SELFTESTS_FUZZ_INPUT_H

#include "input/input.h"

/* An input of the tool that holds just these bytes, and needs no closing. */
static inline struct input input_of(const uint8_t *data, size_t size)
{
	return (struct input){ .path = (char *)"input",
			       .next = (uint8_t *)data,
			       .end = (uint8_t *)data + size,
			       .window = (uint8_t *)data,
			       .ended = true };
}

#endif
