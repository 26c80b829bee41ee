// SPDX-License-Identifier: MIT
#include "lib/solana/ranges.h"

#include <errno.h>

#include "lib/solana/mainnet.h"

/* Epochs start this much later on a cluster that warmed up with short ones, as testnet did. */
#define WARM_UP_SLOTS 92256

/* What a joined range takes from its later part. */
#define END_FLAGS (ACCEL_RANGE_TIED | ACCEL_RANGE_NO_END | ACCEL_RANGE_SLOT_GUESSED)

static struct subject start_subject(struct ranges *ranges, struct accel_range *range)
{
	struct subject subject = slot_subject(&ranges->findings, &range->counts, range->first_slot);

	subject.source = range->source;
	subject.place = range->place;
	return subject;
}

static bool first_entry_follows(struct ranges *ranges, struct accel_range *range,
				const uint8_t *hash)
{
	const struct accel_entries_job job = {
		.size = sizeof(job),
		.count = 1,
		.start = hash,
		.entries = &range->first_entry,
	};
	int result;

	/* Such a block is unproved already. */
	if ((ranges->opts.flags & ACCEL_AUDITOR_SKIP_KERNELS) ||
	    range->first_entry.num_hashes > ACCEL_MAX_TICK_HASHES)
		return true;
	result = accel_poh_entries(ranges->ctx, &job);
	if (result < 0)
		ranges->findings.error = result;
	return !result;
}

void check_range_start(struct ranges *ranges, struct accel_range *range, const uint8_t *hash,
		       enum accel_finding_kind kind, const char *whose)
{
	struct subject subject = start_subject(ranges, range);

	subject.entry = 0;
	if (range->flags & ACCEL_RANGE_STARTED ? memcmp(range->start_hash, hash, ACCEL_HASH_SIZE) :
						 !first_entry_follows(ranges, range, hash))
		note_finding(subject, ACCEL_AUDIT_INVALID, kind, "the block does not start from %s",
			     whose);
	memcpy(range->start_hash, hash, ACCEL_HASH_SIZE);
	range->flags |= ACCEL_RANGE_STARTED;
}

static bool epoch_begins_between(uint64_t parent, uint64_t slot, uint64_t shift)
{
	return (parent + ACCEL_SLOTS_PER_EPOCH - shift) / ACCEL_SLOTS_PER_EPOCH !=
	       (slot + ACCEL_SLOTS_PER_EPOCH - shift) / ACCEL_SLOTS_PER_EPOCH;
}

/*
 * Ticks are only points on the chain, so whoever may change their spacing can move the borders of
 * slots. Returns why a change is suspect, or NULL.
 */
static const char *doubt_change(const struct ranges *ranges, const struct accel_range *later,
				uint32_t before, uint32_t after)
{
	const uint64_t parent = later->parent_slot, slot = later->first_slot;
	const bool numbered = !(later->flags & ACCEL_RANGE_UNNUMBERED);

	if (numbered && ranges->opts.cluster != ACCEL_CLUSTER_OTHER &&
	    before == mainnet_rules(parent).hashes_per_tick)
		return after == mainnet_rules(slot).hashes_per_tick ? NULL : ", unlike on mainnet";
	if (after == ACCEL_TICK_ALPENGLOW)
		return NULL;
	if (!numbered)
		return ", and without slot numbers no epoch's start explains it";
	if (epoch_begins_between(parent, slot, 0) ||
	    epoch_begins_between(parent, slot, WARM_UP_SLOTS))
		return NULL;
	return ", inside an epoch";
}

static void check_era_change(struct ranges *ranges, uint32_t before, struct accel_range *later)
{
	const struct subject subject = start_subject(ranges, later);
	const uint32_t after = later->first_hashes_per_tick;
	enum accel_verdict verdict;
	const char *doubt;

	if (before == after || before == ACCEL_TICK_UNKNOWN || after == ACCEL_TICK_UNKNOWN)
		return;
	doubt = doubt_change(ranges, later, before, after);
	verdict = doubt ? ACCEL_AUDIT_UNPROVED : ACCEL_AUDIT_AUTHENTIC;
	if (before == ACCEL_TICK_ALPENGLOW)
		note_finding(subject, ACCEL_AUDIT_INVALID, ACCEL_FINDING_ERA,
			     "the block does not follow Alpenglow's rules, as its parent does");
	else if (after == ACCEL_TICK_ALPENGLOW)
		note_finding(subject, verdict, ACCEL_FINDING_ERA, "Alpenglow begins%s",
			     doubt ?: "");
	else
		note_finding(subject, verdict, ACCEL_FINDING_ERA,
			     "the hashes of a tick change from %" PRIu32 " to %" PRIu32 "%s",
			     before, after, doubt ?: "");
}

