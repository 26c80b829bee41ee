// SPDX-License-Identifier: MIT
#include "chain.h"

#include <accel/solana.h>

/* About ninety slots. A GPU needs that many chains to make up for the longest one. */
#define RUN_ENTRIES 65536
#define RUN_SIGNATURE_BYTES (8UL << 20)

static void add_signatures(struct chain *chain, const struct ledger_item *item)
{
	static const uint8_t unknown[ACCEL_SIGNATURE_SIZE];
	struct accel_tx tx;

	/* Past the limit, one more is enough for the entry to be refused. */
	if (chain->signatures.length > (size_t)ACCEL_MAX_ENTRY_SIGNATURES * ACCEL_SIGNATURE_SIZE)
		return;
	/* The chain covers only signatures, so any other fault is left to `accel verify`. */
	if (accel_tx_parse(item->bytes, item->length, &tx) && !tx.signatures)
		bytes_append(&chain->signatures, unknown, sizeof(unknown));
	else
		bytes_append(&chain->signatures, tx.signatures,
			     (size_t)tx.signature_count * ACCEL_SIGNATURE_SIZE);
}

static void add_entry(struct chain *chain, struct entry_run *run, const struct ledger_item *item)
{
	struct accel_entry *entry = bytes_extend(&run->entries, sizeof(*entry));
	struct entry_place place = { item->place, item->place_is_slot };

	*entry = (struct accel_entry){
		.num_hashes = item->num_hashes,
		.signature_count = chain->signatures.length / ACCEL_SIGNATURE_SIZE,
	};
	memcpy(entry->hash, item->bytes, sizeof(entry->hash));
	bytes_append(&run->places, &place, sizeof(place));
	bytes_append(&run->signatures, chain->signatures.data, chain->signatures.length);
	chain->signatures.length = 0;
	chain->entries++;
	run->count++;
}

/* Returns whether the run goes on. */
static bool add_item(struct chain *chain, struct entry_run *run, const struct ledger_item *item)
{
	if (item->kind == ITEM_TRANSACTION) {
		add_signatures(chain, item);
		return true;
	}
	if (item->kind == ITEM_ENTRY) {
		add_entry(chain, run, item);
		return run->count < RUN_ENTRIES && run->signatures.length < RUN_SIGNATURE_BYTES;
	}
	if (item->kind == ITEM_GAP)
		chain->signatures.length = 0;
	run->end = item->kind == ITEM_GAP   ? RUN_GAP :
		   item->kind == ITEM_ERROR ? RUN_ERROR :
					      RUN_FAILURE;
	run->end_place = (struct entry_place){ item->place, item->place_is_slot };
	snprintf(run->text, sizeof(run->text), "%s", item->text);
	return false;
}

static void open_file(struct chain *chain)
{
	struct input *input = chain->input = walk_next(chain->walk);

	chain->entries = 0;
	chain->draining = !input;
	if (!input)
		return;
	chain->format = choose_format(input, chain->wanted);
	if (chain->format && !chain->format->ledger)
		input_fail(input,
			   "is in the format '%s', which has no entries; 'accel verify' checks "
			   "its signatures",
			   chain->format->name);
}

static void read_file(struct chain *chain, struct entry_run *run)
{
	struct input *input = chain->input;
	struct ledger_item item;

	run->path = must(strdup(input->path));
	while (chain->format && chain->format->ledger &&
	       ledger_next(&chain->ledgers, chain->format, input, &item))
		if (!add_item(chain, run, &item))
			return;
	chain->input = NULL;
	if (!*input->error)
		return;
	run->end = RUN_FILE_ERROR;
	memcpy(run->text, input->error, sizeof(run->text));
	chain->ended = true;
}

static void drain(struct chain *chain, struct entry_run *run)
{
	struct ledger_item item;
	const char *name;

	while ((name = ledger_drain(&chain->ledgers, &item))) {
		run->path = run->path ?: must(strdup(name));
		if (!add_item(chain, run, &item))
			return;
	}
	chain->ended = true;
}

static void clear_run(struct entry_run *run)
{
	free(run->path);
	run->path = NULL;
	run->count = run->entries.length = run->places.length = 0;
	run->end = RUN_GOES_ON;
	bytes_free(&run->signatures);
}

bool read_entry_run(struct chain *chain, struct entry_run *run)
{
	struct accel_entry *entries;

	do {
		clear_run(run);
		if (chain->ended) {
			ledger_close(&chain->ledgers);
			bytes_free(&chain->signatures);
			return false;
		}
		if (!chain->input && !chain->draining)
			open_file(chain);
		run->first_number = chain->entries + 1;
		if (chain->draining)
			drain(chain, run);
		else
			read_file(chain, run);
	} while (!run->count && run->end == RUN_GOES_ON);
	run->bytes_read = walk_offset(chain->walk) - MIN(chain->offset, walk_offset(chain->walk));
	chain->offset += run->bytes_read;
	entries = (struct accel_entry *)run->entries.data;
	for (size_t i = 0, at = 0; i < run->count; i++) {
		entries[i].signatures = run->signatures.data + at;
		at += entries[i].signature_count * ACCEL_SIGNATURE_SIZE;
	}
	return true;
}

void free_entry_run(struct entry_run *run)
{
	clear_run(run);
	bytes_free(&run->entries);
	bytes_free(&run->places);
}
