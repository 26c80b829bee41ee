// SPDX-License-Identifier: MIT
/* The tool's own decoders of text agree with libraries: JSON with Jansson, and the rest likewise.
 */
#include <gmp.h>
#include <jansson.h>
#include <sodium.h>

#include "formats/base58.h"
#include "formats/json_tokens.h"
#include "formats/vectors.h"
#include "selftests/fuzz/target.h"

#define JSON_FLAGS \
	(JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES)

static void compare_trees(const struct token *token, json_t *value)
{
	struct bytes room = { .data = NULL };
	size_t index = 0, length;
	const char *text;

	assert(token_is(token, TOKEN_NULL) == json_is_null(value));
	assert(token_is(token, TOKEN_TRUE) == json_is_true(value));
	assert(token_is(token, TOKEN_NUMBER) == json_is_number(value));
	if (json_is_string(value)) {
		text = string_text(token, &room, &length);
		assert(length == json_string_length(value) &&
		       !memcmp(text, json_string_value(value), length));
	} else if (json_is_array(value)) {
		assert(token->type == TOKEN_ARRAY && token->length == json_array_size(value));
		for_each_element(element, token)
			compare_trees(element, json_array_get(value, index++));
	} else if (json_is_object(value)) {
		assert(token->type == TOKEN_OBJECT && token->length == json_object_size(value));
		for_each_key(key, token) {
			text = string_text(key, &room, &length);
			compare_trees(key + 1, json_object_getn(value, text, length));
		}
	}
	bytes_free(&room);
}

static void check_json(const char *text, size_t size)
{
	struct bytes tokens = { .data = NULL };
	const char *problem = tokenize(text, size, &tokens);
	json_error_t error;
	json_t *value = json_loadb(text, size, JSON_FLAGS, &error);
	const enum json_error_code code = json_error_code(&error);

	/* Jansson overlooks some NULs, and also judges UTF-8, surrogates, repeated keys and range.
	 */
	if (value && !problem)
		compare_trees((const struct token *)tokens.data, value);
	else if (value)
		assert(strstr(problem, "levels") || memchr(text, '\0', size));
	else if (!problem)
		assert(code == json_error_invalid_utf8 || code == json_error_duplicate_key ||
		       code == json_error_numeric_overflow || code == json_error_null_byte_in_key ||
		       strstr(error.text, "Unicode"));
	json_decref(value);
	bytes_free(&tokens);
}

static void check_base64_and_hex(const char *text, size_t size)
{
	uint8_t ours[ACCEL_TX_MAX_SIZE], theirs[ACCEL_TX_MAX_SIZE];
	ptrdiff_t length = decode(BASE64, text, size, ours, sizeof(ours));
	bool is_ascii = true, valid;
	size_t expected;

	for (size_t i = 0; i < size; i++)
		is_ascii &= (uint8_t)text[i] < 0x80;
	/* Some versions of libsodium take bytes past ASCII for digits. */
	valid = is_ascii &&
		!sodium_base642bin(theirs, sizeof(theirs), text, size, NULL, &expected, NULL,
				   size % 4 ? sodium_base64_VARIANT_ORIGINAL_NO_PADDING :
					      sodium_base64_VARIANT_ORIGINAL);
	assert(valid ? length == (ptrdiff_t)expected && !memcmp(ours, theirs, expected) :
		       length < 0);
	if (size >= 2 && (text[1] | ' ') == 'x')
		return;
	length = decode(HEX, text, size, ours, sizeof(ours));
	valid = !sodium_hex2bin(theirs, sizeof(theirs), text, size, NULL, &expected, NULL);
	assert(valid ? length == (ptrdiff_t)expected && !memcmp(ours, theirs, expected) :
		       length < 0);
}

static void check_base58(const uint8_t *data, size_t size)
{
	static const char gmp_digits[] =
		"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuv";
	char ours[ENCODED_SIZE(ACCEL_TX_MAX_SIZE)], theirs[sizeof(ours)];
	size_t length = encode(BASE58, data, size, ours), zeros = 0;
	uint8_t back[ACCEL_TX_MAX_SIZE];
	mpz_t number;

	while (zeros < size && !data[zeros])
		theirs[zeros++] = '0';
	theirs[zeros] = '\0';
	mpz_init(number);
	mpz_import(number, size, 1, 1, 0, 0, data);
	if (zeros < size)
		mpz_get_str(theirs + zeros, 58, number);
	mpz_clear(number);
	assert(length == strlen(theirs));
	for (size_t i = 0; i < length; i++)
		assert(ours[i] == BASE58_DIGITS[strchr(gmp_digits, theirs[i]) - gmp_digits]);
	assert(decode(BASE58, ours, length, back, size) == (ptrdiff_t)size &&
	       !memcmp(back, data, size));
	assert(!size || decode(BASE58, ours, length, back, size - 1) == DOES_NOT_FIT);
	assert((decode(BASE58, (const char *)data, size, back, sizeof(back)) >= 0) ==
	       is_base58((const char *)data, size));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* What follows the text must make no difference. */
	char *text =
		memset(must(malloc(size + VECTOR_SLACK)), "\"1 ]e"[size % 5], size + VECTOR_SLACK);

	check_json(memcpy(text, data, size), size);
	check_base64_and_hex(text, size);
	/* The work is quadratic, so only some inputs get their full length. */
	check_base58(data, MIN(size, size % 16 ? 128 : ACCEL_TX_MAX_SIZE));
	free(text);
	return 0;
}
