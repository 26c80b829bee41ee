// SPDX-License-Identifier: MIT
/* Text with a record a line: a transaction, or KEY SIGNATURE MESSAGE. */
#include <ctype.h>

#include "formats/rows.h"

#define MAX_FIELDS 3

/* Every record has a field this long: a signature in base58, or a whole transaction. */
#define MIN_LONGEST_FIELD 86
#define SNIFF_LENGTH (INPUT_WINDOW / 2)

/*
 * No encoding uses these, so they can only stand around fields: spaces, quotes, brackets, the
 * separators of CSV, and the bytes of UTF-8's byte-order mark and no-break space.
 */
static const bool separates[256] = {
	[' '] = true,  ['\t'] = true, ['\f'] = true, ['"'] = true,  ['\''] = true,
	[','] = true,  [';'] = true,  ['['] = true,  [']'] = true,  [0xef] = true,
	[0xbb] = true, [0xbf] = true, [0xc2] = true, [0xa0] = true,
};

/*
 * Whether the input starts with several lines that are not text, and none that could be a record.
 * It waits for a slow pipe only after such lines.
 */
static bool looks_binary(struct input *input)
{
	size_t available = input_peek(input, 1), damaged_lines = 0, field = 0;
	bool is_damaged = false, has_long_field = false;

	for (size_t i = 0; i < MIN(available, SNIFF_LENGTH); i++) {
		const uint8_t byte = input->next[i];

		field = isalnum(byte) || byte == '+' || byte == '/' ? field + 1 : 0;
		has_long_field |= field >= MIN_LONGEST_FIELD;
		if (byte == '\n' || byte == '\r') {
			if (has_long_field && !is_damaged)
				return false;
			is_damaged = has_long_field = false;
		} else if (iscntrl(byte) && !isspace(byte)) {
			damaged_lines += !is_damaged;
			is_damaged = true;
		}
		if (damaged_lines > 1)
			available = input_peek(input, i + 2);
	}
	return damaged_lines > 1 && (is_damaged || !has_long_field);
}

static bool recognise_lines(struct input *input)
{
	/* No text in UTF-8 starts so, and all in UTF-16 does. */
	return input_byte(input) < 0xfe && !looks_binary(input);
}

/* Stops at a comment, or at one more than MAX_FIELDS. */
static size_t split_fields(struct field line, struct field *fields)
{
	const char *text = line.text, *end = text + line.length;
	size_t count = 0;

	while (count <= MAX_FIELDS) {
		while (text < end && separates[(uint8_t)*text])
			text++;
		if (text == end || is_comment((struct field){ text, end - text }))
			break;
		fields[count].text = text;
		while (text < end && !separates[(uint8_t)*text])
			text++;
		fields[count].length = text - fields[count].text;
		count++;
	}
	return count;
}

static void take_byte_list(struct batch *batch, const char *text, const char *end)
{
	ptrdiff_t size;

	end = memchr(text, '#', end - text) ?: end;
	while (end > text && separates[(uint8_t)end[-1]])
		end--;
	size = decode_byte_list(text, end - text, wire_room(batch), ACCEL_TX_MAX_SIZE);
	if (size == NOT_ENCODED)
		add_with_text(batch, RECORD_UNCHECKED,
			      "more fields than KEY SIGNATURE MESSAGE, and not a list of byte "
			      "values; in a table, name the transaction's column with --column");
	else
		take_wire(batch, size);
}

static void decode_line(struct batch *batch, struct field line)
{
	struct field fields[MAX_FIELDS + 1] = { 0 };
	enum encoding encoding;
	ptrdiff_t size;
	size_t count;

	/* Nearly every line is a transaction and nothing else, which decoding it proves. */
	size = line.length > MIN_TRANSACTION ? decode_any(batch, line.text, line.length) : 0;
	if (size > 0) {
		take_wire(batch, size);
		return;
	}
	count = split_fields(line, fields);
	if (count == 1)
		take_text(batch, fields[0].text, fields[0].length);
	else if (count == 2 && encoding_named(fields[1].text, fields[1].length, &encoding))
		take_encoded(batch, encoding, fields[0].text, fields[0].length);
	else if (count > MAX_FIELDS)
		take_byte_list(batch, fields[0].text, line.text + line.length);
	else if (count)
		take_triple(batch, fields);
}

static void decode_lines(struct batch *batch, const struct piece *piece)
{
	const char *text = (const char *)batch->text.data + piece->start;

	for (const char *end = text + piece->length; text < end;) {
		batch->place++;
		decode_line(batch, next_line(&text, end));
	}
	add_record(batch, MARK_LINES);
}

static bool cut_lines(struct cutter *cutter, struct batch *batch)
{
	return cut_rows(cutter, cutter->state, batch, (struct piece){ .decode = decode_lines });
}

const struct format lines_format = {
	.name = "lines",
	.recognise = recognise_lines,
	.records = &(const struct record_reader){ .state_size = sizeof(struct row_cutter),
						  .cut = cut_lines },
};
