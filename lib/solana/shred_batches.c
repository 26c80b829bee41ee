// SPDX-License-Identifier: MIT
/* Joining the payloads of a slot's data shreds into entry batches. */
#include <accel/solana.h>
#include <errno.h>

#include "lib/base/util.h"
#include "lib/solana/shred_assembly.h"

/* Far over any real entry, and far under what random bytes would claim. */
#define PLAUSIBLE_HASHES (1U << 20)

static bool is_all_zero(const u8 *bytes, size_t length)
{
	return !length || (!bytes[0] && !memcmp(bytes, bytes + 1, length - 1));
}

/* Only the flag of the shred before says where a batch starts. Without it, the bytes must tell. */
static bool is_whole_batch(struct assembly *assembly, const u8 *bytes, size_t length)
{
	struct accel_entry_step step = { .batch_done = false };
	struct accel_entry_parser *parser;
	size_t entries = 0;
	bool plausible = true;

	assembly->error = assembly->error ?: accel_entry_parser_create(&parser);
	if (assembly->error)
		return false;
	while (plausible && !step.batch_done) {
		int taken = accel_entry_parse(parser, bytes, length, &step);

		if (taken == -ENOMEM)
			assembly->error = taken;
		plausible = taken >= 0 &&
			    (!step.entry || (step.entry->num_hashes <= PLAUSIBLE_HASHES &&
					     !is_all_zero(step.entry->hash, ACCEL_HASH_SIZE)));
		entries += plausible && step.entry;
		bytes += MAX(taken, 0);
		length -= MAX(taken, 0);
	}
	accel_entry_parser_destroy(parser);
	return plausible && entries && is_all_zero(bytes, length);
}

static void end_batch(struct assembly *assembly)
{
	struct accel_shred_batch *batch = &assembly->batch;
	struct assembled_slot *out = assembly->out;

	if (batch->length && assembly->batch_start != START_MISSING &&
	    (assembly->batch_start == START_KNOWN ||
	     is_whole_batch(assembly, batch->bytes, batch->length))) {
		out->batches[out->slot.batch_count++] = *batch;
		batch->bytes += batch->length;
		batch->follows_gap = false;
	}
	assembly->batch_open = false;
	assembly->batch_start = START_KNOWN;
}

static void add_gap(struct assembly *assembly, u32 last_index)
{
	struct accel_shred_finding *finding =
		add_finding(assembly, ACCEL_SHRED_MISSING, ACCEL_NO_PACKET, ACCEL_NO_PACKET);

	if (finding) {
		finding->first_index = assembly->next_index;
		finding->last_index = last_index;
	}
	assembly->batch_open = false;
	assembly->batch.follows_gap = true;
}

static void check_header(struct assembly *assembly, const struct accel_shred *shred, size_t packet)
{
	struct accel_shred_slot *slot = &assembly->out->slot;

	if (!assembly->next_index) {
		assembly->first_packet = packet;
		assembly->version = shred->version;
		slot->parent = shred->parent;
	} else if (!assembly->inconsistent &&
		   (shred->parent != slot->parent || shred->version != assembly->version)) {
		add_finding(assembly, ACCEL_SHRED_INCONSISTENT_SLOT, packet,
			    assembly->first_packet);
		assembly->inconsistent = true;
	}
}

void join_shred(struct assembly *assembly, const struct accel_shred *shred, size_t packet)
{
	struct accel_shred_batch *batch = &assembly->batch;

	if (shred->index < assembly->next_index) {
		add_conflict(assembly, packet, assembly->last_packet);
		return;
	}
	if (assembly->ended) {
		add_finding(assembly, ACCEL_SHRED_PAST_END, packet, assembly->last_packet);
		return;
	}
	check_header(assembly, shred, packet);
	if (shred->index > assembly->next_index) {
		/* With Merkle trees, every batch starts a set. */
		const bool inside = shred_is_merkle(shred) && shred->index != shred->set_index;

		add_gap(assembly, shred->index - 1);
		assembly->batch_start = inside ? START_MISSING : START_UNKNOWN;
	}
	if (!assembly->batch_open) {
		batch->length = 0;
		batch->packet = packet;
		batch->first_index = shred->index;
		assembly->batch_open = true;
	}
	memcpy((u8 *)batch->bytes + batch->length, shred->payload, shred->payload_length);
	batch->length += shred->payload_length;
	batch->last_index = shred->index;
	assembly->next_index = shred->index + 1;
	assembly->last_packet = packet;
	assembly->ended = shred->ends_slot;
	if (shred->ends_batch)
		end_batch(assembly);
}

void finish_joining(struct assembly *assembly)
{
	if (!assembly->ended)
		add_gap(assembly, ACCEL_SHRED_UNKNOWN_END);
	assembly->out->slot.has_end = !assembly->batch.follows_gap;
}
