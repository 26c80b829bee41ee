// SPDX-License-Identifier: MIT
#include "lib/base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TAGS 64

/*
 * glibc's open() and close() are cancellation points, and some of our callers hold a lock. A raw
 * system call would hide from ThreadSanitizer that the number is free again.
 */
static void close_uncancellably(int fd)
{
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	close(fd);
	pthread_setcancelstate(cancel_state, NULL);
}

/*
 * All eventfds, epoll instances and perf events share one inode. So each open file also gets a tag,
 * kept as its F_SETSIG signal, which has no effect without O_ASYNC. A file that has one keeps it.
 */
static struct descriptor identify(int fd)
{
	static atomic_uint next_tag;
	struct stat status = { 0 };

	if (!fcntl(fd, F_GETSIG))
		fcntl(fd, F_SETSIG, 1 + next_tag++ % TAGS);
	fstat(fd, &status);
	return (struct descriptor){ fd, fcntl(fd, F_GETSIG), status.st_dev, status.st_ino };
}

struct descriptor descriptor_adopt(int fd)
{
	if (fd >= 0 && fd < STANDARD_DESCRIPTORS) {
		const int low = fd;

		fd = fcntl(low, F_DUPFD_CLOEXEC, STANDARD_DESCRIPTORS);
		fd = fd < 0 ? -EMFILE : fd;
		close_uncancellably(low);
	}
	return fd < 0 ? NO_DESCRIPTOR(fd) : identify(fd);
}

struct descriptor descriptor_from_call(long result)
{
	return descriptor_adopt(result < 0 ? -errno : (int)result);
}

int descriptor_checked(const struct descriptor *descriptor)
{
	struct stat status;

	if (descriptor->fd < 0)
		return descriptor->fd;
	if (fstat(descriptor->fd, &status) || status.st_dev != descriptor->device ||
	    status.st_ino != descriptor->inode ||
	    fcntl(descriptor->fd, F_GETSIG) != descriptor->tag)
		return -EBADF;
	return descriptor->fd;
}

void descriptor_close(struct descriptor *descriptor)
{
	if (descriptor_checked(descriptor) >= 0)
		close_uncancellably(descriptor->fd);
	descriptor->fd = -EBADF;
}

void stdio_reserve(struct stdio_placeholders *placeholders)
{
	for (placeholders->count = 0; placeholders->count < STANDARD_DESCRIPTORS;) {
		const int fd = (int)syscall(SYS_openat, AT_FDCWD, "/", O_PATH | O_CLOEXEC);

		if (fd >= STANDARD_DESCRIPTORS)
			close_uncancellably(fd);
		if (fd < 0 || fd >= STANDARD_DESCRIPTORS)
			break;
		placeholders->held[placeholders->count++] = identify(fd);
	}
}

void stdio_release(struct stdio_placeholders *placeholders)
{
	while (placeholders->count)
		descriptor_close(&placeholders->held[--placeholders->count]);
}
