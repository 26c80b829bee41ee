/* SPDX-License-Identifier: MIT */
/*
 * Checks the syntax of JSON and lists its values in one array, copying nothing. Jansson's trees
 * cost several times the verification of the transactions in them, and round numbers past 2^63.
 */
#ifndef TOOLS_ACCEL_FORMATS_JSON_TOKENS_H
#define TOOLS_ACCEL_FORMATS_JSON_TOKENS_H

#include "bytes.h"

enum token_type {
	TOKEN_NULL,
	TOKEN_FALSE,
	TOKEN_TRUE,
	TOKEN_NUMBER,
	TOKEN_STRING,
	TOKEN_ARRAY,
	TOKEN_OBJECT
};

/* A container is followed by what it holds: its elements, or each key and then its value. */
struct token {
	const char *text; /* of a string, inside the quotes */
	uint32_t length; /* of that text; or how many elements or members there are */
	uint32_t span : 28; /* this token and all within it */
	uint32_t type : 3;
	uint32_t escaped : 1; /* a string with a backslash */
};

/*
 * Fills @tokens from @text, which is one value of under 256 MiB with VECTOR_SLACK after it. Returns
 * NULL, or what is wrong with it.
 */
const char *tokenize(const char *text, size_t length, struct bytes *tokens);

static inline bool token_is(const struct token *token, enum token_type type)
{
	return token && token->type == type;
}

#define for_each_element(element, array)                                                   \
	for (const struct token *element = (array) + 1; element < (array) + (array)->span; \
	     element += element->span)

/* The value is at @key + 1. */
#define for_each_key(key, object)                                                     \
	for (const struct token *key = (object) + 1; key < (object) + (object)->span; \
	     key += 1 + key[1].span)

/* The text of a string with its escapes undone. It lies in the JSON, or else in @room. */
const char *string_text(const struct token *string, struct bytes *room, size_t *length);

/*
 * The index of a key or string among @names, which end with NULL, or else the index of that NULL.
 * Names start in lower case, and stand for any case, with or without underscores.
 */
size_t match_name(const struct token *string, const char *const *names);

/* A whole number, written as one or as a string. @rounded is set if it was not plain digits. */
bool token_number(const struct token *token, uint64_t *value, bool *rounded);

/*
 * As decode(), for bytes as JavaScript writes them: an array of their values, a Node Buffer, or a
 * Uint8Array, which is an object with the keys "0", "1" and so on.
 */
ptrdiff_t token_bytes(const struct token *token, uint8_t *out, size_t room);

#endif
