/* SPDX-License-Identifier: MIT */
/* A block as the items of a ledger reader. */
#ifndef TOOLS_ACCEL_FORMATS_BLOCK_ITEMS_H
#define TOOLS_ACCEL_FORMATS_BLOCK_ITEMS_H

#include <accel/ledger.h>

#include "formats/format.h"

/* Set the first two members, and zero the rest. */
struct block_items {
	const struct accel_block *block; /* with entries, not batches; NULL once all are given */
	const char *gap; /* why it does not follow the block before, or NULL */
	size_t entry, transaction, of_entry;
};

bool next_block_item(struct block_items *items, struct ledger_item *item);

#endif
