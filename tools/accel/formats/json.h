/* SPDX-License-Identifier: MIT */
/* Finds where a value ends in a stream of JSON, by its strings and brackets alone. */
#ifndef TOOLS_ACCEL_FORMATS_JSON_H
#define TOOLS_ACCEL_FORMATS_JSON_H

#include <stdbool.h>
#include <stdint.h>

/* Where a value's end is being sought. All zeros is its start. */
struct scan {
	uint64_t depth, line;
	bool in_string, escaped;
	bool broken; /* a string ran to the end of its line */
};

/*
 * Follows a container or a string through its next bytes, which have VECTOR_SLACK after them.
 * Returns what follows its end, or NULL if @end came first.
 */
const char *find_value_end(struct scan *scan, const char *text, const char *end);

#endif
