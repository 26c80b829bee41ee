// SPDX-License-Identifier: MIT
#include "formats/wire.h"

#include <string.h>

#define VERSION_PREFIX(number) (0x80 | (number))

struct writer {
	uint8_t *out;
	size_t length;
	bool overflow;
};

static void put_blob(struct writer *writer, struct blob blob)
{
	writer->overflow |= blob.length > ACCEL_TX_MAX_SIZE - writer->length;
	if (writer->overflow || !blob.length)
		return;
	memcpy(writer->out + writer->length, blob.bytes, blob.length);
	writer->length += blob.length;
}

static void put_number(struct writer *writer, uint64_t value, size_t width)
{
	uint8_t bytes[sizeof(value)];

	for (size_t i = 0; i < width; i++, value >>= 8)
		bytes[i] = value;
	writer->overflow |= value != 0;
	put_blob(writer, (struct blob){ bytes, width });
}

static void put_compact(struct writer *writer, size_t value)
{
	for (; value > 0x7f; value >>= 7)
		put_number(writer, 0x80 | (value & 0x7f), 1);
	put_number(writer, value, 1);
}

static void put_list(struct writer *writer, struct blob list, size_t item_size)
{
	put_compact(writer, list.length / item_size);
	put_blob(writer, list);
}

static void put_header(struct writer *writer, const struct tx_parts *parts)
{
	if (parts->version != ACCEL_TX_LEGACY)
		put_number(writer, VERSION_PREFIX(parts->version == ACCEL_TX_V1), 1);
	put_number(writer, parts->signers, 1);
	put_number(writer, parts->readonly_signers, 1);
	put_number(writer, parts->readonly_others, 1);
}

static void put_legacy_or_v0(struct writer *writer, const struct tx_parts *parts)
{
	put_list(writer, parts->signatures, ACCEL_SIGNATURE_SIZE);
	put_header(writer, parts);
	put_list(writer, parts->keys, ACCEL_KEY_SIZE);
	put_blob(writer, parts->blockhash);
	put_compact(writer, parts->instruction_count);
	for (size_t i = 0; i < parts->instruction_count; i++) {
		put_number(writer, parts->instructions[i].program, 1);
		put_list(writer, parts->instructions[i].accounts, 1);
		put_list(writer, parts->instructions[i].data, 1);
	}
	if (parts->version == ACCEL_TX_LEGACY)
		return;
	put_compact(writer, parts->lookup_count);
	for (size_t i = 0; i < parts->lookup_count; i++) {
		put_blob(writer, parts->lookups[i].table);
		put_list(writer, parts->lookups[i].writable, 1);
		put_list(writer, parts->lookups[i].readonly, 1);
	}
}

static void put_v1(struct writer *writer, const struct tx_parts *parts)
{
	static const uint32_t mask_bits[SETTINGS] = { 0x03, 0x04, 0x08, 0x10 };
	uint32_t mask = 0;

	for (size_t i = 0; i < SETTINGS; i++)
		mask |= parts->has_setting[i] ? mask_bits[i] : 0;
	put_header(writer, parts);
	put_number(writer, mask, 4);
	put_blob(writer, parts->blockhash);
	put_number(writer, parts->instruction_count, 1);
	put_number(writer, parts->keys.length / ACCEL_KEY_SIZE, 1);
	put_blob(writer, parts->keys);
	for (size_t i = 0; i < SETTINGS; i++)
		if (parts->has_setting[i])
			put_number(writer, parts->settings[i], i == PRIORITY_FEE ? 8 : 4);
	for (size_t i = 0; i < parts->instruction_count; i++) {
		put_number(writer, parts->instructions[i].program, 1);
		put_number(writer, parts->instructions[i].accounts.length, 1);
		put_number(writer, parts->instructions[i].data.length, 2);
	}
	for (size_t i = 0; i < parts->instruction_count; i++) {
		put_blob(writer, parts->instructions[i].accounts);
		put_blob(writer, parts->instructions[i].data);
	}
	put_blob(writer, parts->signatures);
}

size_t write_transaction(const struct tx_parts *parts, uint8_t *out)
{
	struct writer writer = { .out = out };

	if (parts->version == ACCEL_TX_V1)
		put_v1(&writer, parts);
	else
		put_legacy_or_v0(&writer, parts);
	return writer.overflow ? 0 : writer.length;
}

static size_t get_compact(const uint8_t **next)
{
	size_t value = 0;

	for (unsigned int shift = 0;; shift += 7) {
		value |= (size_t)(**next & 0x7f) << shift;
		if (*(*next)++ <= 0x7f)
			return value;
	}
}

static struct blob get_list(const uint8_t **next, size_t item_size)
{
	const size_t length = get_compact(next) * item_size;

	*next += length;
	return (struct blob){ *next - length, length };
}

/* The library's parser would stop at what is a fault only in a legacy transaction. */
size_t rewrite_as(enum accel_tx_version version, const uint8_t *legacy, uint8_t *out)
{
	struct instruction instructions[MAX_INSTRUCTIONS];
	struct tx_parts parts = { .version = version, .instructions = instructions };

	parts.signatures = get_list(&legacy, ACCEL_SIGNATURE_SIZE);
	parts.signers = *legacy++;
	parts.readonly_signers = *legacy++;
	parts.readonly_others = *legacy++;
	parts.keys = get_list(&legacy, ACCEL_KEY_SIZE);
	parts.blockhash = (struct blob){ legacy, ACCEL_HASH_SIZE };
	legacy += ACCEL_HASH_SIZE;
	parts.instruction_count = get_compact(&legacy);
	for (size_t i = 0; i < parts.instruction_count; i++) {
		instructions[i].program = *legacy++;
		instructions[i].accounts = get_list(&legacy, 1);
		instructions[i].data = get_list(&legacy, 1);
	}
	return write_transaction(&parts, out);
}
