// SPDX-License-Identifier: MIT
/* The rules of a slot: its parent, how many ticks it has, and how many hashes each tick has. */
#include "lib/base/util.h"
#include "lib/solana/block.h"
#include "lib/solana/mainnet.h"

struct survey {
	uint64_t ticks;
	uint64_t longest_entry;
	uint64_t
		usual_hashes; /* of a whole tick, by majority, so that the odd one gets the blame */
};

static uint64_t saturating_add(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static bool first_tick_is_cut(const struct accel_block *is)
{
	return is->flags & ACCEL_BLOCK_NO_START;
}

static struct survey survey_ticks(const struct accel_block *is)
{
	struct survey survey = { .usual_hashes = ACCEL_TICK_UNKNOWN };
	uint64_t hashes = 0, lead = 0;

	for (size_t i = 0; i < is->entry_count; i++) {
		survey.longest_entry = MAX(survey.longest_entry, is->entries[i].num_hashes);
		hashes = saturating_add(hashes, is->entries[i].num_hashes);
		if (is->entries[i].transaction_count)
			continue;
		if (survey.ticks++ || !first_tick_is_cut(is)) {
			if (!lead)
				survey.usual_hashes = hashes;
			lead += hashes == survey.usual_hashes ? 1 : -1;
		}
		hashes = 0;
	}
	return survey;
}

static void check_parent(struct block *block)
{
	struct accel_block *is = &block->is;

	if (is->parent_slot < is->slot || !(is->parent_slot | is->slot))
		return;
	note_finding(block_subject(block), ACCEL_AUDIT_INVALID, ACCEL_FINDING_PARENT,
		     "its parent, slot %" PRIu64 ", does not come before it", is->parent_slot);
	is->parent_slot = is->slot - !!is->slot;
}

static void tell_era(struct block *block, const struct survey *survey)
{
	const struct accel_slot_rules mainnet = mainnet_rules(block->is.slot);
	const bool one_hash_each = survey->longest_entry <= 1;
	const bool expected = may_be_mainnet(block) && mainnet.alpenglow;
	const bool tick_may_be_missing = block->is.flags & BLOCK_PARTIAL;

	block->alpenglow =
		block->is.marker_count ||
		(one_hash_each && (survey->ticks == 1 || (!survey->ticks && tick_may_be_missing) ||
				   (expected && survey->ticks < ACCEL_TICKS_PER_SLOT)));
	if (block->alpenglow)
		block->hashes_per_tick = ACCEL_TICK_ALPENGLOW;
	else if (one_hash_each && survey->ticks)
		block->hashes_per_tick = ACCEL_TICK_UNCOUNTED;
	else if (survey->usual_hashes > ACCEL_TICK_UNCOUNTED)
		block->hashes_per_tick = MIN(survey->usual_hashes, ACCEL_TICK_UNKNOWN);
	else
		block->hashes_per_tick = ACCEL_TICK_UNKNOWN;
}

static void check_mainnet_era(struct block *block)
{
	const uint32_t found = block->hashes_per_tick;
	const uint32_t wanted = mainnet_rules(block->is.slot).hashes_per_tick;

	if (found == wanted || found == ACCEL_TICK_UNKNOWN)
		return;
	if (found == ACCEL_TICK_ALPENGLOW || wanted == ACCEL_TICK_ALPENGLOW)
		note_finding(block_subject(block), ACCEL_AUDIT_INVALID, ACCEL_FINDING_ERA,
			     found ? "mainnet ran Alpenglow by this slot, but the block does not" :
				     "mainnet did not yet run Alpenglow, but the block does");
	else
		note_finding(block_subject(block), ACCEL_AUDIT_INVALID, ACCEL_FINDING_TICK_HASHES,
			     "its ticks have %" PRIu32 " hashes, where mainnet's had %" PRIu32,
			     found, wanted);
}

static uint64_t slots_covered(const struct accel_block *is)
{
	return MAX(is->slot - is->parent_slot, 1);
}

static void check_tick_count(struct block *block, uint64_t ticks)
{
	const struct accel_block *is = &block->is;
	const struct accel_block_entry *last = &is->entries[is->entry_count - 1];
	uint64_t wanted = block->alpenglow ? 1 : ACCEL_TICKS_PER_SLOT * slots_covered(is);

	if (is->flags & BLOCK_PARTIAL ? ticks > wanted : ticks != wanted)
		note_finding(block_subject(block), ACCEL_AUDIT_INVALID, ACCEL_FINDING_TICK_COUNT,
			     "the block has %" PRIu64 " tick%s, not %" PRIu64, ticks,
			     ticks == 1 ? "" : "s", wanted);
	else if (last->transaction_count && !(is->flags & ACCEL_BLOCK_NO_END))
		note_finding(entry_subject(block, is->entry_count - 1, last->place),
			     ACCEL_AUDIT_INVALID, ACCEL_FINDING_TICK_COUNT,
			     "the block does not end with a tick");
}

static void check_single_hashes(struct block *block)
{
	for (size_t i = 0; i < block->is.entry_count; i++) {
		const struct accel_block_entry *entry = &block->is.entries[i];

		if (entry->num_hashes != 1)
			note_finding(entry_subject(block, i, entry->place), ACCEL_AUDIT_INVALID,
				     ACCEL_FINDING_TICK_HASHES,
				     "the entry has %" PRIu64 " hashes, not 1", entry->num_hashes);
	}
}

static void check_tick_hashes(struct block *block, uint64_t wanted)
{
	const struct era era = era_of(block);
	bool may_be_short = first_tick_is_cut(&block->is);
	uint64_t hashes = 0;

	for (size_t i = 0; i < block->is.entry_count; i++) {
		const struct accel_block_entry *entry = &block->is.entries[i];

		hashes = saturating_add(hashes, entry->num_hashes);
		if (entry->transaction_count)
			continue;
		if (!hashes && !may_be_short)
			note_finding(entry_subject(block, i, entry->place), ACCEL_AUDIT_INVALID,
				     ACCEL_FINDING_TICK_HASHES, "the tick has no hashes");
		else if (may_be_short ? hashes > wanted : hashes != wanted)
			note_finding(entry_subject(block, i, entry->place), ACCEL_AUDIT_INVALID,
				     ACCEL_FINDING_TICK_HASHES,
				     "the tick has %" PRIu64 " hashes, not %" PRIu64, hashes,
				     wanted);
		else if (!entry->num_hashes && !era.rules.empty_ticks)
			note_finding(
				entry_subject(block, i, entry->place), ACCEL_AUDIT_UNPROVED,
				ACCEL_FINDING_TICK_HASHES,
				"the tick has no hash of its own, which mainnet probably refused by then");
		hashes = 0;
		may_be_short = false;
	}
}

/*
 * A block that is passed off as a skipped slot leaves the chain as it was, with its transactions
 * now among the ticks of that slot. Validators accept that, but leaders record nothing there.
 */
static void check_skipped_slots(struct block *block, const struct anchors *anchors)
{
	const struct accel_block *is = &block->is;
	uint64_t ticks = 0, doubted = ACCEL_NO_INDEX;

	if ((is->flags & (ACCEL_BLOCK_SIGNED | BLOCK_PARTIAL)) || block->counts.invalid)
		return;
	for (size_t i = 0; i < is->entry_count; i++) {
		const uint64_t slot = is->parent_slot + 1 + ticks / ACCEL_TICKS_PER_SLOT;
		const struct anchor *anchor;

		if (slot >= is->slot)
			return;
		ticks += !is->entries[i].transaction_count;
		if (!is->entries[i].transaction_count || slot == doubted)
			continue;
		doubted = slot;
		anchor = anchors_find(anchors, slot);
		if (!anchor || !anchor->skipped)
			note_finding(
				entry_subject(block, i, is->entries[i].place), ACCEL_AUDIT_UNPROVED,
				ACCEL_FINDING_SKIPPED_SLOT,
				"slot %" PRIu64
				" is given as skipped, yet transactions lie among its ticks, as if it had a block",
				slot);
	}
}

void check_slot(struct block *block, const struct anchors *anchors)
{
	const struct survey survey = survey_ticks(&block->is);

	check_parent(block);
	tell_era(block, &survey);
	block->counts.ticks = survey.ticks;
	block->counts.alpenglow_blocks = block->alpenglow;
	if (block->cluster == ACCEL_CLUSTER_MAINNET && may_be_mainnet(block))
		check_mainnet_era(block);
	/* So many blocks of Alpenglow, given as one, would look the same. */
	if (block->hashes_per_tick == ACCEL_TICK_UNCOUNTED && block->cluster == ACCEL_CLUSTER_ANY &&
	    !(block->is.flags & ACCEL_BLOCK_SIGNED))
		note_finding(
			block_subject(block), ACCEL_AUDIT_UNPROVED, ACCEL_FINDING_ERA,
			"it has several ticks and one hash an entry, as only a test cluster's blocks do");
	if (!block->entries_lost)
		check_tick_count(block, survey.ticks);
	if (block->hashes_per_tick <= ACCEL_TICK_UNCOUNTED)
		check_single_hashes(block);
	else
		check_tick_hashes(block, survey.usual_hashes);
	if (!block->alpenglow)
		check_skipped_slots(block, anchors);
}
