/* SPDX-License-Identifier: MIT */
/* Seeded blocks of any era, for `accel gen` to write in some format. */
#ifndef TOOLS_ACCEL_WORKLOAD_HISTORY_H
#define TOOLS_ACCEL_WORKLOAD_HISTORY_H

#include <accel/ledger.h>

#include "workload/transaction.h"

#define LIKE_MAINNET UINT64_MAX

struct history {
	uint64_t seed;
	uint64_t first_slot, slots; /* the last is never skipped */
	bool dated; /* the slots' era shapes the blocks; otherwise they mix all that came before
		       Alpenglow */
	uint64_t transactions, spoil; /* in all */
	uint64_t skip_percent;
	uint64_t hashes_per_tick; /* or LIKE_MAINNET */
	uint64_t metadata; /* mean bytes for a transaction, or LIKE_MAINNET */
	uint8_t start[ACCEL_HASH_SIZE];
	const char *leaders; /* for shreds: the file to write the schedule to, or NULL */
};

/* Unlike a block for the auditor, it has both forms: @batches, and the entries in them. */
struct made_block {
	struct accel_block is;
	bool alpenglow;
};

/* Writes to standard output. The blocks come in order, from one thread at a time. */
struct block_writer {
	void *(*open)(const struct history *history); /* optional, as is @close */
	void (*write)(void *state, const struct made_block *block);
	void (*close)(void *state);
};

/* Names the spoiled transactions on standard error and, if dated, the hashes at the ends. */
void write_history(const struct history *history, const struct block_writer *writer);

extern const struct block_writer car_writer, shred_writer;

/* The kinds of transaction that a block in @slot holds. */
struct traffic traffic_in(const struct history *history, uint64_t slot);

/* Whether transaction @index, from 0, is to have a bad signature. */
bool is_spoiled(const struct history *history, uint64_t index);

#endif
