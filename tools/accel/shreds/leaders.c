// SPDX-License-Identifier: MIT
#include "shreds/leaders.h"

#include <inttypes.h>
#include <jansson.h>
#include <unistd.h>

#include "formats/encoding.h"
#include "input/walk.h"

/* An epoch takes about 40 MB as indented JSON. */
#define MAX_FILE_MIB 256
#define MAX_SLOT (1ULL << 62)

#define DIGITS "0123456789"
#define SEPARATORS " \t\r,;\"'"

struct term {
	uint64_t first, last;
	uint8_t key[ACCEL_KEY_SIZE];
};

static struct term *terms_of(const struct leaders *leaders)
{
	return (struct term *)leaders->terms.data;
}

static size_t term_count(const struct leaders *leaders)
{
	return leaders->terms.length / sizeof(struct term);
}

/* Lengthens @term by @next, if that has the same leader and starts within it or right after. */
static bool join_terms(struct term *term, const struct term *next)
{
	if (next->first < term->first ||
	    (next->first > term->last && next->first - term->last > 1) ||
	    memcmp(term->key, next->key, sizeof(term->key)) != 0)
		return false;
	term->last = MAX(term->last, next->last);
	return true;
}

static void add_term(struct leaders *leaders, const struct term *term)
{
	const size_t count = term_count(leaders);

	if (!count || !join_terms(&terms_of(leaders)[count - 1], term))
		bytes_append(&leaders->terms, term, sizeof(*term));
}

static bool read_key(const char *text, uint8_t *key)
{
	return text && decode(BASE58, text, strlen(text), key, ACCEL_KEY_SIZE) == ACCEL_KEY_SIZE;
}

static bool read_slot(const char *text, size_t length, uint64_t *slot)
{
	*slot = strtoull(text, NULL, 10);
	return length && strspn(text, DIGITS) == length && *slot <= MAX_SLOT;
}

/* "SLOT" or "FIRST-LAST". */
static bool read_slots(const char *text, struct term *term)
{
	const size_t length = strcspn(text, "-");
	const char *last = text[length] ? text + length + 1 : text;

	return read_slot(text, length, &term->first) &&
	       read_slot(last, strlen(last), &term->last) && term->first <= term->last;
}

static bool read_term(const char *slots, const char *key, struct term *term)
{
	return read_slots(slots, term) && read_key(key, term->key);
}

/* A line without a digit is a title or the names of columns: no slot can hide in it. */
static void add_lines(struct leaders *leaders, struct input *input, char *text, uint64_t first_slot)
{
	const char *line_end = strchr(text, '\n') ? "\n" : "\r";

	for (uint64_t number = 1; text && !*input->error; number++) {
		char *line = strsep(&text, line_end), *rest, *first, *second;
		struct term term = { .last = UINT64_MAX };
		bool has_digit;

		line[strcspn(line, "#")] = '\0';
		has_digit = strpbrk(line, DIGITS);
		first = strtok_r(line, SEPARATORS, &rest);
		second = first ? strtok_r(NULL, SEPARATORS, &rest) : NULL;
		if (!second && read_key(first, term.key)) {
			if (first_slot != NO_FIRST_SLOT)
				term.first = term.last = first_slot++;
			add_term(leaders, &term);
		} else if (second &&
			   (read_term(first, second, &term) || read_term(second, first, &term)) &&
			   !strtok_r(NULL, SEPARATORS, &rest)) {
			add_term(leaders, &term);
		} else if (has_digit) {
			input_fail(input, "line %" PRIu64 ": expected a slot and a key in base58",
				   number);
		}
	}
}

static bool add_slot(struct leaders *leaders, struct term *term, uint64_t base,
		     const json_t *offset)
{
	if (!json_is_integer(offset) || (uint64_t)json_integer_value(offset) > MAX_SLOT)
		return false;
	term->first = term->last = base + json_integer_value(offset);
	add_term(leaders, term);
	return true;
}

/* `solana leader-schedule --output json` */
static void add_entries(struct leaders *leaders, struct input *input, const json_t *entries)
{
	const json_t *entry;
	struct term term;
	size_t i;

	json_array_foreach(entries, i, entry)
		if (!read_key(json_string_value(json_object_get(entry, "leader")), term.key) ||
		    !add_slot(leaders, &term, 0, json_object_get(entry, "slot")))
			input_fail(input, "entry %zu lacks a slot, or a leader in base58", i + 1);
}

/* getSlotLeaders */
static void add_keys(struct leaders *leaders, struct input *input, const json_t *keys,
		     uint64_t first_slot)
{
	const json_t *key;
	struct term term;
	size_t i;

	json_array_foreach(keys, i, key) {
		term.first = term.last = first_slot + i;
		if (read_key(json_string_value(key), term.key))
			add_term(leaders, &term);
		else
			input_fail(input, "element %zu is not a key in base58", i + 1);
	}
}

