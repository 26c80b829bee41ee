// SPDX-License-Identifier: MIT
/*
 * Legacy, v0 and v1 transactions. The rules are those of Agave's sanitize() and of SIMD-0385, less
 * the limits that came with a feature gate, which differ from slot to slot.
 */
#include "lib/solana/transaction.h"

#include <errno.h>
#include <string.h>

#include "lib/base/util.h"

#define VERSION_FLAG 0x80
#define V0_PREFIX 0x80
#define V1_PREFIX 0x81

#define MAX_ACCOUNTS 256

/* Each bit of a v1 config mask announces one 32-bit value. */
#define CONFIG_PRIORITY_FEE 0x03
#define CONFIG_HEAP_SIZE 0x10
#define CONFIG_KNOWN 0x1f
#define HEAP_STEP 1024
#define MIN_HEAP (32 * HEAP_STEP)
#define MAX_HEAP (256 * HEAP_STEP)

static const uint8_t precompiles[][ACCEL_KEY_SIZE] = {
	/* Ed25519SigVerify111111111111111111111111111 */
	{ 0x03, 0x7d, 0x46, 0xd6, 0x7c, 0x93, 0xfb, 0xbe, 0x12, 0xf9, 0x42,
	  0x8f, 0x83, 0x8d, 0x40, 0xff, 0x05, 0x70, 0x74, 0x49, 0x27, 0xf4,
	  0x8a, 0x64, 0xfc, 0xca, 0x70, 0x44, 0x80, 0x00, 0x00, 0x00 },
	/* KeccakSecp256k11111111111111111111111111111 */
	{ 0x04, 0xc6, 0xfc, 0x20, 0xf0, 0x50, 0xcc, 0xf0, 0x55, 0x84, 0xd7,
	  0x21, 0x1c, 0x9f, 0x8c, 0xf5, 0x9e, 0xc1, 0x47, 0x85, 0xbb, 0x16,
	  0x6a, 0x1e, 0x28, 0x30, 0xe8, 0x12, 0x20, 0x00, 0x00, 0x00 },
	/* Secp256r1SigVerify1111111111111111111111111 */
	{ 0x06, 0x92, 0x0d, 0xec, 0x2f, 0xea, 0x71, 0xb5, 0xb7, 0x23, 0x81,
	  0x4d, 0x74, 0x2d, 0xa9, 0x03, 0x1c, 0x83, 0xe7, 0x5f, 0xdb, 0x79,
	  0x5d, 0x56, 0x8e, 0x75, 0x47, 0x80, 0x20, 0x00, 0x00, 0x00 },
};

/* Once @lost is set, every read gives zero or NULL, so callers need not check each one. */
struct scan {
	const uint8_t *next;
	size_t left;
	enum accel_fault lost; /* why the layout cannot be followed */
	enum accel_fault broken; /* the first rule that a sound layout breaks */

	struct tx_shape shape;
	const uint8_t *keys;
	unsigned int readonly_signers, readonly_others;
	bool unknown_config;
	size_t looked_up; /* accounts that lookup tables add to the keys */
	size_t accounts_used; /* one more than the highest account index */
};

static void lose(struct scan *scan, enum accel_fault fault)
{
	if (!scan->lost)
		scan->lost = fault;
}

static void require_in_some_slots(struct scan *scan, bool rule, enum accel_fault fault)
{
	scan->shape.faults |= (uint32_t)!rule << fault;
}

static void require(struct scan *scan, bool rule, enum accel_fault fault)
{
	require_in_some_slots(scan, rule, fault);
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
	/* In v1 they come last, so what is left shows whether there really are so many. */
	if (count > ACCEL_TX_MAX_SIGNATURES &&
	    (tx->version != ACCEL_TX_V1 || count * ACCEL_SIGNATURE_SIZE <= scan->left))
		lose(scan, ACCEL_FAULT_TOO_MANY_SIGNATURES);
	tx->signatures = take(scan, count * ACCEL_SIGNATURE_SIZE);
	tx->signature_count = count;
}

static void take_header(struct scan *scan)
{
	scan->shape.signers = take_number(scan, 1);
	scan->readonly_signers = take_number(scan, 1);
	scan->readonly_others = take_number(scan, 1);
}

static void take_keys(struct scan *scan, size_t count, struct accel_tx *tx)
{
	scan->shape.key_count = count;
	tx->keys = scan->keys = take(scan, count * ACCEL_KEY_SIZE);
	require(scan, scan->readonly_signers < scan->shape.signers, ACCEL_FAULT_READONLY_PAYER);
	require(scan, scan->shape.signers + scan->readonly_others <= count,
		ACCEL_FAULT_TOO_FEW_KEYS);
}

static bool is_precompile(const uint8_t *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(precompiles); i++)
		if (!memcmp(key, precompiles[i], ACCEL_KEY_SIZE))
			return true;
	return false;
}

/* A program is never the fee payer, and never comes from a lookup table. */
static void take_program_index(struct scan *scan)
{
	uint32_t index = take_number(scan, 1);

	require(scan, index > 0 && index < scan->shape.key_count, ACCEL_FAULT_PROGRAM_INDEX);
	scan->shape.instruction_count++;
	if (scan->keys && index < scan->shape.key_count)
		scan->shape.precompile_count +=
			is_precompile(scan->keys + (size_t)index * ACCEL_KEY_SIZE);
}

