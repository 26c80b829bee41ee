/* SPDX-License-Identifier: MIT */
/* Python's stable ABI, as of the first version in which it has the buffer protocol. */
#ifndef NATIVE_LIMITED_API_H
#define NATIVE_LIMITED_API_H

/*
 * Formats with '#' must not be used: built with the headers of 3.13, they fail on 3.11 and 3.12.
 * PY_SSIZE_T_CLEAN is left undefined, so that they fail there whatever the headers.
 */
#define Py_LIMITED_API 0x030b0000
#include <Python.h>

/* The limited API does not bring these in. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#endif
