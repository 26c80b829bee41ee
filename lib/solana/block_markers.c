// SPDX-License-Identifier: MIT
/*
 * An Alpenglow block is: a header, perhaps a genesis certificate, entries, perhaps an update-parent
 * and more entries, a footer, and one tick.
 */
#include "lib/solana/block.h"

#define LEADER_SLOTS 4

/* Returns what is wrong with marker @index, or NULL. */
static const char *misplacement(const struct block *block, size_t index, bool updated)
{
	const struct accel_block *is = &block->is;
	const struct accel_marker *marker = &is->markers[index];

	switch (marker->kind) {
	case ACCEL_MARKER_HEADER:
		return index || marker->entries_before ? "a header is not first in its block" :
							 NULL;
	case ACCEL_MARKER_GENESIS_CERTIFICATE:
		if (marker->entries_before || (index && marker[-1].kind != ACCEL_MARKER_HEADER))
			return "a genesis certificate does not follow the header";
		return NULL;
	case ACCEL_MARKER_UPDATE_PARENT:
		if (updated)
			return "the block has a second update-parent";
		if (is->slot % LEADER_SLOTS &&
		    !(is->flags & (ACCEL_BLOCK_UNNUMBERED | ACCEL_BLOCK_SLOT_GUESSED)))
			return "an update-parent is not in the first of its leader's slots";
		return NULL;
	default:
		if (index + 1 < is->marker_count || marker->entries_before + 1 < is->entry_count)
			return "more than the tick follows the footer";
		if (marker->entries_before == is->entry_count && !(is->flags & ACCEL_BLOCK_NO_END))
			return "no tick follows the footer";
		return NULL;
	}
}

static void refuse_marker(struct block *block, const struct accel_marker *marker, const char *why)
{
	struct subject subject = block_subject(block);

	subject.place = marker->place;
	if (!block->markers_lost)
		note_finding(subject, ACCEL_AUDIT_INVALID, ACCEL_FINDING_MARKER, "%s", why);
}

static void check_ends(struct block *block, const struct accel_marker *update)
{
	const struct accel_block *is = &block->is;
	const struct accel_marker *first = is->markers, *last = first + is->marker_count - 1;

	/* A source may name either parent of an updated block, and may leave out the void part. */
	if (first->kind == ACCEL_MARKER_HEADER) {
		if (first->parent_slot != is->parent_slot &&
		    !(update && update->parent_slot == is->parent_slot))
			note_finding(
				block_subject(block), ACCEL_AUDIT_INVALID, ACCEL_FINDING_PARENT,
				"the header names slot %" PRIu64 " as the parent, not %" PRIu64,
				first->parent_slot, is->parent_slot);
	} else if (!(is->flags & ACCEL_BLOCK_NO_START) &&
		   !(first == update && !update->entries_before)) {
		refuse_marker(block, first, "the block has no header");
	}
	if (last->kind != ACCEL_MARKER_FOOTER && !(is->flags & ACCEL_BLOCK_NO_END))
		refuse_marker(block, last, "the block does not end with a footer and a tick");
}

/* The block starts afresh, so it is whole even if its first part is missing. */
static void update_parent(struct block *block, const struct accel_marker *update)
{
	struct accel_block *is = &block->is;

	/* No hash covers void entries, so anyone could have put them there. */
	if (update->entries_before && !(is->flags & ACCEL_BLOCK_SIGNED))
		note_finding(
			block_subject(block), ACCEL_AUDIT_UNPROVED, ACCEL_FINDING_MARKER,
			"only the leader's signature can vouch for the void entries before its update-parent");
	if (is->parent_slot != update->parent_slot)
		is->parent_hash = NULL;
	is->parent_slot = update->parent_slot;
	is->flags &= ~(uint64_t)ACCEL_BLOCK_NO_START;
	for (; block->counts.void_entries < update->entries_before; block->counts.void_entries++) {
		if (is->entries->transaction_count)
			is->transactions += is->entries->transaction_count;
		is->transaction_count -= is->entries->transaction_count;
		is->entries++;
		is->entry_count--;
	}
}

void check_markers(struct block *block)
{
	const struct accel_marker *update = NULL;

	if (!block->is.marker_count)
		return;
	for (size_t i = 0; i < block->is.marker_count; i++) {
		const struct accel_marker *marker = &block->is.markers[i];
		const char *why = misplacement(block, i, update);

		if (why)
			refuse_marker(block, marker, why);
		if (marker->kind == ACCEL_MARKER_UPDATE_PARENT)
			update = marker;
	}
	check_ends(block, update);
	if (update)
		update_parent(block, update);
}
