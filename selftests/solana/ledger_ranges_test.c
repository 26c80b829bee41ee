// SPDX-License-Identifier: GPL-2.0-only
/* How the auditor joins blocks into ranges, and ties those to trusted hashes. */
#include <pthread.h>

#include "selftests/solana/audit_fixture.h"

TEST_F(audit, needs_both_ends)
{
	make_range(self, 99, 4, FEW_HASHES);
	for (int ends = 0; ends < 4; ends++) {
		restart(self, ACCEL_CLUSTER_ANY);
		ASSERT_EQ(0, accel_audit_blocks(self->auditor, self->chain.blocks, 4));
		if (ends & 1)
			ASSERT_EQ(0, accel_auditor_trust(self->auditor, 99, self->chain.start));
		if (ends & 2)
			ASSERT_EQ(0, accel_auditor_trust(self->auditor, ACCEL_SLOT_END,
							 self->chain.hash));
		EXPECT_EQ(ends == 3 ? ACCEL_AUDIT_AUTHENTIC : ACCEL_AUDIT_UNPROVED, finish(self));
		EXPECT_EQ(0, self->kinds);
	}
	EXPECT_EQ(4, self->result.counts.blocks);
	EXPECT_EQ(64 * (self->chain.blocks[3].slot - 99), self->result.counts.ticks);
	EXPECT_EQ(FEW_HASHES * self->result.counts.ticks, self->result.counts.hashes);
	EXPECT_EQ(-EALREADY, accel_audit_blocks(self->auditor, self->chain.blocks, 1));
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, finish(self));
}

/* Under Alpenglow nothing else shows that a block's first entries are gone. */
TEST_F(audit, a_stated_start_is_not_trusted)
{
	struct accel_block *block = self->chain.blocks;

	chain_start(&self->chain, ALPENGLOW_SLOT);
	chain_add(&self->chain, (struct plan){ .transactions = 3 });
	block->parent_hash = block->entries++->hash;
	block->entry_count--;
	block->transactions++;
	block->transaction_count--;
	ASSERT_EQ(0, accel_audit_blocks(self->auditor, block, 1));
	ASSERT_EQ(0, accel_auditor_trust(self->auditor, ACCEL_SLOT_END, self->chain.hash));
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, finish(self));
	EXPECT_EQ(ACCEL_AUDIT_INVALID, audit_all(self));
}

TEST_F(audit, nothing_is_not_authentic)
{
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, finish(self));
}

TEST_F(audit, wrong_anchors)
{
	make_range(self, 99, 3, FEW_HASHES);
	self->chain.start[0] ^= 1;
	EXPECT_EQ(ACCEL_AUDIT_INVALID, audit_all(self));
	self->chain.start[0] ^= 1;
	self->chain.hash[31] ^= 1;
	EXPECT_EQ(ACCEL_AUDIT_INVALID, audit_all(self));
	EXPECT_EQ(1, self->result.counts.invalid);
	self->chain.hash[31] ^= 1;

	/* An anchor in the middle leaves what follows it unproved, and one past the end is unmet.
	 */
	restart(self, ACCEL_CLUSTER_ANY);
	ASSERT_EQ(0, trust_ends(self));
	EXPECT_EQ(-EEXIST, accel_auditor_trust(self->auditor, ACCEL_SLOT_START, self->chain.hash));
	ASSERT_EQ(0, accel_audit_blocks(self->auditor, self->chain.blocks, 2));
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, finish(self));
	EXPECT_EQ(KIND(ANCHOR), self->kinds);
	restart(self, ACCEL_CLUSTER_ANY);
	ASSERT_EQ(0, trust_ends(self));
	chain_add(&self->chain, (struct plan){ .hashes = FEW_HASHES });
	ASSERT_EQ(0, accel_audit_blocks(self->auditor, self->chain.blocks, 4));
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, finish(self));
	EXPECT_EQ(0, self->kinds);
}

