// SPDX-License-Identifier: MIT
#include "lib/solana/block_group.h"

#include <errno.h>

#include "lib/base/util.h"
#include "lib/solana/transaction.h"

#define FETCH_AHEAD 8 /* transactions */

int group_create(struct accel_ctx *ctx, const struct accel_auditor_opts *opts,
		 struct block_group **group)
{
	int error;

	*group = calloc(1, sizeof(**group));
	if (!*group)
		return -ENOMEM;
	(*group)->ranges = (struct ranges){ .ctx = ctx, .opts = *opts };
	error = accel_queue_create(ctx, &(*group)->queue);
	if (error)
		free(*group);
	return error;
}

void group_destroy(struct block_group *group)
{
	accel_queue_destroy(group->queue);
	unpacked_free(&group->unpacked);
	free(group->ids.table.items);
	free(group->blocks.items);
	free(group->links.items);
	free(group->link_notes.items);
	free(group->sigs.items);
	free(group->sig_notes.items);
	free(group->signatures.items);
	free(group->reasons.items);
	free(group->early.list.items);
	ranges_free(&group->ranges);
	free(group);
}

static bool skips_kernels(const struct block_group *group)
{
	return group->ranges.opts.flags & ACCEL_AUDITOR_SKIP_KERNELS;
}

/* Returns 1, or 0 if the transaction hides its signatures, or -ENOMEM. */
static int gather_transaction(struct block_group *group, struct gathered *gathered, size_t entry,
			      size_t index)
{
	struct block *block = &gathered->block;
	const struct accel_piece *wire = &block->is.transactions[index];
	struct subject subject = entry_subject(block, entry, wire->place);
	struct accel_tx tx;
	size_t length;
	uint32_t first;
	bool sound;

	if (index + FETCH_AHEAD < block->is.transaction_count)
		prefetch_message(wire[FETCH_AHEAD].bytes, wire[FETCH_AHEAD].length);
	subject.transaction = index;
	sound = check_form(&gathered->era, wire, &tx, &subject);
	if (!tx.signatures)
		return 0;
	first = id_set_add(&group->ids, tx.signatures, index);
	if (first != index)
		note_finding(subject, ACCEL_AUDIT_INVALID, ACCEL_FINDING_REPEAT,
			     "repeats transaction %" PRIu32 " of the block", first);

	length = (size_t)tx.signature_count * ACCEL_SIGNATURE_SIZE;
	if (!array_reserve(&group->signatures, length) ||
	    !array_reserve(&group->sigs, tx.signature_count) ||
	    !array_reserve(&group->sig_notes, tx.signature_count))
		return -ENOMEM;
	memcpy(group->signatures.items + group->signatures.count, tx.signatures, length);
	group->signatures.count += length;
	if (!sound)
		return 1;
	for (uint32_t signer = 0; signer < tx.signature_count; signer++) {
		*array_next(&group->sigs) = transaction_signature(&tx, signer);
		*array_next(&group->sig_notes) =
			(struct signature_note){ wire->place, entry, index, signer };
	}
	return 1;
}

static struct accel_entry *add_link(struct block_group *group, const uint8_t *hash,
				    struct link_note note)
{
	struct accel_entry *link = array_next(&group->links);

	*link = (struct accel_entry){ .num_hashes = 0 };
	memcpy(link->hash, hash, ACCEL_HASH_SIZE);
	*array_next(&group->link_notes) = note;
	return link;
}

