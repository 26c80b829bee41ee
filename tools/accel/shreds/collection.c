// SPDX-License-Identifier: MIT
/* Choosing the container, and the simplest: a file of one shred, or of several back to back. */
#include "shreds/collection.h"

#include <errno.h>
#include <inttypes.h>

#define RUN_SIZE (32 << 20)
#define HEADER_SIZE 89
#define NONCE_SIZE 4

enum accel_shred_status parse_shred(const uint8_t *bytes, size_t length, struct accel_shred *shred)
{
	int error;

	shred->size = sizeof(*shred);
	error = accel_shred_parse(bytes, length, shred);
	if (error != -EBADMSG)
		checked(error, "parse a shred");
	return shred->status;
}

bool starts_like_shred(const uint8_t *bytes, size_t length)
{
	struct accel_shred shred;

	return parse_shred(bytes, length, &shred) != ACCEL_SHRED_NOT_A_SHRED;
}

/* The length of the first of several shreds, which only the next header settles; or 0. */
static size_t length_of_first(const uint8_t *bytes, size_t available)
{
	static const size_t lengths[] = { 1203, 1203 + NONCE_SIZE, 1228, 1228 + NONCE_SIZE };
	struct accel_shred shred;

	for (const size_t *length = lengths; length < lengths + ARRAY_SIZE(lengths); length++)
		if (*length < available &&
		    parse_shred(bytes, *length, &shred) == ACCEL_SHRED_VALID &&
		    starts_like_shred(bytes + *length, available - *length))
			return *length;
	return 0;
}

bool collect_packet(struct collection *collection, struct accel_shred_packet packet,
		    struct packet_origin origin)
{
	struct accel_shred shred;

	do {
		size_t length = packet.length;

		if (parse_shred(packet.bytes, length, &shred) == ACCEL_SHRED_NOT_A_SHRED)
			return false;
		/* With segmentation offload, a capture shows several datagrams as one. */
		if (length > ACCEL_SHRED_MAX_PACKET)
			length = length_of_first(packet.bytes, length) ?: length;
		spool_add(collection->spool, shred.slot, packet.bytes,
			  MIN(length, ACCEL_SHRED_MAX_PACKET + 1), origin);
		collection->shreds++;
		packet.bytes += length;
		origin.offset += length;
		packet.length -= length;
	} while (packet.length);
	return true;
}

static void collect_bare(struct collection *collection, struct input *input)
{
	const size_t lookahead = 2 * ACCEL_SHRED_MAX_PACKET;
	struct packet_origin origin = { .path = input->path };
	size_t available;

	while ((available = input_peek(input, lookahead))) {
		const bool is_last = available <= ACCEL_SHRED_MAX_PACKET;
		const struct accel_shred_packet packet = {
			input->next, is_last ? available : length_of_first(input->next, available)
		};

		origin.number += origin.number || !is_last;
		if (!collect_packet(collection, packet, origin)) {
			input_fail(input,
				   "byte %" PRIu64 ": expected one shred, or several in a row",
				   input_offset(input));
			return;
		}
		input->next += packet.length;
	}
}

bool looks_like_shreds(struct input *input)
{
	const size_t available = input_peek(input, HEADER_SIZE);

	return starts_like_shred(input->next, available) || looks_like_capture(input) ||
	       looks_like_byte_arrays(input);
}

void collect_shreds(struct collection *collection, struct input *input)
{
	const size_t available = input_peek(input, HEADER_SIZE);

	if (!collection->spool)
		collection->spool = spool_create(RUN_SIZE, (size_t)MAX_SLOT_MIB << 20);
	if (looks_like_capture(input))
		collect_capture(collection, input);
	else if (!starts_like_shred(input->next, available) && looks_like_byte_arrays(input))
		collect_byte_arrays(collection, input);
	else
		collect_bare(collection, input);
}

void collection_free(struct collection *collection)
{
	if (collection->spool)
		spool_destroy(collection->spool);
	*collection = (struct collection){ .spool = NULL };
}
