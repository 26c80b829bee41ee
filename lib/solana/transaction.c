// SPDX-License-Identifier: MIT
/*
 * Legacy, v0 and v1 transactions. The rules are those of Agave's sanitize() that no feature gate
 * guards, so that every transaction in the ledger passes, and for v1 those of SIMD-0385.
 */
#include "lib/solana/transaction.h"

#include <errno.h>
#include <string.h>

#include "lib/base/util.h"

#define VERSION_FLAG 0x80
#define V0_PREFIX 0x80
#define V1_PREFIX 0x81

#define MAX_ACCOUNTS 256
#define V1_MAX_KEYS 64
#define V1_MAX_INSTRUCTIONS 64

/* Each bit of a v1 config mask announces one 32-bit value. */
#define CONFIG_PRIORITY_FEE 0x03
#define CONFIG_HEAP_SIZE 0x10
#define CONFIG_KNOWN 0x1f
#define HEAP_STEP 1024
#define MIN_HEAP (32 * HEAP_STEP)
#define MAX_HEAP (256 * HEAP_STEP)

/* Once @lost is set, every read gives zero or NULL, so callers need not check each one. */
struct scan {
	const uint8_t *next;
	size_t left;
	enum accel_fault lost; /* why the layout cannot be followed */
	enum accel_fault broken; /* the first rule that a sound layout breaks */

	unsigned int signers, readonly_signers, readonly_others;
	size_t key_count;
	size_t looked_up; /* accounts that lookup tables add to the keys */
	size_t accounts_used; /* one more than the highest account index */
};

static void lose(struct scan *scan, enum accel_fault fault)
{
	if (!scan->lost)
		scan->lost = fault;
}

static void require(struct scan *scan, bool rule, enum accel_fault fault)
{
	if (!rule && !scan->broken)
		scan->broken = fault;
}

static const uint8_t *take(struct scan *scan, size_t length)
{
	const uint8_t *bytes = scan->next;

	if (length > scan->left)
		lose(scan, ACCEL_FAULT_CUT_OFF);
	if (scan->lost)
		return NULL;
	scan->next += length;
	scan->left -= length;
	return bytes;
}

static uint32_t take_number(struct scan *scan, size_t width)
{
	const uint8_t *bytes = take(scan, width);
	uint32_t value = 0;

	while (bytes && width--)
		value = value << 8 | bytes[width];
	return value;
}

/* One to three bytes of seven bits each, low bits first. Only the shortest form is allowed. */
static size_t take_compact(struct scan *scan)
{
	size_t value = 0;

	for (unsigned int shift = 0; shift <= 14; shift += 7) {
		uint32_t byte = take_number(scan, 1);

		value |= (byte & 0x7f) << shift;
		if ((shift && !byte) || value > UINT16_MAX)
			break;
		if (!(byte & 0x80))
			return value;
	}
	lose(scan, ACCEL_FAULT_BAD_LENGTH);
	return 0;
}

static size_t take_compact_bytes(struct scan *scan)
{
	size_t length = take_compact(scan);

	take(scan, length);
	return length;
}

static void take_signatures(struct scan *scan, size_t count, struct accel_tx *tx)
{
	if (!count)
		lose(scan, ACCEL_FAULT_UNSIGNED);
	if (count > ACCEL_TX_MAX_SIGNATURES)
		lose(scan, ACCEL_FAULT_TOO_MANY_SIGNATURES);
	tx->signatures = take(scan, count * ACCEL_SIGNATURE_SIZE);
	tx->signature_count = count;
}

static void take_header(struct scan *scan)
{
	scan->signers = take_number(scan, 1);
	scan->readonly_signers = take_number(scan, 1);
	scan->readonly_others = take_number(scan, 1);
}

static void take_keys(struct scan *scan, size_t count, struct accel_tx *tx)
{
	scan->key_count = count;
	tx->keys = take(scan, count * ACCEL_KEY_SIZE);
	require(scan, scan->readonly_signers < scan->signers, ACCEL_FAULT_READONLY_PAYER);
	require(scan, scan->signers + scan->readonly_others <= count, ACCEL_FAULT_TOO_FEW_KEYS);
}

/* A program is never the fee payer, and never comes from a lookup table. */
static void take_program_index(struct scan *scan)
{
	uint32_t index = take_number(scan, 1);

	require(scan, index > 0 && index < scan->key_count, ACCEL_FAULT_PROGRAM_INDEX);
}

static void take_account_indexes(struct scan *scan, size_t count)
{
	const uint8_t *indexes = take(scan, count);

	for (size_t i = 0; indexes && i < count; i++)
		scan->accounts_used = MAX(scan->accounts_used, indexes[i] + 1U);
}

static void take_lookups(struct scan *scan)
{
	for (size_t count = take_compact(scan); count && !scan->lost; count--) {
		size_t accounts;

		take(scan, ACCEL_KEY_SIZE);
		accounts = take_compact_bytes(scan); /* writable */
		accounts += take_compact_bytes(scan); /* read-only */
		require(scan, accounts, ACCEL_FAULT_EMPTY_LOOKUP);
		scan->looked_up += accounts;
	}
}

static bool next_is_version(const struct scan *scan)
{
	return scan->left && (*scan->next & VERSION_FLAG);
}

static void take_version(struct scan *scan, uint32_t prefix)
{
	if (take_number(scan, 1) != prefix)
		lose(scan, ACCEL_FAULT_UNKNOWN_VERSION);
}

