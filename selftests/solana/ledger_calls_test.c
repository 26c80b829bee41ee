// SPDX-License-Identifier: GPL-2.0-only
/* The auditor's calls: cancelling, skipping the kernels, and bad arguments. */
#include <pthread.h>

#include "selftests/solana/audit_fixture.h"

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

TEST_HARNESS_MAIN
