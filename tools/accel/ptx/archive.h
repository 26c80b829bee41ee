/* SPDX-License-Identifier: MIT */
/* cuobjdump skips the members of an archive that it cannot read, and still succeeds. */
#ifndef TOOLS_ACCEL_PTX_ARCHIVE_H
#define TOOLS_ACCEL_PTX_ARCHIVE_H

#include <stdbool.h>

/*
 * Returns why some member of the archive at @path would be skipped, or NULL if none would, or if
 * it is no archive. With @allows_other_files, a member need not be an object file.
 */
const char *check_archive(int fd, const char *path, bool allows_other_files);

#endif
