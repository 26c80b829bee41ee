// SPDX-License-Identifier: MIT
/*
 * Cuts files of entry batches, which are one stream, into blocks. Before Alpenglow they name no
 * slot, so each 64 ticks make a block, and blocks are counted from 1. Since then a header names the
 * parent, and a block learns its own slot from the header after it.
 */
#include "formats/entries.h"

#include <inttypes.h>

#include "audit/held_block.h"
#include "audit/lanes.h"

struct entry_stream {
	void *reader;
	struct input *input; /* NULL after the last */
	bool input_ended;
	uint64_t source;
	struct block_queue queue;
	struct held_block *open; /* being read */
	struct held_block *closed; /* waits for its child to name it */
	uint64_t counted; /* once a block has had no header, all are counted */
};

static struct entry_stream the_stream;

static bool has_header(const struct held_block *block)
{
	const struct accel_marker *first = (const void *)block->markers.data;

	return block->is.marker_count && first->kind == ACCEL_MARKER_HEADER;
}

static void count_block(struct entry_stream *stream, struct held_block *block)
{
	struct accel_marker *markers = (void *)block->markers.data;

	block->is.parent_slot = stream->counted++;
	block->is.slot = stream->counted;
	block->is.flags |= ACCEL_BLOCK_UNNUMBERED;
	for (size_t i = 0; i < block->is.marker_count; i++)
		markers[i].parent_slot = block->is.parent_slot;
}

/* Returns the closed block, if any. @child is NULL if none follows. */
static struct held_block *name_closed(struct entry_stream *stream, const struct held_block *child)
{
	struct held_block *block = stream->closed;

	stream->closed = NULL;
	if (!block)
		return NULL;
	if (stream->counted || !has_header(block)) {
		count_block(stream, block);
	} else if (child && has_header(child) && final_parent(child) > final_parent(block)) {
		block->is.slot = final_parent(child);
	} else {
		block->is.slot = MIN(final_parent(block), ACCEL_MAX_SLOT) + 1;
		block->is.flags |= ACCEL_BLOCK_SLOT_GUESSED;
	}
	return block;
}

static struct held_block *close_open(struct entry_stream *stream)
{
	struct held_block *named = stream->open ? name_closed(stream, stream->open) : NULL;

	if (stream->open)
		stream->closed = stream->open;
	stream->open = NULL;
	return named;
}

static bool is_complete(const struct held_block *block)
{
	if (block->is.marker_count)
		return false;
	return block->ticks == (block->has_long_entry ? ACCEL_TICKS_PER_SLOT : 1);
}

/* Returns a block that the item has brought to be named, or NULL. */
static struct held_block *take_item(struct entry_stream *stream, const struct ledger_item *item,
				    const struct accel_marker *marker)
{
	const bool is_header = marker && marker->kind == ACCEL_MARKER_HEADER;
	struct held_block *named = NULL;
	uint64_t place;

	if (stream->open && (is_header || is_complete(stream->open)))
		named = close_open(stream);
	if (!stream->open)
		stream->open = new_block(stream->source, item->place);
	/* A block is named by one file, so what it has from the next has no place. */
	place = stream->open->is.source == stream->source ? item->place : ACCEL_NO_INDEX;
	if (is_header)
		stream->open->is.parent_slot = marker->parent_slot;
	if (marker)
		hold_marker(stream->open, marker->kind, marker->parent_slot, place);
	else if (item->kind == ITEM_TRANSACTION)
		hold_transaction(stream->open, item->bytes, item->length, place);
	else
		hold_entry(stream->open, item->num_hashes, item->bytes, place);
	if (held_size(stream->open) > MAX_HELD_BLOCK)
		input_fail(stream->input, "byte %" PRIu64 ": a block is over the limit of %u MiB",
			   item->place, MAX_HELD_BLOCK >> 20);
	return named;
}

static struct held_block *next_block(void *state)
{
	struct entry_stream *stream = state;
	const struct accel_marker *marker;
	struct held_block *named = NULL;
	struct ledger_item item;

	if (!stream->input)
		return close_open(stream) ?: name_closed(stream, NULL);
	while (!named && !stream->input_ended) {
		stream->input_ended =
			!read_entry_item(stream->reader, stream->input, &item, &marker);
		if (!stream->input_ended)
			named = take_item(stream, &item, marker);
	}
	if (named || !*stream->input->error || !stream->open)
		return named;
	if (!is_complete(stream->open))
		stream->open->is.flags |= ACCEL_BLOCK_NO_END;
	return close_open(stream);
}

void audit_entries(struct audit *audit, struct input *input)
{
	struct entry_stream *stream = &the_stream;

	stream->reader = stream->reader ?: entries_format.ledger->open();
	stream->input = input;
	stream->input_ended = false;
	stream->source = audit_source(audit, input->path);
	audit_stream(audit, &stream->queue, false, next_block, stream);
}

void drain_entries(struct audit *audit)
{
	struct entry_stream *stream = &the_stream;

	if (!stream->reader)
		return;
	stream->input = NULL;
	audit_stream(audit, &stream->queue, true, next_block, stream);
	entries_format.ledger->close(stream->reader);
	*stream = (struct entry_stream){ .reader = NULL };
}
