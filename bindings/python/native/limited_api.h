/* SPDX-License-Identifier: MIT */
/* Python's stable ABI, as of the first version in which it has the buffer protocol. */
#ifndef NATIVE_LIMITED_API_H
#define NATIVE_LIMITED_API_H

#define Py_LIMITED_API 0x030b0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

/* The limited API does not bring these in. */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#endif
