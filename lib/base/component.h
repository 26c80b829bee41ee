/* SPDX-License-Identifier: MIT */
#ifndef LIB_BASE_COMPONENT_H
#define LIB_BASE_COMPONENT_H

#include <accel/context.h>

/* Fills in @component. It returns 0, so that a caller can end with "return component_set(...)". */
int component_set(struct accel_component *component, const char *name, bool in_use,
		  const char *format, ...) __attribute__((format(printf, 4, 5)));

#endif
