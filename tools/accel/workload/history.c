// SPDX-License-Identifier: MIT
/* Blocks are shaped and signed side by side. Only their hashes wait for the block before. */
#include "workload/history.h"

#include <inttypes.h>

#include "formats/encoding.h"
#include "threads.h"
#include "workload/openssl_poh.h"
#include "workload/signer.h"
#include "workload/slot.h"

#define MAX_LANES 8
#define ALPENGLOW_BATCH_ENTRIES 64
#define USER_AGENT "accel gen"
#define BLS_SIGNATURE_SIZE 192
#define SLOT_NS 400000000

struct lane {
	struct made_block made;
	uint64_t first_transaction;
	struct bytes shapes;
	struct bytes text; /* all the batches; the @place of each part is its offset here */
	struct bytes batches, entries, transactions, markers;
};

struct maker {
	const struct history *history;
	const struct block_writer *writer;
	void *writer_state;
	struct mint mint;
	struct lane lanes[MAX_LANES];
	uint64_t next_slot, next_transaction;
	uint8_t hash[ACCEL_HASH_SIZE];
};

static struct accel_slot_rules rules_in(const struct history *history, uint64_t slot)
{
	struct accel_slot_rules rules = { .size = sizeof(rules),
					  .hashes_per_tick = MAINNET_HASHES_PER_TICK,
					  .newest_version = ACCEL_TX_V1 };

	if (history->dated)
		checked(accel_mainnet_rules(slot, &rules), "look up an era");
	if (history->hashes_per_tick != LIKE_MAINNET)
		rules.hashes_per_tick = history->hashes_per_tick;
	return rules;
}

struct traffic traffic_in(const struct history *history, uint64_t slot)
{
	const struct accel_slot_rules rules = rules_in(history, slot);

	return (struct traffic){ .newest_version = rules.newest_version,
				 .votes = !rules.alpenglow };
}

/* One in each of @history->spoil equal stretches, so that it is known from the index alone. */
bool is_spoiled(const struct history *history, uint64_t index)
{
	uint64_t stretch = history->spoil ? history->transactions / history->spoil : 0;
	struct random random;

	if (!stretch || index / stretch >= history->spoil)
		return false;
	random = random_stream(history->seed, RANDOM_SPOIL, index / stretch);
	return index % stretch == random_between(&random, 0, stretch - 1);
}

/* Where part @index starts when @total is split into @parts, larger parts first. */
static uint64_t part_start(uint64_t total, uint64_t parts, uint64_t index)
{
	return total / parts * index + MIN(index, total % parts);
}

static bool is_skipped(const struct history *history, uint64_t slot)
{
	struct random random = random_stream(history->seed, RANDOM_SKIP, slot);

	return slot != history->first_slot && slot != history->first_slot + history->slots - 1 &&
	       random_percent(&random, (double)history->skip_percent);
}

/* A block takes over the transactions of the slots that were skipped before it. */
static enum fill plan_block(void *state, size_t index)
{
	struct maker *maker = state;
	const struct history *history = maker->history;
	struct lane *lane = &maker->lanes[index];
	struct accel_block *is = &lane->made.is;

	if (maker->next_slot == history->first_slot + history->slots)
		return FILL_NOTHING;
	*is = (struct accel_block){ .size = sizeof(*is),
				    .slot = maker->next_slot,
				    .parent_slot = maker->next_slot - !!maker->next_slot };
	while (is_skipped(history, is->slot))
		is->slot++;
	maker->next_slot = is->slot + 1;
	lane->first_transaction = maker->next_transaction;
	maker->next_transaction = part_start(history->transactions, history->slots,
					     maker->next_slot - history->first_slot);
	is->transaction_count = maker->next_transaction - lane->first_transaction;
	return FILL_BATCH;
}

static void put_number(struct lane *lane, uint64_t number, size_t width)
{
	number = htole64(number);
	bytes_append(&lane->text, &number, width);
}

static void begin_batch(struct lane *lane, uint64_t entry_count)
{
	const struct accel_piece batch = { .place = lane->text.length };

	bytes_append(&lane->batches, &batch, sizeof(batch));
	put_number(lane, entry_count, sizeof(uint64_t));
}

