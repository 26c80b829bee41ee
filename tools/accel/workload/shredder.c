// SPDX-License-Identifier: MIT
#define OPENSSL_API_COMPAT 10101 /* the later calls allocate for each hash */
#include "workload/shredder.h"

#include <endian.h>
#include <openssl/sha.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "shreds/reed_solomon.h"

#define CODE_HEADER 89
#define PROOF_ENTRY 20
#define PREFIX_LENGTH 26
#define MIN_CODE_SHREDS 17

struct shred_format mainnet_shred_format(uint64_t slot)
{
	if (slot <= 13115515)
		return (struct shred_format){ .layout = ACCEL_SHRED_ORIGINAL };
	/* No source gives the slot from which positions were set; it was early in 2022. */
	if (slot < 259200004)
		return (struct shred_format){ .layout = ACCEL_SHRED_LEGACY,
					      .no_positions = slot < 120000000 };
	if (slot < 354672000)
		return (struct shred_format){ .layout = ACCEL_SHRED_MERKLE };
	return (struct shred_format){ .layout = ACCEL_SHRED_RESIGNED,
				      .full_sets = slot >= 403920000 };
}

static bool has_tree(const struct made_set *set)
{
	return set->layout >= ACCEL_SHRED_MERKLE;
}

size_t made_shred_length(const struct made_set *set, unsigned int index)
{
	if (set->layout == ACCEL_SHRED_ORIGINAL)
		return 1232;
	return has_tree(set) && index < set->data_count ? 1203 : 1228;
}

static size_t shard_size(const struct made_set *set)
{
	static const size_t without_proof[] = { 1143, 1139, 1139, 1107, 1043 };

	return without_proof[set->layout] - set->proof_entries * PROOF_ENTRY;
}

static size_t shard_start(const struct made_set *set, unsigned int index)
{
	return index >= set->data_count ? CODE_HEADER : has_tree(set) ? ACCEL_SIGNATURE_SIZE : 0;
}

static size_t data_header_size(const struct made_set *set)
{
	return set->layout == ACCEL_SHRED_ORIGINAL ? 86 : 88;
}

static size_t payload_room(const struct made_set *set)
{
	return shard_start(set, 0) + shard_size(set) - data_header_size(set);
}

/* The fewest shreds that hold @length bytes, or else a full set. Returns whether they do. */
static bool size_set(struct made_set *set, const struct shred_format *format, size_t length)
{
	for (set->data_count = format->full_sets ? SET_DATA_SHREDS : 1;; set->data_count++) {
		set->count = MIN(set->data_count * 3 / 2 + MIN_CODE_SHREDS, SET_SHREDS);
		set->proof_entries = has_tree(set) ? 32 - __builtin_clz(set->count - 1) : 0;
		if (length <= set->data_count * payload_room(set))
			return true;
		if (set->data_count == SET_DATA_SHREDS)
			return false;
	}
}

static uint8_t *put(uint8_t *at, uint64_t value, size_t size)
{
	value = htole64(value);
	return mempcpy(at, &value, size);
}

/* Returns where the header of a data or a code shred goes on. */
static uint8_t *start_shred(const struct shredder *shredder, struct made_set *set,
			    unsigned int place, uint32_t index)
{
	static const uint8_t variants[][2] = {
		{ 0xa5, 0x5a }, { 0xa5, 0x5a }, { 0x80, 0x40 }, { 0x90, 0x60 }, { 0xb0, 0x70 },
	};
	uint8_t *at = memset(set->shreds[place], 0, sizeof(set->shreds[place]));

	at = put(at + ACCEL_SIGNATURE_SIZE,
		 variants[set->layout][place >= set->data_count] | set->proof_entries, 1);
	at = put(at, shredder->slot, 8);
	at = put(at, index, 4);
	at = put(at, shredder->version, 2);
	return put(at, shredder->next_data, 4);
}

static void sign_alone(const struct shredder *shredder, struct made_set *set, unsigned int index)
{
	uint8_t *shred = set->shreds[index];

	crypto_sign_detached(shred, NULL, shred + ACCEL_SIGNATURE_SIZE,
			     made_shred_length(set, index) - ACCEL_SIGNATURE_SIZE,
			     shredder->secret);
}

static void write_data(const struct shredder *shredder, struct unshredded *batch,
		       struct made_set *set)
{
	for (unsigned int i = 0; i < set->data_count; i++) {
		const size_t length = MIN(batch->length, payload_room(set));
		const bool last = batch->done && i == set->data_count - 1;
		uint8_t *at = start_shred(shredder, set, i, shredder->next_data + i);

		at = put(at, shredder->slot - shredder->parent, 2);
		at = put(at, !last ? 0 : batch->ends_slot ? 0xc0 : 0x40, 1);
		if (set->layout != ACCEL_SHRED_ORIGINAL)
			at = put(at, data_header_size(set) + length, 2);
		memcpy(at, batch->bytes, length);
		batch->bytes += length;
		batch->length -= length;
		/* The code covers such a signature. */
		if (!has_tree(set))
			sign_alone(shredder, set, i);
	}
}

