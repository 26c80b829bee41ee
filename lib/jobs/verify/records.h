/* SPDX-License-Identifier: MIT */
/* From a chunk's items to the kernels' records, and from their outcomes back to verdicts. */
#ifndef LIB_JOBS_VERIFY_RECORDS_H
#define LIB_JOBS_VERIFY_RECORDS_H

#include "lib/jobs/verify/job.h"
#include "lib/jobs/verify/key_cache.h"
#include "lib/jobs/verify/key_groups.h"

/*
 * Consecutive items of a chunk, with a record and an outcome for each. @order lists the records
 * that are to be verified: those with new keys from its start, and those with known keys back from
 * its end.
 */
struct verify_load {
	struct verify_record *records;
	u32 *order;
	u8 *outcomes;
	struct verify_key *keys;
	u64 *key_hashes; /* of the new keys */
	u32 room; /* in each of the five; at most MAX_VERIFY_RECORDS */

	/*
	 * Either each record's key is looked up in @cache; or all are taken as new, and @keys is
	 * the table of @groups.
	 */
	struct key_cache *cache;
	struct key_groups *groups;

	/* For a GPU; without it, records point to the caller's messages. */
	struct staging *staging;

	u32 first_piece, first_item; /* where it starts in the chunk */
	u32 count, new_count, known_count;
	u64 bytes, longest; /* of the messages */
};

/*
 * Loads the items that follow each piece's @done_end, and advances that, until the load has @count
 * items, the chunk ends, or the staging memory is full.
 */
void verify_load(struct verify_load *load, struct chunk *chunk, u32 count);

/* For a load that was made with @groups: blanks its outcomes, and looks its keys up after all. */
void verify_load_look_up(struct verify_load *load, struct key_cache *cache);

/* For the key cache, once the outcomes are there. Call it before verify_load_treat_as_new(). */
struct key_usage verify_load_key_usage(const struct verify_load *load);

/* Moves @count of the known keys to the end of the list of new ones. */
void verify_load_treat_as_new(struct verify_load *load, u32 count);

/* Writes the verdicts, and counts the items as @side_items. */
void verify_commit(const struct verify_load *load, struct chunk *chunk,
		   enum kaccel_stat side_items);

#endif
