/* SPDX-License-Identifier: MIT */
/* Compressed files and archives. A compressed file is an archive of one. */
#ifndef TOOLS_ACCEL_INPUT_UNPACK_H
#define TOOLS_ACCEL_INPUT_UNPACK_H

#include "input/input.h"

/* Returns NULL, having consumed nothing, unless @packed is one. @packed must outlive it. */
struct unpacker *unpacker_open(struct input *packed);

/*
 * Opens the next file as @member, which must be closed before the next call. Damage to the archive
 * is one more member, which has failed. Returns false at the end.
 */
bool unpack_next(struct unpacker *unpacker, struct input *member);

void unpacker_close(struct unpacker *unpacker);

#endif
