// SPDX-License-Identifier: MIT
/*
 * Cuts a stream of JSON into values that threads can decode apart. Arrays at the top are opened,
 * and a block's long lists are lifted out of their reply, an element at a time. Only strings and
 * brackets are followed here, 64 bytes at a step; the decoder judges the syntax of every piece.
 */
#include "formats/json.h"

#include <ctype.h>
#include <inttypes.h>

#include "formats/rows.h"
#include "formats/rpc.h"
#include "formats/vectors.h"

#define MAX_VALUE (32 << 20)
#define STEP 64
#define BLANKS " \t\r\n"

struct json_cutter {
	struct scan scan;
	bool in_value;
	size_t scanned; /* of that value, or of the part of a reply that follows a list */
	uint64_t value_line;
	uint64_t open_arrays; /* around the replies */

	/* In a list. The reply so far, without its lists' elements, is in the cutter's @held. */
	enum json_role list;
	uint64_t reply_depth, reply_line;
};

/* The text of one file in a batch. */
struct view {
	const char *base, *next, *end;
	bool last; /* nothing will follow @end */
};

static bool is_one_of(char byte, const char *set)
{
	return byte && strchr(set, byte);
}

static bool starts_with(const char *text, const char *end, const char *start)
{
	return (size_t)(end - text) >= strlen(start) && !memcmp(text, start, strlen(start));
}

/* Whether a comment or a line of wscat's starts here. */
static bool is_remark(const char *text, const char *end)
{
	return (*text == '#' && is_comment((struct field){ text, end - text })) ||
	       starts_with(text, end, "Connected (") || starts_with(text, end, "Disconnected (");
}

/*
 * Skips what may stand between values at the top: blanks and commas, the byte-order marks of files
 * that were joined, comments, and what wscat adds. Stops at a line whose end has not yet come.
 */
static const char *skip_between(const char *text, const char *end, bool last, uint64_t *line)
{
	while (text < end) {
		if (is_remark(text, end)) {
			const char *rest = text;
			const struct field remark = next_line(&rest, end);

			if (text + remark.length == end)
				return last ? end : text;
			text += remark.length;
		} else if (is_one_of(*text, BLANKS ",<>" BYTE_ORDER_MARK)) {
			*line += *text++ == '\n';
		} else {
			break;
		}
	}
	return text;
}

static const char *skip_blanks(const char *text, const char *end)
{
	while (text < end && is_one_of(*text, BLANKS))
		text++;
	return text;
}

static bool recognise_json(struct input *input)
{
	size_t available = input_peek(input, 1);

	for (;; available = input_peek(input, available + 1)) {
		const char *end = (const char *)input->end, *start, *rest;
		const bool last = input->ended || available >= INPUT_WINDOW;
		uint64_t line = 0;

		start = skip_between((const char *)input->next, end, last, &line);
		if (!last && (end - start < STEP || is_one_of(*start, "#") ||
			      starts_with(start, end, "Connected (")))
			continue;
		if (starts_with(start, end, "null"))
			rest = start + strlen("null");
		else if (start < end && is_one_of(*start, "{["))
			rest = start + 1;
		else
			return false;
		rest = skip_blanks(rest, end);
		if (rest == end || starts_with(rest, end, "null"))
			return true;
		return is_one_of(*rest, *start == '{' ? "\"}" :
					*start == '[' ? "{[\"]0123456789" :
							"{");
	}
}

struct step_bits {
	uint64_t quotes, backslashes, opens, closes, newlines;
};

static inline uint64_t bits_of(const char *text, uint8_t byte, uint8_t ignored)
{
	uint64_t bits = 0;

#pragma GCC unroll 4
	for (int at = 0; at < STEP; at += VECTOR_BYTES)
		bits |= BITS_WHERE((load_vector(text + at) | ignored) == byte) << at;
	return bits;
}

static inline struct step_bits classify(const char *text, uint64_t valid)
{
	/* A square bracket and a curly one differ in one bit. */
	struct step_bits bits = { .quotes = bits_of(text, '"', 0) & valid,
				  .opens = bits_of(text, '{', '{' ^ '[') & valid,
				  .closes = bits_of(text, '}', '}' ^ ']') & valid };
	test_vector rare = { 0 };

#pragma GCC unroll 4
	for (int at = 0; at < STEP; at += VECTOR_BYTES)
		rare |= (test_vector)((load_vector(text + at) == '\\') |
				      (load_vector(text + at) == '\n'));
	if (vector_bits(rare)) {
		bits.backslashes = bits_of(text, '\\', 0) & valid;
		bits.newlines = bits_of(text, '\n', 0) & valid;
	}
	return bits;
}

