// SPDX-License-Identifier: MIT
#include "lib/base/component.h"

#include <stdarg.h>
#include <stdio.h>

int component_set(struct accel_component *component, const char *name, bool in_use,
		  const char *format, ...)
{
	va_list args;

	*component = (struct accel_component){ .size = sizeof(*component), .in_use = in_use };
	snprintf(component->name, sizeof(component->name), "%s", name);
	va_start(args, format);
	vsnprintf(component->detail, sizeof(component->detail), format, args);
	va_end(args);
	return 0;
}