struct feeder {
	audit_t *self;
	const size_t *order;
	size_t next;
	int error;
};

static void *feed_blocks(void *arg)
{
	struct feeder *feeder = arg;
	const struct chain *chain = &feeder->self->chain;
	size_t at;

	while ((at = __atomic_fetch_add(&feeder->next, 1, __ATOMIC_RELAXED)) < chain->count)
		if (accel_audit_blocks(feeder->self->auditor, &chain->blocks[feeder->order[at]], 1))
			__atomic_store_n(&feeder->error, 1, __ATOMIC_RELAXED);
	return NULL;
}

/* The threads have the least stack that the library promises to work on. */
static int audit_shuffled(audit_t *self)
{
	size_t order[MAX_BLOCKS] = { 0 };
	struct feeder feeder = { .self = self, .order = order };
	pthread_t threads[3];
	pthread_attr_t small;

	for (size_t i = 0; i < self->chain.count; i++) {
		size_t other = random_below(i + 1);

		order[i] = order[other];
		order[other] = i;
	}
	restart(self, ACCEL_CLUSTER_ANY);
	pthread_attr_init(&small);
	if (!SANITIZED)
		pthread_attr_setstacksize(&small, MAX(64 << 10, PTHREAD_STACK_MIN));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		if (pthread_create(&threads[i], &small, feed_blocks, &feeder))
			abort();
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], NULL);
	pthread_attr_destroy(&small);
	return feeder.error ? -1 : trust_ends(self) ?: finish(self);
}

TEST_F(audit, any_order_from_any_thread)
{
	make_range(self, 500, 24, FEW_HASHES);
	for (int round = 0; round < 4; round++) {
		struct accel_block_entry *first = entry_of(self, 1 + random_below(23), 0);

		EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_shuffled(self));
		EXPECT_EQ(1, self->result.range_count);
		/* The link that is checked only when two ranges join. */
		((uint8_t *)first->hash)[0] ^= 1;
		EXPECT_EQ(ACCEL_AUDIT_INVALID, audit_shuffled(self));
		EXPECT_EQ(2, self->result.counts.invalid);
		((uint8_t *)first->hash)[0] ^= 1;
	}
}

TEST_F(audit, gaps_overlaps_and_forks)
{
	struct accel_block *blocks = self->chain.blocks;

	make_range(self, 99, 5, FEW_HASHES);
	ASSERT_EQ(0, trust_ends(self));
	ASSERT_EQ(0, accel_audit_blocks(self->auditor, blocks, 2));
	ASSERT_EQ(0, accel_audit_blocks(self->auditor, blocks + 3, 2));
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, finish(self));
	EXPECT_EQ(KIND(GAP), self->kinds);
	EXPECT_EQ(2, self->result.range_count);

	restart(self, ACCEL_CLUSTER_ANY);
	ASSERT_EQ(0, trust_ends(self));
	ASSERT_EQ(0, accel_audit_blocks(self->auditor, blocks, 3));
	ASSERT_EQ(0, accel_audit_blocks(self->auditor, blocks + 2, 3));
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, finish(self));
	EXPECT_EQ(KIND(OVERLAP), self->kinds);

	make_range(self, ALPENGLOW_SLOT, 3, ACCEL_TICK_ALPENGLOW);
	blocks[2].parent_slot = blocks[0].slot;
	EXPECT_EQ(ACCEL_AUDIT_INVALID, audit_all(self));
	blocks[2].flags = ACCEL_BLOCK_MAY_FORK;
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, audit_all(self));
	EXPECT_EQ(KIND(PARENT), self->kinds);
}

TEST_F(audit, a_block_without_entries_splits_the_range)
{
	make_range(self, 99, 3, FEW_HASHES);
	self->chain.blocks[1].entry_count = self->chain.blocks[1].transaction_count = 0;
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, audit_all(self));
	EXPECT_EQ(KIND(NO_ENTRIES) | KIND(GAP), self->kinds);
}

