// SPDX-License-Identifier: MIT
#include "formats/source.h"

#include <sys/mman.h>
#include <unistd.h>

#include "formats/messages.h"
#include "formats/vectors.h"

/*
 * Batches start small, so that every thread soon has one, and double until they hold some eight
 * thousand transactions, which is what a GPU and the CPU's combined check want.
 */
#define FIRST_TEXT (1UL << 20)
#define FULL_TEXT (4UL << 20)
#define FULL_SPARSE_TEXT (32UL << 20)
#define ALL_BATCHES_TEXT (256UL << 20)

/* Only an outsize record makes a batch outgrow this. */
#define LARGE_BATCH (FULL_SPARSE_TEXT + FULL_TEXT)

/* Decoded, text is no longer than it was, though a batch's last piece takes it over its size. */
#define WIRE_CAPACITY (FULL_TEXT + (512 << 10))

/* How long records wait for more from a slow pipe. */
#define PATIENCE_SECONDS 0.1

static void cut_item(struct batch *batch, const struct ledger_item *item, bool *has_block)
{
	enum place_kind place_kind = item->place_is_slot ? PLACE_SLOT : PLACE_BYTE;

	if (item->kind == ITEM_TRANSACTION)
		cut_wire(batch, item->bytes, item->length, item->place, place_kind);
	else if (item->kind == ITEM_FAILURE || item->kind == ITEM_ERROR)
		cut_mark(batch, item->kind == ITEM_ERROR ? MARK_ERROR : MARK_FAILURE, item->text,
			 item->place, place_kind);
	else if (!*has_block)
		cut_mark(batch, MARK_BLOCK, NULL, 0, place_kind);
	*has_block |= item->kind == ITEM_ENTRY;
}

/* A reader of items blocks until it has a whole one, so stop while that is still in doubt. */
static bool item_stalls(struct source *source)
{
	struct input *input = source->cutter.input;

	/* Once a pipe has stalled, what is left of its bytes need not wait again. */
	for (size_t waiting = input->end - input->next;
	     waiting < ACCEL_TX_MAX_SIZE && !input->seekable && !input->ended;
	     waiting = input_peek(input, waiting + 1)) {
		source->stalled =
			input_stalls_at_end(input, source->stalled ? 0 : source->cutter.deadline);
		if (source->stalled)
			return true;
	}
	return false;
}

static bool cut_ledger(struct source *source, struct batch *batch)
{
	struct ledger_item item;
	bool has_block = false;

	while (ledger_next(&source->ledgers, source->format, source->cutter.input, &item)) {
		cut_item(batch, &item, &has_block);
		if (is_full(batch) || item_stalls(source))
			return true;
	}
	/* The reader may have held everything back, and has said so if there was nothing. */
	cut_mark(batch, MARK_BLOCK, NULL, 0, PLACE_BYTE);
	return false;
}

static void drain_ledgers(struct source *source, struct batch *batch)
{
	struct ledger_item item;
	bool has_block = false;

	while (!is_full(batch)) {
		const char *name = ledger_drain(&source->ledgers, &item);

		if (source->draining && name != source->draining)
			cut_mark(batch, MARK_FILE_END, NULL, 0, PLACE_BYTE);
		if (name && name != source->draining)
			cut_mark(batch, MARK_FILE, name, 0, PLACE_BYTE);
		source->draining = name;
		if (!name)
			break;
		cut_item(batch, &item, &has_block);
	}
}

static void close_file(struct source *source, struct batch *batch)
{
	cut_mark(batch, MARK_FILE_END, source->cutter.input->error, 0, PLACE_BYTE);
	bytes_free(&source->cutter.carry);
	bytes_free(&source->cutter.held);
	free(source->cutter.state);
	source->format = NULL;
}

static bool open_file(struct source *source, struct batch *batch)
{
	struct input *input = walk_next(source->walk);
	const struct format *format = source->wanted;

	if (!input)
		return false;
	/* A message may be empty. */
	if (format != &messages_format)
		format = choose_format(input, format);
	if (format == &lines_format && source->options.column)
		format = &csv_format;
	if (format && !format->records && !format->ledger)
		input_fail(input, "is in the format '%s', which only 'accel audit' reads",
			   format->name);
	source->format = format;
	source->cutter = (struct cutter){ .input = input, .options = &source->options };
	cut_mark(batch, MARK_FILE, input->path, 0, PLACE_BYTE);
	if (!format || *input->error)
		close_file(source, batch);
	else if (format->records)
		source->cutter.state = xcalloc(1, format->records->state_size);
	return true;
}

/* A GPU can read the module's memory in place. A memfd is only slower than the heap to fill. */
static void start_wire(struct batch *batch, struct accel_ctx *ctx)
{
	if (!batch->buf && accel_buf_alloc(ctx, WIRE_CAPACITY, NULL, &batch->buf))
		return;
	if (accel_buf_from_module(batch->buf)) {
		batch->wire = (struct bytes){ accel_buf_data(batch->buf), 0, WIRE_CAPACITY, true };
	} else {
		accel_buf_free(batch->buf);
		batch->buf = NULL;
	}
}

