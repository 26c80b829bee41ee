/* SPDX-License-Identifier: MIT */
/* Writes a transaction's wire form from its parts. The library does the opposite. */
#ifndef TOOLS_ACCEL_FORMATS_WIRE_H
#define TOOLS_ACCEL_FORMATS_WIRE_H

#include <accel/solana.h>

/* More than fit in a transaction of any version. */
#define MAX_INSTRUCTIONS 512
#define MAX_LOOKUPS 64

/* The settings of a v1 transaction, in wire order. */
enum setting {
	PRIORITY_FEE,
	COMPUTE_UNIT_LIMIT,
	LOADED_DATA_LIMIT,
	HEAP_SIZE,
	SETTINGS
};

struct blob {
	const uint8_t *bytes;
	size_t length;
};

struct instruction {
	uint8_t program;
	struct blob accounts, data;
};

struct lookup {
	struct blob table, writable, readonly;
};

struct tx_parts {
	enum accel_tx_version version;
	uint8_t signers, readonly_signers, readonly_others;
	struct blob signatures, keys, blockhash;
	const struct instruction *instructions;
	size_t instruction_count;
	const struct lookup *lookups; /* v0 */
	size_t lookup_count;
	bool has_setting[SETTINGS]; /* v1 */
	uint64_t settings[SETTINGS];
};

/*
 * @out has room for ACCEL_TX_MAX_SIZE bytes. Returns the length, or 0 if the transaction or one of
 * its counts does not fit. Nothing else is checked.
 */
size_t write_transaction(const struct tx_parts *parts, uint8_t *out);

/* As above, for the parts of a @legacy transaction that write_transaction() wrote. */
size_t rewrite_as(enum accel_tx_version version, const uint8_t *legacy, uint8_t *out);

#endif
