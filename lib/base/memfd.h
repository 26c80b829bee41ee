/* SPDX-License-Identifier: MIT */
/* Shared memory for when the module gives none. */
#ifndef LIB_BASE_MEMFD_H
#define LIB_BASE_MEMFD_H

#include <stddef.h>

/* Returns a memfd whose length can never change, or a negative errno. Safe in a child of fork(). */
int memfd_sealed(const char *name, size_t length);

#endif
