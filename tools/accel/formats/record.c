// SPDX-License-Identifier: MIT
#include "formats/record.h"

#include <ctype.h>
#include <stdarg.h>

#include "formats/base58.h"
#include "formats/vectors.h"

#define GLANCE 48 /* characters */

size_t read_text(struct cutter *cutter, struct batch *batch)
{
	/* So much at a time is still in the cache when it is cut. */
	const size_t room = INPUT_WINDOW;
	size_t count =
		input_read(cutter->input, bytes_reserve(&batch->text, room + VECTOR_SLACK), room);

	batch->text.length += count;
	return count;
}

static void decode_mark(struct batch *batch, const struct piece *piece)
{
	struct record *record = add_record(batch, piece->arg);

	if (piece->length)
		record->text = add_note(batch, batch->text.data + piece->start, piece->length);
}

void cut_mark(struct batch *batch, enum record_kind kind, const char *text, uint64_t place,
	      enum place_kind place_kind)
{
	size_t length = text && *text ? strlen(text) + 1 : 0;

	add_piece(batch, (struct piece){ decode_mark, batch->text.length, length, place, place_kind,
					 kind });
	bytes_append(&batch->text, text, length);
}

static void decode_wire(struct batch *batch, const struct piece *piece)
{
	if (piece->length > ACCEL_TX_MAX_SIZE) {
		take_wire(batch, DOES_NOT_FIT);
		return;
	}
	memcpy(wire_room(batch), batch->text.data + piece->start, piece->length);
	add_reading(batch, add_record(batch, RECORD_TRANSACTION), piece->length);
}

void cut_wire(struct batch *batch, const uint8_t *wire, size_t length, uint64_t place,
	      enum place_kind place_kind)
{
	add_piece(batch,
		  (struct piece){ decode_wire, batch->text.length, length, place, place_kind, 0 });
	bytes_append(&batch->text, wire, length);
}

struct record *add_record(struct batch *batch, enum record_kind kind)
{
	struct record *record = bytes_extend(&batch->records, sizeof(*record));

	*record = (struct record){
		.kind = kind,
		.place_kind = batch->place_kind,
		.place = batch->place,
	};
	return record;
}

uint32_t add_note(struct batch *batch, const void *bytes, size_t length)
{
	if (!batch->notes.length)
		bytes_append(&batch->notes, "", 1);
	bytes_append(&batch->notes, bytes, length);
	return batch->notes.length - length;
}

