// SPDX-License-Identifier: MIT
#include "formats/json_tokens.h"

#include <ctype.h>
#include <jansson.h>

#include "formats/encoding.h"
#include "formats/vectors.h"

#define MAX_DEPTH 128
#define MAX_ESCAPED_NAME 240 /* 40 characters, each as \uXXXX */
#define MAX_NUMBER 40

/* Each scan_*() returns what follows its value, or NULL with @problem set. */
struct scanner {
	const char *end;
	struct bytes *tokens;
	const char *problem;
};

static const char *fail(struct scanner *scanner, const char *problem)
{
	scanner->problem = problem;
	return NULL;
}

static inline bool is_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

static inline char byte_at(const struct scanner *scanner, const char *text)
{
	return (char)(text < scanner->end ? *text : '\0');
}

static inline const char *skip_blanks(const struct scanner *scanner, const char *text)
{
	while ((uint8_t)*text <= ' ' && text < scanner->end) {
		byte_vector bytes = load_vector(text);
		size_t blanks = __builtin_ctzll(~BITS_WHERE((bytes == ' ') | (bytes == '\n') |
							    (bytes == '\r') | (bytes == '\t')));

		if (!blanks)
			break;
		text = MIN(text + blanks, scanner->end);
	}
	return text;
}

static inline void add_token(struct scanner *scanner, struct token token)
{
	*(struct token *)bytes_extend(scanner->tokens, sizeof(token)) = token;
}

static const char *scan_escape(struct scanner *scanner, const char *text)
{
	const char letter = byte_at(scanner, text + 1);

	if (letter && strchr("\"\\/bfnrt", letter))
		return text + 2;
	for (int i = 2; i < 6; i++)
		if (letter != 'u' || !isxdigit((uint8_t)byte_at(scanner, text + i)))
			return fail(scanner, "a bad escape in a string");
	return text + 6;
}

static inline const char *scan_string(struct scanner *scanner, const char *quote)
{
	const char *text = quote + 1;
	bool escaped = false;

	while (text && text < scanner->end) {
		byte_vector bytes = load_vector(text);
		uint64_t stops = BITS_WHERE((bytes == '"') | (bytes == '\\') | (bytes < ' '));

		if (!stops) {
			text += VECTOR_BYTES;
			continue;
		}
		text += __builtin_ctzll(stops);
		if (text >= scanner->end)
			break;
		if (*text == '"') {
			add_token(scanner, (struct token){ quote + 1, text - quote - 1, 1,
							   TOKEN_STRING, escaped });
			return text + 1;
		}
		if (*text != '\\')
			return fail(scanner, "a control character in a string");
		escaped = true;
		text = scan_escape(scanner, text);
	}
	return text ? fail(scanner, "a string with no end") : NULL;
}

/* NULL if there is no digit. */
static inline const char *skip_digits(const struct scanner *scanner, const char *text)
{
	const char *start = text;

	while (is_digit(byte_at(scanner, text)))
		text++;
	return text > start ? text : NULL;
}

static inline const char *scan_number(struct scanner *scanner, const char *start)
{
	const char *text = start + (*start == '-');

	text = byte_at(scanner, text) == '0' ? text + 1 : skip_digits(scanner, text);
	if (text && byte_at(scanner, text) == '.')
		text = skip_digits(scanner, text + 1);
	if (text && (byte_at(scanner, text) | ' ') == 'e') {
		const char sign = byte_at(scanner, text + 1);

		text = skip_digits(scanner, text + 1 + (sign == '+' || sign == '-'));
	}
	if (!text)
		return fail(scanner, "something that is no value");
	add_token(scanner, (struct token){ start, text - start, 1, TOKEN_NUMBER, false });
	return text;
}

static inline const char *scan_word(struct scanner *scanner, const char *text, const char *word,
				    enum token_type type)
{
	const size_t length = strlen(word);

	if (text + length > scanner->end || memcmp(text, word, length) != 0)
		return fail(scanner, "something that is no value");
	add_token(scanner, (struct token){ text, length, 1, type, false });
	return text + length;
}

static const char *scan_container(struct scanner *scanner, const char *text, unsigned int depth);

static inline const char *scan_value(struct scanner *scanner, const char *text, unsigned int depth)
{
	switch (byte_at(scanner, text)) {
	case '"':
		return scan_string(scanner, text);
	case '[':
	case '{':
		return scan_container(scanner, text, depth + 1);
	case 'n':
		return scan_word(scanner, text, "null", TOKEN_NULL);
	case 'f':
		return scan_word(scanner, text, "false", TOKEN_FALSE);
	case 't':
		return scan_word(scanner, text, "true", TOKEN_TRUE);
	default:
		return scan_number(scanner, text);
	}
}

static inline const char *scan_key(struct scanner *scanner, const char *text)
{
	if (byte_at(scanner, text) != '"')
		return fail(scanner, "a key that is no string in double quotes");
	text = scan_string(scanner, text);
	if (!text)
		return NULL;
	text = skip_blanks(scanner, text);
	if (byte_at(scanner, text) != ':')
		return fail(scanner, "a key with no colon after it");
	return skip_blanks(scanner, text + 1);
}

