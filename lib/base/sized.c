// SPDX-License-Identifier: MIT
#include "lib/base/util.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>

/* No struct will grow this large, so a larger tag is one that was never set. */
#define MAX_TAG 4096

static bool tag_is_sane(size_t tag)
{
	return tag >= sizeof(size_t) && tag <= MAX_TAG && tag % sizeof(uint32_t) == 0;
}

int copy_sized(void *ours, size_t size, const void *theirs)
{
	size_t tag;

	memset(ours, 0, size);
	if (!theirs)
		return 0;
	tag = *(const size_t *)theirs;
	if (!tag_is_sane(tag))
		return -EINVAL;
	for (size_t i = size; i < tag; i++)
		if (((const uint8_t *)theirs)[i])
			return -E2BIG;
	memcpy(ours, theirs, MIN(tag, size));
	return 0;
}

int fill_sized(void *theirs, const void *ours, size_t size)
{
	size_t tag = theirs ? *(size_t *)theirs : 0;

	if (!tag_is_sane(tag))
		return -EINVAL;
	memset(theirs, 0, tag);
	memcpy(theirs, ours, MIN(tag, size));
	*(size_t *)theirs = tag;
	return 0;
}
