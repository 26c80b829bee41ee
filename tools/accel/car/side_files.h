/* SPDX-License-Identifier: MIT */
/* The files that Old Faithful publishes beside an epoch's CAR, which hold no ledger data. */
#ifndef TOOLS_ACCEL_CAR_SIDE_FILES_H
#define TOOLS_ACCEL_CAR_SIDE_FILES_H

#include "input/input.h"

#define CID_SUFFIX ".cid"

/*
 * Returns what @input is, such as "an index", if both its name and its content are those of a side
 * file; or else NULL. It consumes nothing, and leaves all of a text waiting.
 */
const char *recognise_side_file(struct input *input);

bool has_side_file_name(const char *path);

/* The last part of the path of a file, or of a member of an archive. */
const char *file_name(const char *path);

#endif
