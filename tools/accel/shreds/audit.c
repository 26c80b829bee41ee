// SPDX-License-Identifier: MIT
#include "shreds/audit.h"

#include <accel/context.h>
#include <inttypes.h>

#include "audit/audit.h"
#include "shreds/collection.h"
#include "shreds/leaders.h"
#include "shreds/slot.h"
#include "stages.h"
#include "threads.h"

/* A shred names its parent by a 16-bit distance. */
#define RECENT_SLOTS (1 << 16)

struct lane {
	struct accel_shred_verifier *verifier;
	struct bytes slots; /* of struct shred_slot */
	struct bytes room; /* for the packets of the slot being assembled */
};

struct run {
	struct audit *audit;
	struct lane *lanes;
	struct accel_block_id *ids; /* by slot, modulo RECENT_SLOTS */
	uint64_t source;
	uint64_t repeats, recovered;
	uint64_t first_unlisted, last_unlisted, unlisted; /* slots that --leaders lacks */
};

/* The table of formats keeps no state for an audit, and a process runs one. */
static struct collection collection;
static struct leaders leaders;

void audit_shreds(struct audit *audit, struct input *input)
{
	const int outer = enter_stage(STAGE_DECODE);

	if (!collection.spool && audit_leaders(audit))
		read_leaders(&leaders, audit_leaders(audit));
	collection.threads = accel_ctx_threads(audit_context(audit));
	collect_shreds(&collection, input);
	leave_stage(outer);
}

static struct shred_slot *slots_of(const struct lane *lane)
{
	return (struct shred_slot *)lane->slots.data;
}

static struct shred_slot *slots_end(const struct lane *lane)
{
	return (struct shred_slot *)(lane->slots.data + lane->slots.length);
}

static enum fill take_slots(void *state, size_t index)
{
	struct run *run = state;
	struct bytes *slots = &run->lanes[index].slots;
	const int outer = enter_stage(STAGE_DISK);

	slots->length = 0;
	for (size_t bytes = 0; bytes < audit_batch_bytes(run->audit);) {
		struct shred_slot slot = { .assembled = NULL };

		if (!spool_next(collection.spool, &slot.packets))
			break;
		/* Code shreds are about half of them. */
		bytes += slot.packets.size / 2;
		bytes_append(slots, &slot, sizeof(slot));
	}
	leave_stage(outer);
	return slots->length ? FILL_BATCH : FILL_NOTHING;
}

/* A slot with gaps becomes a block for each stretch without one. Their @batches are left open. */
static void add_blocks(const struct run *run, const struct shred_slot *slot, struct bytes *blocks,
		       struct bytes *pieces)
{
	const struct accel_shred_slot *assembled = slot->assembled;
	struct accel_block *block = NULL;
	uint64_t place = 0;

	for (size_t i = 0; i < assembled->batch_count; i++) {
		const struct accel_shred_batch *batch = &assembled->batches[i];
		const struct accel_piece piece = { batch->bytes, batch->length, place };

		if (!block || batch->follows_gap) {
			block = bytes_extend(blocks, sizeof(*block));
			*block = (struct accel_block){
				.size = sizeof(*block),
				.slot = assembled->slot,
				.parent_slot = assembled->parent,
				.source = run->source,
				.place = place,
				.flags = ACCEL_BLOCK_MAY_FORK | ACCEL_BLOCK_NO_END |
					 (batch->follows_gap ? ACCEL_BLOCK_NO_START : 0) |
					 (slot->is_signed ? ACCEL_BLOCK_SIGNED : 0),
			};
		}
		bytes_append(pieces, &piece, sizeof(piece));
		block->batch_count++;
		place += batch->length;
	}
	if (block && assembled->has_end)
		block->flags &= ~(uint64_t)ACCEL_BLOCK_NO_END;
}

static struct audit_place in_slot(uint64_t slot)
{
	return (struct audit_place){ ACCEL_NO_INDEX, ACCEL_NO_INDEX, slot };
}

static void report_messages(const struct run *run, const struct shred_slot *slot)
{
	for (size_t i = 0; i < slot_message_count(slot); i++) {
		const struct slot_message *message = &slot_messages(slot)[i];
		struct audit_place place = in_slot(slot->packets.slot);

		if (message->path)
			place.source = audit_source(run->audit, message->path);
		audit_finding(run->audit,
			      message->is_failure ? ACCEL_AUDIT_INVALID : ACCEL_AUDIT_UNPROVED,
			      "shred", place, "%s", message->text);
	}
}

