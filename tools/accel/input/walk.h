/* SPDX-License-Identifier: MIT */
/*
 * A command's arguments as one run of inputs. An argument is a file, a folder, "-" or an HTTP(S)
 * URL. Folders are read in version order (2 before 10), and whatever is packed is unpacked.
 */
#ifndef TOOLS_ACCEL_INPUT_WALK_H
#define TOOLS_ACCEL_INPUT_WALK_H

#include "input/input.h"

struct walk *walk_start(char *const *arguments, size_t count);

/*
 * Closes the previous input and returns the next, or NULL at the end. Whatever cannot be opened,
 * such as an empty folder, is an input that has failed; so check @error after reading each.
 */
struct input *walk_next(struct walk *walk);

/* From now on each file is given as its own bytes, whatever they are. */
void walk_keep_packed(struct walk *walk);

void walk_end(struct walk *walk);

/* The size of all the files together, or 0 if one has none, as a pipe or a URL among others. */
uint64_t walk_size(const struct walk *walk);

/* How much of that has been consumed. Both count packed bytes. */
uint64_t walk_offset(const struct walk *walk);

/* A copy of @argument that is safe to show: a URL loses its password and its query. */
char *public_name(const char *argument);

#endif
