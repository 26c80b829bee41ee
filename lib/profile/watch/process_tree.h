/* SPDX-License-Identifier: MIT */
/*
 * The processes that a watch covers: all, or some with the descendants that they get from now on.
 */
#ifndef LIB_PROFILE_WATCH_PROCESS_TREE_H
#define LIB_PROFILE_WATCH_PROCESS_TREE_H

#include <stdbool.h>
#include <stddef.h>

struct process {
	int pid;
	bool belongs;
};

struct process_tree {
	int *roots; /* the caller frees it */
	size_t root_count; /* 0 for all processes */
	size_t count;
	struct process *processes; /* all on the machine, in order; the caller frees it */
};

/* It stays as it was if memory runs out. */
void process_tree_update(struct process_tree *tree);

#endif
