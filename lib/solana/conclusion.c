// SPDX-License-Identifier: MIT
/* What can be said only when every block is in: how the ranges stand to each other and to trust. */
#include "lib/solana/ranges.h"

bool check_anchor(const struct anchor *anchor, const uint8_t *hash, struct subject subject)
{
	if (!anchor->skipped && !memcmp(anchor->hash, hash, ACCEL_HASH_SIZE))
		return true;
	note_finding(subject, ACCEL_AUDIT_INVALID, ACCEL_FINDING_ANCHOR,
		     anchor->skipped ? "the slot is trusted to be skipped, but has a block" :
				       "the blockhash differs from the trusted one");
	return false;
}

/* A block that had to guess its slot is named by its child, unless that states another hash. */
static void join_guessed(struct ranges *ranges)
{
	for (size_t i = 0; i + 1 < ranges->list.count;) {
		const struct accel_range *range = ranges->list.items[i];
		const struct accel_range *later = ranges->list.items[i + 1];

		if ((range->flags & ACCEL_RANGE_SLOT_GUESSED) &&
		    later->parent_slot >= range->last_slot &&
		    !(range->flags & ACCEL_RANGE_NO_END) &&
		    !(later->flags & (ACCEL_RANGE_NO_START | ACCEL_RANGE_UNNUMBERED)) &&
		    (!(later->flags & ACCEL_RANGE_STARTED) ||
		     !memcmp(later->start_hash, range->end_hash, ACCEL_HASH_SIZE))) {
			ranges_join(ranges, i, later);
			ranges_remove(ranges, i + 1);
		} else {
			i++;
		}
	}
}

static void tie_start(struct ranges *ranges, struct accel_range *range, struct anchor *anchor)
{
	const uint64_t invalid = range->counts.invalid;

	if (!anchor || anchor->skipped || (range->flags & ACCEL_RANGE_NO_START))
		return;
	anchor->compared = true;
	check_range_start(ranges, range, anchor->hash, ACCEL_FINDING_ANCHOR, "the trusted hash");
	range->flags |= ACCEL_RANGE_START_TRUSTED;
	if (range->first_slot && !(range->flags & ACCEL_RANGE_UNNUMBERED) &&
	    !memcmp(anchor->hash, accel_mainnet_genesis(), ACCEL_HASH_SIZE) &&
	    range->counts.invalid == invalid)
		note_finding(slot_subject(&ranges->findings, &range->counts, range->first_slot),
			     ACCEL_AUDIT_INVALID, ACCEL_FINDING_ANCHOR,
			     "the block starts from mainnet's genesis hash, but is not slot 0");
}

static void tie_end(struct ranges *ranges, struct accel_range *range, struct anchor *anchor)
{
	const struct subject subject =
		slot_subject(&ranges->findings, &range->counts, range->last_slot);

	if (!anchor || (range->flags & ACCEL_RANGE_NO_END))
		return;
	/* A block that was compared as it was fed has had its finding. */
	if (anchor->compared &&
	    (anchor->skipped || memcmp(anchor->hash, range->end_hash, ACCEL_HASH_SIZE) != 0) &&
	    range->counts.invalid)
		return;
	anchor->compared = true;
	if (check_anchor(anchor, range->end_hash, subject))
		range->flags |= ACCEL_RANGE_TIED;
}

static void tie_by_slots(struct ranges *ranges, struct accel_range *range, struct anchors *anchors)
{
	if (range->flags & ACCEL_RANGE_UNNUMBERED)
		return;
	if (range->first_slot)
		tie_start(ranges, range, anchors_find(anchors, range->parent_slot));
	if (!(range->flags & ACCEL_RANGE_SLOT_GUESSED))
		tie_end(ranges, range, anchors_find(anchors, range->last_slot));
}

/* The input's last block has a trusted hash, which the user gave for another slot. */
static void tie_by_hash(struct ranges *ranges, struct accel_range *range, struct anchor *anchor)
{
	if ((range->flags & ACCEL_RANGE_SLOT_GUESSED) && anchor->slot >= range->last_slot) {
		range->last_slot = anchor->slot;
		range->flags &= ~ACCEL_RANGE_SLOT_GUESSED;
	} else if (!(range->flags & ACCEL_RANGE_UNNUMBERED)) {
		note_finding(slot_subject(&ranges->findings, &range->counts, range->last_slot),
			     ACCEL_AUDIT_INVALID, ACCEL_FINDING_ANCHOR,
			     "the block has the hash that is trusted for slot %" PRIu64,
			     anchor->slot);
		return;
	}
	range->flags |= ACCEL_RANGE_TIED;
}