/* @next is the index of the entry's first transaction, and is advanced. */
static int gather_entry(struct block_group *group, struct gathered *gathered, size_t index,
			size_t *next)
{
	struct block *block = &gathered->block;
	const struct accel_block_entry *entry = &block->is.entries[index];
	struct link_note note = { entry->place, group->signatures.count, true };
	struct accel_entry *link;
	size_t signatures;

	for (size_t end = *next + entry->transaction_count; *next < end; ++*next) {
		int found = gather_transaction(group, gathered, index, *next);

		if (found < 0)
			return found;
		note.checked = note.checked && found;
	}
	signatures = (group->signatures.count - note.signatures_at) / ACCEL_SIGNATURE_SIZE;
	if (entry->num_hashes > ACCEL_MAX_TICK_HASHES || signatures > ACCEL_MAX_ENTRY_SIGNATURES) {
		note_finding(
			entry_subject(block, index, entry->place), ACCEL_AUDIT_UNPROVED,
			ACCEL_FINDING_LINK,
			"the entry is past the limit of 2^20 hashes or signatures, and was not checked");
		note.checked = false;
	}
	if (note.checked)
		block->counts.hashes += entry->num_hashes;
	if (!index) {
		gathered->first_entry_hashes = note.checked ? entry->num_hashes : UINT64_MAX;
		gathered->first_entry_signatures = note.checked ? signatures : 0;
		note.checked = note.checked && gathered->started;
	}
	link = add_link(group, entry->hash, note);
	if (note.checked) {
		link->num_hashes = entry->num_hashes;
		link->signature_count = signatures;
	}
	return 0;
}

/* Archives that lost their entries have zeros for hashes, or no entries at all. */
static bool has_poh(const struct accel_block *is)
{
	static const uint8_t zeros[ACCEL_HASH_SIZE];

	for (size_t i = 0; i < is->entry_count; i++)
		if (memcmp(is->entries[i].hash, zeros, sizeof(zeros)) != 0)
			return true;
	return false;
}

static void check_claims(struct block *block)
{
	const struct accel_block *is = &block->is;

	if (is->flags & BLOCK_PARTIAL)
		note_finding(block_subject(block), ACCEL_AUDIT_UNPROVED, ACCEL_FINDING_PARTIAL,
			     "the block lacks its %s",
			     !(is->flags & ACCEL_BLOCK_NO_END)	 ? "start" :
			     !(is->flags & ACCEL_BLOCK_NO_START) ? "end" :
								   "start and its end");
	if (is->blockhash && !(is->flags & ACCEL_BLOCK_NO_END) &&
	    memcmp(is->blockhash, is->entries[is->entry_count - 1].hash, ACCEL_HASH_SIZE) != 0)
		note_finding(block_subject(block), ACCEL_AUDIT_INVALID, ACCEL_FINDING_BLOCKHASH,
			     "the stated blockhash is not the hash of the last entry");
}

/* Leaves the parent's hash as the last link, if it can be had. */
static bool find_start(struct block_group *group, const struct gathered *gathered)
{
	const struct accel_block *is = &gathered->block.is;
	const struct gathered *before = gathered > group->blocks.items ? gathered - 1 : NULL;

	if (is->flags & ACCEL_BLOCK_NO_START)
		return false;
	if (is->parent_hash)
		return add_link(group, is->parent_hash, (struct link_note){ .checked = false });
	return before && before->link_count && before->block.is.slot == is->parent_slot &&
	       is->slot && !(before->block.is.flags & ACCEL_BLOCK_NO_END) &&
	       !((before->block.is.flags ^ is->flags) & ACCEL_BLOCK_UNNUMBERED);
}

static int gather_entries(struct block_group *group, struct gathered *gathered,
			  const struct anchors *anchors)
{
	struct block *block = &gathered->block;
	const struct accel_block *is = &block->is;
	int error = 0;

	if (!array_reserve(&group->links, is->entry_count + 1) ||
	    !array_reserve(&group->link_notes, is->entry_count + 1) ||
	    !id_set_reset(&group->ids, is->transaction_count))
		return -ENOMEM;
	check_slot(block, anchors);
	check_claims(block);
	if (block->entries_lost)
		block->is.flags |= ACCEL_BLOCK_NO_END;
	gathered->era = era_of(block);
	gathered->started = find_start(group, gathered);
	gathered->first_link = group->links.count;
	gathered->link_count = is->entry_count;
	gathered->first_sig = group->sigs.count;
	for (size_t i = 0, next = 0; i < is->entry_count && !error; i++)
		error = gather_entry(group, gathered, i, &next);
	gathered->sig_count = group->sigs.count - gathered->first_sig;
	block->counts.blocks = 1;
	block->counts.entries = is->entry_count;
	block->counts.transactions = is->transaction_count;
	block->counts.signatures = gathered->sig_count;
	return error;
}

