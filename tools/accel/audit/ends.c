// SPDX-License-Identifier: MIT
/*
 * --start and a bare --end speak of the ends of the whole input. A run that has seen only some of
 * it must not hold them against the wrong blocks.
 */
#include "audit/state.h"

static bool starts_from(const struct audit *audit, const uint8_t *hash)
{
	struct accel_range first;
	const struct accel_entries_job job = {
		.size = sizeof(job), .count = 1, .start = hash, .entries = &first.first_entry
	};

	if (!get_range(audit, 0, &first))
		return true;
	if (first.flags & ACCEL_RANGE_STARTED)
		return !memcmp(first.start_hash, hash, ACCEL_HASH_SIZE);
	return first.first_entry.num_hashes <= ACCEL_MAX_TICK_HASHES &&
	       !checked(accel_poh_entries(audit->ctx, &job), "check the first entry");
}

static bool ends_with(const struct audit *audit, const uint8_t *hash)
{
	struct accel_range range;
	bool matches = true;

	for (size_t i = 0; get_range(audit, i, &range); i++)
		matches = !memcmp(range.end_hash, hash, ACCEL_HASH_SIZE);
	return matches;
}

static void trust_end(struct audit *audit, const struct trusted *trusted, bool may_be_elsewhere)
{
	const struct audit_place nowhere = { ACCEL_NO_INDEX, ACCEL_NO_INDEX, ACCEL_NO_INDEX };
	const bool is_start = trusted->slot == ACCEL_SLOT_START;

	if (may_be_elsewhere && !(is_start ? starts_from : ends_with)(audit, trusted->hash))
		audit_finding(audit, ACCEL_AUDIT_UNPROVED, "anchor", nowhere,
			      "%s does not fit the part that was read; merge it with the rest",
			      is_start ? "--start" : "--end");
	else
		trust_hash(audit, trusted->slot, trusted->hash);
}

void trust_ends(struct audit *audit)
{
	const struct audit_options *options = &audit->options;
	const struct trusted *trusted = (const void *)options->trusted.data;
	const bool lacks_parts = options->merge && report_missing_parts(audit);
	const bool stopped = audit->interrupted || audit->reached.stopped;
	const bool reaches_end =
		options->parts ? options->part == options->parts : options->bytes.end == UINT64_MAX;

	if (audit->error_count != audit->reached.stopped)
		return;
	for (size_t i = 0; i < options->trusted.length / sizeof(*trusted); i++) {
		if (trusted[i].slot == ACCEL_SLOT_START)
			trust_end(audit, &trusted[i],
				  lacks_parts || stopped || options->bytes.begin);
		else if (trusted[i].slot == ACCEL_SLOT_END && !stopped)
			trust_end(audit, &trusted[i], lacks_parts || !reaches_end);
	}
}
