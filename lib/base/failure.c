// SPDX-License-Identifier: MIT
#include "lib/base/failure.h"

#include <stdarg.h>
#include <stdio.h>

bool fail(struct failure *failure, int error, const char *format, ...)
{
	va_list args;

	if (!failure->error) {
		failure->error = error;
		va_start(args, format);
		vsnprintf(failure->text, sizeof(failure->text), format, args);
		va_end(args);
	}
	return false;
}