int group_gather(struct block_group *group, const struct accel_block *given,
		 const struct anchors *anchors)
{
	const size_t findings_before = findings_left(&group->early);
	struct gathered *gathered;
	struct block *block;
	int error;

	if (!array_reserve(&group->blocks, 1))
		return -ENOMEM;
	gathered = array_next(&group->blocks);
	*gathered = (struct gathered){ .block = { .is = *given,
						  .cluster = group->ranges.opts.cluster,
						  .findings = &group->early } };
	block = &gathered->block;
	error = given->batch_count ? unpack_batches(block, &group->unpacked) : 0;
	if (error)
		return error;
	check_markers(block);
	if (given->slot > ACCEL_MAX_SLOT)
		note_finding(block_subject(block), ACCEL_AUDIT_INVALID, ACCEL_FINDING_PARENT,
			     "no slot has so high a number");
	else if (has_poh(&block->is))
		error = gather_entries(group, gathered, anchors);
	else if (!block->entries_lost)
		note_finding(block_subject(block), ACCEL_AUDIT_UNPROVED, ACCEL_FINDING_NO_ENTRIES,
			     "the block comes without its entries' hashes, so it cannot be proved");
	gathered->finding_count = findings_left(&group->early) - findings_before;
	return error;
}

int group_submit(struct block_group *group)
{
	struct accel_entries_job poh = { .size = sizeof(poh), .count = group->links.count };
	struct accel_verify_job verify = { .size = sizeof(verify), .count = group->sigs.count };
	int error;

	if (!poh.count || skips_kernels(group))
		return 0;
	if (!array_reserve(&group->reasons, poh.count + verify.count))
		return -ENOMEM;
	for (size_t i = 0; i < poh.count; i++)
		if (group->links.items[i].signature_count)
			group->links.items[i].signatures =
				group->signatures.items + group->link_notes.items[i].signatures_at;
	poh.start = group->links.items[0].hash;
	poh.entries = group->links.items;
	poh.reasons = group->reasons.items;
	verify.sigs = group->sigs.items;
	verify.reasons = group->reasons.items + poh.count;
	error = accel_submit_entries(group->queue, &poh, 0);
	return error || !verify.count ? error : accel_submit_verify(group->queue, &verify, 0);
}

int group_wait(struct block_group *group)
{
	struct accel_completion done;
	int count, error = 0;

	while ((count = accel_queue_wait(group->queue, &done, 1, -1)) > 0)
		error = error ?: MIN(done.result, 0);
	return error ?: count;
}

static void judge_items(struct block_group *group, struct gathered *gathered)
{
	const uint8_t *reasons = group->reasons.items;
	struct block *block = &gathered->block;

	for (size_t i = 0, at = gathered->first_link; i < gathered->link_count; i++, at++)
		if (reasons[at] != ACCEL_VALID && group->link_notes.items[at].checked)
			note_finding(entry_subject(block, i, group->link_notes.items[at].place),
				     ACCEL_AUDIT_INVALID, ACCEL_FINDING_LINK,
				     "the entry's hash does not follow from the one before");
	reasons += group->links.count;
	for (size_t i = 0, at = gathered->first_sig; i < gathered->sig_count; i++, at++) {
		const struct signature_note *note = &group->sig_notes.items[at];
		const uint8_t *signature;
		struct subject subject;

		if (reasons[at] == ACCEL_VALID)
			continue;
		signature = group->sigs.items[at].signature;
		subject = entry_subject(block, note->entry, note->place);
		subject.transaction = note->transaction;
		subject.id = signature - (size_t)note->signer * ACCEL_SIGNATURE_SIZE;
		refuse_signature(&gathered->era, subject, signature, note->signer, reasons[at]);
	}
}

