// SPDX-License-Identifier: MIT
#include "formats/csv_header.h"

#include <ctype.h>
#include <inttypes.h>

#define DELIMITERS ",;\t|"
#define MAX_HEADING_LINES 32 /* titles and comments, the header and the first row */
#define MAX_NAME_WORDS 4
#define NAMED_SCORE 65536

/* A column is known by any of these words in its name. */
#define SPECIFIC_WORDS " transaction transactions tx txs txn rawtx "
#define TRANSACTION_WORDS SPECIFIC_WORDS "raw wire base64 b64 base58 hex data bytes payload "
#define ADJECTIVES "signed serialized serialised encoded solana base 64 58 "
static const char *const triple_words[] = { " key pubkey publickey signer address ",
					    " signature sig ", " message msg " };

/* An error message may be in any language, so it is titles that are known by their words. */
#define TITLE_WORDS                                                                                 \
	" export exported report table sheet list dump query results generated created saved "      \
	"downloaded date time utc page rows records block blocks slot slots epoch mainnet beta "    \
	"devnet testnet wallet account history all my the of for from to on at in by and csv "      \
	"t z am pm st nd rd th jan january feb february mar march apr april may jun june jul july " \
	"aug august sep september oct october nov november dec december " TRANSACTION_WORDS         \
		ADJECTIVES

#define ERROR_WORDS                                                                             \
	" error errors err fail fails failed failure fatal exception traceback panic panicked " \
	"warning timeout timed refused denied unauthorized forbidden unavailable unreachable "  \
	"invalid not no cannot unable busy exceeded aborted killed truncated incomplete retry " \
	"again curl too bad limit limited reset skipped "

/* Words end at anything but a letter or digit, and where camelCase starts another. */
static size_t count_words(struct field name, const char *among)
{
	size_t count = 0;

	for (size_t at = 0; at < name.length;) {
		char word[MAX_NAME + 3] = " ";
		size_t length = 1;

		while (at < name.length && isalnum((uint8_t)name.text[at]) && length <= MAX_NAME &&
		       !(length > 1 && isupper((uint8_t)name.text[at]) &&
			 islower((uint8_t)name.text[at - 1])))
			word[length++] = (char)tolower((uint8_t)name.text[at++]);
		word[length] = ' ';
		count += length > 1 && (!among || strstr(among, word));
		at += length == 1;
	}
	return count;
}

static bool is_named(struct field name, const char *column)
{
	return name.length == strlen(column) && !strncasecmp(name.text, column, name.length);
}