TEST_F(audit, ranges_travel_between_auditors)
{
	struct accel_range range = { .size = sizeof(range) };
	struct accel_auditor *other;

	make_range(self, ALPENGLOW_SLOT, 4, ACCEL_TICK_ALPENGLOW);
	for (int spoiled = 0; spoiled < 2; spoiled++) {
		restart(self, ACCEL_CLUSTER_ANY);
		ASSERT_EQ(0, accel_auditor_create(self->ctx, NULL, &other));
		ASSERT_EQ(0, accel_audit_blocks(other, self->chain.blocks + 2, 2));
		ASSERT_EQ(0, accel_auditor_range(other, 0, &range));
		EXPECT_EQ(-ENOENT, accel_auditor_range(other, 1, &range));
		ASSERT_NE(0, range.first_entry.signature_count);
		range.first_entry.num_hashes += spoiled;
		ASSERT_EQ(0, accel_auditor_add_range(self->auditor, &range));
		accel_auditor_destroy(other);

		ASSERT_EQ(0, accel_auditor_create(self->ctx, NULL, &other));
		ASSERT_EQ(0, accel_audit_blocks(other, self->chain.blocks, 2));
		ASSERT_EQ(0, accel_auditor_merge(self->auditor, other));
		EXPECT_EQ(-ENOENT, accel_auditor_range(other, 0, &range));
		accel_auditor_destroy(other);
		ASSERT_EQ(0, trust_ends(self));
		EXPECT_EQ(spoiled ? ACCEL_AUDIT_INVALID : ACCEL_AUDIT_AUTHENTIC, finish(self));
		EXPECT_EQ(4, self->result.counts.blocks);
	}
}

TEST_F(audit, a_merge_keeps_the_hashes_that_the_other_trusts)
{
	const uint8_t wrong[ACCEL_HASH_SIZE] = { 1 };
	struct accel_auditor *other;

	make_range(self, ALPENGLOW_SLOT, 2, ACCEL_TICK_ALPENGLOW);
	restart(self, ACCEL_CLUSTER_ANY);
	ASSERT_EQ(0, accel_auditor_create(self->ctx, NULL, &other));
	ASSERT_EQ(0, accel_auditor_trust(other, ACCEL_SLOT_END, wrong));
	ASSERT_EQ(0, accel_audit_blocks(other, self->chain.blocks, 2));
	ASSERT_EQ(0, accel_auditor_merge(self->auditor, other));
	accel_auditor_destroy(other);
	EXPECT_EQ(ACCEL_AUDIT_INVALID, finish(self));
}

TEST_F(audit, signed_and_partial_blocks)
{
	struct accel_block *blocks = self->chain.blocks;

	make_range(self, 99, 2, FEW_HASHES);
	blocks[0].flags = blocks[1].flags = ACCEL_BLOCK_SIGNED;
	ASSERT_EQ(0, accel_audit_blocks(self->auditor, blocks, 2));
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, finish(self));

	restart(self, ACCEL_CLUSTER_ANY);
	blocks[1].entry_count -= 10;
	blocks[1].flags |= ACCEL_BLOCK_NO_END;
	ASSERT_EQ(0, accel_audit_blocks(self->auditor, blocks, 2));
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, finish(self));
	EXPECT_EQ(KIND(PARTIAL), self->kinds);
}

TEST_F(audit, too_many_ranges)
{
	struct accel_range range = { .size = sizeof(range) };

	for (size_t i = 0; i <= ACCEL_MAX_RANGES; i++) {
		range.parent_slot = 2 * i;
		range.first_slot = range.last_slot = 2 * i + 1;
		ASSERT_EQ(i < ACCEL_MAX_RANGES ? 0 : -E2BIG,
			  accel_auditor_add_range(self->auditor, &range));
	}
	EXPECT_EQ(-E2BIG, accel_auditor_finish(self->auditor, NULL));
}

TEST_HARNESS_MAIN
