/* SPDX-License-Identifier: MIT */
#ifndef LIB_BASE_FAILURE_H
#define LIB_BASE_FAILURE_H

#include <stdbool.h>

/* The first thing that went wrong in a run of calls: a negative errno, and the cause in words. */
struct failure {
	int error;
	char text[252];
};

/* Does nothing to a failure that is set already. Returns false. */
bool fail(struct failure *failure, int error, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#endif
