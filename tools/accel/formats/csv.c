// SPDX-License-Identifier: MIT
/* Tables under a header, with a column of transactions, or of keys, signatures and messages. */
#include <csv.h>
#include <ctype.h>

#include "formats/rows.h"

#define DELIMITERS ",;\t|"
#define MAX_HEADING_LINES 32 /* titles and comments, the header and the first row */
#define MAX_NAME 40 /* shorter than a key */
#define NO_COLUMN SIZE_MAX

/* A column is known by any of these words in its name. */
#define TRANSACTION_WORDS \
	" transaction transactions tx txs txn raw rawtx wire base64 b64 base58 hex data bytes payload "
static const char *const triple_words[] = { " key pubkey publickey signer address ",
					    " signature sig ", " message msg " };

struct layout {
	char delimiter;
	bool named; /* by --column, so the other columns are not wanted */
	size_t columns[3]; /* of a transaction, or of a triple */
};

struct csv_cutter {
	struct row_cutter rows;
	struct layout layout;
};

/* One row at a time. */
struct row {
	struct csv_parser parser;
	struct bytes text, ends;
	bool whole;
};

static void add_field(void *text, size_t length, void *arg)
{
	struct row *row = arg;

	bytes_append(&row->text, text, length);
	bytes_append(&row->ends, &row->text.length, sizeof(size_t));
}

static void end_row(int terminator, void *arg)
{
	(void)terminator;
	((struct row *)arg)->whole = true;
}

static void open_row(struct row *row, char delimiter)
{
	*row = (struct row){ .whole = false };
	csv_init(&row->parser, 0);
	csv_set_delim(&row->parser, delimiter);
	csv_set_blk_size(&row->parser, ACCEL_TX_MAX_SIZE);
}

static void close_row(struct row *row)
{
	csv_free(&row->parser);
	bytes_free(&row->text);
	bytes_free(&row->ends);
}

/* Text that has no field long enough to be a key, a signature or a transaction. */
static bool holds_only_names(struct field line)
{
	size_t run = 0, letters = 0;

	for (size_t i = 0; i < line.length; i++) {
		uint8_t byte = line.text[i];

		run = isalnum(byte) || byte == '+' || byte == '/' ? run + 1 : 0;
		letters += !!isalpha(byte);
		if (run > MAX_NAME || (iscntrl(byte) && byte != '\t'))
			return false;
	}
	return letters || !memchr(line.text, '1', line.length);
}

/* A first field may well start with '#', so a line with data is a row. */
static bool is_remark(struct field line)
{
	return is_comment(line) && holds_only_names(line);
}

