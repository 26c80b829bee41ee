/* SPDX-License-Identifier: MIT */
/* Memory for the CPU's combined checks. It is mapped when first needed, and kept for the next. */
#ifndef LIB_JOBS_VERIFY_WORKSPACE_H
#define LIB_JOBS_VERIFY_WORKSPACE_H

#include <stdatomic.h>

#include "kernels/base.h"

struct workspace {
	atomic_bool taken;
	u8 *bytes;
	size_t touched; /* the most of them that a check has used */
};

struct workspaces {
	u32 max_items; /* that one has room for */
	size_t size; /* of each */
	unsigned int count;
	struct workspace *list;
};

/* Plans one for each of @threads, as far as @budget bytes allow. Returns false without memory. */
bool workspaces_init(struct workspaces *all, unsigned int threads, u64 budget);
void workspaces_destroy(struct workspaces *all); /* also of a zeroed struct */
void workspaces_after_fork(struct workspaces *all);

/* NULL if all are taken, or there is no memory. */
struct workspace *workspace_take(struct workspaces *all);
void workspace_release(struct workspace *workspace); /* NULL is allowed */

#endif