__attribute__((flatten)) static const char *scan_container(struct scanner *scanner,
							   const char *start, unsigned int depth)
{
	const size_t index = scanner->tokens->length / sizeof(struct token);
	const bool is_object = *start == '{';
	const char close = is_object ? '}' : ']', *text = skip_blanks(scanner, start + 1);
	uint32_t count = 0;

	if (depth > MAX_DEPTH)
		return fail(scanner, "more than 128 levels");
	bytes_extend(scanner->tokens, sizeof(struct token));
	for (; byte_at(scanner, text) != close; count++) {
		if (count && byte_at(scanner, text) != ',')
			return fail(scanner, "a missing comma or bracket");
		if (count)
			text = skip_blanks(scanner, text + 1);
		if (is_object && !(text = scan_key(scanner, text)))
			return NULL;
		text = scan_value(scanner, text, depth);
		if (!text)
			return NULL;
		text = skip_blanks(scanner, text);
	}
	((struct token *)scanner->tokens->data)[index] =
		(struct token){ start, count,
				scanner->tokens->length / sizeof(struct token) - index,
				is_object ? TOKEN_OBJECT : TOKEN_ARRAY, false };
	return text + 1;
}

const char *tokenize(const char *text, size_t length, struct bytes *tokens)
{
	struct scanner scanner = { text + length, tokens, NULL };

	tokens->length = 0;
	text = scan_value(&scanner, skip_blanks(&scanner, text), 0);
	if (text && skip_blanks(&scanner, text) != scanner.end)
		fail(&scanner, "more after its end");
	return scanner.problem;
}

const char *string_text(const struct token *string, struct bytes *room, size_t *length)
{
	json_t *value = NULL;

	if (string->escaped)
		value = json_loadb(string->text - 1, string->length + 2,
				   JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
	*length = value ? json_string_length(value) : string->length;
	if (!value)
		return string->text;
	room->length = 0;
	memcpy(bytes_reserve(room, *length + VECTOR_SLACK), json_string_value(value), *length);
	json_decref(value);
	return (const char *)room->data;
}

static inline char lower_case(char byte)
{
	return (char)(byte | (byte >= 'A' || !byte ? ' ' : 0));
}

static inline bool spells(const char *text, const char *end, const char *name)
{
	for (; text < end; text++)
		if (*text != '_' && (!*name || lower_case(*text) != lower_case(*name++)))
			return false;
	return !*name;
}

size_t match_name(const struct token *string, const char *const *names)
{
	struct bytes room = { .data = NULL };
	size_t length = 0, index = 0;
	const char *text = "";
	char first;

	if (token_is(string, TOKEN_STRING) && string->length <= MAX_ESCAPED_NAME)
		text = string_text(string, &room, &length);
	for (; length && *text == '_'; length--)
		text++;
	first = length ? lower_case(*text) : '\0';
	while (names[index] &&
	       (*names[index] != first || !spells(text, text + length, names[index])))
		index++;
	if (room.data)
		bytes_free(&room);
	return index;
}

bool token_number(const struct token *token, uint64_t *value, bool *rounded)
{
	char text[MAX_NUMBER + 1], *end;
	bool overflow = false;
	size_t digits = 0;
	double real;

	if ((!token_is(token, TOKEN_NUMBER) && !token_is(token, TOKEN_STRING)) || !token->length ||
	    token->length > MAX_NUMBER)
		return false;
	for (*value = 0; digits < token->length && is_digit(token->text[digits]); digits++)
		overflow |= __builtin_mul_overflow(*value, 10, value) ||
			    __builtin_add_overflow(*value, token->text[digits] - '0', value);
	if (digits == token->length)
		return !overflow;
	snprintf(text, sizeof(text), "%.*s", (int)token->length, token->text);
	real = strtod(text, &end);
	if (!digits || *end || !(real < 0x1p64))
		return false;
	*value = (uint64_t)real;
	*rounded = true;
	return real == (double)*value;
}

static bool is_byte(const struct token *token, uint8_t *byte)
{
	uint64_t value;
	bool rounded;

	if (token->type != TOKEN_NUMBER || !token_number(token, &value, &rounded) ||
	    value > UINT8_MAX)
		return false;
	*byte = value;
	return true;
}

/* {"type": "Buffer", "data": [...]}, in either order. */
static const struct token *buffer_data(const struct token *object)
{
	static const char *const keys[] = { "type", "data", NULL }, *const type[] = { "buffer",
										      NULL };
	const struct token *values[ARRAY_SIZE(keys)] = { NULL };

	if (object->length != 2)
		return NULL;
	for_each_key(key, object)
		values[match_name(key, keys)] = key + 1;
	return !match_name(values[0], type) && token_is(values[1], TOKEN_ARRAY) ? values[1] : NULL;
}

ptrdiff_t token_bytes(const struct token *token, uint8_t *out, size_t room)
{
	size_t step;

	if (token_is(token, TOKEN_OBJECT))
		token = buffer_data(token) ?: token;
	if (!token_is(token, TOKEN_ARRAY) && !token_is(token, TOKEN_OBJECT))
		return NOT_ENCODED;
	step = token->type == TOKEN_OBJECT ? 2 : 1;
	if (token->span != 1 + step * token->length)
		return NOT_ENCODED;
	/* A tool that sorts keys puts "10" before "2". */
	for (size_t i = 0; i < token->length; i++) {
		uint64_t index = i;
		bool rounded;
		uint8_t byte;

		if (!is_byte(&token[step * (i + 1)], &byte) ||
		    (step == 2 && (!token_number(&token[2 * i + 1], &index, &rounded) ||
				   index >= token->length)))
			return NOT_ENCODED;
		if (!i && token->length <= room)
			memset(out, 0, token->length);
		if (token->length <= room)
			out[index] = byte;
	}
	return token->length > room ? DOES_NOT_FIT : (ptrdiff_t)token->length;
}
