// SPDX-License-Identifier: MIT
#include "verdicts.h"

#include "formats/wire.h"

#define SIGNER_TEXT 128

static void describe_triples(void *batch, size_t first, size_t count, struct accel_sig *sigs)
{
	for (size_t i = 0; i < count; i++)
		sigs[i] = batch_triple(batch, first + i);
}

static void verify_all(struct judge *judge, struct batch *batch)
{
	struct accel_transactions_job transactions = {
		.size = sizeof(transactions),
		.count = COUNT(batch->offsets, uint32_t) - 1,
		.data = batch->wire.data,
		.data_length = batch->wire.length,
		.offsets32 = ITEMS(batch->offsets, uint32_t),
		.buf = batch->wire.borrowed ? batch->buf : NULL,
		.policy = judge->policy,
	};
	struct accel_verify_job triples = {
		.size = sizeof(triples),
		.count = COUNT(batch->triples, struct triple),
		.describe = describe_triples,
		.describe_arg = batch,
		.policy = judge->policy,
	};

	transactions.reasons = bytes_reserve(&judge->reasons, transactions.count);
	transactions.details =
		bytes_reserve(&judge->details, transactions.count * sizeof(*transactions.details));
	triples.reasons = bytes_reserve(&judge->triple_reasons, triples.count);
	checked(accel_verify_transactions(judge->ctx, &transactions), "verify");
	if (triples.count)
		checked(accel_verify(judge->ctx, &triples), "verify");
}

static void reject(struct batch *batch, struct record *record, enum record_kind kind,
		   const char *reason, const uint8_t *id)
{
	static const uint8_t unsigned_id[ACCEL_SIGNATURE_SIZE];

	record->kind = kind;
	record->text = add_note(batch, reason, strlen(reason) + 1);
	if (id && memcmp(id, unsigned_id, sizeof(unsigned_id)) != 0)
		record->id = add_note(batch, id, ACCEL_SIGNATURE_SIZE);
}

/* Names each signer that is at fault. @text has room for SIGNER_TEXT bytes for each. */
static void name_signers(const struct judge *judge, const struct accel_tx *tx,
			 const struct accel_tx_detail *detail, enum accel_reason first, char *text)
{
	struct accel_sig sigs[ACCEL_TX_MAX_SIGNATURES];
	uint8_t reasons[ACCEL_TX_MAX_SIGNATURES];
	struct accel_verify_job job = {
		.size = sizeof(job), .sigs = sigs, .reasons = reasons, .policy = judge->policy
	};
	const char *separator = "";

	job.count = accel_tx_sigs(tx, sigs);
	memset(reasons, first, sizeof(reasons));
	/* The transaction's own reason is that of only one of its signatures. */
	if (__builtin_popcount(detail->failed) > 1 && detail->failed != detail->missing)
		checked(accel_verify(judge->ctx, &job), "verify");
	for (size_t i = 0; i < job.count; i++) {
		char key[ENCODED_SIZE(ACCEL_KEY_SIZE)];

		if (!(detail->failed >> i & 1))
			continue;
		encode(BASE58, sigs[i].key, ACCEL_KEY_SIZE, key);
		if (detail->missing >> i & 1)
			text += sprintf(text, "%s%s has not signed (signer %zu of %zu)", separator,
					key, i + 1, job.count);
		else if (job.count == 1)
			text += sprintf(text, "%s", accel_reason_text(reasons[i]));
		else
			text += sprintf(text, "%s%s (signer %zu of %zu, %s)", separator,
					accel_reason_text(reasons[i]), i + 1, job.count, key);
		separator = "; ";
	}
}

static void explain_transaction(const struct judge *judge, struct batch *batch,
				struct record *record, const struct accel_tx_detail *detail)
{
	const struct accel_tx_bytes wire = record_wire(batch, record, 0);
	const enum accel_reason reason = judge->reasons.data[record->index];
	char text[ACCEL_TX_MAX_SIGNATURES * SIGNER_TEXT];
	struct accel_tx tx;

