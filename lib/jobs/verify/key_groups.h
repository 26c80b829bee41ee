/* SPDX-License-Identifier: MIT */
/* Makes a table of distinct keys, so that in a combined check repeated ones share a term. */
#ifndef LIB_JOBS_VERIFY_KEY_GROUPS_H
#define LIB_JOBS_VERIFY_KEY_GROUPS_H

#include "kernels/records.h"

struct key_groups {
	struct verify_key *keys; /* from index 1, so it needs room for one more than the items */
	u32 *table; /* of key_groups_table_size() */
	u32 table_bits;
	u32 count; /* of signatures */
	u32 distinct;
};

/* In bytes, for up to @items signatures. */
size_t key_groups_table_size(u32 items);

/* The two arrays must be set. */
void key_groups_begin(struct key_groups *groups, u32 items);

/*
 * Takes the signatures records[order[i]], for each i from @groups->count up to @end. They refer to
 * @keys before, and to @groups->keys afterwards.
 */
void key_groups_extend(struct key_groups *groups, struct verify_record *records,
		       const struct verify_key *keys, const u32 *order, u32 end);

#endif
