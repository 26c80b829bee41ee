/* SPDX-License-Identifier: MIT */
/*
 * Agave's verify_tick_hash_count(): the entries after one tick, up to and including the next, hold
 * exactly the cluster's hashes per tick, and the entries after the last tick hold fewer.
 */
#ifndef TOOLS_ACCEL_TICKS_H
#define TOOLS_ACCEL_TICKS_H

#include <accel/poh.h>

struct tick_count {
	uint64_t wanted; /* 0: any number will do */
	uint64_t hashes; /* since the last tick */
	bool complete; /* @hashes does go back to a tick, and not just to the start of the input */
	uint64_t first_tick_missing; /* hashes that had to be assumed before the input */
};

static inline uint64_t saturating_add(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

/* Returns false for a tick that breaks the rule, and then sets @found to its hashes. */
static inline bool count_entry(struct tick_count *count, const struct accel_entry *entry,
			       uint64_t *found)
{
	bool may_be_short = !count->complete;

	count->hashes = saturating_add(count->hashes, entry->num_hashes);
	if (entry->signature_count)
		return true;
	*found = count->hashes;
	count->hashes = 0;
	count->complete = true;
	if (may_be_short && *found < count->wanted) {
		count->first_tick_missing = count->wanted - *found;
		return true;
	}
	return !count->wanted || *found == count->wanted;
}

static inline bool is_over_a_tick(const struct tick_count *count, const struct accel_entry *entry)
{
	return count->wanted && entry->num_hashes > count->wanted;
}

static inline bool tick_is_overdue(const struct tick_count *count)
{
	return count->wanted && count->hashes >= count->wanted;
}

#endif
