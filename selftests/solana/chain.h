/* SPDX-License-Identifier: MIT */
/* Builds consecutive blocks for the auditor, from the description of the rules. */
#ifndef SELFTESTS_SOLANA_CHAIN_H
#define SELFTESTS_SOLANA_CHAIN_H

#include <accel/ledger.h>
#include <sodium.h>

#include "selftests/solana/builder.h"

#define MAX_BLOCKS 32
#define MAX_BLOCK_ENTRIES 300
#define MAX_BLOCK_TRANSACTIONS 8
#define MAX_BLOCK_SIGNATURES (2 * MAX_BLOCK_TRANSACTIONS)

struct plan {
	uint32_t hashes; /* of a tick; 0 for Alpenglow */
	unsigned int skipped, missing_ticks;
	unsigned int transactions; /* in entries of one and two by turns, which take a hash each */
	bool one_entry;
	bool early; /* the transactions come before the ticks of the skipped slots */
	const struct recipe *recipe;
};

struct store {
	struct accel_block_entry entries[MAX_BLOCK_ENTRIES];
	uint8_t hashes[MAX_BLOCK_ENTRIES][ACCEL_HASH_SIZE];
	struct accel_piece transactions[MAX_BLOCK_TRANSACTIONS];
	struct wire wires[MAX_BLOCK_TRANSACTIONS];
};

struct chain {
	uint8_t start[ACCEL_HASH_SIZE], hash[ACCEL_HASH_SIZE];
	uint64_t slot;
	size_t count;
	struct accel_block blocks[MAX_BLOCKS];
	struct store *stores[MAX_BLOCKS];
};

static const struct recipe plain_recipe = {
	.signatures = 1, .signers = 1, .keys = 3, .instructions = 1, .program = 2, .data = 8
};

static inline void chain_free(struct chain *chain)
{
	while (chain->count)
		free(chain->stores[--chain->count]);
}

static inline void chain_start(struct chain *chain, uint64_t parent)
{
	chain_free(chain);
	chain->slot = parent;
	for (size_t i = 0; i < ACCEL_HASH_SIZE; i++)
		chain->start[i] = chain->hash[i] = random();
}

static inline void sign_wire(struct wire *wire, unsigned int count)
{
	uint8_t secrets[2][crypto_sign_SECRETKEYBYTES];

	/* The random bytes that stand for a key serve as its seed. */
	for (unsigned int i = 0; i < count; i++) {
		uint8_t *key = wire->bytes + wire->keys_at + 32 * i, seed[32];

		crypto_sign_seed_keypair(key, secrets[i], memcpy(seed, key, sizeof(seed)));
	}
	for (unsigned int i = 0; i < count; i++)
		crypto_sign_detached(wire->bytes + wire->signatures_at + 64 * i, NULL,
				     wire->bytes + wire->message_at, wire->message_length,
				     secrets[i]);
}

/* SHA-256 of @prefix, unless it is negative, and two halves of 32 bytes. */
static inline void hash_halves(uint8_t *digest, int prefix, const uint8_t *left,
			       const uint8_t *right)
{
	uint8_t bytes[65] = { prefix };

	memcpy(bytes + 1, left, 32);
	memcpy(bytes + 33, right, 32);
	crypto_hash_sha256(digest, bytes + (prefix < 0), sizeof(bytes) - (prefix < 0));
}

static inline void add_entry(struct chain *chain, uint64_t hashes, size_t transactions,
			     const struct recipe *recipe)
{
	struct accel_block *block = &chain->blocks[chain->count];
	struct store *store = chain->stores[chain->count];
	uint8_t nodes[MAX_BLOCK_SIGNATURES][32];
	size_t count = 0;

	for (size_t left = transactions; left; left--) {
		struct wire *wire = &store->wires[block->transaction_count];

		build(wire, recipe);
		sign_wire(wire, recipe->signatures);
		store->transactions[block->transaction_count++] =
			(struct accel_piece){ wire->bytes, wire->length, random() };
		for (unsigned int i = 0; i < recipe->signatures; i++) {
			const uint8_t *signature = wire->bytes + wire->signatures_at + 64 * i;

			hash_halves(nodes[count++], 0, signature, signature + 32);
		}
	}
	for (uint64_t left = hashes - !!count; left; left--)
		crypto_hash_sha256(chain->hash, chain->hash, ACCEL_HASH_SIZE);
	for (; count > 1; count = (count + 1) / 2)
		for (size_t i = 0; i < count; i += 2)
			hash_halves(nodes[i / 2], 1, nodes[i], nodes[i + (i + 1 < count)]);
	if (count)
		hash_halves(chain->hash, -1, chain->hash, nodes[0]);
	memcpy(store->hashes[block->entry_count], chain->hash, ACCEL_HASH_SIZE);
	store->entries[block->entry_count] =
		(struct accel_block_entry){ hashes, store->hashes[block->entry_count], transactions,
					    0 };
	block->entry_count++;
}

static inline struct store *chain_add(struct chain *chain, struct plan plan)
{
	const size_t ticks = plan.hashes ? 64 * (1 + plan.skipped) - plan.missing_ticks : 1;
	const size_t busy_tick = plan.hashes && !plan.early ? 64 * plan.skipped : 0;
	struct store *store = chain->stores[chain->count] = calloc(1, sizeof(*store));

	chain->blocks[chain->count] = (struct accel_block){ .size = sizeof(struct accel_block),
							    .slot = chain->slot + 1 + plan.skipped,
							    .parent_slot = chain->slot,
							    .entries = store->entries,
							    .transactions = store->transactions };
	for (size_t tick = 0; tick < ticks; tick++) {
		size_t entries = 0;

		for (size_t left = tick == busy_tick ? plan.transactions : 0; left; entries++) {
			const size_t count = plan.one_entry ? left : left > 1 ? 1 + entries % 2 : 1;

			add_entry(chain, 1, count, plan.recipe ?: &plain_recipe);
			left -= count;
		}
		add_entry(chain, plan.hashes ? plan.hashes - entries : 1, 0, NULL);
	}
	chain->slot = chain->blocks[chain->count++].slot;
	return store;
}

static inline void put_bytes(struct wire *wire, const uint8_t *bytes, size_t length)
{
	memcpy(wire->bytes + wire->length, bytes, length);
	wire->length += length;
}

/* Appends one batch. */
static inline void put_entries(struct wire *wire, const struct store *store, size_t first,
			       size_t count)
{
	const struct accel_piece *next = store->transactions;

	put(wire, count, 8);
	for (size_t i = 0; i < first; i++)
		next += store->entries[i].transaction_count;
	for (size_t i = first; i < first + count; i++) {
		put(wire, store->entries[i].num_hashes, 8);
		put_bytes(wire, store->entries[i].hash, ACCEL_HASH_SIZE);
		put(wire, store->entries[i].transaction_count, 8);
		for (size_t left = store->entries[i].transaction_count; left; left--, next++)
			put_bytes(wire, next->bytes, next->length);
	}
}

static inline void put_marker(struct wire *wire, unsigned int kind, uint64_t parent)
{
	const size_t length = kind == ACCEL_MARKER_GENESIS_CERTIFICATE ? 240 :
			      kind == ACCEL_MARKER_FOOTER	       ? 45 :
									 41;

	put(wire, 0, 8);
	put(wire, 1, 2);
	put(wire, kind, 1);
	put(wire, length, 2);
	put(wire, 1, 1);
	put(wire, parent, 8);
	put_random(wire, length - 9);
}

#endif