/* The bytes that a backslash escapes. */
static inline uint64_t find_escaped(struct scan *scan, uint64_t backslashes, size_t count)
{
	uint64_t escaped = scan->escaped;

	scan->escaped = false;
	for (backslashes &= ~escaped; backslashes; backslashes &= ~escaped & (backslashes - 1)) {
		escaped |= (backslashes & -backslashes) << 1;
		scan->escaped = (size_t)__builtin_ctzll(backslashes) == count - 1;
	}
	return escaped;
}

/* Bit i of the result is the parity of bits 0 to i. */
static inline uint64_t running_parity(uint64_t bits)
{
#pragma GCC unroll 6
	for (int shift = 1; shift < STEP; shift *= 2)
		bits ^= bits << shift;
	return bits;
}

/* The list that the bracket at @open starts, going by the key before it. */
static enum json_role list_at(const char *start, const char *open, const char *end)
{
	static const char transactions[] = "\"transactions\"", rewards[] = "\"rewards\"";
	const char *key_end = open;

	if (*open != '[' || (open + 1 < end && open[1] == ']'))
		return JSON_REPLY;
	while (key_end > start && (key_end[-1] == ':' || (uint8_t)key_end[-1] <= ' '))
		key_end--;
	if (key_end - start >= (ptrdiff_t)strlen(transactions) &&
	    starts_with(key_end - strlen(transactions), open, transactions))
		return JSON_TRANSACTION;
	if (key_end - start >= (ptrdiff_t)strlen(rewards) &&
	    starts_with(key_end - strlen(rewards), open, rewards))
		return JSON_REWARD;
	return JSON_REPLY;
}

/*
 * Follows the container or string that began at @start, from @text on. Returns what follows its end
 * or, if @list is given, the bracket of a list to be lifted out. Returns NULL if @end came first.
 */
static inline const char *follow_steps(struct scan *scan, const char *start, const char *text,
				       const char *end, enum json_role *list)
{
	for (; text < end; text += STEP) {
		const size_t count = MIN(end - text, STEP);
		const struct step_bits bits = classify(text, UINT64_MAX >> (STEP - count));
		const uint64_t quotes = bits.quotes & ~find_escaped(scan, bits.backslashes, count);
		const uint64_t strings = running_parity(quotes) ^ -(uint64_t)scan->in_string;
		uint64_t events = ((bits.opens | bits.closes) & ~strings) | bits.newlines |
				  (scan->depth ? 0 : quotes & ~strings);

		for (; events; events &= events - 1) {
			const int at = __builtin_ctzll(events);
			const bool opens = bits.opens >> at & 1;

			if (bits.newlines >> at & 1) {
				scan->broken = strings >> at & 1;
				if (scan->broken)
					return NULL;
				scan->line++;
				continue;
			}
			scan->depth += opens - (bits.closes >> at & 1);
			if (!scan->depth ||
			    (list && opens && (*list = list_at(start, text + at, end)))) {
				scan->in_string = scan->escaped = false;
				return text + at + 1;
			}
		}
		scan->in_string = strings >> (STEP - 1);
	}
	return NULL;
}

/* With a copy of @scan, which can stay in registers. */
static const char *follow(struct scan *scan, const char *start, const char *text, const char *end,
			  enum json_role *list)
{
	struct scan copy = *scan;
	const char *past = follow_steps(&copy, start, text, end, list);

	*scan = copy;
	return past;
}

const char *find_value_end(struct scan *scan, const char *text, const char *end)
{
	return follow(scan, text, text, end, NULL);
}

/* A bare word, such as null, runs to the next delimiter. */
static const char *follow_word(const struct view *view, const char *text)
{
	for (text = MAX(text, view->next + 1); text < view->end; text++)
		if (is_one_of(*text, BLANKS ",[]{}\""))
			return text;
	return view->last ? view->end : NULL;
}

static void begin_value(struct json_cutter *json, uint64_t depth)
{
	json->in_value = true;
	json->scanned = 0;
	json->scan.depth = depth;
	json->value_line = depth ? json->reply_line : json->scan.line;
}

/* Moves on to the next value, or past a bracket. Returns false if more text is needed. */
static bool step_between(struct json_cutter *json, struct view *view)
{
	const char *first;

	view->next = skip_between(view->next, view->end, view->last, &json->scan.line);
	if (view->next == view->end || is_remark(view->next, view->end) ||
	    (!view->last && is_one_of(*view->next, "#CD") &&
	     !memchr(view->next, '\n', view->end - view->next)))
		return false;
	if (json->list && *view->next == ']') {
		json->list = JSON_REPLY;
		begin_value(json, json->reply_depth);
		return true;
	}
	if (!json->list && json->open_arrays && *view->next == ']') {
		json->open_arrays--;
		view->next++;
		return true;
	}
	if (!json->list && *view->next == '[') {
		first = skip_blanks(view->next + 1, view->end);
		if (first == view->end && !view->last)
			return false;
		/* An array of numbers is the bytes of one transaction. */
		if (first == view->end || !isdigit((uint8_t)*first)) {
			json->open_arrays++;
			view->next++;
			return true;
		}
	}
	begin_value(json, 0);
	return true;
}

