// SPDX-License-Identifier: MIT
#include "lib/jobs/merkle/tree.h"

#include "lib/base/util.h"

#define PREFIX_LENGTH 26
#define TABLE_BITS 10
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

static const char leaf_prefix[] = "\0SOLANA_MERKLE_SHREDS_LEAF";
static const char node_prefix[] = "\1SOLANA_MERKLE_SHREDS_NODE";

struct children {
	u8 left[MERKLE_PROOF_ENTRY], right[MERKLE_PROOF_ENTRY];
};

/* Nodes that do not depend on each other, and so are hashed together. */
struct level {
	struct children children[MERKLE_MAX_PATHS];
	struct sha256_message messages[MERKLE_MAX_PATHS];
	size_t count;
};

static const struct children *stage_node(struct level *level, const u8 *left, const u8 *right,
					 u8 *digest)
{
	struct children *children = &level->children[level->count];

	memcpy(children->left, left, MERKLE_PROOF_ENTRY);
	memcpy(children->right, right, MERKLE_PROOF_ENTRY);
	level->messages[level->count] =
		(struct sha256_message){ (const u8 *)children, sizeof(*children), digest };
	return children;
}

static void hash_level(const struct cpu *cpu, struct level *level)
{
	sha256_many(cpu, node_prefix, PREFIX_LENGTH, level->messages, level->count);
	level->count = 0;
}

static size_t bucket_of(const u8 *left, const u8 *right)
{
	u64 words[2];

	memcpy(&words[0], left, sizeof(u64));
	memcpy(&words[1], right, sizeof(u64));
	return (words[0] + 2 * words[1]) * GOLDEN_RATIO >> (64 - TABLE_BITS);
}

/* Replaces the node in each path's @root by its parent. A collision only costs a hash. */
static void climb(const struct cpu *cpu, struct level *level, struct merkle_path *paths,
		  size_t count, unsigned int height)
{
	u16 table[1 << TABLE_BITS] = { 0 }; /* places in @level, from 1 */
	const u8 *same_as[MERKLE_MAX_PATHS];

	for (size_t i = 0; i < count; i++) {
		struct merkle_path *path = &paths[i];
		const u8 *nodes[2];
		const struct children *children;
		bool is_right;
		u16 *place;

		same_as[i] = NULL;
		if (!path->bytes || height >= path->depth)
			continue;
		is_right = path->position >> height & 1;
		nodes[is_right] = path->root;
		nodes[!is_right] = path->proof + height * MERKLE_PROOF_ENTRY;
		children = stage_node(level, nodes[0], nodes[1], path->root);
		place = &table[bucket_of(nodes[0], nodes[1])];
		if (*place && !memcmp(children, &level->children[*place - 1], sizeof(*children)))
			same_as[i] = level->messages[*place - 1].digest;
		else
			*place = ++level->count;
	}
	hash_level(cpu, level);
	for (size_t i = 0; i < count; i++)
		if (same_as[i])
			memcpy(paths[i].root, same_as[i], ACCEL_HASH_SIZE);
}

void merkle_hash_leaves(const struct cpu *cpu, const struct sha256_message *leaves, size_t count)
{
	sha256_many(cpu, leaf_prefix, PREFIX_LENGTH, leaves, count);
}

void merkle_follow_paths(const struct cpu *cpu, struct merkle_path *paths, size_t count)
{
	unsigned int depth = 0;
	struct level level;

	level.count = 0;
	for (struct merkle_path *path = paths; path < paths + count; path++) {
		if (!path->bytes)
			continue;
		level.messages[level.count++] =
			(struct sha256_message){ path->bytes, path->length, path->leaf };
		depth = MAX(depth, path->depth);
	}
	merkle_hash_leaves(cpu, level.messages, level.count);
	level.count = 0;
	for (struct merkle_path *path = paths; path < paths + count; path++)
		memcpy(path->root, path->leaf, ACCEL_HASH_SIZE);
	for (unsigned int height = 0; height < depth; height++)
		climb(cpu, &level, paths, count, height);
}

void merkle_reduce(const struct cpu *cpu, u8 (*nodes)[ACCEL_HASH_SIZE], size_t count)
{
	struct level level;

	level.count = 0;
	for (; count > 1; count = howmany(count, 2)) {
		for (size_t i = 0; i < count; i += 2) {
			/* An odd last node pairs with itself. */
			stage_node(&level, nodes[i], nodes[MIN(i + 1, count - 1)], nodes[i / 2]);
			if (++level.count == MERKLE_MAX_PATHS)
				hash_level(cpu, &level);
		}
		hash_level(cpu, &level);
	}
}