static bool names_transactions(struct field name)
{
	return count_words(name, SPECIFIC_WORDS) &&
	       count_words(name, NULL) == count_words(name, TRANSACTION_WORDS ADJECTIVES);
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
	const char *text = line.text;
	unsigned int score = 0, names = 0;
	struct csv_row row;

	csv_row_open(&row, commonest_delimiter(line));
	csv_row_read(&row, &text, text + line.length);
	for (size_t i = 0; i < csv_field_count(&row); i++) {
		const struct field name = csv_field(&row, i);
		const size_t words = count_words(name, NULL);

		if (column && is_named(name, column))
			score += NAMED_SCORE;
		if (!name.length || words > MAX_NAME_WORDS || isdigit((uint8_t)*name.text) ||
		    memchr(name.text, ':', name.length))
			continue;
		names++;
		score += count_words(name, TRANSACTION_WORDS) &&
			 words == count_words(name, TRANSACTION_WORDS ADJECTIVES);
	}
	csv_row_close(&row);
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
		    (!even_data && !csv_has_only_names(line))) {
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
		if (best ? csv_is_remark(line) : is_comment(line))
			continue;
		counted++;
		if (!csv_has_only_names(line)) {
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

bool csv_has_header(struct input *input)
{
	struct heading heading;

	return find_heading(input, NULL, &heading);
}

static size_t find_named(const struct csv_row *header, const char *column, struct input *input)
{
	size_t found = NO_COLUMN;
	uint64_t number;

	for (size_t i = 0; i < csv_field_count(header); i++) {
		if (!is_named(csv_field(header, i), column))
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
static void list_name(char *names, const struct csv_row *header, size_t column)
{
	struct field name = csv_field(header, column);
	size_t used = strlen(names);

	snprintf(names + used, ERROR_SIZE - used, "%s'%.*s'", used ? ", " : "", (int)name.length,
		 name.text);
}

static bool find_triple(const struct csv_row *header, struct csv_layout *layout)
{
	size_t columns[3], found = 0;

	for (size_t part = 0; part < ARRAY_SIZE(columns); part++) {
		size_t matches = 0;

		for (size_t i = 0; i < csv_field_count(header); i++) {
			if (count_words(csv_field(header, i), triple_words[part])) {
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
static void guess_columns(struct input *input, struct batch *batch, const struct csv_row *header,
			  const struct csv_row *first, struct csv_layout *layout)
{
	char names[ERROR_SIZE] = "";
	size_t candidates = 0;

	for (int by_name = 0; by_name <= 1 && !candidates; by_name++) {
		if (by_name && find_triple(header, layout))
			return;
		for (size_t i = 0; i < csv_field_count(header); i++) {
			struct field value = csv_field(first, i);

			if (by_name ? !count_words(csv_field(header, i), TRANSACTION_WORDS) ||
					      (csv_field_count(header) > 1 && value.length &&
					       value.length <= MIN_TRANSACTION) :
				      !csv_is_transaction(batch, value))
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

static bool reads_as_title(struct field line)
{
	struct field word = { line.text, 0 };

	for (size_t at = 0; at <= line.length; at++) {
		const uint8_t byte = at < line.length ? line.text[at] : ' ';

		if (isalpha(byte)) {
			word.length++;
			continue;
		}
		if (!isascii(byte) || count_words(word, TITLE_WORDS) < count_words(word, NULL))
			return false;
		word = (struct field){ line.text + at + 1, 0 };
	}
	return true;
}

/* A spreadsheet fills a title's row with empty cells, as no program that prints an error does. */
static bool is_spreadsheet_title(struct field line, char delimiter)
{
	const char *text = line.text;
	struct csv_row row;
	bool is_padded;

	csv_row_open(&row, delimiter);
	csv_row_read(&row, &text, text + line.length);
	is_padded = csv_field_count(&row) > 1;
	for (size_t i = 1; i < csv_field_count(&row); i++)
		is_padded &= !csv_field(&row, i).length;
	csv_row_close(&row);
	return is_padded && !count_words(line, ERROR_WORDS);
}

/* Byte values, spaced hex and folded base64 have no long word, so they pass for names. */
static bool reads_as_data(struct field line, size_t *unspaced)
{
	size_t digits = 0;

	for (size_t i = 0; i < line.length; i++) {
		digits += !!isdigit((uint8_t)line.text[i]);
		*unspaced = line.text[i] == ' ' ? 0 : *unspaced + !!isalnum((uint8_t)line.text[i]);
	}
	return digits >= MIN_TRANSACTION || *unspaced >= MIN_TRANSACTION;
}

/* The lines above the header are skipped, so none may be a record or stand in the place of one. */
static void check_titles(struct batch *batch, const char *text, const char *end, char delimiter)
{
	size_t unspaced = 0;

	for (uint64_t number = 1; text < end; number++) {
		const struct field line = next_line(&text, end);
		char cause[ERROR_SIZE];
		const char *kind;

		if (is_comment(line))
			continue;
		if (reads_as_data(line, &unspaced))
			kind = "a transaction";
		else if (!reads_as_title(line) && !is_spreadsheet_title(line, delimiter))
			kind = "an error message";
		else
			continue;
		snprintf(cause, sizeof(cause),
			 "may be %s; if it is a title, start it with '#': %.*s", kind,
			 (int)MIN(line.length, 2 * MAX_NAME), line.text);
		cut_mark(batch, MARK_ERROR, cause, number, PLACE_LINE);
	}
}

void csv_read_header(struct cutter *cutter, struct batch *batch, struct csv_layout *layout)
{
	const char *column = cutter->options->column, *text;
	struct input *input = cutter->input;
	char names[ERROR_SIZE] = "";
	struct csv_row header, first;
	struct heading heading;

	input_skip(input, BYTE_ORDER_MARK);
	find_heading(input, column, &heading);
	*layout = (struct csv_layout){ .delimiter = heading.delimiter,
				       .named = column != NULL,
				       .columns = { NO_COLUMN, NO_COLUMN, NO_COLUMN } };
	csv_row_open(&header, heading.delimiter);
	csv_row_open(&first, heading.delimiter);
	/* Until its line is whole, the first row's transaction would look cut off. */
	peek_line(input, &(size_t){ heading.first_row.start }, true);
	if (!*input->error) {
		text = (const char *)input->next + heading.header.start;
		check_titles(batch, (const char *)input->next, text, heading.delimiter);
		csv_row_read(&header, &text, (const char *)input->next + heading.header.end);
		text = (const char *)input->next + heading.first_row.start;
		if (heading.first_row.start)
			csv_row_read(&first, &text, (const char *)input->end);
		input->next += heading.header.end;
	}
	/* Such as an error message with a comma, above a list of transactions. */
	if (!column && csv_field_count(&first) == 1 && csv_field_count(&header) > 1)
		input_fail(input,
			   "line %" PRIu64
			   " is neither a record nor a header for the rows below it",
			   heading.lines);
	if (column)
		layout->columns[0] = find_named(&header, column, input);
	else
		guess_columns(input, batch, &header, &first, layout);
	layout->vague = !column && !names_transactions(csv_field(&header, layout->columns[0]));
	for (size_t i = 0; i < csv_field_count(&header); i++)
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
	csv_row_close(&header);
	csv_row_close(&first);
}
