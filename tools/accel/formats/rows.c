// SPDX-License-Identifier: MIT
#include "formats/rows.h"

/* The longest message in hex, with its key and signature. */
#define MAX_ROW (2UL * ACCEL_MAX_MESSAGE + 4096)

/* Enough to hold the end of any transaction's line. */
#define PROBE (4 * ACCEL_TX_MAX_SIZE)

/* So that a file with only CRs is not searched to its end for each line's LF. */
#define SEARCH_STEP 2048

static const char *line_end(const char *text, const char *end)
{
	for (; text < end; text += MIN(end - text, SEARCH_STEP)) {
		const char *stop = text + MIN(end - text, SEARCH_STEP);
		const char *lf = memchr(text, '\n', stop - text);
		const char *cr = memchr(text, '\r', (lf ?: stop) - text);

		if (cr || lf)
			return cr ?: lf;
	}
	return end;
}

struct field next_line(const char **text, const char *end)
{
	const char *stop = line_end(*text, end);
	struct field line = { *text, stop - *text };

	*text = stop + (stop < end) + (end - stop > 1 && stop[0] == '\r' && stop[1] == '\n');
	return line;
}

static bool is_spreadsheet_error(const char *text, size_t length)
{
	static const char *const errors[] = { "#N/A",	"#DIV/0!", "#REF!", "#VALUE!",
					      "#NAME?", "#NUM!",   "#NULL!" };

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		if (length >= strlen(errors[i]) && !memcmp(text, errors[i], strlen(errors[i])))
			return true;
	return false;
}

bool is_comment(struct field line)
{
	size_t at = 0;

	while (at < line.length && line.text[at] && strchr(" \t" BYTE_ORDER_MARK, line.text[at]))
		at++;
	return at < line.length && line.text[at] == '#' &&
	       !is_spreadsheet_error(line.text + at, line.length - at);
}

/* Just past the last line end from @text to @end, or NULL. */
static const char *past_last_line(const char *text, const char *end)
{
	const char *lf = memrchr(text, '\n', end - text), *from = lf ? lf + 1 : text;
	const char *cr = memrchr(from, '\r', end - from);

	return cr ? cr + 1 : lf ? lf + 1 : NULL;
}

/* As in libcsv, a quote opens only at the start of a field, or after the one that closed it. */
static bool opens_quotes(const char *start, const char *quote, char delimiter)
{
	if (quote > start && quote[-1] == '"')
		return true;
	while (quote > start && quote[-1] != delimiter && (quote[-1] == ' ' || quote[-1] == '\t'))
		quote--;
	return quote == start || quote[-1] == delimiter || quote[-1] == '\n' || quote[-1] == '\r';
}

/* Searches from @text on. A row begins at @start. */
static const char *past_last_row(struct row_cutter *rows, const char *start, const char *text,
				 const char *end)
{
	const char *past = NULL;

	while (text < end) {
		const char *quote = rows->delimiter ? memchr(text, '"', end - text) : NULL;

		if (!rows->quoted)
			past = past_last_line(text, quote ?: end) ?: past;
		if (!quote)
			break;
		rows->quoted = !rows->quoted && opens_quotes(start, quote, rows->delimiter);
		text = quote + 1;
	}
	return past;
}

/*
 * Of a plain file, only the place to cut is read here. Copying the rest out of the page cache would
 * hold all the threads to the pace of one.
 */
static bool defer_rows(struct input *input, struct batch *batch, struct piece piece)
{
	uint64_t begin = input_offset(input), end = begin + batch->text_wanted - piece.start;
	char probe[PROBE], error[ERROR_SIZE] = "";
	const char *lf;

	if (piece.start >= batch->text_wanted || end + PROBE >= input->size ||
	    !input_read_at(input, probe, PROBE, end, error) || !(lf = memchr(probe, '\n', PROBE)))
		return false;
	end += lf + 1 - probe;
	input_open_range(&batch->deferred, input, begin, end);
	batch->deferred_piece = COUNT(batch->pieces, struct piece);
	piece.length = end - begin;
	bytes_extend(&batch->text, piece.length);
	add_piece(batch, piece);
	input_seek(input, end);
	return true;
}

static void skip_long_row(struct input *input, struct row_cutter *rows, struct batch *batch)
{
	while (input_peek(input, 1)) {
		input->next = (uint8_t *)line_end((char *)input->next, (char *)input->end);
		if (input->next < input->end) {
			rows->after_cr = *input->next++ == '\r';
			break;
		}
	}
	cut_mark(batch, RECORD_UNCHECKED, "line is too long: a message may have 64 MiB", 1,
		 PLACE_LINE);
	cut_mark(batch, MARK_LINES, NULL, 1, PLACE_LINE);
	if (rows->quoted)
		input_fail(input, "has a quote that is never closed");
}

bool cut_rows(struct cutter *cutter, struct row_cutter *rows, struct batch *batch,
	      struct piece piece)
{
	struct input *input = cutter->input;
	const bool rereads = input->seekable && !input->remote && !rows->delimiter;
	size_t searched = 0, length;
	const char *text;
	bool more;

	if (rows->after_cr && !cutter->carry.length)
		input_skip(input, "\n");
	rows->after_cr = rows->quoted = false;
	piece.start = batch->text.length;
	if (rereads && !*input->error && defer_rows(input, batch, piece))
		return true;
	bytes_append(&batch->text, cutter->carry.data, cutter->carry.length);
	cutter->carry.length = 0;
	do {
		const char *past;

		more = read_text(cutter, batch);
		text = (const char *)batch->text.data + piece.start;
		length = batch->text.length - piece.start;
		past = past_last_row(rows, text, text + searched, text + length);
		searched = length;
		if (past)
			piece.length = past - text;
		if (!piece.length && length > MAX_ROW) {
			batch->text.length = piece.start;
			skip_long_row(input, rows, batch);
			return true;
		}
	} while (more &&
		 !(piece.length && (is_full(batch) || input_stalls(input, cutter->deadline))));

	/* A line that a failure cut short is not the user's, so it gets no verdict. */
	if (!more && !*input->error && !rows->quoted)
		piece.length = length;
	else if (!more)
		input_fail(input, "ends inside a quoted field");
	else if (rereads)
		input_seek(input, input_offset(input) - (length - piece.length));
	else
		bytes_append(&cutter->carry, text + piece.length, length - piece.length);
	rows->after_cr = piece.length && text[piece.length - 1] == '\r';
	batch->text.length = piece.start + piece.length;
	add_piece(batch, piece);
	return more;
}