	if (accel_tx_parse(wire.data, wire.length, &tx))
		snprintf(text, sizeof(text), "%s%s", accel_fault_text(tx.fault),
			 reason == ACCEL_UNSUPPORTED ? "; a later release of accel may read it" :
						       "");
	else
		name_signers(judge, &tx, detail, reason, text);
	/* Zeros are no signature of any message, so that verdict needs no guess. */
	if (record->text && reason != ACCEL_NOT_SIGNED)
		record->kind = RECORD_UNCHECKED;
	else
		reject(batch, record, reason == ACCEL_UNSUPPORTED ? RECORD_UNCHECKED : RECORD_BAD,
		       text, tx.signatures);
}

/* Tries a legacy reading that failed as v0 with no lookups, and as v1 with no config. */
static bool is_valid_as_versioned(const struct judge *judge, const struct batch *batch,
				  const struct record *record, struct accel_tx_detail *detail)
{
	uint8_t wire[ACCEL_TX_MAX_SIZE];
	struct accel_tx_bytes reading = { .data = wire };
	struct accel_tx_detail found;
	const struct accel_transactions_job job = { .size = sizeof(job),
						    .count = 1,
						    .transactions = &reading,
						    .details = &found,
						    .policy = judge->policy };

	for (enum accel_tx_version version = ACCEL_TX_V0; version <= ACCEL_TX_V1; version++) {
		int invalid;

		reading.length = rewrite_as(version, record_wire(batch, record, 0).data, wire);
		invalid = accel_verify_transactions(judge->ctx, &job);
		checked(invalid, "verify");
		if (!invalid) {
			*detail = found;
			return true;
		}
	}
	return false;
}

/* Lookups or a config may have been stripped, unless one good signature proves these bytes. */
static void doubt_version(struct batch *batch, struct record *record,
			  const struct accel_tx_detail *detail)
{
	static const char doubt[] =
		"it does not verify, but the signed bytes cannot be known, as it has no version, and may have lost lookups or a config; save it with \"encoding\": \"base64\"";

	if (!record->text &&
	    !(detail->failed && __builtin_popcount(detail->failed) < detail->signature_count))
		record->text = add_note(batch, doubt, sizeof(doubt));
}

static void judge_transaction(struct judge *judge, struct batch *batch, struct record *record)
{
	const uint8_t *reasons = judge->reasons.data + record->index;
	struct accel_tx_detail *detail =
		ITEMS(judge->details, struct accel_tx_detail) + record->index;
	size_t valid = 0;

	while (valid < record->readings && reasons[valid] != ACCEL_VALID)
		valid++;
	if (valid < record->readings) {
		record->kind = RECORD_OK;
		detail += valid;
	} else if (record->version_guessed && is_valid_as_versioned(judge, batch, record, detail)) {
		record->kind = RECORD_OK;
	} else {
		if (record->version_guessed)
			doubt_version(batch, record, detail);
		explain_transaction(judge, batch, record, detail);
	}
	if (record->kind == RECORD_UNCHECKED)
		return;
	judge->signatures += detail->signature_count;
	judge->precompiles += detail->precompile_count;
}

static void judge_triple(struct judge *judge, struct batch *batch, struct record *record)
{
	const enum accel_reason reason = judge->triple_reasons.data[record->index];

	judge->signatures++;
	record->kind = RECORD_OK;
	if (reason != ACCEL_VALID)
		reject(batch, record, RECORD_BAD, accel_reason_text(reason),
		       batch_triple(batch, record->index).signature);
}

void judge_batch(struct judge *judge, struct batch *batch)
{
	judge->signatures = judge->precompiles = 0;
	verify_all(judge, batch);
	for (size_t i = 0; i < COUNT(batch->records, struct record); i++) {
		struct record *record = &ITEMS(batch->records, struct record)[i];

		if (record->kind == RECORD_TRANSACTION)
			judge_transaction(judge, batch, record);
		else if (record->kind == RECORD_TRIPLE)
			judge_triple(judge, batch, record);
	}
}

void free_judge(struct judge *judge)
{
	bytes_free(&judge->reasons);
	bytes_free(&judge->details);
	bytes_free(&judge->triple_reasons);
}
