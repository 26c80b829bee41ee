// SPDX-License-Identifier: MIT
/* Recovering data shreds. The decoder is the caller's, and nothing that it writes is trusted. */
#include <errno.h>
#include <stdlib.h>

#include "lib/base/util.h"
#include "lib/engine/engine.h"
#include "lib/solana/shred_assembly.h"

/* What a set's code shreds say of it. */
static const struct accel_shred *shape_of(const struct erasure_set *set)
{
	return &set->shreds[set->data_held]->view;
}

static unsigned int shred_count(const struct accel_shred *shape)
{
	return shape->data_count + shape->code_count;
}

/* Legacy code shreds of 2021 leave their position 0, and are numbered from the set's index. */
static bool place_shreds(struct recovery *recovery, const struct erasure_set *set, bool by_index)
{
	const struct accel_shred *shape = shape_of(set);

	memset(recovery->held, 0, sizeof(recovery->held));
	for (size_t i = 0; i < set->data_held + set->code_held; i++) {
		const struct accel_shred *view = &set->shreds[i]->view;
		u64 place = shred_place(view);

		if (view->is_code && by_index && view->position)
			return false;
		if (view->is_code && by_index)
			place += (u32)(view->index - view->set_index);
		if (place >= shred_count(shape) || recovery->held[place])
			return false;
		recovery->held[place] = set->shreds[i];
	}
	return true;
}

static int decode(const struct assembly *assembly, const struct accel_shred *shape)
{
	struct recovery *recovery = assembly->recovery;
	u8 *shards[ACCEL_SHRED_MAX_PER_SET];
	bool held[ACCEL_SHRED_MAX_PER_SET];
	int result;

	for (unsigned int i = 0; i < shred_count(shape); i++) {
		held[i] = recovery->held[i];
		if (!held[i])
			memset(recovery->shreds[i], 0, sizeof(recovery->shreds[i]));
		shards[i] = (held[i] ? (u8 *)recovery->held[i]->bytes : recovery->shreds[i]) +
			    shred_shard_at(shape, i >= shape->data_count);
	}
	result = assembly->job.recover(assembly->job.recover_arg, shards, held, shred_count(shape),
				       shape->data_count, shred_shard_size(shape));
	return MIN(result, 0);
}

/* A legacy shred is parsed at the length of its code shreds, which tells it from an original. */
static bool parse_recovered(struct recovery *recovery, const struct accel_shred *shape)
{
	for (u32 i = 0; i < shape->data_count; i++) {
		struct accel_shred *view = &recovery->data[i];

		if (recovery->held[i])
			continue;
		if (shred_parse(recovery->shreds[i], shape->length, view) != ACCEL_SHRED_VALID ||
		    view->is_code || view->slot != shape->slot || view->version != shape->version ||
		    view->set_index != shape->set_index || view->index != shape->set_index + i ||
		    view->layout != shape->layout || view->proof_entries != shape->proof_entries)
			return false;
	}
	return true;
}

static void write_code_header(u8 *bytes, const struct checked_shred *sibling, u16 position)
{
	const u32 index = sibling->view.index - sibling->view.position + position;

	memcpy(bytes, sibling->bytes, SHRED_CODE_HEADER);
	memcpy(bytes + SHRED_INDEX_AT, &index, sizeof(index));
	memcpy(bytes + SHRED_POSITION_AT, &position, sizeof(position));
}

/* The missing code shreds are needed too, since they are leaves of the same tree. */
static bool gives_signed_root(const struct assembly *assembly, const struct checked_shred *code)
{
	const struct cpu *cpu = &assembly->verifier->ctx->cpu;
	const struct accel_shred *shape = &code->view;
	struct recovery *recovery = assembly->recovery;
	struct sha256_message leaves[ACCEL_SHRED_MAX_PER_SET];
	size_t count = 0;

	for (unsigned int i = 0; i < shred_count(shape); i++) {
		const bool is_code = i >= shape->data_count;
		u8 *bytes = recovery->shreds[i], *leaf = bytes + ACCEL_SIGNATURE_SIZE;
		u8 *end = bytes + shred_shard_at(shape, is_code) + shred_shard_size(shape);

		if (recovery->held[i]) {
			memcpy(recovery->nodes[i], recovery->held[i]->path->leaf, ACCEL_HASH_SIZE);
			continue;
		}
		if (is_code)
			write_code_header(bytes, code, i - shape->data_count);
		if (shape->chained_root)
			end = mempcpy(end, shape->chained_root, ACCEL_HASH_SIZE);
		leaves[count++] = (struct sha256_message){ leaf, end - leaf, recovery->nodes[i] };
	}
	merkle_hash_leaves(cpu, leaves, count);
	merkle_reduce(cpu, recovery->nodes, shred_count(shape));
	return !memcmp(recovery->nodes[0], code->path->root, ACCEL_HASH_SIZE);
}

/* Before Merkle trees, each shred's own signature was recovered with it. */
static bool has_signatures(struct assembly *assembly, const struct accel_shred *shape)
{
	struct recovery *recovery = assembly->recovery;
	struct accel_shred_packet packets[ACCEL_SHRED_MAX_PER_SET] = { 0 };
	size_t count = 0;

	for (u32 i = 0; i < shape->data_count; i++)
		if (!recovery->held[i])
			packets[count++] =
				(struct accel_shred_packet){ recovery->shreds[i], shape->length };
	assembly->error = check_slot_packets(assembly, packets, count, &recovery->list);
	while (!assembly->error && count && shred_is_usable(&recovery->list.shreds[count - 1]))
		count--;
	return !count;
}

static bool try_recovery(struct assembly *assembly, const struct erasure_set *set, bool by_index)
{
	const struct accel_shred *shape = shape_of(set);

	if (assembly->error || !place_shreds(assembly->recovery, set, by_index))
		return false;
	assembly->error = decode(assembly, shape);
	if (assembly->error || !parse_recovered(assembly->recovery, shape))
		return false;
	return shred_is_merkle(shape) ? gives_signed_root(assembly, set->shreds[set->data_held]) :
					has_signatures(assembly, shape);
}

bool recover_set(struct assembly *assembly, const struct erasure_set *set)
{
	const struct accel_shred *shape = set->code_held ? shape_of(set) : NULL;

	if (!shape || !assembly->job.recover || set->data_held == shape->data_count ||
	    set->data_held + set->code_held < shape->data_count)
		return false;
	assembly->recovery = assembly->recovery ?: calloc(1, sizeof(*assembly->recovery));
	if (!assembly->recovery) {
		assembly->error = -ENOMEM;
		return false;
	}
	if (try_recovery(assembly, set, false) ||
	    (shape->layout == ACCEL_SHRED_LEGACY && try_recovery(assembly, set, true)))
		return true;
	add_finding(assembly, ACCEL_SHRED_BAD_RECOVERY,
		    packet_of(assembly, set->shreds[set->data_held]), ACCEL_NO_PACKET);
	return false;
}

void recovery_free(struct recovery *recovery)
{
	if (recovery)
		shred_list_free(&recovery->list);
	free(recovery);
}
