/* SPDX-License-Identifier: MIT */
/* One block under audit, and the rules that can be judged without hashing. */
#ifndef LIB_SOLANA_BLOCK_H
#define LIB_SOLANA_BLOCK_H

#include "lib/solana/anchors.h"
#include "lib/solana/findings.h"

#define BLOCK_PARTIAL (ACCEL_BLOCK_NO_START | ACCEL_BLOCK_NO_END)

struct block {
	/* The caller's, in the form with entries. The rules narrow it to what counts as history. */
	struct accel_block is;
	uint32_t cluster;
	struct findings *findings;
	struct accel_audit_counts counts;
	bool markers_lost; /* one could not be read, so their order says nothing */
	bool entries_lost; /* as above, and the block has already been found invalid */
	bool alpenglow;
	uint32_t hashes_per_tick;
};

static inline struct subject block_subject(struct block *block)
{
	struct subject subject = slot_subject(block->findings, &block->counts, block->is.slot);

	subject.source = block->is.source;
	subject.place = block->is.place;
	return subject;
}

/* Entries are numbered as the caller gave them, void ones included. */
static inline struct subject entry_subject(struct block *block, size_t index, uint64_t place)
{
	struct subject subject = block_subject(block);

	subject.entry = block->counts.void_entries + index;
	subject.place = place;
	return subject;
}

/* Whether mainnet's slot numbers may have a bearing on the block. */
static inline bool may_be_mainnet(const struct block *block)
{
	return block->cluster != ACCEL_CLUSTER_OTHER && !(block->is.flags & ACCEL_BLOCK_UNNUMBERED);
}

/* Room for one block's batches in the form with entries. */
struct unpacked {
	struct accel_entry_parser *parser;
	ARRAY_OF(struct accel_block_entry) entries;
	ARRAY_OF(struct accel_piece) transactions;
	ARRAY_OF(struct accel_marker) markers;
};

/* Points @block into @room, until the next call. Returns 0 or -ENOMEM. */
int unpack_batches(struct block *block, struct unpacked *room);
void unpacked_free(struct unpacked *room);

/* Checks their order, and carries out an update-parent. */
void check_markers(struct block *block);

/* Checks the parent's number and the ticks, and sets the block's era. */
void check_slot(struct block *block, const struct anchors *anchors);

/* How the era of a block treats transactions. */
struct era {
	struct accel_slot_rules rules;
	bool may_be_lax; /* when validators stopped being so is only an estimate */
	enum accel_verdict breach; /* of a rule that came with a feature gate */
};

struct era era_of(const struct block *block);

/*
 * Parses a transaction and judges its form. Returns whether its signatures are to be verified.
 * @tx->signatures is NULL if they could not be found.
 */
bool check_form(const struct era *era, const struct accel_piece *wire, struct accel_tx *tx,
		struct subject *subject);

/* Judges a signature that strict verification refused, for @reason. */
void refuse_signature(const struct era *era, struct subject subject, const uint8_t *signature,
		      unsigned int index, enum accel_reason reason);

#endif
