// SPDX-License-Identifier: MIT
/*
 * Batches of entries: a count, then for each entry a header and its transactions. Under Alpenglow
 * a count of zero may be followed by a marker.
 */
#include "lib/solana/entries.h"

#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/array.h"
#include "lib/base/util.h"
#include "lib/solana/transaction.h"

struct entry_header {
	uint64_t num_hashes;
	uint8_t hash[ACCEL_HASH_SIZE];
	uint64_t transactions;
};

struct marker_header {
	uint16_t version;
	uint8_t kind;
	uint16_t length; /* of the body */
} __attribute__((packed));

/* How a header and an update-parent begin. A footer shares the version. */
struct marker_body {
	uint8_t version;
	uint64_t parent_slot;
} __attribute__((packed));

static const uint16_t least_marker_length[] = {
	[ACCEL_MARKER_FOOTER] = 45,
	[ACCEL_MARKER_HEADER] = 41,
	[ACCEL_MARKER_UPDATE_PARENT] = 41,
	[ACCEL_MARKER_GENESIS_CERTIFICATE] = 240,
};

/* The counts only steer the parser. Memory grows with the bytes that really come. */
struct accel_entry_parser {
	uint64_t entries_left; /* in this batch, with the current one */
	uint64_t transactions_left; /* in the current entry */
	size_t marker_left; /* bytes of the current marker's body */
	bool after_zero_count, began_marker;
	struct accel_marker marker;
	struct accel_entry entry;
	struct accel_tx tx;
	ARRAY_OF(uint8_t) signatures; /* of the current entry */
};

int accel_entry_parser_create(struct accel_entry_parser **parser)
{
	if (!parser)
		return -EINVAL;
	*parser = calloc(1, sizeof(**parser));
	return *parser ? 0 : -ENOMEM;
}

void accel_entry_parser_destroy(struct accel_entry_parser *parser)
{
	if (parser)
		free(parser->signatures.items);
	free(parser);
}

void entry_parser_restart(struct accel_entry_parser *parser)
{
	*parser = (struct accel_entry_parser){ .signatures = parser->signatures };
}

const struct accel_marker *accel_entry_parser_marker(const struct accel_entry_parser *parser)
{
	return parser && parser->began_marker ? &parser->marker : NULL;
}

static int fail(struct accel_entry_step *step, enum accel_fault fault)
{
	step->fault = fault;
	return fault == ACCEL_FAULT_CUT_OFF ? -EAGAIN : -EBADMSG;
}

static void finish_if_whole(struct accel_entry_parser *parser, struct accel_entry_step *step)
{
	if (parser->transactions_left)
		return;
	step->entry = &parser->entry;
	step->batch_done = !--parser->entries_left;
}

static int parse_batch_header(struct accel_entry_parser *parser, const void *bytes, size_t length,
			      struct accel_entry_step *step)
{
	uint64_t count;

	if (length < sizeof(count))
		return fail(step, ACCEL_FAULT_CUT_OFF);
	memcpy(&count, bytes, sizeof(count));
	count = le64toh(count);
	if (count > UINT32_MAX)
		return fail(step, ACCEL_FAULT_TOO_MANY_ENTRIES);
	parser->entries_left = count;
	parser->after_zero_count = !count;
	step->batch_done = !count;
	return sizeof(count);
}

/*
 * After a count of zero comes a marker, or else the next batch's count. Where a marker has its
 * length, which is never zero, a count has the bits from 2^24 up, which no real batch reaches.
 */
bool marker_follows(const uint8_t *bytes, size_t length)
{
	struct marker_header header;

	if (length < sizeof(header))
		return false;
	memcpy(&header, bytes, sizeof(header));
	return header.length;
}

static int parse_marker(struct accel_entry_parser *parser, const uint8_t *bytes, size_t length,
			struct accel_entry_step *step)
{
	struct marker_header header;
	struct marker_body body;

