// SPDX-License-Identifier: GPL-2.0-only
/* The auditor's rules for one block: its transactions, its ticks and its era. */
#include "selftests/solana/audit_fixture.h"

/* Or 64 blocks of Alpenglow, given as one. */
TEST_F(audit, a_test_cluster_must_be_declared)
{
	chain_start(&self->chain, 99);
	chain_add(&self->chain, (struct plan){ .hashes = 1 });
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, audit_all(self));
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_as(self, ACCEL_CLUSTER_OTHER));
}

TEST_F(audit, a_failure_names_its_transaction)
{
	const struct accel_piece *wire;

	chain_start(&self->chain, 99);
	chain_add(&self->chain, (struct plan){ .hashes = FEW_HASHES, .transactions = 5 });
	self->chain.blocks[0].source = 7;
	wire = &self->chain.blocks[0].transactions[3];
	((uint8_t *)wire->bytes)[wire->length - 1] ^= 1;
	EXPECT_EQ(ACCEL_AUDIT_INVALID, audit_all(self));
	EXPECT_EQ(KIND(SIGNATURE), self->kinds);
	EXPECT_EQ(100, self->first.slot);
	EXPECT_EQ(2, self->first.entry);
	EXPECT_EQ(3, self->first.transaction);
	EXPECT_EQ(7, self->first.source);
	EXPECT_EQ(wire->place, self->first.place);
	EXPECT_EQ(0, memcmp(self->first.id, wire->bytes + 1, 64));
}

/* A Merkle tree pairs an odd last leaf with itself, so the copy leaves the entry's hash alone. */
TEST_F(audit, a_repeat_that_the_chain_cannot_see)
{
	struct store *store;

	chain_start(&self->chain, 99);
	store = chain_add(
		&self->chain,
		(struct plan){ .hashes = FEW_HASHES, .transactions = 3, .one_entry = true });
	store->transactions[3] = store->transactions[2];
	store->entries[0].transaction_count = self->chain.blocks[0].transaction_count = 4;
	EXPECT_EQ(ACCEL_AUDIT_INVALID, audit_all(self));
	EXPECT_EQ(KIND(REPEAT), self->kinds);
}

TEST_F(audit, ticks)
{
	chain_start(&self->chain, 99);
	chain_add(&self->chain, (struct plan){ .hashes = FEW_HASHES, .missing_ticks = 36 });
	EXPECT_EQ(ACCEL_AUDIT_INVALID, audit_all(self));
	EXPECT_STREQ("the block has 28 ticks, not 64", self->first.text);

	/* An entry of one hash has the same hash if it claims none. */
	for (uint32_t hashes = 0; hashes <= FEW_HASHES; hashes += FEW_HASHES) {
		chain_start(&self->chain, ALPENGLOW_SLOT);
		chain_add(&self->chain, (struct plan){ .hashes = hashes, .transactions = 1 });
		entry_of(self, 0, 0)->num_hashes = 0;
		EXPECT_EQ(ACCEL_AUDIT_INVALID, audit_all(self));
		EXPECT_EQ(KIND(TICK_HASHES), self->kinds);
	}

	make_range(self, 99, 1, FEW_HASHES);
	entry_of(self, 0, 1)->num_hashes = UINT64_MAX;
	EXPECT_EQ(ACCEL_AUDIT_INVALID, audit_all(self));
}

static int audit_change(audit_t *self, uint64_t slot, uint32_t before, uint32_t after,
			enum accel_cluster cluster)
{
	chain_start(&self->chain, slot - 2);
	chain_add(&self->chain, (struct plan){ .hashes = before });
	chain_add(&self->chain, (struct plan){ .hashes = after });
	return audit_as(self, cluster);
}

TEST_F(audit, changes_of_era)
{
	const enum accel_cluster any = ACCEL_CLUSTER_ANY, mainnet = ACCEL_CLUSTER_MAINNET;

	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_change(self, 432000, 8, 9, any));
	EXPECT_EQ(KIND(ERA), self->kinds);
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, audit_change(self, 432001, 8, 9, any));
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_change(self, 77, 8, ACCEL_TICK_ALPENGLOW, any));
	EXPECT_EQ(ACCEL_AUDIT_INVALID, audit_change(self, 432000, ACCEL_TICK_ALPENGLOW, 8, any));
	EXPECT_EQ(ACCEL_AUDIT_INVALID, audit_change(self, 77, 8, 8, mainnet));
	EXPECT_EQ(ACCEL_AUDIT_INVALID, audit_change(self, 77, 0, 0, mainnet));
	if (SANITIZED)
		return;
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_change(self, 253584001, 12500, 17500, mainnet));
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_change(self, 459653000, 31250, 0, mainnet));
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, audit_change(self, 432000, 12500, 9, any));
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_as(self, ACCEL_CLUSTER_OTHER));
}

