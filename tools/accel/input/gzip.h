/* SPDX-License-Identifier: MIT */
/* gzip through zlib, since libarchive does not test its checksum and so passes damaged files. */
#ifndef TOOLS_ACCEL_INPUT_GZIP_H
#define TOOLS_ACCEL_INPUT_GZIP_H

#include "input/origin.h"

/* @packed must outlive the result. */
struct origin *open_gzip_origin(struct input *packed);

#endif
