/* SPDX-License-Identifier: MIT */
/*
 * Public structs start with their size, so that they can grow. One that is shorter than its first
 * release is refused: reading its missing members as zero would turn a mistyped size into a job of
 * no items, which succeeds.
 */
#ifndef LIB_BASE_SIZED_H
#define LIB_BASE_SIZED_H

#include <stddef.h>

#define offsetofend(type, member) (offsetof(type, member) + sizeof(__typeof__(((type *)0)->member)))

/*
 * Copies the caller's struct into ours; NULL gives all zeros. @last is the last member of its first
 * release. Returns -EINVAL for a bad size, and -E2BIG if members that we do not know are in use.
 */
#define COPY_SIZED(ours, theirs, last) \
	copy_sized(ours, sizeof(*(ours)), theirs, offsetofend(__typeof__(*(ours)), last))

/* The other way: fills as much of the caller's struct as its size allows. */
#define FILL_SIZED(theirs, ours, last) \
	fill_sized(theirs, ours, sizeof(*(ours)), offsetofend(__typeof__(*(ours)), last))

int copy_sized(void *ours, size_t size, const void *theirs, size_t min_size);
int fill_sized(void *theirs, const void *ours, size_t size, size_t min_size);

#endif
