// SPDX-License-Identifier: MIT
/* A CAR file's transactions and entries in order, for `accel verify` and `accel poh`. */
#include <inttypes.h>

#include "car/car.h"
#include "car/root.h"
#include "context.h"
#include "formats/block_items.h"

struct car_reader {
	struct bytes copy; /* of the run, since the input's window may move between items */
	struct car_span span;
	struct car_run run;
	struct car_root root;
	bool file_ended;

	/* What is next of the run. */
	size_t problem, block;
	struct block_items items;

	bool has_slot;
	uint64_t slot; /* of the last block with entries */
	char text[ERROR_SIZE];
};

static void *open_reader(void)
{
	struct car_reader *reader = xcalloc(1, sizeof(*reader));

	reader->run.ctx = open_context("cpu", 1);
	return reader;
}

static void close_reader(void *state)
{
	struct car_reader *reader = state;

	accel_ctx_destroy(reader->run.ctx);
	bytes_free(&reader->copy);
	free_run(&reader->run);
	free_root(&reader->root);
	free(reader);
}

/* Consumes the whole blocks that wait in the window, which grows until there is one. */
static void read_run(struct car_reader *reader, struct input *input)
{
	struct car_span *span = &reader->span;
	struct car_walk walk = { .cut = NOWHERE };

	for (size_t wanted = INPUT_WINDOW; walk.cut == NOWHERE; wanted = 2 * span->length) {
		if (wanted > 2 * (size_t)CAR_MAX_BLOCK)
			input_fail(input,
				   "byte %" PRIu64 ": corrupt, or a block over the limit of %u MiB",
				   input_offset(input), CAR_MAX_BLOCK >> 20);
		span->length = input_peek(input, wanted);
		span->bytes = input->next;
		span->offset = input_offset(input);
		reader->file_ended = input->ended;
		if (input->ended)
			break;
		walk = walk_sections(span, span->offset);
	}
	if (!reader->file_ended)
		span->length = walk.cut - span->offset;
	reader->copy.length = 0;
	span->bytes = bytes_append(&reader->copy, input->next, span->length);
	input->next += span->length;
	decode_run(&reader->run, span, true);
	follow_root(&reader->root, &reader->run);
	if (reader->file_ended && !*input->error)
		close_root(&reader->root, &reader->run.problems, input_offset(input));
	reader->problem = reader->block = 0;
}

static bool next_problem(struct car_reader *reader, struct ledger_item *item)
{
	const struct car_problem *problem = (const void *)reader->run.problems.data;

	if (reader->problem == reader->run.problems.length / sizeof(*problem))
		return false;
	problem += reader->problem++;
	*item = (struct ledger_item){
		.kind = problem->kind && problem->finding.verdict == ACCEL_AUDIT_INVALID ?
				ITEM_FAILURE :
				ITEM_ERROR,
		.text = problem->finding.text,
		.place = problem->finding.place,
	};
	return true;
}

static bool begin_block(struct car_reader *reader)
{
	const struct accel_block *block = (const void *)reader->run.blocks.data;

	if (reader->block == reader->run.blocks.length / sizeof(*block))
		return false;
	block += reader->block++;
	reader->items = (struct block_items){ .block = block };
	if (reader->has_slot && block->parent_slot != reader->slot) {
		snprintf(reader->text, sizeof(reader->text),
			 "slot %" PRIu64 " comes after slot %" PRIu64 ", which is not its parent",
			 block->slot, reader->slot);
		reader->items.gap = reader->text;
	}
	if (block->entry_count) {
		reader->has_slot = true;
		reader->slot = block->slot;
	}
	return true;
}

static bool next_item(void *state, struct input *input, struct ledger_item *item)
{
	struct car_reader *reader = state;

	while (input && !next_problem(reader, item) && !next_block_item(&reader->items, item)) {
		if (begin_block(reader))
			continue;
		if (reader->file_ended) {
			free_root(&reader->root);
			reader->root = (struct car_root){ .open = false };
			reader->file_ended = false;
			return false;
		}
		read_run(reader, input);
	}
	return input;
}

const struct ledger_reader car_ledger_reader = { open_reader, next_item, close_reader };
