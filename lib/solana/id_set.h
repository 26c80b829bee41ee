/* SPDX-License-Identifier: MIT */
/* Finds the transactions of a block that have the id of an earlier one. */
#ifndef LIB_SOLANA_ID_SET_H
#define LIB_SOLANA_ID_SET_H

#include <accel/ledger.h>

#include "lib/base/array.h"

struct seen_id {
	const uint8_t *id;
	uint32_t hash, index;
};

/* All zeros is ready for use. */
struct id_set {
	ARRAY_OF(struct seen_id) table;
	uint64_t key[ACCEL_SIGNATURE_SIZE / sizeof(uint64_t)];
};

/* Empties the set and makes room for @count ids, or returns false. */
bool id_set_reset(struct id_set *set, size_t count);

/* Returns the index that @id was first added with. The set keeps the pointer. */
uint32_t id_set_add(struct id_set *set, const uint8_t *id, uint32_t index);

#endif
