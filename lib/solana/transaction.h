/* SPDX-License-Identifier: MIT */
#ifndef LIB_SOLANA_TRANSACTION_H
#define LIB_SOLANA_TRANSACTION_H

#include <accel/solana.h>

/*
 * Parses the transaction at the front of @bytes and returns its length, or 0 if a fault hides
 * where it ends. Either way @tx->fault holds the fault, if any.
 */
size_t transaction_scan(const uint8_t *bytes, size_t available, struct accel_tx *tx);

/* For rules that depend on the slot. */
struct tx_shape {
	/*
	 * 1 << fault for each rule that is broken. That includes two which are no part of a
	 * verdict: ACCEL_FAULT_HEAP_SIZE, and ACCEL_FAULT_SIGNER_COUNT for more signatures than
	 * signers.
	 */
	uint32_t faults;
	uint32_t signers, key_count;
	uint32_t instruction_count, precompile_count;
	uint32_t max_instruction_accounts;
};

/* As transaction_scan(). Unless it returns 0, @shape and all of @tx are set, whatever the fault. */
size_t transaction_scan_shape(const uint8_t *bytes, size_t available, struct accel_tx *tx,
			      struct tx_shape *shape);

/* As accel_tx_parse(). @shape is set if there is no fault. */
void transaction_parse(const uint8_t *bytes, size_t length, struct accel_tx *tx,
		       struct tx_shape *shape);

/* Whether a later feature gate could make valid what transaction_parse() refused. */
bool transaction_is_unsupported(const uint8_t *bytes, size_t length, const struct accel_tx *tx);

static inline struct accel_sig transaction_signature(const struct accel_tx *tx, size_t index)
{
	return (struct accel_sig){
		.key = tx->keys + index * ACCEL_KEY_SIZE,
		.signature = tx->signatures + index * ACCEL_SIGNATURE_SIZE,
		.message = tx->message,
		.message_length = tx->message_length,
	};
}

#endif
