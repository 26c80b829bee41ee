// SPDX-License-Identifier: MIT
/* Shreds as JSON, the way Rust and Zig write a list of byte vectors: [[78, 108, ...], ...]. */
#include <ctype.h>
#include <inttypes.h>

#include "shreds/collection.h"

/* Holds a shred's header, even with each number on an indented line. */
#define PROBE_SIZE 4096

static int next_token(struct input *input)
{
	while (isspace(input_byte(input)))
		input->next++;
	return input_byte(input);
}

static bool take(struct input *input, int token)
{
	if (next_token(input) != token)
		return false;
	input->next++;
	return true;
}

/* Reads an array into @bytes, counting them in @length even if it then returns false. */
static bool read_array(struct input *input, uint8_t *bytes, size_t *length)
{
	*length = 0;
	if (!take(input, '['))
		return false;
	do {
		unsigned int value = 0;

		if (!isdigit(next_token(input)) || *length == ACCEL_SHRED_MAX_PACKET)
			return false;
		while (value <= UINT8_MAX && isdigit(input_byte(input)))
			value = 10 * value + (*input->next++ - '0');
		if (value > UINT8_MAX)
			return false;
		bytes[(*length)++] = value;
	} while (take(input, ','));
	return take(input, ']');
}

/* Reads the start of the first array, from only the bytes that wait. */
static size_t probe(const struct input *input, uint8_t *bytes)
{
	struct input waiting = { .next = input->next, .end = input->end, .ended = true };
	size_t length = 0;

	input_skip(&waiting, BYTE_ORDER_MARK);
	if (take(&waiting, '['))
		read_array(&waiting, bytes, &length);
	return length;
}

bool looks_like_byte_arrays(struct input *input)
{
	uint8_t bytes[ACCEL_SHRED_MAX_PACKET];

	if (!probe(input, bytes))
		return false;
	input_peek(input, PROBE_SIZE);
	return starts_like_shred(bytes, probe(input, bytes));
}

void collect_byte_arrays(struct collection *collection, struct input *input)
{
	struct packet_origin origin = { .path = input->path };
	uint8_t bytes[ACCEL_SHRED_MAX_PACKET];
	struct accel_shred_packet packet = { .bytes = bytes };
	bool well_formed;

	input_skip(input, BYTE_ORDER_MARK);
	take(input, '[');
	do {
		origin.number++;
		well_formed = read_array(input, bytes, &packet.length);
		if (well_formed && !collect_packet(collection, packet, origin))
			input_fail(input, "array %" PRIu64 " is not a shred", origin.number);
	} while (well_formed && !*input->error && take(input, ','));
	if (!well_formed || !take(input, ']') || next_token(input) != EOF)
		input_fail(
			input, "byte %" PRIu64 ": %s", input_offset(input),
			input_byte(input) == EOF ?
				"cut off" :
				"expected one array of arrays of up to 1232 numbers from 0 to 255");
}
