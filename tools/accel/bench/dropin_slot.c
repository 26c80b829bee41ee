// SPDX-License-Identifier: MIT
/* The transactions of a file in one call to the drop-in, from memory that is not registered. */
#include "bench/dropin.h"
#include "formats/source.h"
#include "threads.h"
#include "workload/signer.h"

struct slot {
	struct bench_options options;
	struct bytes packets;
	struct packet_call call;
	uint8_t *expected;
	uint64_t round;
};

static void add_record_packet(struct slot *slot, const char *path, const struct batch *batch,
			      const struct record *record)
{
	const size_t offset = slot->packets.length;
	struct accel_sig sigs[ACCEL_TX_MAX_SIGNATURES];
	struct accel_tx tx = { .signature_count = 1 };
	uint8_t *packet;

	if (record->kind == RECORD_TRIPLE) {
		sigs[0] = batch_triple(batch, record->index);
	} else {
		struct accel_tx_bytes wire = record_wire(batch, record, 0);

		if (accel_tx_parse(wire.data, wire.length, &tx))
			die("%s: %s; see 'accel verify'", path, accel_fault_text(tx.fault));
		accel_tx_sigs(&tx, sigs);
	}
	if (offset == (size_t)MAX_PACKETS * PACKET_SIZE)
		die("%s: has more than %d transactions", path, MAX_PACKETS);
	packet = memset(bytes_reserve(&slot->packets, PACKET_SIZE), 0, PACKET_SIZE);
	if (call_add_transaction(&slot->call, packet, offset, sigs, tx.signature_count))
		slot->packets.length += PACKET_SIZE;
}

static void add_batch(struct slot *slot, const struct batch *batch)
{
	const char *path = slot->options.transactions_file;

	for (size_t i = 0; i < COUNT(batch->records, struct record); i++) {
		const struct record *record = &ITEMS(batch->records, struct record)[i];

		if (record->kind == RECORD_TRANSACTION || record->kind == RECORD_TRIPLE)
			add_record_packet(slot, path, batch, record);
		else if (record->text && record->kind != MARK_FILE)
			die("%s: %s; see 'accel verify'", path, note_at(batch, record->text));
	}
}

static uint8_t *job_bytes(const struct slot *slot, const struct bytes *offsets, size_t job)
{
	return slot->packets.data + call_array(offsets)[job];
}

static void judge_job(void *state, size_t job)
{
	struct slot *slot = state;
	const struct packet_call *call = &slot->call;

	slot->expected[job] = !crypto_sign_verify_detached(
		job_bytes(slot, &call->signatures, job), job_bytes(slot, &call->messages, job),
		call_array(&call->lengths)[job], job_bytes(slot, &call->keys, job));
}

static void *prepare_slot(const struct bench_options *options, const struct list *sizes)
{
	struct slot *slot = xcalloc(1, sizeof(*slot));
	struct source source = { .walk = walk_start(&options->transactions_file, 1) };
	struct batch batch = { .buf = NULL };

	(void)sizes;
	slot->options = *options;
	for (; fill_batch(&source, &batch) != FILL_NOTHING; clear_batch(&batch)) {
		decode_batch(&batch);
		add_batch(slot, &batch);
	}
	free_batch(&batch);
	walk_end(source.walk);
	if (!slot->call.job_count)
		die("%s: has no transaction that fits a packet", options->transactions_file);
	call_add_records(&slot->call, slot->packets.data, slot->packets.length / PACKET_SIZE,
			 PACKETS_PER_VECTOR);
	slot->expected = xcalloc(slot->call.job_count, 1);
	parallel_for(options->threads, slot->call.job_count, judge_job, slot);
	return slot;
}

/* Its own, so that the packets that it rewrites are not shared with the operation beside it. */
static void *prepare_fresh_slot(const struct bench_options *options, const struct list *sizes)
{
	struct slot *slot = prepare_slot(options, sizes);

	memset(slot->expected, 1, slot->call.job_count);
	return slot;
}

static void free_slot(void *inputs)
{
	struct slot *slot = inputs;

	bytes_free(&slot->packets);
	call_free(&slot->call);
	free(slot->expected);
	free(slot);
}

static struct sample run_slot(void *inputs, const struct library *library, size_t size)
{
	const struct slot *slot = inputs;

	(void)size;
	return time_verify(&slot->call, library, slot->expected);
}

/* Each new key follows from the one it replaces, so signers repeat within the slot as before. */
static void rekey_packet(void *state, size_t first)
{
	struct slot *slot = state;
	const struct packet_call *call = &slot->call;
	const uint32_t *messages = call_array(&call->messages);
	struct signer signers[ACCEL_TX_MAX_SIGNATURES];
	size_t count = 0;

	if (first && messages[first] == messages[first - 1])
		return;
	for (; first + count < call->job_count && messages[first + count] == messages[first];
	     count++) {
		uint8_t *key = job_bytes(slot, &call->keys, first + count);
		struct random random;
		uint64_t old;

		memcpy(&old, key, sizeof(old));
		random = random_stream(slot->options.seed ^ old, RANDOM_SIGNATURE, slot->round);
		make_signer(&signers[count], &random);
		memcpy(key, signers[count].key, ACCEL_KEY_SIZE);
	}
	for (size_t i = 0; i < count; i++)
		sign_message(&signers[i], job_bytes(slot, &call->messages, first),
			     call_array(&call->lengths)[first],
			     job_bytes(slot, &call->signatures, first + i));
}

static struct sample run_fresh_slot(void *inputs, const struct library *library, size_t size)
{
	struct slot *slot = inputs;

	slot->round++;
	parallel_for(slot->options.threads, slot->call.job_count, rekey_packet, slot);
	return run_slot(slot, library, size);
}

#define SLOT_OPERATION                                                             \
	.unit = "sig", .default_sizes = (const uint64_t[]){ 1, 0 }, .max_size = 1, \
	.needs_transactions = true, .release = free_slot

const struct operation dropin_slot_operation = {
	SLOT_OPERATION,
	.name = "dropin-slot",
	.prepare = prepare_slot,
	.dropin = &(const struct dropin_calls){ has_verify, run_slot, NULL },
};

const struct operation dropin_fresh_slot_operation = {
	SLOT_OPERATION,
	.name = "dropin-fresh-slot",
	.prepare = prepare_fresh_slot,
	.dropin = &(const struct dropin_calls){ has_verify, run_fresh_slot, NULL },
};
