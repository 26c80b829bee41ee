// SPDX-License-Identifier: MIT
/* A lane's SHA-256. It is fed units of 32 bytes, so at most half a block is pending. */
#include <assert.h>

#include "constants.h"
#include "lib/base/util.h"
#include "lib/engine/engine.h"
#include "lib/jobs/sample/job.h"

struct stored_state {
	u64 units;
	u32 hash[8];
	u32 pending[8];
};

static_assert(sizeof(struct stored_state) <= ACCEL_SAMPLE_STATE_SIZE, "the state has outgrown");

void accel_sample_init(uint8_t *states, size_t count)
{
	struct stored_state fresh = { 0 };

	memcpy(fresh.hash, sha256_initial, sizeof(fresh.hash));
	for (; count; count--, states += ACCEL_SAMPLE_STATE_SIZE) {
		memset(states, 0, ACCEL_SAMPLE_STATE_SIZE);
		memcpy(states, &fresh, sizeof(fresh));
	}
}

void sample_state_load(struct sample_record *record, const u8 *state)
{
	struct stored_state stored;

	memcpy(&stored, state, sizeof(stored));
	memcpy(record->hash, stored.hash, sizeof(stored.hash));
	memcpy(record->pending, stored.pending, sizeof(stored.pending));
	record->has_pending = stored.units % 2;
}

void sample_state_store(u8 *state, const struct sample_record *record, u32 units)
{
	struct stored_state stored;

	memcpy(&stored, state, sizeof(stored));
	stored.units += units;
	memcpy(stored.hash, record->hash, sizeof(stored.hash));
	memcpy(stored.pending, record->pending, sizeof(stored.pending));
	memcpy(state, &stored, sizeof(stored));
}

void accel_sample_digest(const struct accel_ctx *ctx, const uint8_t *states, size_t count,
			 uint8_t *digests)
{
	for (; count; count--, states += ACCEL_SAMPLE_STATE_SIZE, digests += ACCEL_HASH_SIZE) {
		struct stored_state stored;
		u32 block[16] = { 0 };
		size_t used;
		u64 bits;

		memcpy(&stored, states, sizeof(stored));
		used = stored.units % 2 * ARRAY_SIZE(stored.pending);
		bits = stored.units * SAMPLE_UNIT * 8;
		memcpy(block, stored.pending, used * sizeof(u32));
		block[used] = 1U << 31;
		block[14] = bits >> 32;
		block[15] = (u32)bits;
		ctx->cpu.lone_hash->block(stored.hash, block);
		numbers_to_bytes(digests, stored.hash, ARRAY_SIZE(stored.hash));
	}
}
