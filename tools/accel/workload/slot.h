/* SPDX-License-Identifier: MIT */
/* The shape of a slot: how its hashes and transactions fall into entries, as on mainnet in 2026. */
#ifndef TOOLS_ACCEL_WORKLOAD_SLOT_H
#define TOOLS_ACCEL_WORKLOAD_SLOT_H

#include "bytes.h"

#define TICKS_PER_SLOT 64
#define MAINNET_HASHES_PER_TICK 62500
#define MAINNET_TRANSACTIONS_PER_SLOT 1184

struct entry_shape {
	uint64_t num_hashes;
	uint64_t transactions; /* 0 for a tick */
};

/* Appends a struct entry_shape for each entry of @slot. @hashes_per_tick is at least 2. */
void shape_slot(struct bytes *shapes, uint64_t seed, uint64_t slot, uint64_t transactions,
		uint64_t hashes_per_tick);

/* The same under Alpenglow: every entry has one hash, and the last is the only tick. */
void shape_alpenglow_block(struct bytes *shapes, uint64_t seed, uint64_t slot,
			   uint64_t transactions);

#endif
