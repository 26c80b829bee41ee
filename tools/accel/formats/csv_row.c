// SPDX-License-Identifier: MIT
#include "formats/csv_row.h"

#include <ctype.h>

static void add_field(void *text, size_t length, void *arg)
{
	struct csv_row *row = arg;

	bytes_append(&row->text, text, length);
	bytes_append(&row->ends, &row->text.length, sizeof(size_t));
}

static void end_row(int terminator, void *arg)
{
	(void)terminator;
	((struct csv_row *)arg)->whole = true;
}

void csv_row_open(struct csv_row *row, char delimiter)
{
	*row = (struct csv_row){ .whole = false };
	csv_init(&row->parser, 0);
	csv_set_delim(&row->parser, delimiter);
	csv_set_blk_size(&row->parser, ACCEL_TX_MAX_SIZE);
}

void csv_row_close(struct csv_row *row)
{
	csv_free(&row->parser);
	bytes_free(&row->text);
	bytes_free(&row->ends);
}

bool csv_has_only_names(struct field line)
{
	size_t run = 0, letters = 0, digits = 0;

	for (size_t i = 0; i < line.length; i++) {
		uint8_t byte = line.text[i];

		run = isalnum(byte) || byte == '+' || byte == '/' ? run + 1 : 0;
		letters += !!isalpha(byte);
		digits += !!isdigit(byte);
		if (run > MAX_NAME || (iscntrl(byte) && byte != '\t'))
			return false;
	}
	return letters || !digits;
}

bool csv_is_remark(struct field line)
{
	return is_comment(line) && csv_has_only_names(line);
}

uint64_t csv_row_read(struct csv_row *row, const char **text, const char *end)
{
	uint64_t lines = 0;

	row->text.length = row->ends.length = 0;
	row->whole = false;
	while (!row->whole && *text < end) {
		struct field line = next_line(text, end);

		if (!lines++ && (!line.length || csv_is_remark(line)))
			break;
		if (csv_parse(&row->parser, line.text, line.length, add_field, end_row, row) <
			    line.length ||
		    !csv_parse(&row->parser, "\n", 1, add_field, end_row, row))
			must(NULL);
		if (!row->whole && !memchr(line.text, '"', line.length) && lines == 1)
			break; /* only blanks */
	}
	csv_fini(&row->parser, add_field, end_row, row);
	return lines;
}

size_t csv_field_count(const struct csv_row *row)
{
	return COUNT(row->ends, size_t);
}

static bool is_padding(uint8_t byte)
{
	return isspace(byte) || byte == '\'' || (byte && strchr(BYTE_ORDER_MARK "\xc2\xa0", byte));
}

struct field csv_field(const struct csv_row *row, size_t column)
{
	const char *text = (const char *)row->text.data;
	size_t start, end;

	if (column >= csv_field_count(row))
		return (struct field){ "", 0 };
	start = column ? ITEMS(row->ends, size_t)[column - 1] : 0;
	end = ITEMS(row->ends, size_t)[column];
	while (start < end && is_padding(text[start]))
		start++;
	while (start < end && is_padding(text[end - 1]))
		end--;
	return (struct field){ text + start, end - start };
}

bool csv_is_transaction(struct batch *batch, struct field field)
{
	ptrdiff_t size =
		field.length > MIN_TRANSACTION ? decode_any(batch, field.text, field.length) : 0;
	struct accel_tx tx;

	return size >= MIN_TRANSACTION && !accel_tx_parse(wire_room(batch), size, &tx);
}
