/* SPDX-License-Identifier: MIT */
/* Shared memory for when the module gives none. */
#ifndef LIB_BASE_MEMFD_H
#define LIB_BASE_MEMFD_H

#include <stddef.h>

#include "lib/base/descriptor.h"

/* A memfd whose length can never change. Safe in a child of fork(). */
struct descriptor memfd_sealed(const char *name, size_t length);

#endif
