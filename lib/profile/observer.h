/* SPDX-License-Identifier: MIT */
/* The engine's observer, which reports to a context's watchers and to its queues' queries. */
#ifndef LIB_PROFILE_OBSERVER_H
#define LIB_PROFILE_OBSERVER_H

#include "lib/engine/engine.h"
#include "lib/profile/watch/publisher.h"

int observer_attach(struct accel_ctx *ctx);
void observer_detach(struct accel_ctx *ctx); /* after sched_stop(), even if attaching failed */
void observer_after_fork(struct accel_ctx *ctx);

struct publisher *publisher_of(const struct accel_ctx *ctx);

#endif
