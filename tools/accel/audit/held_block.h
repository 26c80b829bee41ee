/* SPDX-License-Identifier: MIT */
/* A block with a copy of its own bytes, for formats that are read from front to back. */
#ifndef TOOLS_ACCEL_AUDIT_HELD_BLOCK_H
#define TOOLS_ACCEL_AUDIT_HELD_BLOCK_H

#include <accel/ledger.h>

#include "bytes.h"

#define MAX_HELD_BLOCK (256U << 20)

struct held_block {
	struct accel_block is; /* its counts are kept up; its lists are set by seal_block() */
	uint8_t parent_hash[ACCEL_HASH_SIZE], blockhash[ACCEL_HASH_SIZE]; /* for @is to point to */
	uint64_t ticks;
	bool has_long_entry; /* of more than one hash, as Alpenglow has none */

	struct bytes text; /* each entry's transactions, and then its hash */
	struct bytes entries, transactions, markers;
	size_t loose_transactions; /* that wait for their entry */
};

struct held_block *new_block(uint64_t source, uint64_t place);

/* NULL is allowed. */
void free_block(struct held_block *block);

void hold_transaction(struct held_block *block, const uint8_t *wire, size_t length, uint64_t place);

/* It takes the transactions since the last entry. */
void hold_entry(struct held_block *block, uint64_t num_hashes, const uint8_t *hash, uint64_t place);

void hold_marker(struct held_block *block, enum accel_marker_kind kind, uint64_t parent_slot,
		 uint64_t place);

static inline size_t held_size(const struct held_block *block)
{
	return sizeof(*block) + block->text.length + block->entries.length +
	       block->transactions.length + block->markers.length;
}

/* Its last update-parent, or NULL. */
const struct accel_marker *find_update(const struct held_block *block);

/* The parent that the block ends up with, after any update-parent. */
uint64_t final_parent(const struct held_block *block);

/* Drops loose transactions. Nothing may be added afterwards. */
void seal_block(struct held_block *block);

/* Blocks that wait to make up a batch. All zeros is an empty one. */
struct block_queue {
	struct bytes blocks; /* of pointers */
	size_t size;
};

struct audit;

/*
 * Checks the blocks that @next gives until it returns NULL, and frees them. Unless @last, those
 * that do not fill a batch stay in @queue for the next input.
 */
void audit_stream(struct audit *audit, struct block_queue *queue, bool last,
		  struct held_block *(*next)(void *state), void *state);

#endif