static bool is_child(const struct accel_range *range, const struct accel_range *later)
{
	return later->parent_slot == range->last_slot && later->first_slot > range->last_slot &&
	       !(range->flags & ACCEL_RANGE_NO_END) && !(later->flags & ACCEL_RANGE_NO_START) &&
	       !((range->flags ^ later->flags) & ACCEL_RANGE_UNNUMBERED);
}

void ranges_join(struct ranges *ranges, size_t index, const struct accel_range *later)
{
	struct accel_range *range = ranges->list.items[index], part = *later;

	check_range_start(ranges, &part, range->end_hash, ACCEL_FINDING_LINK,
			  "the hash that its parent ends with");
	check_era_change(ranges, range->last_hashes_per_tick, &part);
	add_counts(&range->counts, &part.counts);
	range->last_slot = part.last_slot;
	memcpy(range->end_hash, part.end_hash, ACCEL_HASH_SIZE);
	if (range->first_hashes_per_tick == ACCEL_TICK_UNKNOWN)
		range->first_hashes_per_tick = part.first_hashes_per_tick;
	range->last_hashes_per_tick = part.last_hashes_per_tick;
	range->flags = (range->flags & ~END_FLAGS) | (part.flags & END_FLAGS);
}

void ranges_remove(struct ranges *ranges, size_t index)
{
	struct accel_range **at = &ranges->list.items[index];

	free(*at);
	memmove(at, at + 1, (--ranges->list.count - index) * sizeof(struct accel_range *));
}

/* Of the pieces of one slot, the one with its start comes first, and the one with its end last. */
static uint64_t sort_key(const struct accel_range *range)
{
	const bool has_start = !(range->flags & ACCEL_RANGE_NO_START);
	const bool has_end =
		!(range->flags & ACCEL_RANGE_NO_END) || range->last_slot > range->first_slot;

	return 3 * range->first_slot + (has_start ? 0 : has_end ? 2 : 1);
}

static size_t place_for(const struct ranges *ranges, const struct accel_range *range)
{
	size_t low = 0, high = ranges->list.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (sort_key(ranges->list.items[middle]) <= sort_key(range))
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int insert_copy(struct ranges *ranges, size_t index, const struct accel_range *range)
{
	const size_t length = range->first_entry.signature_count * ACCEL_SIGNATURE_SIZE;
	struct accel_range *copy, **at;

	if (ranges->list.count == ACCEL_MAX_RANGES)
		return -E2BIG;
	copy = array_reserve(&ranges->list, 1) ? malloc(sizeof(*copy) + length) : NULL;
	if (!copy)
		return -ENOMEM;
	*copy = *range;
	copy->first_entry.signatures =
		length ? memcpy(copy + 1, range->first_entry.signatures, length) : NULL;
	at = &ranges->list.items[index];
	memmove(at + 1, at, (ranges->list.count++ - index) * sizeof(struct accel_range *));
	*at = copy;
	return 0;
}

void ranges_add(struct ranges *ranges, const struct accel_range *range)
{
	size_t index = place_for(ranges, range);

	if (index && is_child(ranges->list.items[index - 1], range)) {
		ranges_join(ranges, --index, range);
	} else {
		int error = insert_copy(ranges, index, range);

		if (error) {
			ranges->findings.error = error;
			return;
		}
	}
	if (index + 1 < ranges->list.count &&
	    is_child(ranges->list.items[index], ranges->list.items[index + 1])) {
		ranges_join(ranges, index, ranges->list.items[index + 1]);
		ranges_remove(ranges, index + 1);
	}
}

static void drop_ranges(struct ranges *ranges)
{
	while (ranges->list.count)
		free(ranges->list.items[--ranges->list.count]);
}

void ranges_merge(struct ranges *ranges, struct ranges *from)
{
	move_findings(&ranges->findings, &from->findings, findings_left(&from->findings));
	for (size_t i = 0; i < from->list.count && !ranges->findings.error; i++)
		ranges_add(ranges, from->list.items[i]);
	add_counts(&ranges->outside, &from->outside);
	from->outside = (struct accel_audit_counts){ 0 };
	drop_ranges(from);
}

void ranges_free(struct ranges *ranges)
{
	drop_ranges(ranges);
	free(ranges->list.items);
	free(ranges->findings.list.items);
}

enum accel_verdict range_verdict(const struct accel_range *range)
{
	if (range->counts.invalid)
		return ACCEL_AUDIT_INVALID;
	if (range->counts.unproved || !(range->flags & ACCEL_RANGE_TIED) ||
	    !(range->flags & (ACCEL_RANGE_START_TRUSTED | ACCEL_RANGE_FIRST_SIGNED)))
		return ACCEL_AUDIT_UNPROVED;
	return ACCEL_AUDIT_AUTHENTIC;
}