static void write_code(const struct shredder *shredder, struct made_set *set)
{
	const bool from_set = set->layout == ACCEL_SHRED_ORIGINAL || shredder->format.no_positions;
	const uint32_t first_index = from_set ? shredder->next_data : shredder->next_code;
	uint8_t *shards[SET_SHREDS];
	bool held[SET_SHREDS];

	for (unsigned int i = set->data_count; i < set->count; i++) {
		const unsigned int position = i - set->data_count;
		uint8_t *at = start_shred(shredder, set, i, first_index + position);

		at = put(at, set->data_count, 2);
		at = put(at, set->count - set->data_count, 2);
		put(at, shredder->format.no_positions ? 0 : position, 2);
	}
	for (unsigned int i = 0; i < set->count; i++) {
		shards[i] = set->shreds[i] + shard_start(set, i);
		held[i] = i < set->data_count;
	}
	if (reed_solomon_fill(NULL, shards, held, set->count, set->data_count, shard_size(set)))
		abort();
}

void draft_set(struct shredder *shredder, struct unshredded *batch, struct made_set *set)
{
	set->layout = shredder->format.layout;
	batch->done = size_set(set, &shredder->format, batch->length);
	if (set->layout == ACCEL_SHRED_RESIGNED && !(batch->done && batch->ends_slot)) {
		set->layout = ACCEL_SHRED_CHAINED;
		batch->done = size_set(set, &shredder->format, batch->length) && !batch->ends_slot;
	}
	write_data(shredder, batch, set);
	write_code(shredder, set);
	shredder->next_data += set->data_count;
	shredder->next_code += set->count - set->data_count;
}

static void hash_prefixed(uint8_t *digest, const char *prefix, const uint8_t *bytes, size_t length)
{
	SHA256_CTX state;

	SHA256_Init(&state);
	SHA256_Update(&state, prefix, PREFIX_LENGTH);
	SHA256_Update(&state, bytes, length);
	SHA256_Final(digest, &state);
}

void hash_tree_leaf(uint8_t *digest, const uint8_t *bytes, size_t length)
{
	hash_prefixed(digest, "\0SOLANA_MERKLE_SHREDS_LEAF", bytes, length);
}

size_t hash_tree_level(uint8_t (*nodes)[ACCEL_HASH_SIZE], size_t count)
{
	for (size_t i = 0; i < count; i += 2) {
		uint8_t pair[2 * PROOF_ENTRY];

		memcpy(pair, nodes[i], PROOF_ENTRY);
		memcpy(pair + PROOF_ENTRY, nodes[MIN(i + 1, count - 1)], PROOF_ENTRY);
		hash_prefixed(nodes[i / 2], "\1SOLANA_MERKLE_SHREDS_NODE", pair, sizeof(pair));
	}
	return howmany(count, 2);
}

void sign_set(struct shredder *shredder, struct made_set *set)
{
	uint8_t nodes[SET_SHREDS][ACCEL_HASH_SIZE] = { { 0 } }, *proofs[SET_SHREDS];
	const unsigned int count = set->count;

	if (!has_tree(set)) {
		for (unsigned int i = set->data_count; i < count; i++)
			sign_alone(shredder, set, i);
		return;
	}
	for (unsigned int i = 0; i < count; i++) {
		const uint8_t *leaf = set->shreds[i] + ACCEL_SIGNATURE_SIZE;

		proofs[i] = set->shreds[i] + shard_start(set, i) + shard_size(set);
		if (set->layout >= ACCEL_SHRED_CHAINED)
			proofs[i] = mempcpy(proofs[i], shredder->root, sizeof(shredder->root));
		hash_tree_leaf(nodes[i], leaf, proofs[i] - leaf);
	}
	for (size_t height = 0, width = count; width > 1; height++) {
		for (unsigned int i = 0; i < count; i++)
			proofs[i] = mempcpy(proofs[i], nodes[MIN((i >> height) ^ 1, width - 1)],
					    PROOF_ENTRY);
		width = hash_tree_level(nodes, width);
	}
	memcpy(shredder->root, nodes[0], sizeof(shredder->root));
	crypto_sign_detached(set->shreds[0], NULL, nodes[0], ACCEL_HASH_SIZE, shredder->secret);
	for (unsigned int i = 1; i < count; i++)
		memcpy(set->shreds[i], set->shreds[0], ACCEL_SIGNATURE_SIZE);
}
