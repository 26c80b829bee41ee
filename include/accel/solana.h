/* SPDX-License-Identifier: MIT */
/*
 * Solana's wire formats, transactions and entries, and the verdict of a whole transaction. Parsing
 * needs no context and hashes nothing.
 */
#ifndef ACCEL_SOLANA_H
#define ACCEL_SOLANA_H

#include <accel/poh.h>
#include <accel/verify.h>

#define ACCEL_TX_MAX_SIGNATURES 12
#define ACCEL_TX_MAX_SIZE_V0 1232 /* legacy too */
#define ACCEL_TX_MAX_SIZE 4096

enum accel_tx_version {
	ACCEL_TX_LEGACY,
	ACCEL_TX_V0,
	ACCEL_TX_V1, /* SIMD-0385 */
};

/* What is wrong with bytes that should be a transaction or an entry batch. */
enum accel_fault {
	ACCEL_FAULT_NONE,

	/* These hide where the transaction ends. */
	ACCEL_FAULT_CUT_OFF,
	ACCEL_FAULT_BAD_LENGTH, /* a compact length that is padded, or over 65,535 */
	ACCEL_FAULT_UNKNOWN_VERSION,
	ACCEL_FAULT_UNSIGNED,
	ACCEL_FAULT_TOO_MANY_SIGNATURES,
	ACCEL_FAULT_TOO_LARGE,

	/* With these the layout is sound, but a validator would drop the transaction. */
	ACCEL_FAULT_TOO_LARGE_V0,
	ACCEL_FAULT_TRAILING_BYTES,
	ACCEL_FAULT_SIGNER_COUNT,
	ACCEL_FAULT_READONLY_PAYER,
	ACCEL_FAULT_TOO_FEW_KEYS,
	ACCEL_FAULT_TOO_MANY_ACCOUNTS,
	ACCEL_FAULT_PROGRAM_INDEX,
	ACCEL_FAULT_ACCOUNT_INDEX,
	ACCEL_FAULT_EMPTY_LOOKUP, /* v0 only */
	ACCEL_FAULT_TOO_MANY_INSTRUCTIONS, /* depends on the slot, so never from the parser */
	ACCEL_FAULT_DUPLICATE_KEY, /* v1 only */
	ACCEL_FAULT_CONFIG_MASK, /* v1 only: one of the fee's two bits */
	ACCEL_FAULT_HEAP_SIZE, /* depends on the slot, so never from the parser */

	/* Entry batches only. */
	ACCEL_FAULT_TOO_MANY_ENTRIES, /* 2^32 or more in a batch */
	ACCEL_FAULT_ENTRY_TOO_LARGE, /* over ACCEL_MAX_ENTRY_SIGNATURES */

	ACCEL_FAULT_BARE_MESSAGE, /* a whole message, with no signatures around it */
	ACCEL_FAULT_UNKNOWN_CONFIG, /* v1 only: sound, but for a config bit that has no meaning yet
				     */
	ACCEL_FAULT_BAD_MARKER, /* entry batches only: see <accel/ledger.h> */
};

/* A short lower-case phrase. Never NULL. */
ACCEL_API const char *accel_fault_text(enum accel_fault fault);

/* A view of a transaction. It points into the bytes that were parsed. */
struct accel_tx {
	const uint8_t *signatures; /* the first is the transaction's id */
	const uint8_t *keys; /* key i made signature i */
	const uint8_t *message;
	uint32_t signature_count;
	uint32_t message_length;
	uint32_t version; /* enum accel_tx_version */
	uint32_t fault; /* enum accel_fault */
};

/*
 * Parses exactly @length bytes as one transaction. Returns 0, or -EBADMSG with the cause in
 * @tx->fault; then only @tx->signatures may be used, to name the transaction, and it is NULL if
 * they were not reached. It checks what holds in every slot:
 *
 * - the layout, with canonical lengths and no byte left over, in at most 1,232 bytes (v1: 4,096);
 * - a signature for each signer, a writable fee payer, and keys for all that the header counts;
 * - program and account indexes in range, at most 256 accounts, and no empty lookup;
 * - for v1, distinct keys and a well-formed config mask.
 *
 * It leaves out the limits that came with a feature gate, which <accel/ledger.h> applies by slot:
 * on instructions, on their accounts, on a v1 transaction's keys and heap size, and that a legacy
 * one has no more signatures than signers (signature i is still key i's). Nor does it look at the
 * chain, or inside precompile instructions.
 */