/* In an input without slot numbers, only the latest of the trusted slots can be the last block. */
static bool is_latest(const struct anchors *anchors, const struct anchor *anchor)
{
	const struct anchor *end = anchors->list.items + anchors->list.count;

	while (++anchor < end)
		if (!anchor->skipped && anchor->slot != ACCEL_SLOT_START)
			return false;
	return true;
}

static void settle_anchor(struct ranges *ranges, struct accel_range *last,
			  const struct anchors *anchors, struct anchor *anchor)
{
	if (anchor->compared || anchor->skipped || anchor->slot > ACCEL_MAX_SLOT)
		return;
	if (last && !memcmp(anchor->hash, last->end_hash, ACCEL_HASH_SIZE))
		tie_by_hash(ranges, last, anchor);
	else if (last && (last->flags & ACCEL_RANGE_UNNUMBERED) && is_latest(anchors, anchor))
		tie_end(ranges, last, anchor);
	else
		note_finding(slot_subject(&ranges->findings, &ranges->outside, anchor->slot),
			     ACCEL_AUDIT_UNPROVED, ACCEL_FINDING_ANCHOR,
			     "its hash is trusted, but no block of the input was compared with it");
}

/* @range reaches furthest of those that start before @later. */
static void report_break(struct ranges *ranges, const struct accel_range *range,
			 const struct accel_range *later)
{
	struct subject subject =
		slot_subject(&ranges->findings, &ranges->outside, later->first_slot);
	const uint64_t end = range->last_slot;

	subject.source = later->source;
	subject.place = later->place;
	if ((range->flags ^ later->flags) & ACCEL_RANGE_UNNUMBERED)
		note_finding(subject, ACCEL_AUDIT_UNPROVED, ACCEL_FINDING_GAP,
			     "blocks with slot numbers cannot be joined to blocks without");
	else if (later->first_slot == end && (range->flags & ACCEL_RANGE_NO_END) &&
		 (later->flags & ACCEL_RANGE_NO_START))
		note_finding(subject, ACCEL_AUDIT_UNPROVED, ACCEL_FINDING_GAP,
			     "gap: the middle of the block is missing");
	else if (later->first_slot <= end)
		note_finding(subject, ACCEL_AUDIT_UNPROVED, ACCEL_FINDING_OVERLAP,
			     "overlap: slots %" PRIu64 " to %" PRIu64
			     " are given twice, or lie on two forks",
			     later->first_slot, later->last_slot < end ? later->last_slot : end);
	else if (later->parent_slot < end)
		note_finding(subject,
			     later->flags & ACCEL_RANGE_MAY_FORK ? ACCEL_AUDIT_UNPROVED :
								   ACCEL_AUDIT_INVALID,
			     ACCEL_FINDING_PARENT,
			     "fork: its parent is slot %" PRIu64 ", though slot %" PRIu64
			     " has a block",
			     later->parent_slot, end);
	else if (later->parent_slot > end)
		note_finding(subject, ACCEL_AUDIT_UNPROVED, ACCEL_FINDING_GAP,
			     "gap: slots %" PRIu64 " to %" PRIu64 " are missing", end + 1,
			     later->parent_slot);
	else
		note_finding(subject, ACCEL_AUDIT_UNPROVED, ACCEL_FINDING_GAP,
			     "gap: the block could not be linked to its parent, slot %" PRIu64,
			     end);
}

void ranges_conclude(struct ranges *ranges, struct anchors *anchors)
{
	struct accel_range *last = NULL;

	join_guessed(ranges);
	for (size_t i = 0; i < ranges->list.count; i++) {
		struct accel_range *range = ranges->list.items[i];

		if (last)
			report_break(ranges, last, range);
		else
			tie_start(ranges, range, anchors_find(anchors, ACCEL_SLOT_START));
		tie_by_slots(ranges, range, anchors);
		if (!last || range->last_slot >= last->last_slot)
			last = range;
	}
	if (last)
		tie_end(ranges, last, anchors_find(anchors, ACCEL_SLOT_END));
	for (size_t i = 0; i < anchors->list.count; i++)
		settle_anchor(ranges, last, anchors, &anchors->list.items[i]);
}
