// SPDX-License-Identifier: MIT
/* Judges a transaction by the rules of its time. */
#include "lib/solana/block.h"
#include "lib/solana/mainnet.h"
#include "lib/solana/transaction.h"

#define FAULT(name) (1U << ACCEL_FAULT_##name)

/* What validators did not look at before they sanitised transactions. */
#define SANITISING                                                           \
	(FAULT(SIGNER_COUNT) | FAULT(READONLY_PAYER) | FAULT(TOO_FEW_KEYS) | \
	 FAULT(PROGRAM_INDEX) | FAULT(ACCOUNT_INDEX))

/* Early releases refused a scalar only if one of these bits of its last byte was set. */
#define LAX_SCALAR_MASK 0xe0

/* Mainnet activated the secp256k1 program, which only releases that sanitise know. */
#define SURELY_STRICT_FROM 41040000

struct era era_of(const struct block *block)
{
	const struct accel_slot_rules mainnet = mainnet_rules(block->is.slot);
	struct era era = {
		.rules = { .newest_version = ACCEL_TX_V1,
			   .surplus_signatures = true,
			   .empty_ticks = true },
		.breach = block->cluster == ACCEL_CLUSTER_MAINNET ? ACCEL_AUDIT_INVALID :
								    ACCEL_AUDIT_UNPROVED,
	};

	if (!may_be_mainnet(block)) {
		era.may_be_lax = block->hashes_per_tick == mainnet_rules(0).hashes_per_tick;
		return era;
	}
	era.may_be_lax = block->is.slot < SURELY_STRICT_FROM;
	era.rules.lax = mainnet.lax;
	era.rules.surplus_signatures = mainnet.surplus_signatures;
	if (block->cluster == ACCEL_CLUSTER_MAINNET ||
	    block->hashes_per_tick == mainnet.hashes_per_tick)
		era.rules = mainnet;
	return era;
}

static uint32_t lax_faults(const struct accel_tx *tx, const struct tx_shape *shape)
{
	return tx->version == ACCEL_TX_LEGACY && tx->signature_count <= shape->key_count ?
		       SANITISING :
		       0;
}

static uint32_t excused_faults(const struct era *era, const struct accel_tx *tx,
			       const struct tx_shape *shape)
{
	/* The slots at which the bounds of a heap size apply are not known. */
	if (tx->version == ACCEL_TX_V1)
		return FAULT(HEAP_SIZE);
	if (era->rules.lax)
		return lax_faults(tx, shape);
	if (era->rules.surplus_signatures && tx->signature_count > shape->signers)
		return lax_faults(tx, shape) & FAULT(SIGNER_COUNT);
	return 0;
}

static void check_gates(const struct era *era, const struct accel_tx *tx,
			const struct tx_shape *shape, const struct subject *subject)
{
	const struct accel_slot_rules *rules = &era->rules;

	if (tx->version > rules->newest_version)
		note_finding(*subject, era->breach, ACCEL_FINDING_TRANSACTION,
			     "mainnet did not yet take v%u transactions",
			     tx->version - ACCEL_TX_V0);
	else if (rules->max_instructions && shape->instruction_count > rules->max_instructions)
		note_finding(*subject, era->breach, ACCEL_FINDING_TRANSACTION,
			     "has more than %u instructions, which mainnet refused by then",
			     rules->max_instructions);
	else if (rules->max_instruction_accounts &&
		 shape->max_instruction_accounts > rules->max_instruction_accounts)
		note_finding(
			*subject, era->breach, ACCEL_FINDING_TRANSACTION,
			"an instruction has more than %u accounts, which mainnet refused by then",
			rules->max_instruction_accounts);
}

bool check_form(const struct era *era, const struct accel_piece *wire, struct accel_tx *tx,
		struct subject *subject)
{
	struct tx_shape shape;
	size_t length = transaction_scan_shape(wire->bytes, wire->length, tx, &shape);
	enum accel_fault fault = tx->fault;

	subject->id = tx->signatures;
	if (length) {
		uint32_t faults =
			shape.faults ? shape.faults & ~excused_faults(era, tx, &shape) : 0;

		if (length < wire->length)
			faults |= FAULT(TRAILING_BYTES);
		fault = faults ? __builtin_ctz(faults) : ACCEL_FAULT_NONE;
		if (fault && era->may_be_lax && !(faults & ~lax_faults(tx, &shape))) {
			note_finding(*subject, ACCEL_AUDIT_UNPROVED, ACCEL_FINDING_TRANSACTION,
				     "%s, which the laxer rules of early 2020 may have passed",
				     accel_fault_text(fault));
			return true;
		}
	}
	if (fault && transaction_is_unsupported(wire->bytes, wire->length, tx))
		note_finding(*subject, ACCEL_AUDIT_UNPROVED, ACCEL_FINDING_TRANSACTION,
			     "%s, which may be newer than this release", accel_fault_text(fault));
	else if (fault)
		note_finding(*subject, ACCEL_AUDIT_INVALID, ACCEL_FINDING_TRANSACTION, "%s",
			     accel_fault_text(fault));
	else
		check_gates(era, tx, &shape, subject);
	return !fault;
}

void refuse_signature(const struct era *era, struct subject subject, const uint8_t *signature,
		      unsigned int index, enum accel_reason reason)
{
	const bool only_strictness = reason == ACCEL_KEY_SMALL_ORDER ||
				     reason == ACCEL_R_SMALL_ORDER ||
				     (reason == ACCEL_SCALAR_TOO_LARGE &&
				      !(signature[ACCEL_SIGNATURE_SIZE - 1] & LAX_SCALAR_MASK));

	if (era->may_be_lax && only_strictness)
		note_finding(subject, ACCEL_AUDIT_UNPROVED, ACCEL_FINDING_SIGNATURE,
			     "%s (signer %u), which the laxer rule of early 2020 may have passed",
			     accel_reason_text(reason), index);
	else if (index)
		note_finding(subject, ACCEL_AUDIT_INVALID, ACCEL_FINDING_SIGNATURE,
			     "%s (signer %u)", accel_reason_text(reason), index);
	else
		note_finding(subject, ACCEL_AUDIT_INVALID, ACCEL_FINDING_SIGNATURE, "%s",
			     accel_reason_text(reason));
}
