// SPDX-License-Identifier: MIT
#include "formats/messages.h"

#include <ctype.h>
#include <inttypes.h>

#define MAX_LINE (2UL * ACCEL_MAX_MESSAGE + 1024)
#define MAX_SIGNATURE_LINE 1024

/* Appends to the end of the line or of the file, but stops soon after @most bytes. */
static size_t append_text(struct input *input, bool is_line, size_t most, struct bytes *text)
{
	const uint8_t *newline = NULL;
	size_t length = 0, count;

	bytes_reserve(text, 1);
	if (is_line)
		input_skip(input, BYTE_ORDER_MARK);
	while (!newline && length <= most && (count = input_peek(input, 1))) {
		newline = is_line ? memchr(input->next, '\n', count) : NULL;
		if (newline)
			count = newline + 1 - input->next;
		bytes_append(text, input->next, count);
		input->next += count;
		length += count;
	}
	return length;
}

static struct field trim(const void *start, size_t length)
{
	const char *text = start, *end = text + length;

	while (text < end && isspace((uint8_t)*text))
		text++;
	while (text < end && isspace((uint8_t)end[-1]))
		end--;
	return (struct field){ text, end - text };
}

ptrdiff_t read_message(struct input *input, bool is_line, struct bytes *messages)
{
	const size_t start = messages->length, most = is_line ? MAX_LINE : ACCEL_MAX_MESSAGE;
	const size_t count = append_text(input, is_line, most, messages);
	const struct field hex = trim(messages->data + start, is_line ? count : 0);
	ptrdiff_t length = count > most ? DOES_NOT_FIT : (ptrdiff_t)count;
	const char *too_long = accel_reason_text(ACCEL_MESSAGE_TOO_LONG);

	if (is_line && length >= 0)
		length = decode(HEX, hex.text, hex.length, messages->data + start,
				ACCEL_MAX_MESSAGE);
	if (length < 0 && is_line)
		input_fail(input, "line %" PRIu64 ": %s", input->line,
			   length == NOT_ENCODED ? "not one message in hex" : too_long);
	else if (length < 0)
		input_fail(input, "%s", too_long);
	input->line += is_line;
	if (*input->error || (is_line && !hex.length))
		length = -1;
	messages->length = start + MAX(length, 0);
	return length;
}

static bool add_signature(struct bytes *signatures, struct field text)
{
	if (!decode_exactly(text.text, text.length, bytes_reserve(signatures, ACCEL_SIGNATURE_SIZE),
			    ACCEL_SIGNATURE_SIZE))
		return false;
	signatures->length += ACCEL_SIGNATURE_SIZE;
	return true;
}

void read_signatures(const char *argument, struct bytes *signatures)
{
	struct bytes line = { .data = NULL };
	struct input input;

	if (add_signature(signatures, trim(argument, strlen(argument))))
		return;
	for (input_open(&input, argument); input_peek(&input, 1); input.line++) {
		struct field text;

		line.length = 0;
		append_text(&input, true, MAX_SIGNATURE_LINE, &line);
		text = trim(line.data, line.length);
		if (text.length && !add_signature(signatures, text))
			input_fail(&input, "line %" PRIu64 " is not one", input.line);
	}
	input_close(&input);
	bytes_free(&line);
	if (*input.error)
		die("--signature takes 64 bytes in base58, hex or base64, or a file of such lines; "
		    "%s: %s",
		    argument, input.error);
}

static void decode_message(struct batch *batch, const struct piece *piece)
{
	memcpy(add_triple(batch, piece->length - TRIPLE_HEAD), batch->text.data + piece->start,
	       piece->length);
}

static void cut_message(struct input *input, struct read_options *options, struct batch *batch)
{
	struct piece piece = { decode_message, batch->text.length,
			       .place = options->message_lines ? input->line : 0,
			       .place_kind = options->message_lines ? PLACE_LINE : PLACE_BYTE };

	bytes_extend(&batch->text, TRIPLE_HEAD);
	if (read_message(input, options->message_lines, &batch->text) < 0)
		return;
	if (options->signatures_used == options->signatures.length) {
		input_fail(input, "has a message for which --signature gave no signature");
		return;
	}
	memcpy(mempcpy(batch->text.data + piece.start, options->key, ACCEL_KEY_SIZE),
	       options->signatures.data + options->signatures_used, ACCEL_SIGNATURE_SIZE);
	options->signatures_used += ACCEL_SIGNATURE_SIZE;
	piece.length = batch->text.length - piece.start;
	add_piece(batch, piece);
}

static bool cut_messages(struct cutter *cutter, struct batch *batch)
{
	struct input *input = cutter->input;

	do {
		cut_message(input, cutter->options, batch);
		if (is_full(batch) || (!input->ended && input_line_stalls(input, cutter->deadline)))
			return cutter->options->message_lines;
	} while (input_peek(input, 1));
	return false;
}

const struct format messages_format = {
	.name = "messages",
	.records = &(const struct record_reader){ .cut = cut_messages },
};
