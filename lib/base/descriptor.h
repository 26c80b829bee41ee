/* SPDX-License-Identifier: MIT */
/*
 * Descriptors that the library keeps in somebody else's process. The program may have closed 0 to 2
 * and still write to them. It may also close ours, as close_range() does, and reuse their numbers.
 */
#ifndef LIB_BASE_DESCRIPTOR_H
#define LIB_BASE_DESCRIPTOR_H

#include <stdbool.h>
#include <sys/types.h>

#define STANDARD_DESCRIPTORS 3

struct descriptor {
	int fd; /* if there is none, a negative errno that says why */
	/* What tells it from a later file with the same number. */
	int tag;
	dev_t device;
	ino_t inode;
};

#define NO_DESCRIPTOR(error) ((struct descriptor){ .fd = (error) })

/*
 * Takes over @fd, which may be a negative errno instead, and moves it if it is 0, 1 or 2. The
 * result's @fd is negative if that fails.
 */
struct descriptor descriptor_adopt(int fd);

/* The same for the result of a system call, which is -1 with errno set after a failure. */
struct descriptor descriptor_from_call(long result);

/*
 * Its number, if that still names our file; otherwise a negative errno. It takes two system calls.
 */
int descriptor_checked(const struct descriptor *descriptor);

/* Closes it only if it is still ours. */
void descriptor_close(struct descriptor *descriptor);

/*
 * For calls into a library that opens descriptors of its own: fills those of 0 to 2 that are
 * closed. Reading or writing a placeholder fails with EBADF, as it did before.
 */
struct stdio_placeholders {
	struct descriptor held[STANDARD_DESCRIPTORS];
	unsigned int count;
};

void stdio_reserve(struct stdio_placeholders *placeholders);
void stdio_release(struct stdio_placeholders *placeholders); /* may be called again */

#endif
