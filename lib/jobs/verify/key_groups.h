/* SPDX-License-Identifier: MIT */
/* Numbers the distinct keys of a combined check, so that repeated ones share a term. */
#ifndef LIB_JOBS_VERIFY_KEY_GROUPS_H
#define LIB_JOBS_VERIFY_KEY_GROUPS_H

#include "kernels/records.h"

#define KEY_GROUPS_MAX_ITEMS 65535

struct key_groups {
	u32 *numbers; /* for each signature, the number of its key, from 1 */
	u32 *records; /* for each number, a record with that key; with room for one more than items
		       */
	u32 *table; /* of key_groups_table_size() */
	u32 table_bits;
	u32 count; /* of signatures */
	u32 distinct;
};

/* In bytes, for up to @items signatures. */
size_t key_groups_table_size(u32 items);

/* The three arrays must be set. */
void key_groups_begin(struct key_groups *groups, u32 items);

/* Takes the signatures records[order[i]], for each i from @groups->count up to @end. */
void key_groups_extend(struct key_groups *groups, const struct verify_record *records,
		       const u32 *order, u32 end);

#endif