static void check_slots(void *state, size_t index)
{
	struct bytes blocks = { .data = NULL }, pieces = { .data = NULL };
	struct run *run = state;
	struct lane *lane = &run->lanes[index];
	size_t count;

	lane->verifier = lane->verifier ?: open_verifier(audit_context(run->audit));
	for (struct shred_slot *slot = slots_of(lane); slot < slots_end(lane); slot++) {
		const int outer = enter_stage(STAGE_DECODE);

		load_packets(&slot->packets, &lane->room);
		assemble_slot(slot, lane->verifier, leader_of(&leaders, slot->packets.slot));
		leave_stage(outer);
		/* First, so that an interrupted run cannot report the block without them. */
		report_messages(run, slot);
		add_blocks(run, slot, &blocks, &pieces);
	}
	count = blocks.length / sizeof(struct accel_block);
	for (size_t i = 0, used = 0; i < count; i++) {
		struct accel_block *block = (struct accel_block *)blocks.data + i;

		block->batches = (const struct accel_piece *)pieces.data + used;
		used += block->batch_count;
	}
	if (count)
		audit_blocks(run->audit, (const struct accel_block *)blocks.data, count);
	bytes_free(&blocks);
	bytes_free(&pieces);
}

/* The slots come in order. */
static void finish_slot(struct run *run, const struct shred_slot *slot)
{
	enum accel_shred_status link;
	const struct accel_shred_slot *assembled = slot->assembled;
	const struct accel_block_id *parent = &run->ids[assembled->parent_id.slot % RECENT_SLOTS];

	if (!accel_block_id_matches(&assembled->parent_id, parent, &link) &&
	    link == ACCEL_SHRED_WRONG_PARENT)
		audit_finding(run->audit, ACCEL_AUDIT_INVALID, "shred", in_slot(assembled->slot),
			      "%s, slot %" PRIu64,
			      accel_shred_status_text(ACCEL_SHRED_WRONG_PARENT), parent->slot);
	if (assembled->id.kind != ACCEL_BLOCK_ID_NONE)
		run->ids[assembled->slot % RECENT_SLOTS] = assembled->id;
	if (!leader_of(&leaders, assembled->slot)) {
		if (!run->unlisted++)
			run->first_unlisted = assembled->slot;
		run->last_unlisted = assembled->slot;
	} else if (!slot->is_signed) {
		audit_finding(run->audit, ACCEL_AUDIT_AUTHENTIC, "shred", in_slot(assembled->slot),
			      "not signed by its leader, as is normal for this slot");
	}
	run->repeats += slot->packets.repeats + assembled->repeats;
	for (size_t i = 0; i < assembled->set_count; i++)
		run->recovered += assembled->sets[i].data_recovered;
}

static void finish_slots(void *state, size_t index)
{
	struct run *run = state;
	const struct lane *lane = &run->lanes[index];

	for (struct shred_slot *slot = slots_of(lane); slot < slots_end(lane); slot++) {
		finish_slot(run, slot);
		audit_advance_progress(run->audit, slot->packets.count + slot->packets.repeats);
		clear_slot(slot);
	}
}

static void report_totals(const struct run *run)
{
	if (!audit_leaders(run->audit))
		audit_finding(
			run->audit, ACCEL_AUDIT_AUTHENTIC, "shred", in_slot(ACCEL_NO_INDEX),
			"the leaders' signatures on the shreds were not checked; --leaders does that");
	else if (run->unlisted)
		audit_finding(
			run->audit, ACCEL_AUDIT_UNPROVED, "shred", in_slot(run->first_unlisted),
			"--leaders has no key for %" PRIu64 " of the slots from here to %" PRIu64,
			run->unlisted, run->last_unlisted);
	audit_count(run->audit, "shreds", collection.shreds);
	audit_count(run->audit, "repeated shreds", run->repeats);
	audit_count(run->audit, "recovered shreds", run->recovered);
	audit_count(run->audit, "other packets", collection.other_packets);
}

void audit_collected_shreds(struct audit *audit)
{
	static const struct pipeline stages = { take_slots, check_slots, finish_slots };
	const unsigned int threads = audit_threads(audit);
	struct run run = { .audit = audit };

	if (!collection.spool && audit_leaders(audit))
		audit_finding(audit, ACCEL_AUDIT_AUTHENTIC, "shred", in_slot(ACCEL_NO_INDEX),
			      "--leaders was not used: only shreds have their leader's signature");
	if (!collection.spool)
		return;
	run.lanes = xcalloc(threads, sizeof(*run.lanes));
	run.ids = xcalloc(RECENT_SLOTS, sizeof(*run.ids));
	run.source = audit_source(audit, "joined shreds");
	audit_restart_progress(audit, collection.shreds);
	run_pipeline(&stages, threads, &run);
	report_totals(&run);
	for (struct lane *lane = run.lanes; lane < run.lanes + threads; lane++) {
		accel_shred_verifier_destroy(lane->verifier);
		bytes_free(&lane->slots);
		bytes_free(&lane->room);
	}
	free(run.lanes);
	free(run.ids);
	bytes_free(&leaders.terms);
	collection_free(&collection);
}
