// SPDX-License-Identifier: GPL-2.0-only
/* The auditor, on blocks that libsodium signed and hashed. */
#include <pthread.h>

#include "selftests/solana/chain.h"
#include "selftests/support/harness.h"

#define ALPENGLOW_SLOT 460000000
#define FEW_HASHES 8

FIXTURE(audit)
{
	struct accel_ctx *ctx;
	struct accel_auditor *auditor;
	struct chain chain;
	struct accel_audit_result result;
	struct accel_finding first; /* of those that are no remark */
	uint32_t kinds; /* a bit for each kind found */
};

FIXTURE_SETUP(audit)
{
	OPEN_CONTEXT(&self->ctx, .backend = "cpu", .threads = 2);
	ASSERT_EQ(0, accel_auditor_create(self->ctx, NULL, &self->auditor));
}

FIXTURE_TEARDOWN(audit)
{
	accel_auditor_destroy(self->auditor);
	accel_ctx_destroy(self->ctx);
	chain_free(&self->chain);
}

typedef FIXTURE_DATA(audit) audit_t;

#define KIND(name) (1U << ACCEL_FINDING_##name)

static void restart_with(audit_t *self, enum accel_cluster cluster, uint32_t flags)
{
	const struct accel_auditor_opts opts = { sizeof(opts), cluster, flags };

	accel_auditor_destroy(self->auditor);
	if (accel_auditor_create(self->ctx, &opts, &self->auditor))
		abort();
}

static void restart(audit_t *self, enum accel_cluster cluster)
{
	restart_with(self, cluster, 0);
}

static int finish(audit_t *self)
{
	struct accel_finding finding = { .size = sizeof(finding) };
	int verdict;

	self->result.size = sizeof(self->result);
	verdict = accel_auditor_finish(self->auditor, &self->result);
	self->kinds = 0;
	self->first.size = 0;
	while (!accel_auditor_next_finding(self->auditor, &finding)) {
		self->kinds |= 1U << finding.kind;
		if (!self->first.size && finding.verdict)
			self->first = finding;
	}
	return verdict;
}

static int trust_ends(audit_t *self)
{
	const struct chain *chain = &self->chain;

	return accel_auditor_trust(self->auditor, ACCEL_SLOT_START, chain->start) ?:
		       accel_auditor_trust(self->auditor, chain->blocks[chain->count - 1].slot,
					   chain->hash);
}

static int audit_as(audit_t *self, enum accel_cluster cluster)
{
	restart(self, cluster);
	return trust_ends(self)									?:
		       accel_audit_blocks(self->auditor, self->chain.blocks, self->chain.count) ?:
		       finish(self);
}

static int audit_all(audit_t *self)
{
	return audit_as(self, ACCEL_CLUSTER_ANY);
}

static void make_range(audit_t *self, uint64_t parent, size_t count, uint32_t hashes)
{
	chain_start(&self->chain, parent);
	while (self->chain.count < count)
		chain_add(&self->chain, (struct plan){ .skipped = random_below(4) == 0,
						       .hashes = hashes,
						       .transactions = 1 + random_below(5) });
}

static struct accel_block_entry *entry_of(audit_t *self, size_t block, size_t entry)
{
	return &self->chain.stores[block]->entries[entry];
}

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

/* Or 64 blocks of Alpenglow, given as one. */
TEST_F(audit, a_test_cluster_must_be_declared)
{
	chain_start(&self->chain, 99);
	chain_add(&self->chain, (struct plan){ .hashes = 1 });
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, audit_all(self));
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_as(self, ACCEL_CLUSTER_OTHER));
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

/*
 * Audits slot 460,000,004 from batches: H header, G genesis certificate, E its entries, V entries
 * of no chain, U update-parent, F footer, T its tick, 0 an empty batch, ? a marker of an unknown
 * kind.
 */
static int audit_batches(audit_t *self, const char *layout)
{
	const uint64_t parent = ALPENGLOW_SLOT + 2, first_parent = parent + !!strchr(layout, 'U');
	struct accel_block *block = self->chain.blocks;
	struct accel_piece batches[16];
	static struct wire wires[ARRAY_SIZE(batches)];
	struct store *store;
	size_t count = 0;

	chain_start(&self->chain, parent);
	store = chain_add(&self->chain, (struct plan){ .skipped = 1, .transactions = 3 });
	for (; layout[count]; count++) {
		struct wire *wire = &wires[count];
		const char *kinds = "FHUG?", *kind = strchr(kinds, layout[count]);

		wire->length = 0;
		if (kind)
			put_marker(wire, kind - kinds, *kind == 'H' ? first_parent : parent);
		else if (layout[count] == 'T')
			put_entries(wire, store, block->entry_count - 1, 1);
		else
			put_entries(wire, store, layout[count] == 'V',
				    layout[count] == '0' ?
					    0 :
					    block->entry_count - 1 - (layout[count] == 'V'));
		put(wire, 0, count % 2 * 8); /* padding */
		batches[count] = (struct accel_piece){ wire->bytes, wire->length, 0 };
	}
	*block = (struct accel_block){ .size = sizeof(*block),
				       .slot = block->slot,
				       .parent_slot = first_parent,
				       .batches = batches,
				       .batch_count = count };
	return audit_all(self);
}

