// SPDX-License-Identifier: MIT
#include "lib/solana/id_set.h"

#include <sys/random.h>

#include "lib/base/util.h"

/* A file's author chooses the ids, so the hash needs a key that they cannot know. */
static void choose_key(struct id_set *set)
{
	if (getrandom(set->key, sizeof(set->key), GRND_NONBLOCK) == sizeof(set->key))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(set->key); i++)
		set->key[i] = (now_ns() + i + (uintptr_t)set) * 0x9e3779b97f4a7c15;
}

bool id_set_reset(struct id_set *set, size_t count)
{
	size_t size = 2;

	while (size < 2 * count)
		size *= 2;
	if (!set->table.capacity)
		choose_key(set);
	set->table.count = 0;
	if (!array_reserve(&set->table, size))
		return false;
	set->table.count = size;
	memset(set->table.items, 0, size * sizeof(*set->table.items));
	return true;
}

/* The NH hash of UMAC, folded. */
static uint32_t hash_id(const struct id_set *set, const uint8_t *id)
{
	uint64_t words[ARRAY_SIZE(set->key)];
	unsigned __int128 sum = 0;

	memcpy(words, id, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(words); i += 2)
		sum += (unsigned __int128)(words[i] + set->key[i]) *
		       (words[i + 1] + set->key[i + 1]);
	return ((uint64_t)(sum >> 64) ^ (uint64_t)sum) * 0x9e3779b97f4a7c15 >> 32;
}

uint32_t id_set_add(struct id_set *set, const uint8_t *id, uint32_t index)
{
	const uint32_t hash = hash_id(set, id);

	for (size_t at = hash;; at++) {
		struct seen_id *seen = &set->table.items[at & (set->table.count - 1)];

		if (!seen->id) {
			*seen = (struct seen_id){ id, hash, index };
			return index;
		}
		if (seen->hash == hash && !memcmp(seen->id, id, ACCEL_SIGNATURE_SIZE))
			return seen->index;
	}
}