ACCEL_API ACCEL_MUST_CHECK int accel_tx_parse(const void *bytes, size_t length,
					      struct accel_tx *tx);

/*
 * Describes a parsed transaction's signatures in @sigs, which has room for
 * ACCEL_TX_MAX_SIGNATURES. Returns how many, or -EBADMSG if @tx has a fault.
 */
ACCEL_API int accel_tx_sigs(const struct accel_tx *tx, struct accel_sig *sigs);

/* One transaction's wire form. Nothing need be aligned. */
struct accel_tx_bytes {
	const uint8_t *data;
	size_t length;
};

/* More about a verdict. With a @fault, the rest is zero. */
struct accel_tx_detail {
	uint8_t fault; /* enum accel_fault: why it is ACCEL_MALFORMED or ACCEL_UNSUPPORTED */
	uint8_t signature_count;
	uint16_t precompile_count; /* instructions with signatures inside, which are not checked */
	uint16_t failed; /* bit i: signature i is invalid */
	uint16_t missing; /* of those, the ones that are all zeros: the signer has not signed */
};

/*
 * A transaction is valid if accel_tx_parse() passes it and all its signatures are valid. Otherwise
 * its reason is ACCEL_MALFORMED, ACCEL_UNSUPPORTED, ACCEL_OUT_OF_RANGE, ACCEL_NOT_SIGNED, or that
 * of its first invalid signature.
 *
 * Give @transactions; or @data and one kind of offsets, as in Arrow's binary and large binary
 * columns: there are @count + 1, and transaction i lies from offset i to offset i + 1. Nothing
 * may change them during the call.
 */
struct accel_transactions_job {
	size_t size;
	size_t count;
	const struct accel_tx_bytes *transactions;
	const uint8_t *data;
	size_t data_length;
	const uint32_t *offsets32;
	const uint64_t *offsets64;
	/* Optional: a buffer that holds them all and needs no snapshot, for a GPU to read in place.
	 */
	struct accel_buf *buf;
	uint8_t *verdicts; /* @count bytes: 1 valid, 0 not. Optional. */
	uint8_t *reasons; /* @count bytes of enum accel_reason. Optional. */
	struct accel_tx_detail *details; /* @count of them. Optional. */
	uint32_t policy; /* enum accel_policy */
	uint32_t reserved;
};

/* Returns how many transactions are not valid, so 0 means that all are; or a negative errno. */
ACCEL_API ACCEL_MUST_CHECK int accel_verify_transactions(struct accel_ctx *ctx,
							 const struct accel_transactions_job *job);

/*
 * A parser for a stream of bincode Vec<Entry> batches, as shreds carry them. It holds only the
 * signatures of the current entry. Unlike other handles, it serves one thread at a time.
 */
struct accel_entry_parser;

/* What one call found. The pointers hold until the next call, or until the bytes change. */
struct accel_entry_step {
	/* Set if the bytes were a transaction. It may have a fault that left the layout sound. */
	const struct accel_tx *tx;
	/* Set if the bytes completed an entry. */
	const struct accel_entry *entry;
	uint32_t fault; /* enum accel_fault: why the call failed */
	bool batch_done; /* the stream may end here */
};

ACCEL_API ACCEL_MUST_CHECK int accel_entry_parser_create(struct accel_entry_parser **parser);

/* NULL is allowed. */
ACCEL_API void accel_entry_parser_destroy(struct accel_entry_parser *parser);

/*
 * Parses the next header or transaction from the front of @bytes, and returns how many bytes it
 * took. Returns -EAGAIN if @length is too short, which ACCEL_TX_MAX_SIZE never is: call again with
 * the same bytes and more. Returns -EBADMSG if the stream cannot be followed further, or -ENOMEM.
 */
ACCEL_API ACCEL_MUST_CHECK int accel_entry_parse(struct accel_entry_parser *parser,
						 const void *bytes, size_t length,
						 struct accel_entry_step *step);

#endif
