// SPDX-License-Identifier: MIT
/* From a block's bincode batches to its entries, transactions and markers. */
#include <errno.h>

#include "lib/solana/block.h"
#include "lib/solana/entries.h"

struct cursor {
	const struct accel_piece *batch;
	size_t offset;
	size_t entry_offset; /* of the header of the current entry */
	size_t whole_transactions; /* that belong to the entries completed so far */
};

static bool keep_step(struct unpacked *room, struct cursor *cursor,
		      const struct accel_entry_step *step, size_t length)
{
	const struct accel_marker *found = accel_entry_parser_marker(room->parser);
	const struct accel_piece *batch = cursor->batch;
	const struct accel_piece wire = { batch->bytes + cursor->offset, length,
					  batch->place + cursor->offset };

	if (found) {
		struct accel_marker marker = *found;

		marker.entries_before = room->entries.count;
		marker.place = batch->place;
		return array_push(&room->markers, marker);
	}
	if (!step->tx)
		cursor->entry_offset = cursor->offset;
	else if (!array_push(&room->transactions, wire))
		return false;
	if (step->entry) {
		const struct accel_block_entry entry = {
			.num_hashes = step->entry->num_hashes,
			.hash = batch->bytes + cursor->entry_offset + sizeof(uint64_t),
			.transaction_count = room->transactions.count - cursor->whole_transactions,
			.place = batch->place + cursor->entry_offset,
		};

		cursor->whole_transactions = room->transactions.count;
		return array_push(&room->entries, entry);
	}
	return true;
}

static void refuse_batch(struct block *block, struct unpacked *room, const struct cursor *cursor,
			 enum accel_fault fault)
{
	struct subject subject =
		entry_subject(block, room->entries.count, cursor->batch->place + cursor->offset);

	room->transactions.count = cursor->whole_transactions;
	if (fault == ACCEL_FAULT_BAD_MARKER) {
		block->markers_lost = true;
		note_finding(subject, ACCEL_AUDIT_UNPROVED, ACCEL_FINDING_MARKER,
			     "a marker is malformed, or of a kind newer than this release");
	} else {
		block->markers_lost = block->entries_lost = true;
		note_finding(subject, ACCEL_AUDIT_INVALID, ACCEL_FINDING_BATCH,
			     "an entry batch cannot be decoded: %s", accel_fault_text(fault));
	}
}

/* A batch without entries is harmless before Alpenglow. Since then it withdraws the block. */
static void take_empty_batch(struct block *block, const struct unpacked *room)
{
	if (!room->markers.count || (block->is.flags & ACCEL_BLOCK_NO_END))
		return;
	block->is.flags |= ACCEL_BLOCK_NO_END;
	note_finding(block_subject(block), ACCEL_AUDIT_AUTHENTIC, ACCEL_FINDING_MARKER,
		     "the leader gave up the block");
}

static int unpack_batch(struct block *block, struct unpacked *room, const struct accel_piece *batch)
{
	struct cursor cursor = { .batch = batch, .whole_transactions = room->transactions.count };
	struct accel_entry_step step = { .batch_done = !batch->length };

	entry_parser_restart(room->parser);
	while (!step.batch_done) {
		int taken = accel_entry_parse(room->parser, batch->bytes + cursor.offset,
					      batch->length - cursor.offset, &step);

		if (taken == -EAGAIN || taken == -EBADMSG) {
			refuse_batch(block, room, &cursor, step.fault);
			return 0;
		}
		if (taken < 0 || !keep_step(room, &cursor, &step, taken))
			return -ENOMEM;
		if (step.batch_done && !cursor.offset) {
			step.batch_done =
				!marker_follows(batch->bytes + taken, batch->length - taken);
			if (step.batch_done)
				take_empty_batch(block, room);
		}
		cursor.offset += taken;
	}
	return 0;
}

int unpack_batches(struct block *block, struct unpacked *room)
{
	int error = room->parser ? 0 : accel_entry_parser_create(&room->parser);

	room->entries.count = room->transactions.count = room->markers.count = 0;
	for (size_t i = 0; i < block->is.batch_count && !error && !block->entries_lost; i++)
		error = unpack_batch(block, room, &block->is.batches[i]);
	block->is.entries = room->entries.items;
	block->is.entry_count = room->entries.count;
	block->is.transactions = room->transactions.items;
	block->is.transaction_count = room->transactions.count;
	block->is.markers = room->markers.items;
	block->is.marker_count = room->markers.count;
	return error;
}

void unpacked_free(struct unpacked *room)
{
	accel_entry_parser_destroy(room->parser);
	free(room->entries.items);
	free(room->transactions.items);
	free(room->markers.items);
}
