// SPDX-License-Identifier: MIT
#include "lib/jobs/verify/workspace.h"

#include <stdlib.h>

#include "lib/jobs/verify/huge_pages.h"

/* Together they take at most this, unless there are so many threads that MIN_ITEMS each is more. */
#define TOTAL_BYTES (256U << 20)
#define MIN_ITEMS 2048
#define MAX_ITEMS 32768 /* larger checks gain under 2% */

/* Upper bounds. A check that would not fit is not made. */
#define BYTES_PER_ITEM 624
#define FIXED_BYTES (1U << 20)

bool workspaces_init(struct workspaces *all, unsigned int threads, u64 budget)
{
	const size_t share = MAX(MIN(budget, TOTAL_BYTES) / threads, FIXED_BYTES);

	all->max_items = MIN(MAX((share - FIXED_BYTES) / BYTES_PER_ITEM, MIN_ITEMS), MAX_ITEMS);
	all->size = FIXED_BYTES + (size_t)all->max_items * BYTES_PER_ITEM;
	all->count = MIN(MAX(threads, TOTAL_BYTES / all->size), budget / all->size);
	all->list = calloc(all->count + 1, sizeof(*all->list));
	return all->list;
}

void workspaces_destroy(struct workspaces *all)
{
	for (unsigned int i = 0; all->list && i < all->count; i++)
		if (all->list[i].bytes)
			munmap(all->list[i].bytes, all->size);
	free(all->list);
}

void workspaces_after_fork(struct workspaces *all)
{
	for (unsigned int i = 0; i < all->count; i++)
		all->list[i].taken = false;
}

/*
 * It starts with small pages, since a first check is small. In a virtual machine that hands free
 * memory back to its host, touching a huge page can take 2 ms, which is longer than that check.
 */
static u8 *map_workspace(size_t size)
{
	u8 *bytes = map_huge_pages(size, 0);

	if (bytes)
		madvise(bytes, MIN(size, HUGE_PAGE_SIZE), MADV_NOHUGEPAGE);
	return bytes;
}

/* The first that is free, so that no more are mapped than have been needed at once. */
struct workspace *workspace_take(struct workspaces *all)
{
	for (struct workspace *workspace = all->list; workspace < all->list + all->count;
	     workspace++) {
		if (workspace->taken || atomic_exchange(&workspace->taken, true))
			continue;
		workspace->bytes = workspace->bytes ?: map_workspace(all->size);
		if (workspace->bytes)
			return workspace;
		workspace_release(workspace);
		break;
	}
	return NULL;
}

void workspace_release(struct workspace *workspace)
{
	if (workspace)
		workspace->taken = false;
}