/* Block ids, bank hashes and certificates are zeros. */
static void put_marker(struct lane *lane, enum accel_marker_kind kind)
{
	const struct accel_block *is = &lane->made.is;
	const struct accel_marker marker = {
		.kind = kind,
		.parent_slot = kind == ACCEL_MARKER_HEADER ? is->parent_slot : 0,
		.entries_before = lane->entries.length / sizeof(struct accel_block_entry),
	};
	size_t body, zeros = ACCEL_HASH_SIZE;
	uint16_t length;

	bytes_append(&lane->markers, &marker, sizeof(marker));
	begin_batch(lane, 0);
	put_number(lane, 1, sizeof(uint16_t));
	put_number(lane, kind, 1);
	put_number(lane, 0, sizeof(length));
	body = lane->text.length;
	if (kind == ACCEL_MARKER_GENESIS_CERTIFICATE)
		zeros += BLS_SIGNATURE_SIZE + sizeof(uint64_t);
	else
		put_number(lane, 1, 1);
	if (kind != ACCEL_MARKER_FOOTER)
		put_number(lane, is->parent_slot, sizeof(uint64_t));
	memset(bytes_extend(&lane->text, zeros), 0, zeros);
	if (kind == ACCEL_MARKER_FOOTER) {
		put_number(lane, is->slot * SLOT_NS, sizeof(uint64_t));
		put_number(lane, strlen(USER_AGENT), 1);
		bytes_append(&lane->text, USER_AGENT, strlen(USER_AGENT));
		put_number(lane, 0, 3);
	}
	length = htole16(lane->text.length - body);
	memcpy(lane->text.data + body - sizeof(length), &length, sizeof(length));
}

/* The hashes are left open. Returns the transaction after the last that it took. */
static const struct transaction *put_batch(struct lane *lane, const struct entry_shape *shapes,
					   size_t count, const struct transaction *next,
					   const uint8_t *wires)
{
	begin_batch(lane, count);
	for (size_t i = 0; i < count; i++) {
		const struct accel_block_entry entry = { .num_hashes = shapes[i].num_hashes,
							 .transaction_count =
								 shapes[i].transactions,
							 .place = lane->text.length };

		bytes_append(&lane->entries, &entry, sizeof(entry));
		put_number(lane, entry.num_hashes, sizeof(uint64_t));
		bytes_extend(&lane->text, ACCEL_HASH_SIZE);
		put_number(lane, entry.transaction_count, sizeof(uint64_t));
		for (size_t left = entry.transaction_count; left; left--, next++) {
			const struct accel_piece wire = { NULL, next->length, lane->text.length };

			bytes_append(&lane->transactions, &wire, sizeof(wire));
			bytes_append(&lane->text, wires + next->start, next->length);
		}
	}
	return next;
}

/* A batch ends with each tick. Under Alpenglow the one tick stands alone, after the footer. */
static void put_batches(struct lane *lane, const struct transaction *next, const uint8_t *wires)
{
	const struct entry_shape *shapes = (const void *)lane->shapes.data;
	const size_t count = lane->shapes.length / sizeof(*shapes);

	for (size_t first = 0, end = 0; first < count; first = end) {
		if (!lane->made.alpenglow) {
			while (shapes[end++].transactions)
				;
		} else if (first + 1 < count) {
			end = MIN(first + ALPENGLOW_BATCH_ENTRIES, count - 1);
		} else {
			put_marker(lane, ACCEL_MARKER_FOOTER);
			end = count;
		}
		next = put_batch(lane, shapes + first, end - first, next, wires);
	}
}

static void point_into_text(struct lane *lane)
{
	struct accel_piece *batches = (void *)lane->batches.data;
	struct accel_piece *wires = (void *)lane->transactions.data;
	struct accel_block_entry *entries = (void *)lane->entries.data;
	struct accel_block *is = &lane->made.is;

	is->batches = batches;
	is->batch_count = lane->batches.length / sizeof(*batches);
	is->entries = entries;
	is->entry_count = lane->entries.length / sizeof(*entries);
	is->transactions = wires;
	is->markers = (const void *)lane->markers.data;
	is->marker_count = lane->markers.length / sizeof(*is->markers);
	for (size_t i = is->batch_count, end = lane->text.length; i--; end = batches[i].place) {
		batches[i].bytes = lane->text.data + batches[i].place;
		batches[i].length = end - batches[i].place;
	}
	for (size_t i = 0; i < is->entry_count; i++)
		entries[i].hash = lane->text.data + entries[i].place + sizeof(uint64_t);
	for (size_t i = 0; i < is->transaction_count; i++)
		wires[i].bytes = lane->text.data + wires[i].place;
}