static uint32_t range_flags(const struct gathered *gathered)
{
	const uint64_t flags = gathered->block.is.flags;

	return (gathered->started ? ACCEL_RANGE_STARTED : 0) |
	       (flags & ACCEL_BLOCK_SIGNED ? ACCEL_RANGE_TIED | ACCEL_RANGE_FIRST_SIGNED : 0) |
	       (flags & ACCEL_BLOCK_NO_START ? ACCEL_RANGE_NO_START : 0) |
	       (flags & ACCEL_BLOCK_NO_END ? ACCEL_RANGE_NO_END : 0) |
	       (flags & ACCEL_BLOCK_UNNUMBERED ? ACCEL_RANGE_UNNUMBERED : 0) |
	       (flags & ACCEL_BLOCK_SLOT_GUESSED ? ACCEL_RANGE_SLOT_GUESSED : 0) |
	       (flags & ACCEL_BLOCK_MAY_FORK ? ACCEL_RANGE_MAY_FORK : 0);
}

static void add_as_range(struct block_group *group, struct gathered *gathered,
			 struct anchors *anchors)
{
	const struct accel_entry *first = &group->links.items[gathered->first_link];
	const struct link_note *note = &group->link_notes.items[gathered->first_link];
	struct block *block = &gathered->block;
	struct anchor *anchor = anchors_find(anchors, block->is.slot);
	struct accel_range range = {
		.size = sizeof(range),
		.parent_slot = block->is.parent_slot,
		.first_slot = block->is.slot,
		.last_slot = block->is.slot,
		.first_entry.num_hashes = gathered->first_entry_hashes,
		.first_entry.signature_count = gathered->first_entry_signatures,
		.source = block->is.source,
		.place = note->place,
		.first_hashes_per_tick = block->hashes_per_tick,
		.last_hashes_per_tick = block->hashes_per_tick,
		.flags = range_flags(gathered),
	};

	if (range.first_entry.signature_count)
		range.first_entry.signatures = group->signatures.items + note->signatures_at;
	memcpy(range.first_entry.hash, first->hash, ACCEL_HASH_SIZE);
	if (gathered->started)
		memcpy(range.start_hash, first[-1].hash, ACCEL_HASH_SIZE);
	memcpy(range.end_hash, first[gathered->link_count - 1].hash, ACCEL_HASH_SIZE);
	if (anchor && !(range.flags &
			(ACCEL_RANGE_NO_END | ACCEL_RANGE_UNNUMBERED | ACCEL_RANGE_SLOT_GUESSED))) {
		__atomic_store_n(&anchor->compared, true, __ATOMIC_RELAXED);
		check_anchor(anchor, range.end_hash, block_subject(block));
	}
	range.counts = block->counts;
	ranges_add(&group->ranges, &range);
}

void group_judge(struct block_group *group, struct anchors *anchors)
{
	for (size_t i = 0; i < group->blocks.count; i++) {
		struct gathered *gathered = &group->blocks.items[i];
		struct block *block = &gathered->block;

		block->findings = &group->ranges.findings;
		move_findings(block->findings, &group->early, gathered->finding_count);
		if (!gathered->link_count) {
			add_counts(&group->ranges.outside, &block->counts);
			continue;
		}
		if (skips_kernels(group))
			block->counts.unproved++;
		else
			judge_items(group, gathered);
		add_as_range(group, gathered, anchors);
	}
	group->blocks.count = group->links.count = group->link_notes.count = 0;
	group->sigs.count = group->sig_notes.count = group->signatures.count = 0;
}
