/* SPDX-License-Identifier: MIT */
/*
 * The blocks of one call of accel_audit_blocks(). They are gathered into one PoH job and one
 * verification job, and judged when those are done. A group is used again, for its memory.
 */
#ifndef LIB_SOLANA_BLOCK_GROUP_H
#define LIB_SOLANA_BLOCK_GROUP_H

#include <accel/queue.h>

#include "lib/solana/block.h"
#include "lib/solana/id_set.h"
#include "lib/solana/ranges.h"

/* An item of the PoH job. One that is not @checked only supplies the hash before the next. */
struct link_note {
	uint64_t place;
	size_t signatures_at; /* in the group's @signatures */
	bool checked;
};

/* An item of the verification job. */
struct signature_note {
	uint64_t place;
	uint32_t entry, transaction, signer;
};

/* What is left to do for a block once the jobs are done. Only @block's numbers are still valid. */
struct gathered {
	struct block block;
	struct era era;
	size_t finding_count; /* made before the jobs */
	size_t first_link, link_count, first_sig, sig_count;
	uint64_t first_entry_hashes, first_entry_signatures;
	bool started; /* the link before @first_link has the parent's hash */
};

struct block_group {
	struct accel_queue *queue;
	struct unpacked unpacked;
	struct id_set ids;
	ARRAY_OF(struct gathered) blocks;
	ARRAY_OF(struct accel_entry) links;
	ARRAY_OF(struct link_note) link_notes;
	ARRAY_OF(struct accel_sig) sigs;
	ARRAY_OF(struct signature_note) sig_notes;
	ARRAY_OF(uint8_t) signatures; /* of each entry, back to back */
	ARRAY_OF(uint8_t) reasons; /* of the links, then of the signatures */
	struct findings early;
	struct ranges ranges; /* the result */
};

int group_create(struct accel_ctx *ctx, const struct accel_auditor_opts *opts,
		 struct block_group **group);
void group_destroy(struct block_group *group);

/* Judges all that needs no hashing. @anchors must not change meanwhile. Returns 0 or -ENOMEM. */
int group_gather(struct block_group *group, const struct accel_block *block,
		 const struct anchors *anchors);

/* Submits the jobs, with tag 0. Whatever it returns, group_wait() must follow. */
int group_submit(struct block_group *group);
int group_wait(struct block_group *group);

/* Adds the blocks to the group's @ranges, and forgets them. */
void group_judge(struct block_group *group, struct anchors *anchors);

#endif
