// SPDX-License-Identifier: MIT
/* Messages name places in the file, and never quote it. */
#include "formats/keypair.h"

#include <jansson.h>
#include <malloc.h>
#include <sodium.h>
#include <string.h>

#include "context.h"
#include "input/input.h"

#define KEYPAIR_SIZE (2 * ACCEL_KEY_SIZE)
#define MAX_FILE_SIZE 16384
#define PARSER_STACK_BYTES 65536
#define WANTED "a keypair is a JSON array of 64 numbers from 0 to 255"

static void wipe_and_free(void *block)
{
	explicit_bzero(block, malloc_usable_size(block));
	free(block);
}

static void take_bytes(struct input *input, const json_t *array, uint8_t *keypair)
{
	if (!json_is_array(array))
		input_fail(input, "is not an array; " WANTED);
	else if (json_array_size(array) != KEYPAIR_SIZE)
		input_fail(input, "has %zu values; " WANTED, json_array_size(array));
	for (size_t i = 0; i < KEYPAIR_SIZE; i++) {
		const json_t *value = json_array_get(array, i);

		keypair[i] = json_integer_value(value);
		if (!json_is_integer(value) || keypair[i] != json_integer_value(value))
			input_fail(input, "value %zu is not a byte; " WANTED, i + 1);
	}
}

static __attribute__((noinline)) void parse_keypair(struct input *input, uint8_t *keypair)
{
	json_error_t error;
	size_t length;
	json_t *array;

	input_skip(input, "\xef\xbb\xbf");
	length = input_peek(input, MAX_FILE_SIZE + 1);
	if (!length || length > MAX_FILE_SIZE) {
		input_fail(input, "is %s; " WANTED, length ? "too large" : "empty");
		return;
	}
	json_set_alloc_funcs(malloc, wipe_and_free);
	array = json_loadb((const char *)input->next, length, 0, &error);
	if (array)
		take_bytes(input, array, keypair);
	else
		input_fail(input, "line %d, column %d: not JSON in UTF-8; " WANTED, error.line,
			   error.column);
	json_decref(array);
	json_set_alloc_funcs(malloc, free);
}

struct accel_keys *read_keypair(struct accel_ctx *ctx, const char *path)
{
	uint8_t keypair[KEYPAIR_SIZE] = { 0 };
	const uint8_t *seed = keypair;
	struct accel_keys *keys = NULL;
	struct input input;
	int error = 0;

	input_open(&input, path);
	parse_keypair(&input, keypair);
	sodium_stackzero(PARSER_STACK_BYTES);
	explicit_bzero(input.window, INPUT_WINDOW);
	input_close(&input);
	if (!*input.error)
		error = accel_keys_create(ctx, ACCEL_SECRET_SEED, &seed, 1, &keys);
	explicit_bzero(keypair, ACCEL_KEY_SIZE);

	if (*input.error)
		die("%s: %s", path, input.error);
	checked(error, "make a key");
	if (memcmp(accel_keys_public(keys, 0), keypair + ACCEL_KEY_SIZE, ACCEL_KEY_SIZE) != 0) {
		accel_keys_destroy(keys);
		die("%s: its public half does not belong to its secret half", path);
	}
	return keys;
}
