/* SPDX-License-Identifier: MIT */
#ifndef LIB_BASE_COMPONENT_H
#define LIB_BASE_COMPONENT_H

#include <accel/context.h>

/* Returns 0, for the callers that list components and end with -ENOENT. */
int component_set(struct accel_component *component, const char *name, bool in_use,
		  const char *format, ...) __attribute__((format(printf, 4, 5)));

#endif