/* Reads the row at @text, and moves @text past it. Returns how many lines it took. */
static uint64_t read_row(struct row *row, const char **text, const char *end)
{
	uint64_t lines = 0;

	row->text.length = row->ends.length = 0;
	row->whole = false;
	while (!row->whole && *text < end) {
		struct field line = next_line(text, end);

		if (!lines++ && (!line.length || is_remark(line)))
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

static size_t field_count(const struct row *row)
{
	return COUNT(row->ends, size_t);
}

static bool is_padding(uint8_t byte)
{
	return isspace(byte) || byte == '\'' || (byte && strchr(BYTE_ORDER_MARK "\xc2\xa0", byte));
}

static struct field field_at(const struct row *row, size_t column)
{
	const char *text = (const char *)row->text.data;
	size_t start, end;

	if (column >= field_count(row))
		return (struct field){ "", 0 };
	start = column ? ITEMS(row->ends, size_t)[column - 1] : 0;
	end = ITEMS(row->ends, size_t)[column];
	while (start < end && is_padding(text[start]))
		start++;
	while (start < end && is_padding(text[end - 1]))
		end--;
	return (struct field){ text + start, end - start };
}

static bool holds_transaction(struct batch *batch, struct field field)
{
	ptrdiff_t size =
		field.length > MIN_TRANSACTION ? decode_any(batch, field.text, field.length) : 0;
	struct accel_tx tx;

	return size >= MIN_TRANSACTION && !accel_tx_parse(wire_room(batch), size, &tx);
}

static void decode_row(struct batch *batch, const struct layout *layout, const struct row *row)
{
	struct field fields[3];

	if (!row->text.length)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = field_at(row, layout->columns[i]);
	if (layout->columns[1] != NO_COLUMN && layout->columns[2] >= field_count(row))
		add_with_text(batch, RECORD_UNCHECKED, "the row ends before its message");
	else if (layout->columns[1] != NO_COLUMN)
		take_triple(batch, fields);
	else if (!fields[0].length)
		add_with_text(batch, RECORD_UNCHECKED, "column %zu is empty",
			      layout->columns[0] + 1);
	else
		take_text(batch, fields[0].text, fields[0].length);
	for (size_t i = 0; !layout->named && i < field_count(row); i++)
		if (i != layout->columns[0] && i != layout->columns[2] &&
		    holds_transaction(batch, field_at(row, i)))
			add_with_text(
				batch, MARK_ERROR,
				"column %zu holds a transaction too; choose one with --column",
				i + 1);
}

static void decode_rows(struct batch *batch, const struct piece *piece)
{
	const char *text = (const char *)batch->text.data + piece->start;
	struct layout layout;
	uint64_t lines = 0;
	struct row row;

	memcpy(&layout, batch->text.data + piece->arg, sizeof(layout));
	open_row(&row, layout.delimiter);
	for (const char *end = text + piece->length; text < end;) {
		batch->place = lines + 1;
		lines += read_row(&row, &text, end);
		decode_row(batch, &layout, &row);
	}
	close_row(&row);
	batch->place = lines;
	add_record(batch, MARK_LINES);
}

/* Words end at anything but a letter or digit, and where camelCase starts another. */
static bool has_word(struct field name, const char *words)
{
	for (size_t at = 0; at < name.length;) {
		char word[MAX_NAME + 3] = " ";
		size_t length = 1;

		while (at < name.length && isalnum((uint8_t)name.text[at]) && length <= MAX_NAME &&
		       !(length > 1 && isupper((uint8_t)name.text[at]) &&
			 islower((uint8_t)name.text[at - 1])))
			word[length++] = (char)tolower((uint8_t)name.text[at++]);
		word[length] = ' ';
		if (length > 1 && strstr(words, word))
			return true;
		at += length == 1;
	}
	return false;
}

static char commonest_delimiter(struct field line)
{
	size_t most = 0;
	char best = ',';

	for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
		size_t count = 0;

		for (size_t i = 0; i < line.length; i++)
			count += line.text[i] == *delimiter;
		if (count > most)
			best = *delimiter;
		most = MAX(most, count);
	}
	return best;
}

/* How much @line looks like a header, and not like a title or an error message: 0 is not at all. */
static unsigned int header_score(struct field line, const char *column)
{
	unsigned int score = 0, names = 0;
	const char *text = line.text;
	struct row row;

	open_row(&row, commonest_delimiter(line));
	read_row(&row, &text, text + line.length);
	for (size_t i = 0; i < field_count(&row); i++) {
		struct field name = field_at(&row, i);
		size_t spaces = 0;

		for (size_t at = 0; at < name.length; at++)
			spaces += name.text[at] == ' ' ? 1 : name.text[at] == ':' ? 3 : 0;
		if (column && name.length == strlen(column) &&
		    !strncasecmp(name.text, column, name.length))
			score += 1 << 16;
		if (spaces > 2 || !name.length || isdigit((uint8_t)*name.text))
			continue;
		names++;
		score += has_word(name, TRANSACTION_WORDS);
	}
	close_row(&row);
	return score + (names > 1 ? names : 0);
}

/* Offsets from the start of the input. */
struct heading {
	struct {
		size_t start, end;
	} header, first_row;
	uint64_t lines; /* up to and including the header */
	char delimiter;
};

/*
 * Returns the line at @*offset, and moves @*offset to the next. It waits for the line's end, but
 * only with @even_data once that is plainly no header.
 */
static struct field peek_line(struct input *input, size_t *offset, bool even_data)
{
	for (size_t available = input_peek(input, *offset + 1);;
	     available = input_peek(input, available + 1)) {
		const char *start = (const char *)input->next,
			   *text = start + MIN(*offset, available);
		struct field line = next_line(&text, start + available);

		if (line.text + line.length + (text > line.text && text[-1] == '\r') <
			    start + available ||
		    input->ended || available >= INPUT_WINDOW ||
		    (!even_data && !holds_only_names(line))) {
			*offset = text - start;
			return line;
		}
	}
}

/* The header is the likeliest of the lines before the first that has data. */
static bool find_heading(struct input *input, const char *column, struct heading *heading)
{
	unsigned int best = 0;
	size_t offset = 0;

	*heading = (struct heading){ .delimiter = ',' };
	for (uint64_t number = 1, counted = 0; counted < MAX_HEADING_LINES; number++) {
		size_t start = offset;
		struct field line = peek_line(input, &offset, false);
		unsigned int score;

		if (offset == start || offset >= INPUT_WINDOW)
			break;
		if (best ? is_remark(line) : is_comment(line))
			continue;
		counted++;
		if (!holds_only_names(line)) {
			heading->first_row.start = start;
			if (!best)
				heading->delimiter = commonest_delimiter(line);
			break;
		}
		score = header_score(line, column);
		if (score <= best)
			continue;
		best = score;
		*heading = (struct heading){ .header = { start, offset },
					     .lines = number,
					     .delimiter = commonest_delimiter(line) };
	}
	return best;
}

static bool recognise_csv(struct input *input)
{
	struct heading heading;

	return find_heading(input, NULL, &heading);
}

static size_t find_named(const struct row *header, const char *column, struct input *input)
{
	size_t found = NO_COLUMN;
	uint64_t number;

	for (size_t i = 0; i < field_count(header); i++) {
		struct field name = field_at(header, i);

		if (name.length != strlen(column) ||
		    strncasecmp(name.text, column, name.length) != 0)
			continue;
		if (found != NO_COLUMN)
			input_fail(input, "has two columns named '%s'; give --column a number",
				   column);
		found = i;
	}
	if (found == NO_COLUMN && read_count(column, &number) && number)
		return number - 1;
	return found;
}

/* Appends the name of @column to the list in @names, which has ERROR_SIZE bytes. */
static void list_name(char *names, const struct row *header, size_t column)
{
	struct field name = field_at(header, column);
	size_t used = strlen(names);

	snprintf(names + used, ERROR_SIZE - used, "%s'%.*s'", used ? ", " : "", (int)name.length,
		 name.text);
}

static bool find_triple(const struct row *header, struct layout *layout)
{
	size_t columns[3], found = 0;

	for (size_t part = 0; part < ARRAY_SIZE(columns); part++) {
		size_t matches = 0;

		for (size_t i = 0; i < field_count(header); i++) {
			if (has_word(field_at(header, i), triple_words[part])) {
				columns[part] = i;
				matches++;
			}
		}
		found += matches == 1;
	}
	if (found == ARRAY_SIZE(columns))
		memcpy(layout->columns, columns, sizeof(columns));
	return found == ARRAY_SIZE(columns);
}

/* The first row says most. The names decide only if it has no sound transaction. */
static void guess_columns(struct input *input, struct batch *batch, const struct row *header,
			  const struct row *first, struct layout *layout)
{
	char names[ERROR_SIZE] = "";
	size_t candidates = 0;

	for (int by_name = 0; by_name <= 1 && !candidates; by_name++) {
		if (by_name && find_triple(header, layout))
			return;
		for (size_t i = 0; i < field_count(header); i++) {
			struct field value = field_at(first, i);

			if (by_name ? !has_word(field_at(header, i), TRANSACTION_WORDS) ||
					      (field_count(header) > 1 && value.length &&
					       value.length <= MIN_TRANSACTION) :
				      !holds_transaction(batch, value))
				continue;
			layout->columns[0] = i;
			candidates++;
			list_name(names, header, i);
		}
	}
	if (candidates > 1)
		input_fail(input,
			   "has several columns that may hold transactions; choose one with "
			   "--column: %s",
			   names);
}

static void read_heading(struct cutter *cutter, struct batch *batch, struct layout *layout)
{
	const char *column = cutter->options->column, *text;
	struct input *input = cutter->input;
	char names[ERROR_SIZE] = "";
	struct row header, first;
	struct heading heading;

	input_skip(input, BYTE_ORDER_MARK);
	find_heading(input, column, &heading);
	*layout = (struct layout){ heading.delimiter,
				   column != NULL,
				   { NO_COLUMN, NO_COLUMN, NO_COLUMN } };
	open_row(&header, heading.delimiter);
	open_row(&first, heading.delimiter);
	/* Until its line is whole, the first row's transaction would look cut off. */
	peek_line(input, &(size_t){ heading.first_row.start }, true);
	if (!*input->error) {
		text = (const char *)input->next + heading.header.start;
		read_row(&header, &text, (const char *)input->next + heading.header.end);
		text = (const char *)input->next + heading.first_row.start;
		if (heading.first_row.start)
			read_row(&first, &text, (const char *)input->end);
		input->next += heading.header.end;
	}
	if (column)
		layout->columns[0] = find_named(&header, column, input);
	else
		guess_columns(input, batch, &header, &first, layout);
	for (size_t i = 0; i < field_count(&header); i++)
		list_name(names, &header, i);
	if (layout->columns[0] == NO_COLUMN && !*names)
		input_fail(input, "has no header; give --column a number");
	else if (layout->columns[0] == NO_COLUMN && column)
		input_fail(input, "has no column '%s', only %s", column, names);
	else if (layout->columns[0] == NO_COLUMN)
		input_fail(input,
			   "has no column of whole transactions, for which ids cannot stand; "
			   "--column chooses among %s",
			   names);
	cut_mark(batch, MARK_LINES, NULL, heading.lines, PLACE_LINE);
	close_row(&header);
	close_row(&first);
}

static bool cut_csv(struct cutter *cutter, struct batch *batch)
{
	struct csv_cutter *csv = cutter->state;
	struct piece piece = { .decode = decode_rows };

	if (!csv->rows.delimiter)
		read_heading(cutter, batch, &csv->layout);
	csv->rows.delimiter = csv->layout.delimiter;
	piece.arg = batch->text.length;
	bytes_append(&batch->text, &csv->layout, sizeof(csv->layout));
	return cut_rows(cutter, &csv->rows, batch, piece);
}

const struct format csv_format = {
	.name = "csv",
	.recognise = recognise_csv,
	.records = &(const struct record_reader){ .state_size = sizeof(struct csv_cutter),
						  .cut = cut_csv },
};
