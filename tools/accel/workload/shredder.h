/* SPDX-License-Identifier: MIT */
/* Cuts entry batches into signed shreds, with OpenSSL and libsodium rather than libaccel. */
#ifndef TOOLS_ACCEL_WORKLOAD_SHREDDER_H
#define TOOLS_ACCEL_WORKLOAD_SHREDDER_H

#include <accel/shred.h>

#define SET_DATA_SHREDS 32
#define SET_SHREDS (2 * SET_DATA_SHREDS)

struct shred_format {
	enum accel_shred_layout layout; /* RESIGNED: the slot's last set is, and the rest CHAINED */
	bool full_sets; /* always 32 data and 32 code shreds */
	bool no_positions; /* as in legacy code shreds of 2021 */
};

/* What mainnet's leaders sent in @slot. */
struct shred_format mainnet_shred_format(uint64_t slot);

/* Set the members up to @root for each slot, and zero the rest. */
struct shredder {
	struct shred_format format;
	const uint8_t *secret; /* the leader's, in libsodium's form */
	uint64_t slot, parent;
	uint16_t version;
	uint8_t root[ACCEL_HASH_SIZE]; /* of the last set signed, at first the parent's */
	uint32_t next_data, next_code;
};

/* What is left of a batch. */
struct unshredded {
	const uint8_t *bytes;
	size_t length;
	bool ends_slot;
	bool done;
};

struct made_set {
	uint8_t shreds[SET_SHREDS][ACCEL_SHRED_MAX_PACKET]; /* the data, then the code */
	unsigned int data_count, count, proof_entries;
	enum accel_shred_layout layout;
};

/* Takes the next set from @batch, and computes its code shreds. */
void draft_set(struct shredder *shredder, struct unshredded *batch, struct made_set *set);

/* Completes the set that was drafted last. */
void sign_set(struct shredder *shredder, struct made_set *set);

size_t made_shred_length(const struct made_set *set, unsigned int index);

void hash_tree_leaf(uint8_t *digest, const uint8_t *bytes, size_t length);

/* Replaces @count nodes of a shreds' Merkle tree by their parents, and returns how many. */
size_t hash_tree_level(uint8_t (*nodes)[ACCEL_HASH_SIZE], size_t count);

#endif
