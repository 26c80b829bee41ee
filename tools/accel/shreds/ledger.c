// SPDX-License-Identifier: MIT
#include "shreds/ledger.h"

#include <accel/ledger.h>
#include <errno.h>

#include "context.h"
#include "shreds/collection.h"
#include "shreds/slot.h"

struct reader {
	struct collection collection;
	struct accel_ctx *ctx;
	struct accel_shred_verifier *verifier;
	struct accel_entry_parser *parser;

	struct shred_slot slot;
	struct bytes room; /* for its packets */
	size_t next_message, next_batch;
	const uint8_t *next, *end; /* what is left of a batch */
	const struct accel_entry *entry; /* completed by the transaction given last */

	bool has_begun; /* an entry has been given */
	uint64_t chain_end; /* the slot whose last entry that was, or UINT64_MAX */
	char text[2 * PATH_MAX];
};

static void *open_reader(void)
{
	return xcalloc(1, sizeof(struct reader));
}

static void close_reader(void *state)
{
	struct reader *reader = state;

	clear_slot(&reader->slot);
	accel_entry_parser_destroy(reader->parser);
	accel_shred_verifier_destroy(reader->verifier);
	accel_ctx_destroy(reader->ctx);
	collection_free(&reader->collection);
	bytes_free(&reader->room);
	free(reader);
}

static bool give_text(struct ledger_item *item, int kind, const char *text)
{
	item->kind = kind;
	item->text = text;
	return true;
}

static bool give_entry(struct reader *reader, struct ledger_item *item)
{
	item->kind = ITEM_ENTRY;
	item->num_hashes = reader->entry->num_hashes;
	item->bytes = reader->entry->hash;
	reader->entry = NULL;
	reader->has_begun = true;
	return true;
}

/* The next three return false if they moved on without an item. */

static bool step_in_batch(struct reader *reader, struct ledger_item *item)
{
	const struct accel_shred_slot *slot = reader->slot.assembled;
	const struct accel_marker *marker;
	struct accel_entry_step step;
	int taken =
		accel_entry_parse(reader->parser, reader->next, reader->end - reader->next, &step);

	if (taken == -EAGAIN || taken == -EBADMSG) {
		snprintf(reader->text, sizeof(reader->text), "the batch from data shred %u: %s",
			 slot->batches[reader->next_batch - 1].first_index,
			 accel_fault_text(step.fault));
		accel_entry_parser_destroy(reader->parser);
		reader->parser = NULL;
		reader->next = NULL;
		reader->chain_end = UINT64_MAX;
		return give_text(item, ITEM_FAILURE, reader->text);
	}
	item->kind = ITEM_TRANSACTION;
	item->bytes = reader->next;
	item->length = checked(taken, "parse a batch");
	reader->entry = step.entry;
	/* Padding may follow. */
	reader->next = step.batch_done ? NULL : reader->next + taken;
	marker = accel_entry_parser_marker(reader->parser);
	if (marker && marker->kind == ACCEL_MARKER_UPDATE_PARENT)
		return give_text(item, ITEM_GAP, "the block starts again from another parent");
	return step.tx;
}

static bool start_batch(struct reader *reader, struct ledger_item *item)
{
	const struct accel_shred_slot *slot = reader->slot.assembled;
	const struct accel_shred_batch *batch = &slot->batches[reader->next_batch];
	const uint64_t before = reader->next_batch++ ? slot->slot : slot->parent;
	const bool follows = !batch->follows_gap && reader->chain_end == before;

	if (!reader->parser)
		checked(accel_entry_parser_create(&reader->parser), "parse a batch");
	reader->next = batch->bytes;
	reader->end = batch->bytes + batch->length;
	reader->chain_end =
		reader->next_batch < slot->batch_count || slot->has_end ? slot->slot : UINT64_MAX;
	return reader->has_begun && !follows &&
	       give_text(item, ITEM_GAP, "the entry before this one is not in the shreds");
}

static bool step_in_slot(struct reader *reader, struct ledger_item *item)
{
	const struct slot_message *message;

	if (reader->entry)
		return give_entry(reader, item);
	if (reader->next)
		return step_in_batch(reader, item);
	if (reader->next_message == slot_message_count(&reader->slot))
		return start_batch(reader, item);
	message = &slot_messages(&reader->slot)[reader->next_message++];
	snprintf(reader->text, sizeof(reader->text), "%s%s%s", message->path ?: "",
		 message->path ? ": " : "", message->text);
	return give_text(item, message->is_failure ? ITEM_FAILURE : ITEM_ERROR, reader->text);
}

static bool slot_has_more(const struct reader *reader)
{
	return reader->slot.assembled &&
	       (reader->entry || reader->next ||
		reader->next_message < slot_message_count(&reader->slot) ||
		reader->next_batch < reader->slot.assembled->batch_count);
}

static bool next_slot(struct reader *reader)
{
	clear_slot(&reader->slot);
	if (!reader->collection.spool ||
	    !spool_next(reader->collection.spool, &reader->slot.packets))
		return false;
	if (!reader->ctx) {
		reader->ctx = open_context("cpu", 0);
		reader->verifier = open_verifier(reader->ctx);
	}
	load_packets(&reader->slot.packets, &reader->room);
	assemble_slot(&reader->slot, reader->verifier, NULL);
	reader->next_message = reader->next_batch = 0;
	return true;
}

static bool next_item(void *state, struct input *input, struct ledger_item *item)
{
	struct reader *reader = state;

	if (input) {
		collect_shreds(&reader->collection, input);
		return false;
	}
	while (slot_has_more(reader) || next_slot(reader)) {
		*item = (struct ledger_item){ .place = reader->slot.packets.slot,
					      .place_is_slot = true };
		if (slot_has_more(reader) && step_in_slot(reader, item))
			return true;
	}
	return false;
}

const struct ledger_reader shred_ledger_reader = { open_reader, next_item, close_reader };
