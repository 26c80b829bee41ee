/* SPDX-License-Identifier: MIT */
#ifndef LIB_JOBS_VERIFY_HUGE_PAGES_H
#define LIB_JOBS_VERIFY_HUGE_PAGES_H

#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/util.h"

#define HUGE_PAGE_SIZE ((size_t)2 << 20)

/*
 * Anonymous memory for munmap() to free, or NULL. It is aligned so that all of it can be in huge
 * pages, since faults on small ones can take a quarter of a first call.
 */
static inline void *map_huge_pages(size_t size, int flags)
{
	const size_t kept = roundup(size, (size_t)getpagesize());
	char *mapped = mmap(NULL, kept + HUGE_PAGE_SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
	const size_t skipped = -(uintptr_t)mapped % HUGE_PAGE_SIZE;

	if (mapped == MAP_FAILED)
		return NULL;
	if (skipped)
		munmap(mapped, skipped);
	munmap(mapped + skipped + kept, HUGE_PAGE_SIZE - skipped);
	madvise(mapped + skipped, kept, MADV_HUGEPAGE);
	return mapped + skipped;
}

#endif
