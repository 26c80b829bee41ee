// SPDX-License-Identifier: MIT
#include "lib/solana/block_id.h"

#include <errno.h>
#include <stdlib.h>

#include "lib/base/util.h"

/* From here, mainnet requires a slot's first set to chain to its parent's last. */
#define FIRST_SLOT_CHAINED_TO_PARENT 428544000

#define MARKER_HEADER 1
#define MARKER_UPDATE_PARENT 2

/* The two Alpenglow markers that name a parent. The auditor judges their form and place. */
struct __attribute__((packed)) parent_marker {
	u64 entry_count; /* 0 */
	u16 version;
	u8 variant;
	u16 length;
	u8 body_version;
	u64 slot;
	u8 id[ACCEL_HASH_SIZE];
};

struct __attribute__((packed)) last_leaf {
	u64 parent_slot;
	u8 parent_id[ACCEL_HASH_SIZE];
	u32 set_count;
};

static void set_id(struct accel_block_id *id, enum accel_block_id_kind kind, u64 slot,
		   const u8 *hash)
{
	id->kind = kind;
	id->slot = slot;
	memcpy(id->hash, hash, sizeof(id->hash));
}

static bool read_marker(const struct accel_shred_batch *batch, u8 variant,
			struct accel_block_id *parent_id)
{
	struct parent_marker marker;

	if (batch->length < sizeof(marker))
		return false;
	memcpy(&marker, batch->bytes, sizeof(marker));
	if (marker.entry_count || marker.version != 1 || marker.variant != variant)
		return false;
	set_id(parent_id, ACCEL_BLOCK_ID_ALPENGLOW, marker.slot, marker.id);
	return true;
}

static int find_alpenglow_id(const struct cpu *cpu, struct accel_shred_slot *slot)
{
	u8(*nodes)[ACCEL_HASH_SIZE] = calloc(slot->set_count + 1, sizeof(*nodes));
	struct last_leaf leaf = { .parent_slot = slot->parent_id.slot,
				  .set_count = slot->set_count };
	struct sha256_message message = { (const u8 *)&leaf, sizeof(leaf), NULL };

	if (!nodes)
		return -ENOMEM;
	for (size_t i = 0; i < slot->set_count; i++)
		memcpy(nodes[i], slot->sets[i].root, ACCEL_HASH_SIZE);
	memcpy(leaf.parent_id, slot->parent_id.hash, sizeof(leaf.parent_id));
	message.digest = nodes[slot->set_count];
	sha256_many(cpu, NULL, 0, &message, 1);
	merkle_reduce(cpu, nodes, slot->set_count + 1);
	set_id(&slot->id, ACCEL_BLOCK_ID_ALPENGLOW, slot->slot, nodes[0]);
	free(nodes);
	return 0;
}

static bool lacks_shreds(const struct accel_shred_slot *slot)
{
	for (size_t i = 0; i < slot->finding_count; i++)
		if (slot->findings[i].status == ACCEL_SHRED_MISSING)
			return true;
	return false;
}

int find_block_ids(const struct cpu *cpu, struct accel_shred_slot *slot, const u8 *chained_root)
{
	const struct accel_shred_set *last_set;
	bool has_start;

	if (!slot->batch_count)
		return 0;
	has_start = !slot->batches[0].follows_gap;
	last_set = &slot->sets[slot->set_count - 1];
	if (has_start && read_marker(&slot->batches[0], MARKER_HEADER, &slot->parent_id)) {
		for (size_t i = 1; i < slot->batch_count; i++)
			read_marker(&slot->batches[i], MARKER_UPDATE_PARENT, &slot->parent_id);
		return lacks_shreds(slot) || last_set->layout < ACCEL_SHRED_MERKLE ?
			       0 :
			       find_alpenglow_id(cpu, slot);
	}
	if (has_start && slot->sets[0].layout >= ACCEL_SHRED_CHAINED &&
	    slot->slot >= FIRST_SLOT_CHAINED_TO_PARENT)
		set_id(&slot->parent_id, ACCEL_BLOCK_ID_LAST_ROOT, slot->parent, chained_root);
	if (slot->has_end && last_set->layout >= ACCEL_SHRED_MERKLE)
		set_id(&slot->id, ACCEL_BLOCK_ID_LAST_ROOT, slot->slot, last_set->root);
	return 0;
}

static enum accel_shred_status compare_ids(const struct accel_block_id *parent_id,
					   const struct accel_block_id *id)
{
	if (!parent_id || !id || id->kind == ACCEL_BLOCK_ID_NONE || id->kind != parent_id->kind ||
	    id->slot != parent_id->slot)
		return ACCEL_SHRED_UNCHECKED;
	return memcmp(id->hash, parent_id->hash, sizeof(id->hash)) ? ACCEL_SHRED_WRONG_PARENT :
								     ACCEL_SHRED_VALID;
}

bool accel_block_id_matches(const struct accel_block_id *parent_id, const struct accel_block_id *id,
			    enum accel_shred_status *status)
{
	const enum accel_shred_status found = compare_ids(parent_id, id);

	if (status)
		*status = found;
	return found == ACCEL_SHRED_VALID;
}
