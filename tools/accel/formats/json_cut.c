// SPDX-License-Identifier: MIT
#include "formats/json_cut.h"

#include <inttypes.h>

#define MAX_PIECE (4 << 20)
#define SNIFF_LENGTH 64 /* shorter than any record, so a slow pipe is not waited for */
#define BLANKS " \t\r\n"

/* A value being copied. */
struct piece {
	struct bytes *text;
	size_t start;
	size_t depth;
	uint64_t line;
	bool lifts_lists;
};

static bool is_one_of(int byte, const char *set)
{
	return byte > 0 && strchr(set, byte);
}

/* Files that were joined with cat may each have brought a byte-order mark. */
static int skip_over(struct input *input, const char *set)
{
	int byte;

	do {
		while (is_one_of(byte = input_byte(input), set))
			input->line += *input->next++ == '\n';
	} while (input_skip(input, BYTE_ORDER_MARK));
	return byte;
}

bool looks_like_json(struct input *input)
{
	char start[SNIFF_LENGTH + 1] = "", *rest;
	size_t length;

	skip_over(input, BLANKS);
	length = input_peek(input, SNIFF_LENGTH);
	memcpy(start, input->next, MIN(length, SNIFF_LENGTH));
	if (strncmp(start, "null", 4) == 0)
		rest = start + 4;
	else if (is_one_of(*start, "{["))
		rest = start + 1;
	else
		return false;
	rest += strspn(rest, BLANKS);
	if (!*rest || strncmp(rest, "null", 4) == 0)
		return true;
	return is_one_of(*rest, *start == '{' ? "\"}" : *start == '[' ? "{[\"]" : "{");
}

/* Returns the byte, or EOF once the input has failed. */
static inline int copy_byte(struct input *input, struct piece *piece)
{
	int byte = input_byte(input);

	if (byte == EOF) {
		input_fail(input, "cut off in the JSON that starts on line %" PRIu64, piece->line);
	} else if (piece->text->length - piece->start == MAX_PIECE) {
		input_fail(input, "line %" PRIu64 ": JSON value is over %d MiB", piece->line,
			   MAX_PIECE >> 20);
		byte = EOF;
	} else {
		*(uint8_t *)bytes_extend(piece->text, 1) = *input->next++;
		input->line += byte == '\n';
	}
	return byte;
}

static bool text_is(const struct bytes *text, size_t start, const char *string)
{
	return text->length - start == strlen(string) &&
	       memcmp(text->data + start, string, strlen(string)) == 0;
}

/* Copies the rest of a string, and returns the list that a key of that name would hold. */
static enum json_list copy_string(struct input *input, struct piece *piece)
{
	size_t start = piece->text->length;
	int byte;

	while ((byte = copy_byte(input, piece)) != '"' && byte != EOF) {
		if (byte == '\\')
			copy_byte(input, piece);
		else if (byte == '\n')
			input_fail(input, "line %" PRIu64 ": cut off in a JSON string",
				   input->line - 1);
	}
	if (text_is(piece->text, start, "transactions\""))
		return TRANSACTION_LIST;
	return text_is(piece->text, start, "rewards\"") ? REWARD_LIST : NO_LIST;
}

/* Copies to the end of the value, or to just inside a list that is to be lifted out. */
static enum json_list copy_value(struct input *input, struct piece *piece)
{
	enum json_list named = NO_LIST;

	do {
		switch (copy_byte(input, piece)) {
		case EOF:
			return NO_LIST;
		case '"':
			named = copy_string(input, piece);
			break;
		case '[':
			piece->depth++;
			if (named && piece->lifts_lists)
				return named;
			break;
		case '{':
			piece->depth++;
			named = NO_LIST;
			break;
		case ']':
		case '}':
			piece->depth -= piece->depth > 0;
			/* fall through */
		case ',':
			named = NO_LIST;
			break;
		default:
			/* A bare word, such as null, runs to the next delimiter. */
			while (!piece->depth && input_byte(input) != EOF &&
			       !is_one_of(*input->next, BLANKS ",[]{}\""))
				copy_byte(input, piece);
		}
	} while (piece->depth);
	return NO_LIST;
}

static void cut_element(const struct json_cutter *cutter, struct input *input, struct batch *batch)
{
	struct piece piece = { &batch->text, batch->text.length, 0, input->line, false };

	copy_value(input, &piece);
	if (!*input->error)
		add_record(batch,
			   cutter->list == TRANSACTION_LIST ? RAW_JSON_LISTED : RAW_JSON_UNUSED,
			   piece.start, piece.line);
}

/* Starts a reply, or goes on with one at the end of a list. */
static void cut_reply(struct json_cutter *cutter, struct input *input, struct batch *batch)
{
	size_t start = batch->text.length;
	struct piece piece;

	if (!cutter->list) {
		cutter->reply.length = 0;
		cutter->reply_line = input->line;
		cutter->reply_is_block = false;
	}
	piece = (struct piece){ &cutter->reply, 0, cutter->reply_depth, cutter->reply_line, true };
	cutter->list = copy_value(input, &piece);
	cutter->reply_depth = piece.depth;
	cutter->reply_is_block |= cutter->list == TRANSACTION_LIST;
	if (cutter->list || *input->error)
		return;
	bytes_append(&batch->text, cutter->reply.data, cutter->reply.length);
	add_record(batch, cutter->reply_is_block ? RAW_JSON_BLOCK : RAW_JSON, start, piece.line);
	batch->may_be_empty |= cutter->reply_is_block;
}

bool cut_json(struct json_cutter *cutter, struct input *input, struct batch *batch)
{
	int byte = skip_over(input, BLANKS ",");

	if (byte == EOF && !cutter->list) {
		if (cutter->open_arrays)
			input_fail(input, "cut off in a JSON array");
		return false;
	}
	if (cutter->list && byte != ']' && byte != EOF)
		cut_element(cutter, input, batch);
	else if (!cutter->list && input_skip(input, "["))
		cutter->open_arrays++;
	else if (!cutter->list && cutter->open_arrays && input_skip(input, "]"))
		cutter->open_arrays--;
	else
		cut_reply(cutter, input, batch);
	/* So that a reply on a slow pipe leaves nothing waiting, and is reported at once. */
	if (input->next < input->end && *input->next == '\n')
		input->line += input_skip(input, "\n");
	return !*input->error;
}
