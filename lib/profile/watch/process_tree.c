// SPDX-License-Identifier: MIT
#include "lib/profile/watch/process_tree.h"

#include <stdlib.h>

#include "lib/base/array.h"
#include "lib/base/proc.h"

static int by_pid(const void *a, const void *b)
{
	return ((const struct process *)a)->pid - ((const struct process *)b)->pid;
}

static const struct process *find(const struct process_tree *tree, int pid)
{
	return tree->count ? bsearch(&(struct process){ .pid = pid }, tree->processes, tree->count,
				     sizeof(struct process), by_pid) :
			     NULL;
}

static bool is_root(const struct process_tree *tree, int pid)
{
	for (size_t i = 0; i < tree->root_count; i++)
		if (tree->roots[i] == pid)
			return true;
	return false;
}

/* Only a process that is new has its parent looked up. /proc lists them in order. */
static bool belongs(const struct process_tree *old, const struct process_tree *new, int pid)
{
	const struct process *known = find(old, pid);
	uint64_t stat[STAT_FIELDS];

	if (!old->root_count || !old->count)
		return !old->root_count || is_root(old, pid);
	if (!known && proc_read_stat(pid, false, stat))
		known = find(old, (int)stat[STAT_PPID]) ?: find(new, (int)stat[STAT_PPID]);
	return known && known->belongs;
}

static bool list_processes(const struct process_tree *old, struct process_tree *new, DIR *proc)
{
	size_t room = 0;

	for (int pid; (pid = proc_next_number(proc)) >= 0; new->count++) {
		if (new->count == room &&
		    !array_grow(&new->processes, &room, room + 1, sizeof(*new->processes)))
			return false;
		new->processes[new->count] = (struct process){ pid, belongs(old, new, pid) };
	}
	return true;
}

void process_tree_update(struct process_tree *tree)
{
	struct process_tree new = { .roots = tree->roots, .root_count = tree->root_count };
	DIR *proc = opendir("/proc");

	if (!proc)
		return;
	if (list_processes(tree, &new, proc)) {
		free(tree->processes);
		*tree = new;
	} else {
		free(new.processes);
	}
	closedir(proc);
}