static void take_account_indexes(struct scan *scan, size_t count)
{
	const uint8_t *indexes = take(scan, count);
	size_t used = scan->accounts_used;

	for (size_t i = 0; indexes && i < count; i++)
		used = MAX(used, indexes[i] + 1U);
	scan->accounts_used = used;
	scan->shape.max_instruction_accounts = MAX(scan->shape.max_instruction_accounts, count);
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

static void scan_legacy_or_v0_message(struct scan *scan, struct accel_tx *tx)
{
	tx->message = scan->next;
	if (next_is_version(scan)) {
		take_version(scan, V0_PREFIX);
		tx->version = ACCEL_TX_V0;
	}
	take_header(scan);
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
	require(scan, scan->shape.key_count + scan->looked_up <= MAX_ACCOUNTS,
		ACCEL_FAULT_TOO_MANY_ACCOUNTS);
}

/* Until late 2021, the accounts after the signers could sign as well. */
static void scan_legacy_or_v0(struct scan *scan, struct accel_tx *tx)
{
	take_signatures(scan, take_number(scan, 1), tx);
	scan_legacy_or_v0_message(scan, tx);
	require_in_some_slots(scan, tx->signature_count == scan->shape.signers,
			      ACCEL_FAULT_SIGNER_COUNT);
	require(scan,
		tx->signature_count == scan->shape.signers ||
			(tx->version == ACCEL_TX_LEGACY &&
			 tx->signature_count > scan->shape.signers &&
			 tx->signature_count <= scan->shape.key_count),
		ACCEL_FAULT_SIGNER_COUNT);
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

	require(scan, !fee || fee == CONFIG_PRIORITY_FEE, ACCEL_FAULT_CONFIG_MASK);
	scan->unknown_config = mask & ~CONFIG_KNOWN;
	for (; mask; mask &= mask - 1) {
		uint32_t value = take_number(scan, 4);

		if ((mask & -mask) == CONFIG_HEAP_SIZE)
			require_in_some_slots(scan,
					      value >= MIN_HEAP && value <= MAX_HEAP &&
						      !(value % HEAP_STEP),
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

static void scan_v1_message(struct scan *scan, struct accel_tx *tx)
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
	if (tx->keys && !scan->broken)
		require(scan, keys_are_distinct(tx->keys, scan->shape.key_count),
			ACCEL_FAULT_DUPLICATE_KEY);
	take_config(scan, mask);
	take_v1_instructions(scan, instructions);
	tx->message_length = scan->next - tx->message;
}

static void scan_v1(struct scan *scan, struct accel_tx *tx)
{
	scan_v1_message(scan, tx);
	take_signatures(scan, scan->shape.signers, tx);
}

/* Flattened, so that @scan lives in registers. */
__attribute__((flatten)) size_t transaction_scan_shape(const uint8_t *bytes, size_t available,
						       struct accel_tx *tx, struct tx_shape *shape)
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
	require(&scan, scan.accounts_used <= scan.shape.key_count + scan.looked_up,
		ACCEL_FAULT_ACCOUNT_INDEX);
	require(&scan, tx->version == ACCEL_TX_V1 || length <= ACCEL_TX_MAX_SIZE_V0,
		ACCEL_FAULT_TOO_LARGE_V0);
	require(&scan, !scan.unknown_config, ACCEL_FAULT_UNKNOWN_CONFIG);
	tx->fault = scan.broken;
	*shape = scan.shape;
	return length;
}

size_t transaction_scan(const uint8_t *bytes, size_t available, struct accel_tx *tx)
{
	struct tx_shape shape;

	return transaction_scan_shape(bytes, available, tx, &shape);
}

/* What a wallet is asked to sign is easily mistaken for what it returns. */
static bool is_bare_message(const uint8_t *bytes, size_t length)
{
	struct scan scan = { .next = bytes, .left = length };
	struct accel_tx tx = { .version = ACCEL_TX_LEGACY };

	if (!length || length > ACCEL_TX_MAX_SIZE)
		return false;
	if (*bytes == V1_PREFIX)
		scan_v1_message(&scan, &tx);
	else
		scan_legacy_or_v0_message(&scan, &tx);
	return !scan.lost && !scan.broken && !scan.left;
}

void transaction_parse(const uint8_t *bytes, size_t length, struct accel_tx *tx,
		       struct tx_shape *shape)
{
	if (transaction_scan_shape(bytes, length, tx, shape) < length &&
	    (!tx->fault || tx->fault == ACCEL_FAULT_UNKNOWN_CONFIG))
		tx->fault = ACCEL_FAULT_TRAILING_BYTES;
	if (tx->fault && is_bare_message(bytes, length))
		*tx = (struct accel_tx){ .fault = ACCEL_FAULT_BARE_MESSAGE };
}

bool transaction_is_unsupported(const uint8_t *bytes, size_t length, const struct accel_tx *tx)
{
	if (!length || *bytes < V1_PREFIX)
		return false;
	return tx->fault == ACCEL_FAULT_UNKNOWN_VERSION ||
	       tx->fault == ACCEL_FAULT_UNKNOWN_CONFIG ||
	       tx->fault == ACCEL_FAULT_TOO_MANY_SIGNATURES ||
	       (tx->fault == ACCEL_FAULT_TOO_LARGE && length > ACCEL_TX_MAX_SIZE);
}

int accel_tx_parse(const void *bytes, size_t length, struct accel_tx *tx)
{
	struct tx_shape shape;

	if (!tx || (!bytes && length))
		return -EINVAL;
	transaction_parse(bytes, length, tx, &shape);
	return tx->fault ? -EBADMSG : 0;
}

int accel_tx_sigs(const struct accel_tx *tx, struct accel_sig *sigs)
{
	if (!tx || !sigs)
		return -EINVAL;
	if (tx->fault)
		return -EBADMSG;
	for (size_t i = 0; i < tx->signature_count; i++)
		sigs[i] = transaction_signature(tx, i);
	return (int)tx->signature_count;
}
