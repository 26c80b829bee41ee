// SPDX-License-Identifier: MIT
#include "lib/base/sized.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

/* No struct will grow this large, so a larger tag is one that was never set. */
#define MAX_TAG 4096

static bool tag_is_sane(size_t tag, size_t min_size)
{
	return tag >= min_size && tag <= MAX_TAG && tag % sizeof(uint32_t) == 0;
}

int copy_sized(void *ours, size_t size, const void *theirs, size_t min_size)
{
	size_t tag;

	memset(ours, 0, size);
	if (!theirs)
		return 0;
	tag = *(const size_t *)theirs;
	if (!tag_is_sane(tag, min_size))
		return -EINVAL;
	for (size_t i = size; i < tag; i++)
		if (((const uint8_t *)theirs)[i])
			return -E2BIG;
	memcpy(ours, theirs, MIN(tag, size));
	return 0;
}

int fill_sized(void *theirs, const void *ours, size_t size, size_t min_size)
{
	size_t tag = theirs ? *(size_t *)theirs : 0;

	if (!theirs || !tag_is_sane(tag, min_size))
		return -EINVAL;
	memset(theirs, 0, tag);
	memcpy(theirs, ours, MIN(tag, size));
	*(size_t *)theirs = tag;
	return 0;
}