	if (length < sizeof(header) + sizeof(body))
		return fail(step, ACCEL_FAULT_CUT_OFF);
	memcpy(&header, bytes, sizeof(header));
	memcpy(&body, bytes + sizeof(header), sizeof(body));
	if (le16toh(header.version) != 1 || header.kind >= ARRAY_SIZE(least_marker_length) ||
	    le16toh(header.length) < least_marker_length[header.kind] ||
	    (header.kind != ACCEL_MARKER_GENESIS_CERTIFICATE && body.version != 1))
		return fail(step, ACCEL_FAULT_BAD_MARKER);
	parser->marker = (struct accel_marker){ .kind = header.kind };
	if (header.kind == ACCEL_MARKER_HEADER || header.kind == ACCEL_MARKER_UPDATE_PARENT)
		parser->marker.parent_slot = le64toh(body.parent_slot);
	parser->marker_left = le16toh(header.length);
	parser->after_zero_count = false;
	parser->began_marker = true;
	return sizeof(header);
}

/* A body may be longer than any caller need offer at once. */
static int skip_marker_body(struct accel_entry_parser *parser, size_t length,
			    struct accel_entry_step *step)
{
	size_t taken = MIN(length, parser->marker_left);

	if (!taken)
		return fail(step, ACCEL_FAULT_CUT_OFF);
	parser->marker_left -= taken;
	step->batch_done = !parser->marker_left;
	return (int)taken;
}

static int parse_entry_header(struct accel_entry_parser *parser, const void *bytes, size_t length,
			      struct accel_entry_step *step)
{
	struct entry_header header;

	if (length < sizeof(header))
		return fail(step, ACCEL_FAULT_CUT_OFF);
	memcpy(&header, bytes, sizeof(header));
	if (le64toh(header.transactions) > ACCEL_MAX_ENTRY_SIGNATURES)
		return fail(step, ACCEL_FAULT_ENTRY_TOO_LARGE);
	parser->transactions_left = le64toh(header.transactions);
	parser->signatures.count = 0;
	parser->entry = (struct accel_entry){ .num_hashes = le64toh(header.num_hashes) };
	memcpy(parser->entry.hash, header.hash, sizeof(header.hash));
	finish_if_whole(parser, step);
	return sizeof(header);
}

static int keep_signatures(struct accel_entry_parser *parser, const struct accel_tx *tx)
{
	const size_t size = (size_t)tx->signature_count * ACCEL_SIGNATURE_SIZE;

	if (!size)
		return 0;
	if (!array_reserve(&parser->signatures, size))
		return -ENOMEM;
	memcpy(parser->signatures.items + parser->signatures.count, tx->signatures, size);
	parser->signatures.count += size;
	parser->entry.signatures = parser->signatures.items;
	parser->entry.signature_count += tx->signature_count;
	return 0;
}

static int parse_transaction(struct accel_entry_parser *parser, const void *bytes, size_t length,
			     struct accel_entry_step *step)
{
	struct accel_tx *tx = &parser->tx;
	size_t taken = transaction_scan(bytes, length, tx);
	int err;

	if (!taken)
		return fail(step, tx->fault);
	if (parser->entry.signature_count + tx->signature_count > ACCEL_MAX_ENTRY_SIGNATURES)
		return fail(step, ACCEL_FAULT_ENTRY_TOO_LARGE);
	err = keep_signatures(parser, tx);
	if (err)
		return err;
	step->tx = tx;
	parser->transactions_left--;
	finish_if_whole(parser, step);
	return (int)taken;
}

int accel_entry_parse(struct accel_entry_parser *parser, const void *bytes, size_t length,
		      struct accel_entry_step *step)
{
	if (!parser || !step || (!bytes && length))
		return -EINVAL;
	*step = (struct accel_entry_step){ .fault = ACCEL_FAULT_NONE };
	parser->began_marker = false;
	if (parser->transactions_left)
		return parse_transaction(parser, bytes, length, step);
	if (parser->entries_left)
		return parse_entry_header(parser, bytes, length, step);
	if (parser->marker_left)
		return skip_marker_body(parser, length, step);
	if (parser->after_zero_count && marker_follows(bytes, length))
		return parse_marker(parser, bytes, length, step);
	return parse_batch_header(parser, bytes, length, step);
}