static void sign_block(void *state, size_t index)
{
	const struct maker *maker = state;
	const struct history *history = maker->history;
	struct lane *lane = &((struct maker *)state)->lanes[index];
	const struct accel_block *is = &lane->made.is;
	const struct accel_slot_rules rules = rules_in(history, is->slot);
	struct bytes wires = { .data = NULL };
	struct transaction *made =
		mint_transactions(&maker->mint, traffic_in(history, is->slot),
				  lane->first_transaction, is->transaction_count, &wires);

	lane->shapes.length = lane->text.length = lane->batches.length = 0;
	lane->entries.length = lane->transactions.length = lane->markers.length = 0;
	lane->made.alpenglow = rules.alpenglow;
	if (rules.alpenglow) {
		shape_alpenglow_block(&lane->shapes, history->seed, is->slot,
				      is->transaction_count);
		put_marker(lane, ACCEL_MARKER_HEADER);
		if (!rules_in(history, is->parent_slot).alpenglow)
			put_marker(lane, ACCEL_MARKER_GENESIS_CERTIFICATE);
	} else {
		for (uint64_t slot = is->parent_slot + 1; slot < is->slot; slot++)
			shape_slot(&lane->shapes, history->seed, slot, 0, rules.hashes_per_tick);
		shape_slot(&lane->shapes, history->seed, is->slot, is->transaction_count,
			   rules.hashes_per_tick);
	}
	put_batches(lane, made, wires.data);
	point_into_text(lane);
	free(made);
	bytes_free(&wires);
}

/* Adds the transaction's signatures as they were made, and then spoils it if it is due. */
static void take_signatures(const struct history *history, struct lane *lane, size_t index,
			    struct bytes *signatures)
{
	const struct accel_piece *wire = &lane->made.is.transactions[index];
	struct accel_tx tx;

	checked(accel_tx_parse(wire->bytes, wire->length, &tx), "parse a transaction");
	bytes_append(signatures, tx.signatures, (size_t)tx.signature_count * ACCEL_SIGNATURE_SIZE);
	if (!is_spoiled(history, lane->first_transaction + index))
		return;
	spoil_signature(lane->text.data + (tx.signatures - lane->text.data));
	if (history->dated)
		complain("spoiled slot %" PRIu64 ", transaction %zu", lane->made.is.slot, index);
	else
		complain("spoiled record %" PRIu64, lane->first_transaction + index + 1);
}

static void hash_and_write(void *state, size_t index)
{
	struct maker *maker = state;
	struct lane *lane = &maker->lanes[index];
	const struct accel_block *is = &lane->made.is;
	struct bytes signatures = { .data = NULL };

	for (size_t i = 0, next = 0; i < is->entry_count; i++) {
		struct accel_entry entry = { .num_hashes = is->entries[i].num_hashes };

		signatures.length = 0;
		for (size_t left = is->entries[i].transaction_count; left; left--)
			take_signatures(maker->history, lane, next++, &signatures);
		entry.signatures = signatures.data;
		entry.signature_count = signatures.length / ACCEL_SIGNATURE_SIZE;
		openssl_entry(maker->hash, &entry);
		memcpy(lane->text.data + (is->entries[i].hash - lane->text.data), maker->hash,
		       ACCEL_HASH_SIZE);
	}
	bytes_free(&signatures);
	maker->writer->write(maker->writer_state, &lane->made);
	flush_output();
}

static void name_ends(const struct history *history, const uint8_t *end_hash)
{
	char start[ENCODED_SIZE(ACCEL_HASH_SIZE)], end[ENCODED_SIZE(ACCEL_HASH_SIZE)];

	encode(BASE58, history->start, ACCEL_HASH_SIZE, start);
	encode(BASE58, end_hash, ACCEL_HASH_SIZE, end);
	complain("audit it with --start %s --end %" PRIu64 ":%s", start,
		 history->first_slot + history->slots - 1, end);
}

void write_history(const struct history *history, const struct block_writer *writer)
{
	static const struct pipeline stages = { plan_block, sign_block, hash_and_write };
	struct maker maker = {
		.history = history,
		.writer = writer,
		.writer_state = writer->open ? writer->open(history) : NULL,
		.mint = open_mint(history->seed),
		.next_slot = history->first_slot,
	};
	const unsigned int threads = accel_ctx_threads(maker.mint.ctx);

	memcpy(maker.hash, history->start, sizeof(maker.hash));
	run_pipeline(&stages, MIN(threads, MAX_LANES), &maker);
	if (writer->close)
		writer->close(maker.writer_state);
	flush_output();
	if (history->dated)
		name_ends(history, maker.hash);
	for (struct lane *lane = maker.lanes; lane < maker.lanes + MAX_LANES; lane++) {
		bytes_free(&lane->shapes);
		bytes_free(&lane->text);
		bytes_free(&lane->batches);
		bytes_free(&lane->entries);
		bytes_free(&lane->transactions);
		bytes_free(&lane->markers);
	}
	close_mint(&maker.mint);
}
