// SPDX-License-Identifier: MIT
#include "formats/block_items.h"

bool next_block_item(struct block_items *items, struct ledger_item *item)
{
	const struct accel_block *block = items->block;
	const struct accel_block_entry *entry;

	if (!block)
		return false;
	if (!block->entry_count || items->gap) {
		*item = (struct ledger_item){ .kind = block->entry_count ? ITEM_GAP : ITEM_ERROR,
					      .text = block->entry_count ?
							      items->gap :
							      "the block has no entries",
					      .place = block->place };
		*items = (struct block_items){ .block = block->entry_count ? block : NULL };
		return true;
	}
	entry = &block->entries[items->entry];
	if (items->of_entry++ < entry->transaction_count) {
		const struct accel_piece *wire = &block->transactions[items->transaction++];

		*item = (struct ledger_item){ .kind = ITEM_TRANSACTION,
					      .bytes = wire->bytes,
					      .length = wire->length,
					      .place = wire->place };
		return true;
	}
	*item = (struct ledger_item){ .kind = ITEM_ENTRY,
				      .bytes = entry->hash,
				      .length = ACCEL_HASH_SIZE,
				      .num_hashes = entry->num_hashes,
				      .place = entry->place };
	items->of_entry = 0;
	if (++items->entry == block->entry_count)
		items->block = NULL;
	return true;
}
