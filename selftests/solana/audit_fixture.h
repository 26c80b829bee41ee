/* SPDX-License-Identifier: GPL-2.0-only */
/* An auditor, and blocks for it that libsodium signed and hashed. */
#ifndef SELFTESTS_SOLANA_AUDIT_FIXTURE_H
#define SELFTESTS_SOLANA_AUDIT_FIXTURE_H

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

static inline void restart_with(audit_t *self, enum accel_cluster cluster, uint32_t flags)
{
	const struct accel_auditor_opts opts = { sizeof(opts), cluster, flags };

	accel_auditor_destroy(self->auditor);
	if (accel_auditor_create(self->ctx, &opts, &self->auditor))
		abort();
}

static inline void restart(audit_t *self, enum accel_cluster cluster)
{
	restart_with(self, cluster, 0);
}

static inline int finish(audit_t *self)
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

static inline int trust_ends(audit_t *self)
{
	const struct chain *chain = &self->chain;

	return accel_auditor_trust(self->auditor, ACCEL_SLOT_START, chain->start) ?:
		       accel_auditor_trust(self->auditor, chain->blocks[chain->count - 1].slot,
					   chain->hash);
}

static inline int audit_as(audit_t *self, enum accel_cluster cluster)
{
	restart(self, cluster);
	return trust_ends(self)									?:
		       accel_audit_blocks(self->auditor, self->chain.blocks, self->chain.count) ?:
		       finish(self);
}

static inline int audit_all(audit_t *self)
{
	return audit_as(self, ACCEL_CLUSTER_ANY);
}

static inline void make_range(audit_t *self, uint64_t parent, size_t count, uint32_t hashes)
{
	chain_start(&self->chain, parent);
	while (self->chain.count < count)
		chain_add(&self->chain, (struct plan){ .skipped = random_below(4) == 0,
						       .hashes = hashes,
						       .transactions = 1 + random_below(5) });
}

static inline struct accel_block_entry *entry_of(audit_t *self, size_t block, size_t entry)
{
	return &self->chain.stores[block]->entries[entry];
}

#endif