TEST_F(audit, markers)
{
	static const char *const wrong[] = {
		"EFT",	"HET",	 "HETF",  "HEF",     "HHEFT", "HEGFT",
		"HFET", "HEFFT", "HEFTT", "HVUUEFT", "HEFUT", "HVEFT"
	};

	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_batches(self, "HEFT"));
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_batches(self, "HGEFT"));
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_batches(self, "ET"));
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, audit_batches(self, "HUEFT"));
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, audit_batches(self, "HVUEFT"));
	EXPECT_EQ(1, self->result.counts.void_entries);
	EXPECT_EQ(3, self->result.counts.transactions);
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, audit_batches(self, "HE0"));
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, audit_batches(self, "HE?FT"));
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		EXPECT_STREQ(wrong[i], audit_batches(self, wrong[i]) == ACCEL_AUDIT_INVALID ?
					       wrong[i] :
					       "passed");
}

/* In a stream, an empty batch before a batch of one entry begins just as a footer does. */
TEST_F(audit, the_parser_steps_over_markers)
{
	static struct wire wire;
	struct accel_entry_parser *parser;
	struct accel_entry_step step;
	size_t entries = 0, markers = 0;
	struct store *store;

	chain_start(&self->chain, 9);
	store = chain_add(&self->chain, (struct plan){ .transactions = 1 });
	put_marker(&wire, ACCEL_MARKER_HEADER, 9);
	put_entries(&wire, store, 0, 0);
	put_entries(&wire, store, 0, 1);
	put_marker(&wire, ACCEL_MARKER_FOOTER, 0);
	put_entries(&wire, store, 1, 1);
	ASSERT_EQ(0, accel_entry_parser_create(&parser));
	for (size_t at = 0, offered = 1; at < wire.length;) {
		uint8_t *copy = exact_copy(wire.bytes + at, offered);
		const int taken = accel_entry_parse(parser, copy, offered, &step);
		const struct accel_marker *marker = accel_entry_parser_marker(parser);

		free(copy);
		ASSERT_TRUE(taken > 0 || taken == -EAGAIN);
		offered = taken > 0 ? 1 : offered + 1;
		at += MAX(taken, 0);
		entries += step.entry != NULL;
		if (marker)
			EXPECT_EQ(markers++ ? 0 : 9, marker->parent_slot);
	}
	EXPECT_TRUE(step.batch_done);
	EXPECT_EQ(2, entries);
	EXPECT_EQ(2, markers);
	accel_entry_parser_destroy(parser);
}

static void *cancel_when_busy(void *arg)
{
	audit_t *self = arg;

	WAIT_UNTIL(counter(self->ctx, "poh_hashes"));
	accel_auditor_cancel(self->auditor);
	return NULL;
}

TEST_F(audit, cancel)
{
	pthread_t thread;

	chain_start(&self->chain, 99);
	while (self->chain.count < MAX_BLOCKS)
		chain_add(&self->chain, (struct plan){ .hashes = FEW_HASHES, .skipped = 3 });
	for (size_t block = 0; block < MAX_BLOCKS; block++)
		for (size_t i = 0; i < self->chain.blocks[block].entry_count; i++)
			entry_of(self, block, i)->num_hashes = ACCEL_MAX_TICK_HASHES;
	ASSERT_EQ(0, pthread_create(&thread, NULL, cancel_when_busy, self));
	EXPECT_EQ(-ECANCELED, accel_audit_blocks(self->auditor, self->chain.blocks, MAX_BLOCKS));
	pthread_join(thread, NULL);
	EXPECT_EQ(-ECANCELED, accel_auditor_finish(self->auditor, NULL));
}

TEST_F(audit, skipping_the_kernels_proves_nothing)
{
	const struct accel_auditor_opts opts = { sizeof(opts),
						 .flags = ACCEL_AUDITOR_SKIP_KERNELS };

	make_range(self, 99, 2, FEW_HASHES);
	accel_auditor_destroy(self->auditor);
	ASSERT_EQ(0, accel_auditor_create(self->ctx, &opts, &self->auditor));
	ASSERT_EQ(0, trust_ends(self));
	ASSERT_EQ(0, accel_audit_blocks(self->auditor, self->chain.blocks, 2));
	EXPECT_EQ(ACCEL_AUDIT_UNPROVED, finish(self));
	EXPECT_EQ(0, counter(self->ctx, "poh_hashes"));
}

TEST_F(audit, bad_arguments_change_nothing)
{
	struct accel_range range = { .size = sizeof(range), .parent_slot = 5, .first_slot = 5 };
	struct accel_block *blocks = self->chain.blocks;

	make_range(self, 99, 2, FEW_HASHES);
	blocks[1].transaction_count--;
	EXPECT_EQ(-EINVAL, accel_audit_blocks(self->auditor, blocks, 2));
	blocks[1].transaction_count++;
	blocks[1].size = 8;
	EXPECT_EQ(-EINVAL, accel_audit_blocks(self->auditor, blocks, 2));
	EXPECT_EQ(-EINVAL, accel_audit_blocks(self->auditor, blocks + 1, 1));
	blocks[1].size = sizeof(*blocks);
	EXPECT_EQ(-EINVAL, accel_audit_blocks(self->auditor, NULL, 1));
	EXPECT_EQ(-EINVAL, accel_auditor_add_range(self->auditor, &range));
	EXPECT_EQ(-EINVAL, accel_auditor_trust(self->auditor, ACCEL_SLOT_END, NULL));
	EXPECT_EQ(-EINVAL, accel_auditor_merge(self->auditor, self->auditor));
	ASSERT_EQ(0, trust_ends(self));
	ASSERT_EQ(0, accel_audit_blocks(self->auditor, blocks, 2));
	EXPECT_EQ(ACCEL_AUDIT_AUTHENTIC, finish(self));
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
