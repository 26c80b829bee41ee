/* SPDX-License-Identifier: MIT */
/* Signed transactions with the sizes and signers of mainnet's, and random contents. */
#ifndef TOOLS_ACCEL_WORKLOAD_TRANSACTION_H
#define TOOLS_ACCEL_WORKLOAD_TRANSACTION_H

#include <accel/accel.h>

#include "bytes.h"

/* What all the transactions of a seed share. */
struct mint {
	uint64_t seed;
	struct accel_ctx *ctx;
	struct accel_keys *voters;
};

struct mint open_mint(uint64_t seed);
void close_mint(struct mint *mint);

/* What an era's transactions may be. */
struct traffic {
	enum accel_tx_version newest_version;
	bool votes;
};

struct transaction {
	size_t start, length; /* in the wires */
	struct accel_tx view;
};

/*
 * Makes @count transactions from number @first, back to back in the empty @wires, and returns an
 * array of them, to be freed. Any number of threads may do so at once.
 */
struct transaction *mint_transactions(const struct mint *mint, struct traffic traffic,
				      uint64_t first, size_t count, struct bytes *wires);

#endif
