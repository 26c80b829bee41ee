/* SPDX-License-Identifier: MIT */
/* Comments of the form "accel-ptx: ignore CLASS, ...", in the PTX or in the source that .loc names.
 */
#ifndef TOOLS_ACCEL_PTX_SUPPRESS_H
#define TOOLS_ACCEL_PTX_SUPPRESS_H

#include <accel/ptx.h>

#include "module.h"

/* The comments of each file that was looked at. All zeros is an empty one. */
struct suppressions {
	void *files; /* a tree for tsearch() */
};

bool is_suppressed(struct suppressions *suppressions, const struct ptx_module *module,
		   const struct accel_ptx_bug *bug);

/* Must be called before another module is checked. */
void clear_suppressions(struct suppressions *suppressions);

/* The bit of the class whose name is the first @length bytes of @name, or 0. */
uint64_t ptx_class_bit(const char *name, size_t length);

#endif