static size_t most_text(const struct source *source)
{
	const struct format *format = source->format;

	if (!format || !format->records || !format->records->sparse)
		return FULL_TEXT;
	return MIN(FULL_SPARSE_TEXT, ALL_BATCHES_TEXT / MAX(source->batches, 1));
}

/* Faulting in so much text a small page at a time costs more than reading it. */
static void reserve_sparse_text(struct bytes *text, size_t most)
{
	const size_t size = most + FIRST_TEXT;
	size_t into_page;

	if (text->capacity >= size || text->length >= size)
		return;
	bytes_reserve(text, size - text->length);
	into_page = (uintptr_t)text->data % sysconf(_SC_PAGESIZE);
	madvise(text->data - into_page, into_page + text->capacity, MADV_HUGEPAGE);
}

static void cut_files(struct source *source, struct batch *batch)
{
	/* Small files share a batch, unless the next might keep the others' verdicts waiting. */
	do {
		if (!source->format && !open_file(source, batch)) {
			drain_ledgers(source, batch);
			return;
		}
		if (!source->format)
			continue;
		batch->text_wanted = MIN(source->text_wanted, most_text(source));
		if (batch->text_wanted > FULL_TEXT)
			reserve_sparse_text(&batch->text, most_text(source));
		source->cutter.deadline = now_seconds() + PATIENCE_SECONDS;
		if (source->format->records ? source->format->records->cut(&source->cutter, batch) :
					      cut_ledger(source, batch))
			return;
		close_file(source, batch);
	} while (!is_full(batch) && walk_size(source->walk));
}

enum fill fill_batch(struct source *source, struct batch *batch)
{
	source->text_wanted = MIN(MAX(2 * source->text_wanted, FIRST_TEXT), FULL_SPARSE_TEXT);
	batch->text_wanted = MIN(source->text_wanted, FULL_TEXT);
	cut_files(source, batch);
	if (!batch->pieces.length)
		return source->format ? FILL_BATCH : FILL_NOTHING;
	if (!batch->wire.data && source->ctx)
		start_wire(batch, source->ctx);
	batch->bytes_read =
		walk_offset(source->walk) - MIN(source->offset, walk_offset(source->walk));
	source->offset += batch->bytes_read;
	return batch->text.length > LARGE_BATCH ? FILL_LARGE_BATCH : FILL_BATCH;
}

/* If the file has shrunk or failed, an error takes the place of the piece. */
static void read_deferred(struct batch *batch, struct piece *piece)
{
	char error[ERROR_SIZE] = "";

	if (!input_read_at(&batch->deferred, batch->text.data + piece->start, piece->length,
			   input_offset(&batch->deferred), error)) {
		add_with_text(batch, MARK_ERROR, "%s", error);
		piece->length = 0;
	}
	input_close(&batch->deferred);
}

void decode_batch(struct batch *batch)
{
	bytes_reserve(&batch->text, VECTOR_SLACK);
	bytes_reserve(&batch->wire, batch->wire.borrowed ? 0 : MIN(batch->text.length, FULL_TEXT));
	bytes_append(&batch->offsets, &(uint32_t){ 0 }, sizeof(uint32_t));
	for (size_t i = 0; i < COUNT(batch->pieces, struct piece); i++) {
		struct piece *piece = &ITEMS(batch->pieces, struct piece)[i];

		batch->place = piece->place;
		batch->place_kind = piece->place_kind;
		if (batch->deferred.path && i == batch->deferred_piece)
			read_deferred(batch, piece);
		piece->decode(batch, piece);
	}
}

struct accel_tx_bytes record_wire(const struct batch *batch, const struct record *record,
				  size_t reading)
{
	const uint32_t *offsets = ITEMS(batch->offsets, uint32_t) + record->index + reading;

	return (struct accel_tx_bytes){ batch->wire.data + offsets[0], offsets[1] - offsets[0] };
}

struct accel_sig batch_triple(const struct batch *batch, size_t index)
{
	const struct triple *triple = &ITEMS(batch->triples, struct triple)[index];
	const uint8_t *key = batch->triple_bytes.data + triple->start;

	return (struct accel_sig){ key, key + ACCEL_KEY_SIZE, key + TRIPLE_HEAD,
				   triple->message_length };
}

static void empty_batch(struct batch *batch, size_t most_kept)
{
	struct bytes *const all[] = { &batch->text,    &batch->pieces,	     &batch->records,
				      &batch->notes,   &batch->wire,	     &batch->offsets,
				      &batch->triples, &batch->triple_bytes, &batch->scratch };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		if (all[i]->capacity > most_kept)
			bytes_free(all[i]);
		all[i]->length = 0;
	}
	batch->bytes_read = 0;
}

void clear_batch(struct batch *batch)
{
	empty_batch(batch, 2 * LARGE_BATCH);
}

void free_batch(struct batch *batch)
{
	empty_batch(batch, 0);
	accel_buf_free(batch->buf);
}
