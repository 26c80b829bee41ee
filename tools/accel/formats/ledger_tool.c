// SPDX-License-Identifier: MIT
/*
 * agave-ledger-tool's JSON: blocks one after another, perhaps in {"ledger":[ ]}, where it puts no
 * commas between them. A block names its parent but not its own slot, which its ticks tell or,
 * under Alpenglow, the block after it.
 */
#include "formats/ledger_tool.h"

#include <inttypes.h>

#include "audit/lanes.h"
#include "formats/block_items.h"
#include "formats/json.h"
#include "formats/vectors.h"

#define BLANKS " \t\r\n"
#define WRAPPER_KEY "\"ledger\""
#define ENTRY_KEY "\"numHashes\""
#define COUNT_KEY "\"numTransactions\""
#define ENOUGH_TO_TELL 1024
#define MAX_BLOCK_TEXT (255U << 20)

struct block_reader {
	struct block_decoder decoder;
	uint64_t source;
	uint64_t open_brackets; /* around the blocks */
	struct input *input; /* NULL after the last */
	struct held_block *waiting; /* for the block after it */

	struct block_queue queue; /* for the audit */
	struct held_block *current; /* for verify and poh */
	struct block_items items;
};

static const char *find_text(const struct input *input, const char *text)
{
	return memmem(input->next, MIN(input->end - input->next, ENOUGH_TO_TELL), text,
		      strlen(text));
}

/* A block's own members come before any object within it has closed. */
static bool recognise_ledger_tool(struct input *input)
{
	size_t available = input_peek(input, 1), start = 0;
	const char *list, *transactions;

	while (start < available && input->next[start] &&
	       strchr(BLANKS "[" BYTE_ORDER_MARK, input->next[start]))
		start++;
	if (start == available || input->next[start] != '{')
		return false;
	while (available < ENOUGH_TO_TELL && !input->ended && !find_text(input, "}"))
		available = input_peek(input, available + 1);
	/* Another program may have reordered the members. */
	available = MIN(available, 64 * (size_t)ENOUGH_TO_TELL);
	if (memmem(input->next, available, ENTRY_KEY, strlen(ENTRY_KEY)) &&
	    memmem(input->next, available, COUNT_KEY, strlen(COUNT_KEY)))
		return true;
	list = find_text(input, "\"entries\"") ?: find_text(input, "\"components\"");
	transactions = find_text(input, "\"transactions\"");
	return list && (!transactions || list < transactions) && !find_text(input, "\"result\"") &&
	       find_text(input, "lockhash\"");
}

static int skip_blanks(struct input *input)
{
	int byte;

	do {
		while ((byte = input_byte(input)) > 0 && strchr(BLANKS, byte))
			input->next++;
	} while (input_skip(input, BYTE_ORDER_MARK));
	return byte;
}

static bool opens_wrapper(struct input *input)
{
	const size_t available = input_peek(input, ENOUGH_TO_TELL);
	const char *key = find_text(input, WRAPPER_KEY);
	const char *first_quote = memchr(input->next, '"', available);

	if (!key || key != first_quote)
		return false;
	input->next += key - (const char *)input->next + strlen(WRAPPER_KEY);
	if (skip_blanks(input) != ':' || !input_skip(input, ":"))
		input_fail(input, "byte %" PRIu64 ": corrupt JSON", input_offset(input));
	return true;
}

/* Returns whether a block comes next. */
static bool find_block(struct block_reader *reader, struct input *input)
{
	for (int byte; (byte = skip_blanks(input)) != EOF;) {
		if (byte == '{' && !opens_wrapper(input))
			return !*input->error;
		if (byte == '{') {
			reader->open_brackets++;
		} else if (byte == '[' || byte == ',' ||
			   (reader->open_brackets && (byte == ']' || byte == '}'))) {
			reader->open_brackets += byte == '[' ? 1 : byte == ',' ? 0 : -1;
			input->next++;
		} else {
			input_fail(input, "byte %" PRIu64 ": no block starts here",
				   input_offset(input));
		}
	}
	if (reader->open_brackets)
		input_fail(input, "cut off in the list of blocks");
	reader->open_brackets = 0;
	return false;
}

static bool copy_block_text(struct block_decoder *decoder, struct input *input)
{
	struct bytes *text = &decoder->text;
	struct scan scan = { .depth = 0 };
	const char *past = NULL;

	decoder->offset = input_offset(input);
	text->length = 0;
	while (!past && !scan.broken && text->length < MAX_BLOCK_TEXT && input_peek(input, 1)) {
		size_t length = MIN(input->end - input->next, 64 << 10);
		char *part =
			memcpy(bytes_reserve(text, length + VECTOR_SLACK), input->next, length);

		past = find_value_end(&scan, part, part + length);
		length = past ? (size_t)(past - part) : length;
		text->length += length;
		input->next += length;
	}
	if (!past)
		input_fail(input, "the block at byte %" PRIu64 " is %s", decoder->offset,
			   text->length < MAX_BLOCK_TEXT ? "cut off" : "over the limit of 255 MiB");
	return past;
}