/* The slot from which mainnet refused it is an estimate. */
TEST_F(audit, an_empty_tick_is_never_invalid)
{
	const uint32_t hashes = 54687;
	struct accel_block_entry *tick;

	if (SANITIZED)
		SKIP(return, "too slow");
	chain_start(&self->chain, 440640000);
	chain_add(&self->chain, (struct plan){ .hashes = hashes, .transactions = 1 });
	tick = entry_of(self, 0, 1);
	entry_of(self, 0, 0)->num_hashes += tick->num_hashes;
	tick->num_hashes = 0;
	/* The links are now wrong, and are not the point. */
	restart_with(self, ACCEL_CLUSTER_MAINNET, ACCEL_AUDITOR_SKIP_KERNELS);
	ASSERT_EQ(0, accel_audit_blocks(self->auditor, self->chain.blocks, 1));
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, finish(self));
	EXPECT_EQ(KIND(TICK_HASHES), self->kinds);
}

/* Gives two blocks as one, as if the first slot had been skipped. */
TEST_F(audit, a_block_passed_off_as_a_skipped_slot)
{
	chain_start(&self->chain, 99);
	chain_add(&self->chain,
		  (struct plan){
			  .hashes = FEW_HASHES, .skipped = 1, .transactions = 2, .early = true });
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, audit_all(self));
	EXPECT_EQ(KIND(SKIPPED_SLOT), self->kinds);
	restart(self, ACCEL_CLUSTER_ANY);
	ASSERT_EQ(0, trust_ends(self));
	ASSERT_EQ(0, accel_auditor_trust(self->auditor, 100, NULL));
	ASSERT_EQ(0, accel_audit_blocks(self->auditor, self->chain.blocks, 1));
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, finish(self));
}

static int audit_form(audit_t *self, uint64_t slot, uint32_t hashes, struct recipe recipe,
		      enum accel_cluster cluster)
{
	chain_start(&self->chain, slot - 1);
	chain_add(&self->chain,
		  (struct plan){ .hashes = hashes, .transactions = 1, .recipe = &recipe });
	return audit_as(self, cluster);
}

TEST_F(audit, each_era_has_its_own_form)
{
	const enum accel_cluster any = ACCEL_CLUSTER_ANY, mainnet = ACCEL_CLUSTER_MAINNET;
	struct recipe surplus = plain_recipe, unsanitised = plain_recipe, long_one = plain_recipe;
	struct recipe v0 = plain_recipe;

	surplus.signatures = 2;
	unsanitised.account = 200;
	long_one.instructions = 65;
	long_one.data = 0;
	v0.version = ACCEL_TX_V0;
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_form(self, 102816003, FEW_HASHES, surplus, any));
	EXPECT_EQ(2, self->result.counts.signatures);
	EXPECT_EQ(ACCEL_AUDIT_INVALID, audit_form(self, 102816004, FEW_HASHES, surplus, any));
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_form(self, 13115515, FEW_HASHES, unsanitised, any));
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, audit_form(self, 13115516, FEW_HASHES, unsanitised, any));
	EXPECT_EQ(1, self->result.counts.signatures);
	EXPECT_EQ(ACCEL_AUDIT_INVALID, audit_form(self, 41040000, FEW_HASHES, unsanitised, any));
	EXPECT_EQ(ACCEL_AUDIT_INVALID, audit_form(self, ALPENGLOW_SLOT, 0, long_one, mainnet));
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, audit_as(self, any));
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_as(self, ACCEL_CLUSTER_OTHER));
	if (SANITIZED)
		return;
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, audit_form(self, 41039999, 12500, unsanitised, mainnet));
	self->chain.blocks[0].flags = ACCEL_BLOCK_UNNUMBERED;
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, audit_all(self));
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_form(self, 154656004, 12500, long_one, mainnet));
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_form(self, 154656004, 12500, v0, mainnet));
	EXPECT_EQ(ACCEL_AUDIT_INVALID, audit_form(self, 154656003, 12500, v0, mainnet));
	EXPECT_EQ(KIND(TRANSACTION), self->kinds);
}

TEST_HARNESS_MAIN
