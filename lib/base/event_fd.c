// SPDX-License-Identifier: MIT
#include "lib/base/event_fd.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

struct descriptor event_fd_create(void)
{
	return descriptor_from_call(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
}

void event_fd_set(const struct descriptor *event)
{
	if (descriptor_checked(event) >= 0)
		syscall(SYS_write, event->fd, &(eventfd_t){ 1 }, sizeof(eventfd_t));
}

void event_fd_clear(const struct descriptor *event)
{
	if (descriptor_checked(event) >= 0)
		syscall(SYS_read, event->fd, &(eventfd_t){ 0 }, sizeof(eventfd_t));
}

void event_fd_renew(struct descriptor *event)
{
	const int number = descriptor_checked(event);
	struct descriptor fresh;

	/* Closed first, so that it works at the limit on descriptors too. */
	descriptor_close(event);
	if (number < 0)
		return;
	fresh = event_fd_create();
	if (fresh.fd < 0 || fresh.fd == number) {
		*event = fresh;
		return;
	}
	*event = descriptor_from_call(dup3(fresh.fd, number, O_CLOEXEC));
	descriptor_close(&fresh);
}
