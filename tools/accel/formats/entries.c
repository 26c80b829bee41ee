// SPDX-License-Identifier: MIT
/* Files of bincode entry batches. */
#include "formats/entries.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "context.h"

struct entry_reader {
	struct accel_entry_parser *parser;
	struct accel_entry_step step;
	uint64_t entries; /* of this file so far */
	uint64_t entry_offset;
	bool entry_waits; /* the step's transaction has been given, and its entry has not */
};

/* A batch starts with a 64-bit count, whose upper half is zero. No text does. */
static bool recognise_entries(struct input *input)
{
	return input_peek(input, 8) >= 8 && memcmp(input->next + 4, "\0\0\0\0", 4) == 0;
}

static void *open_entries(void)
{
	return xcalloc(1, sizeof(struct entry_reader));
}

static void end_file(struct entry_reader *reader)
{
	accel_entry_parser_destroy(reader->parser);
	*reader = (struct entry_reader){ .parser = NULL };
}

static void close_entries(void *reader)
{
	end_file(reader);
	free(reader);
}

/* Returns how many bytes the next step has, or 0 at the end. */
static size_t parse_step(struct entry_reader *reader, struct input *input)
{
	size_t available = input_peek(input, 1);
	int taken;

	if (!available && reader->step.batch_done) {
		if (!reader->entries)
			input_fail(input, "is empty: it has no entry");
		return 0;
	}
	while ((taken = accel_entry_parse(reader->parser, input->next, available, &reader->step)) ==
		       -EAGAIN &&
	       !input->ended)
		available = input_peek(input, available + 1);
	if (taken != -EAGAIN && taken != -EBADMSG)
		return checked(taken, "parse entries");
	if (taken == -EBADMSG && !input_offset(input))
		input_fail(input, "does not start with a bincode entry batch");
	input_fail(input, "entry %" PRIu64 " (byte %" PRIu64 "): %s", reader->entries + 1,
		   input_offset(input), accel_fault_text(reader->step.fault));
	return 0;
}

static bool give_entry(struct entry_reader *reader, struct ledger_item *item)
{
	*item = (struct ledger_item){
		.kind = ITEM_ENTRY,
		.bytes = reader->step.entry->hash,
		.num_hashes = reader->step.entry->num_hashes,
		.place = reader->entry_offset,
	};
	reader->entry_waits = false;
	reader->entries++;
	return true;
}

bool read_entry_item(void *state, struct input *input, struct ledger_item *item,
		     const struct accel_marker **marker)
{
	struct entry_reader *reader = state;
	size_t length;

	*marker = NULL;
	if (reader->entry_waits)
		return give_entry(reader, item);
	if (!reader->parser)
		checked(accel_entry_parser_create(&reader->parser), "create a parser");
	while ((length = parse_step(reader, input))) {
		*marker = accel_entry_parser_marker(reader->parser);
		*item = (struct ledger_item){ ITEM_TRANSACTION, input->next, length,
					      .place = input_offset(input) };
		input->next += length;
		reader->entry_waits = reader->step.entry;
		if (reader->step.tx || *marker)
			return true;
		reader->entry_offset = item->place;
		if (reader->entry_waits)
			return give_entry(reader, item);
	}
	end_file(reader);
	return false;
}

static bool next_item(void *state, struct input *input, struct ledger_item *item)
{
	const struct accel_marker *marker;

	do {
		if (!input || !read_entry_item(state, input, item, &marker))
			return false;
	} while (marker && marker->kind != ACCEL_MARKER_UPDATE_PARENT);
	if (marker) {
		item->kind = ITEM_GAP;
		item->text = "the block changes its parent, which only 'accel audit' follows";
	}
	return true;
}

const struct format entries_format = {
	.name = "entries",
	.recognise = recognise_entries,
	.ledger = &(const struct ledger_reader){ open_entries, next_item, close_entries },
	.audit = audit_entries,
	.audit_drain = drain_entries,
};