/* Copies a reply that had lists to where a batch can hold it: before the text still to be cut. */
static void finish_reply(struct cutter *cutter, struct batch *batch, struct view *view,
			 struct piece *piece)
{
	const size_t next = view->next - view->base, end = view->end - view->base;

	piece->start = batch->text.length;
	piece->length = cutter->held.length;
	bytes_append(&batch->text, cutter->held.data, cutter->held.length);
	bytes_reserve(&batch->text, VECTOR_SLACK);
	cutter->held.length = 0;
	view->base = (const char *)batch->text.data;
	view->next = view->base + next;
	view->end = view->base + end;
}

/* Returns false if more text is needed. */
static bool step_in_value(struct cutter *cutter, struct batch *batch, struct view *view)
{
	struct json_cutter *json = cutter->state;
	struct piece piece = { .decode = decode_json,
			       .place = json->value_line,
			       .arg = json->list };
	const char *start = view->next, *from = start + json->scanned, *past;
	const bool in_list = json->list;

	if (json->scan.depth || is_one_of(*start, "[{\""))
		past = follow(&json->scan, start, from, view->end, in_list ? NULL : &json->list);
	else
		past = follow_word(view, from);
	json->scanned = (past ?: view->end) - start;
	if (json->scan.broken)
		input_fail(cutter->input, "line %" PRIu64 ": cut off in a JSON string",
			   json->scan.line);
	else if (json->scanned + (in_list ? 0 : cutter->held.length) > MAX_VALUE)
		input_fail(cutter->input, "line %" PRIu64 ": JSON value is over %d MiB",
			   json->value_line, MAX_VALUE >> 20);
	if (!past || json->scan.broken ||
	    json->scanned + (in_list ? 0 : cutter->held.length) > MAX_VALUE)
		return false;
	json->in_value = false;
	view->next = past;
	piece.start = start - view->base;
	piece.length = past - start;
	if (!in_list && (json->list || cutter->held.length)) {
		bytes_append(&cutter->held, start, piece.length);
		json->reply_depth = json->scan.depth;
		json->reply_line = json->value_line;
		if (json->list)
			return true;
		finish_reply(cutter, batch, view, &piece);
	}
	add_piece(batch, piece);
	return true;
}

static void check_end(struct input *input, const struct json_cutter *json)
{
	if (json->in_value || json->list)
		input_fail(input, "cut off in the JSON that starts on line %" PRIu64,
			   json->in_value ? json->value_line : json->reply_line);
	else if (json->open_arrays)
		input_fail(input, "cut off in a JSON array");
}

static bool cut_json(struct cutter *cutter, struct batch *batch)
{
	struct json_cutter *json = cutter->state;
	const size_t earlier_pieces = batch->pieces.length;
	struct input *input = cutter->input;
	size_t next = batch->text.length, rest = cutter->carry.length;
	bool more;

	json->scan.line = json->scan.line ?: 1;
	bytes_append(&batch->text, cutter->carry.data, rest);
	do {
		struct view view;

		more = read_text(cutter, batch);
		view.base = (const char *)batch->text.data;
		view.next = view.base + next;
		view.end = view.base + batch->text.length;
		view.last = !more && !*input->error;
		while (json->in_value ? step_in_value(cutter, batch, &view) :
					step_between(json, &view))
			;
		rest = view.end - view.next;
		next = view.next - view.base;
		if (!json->in_value && rest > MAX_VALUE)
			input_fail(input, "line %" PRIu64 " is over %d MiB", json->scan.line,
				   MAX_VALUE >> 20);
		/* What is left must be last, for more to be read after it. */
		if (next + rest < batch->text.length) {
			uint8_t *room = bytes_extend(&batch->text, rest);

			memcpy(room, batch->text.data + next, rest);
			next = batch->text.length - rest;
		}
	} while (more && !*input->error &&
		 !(is_full(batch) &&
		   (batch->pieces.length > earlier_pieces || next >= batch->text_wanted)) &&
		 !(batch->pieces.length > earlier_pieces && input_stalls(input, cutter->deadline)));
	cutter->carry.length = 0;
	bytes_append(&cutter->carry, batch->text.data + next, rest);
	batch->text.length = next;
	if (!more)
		check_end(input, json);
	return more && !*input->error;
}

const struct format json_format = {
	.name = "json",
	.recognise = recognise_json,
	.records = &(const struct record_reader){ .state_size = sizeof(struct json_cutter),
						  .cut = cut_json,
						  .sparse = true },
};
