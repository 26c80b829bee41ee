/* SPDX-License-Identifier: MIT */
/* The Merkle trees of shreds: SHA-256, with a prefix, over the first 20 bytes of each child. */
#ifndef LIB_MERKLE_TREE_H
#define LIB_MERKLE_TREE_H

#include "lib/engine/cpu/sha256.h"

#define MERKLE_PROOF_ENTRY 20
#define MERKLE_MAX_PATHS 256
#define MERKLE_BUCKET_BITS 10

/* The way from a leaf to a root. */
struct merkle_path {
	const u8 *bytes; /* of the leaf; NULL to be passed over */
	const u8 *proof;
	u16 length;
	u16 depth; /* entries in @proof */
	u32 position; /* of the leaf, below 2^@depth */
	u8 leaf[ACCEL_HASH_SIZE], root[ACCEL_HASH_SIZE]; /* the results */
};

struct merkle_children {
	u8 left[MERKLE_PROOF_ENTRY], right[MERKLE_PROOF_ENTRY];
};

/* Nodes that earlier calls hashed, for callers whose calls are small. All zeros is an empty one. */
struct merkle_cache {
	struct merkle_cached_node {
		struct merkle_children children;
		u8 digest[ACCEL_HASH_SIZE];
		bool in_use;
	} nodes[1 << MERKLE_BUCKET_BITS];
};

/*
 * @count is at most MERKLE_MAX_PATHS. A node that several paths share is hashed once. @cache may be
 * NULL.
 */
void merkle_follow_paths(const struct cpu *cpu, struct merkle_cache *cache,
			 struct merkle_path *paths, size_t count);

void merkle_hash_leaves(const struct cpu *cpu, const struct sha256_message *leaves, size_t count);

/* Overwrites @count leaves, at least one, and leaves the root in the first. */
void merkle_reduce(const struct cpu *cpu, u8 (*nodes)[ACCEL_HASH_SIZE], size_t count);

#endif
