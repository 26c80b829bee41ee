// SPDX-License-Identifier: MIT
#include "lib/jobs/verify/key_groups.h"

#define HASH_MULTIPLIER 0x9e3779b97f4a7c15

/*
 * A key that is not found by then gets a new number. So keys that were made to collide cost no more
 * than distinct ones, and the hash needs no secret seed.
 */
#define MAX_PROBES 8

/* An entry of the table has some bits of the key's hash, and below them its number. 0 is empty. */
#define NUMBER_MASK MAX_VERIFY_RECORDS

/* From a quarter to half full. */
static u32 table_bits(u32 items)
{
	return 32 - __builtin_clz(items | 1) + 1;
}

size_t key_groups_table_size(u32 items)
{
	return (((size_t)1 << table_bits(items)) + MAX_PROBES) * sizeof(u32);
}

void key_groups_begin(struct key_groups *groups, u32 items)
{
	groups->table_bits = table_bits(items);
	groups->count = groups->distinct = 0;
	memset(groups->keys, 0, sizeof(*groups->keys));
	memset(groups->table, 0, key_groups_table_size(items));
}

static u32 number_of(struct key_groups *groups, const struct verify_key *key)
{
	u32 *entry, tag;
	u64 hash;

	memcpy(&hash, key, sizeof(hash));
	hash *= HASH_MULTIPLIER;
	entry = &groups->table[hash >> (64 - groups->table_bits)];
	tag = (u32)(hash >> 12) & ~NUMBER_MASK;
	for (const u32 *last = entry + MAX_PROBES - 1; *entry && entry < last; entry++)
		if ((*entry & ~NUMBER_MASK) == tag &&
		    !memcmp(&groups->keys[*entry & NUMBER_MASK], key, sizeof(*key)))
			return *entry & NUMBER_MASK;
	groups->keys[++groups->distinct] = *key;
	*entry = tag | groups->distinct;
	return groups->distinct;
}

void key_groups_extend(struct key_groups *groups, struct verify_record *records,
		       const struct verify_key *keys, const u32 *order, u32 end)
{
	for (; groups->count < end; groups->count++) {
		struct verify_record *record = &records[order[groups->count]];

		record->key = number_of(groups, &keys[record->key]);
	}
}
