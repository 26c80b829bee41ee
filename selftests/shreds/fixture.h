/* SPDX-License-Identifier: GPL-2.0-only */
/* What a test of shreds starts with. */
#ifndef SELFTESTS_SHREDS_FIXTURE_H
#define SELFTESTS_SHREDS_FIXTURE_H

#include "selftests/shreds/traffic.h"
#include "selftests/support/harness.h"

FIXTURE(shreds)
{
	struct accel_ctx *ctx;
	struct accel_shred_verifier *verifier;
	struct leader leader;
	struct traffic traffic;
	struct accel_shred_slot *slot;
};

FIXTURE_SETUP(shreds)
{
	OPEN_CONTEXT(&self->ctx, .backend = "cpu", .threads = 3);
	ASSERT_EQ(0, accel_shred_verifier_create(self->ctx, &self->verifier));
	make_leader(&self->leader);
}

FIXTURE_TEARDOWN(shreds)
{
	accel_shred_slot_free(self->slot);
	traffic_free(&self->traffic);
	accel_shred_verifier_destroy(self->verifier);
	accel_ctx_destroy(self->ctx);
}

/* Replaces @self->slot, and returns the number of findings. */
static inline int assemble(FIXTURE_DATA(shreds) * self, uint64_t slot, const uint8_t *key)
{
	accel_shred_slot_free(self->slot);
	return assemble_traffic(self->verifier, &self->traffic, slot, key, &self->slot);
}

#endif
