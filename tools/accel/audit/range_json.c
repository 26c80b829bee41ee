// SPDX-License-Identifier: MIT
#include "audit/range_json.h"

#include "audit/state.h"

#define COUNT(name)                                              \
	{                                                        \
#name, offsetof(struct accel_audit_counts, name) \
	}
#define NUMBER(name, member)                               \
	{                                                  \
		name, offsetof(struct accel_range, member) \
	}

struct number {
	const char *name;
	size_t offset; /* of a uint64_t */
};

static const struct number count_members[] = {
	COUNT(blocks),	     COUNT(entries),	COUNT(ticks),	     COUNT(hashes),
	COUNT(transactions), COUNT(signatures), COUNT(void_entries), COUNT(alpenglow_blocks),
};

static const struct number range_members[] = {
	NUMBER("parent_slot", parent_slot),  NUMBER("first_slot", first_slot),
	NUMBER("last_slot", last_slot),	     NUMBER("invalid", counts.invalid),
	NUMBER("unproved", counts.unproved),
};

static const struct {
	const char *name;
	uint32_t flag;
} flag_members[] = {
	{ "start_trusted", ACCEL_RANGE_START_TRUSTED },
	{ "tied", ACCEL_RANGE_TIED },
	{ "first_block_signed", ACCEL_RANGE_FIRST_SIGNED },
	{ "lacks_start", ACCEL_RANGE_NO_START },
	{ "lacks_end", ACCEL_RANGE_NO_END },
	{ "unnumbered", ACCEL_RANGE_UNNUMBERED },
	{ "last_slot_guessed", ACCEL_RANGE_SLOT_GUESSED },
	{ "may_fork", ACCEL_RANGE_MAY_FORK },
};

static void put_numbers(json_t *object, const void *from, const struct number *members,
			size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const uint64_t *number = (const void *)((const char *)from + members[i].offset);

		json_object_set_new(object, members[i].name,
				    must(json_integer((json_int_t)*number)));
	}
}

void put_counts(json_t *object, const struct accel_audit_counts *counts)
{
	put_numbers(object, counts, count_members, ARRAY_SIZE(count_members));
}

json_t *hash_json(const uint8_t *hash)
{
	return must(hash ? json_string(spell_base58(hash, ACCEL_HASH_SIZE).text) : json_null());
}

static json_t *entry_json(const struct accel_entry *entry)
{
	json_t *signatures = must(json_array());

	for (size_t i = 0; i < entry->signature_count; i++) {
		const uint8_t *signature = entry->signatures + i * ACCEL_SIGNATURE_SIZE;

		json_array_append_new(
			signatures,
			json_string(spell_base58(signature, ACCEL_SIGNATURE_SIZE).text));
	}
	return must(json_pack("{sI so so}", "num_hashes",
			      (json_int_t)MIN(entry->num_hashes, ACCEL_MAX_TICK_HASHES + 1), "hash",
			      hash_json(entry->hash), "signatures", signatures));
}

static json_t *tick_json(uint32_t hashes)
{
	return hashes == ACCEL_TICK_UNKNOWN ? json_null() : json_integer(hashes);
}

json_t *range_json(const struct accel_range *range)
{
	/* clang-format off */
	json_t *object = must(json_pack("{ss so so so so so}",
		"verdict", outcome_names[range->verdict],
		"start_hash", hash_json(range->flags & ACCEL_RANGE_STARTED ? range->start_hash : NULL),
		"end_hash", hash_json(range->end_hash),
		"first_entry", entry_json(&range->first_entry),
		"first_hashes_per_tick", tick_json(range->first_hashes_per_tick),
		"last_hashes_per_tick", tick_json(range->last_hashes_per_tick)));
	/* clang-format on */

	put_numbers(object, range, range_members, ARRAY_SIZE(range_members));
	put_counts(object, &range->counts);
	for (size_t i = 0; i < ARRAY_SIZE(flag_members); i++)
		json_object_set_new(object, flag_members[i].name,
				    json_boolean(range->flags & flag_members[i].flag));
	return object;
}

bool read_number(const json_t *value, uint64_t *number)
{
	*number = json_integer_value(value);
	return json_is_integer(value) && json_integer_value(value) >= 0;
}

bool read_base58(const json_t *value, uint8_t *bytes, size_t length)
{
	return json_is_string(value) &&
	       decode(BASE58, json_string_value(value), json_string_length(value), bytes, length) ==
		       (ptrdiff_t)length;
}

bool read_hash(const json_t *value, uint8_t *hash)
{
	return read_base58(value, hash, ACCEL_HASH_SIZE);
}

static const char *read_numbers(const json_t *object, void *to, const struct number *members,
				size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t *number = (void *)((char *)to + members[i].offset);

		/* The bound keeps sums from wrapping. */
		if (!read_number(json_object_get(object, members[i].name), number) ||
		    *number > MAX_REPORTED)
			return members[i].name;
	}
	return NULL;
}

static bool read_entry(const json_t *object, struct accel_entry *entry, struct bytes *signatures)
{
	const json_t *list = json_object_get(object, "signatures");

	signatures->length = 0;
	entry->signature_count = json_array_size(list);
	for (size_t i = 0; i < entry->signature_count; i++)
		if (!read_base58(json_array_get(list, i),
				 bytes_extend(signatures, ACCEL_SIGNATURE_SIZE),
				 ACCEL_SIGNATURE_SIZE))
			return false;
	entry->signatures = signatures->data;
	return json_is_array(list) && read_hash(json_object_get(object, "hash"), entry->hash) &&
	       read_number(json_object_get(object, "num_hashes"), &entry->num_hashes);
}

static bool read_tick(const json_t *value, uint32_t *hashes)
{
	uint64_t number = ACCEL_TICK_UNKNOWN;
	bool sound = json_is_null(value) || (read_number(value, &number) && number <= UINT32_MAX);

	*hashes = number;
	return sound;
}

const char *read_range(const json_t *object, struct accel_range *range, struct bytes *signatures)
{
	const json_t *start = json_object_get(object, "start_hash");

	*range = (struct accel_range){ .size = sizeof(*range), .place = ACCEL_NO_INDEX };
	for (size_t i = 0; i < ARRAY_SIZE(flag_members); i++) {
		const json_t *value = json_object_get(object, flag_members[i].name);

		if (!json_is_boolean(value))
			return flag_members[i].name;
		range->flags |= json_is_true(value) ? flag_members[i].flag : 0;
	}
	if (read_hash(start, range->start_hash))
		range->flags |= ACCEL_RANGE_STARTED;
	else if (!json_is_null(start))
		return "start_hash";
	if (!read_hash(json_object_get(object, "end_hash"), range->end_hash))
		return "end_hash";
	if (!read_entry(json_object_get(object, "first_entry"), &range->first_entry, signatures))
		return "first_entry";
	if (!read_tick(json_object_get(object, "first_hashes_per_tick"),
		       &range->first_hashes_per_tick))
		return "first_hashes_per_tick";
	if (!read_tick(json_object_get(object, "last_hashes_per_tick"),
		       &range->last_hashes_per_tick))
		return "last_hashes_per_tick";
	return read_numbers(object, range, range_members, ARRAY_SIZE(range_members)) ?:
		       read_numbers(object, &range->counts, count_members,
				    ARRAY_SIZE(count_members));
}