struct record *add_with_text(struct batch *batch, enum record_kind kind, const char *format, ...)
{
	struct record *record = add_record(batch, kind);
	const struct record *previous = record - 1;
	char text[ERROR_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	/* A file of short, wrong lines would otherwise grow a hundredfold. */
	if (COUNT(batch->records, struct record) > 1 && previous->text &&
	    strcmp(note_at(batch, previous->text), text) == 0)
		record->text = previous->text;
	else
		record->text = add_note(batch, text, strlen(text) + 1);
	return record;
}

void add_reading(struct batch *batch, struct record *record, size_t length)
{
	uint32_t end = batch->wire.length += length;

	if (!record->readings++)
		record->index = COUNT(batch->offsets, uint32_t) - 1;
	bytes_append(&batch->offsets, &end, sizeof(end));
}

static const char *why_no_transaction(ptrdiff_t length)
{
	if (length == DOES_NOT_FIT)
		return "longer than 4096 bytes, the largest transaction that accel reads";
	if (length == ACCEL_SIGNATURE_SIZE)
		return "64 bytes, so a transaction's id (a signature); the transaction itself is "
		       "needed, as getTransaction returns it";
	if (length == ACCEL_KEY_SIZE)
		return "32 bytes, so a key or a hash, not a transaction";
	if (length < ACCEL_SIGNATURE_SIZE)
		return "too short for a transaction, which must be on one line (base64 -w0)";
	return NULL;
}

/* No transaction starts with a printable character. */
static bool is_text(const uint8_t *bytes, size_t length)
{
	size_t at = 0;

	while (at < length && (isprint(bytes[at]) || (at && isspace(bytes[at]))))
		at++;
	return at == length;
}

void take_wire(struct batch *batch, ptrdiff_t length)
{
	const char *cause = why_no_transaction(length);

	if (!cause && is_text(wire_room(batch), length))
		cause = "it decodes to text, not to a transaction; was it encoded twice?";
	if (cause)
		add_with_text(batch, RECORD_UNCHECKED, "%s", cause);
	else
		add_reading(batch, add_record(batch, RECORD_TRANSACTION), length);
}

void take_encoded(struct batch *batch, enum encoding encoding, const char *text, size_t length)
{
	ptrdiff_t size = decode(encoding, text, length, wire_room(batch), ACCEL_TX_MAX_SIZE);

	if (size == NOT_ENCODED)
		add_with_text(batch, RECORD_UNCHECKED, "not valid %s", encoding_name(encoding));
	else
		take_wire(batch, size);
}

/* A transaction starts with a count of signatures up to 12, or with v1's prefix. */
static bool may_start_base64(char first)
{
	return (first >= 'A' && first <= 'D') || first == 'g';
}

/* The smallest alphabet that holds the text decides. Base64 nearly always shows at once. */
ptrdiff_t decode_any(struct batch *batch, const char *text, size_t length)
{
	uint8_t *wire = wire_room(batch);
	ptrdiff_t size = decode_byte_list(text, length, wire, ACCEL_TX_MAX_SIZE);
	struct accel_tx tx;

	if (size != NOT_ENCODED)
		return size;
	if (is_hex(text, length))
		return decode(HEX, text, length, wire, ACCEL_TX_MAX_SIZE);
	if (is_base58(text, MIN(length, GLANCE))) {
		/* Now and then base64 uses no other characters, and only its form gives it away. */
		size = may_start_base64(*text) ?
			       decode(BASE64, text, length, wire, ACCEL_TX_MAX_SIZE) :
			       0;
		if (size > 0 && !accel_tx_parse(wire, size, &tx))
			return size;
		size = decode(BASE58, text, length, wire, ACCEL_TX_MAX_SIZE);
	}
	return size >= 0 ? size : decode(BASE64, text, length, wire, ACCEL_TX_MAX_SIZE);
}

void take_text(struct batch *batch, const char *text, size_t length)
{
	ptrdiff_t size = decode_any(batch, text, length);

	if (size == NOT_ENCODED)
		add_with_text(batch, RECORD_UNCHECKED,
			      "not a transaction in base64, base58, hex or byte values");
	else
		take_wire(batch, size);
}

bool may_hold_transaction(const char *text, size_t length)
{
	for (size_t i = 0, run = 0, spaced_hex = 0; i < length; i++) {
		const uint8_t byte = text[i];

		/* Base64 may be folded into lines, or in the alphabet for URLs. */
		if (byte != '\n' && byte != '\r')
			run = isalnum(byte) || (byte && strchr("+/-_", byte)) ? run + 1 : 0;
		if (byte != ' ' && byte != '\n' && byte != '\r')
			spaced_hex = isxdigit(byte) ? spaced_hex + 1 : 0;
		if (run == MIN_ENCODED_TRANSACTION || spaced_hex == 2UL * MIN_TRANSACTION)
			return true;
	}
	return false;
}

uint8_t *add_triple(struct batch *batch, size_t message_length)
{
	struct triple triple = { batch->triple_bytes.length, message_length };

	add_record(batch, RECORD_TRIPLE)->index = COUNT(batch->triples, struct triple);
	bytes_append(&batch->triples, &triple, sizeof(triple));
	return bytes_extend(&batch->triple_bytes, TRIPLE_HEAD + message_length);
}

void take_triple(struct batch *batch, const struct field fields[3])
{
	size_t room = MIN(fields[2].length / 2, ACCEL_MAX_MESSAGE);
	uint8_t *key = bytes_reserve(&batch->triple_bytes, TRIPLE_HEAD + room);
	const char *cause = NULL;
	ptrdiff_t length = 0;

	if (!decode_exactly(fields[0].text, fields[0].length, key, ACCEL_KEY_SIZE))
		cause = "several fields, but not KEY SIGNATURE MESSAGE: the first is no 32-byte "
			"key; in a table, name the transaction's column with --column";
	else if (!decode_exactly(fields[1].text, fields[1].length, key + ACCEL_KEY_SIZE,
				 ACCEL_SIGNATURE_SIZE))
		cause = "signature is not 64 bytes in base58, hex or base64";
	else if (fields[2].length)
		length = decode(HEX, fields[2].text, fields[2].length, key + TRIPLE_HEAD, room);
	if (length < 0)
		cause = length == NOT_ENCODED ? "message is not hex" :
						accel_reason_text(ACCEL_MESSAGE_TOO_LONG);
	if (cause)
		add_with_text(batch, RECORD_UNCHECKED, "%s", cause);
	else
		add_triple(batch, length);
}
