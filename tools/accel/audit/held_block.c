// SPDX-License-Identifier: MIT
#include "audit/held_block.h"

struct held_block *new_block(uint64_t source, uint64_t place)
{
	struct held_block *block = xcalloc(1, sizeof(*block));

	block->is =
		(struct accel_block){ .size = sizeof(block->is), .source = source, .place = place };
	return block;
}

void free_block(struct held_block *block)
{
	if (!block)
		return;
	bytes_free(&block->text);
	bytes_free(&block->entries);
	bytes_free(&block->transactions);
	bytes_free(&block->markers);
	free(block);
}

void hold_transaction(struct held_block *block, const uint8_t *wire, size_t length, uint64_t place)
{
	const struct accel_piece piece = { .length = length, .place = place };

	bytes_append(&block->text, wire, length);
	bytes_append(&block->transactions, &piece, sizeof(piece));
	block->loose_transactions++;
}

void hold_entry(struct held_block *block, uint64_t num_hashes, const uint8_t *hash, uint64_t place)
{
	const struct accel_block_entry entry = { .num_hashes = num_hashes,
						 .transaction_count = block->loose_transactions,
						 .place = place };

	bytes_append(&block->text, hash, ACCEL_HASH_SIZE);
	bytes_append(&block->entries, &entry, sizeof(entry));
	block->is.entry_count++;
	block->is.transaction_count += entry.transaction_count;
	block->ticks += !entry.transaction_count;
	block->has_long_entry |= num_hashes > 1;
	block->loose_transactions = 0;
}

void hold_marker(struct held_block *block, enum accel_marker_kind kind, uint64_t parent_slot,
		 uint64_t place)
{
	const struct accel_marker marker = { .kind = kind,
					     .parent_slot = parent_slot,
					     .entries_before = block->is.entry_count,
					     .place = place };

	bytes_append(&block->markers, &marker, sizeof(marker));
	block->is.marker_count++;
}

const struct accel_marker *find_update(const struct held_block *block)
{
	const struct accel_marker *markers = (const void *)block->markers.data;

	for (size_t i = block->is.marker_count; i--;)
		if (markers[i].kind == ACCEL_MARKER_UPDATE_PARENT)
			return &markers[i];
	return NULL;
}

uint64_t final_parent(const struct held_block *block)
{
	const struct accel_marker *update = find_update(block);

	return update ? update->parent_slot : block->is.parent_slot;
}

void seal_block(struct held_block *block)
{
	struct accel_block_entry *entries = (void *)block->entries.data;
	struct accel_piece *wires = (void *)block->transactions.data;
	const uint8_t *next = block->text.data;

	block->is.entries = entries;
	block->is.transactions = wires;
	block->is.markers = (const void *)block->markers.data;
	for (size_t i = 0; i < block->is.entry_count; i++) {
		for (size_t left = entries[i].transaction_count; left; left--, wires++) {
			wires->bytes = next;
			next += wires->length;
		}
		entries[i].hash = next;
		next += ACCEL_HASH_SIZE;
	}
}