/* getLeaderSchedule */
static void add_offsets(struct leaders *leaders, struct input *input, json_t *schedule,
			uint64_t first_slot)
{
	const json_t *offsets, *offset;
	struct term term;
	const char *key;
	size_t i;

	json_object_foreach(schedule, key, offsets) {
		bool valid = read_key(key, term.key) && json_is_array(offsets);

		json_array_foreach(offsets, i, offset)
			valid = valid && add_slot(leaders, &term, first_slot, offset);
		if (!valid)
			input_fail(input, "'%.44s' is not a key in base58 with a list of slots",
				   key);
	}
}

static void add_json(struct leaders *leaders, struct input *input, json_t *root,
		     uint64_t first_slot)
{
	const json_t *error = json_object_get(root, "error");
	json_t *result = json_object_get(root, "result") ?: root;
	const json_t *entries = json_object_get(root, "leaderScheduleEntries");

	if (error)
		input_fail(input, "is an RPC error: %s",
			   json_string_value(json_object_get(error, "message")) ?: "no message");
	else if (entries)
		add_entries(leaders, input, entries);
	else if (json_is_null(result))
		input_fail(input, "is null: that node has no schedule for the epoch");
	else if (first_slot == NO_FIRST_SLOT)
		input_fail(input, "does not say at which slot it starts; give --leaders SLOT:FILE");
	else if (json_is_array(result))
		add_keys(leaders, input, result, first_slot);
	else
		add_offsets(leaders, input, result, first_slot);
}

static void add_text(struct leaders *leaders, struct input *input, char *text, uint64_t first_slot)
{
	const char first = text[strspn(text, " \t\r\n")];
	json_error_t error;
	json_t *root;

	if (first != '{' && first != '[') {
		add_lines(leaders, input, text, first_slot);
		return;
	}
	root = json_loads(text, JSON_REJECT_DUPLICATES, &error);
	if (root)
		add_json(leaders, input, root, first_slot);
	else
		input_fail(input, "line %d, column %d: %s", error.line, error.column, error.text);
	json_decref(root);
}

void add_leaders(struct leaders *leaders, struct input *input, uint64_t first_slot)
{
	struct bytes text = { .data = NULL };
	size_t length;

	input_skip(input, BYTE_ORDER_MARK);
	while (!*input->error && (length = input_peek(input, 1))) {
		bytes_append(&text, input->next, length);
		input->next += length;
		if (memchr(input->next - length, '\0', length))
			input_fail(input,
				   "is binary or UTF-16; a leader schedule is text in UTF-8");
		if (text.length > MAX_FILE_MIB << 20)
			input_fail(input,
				   "is over %d MiB; give a folder with a file for each epoch",
				   MAX_FILE_MIB);
	}
	bytes_append(&text, "", 1);
	if (!*input->error)
		add_text(leaders, input, (char *)text.data, first_slot);
	bytes_free(&text);
}

static int compare_terms(const void *first, const void *second)
{
	const struct term *a = first, *b = second;

	return (a->first > b->first) - (a->first < b->first);
}

bool sort_leaders(struct leaders *leaders, uint64_t *slot)
{
	struct term *terms = terms_of(leaders);
	const size_t count = term_count(leaders);
	size_t last = 0;

	if (!count)
		return true;
	qsort(terms, count, sizeof(*terms), compare_terms);
	for (size_t i = 1; i < count; i++) {
		if (join_terms(&terms[last], &terms[i]))
			continue;
		*slot = terms[i].first;
		if (*slot <= terms[last].last)
			return false;
		terms[++last] = terms[i];
	}
	leaders->terms.length = (last + 1) * sizeof(*terms);
	return true;
}

void read_leaders(struct leaders *leaders, const char *argument)
{
	const size_t digits = strspn(argument, DIGITS);
	uint64_t first_slot = NO_FIRST_SLOT, slot;
	char *path = (char *)argument, *name;
	struct walk *walk;

	if (argument[digits] == ':' && access(argument, F_OK) &&
	    read_slot(argument, digits, &slot)) {
		first_slot = slot;
		path += digits + 1;
	}
	walk = walk_start(&path, 1);
	for (struct input *input; (input = walk_next(walk));) {
		add_leaders(leaders, input, first_slot);
		if (*input->error)
			die("%s: %s", input->path, input->error);
	}
	walk_end(walk);
	name = public_name(path);
	if (!term_count(leaders))
		die("%s: names no leader", name);
	if (!sort_leaders(leaders, &slot))
		die("%s: slot %" PRIu64 " has two leaders%s", name, slot,
		    slot ? "" : "; for a list of keys, give --leaders SLOT:FILE");
	free(name);
}

static int compare_to_term(const void *key, const void *element)
{
	const uint64_t slot = *(const uint64_t *)key;
	const struct term *term = element;

	return (slot > term->last) - (slot < term->first);
}

const uint8_t *leader_of(const struct leaders *leaders, uint64_t slot)
{
	const struct term *term = NULL;

	if (term_count(leaders))
		term = bsearch(&slot, terms_of(leaders), term_count(leaders), sizeof(*term),
			       compare_to_term);
	return term ? term->key : NULL;
}