static void scan_legacy_or_v0(struct scan *scan, struct accel_tx *tx)
{
	take_signatures(scan, take_number(scan, 1), tx);
	tx->message = scan->next;
	if (next_is_version(scan)) {
		take_version(scan, V0_PREFIX);
		tx->version = ACCEL_TX_V0;
	}
	take_header(scan);
	require(scan, scan->signers == tx->signature_count, ACCEL_FAULT_SIGNER_COUNT);
	take_keys(scan, take_compact(scan), tx);
	take(scan, ACCEL_HASH_SIZE);
	for (size_t count = take_compact(scan); count && !scan->lost; count--) {
		take_program_index(scan);
		take_account_indexes(scan, take_compact(scan));
		take_compact_bytes(scan);
	}
	if (tx->version == ACCEL_TX_V0)
		take_lookups(scan);
	tx->message_length = scan->next - tx->message;
	require(scan, scan->key_count + scan->looked_up <= MAX_ACCOUNTS,
		ACCEL_FAULT_TOO_MANY_ACCOUNTS);
}

static bool keys_are_distinct(const uint8_t *keys, size_t count)
{
	for (size_t i = 1; i < count; i++)
		for (size_t j = 0; j < i; j++)
			if (!memcmp(keys + i * ACCEL_KEY_SIZE, keys + j * ACCEL_KEY_SIZE,
				    ACCEL_KEY_SIZE))
				return false;
	return true;
}

static void take_config(struct scan *scan, uint32_t mask)
{
	uint32_t fee = mask & CONFIG_PRIORITY_FEE;

	require(scan, !(mask & ~CONFIG_KNOWN) && (!fee || fee == CONFIG_PRIORITY_FEE),
		ACCEL_FAULT_CONFIG_MASK);
	for (; mask; mask &= mask - 1) {
		uint32_t value = take_number(scan, 4);

		if ((mask & -mask) == CONFIG_HEAP_SIZE)
			require(scan,
				value >= MIN_HEAP && value <= MAX_HEAP && !(value % HEAP_STEP),
				ACCEL_FAULT_HEAP_SIZE);
	}
}

/* All the headers come first, then all the payloads. */
static void take_v1_instructions(struct scan *scan, size_t count)
{
	struct {
		uint8_t accounts;
		uint16_t data;
	} lengths[UINT8_MAX];

	require(scan, count <= V1_MAX_INSTRUCTIONS, ACCEL_FAULT_TOO_MANY_INSTRUCTIONS);
	for (size_t i = 0; i < count; i++) {
		take_program_index(scan);
		lengths[i].accounts = take_number(scan, 1);
		lengths[i].data = take_number(scan, 2);
	}
	for (size_t i = 0; i < count; i++) {
		take_account_indexes(scan, lengths[i].accounts);
		take(scan, lengths[i].data);
	}
}

static void scan_v1(struct scan *scan, struct accel_tx *tx)
{
	uint32_t mask, instructions;

	tx->version = ACCEL_TX_V1;
	tx->message = scan->next;
	take_version(scan, V1_PREFIX);
	take_header(scan);
	mask = take_number(scan, 4);
	take(scan, ACCEL_HASH_SIZE);
	instructions = take_number(scan, 1);
	take_keys(scan, take_number(scan, 1), tx);
	require(scan, scan->key_count <= V1_MAX_KEYS, ACCEL_FAULT_TOO_MANY_ACCOUNTS);
	if (tx->keys && !scan->broken)
		require(scan, keys_are_distinct(tx->keys, scan->key_count),
			ACCEL_FAULT_DUPLICATE_KEY);
	take_config(scan, mask);
	take_v1_instructions(scan, instructions);
	tx->message_length = scan->next - tx->message;
	take_signatures(scan, scan->signers, tx);
}

size_t transaction_scan(const uint8_t *bytes, size_t available, struct accel_tx *tx)
{
	size_t window = MIN(available, ACCEL_TX_MAX_SIZE), length;
	struct scan scan = { .next = bytes, .left = window };

	*tx = (struct accel_tx){ .version = ACCEL_TX_LEGACY };
	if (next_is_version(&scan))
		scan_v1(&scan, tx);
	else
		scan_legacy_or_v0(&scan, tx);
	if (scan.lost) {
		bool outgrew = scan.lost == ACCEL_FAULT_CUT_OFF && window == ACCEL_TX_MAX_SIZE;

		tx->fault = outgrew ? ACCEL_FAULT_TOO_LARGE : scan.lost;
		return 0;
	}
	length = window - scan.left;
	require(&scan, scan.accounts_used <= scan.key_count + scan.looked_up,
		ACCEL_FAULT_ACCOUNT_INDEX);
	require(&scan, tx->version == ACCEL_TX_V1 || length <= ACCEL_TX_MAX_SIZE_V0,
		ACCEL_FAULT_TOO_LARGE_V0);
	tx->fault = scan.broken;
	return length;
}

int accel_tx_parse(const void *bytes, size_t length, struct accel_tx *tx)
{
	if (!tx || (!bytes && length))
		return -EINVAL;
	if (transaction_scan(bytes, length, tx) < length && !tx->fault)
		tx->fault = ACCEL_FAULT_TRAILING_BYTES;
	return tx->fault ? -EBADMSG : 0;
}

int accel_tx_sigs(const struct accel_tx *tx, struct accel_sig *sigs)
{
	if (!tx || !sigs)
		return -EINVAL;
	if (tx->fault)
		return -EBADMSG;
	for (size_t i = 0; i < tx->signature_count; i++)
		sigs[i] = (struct accel_sig){
			.key = tx->keys + i * ACCEL_KEY_SIZE,
			.signature = tx->signatures + i * ACCEL_SIGNATURE_SIZE,
			.message = tx->message,
			.message_length = tx->message_length,
		};
	return (int)tx->signature_count;
}
