// SPDX-License-Identifier: MIT
#include "lib/solana/anchors.h"

#include <errno.h>

static size_t count_before(const struct anchors *anchors, uint64_t slot)
{
	size_t low = 0, high = anchors->list.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (anchors->list.items[middle].slot < slot)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct anchor *anchors_find(const struct anchors *anchors, uint64_t slot)
{
	size_t at = count_before(anchors, slot);

	if (at == anchors->list.count || anchors->list.items[at].slot != slot)
		return NULL;
	return &anchors->list.items[at];
}

int anchors_add(struct anchors *anchors, uint64_t slot, const uint8_t *hash)
{
	const struct anchor *known = anchors_find(anchors, slot);
	struct anchor anchor = { .slot = slot, .skipped = !hash };
	size_t at = count_before(anchors, slot);

	if (hash)
		memcpy(anchor.hash, hash, sizeof(anchor.hash));
	if (known) {
		bool agrees = known->skipped == anchor.skipped &&
			      !memcmp(known->hash, anchor.hash, sizeof(anchor.hash));

		return agrees ? 0 : -EEXIST;
	}
	if (!array_reserve(&anchors->list, 1))
		return -ENOMEM;
	memmove(&anchors->list.items[at + 1], &anchors->list.items[at],
		(anchors->list.count++ - at) * sizeof(anchor));
	anchors->list.items[at] = anchor;
	return 0;
}
