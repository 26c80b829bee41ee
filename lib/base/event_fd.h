/* SPDX-License-Identifier: MIT */
/* An eventfd that is readable while something waits. None of these is a cancellation point. */
#ifndef LIB_BASE_EVENT_FD_H
#define LIB_BASE_EVENT_FD_H

#include "lib/base/descriptor.h"

struct descriptor event_fd_create(void);

/* Both do nothing if the program has closed it. */
void event_fd_set(const struct descriptor *event);
void event_fd_clear(const struct descriptor *event);

/* In a child of fork(): replaces it by a new one that is not set, under the same number. */
void event_fd_renew(struct descriptor *event);

#endif
