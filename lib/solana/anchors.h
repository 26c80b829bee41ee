/* SPDX-License-Identifier: MIT */
/* What the user trusts: the blockhashes of some slots, and that others were skipped. */
#ifndef LIB_SOLANA_ANCHORS_H
#define LIB_SOLANA_ANCHORS_H

#include <accel/ledger.h>

#include "lib/base/array.h"

struct anchor {
	uint64_t slot; /* or ACCEL_SLOT_START or ACCEL_SLOT_END */
	uint8_t hash[ACCEL_HASH_SIZE];
	bool skipped; /* there is no hash */
	bool compared; /* with a block of the input */
};

struct anchors {
	ARRAY_OF(struct anchor) list; /* in the order of slots */
};

/* @hash is NULL for a skipped slot. Returns 0, -EEXIST or -ENOMEM. */
int anchors_add(struct anchors *anchors, uint64_t slot, const uint8_t *hash);

struct anchor *anchors_find(const struct anchors *anchors, uint64_t slot);

#endif
