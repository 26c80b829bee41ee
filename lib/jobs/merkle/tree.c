// SPDX-License-Identifier: MIT
#include "lib/jobs/merkle/tree.h"

#include "lib/base/util.h"

#define PREFIX_LENGTH 26
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

static const char leaf_prefix[] = "\0SOLANA_MERKLE_SHREDS_LEAF";
static const char node_prefix[] = "\1SOLANA_MERKLE_SHREDS_NODE";

/* Nodes that do not depend on each other, and so are hashed together. */
struct level {
	struct merkle_children children[MERKLE_MAX_PATHS];
	struct sha256_message messages[MERKLE_MAX_PATHS];
	size_t count;
	u8 places[1 << MERKLE_BUCKET_BITS]; /* where equal children may be; stale ones do no harm */
};

static void add_node(struct level *level, const u8 *left, const u8 *right, u8 *digest)
{
	struct merkle_children *children = &level->children[level->count];

	memcpy(children->left, left, MERKLE_PROOF_ENTRY);
	memcpy(children->right, right, MERKLE_PROOF_ENTRY);
	level->messages[level->count++] =
		(struct sha256_message){ (const u8 *)children, sizeof(*children), digest };
}

static void hash_level(const struct cpu *cpu, const struct level *level)
{
	if (level->count)
		sha256_many(cpu, node_prefix, PREFIX_LENGTH, level->messages, level->count);
}

static size_t bucket_of(const u8 *left, const u8 *right)
{
	u64 words[2];

	memcpy(&words[0], left, sizeof(u64));
	memcpy(&words[1], right, sizeof(u64));
	return (words[0] + 2 * words[1]) * GOLDEN_RATIO >> (64 - MERKLE_BUCKET_BITS);
}

static bool are_children(const struct merkle_children *children, const u8 *left, const u8 *right)
{
	return !memcmp(children->left, left, MERKLE_PROOF_ENTRY) &&
	       !memcmp(children->right, right, MERKLE_PROOF_ENTRY);
}

static void remember_level(struct merkle_cache *cache, const struct level *level)
{
	for (size_t i = 0; i < level->count; i++) {
		const struct merkle_children *children = &level->children[i];
		struct merkle_cached_node *node =
			&cache->nodes[bucket_of(children->left, children->right)];

		node->children = *children;
		memcpy(node->digest, level->messages[i].digest, ACCEL_HASH_SIZE);
		node->in_use = true;
	}
}

/* Replaces the node in each path's @root by its parent. A collision only costs a hash. */
static void climb(const struct cpu *cpu, struct merkle_cache *cache, struct level *level,
		  struct merkle_path *paths, size_t count, unsigned int height)
{
	const u8 *same_as[MERKLE_MAX_PATHS];

	level->count = 0;
	for (size_t i = 0; i < count; i++) {
		struct merkle_path *path = &paths[i];
		const u8 *left = path->root, *right = path->root;
		size_t bucket, place;

		same_as[i] = NULL;
		if (!path->bytes || height >= path->depth)
			continue;
		if (path->position >> height & 1)
			left = path->proof + height * MERKLE_PROOF_ENTRY;
		else
			right = path->proof + height * MERKLE_PROOF_ENTRY;
		bucket = bucket_of(left, right);
		place = level->places[bucket];
		if (cache && cache->nodes[bucket].in_use &&
		    are_children(&cache->nodes[bucket].children, left, right)) {
			same_as[i] = cache->nodes[bucket].digest;
		} else if (place < level->count &&
			   are_children(&level->children[place], left, right)) {
			same_as[i] = level->messages[place].digest;
		} else {
			level->places[bucket] = level->count;
			add_node(level, left, right, path->root);
		}
	}
	hash_level(cpu, level);
	for (size_t i = 0; i < count; i++)
		if (same_as[i])
			memcpy(paths[i].root, same_as[i], ACCEL_HASH_SIZE);
	if (cache)
		remember_level(cache, level);
}

void merkle_hash_leaves(const struct cpu *cpu, const struct sha256_message *leaves, size_t count)
{
	sha256_many(cpu, leaf_prefix, PREFIX_LENGTH, leaves, count);
}

void merkle_follow_paths(const struct cpu *cpu, struct merkle_cache *cache,
			 struct merkle_path *paths, size_t count)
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
	memset(level.places, 0, sizeof(level.places));
	for (struct merkle_path *path = paths; path < paths + count; path++)
		memcpy(path->root, path->leaf, ACCEL_HASH_SIZE);
	for (unsigned int height = 0; height < depth; height++)
		climb(cpu, cache, &level, paths, count, height);
}

void merkle_reduce(const struct cpu *cpu, u8 (*nodes)[ACCEL_HASH_SIZE], size_t count)
{
	struct level level;

	for (; count > 1; count = howmany(count, 2)) {
		for (size_t i = 0; i < count;) {
			/* An odd last node pairs with itself. */
			for (level.count = 0; i < count && level.count < MERKLE_MAX_PATHS; i += 2)
				add_node(&level, nodes[i], nodes[MIN(i + 1, count - 1)],
					 nodes[i / 2]);
			hash_level(cpu, &level);
		}
	}
}