static struct held_block *read_block(struct block_reader *reader, struct input *input)
{
	struct held_block *block;
	const char *wrong;

	if (!find_block(reader, input) || !copy_block_text(&reader->decoder, input)) {
		reader->open_brackets = 0;
		return NULL;
	}
	block = new_block(reader->source, reader->decoder.offset);
	wrong = decode_block(&reader->decoder, block);
	if (!wrong)
		return block;
	input_fail(input, "the block at byte %" PRIu64 ": %s", block->is.place, wrong);
	reader->open_brackets = 0;
	free_block(block);
	return NULL;
}

static bool may_be_child(const struct held_block *block, const struct held_block *next)
{
	return next && final_parent(next) > final_parent(block) &&
	       (!next->is.parent_hash ||
		!memcmp(next->parent_hash, block->blockhash, ACCEL_HASH_SIZE));
}

/* Slots 0 and 1 both name slot 0 as their parent. The tool gives slot 0 its own hash as the
 * previous. */
static bool is_genesis(const struct held_block *block, const struct held_block *next)
{
	if (block->is.parent_slot)
		return false;
	if (block->is.parent_hash)
		return !memcmp(block->parent_hash, block->blockhash, ACCEL_HASH_SIZE) ||
		       !memcmp(block->parent_hash, accel_mainnet_genesis(), ACCEL_HASH_SIZE);
	return next && !next->is.parent_slot;
}

static void number_block(struct held_block *block, const struct held_block *next)
{
	const uint64_t slots = (block->ticks + ACCEL_TICKS_PER_SLOT / 2) / ACCEL_TICKS_PER_SLOT;
	struct accel_block *is = &block->is;

	if (is_genesis(block, next)) {
		if (!memcmp(block->parent_hash, block->blockhash, ACCEL_HASH_SIZE))
			is->parent_hash = NULL;
	} else if (is->flags & ACCEL_BLOCK_NO_END) {
		is->slot = is->parent_slot + 1 + block->ticks / ACCEL_TICKS_PER_SLOT;
		is->flags |= ACCEL_BLOCK_SLOT_GUESSED;
	} else if (block->has_long_entry || (slots && !is->marker_count)) {
		is->slot = is->parent_slot + MAX(slots, 1);
	} else if (may_be_child(block, next)) {
		is->slot = final_parent(next);
	} else {
		is->slot = MIN(final_parent(block), ACCEL_MAX_SLOT) + 1;
		is->flags |= ACCEL_BLOCK_SLOT_GUESSED;
	}
}

/* The last block of an input waits for the next input. */
static struct held_block *next_block(void *state)
{
	struct block_reader *reader = state;
	struct held_block *block, *next;

	do {
		next = reader->input ? read_block(reader, reader->input) : NULL;
		if (reader->input && !next)
			return NULL;
		block = reader->waiting;
		reader->waiting = next;
	} while (!block && next);
	if (block)
		number_block(block, next);
	return block;
}

static void *open_reader(void)
{
	return xcalloc(1, sizeof(struct block_reader));
}

static void close_reader(void *state)
{
	struct block_reader *reader = state;

	bytes_free(&reader->decoder.text);
	bytes_free(&reader->decoder.tokens);
	bytes_free(&reader->decoder.room);
	bytes_free(&reader->decoder.wire);
	free_block(reader->current);
	free(reader);
}

/* These need no slot numbers, so no block waits. */
static bool next_item(void *state, struct input *input, struct ledger_item *item)
{
	struct block_reader *reader = state;

	while (input && !(reader->current && next_block_item(&reader->items, item))) {
		struct held_block *block = read_block(reader, input);
		const char *gap = NULL;

		if (!block)
			return false;
		if (reader->current && block->is.parent_hash &&
		    memcmp(block->parent_hash, reader->current->blockhash, ACCEL_HASH_SIZE) != 0)
			gap = "the block's previousBlockhash is not that of the block before it";
		if (find_update(block))
			gap = "the block changes its parent, which only 'accel audit' follows";
		free_block(reader->current);
		reader->current = block;
		seal_block(block);
		reader->items = (struct block_items){ .block = &block->is, .gap = gap };
	}
	return input;
}

static struct block_reader *audit_reader;

static void audit_ledger_tool(struct audit *audit, struct input *input)
{
	audit_reader = audit_reader ?: open_reader();
	audit_reader->input = input;
	audit_reader->source = audit_source(audit, input->path);
	audit_stream(audit, &audit_reader->queue, false, next_block, audit_reader);
}

static void drain_ledger_tool(struct audit *audit)
{
	if (!audit_reader)
		return;
	audit_reader->input = NULL;
	audit_stream(audit, &audit_reader->queue, true, next_block, audit_reader);
	close_reader(audit_reader);
	audit_reader = NULL;
}

const struct format agave_format = {
	.name = "agave",
	.recognise = recognise_ledger_tool,
	.ledger = &(const struct ledger_reader){ open_reader, next_item, close_reader },
	.audit = audit_ledger_tool,
	.audit_drain = drain_ledger_tool,
};
