// SPDX-License-Identifier: GPL-2.0-only
/* accel_shred_parse() and accel_verify_shreds(), on shreds that OpenSSL and libsodium made. */
#include "selftests/shreds/fixture.h"

#define MOST 40000

static uint8_t statuses[MOST], verdicts[MOST], roots[MOST][ACCEL_HASH_SIZE];

static const uint8_t *always(void *key, uint64_t slot)
{
	return key;
}

static struct accel_shreds_job job_for(FIXTURE_DATA(shreds) * self)
{
	return (struct accel_shreds_job){ .size = sizeof(struct accel_shreds_job),
					  .count = self->traffic.count,
					  .packets = self->traffic.packets,
					  .find_leader = always,
					  .find_leader_arg = self->leader.key,
					  .verdicts = verdicts,
					  .statuses = statuses,
					  .roots = roots[0] };
}

static int verify(FIXTURE_DATA(shreds) * self)
{
	const struct accel_shreds_job job = job_for(self);

	return accel_verify_shreds(self->verifier, &job);
}

/* A whole slot of one batch. */
static struct shredder add_slot(FIXTURE_DATA(shreds) * self, uint64_t slot, size_t length)
{
	struct shredder shredder = start_slot(&self->leader, slot);
	AUTO_FREE uint8_t *bytes = zeroed(length, 1);

	random_bytes(bytes, length);
	traffic_add_batch(&self->traffic, &shredder, bytes, length, true);
	return shredder;
}

TEST_F(shreds, each_layout_is_parsed_and_valid)
{
	static const uint8_t layouts[ERAS] = { ACCEL_SHRED_ORIGINAL, ACCEL_SHRED_LEGACY,
					       ACCEL_SHRED_LEGACY,   ACCEL_SHRED_MERKLE,
					       ACCEL_SHRED_RESIGNED, ACCEL_SHRED_RESIGNED };

	for (int era = 0; era < ERAS; era++) {
		const struct shredder shredder = add_slot(self, era_slots[era], 40000);
		const size_t last = self->traffic.count - 1;
		const struct accel_shred code = traffic_shred(&self->traffic, last);
		size_t joined = 0, ends = 0;

		ASSERT_EQ(0, verify(self));
		EXPECT_EQ(layouts[era], code.layout);
		EXPECT_TRUE(code.is_code);
		EXPECT_EQ(code.layout == ACCEL_SHRED_RESIGNED, !!code.retransmitter_signature);
		EXPECT_EQ(0, memcmp(shredder.root, roots[last], ACCEL_HASH_SIZE));
		for (size_t i = 0; i <= last; i++) {
			const struct accel_shred shred = traffic_shred(&self->traffic, i);

			ASSERT_EQ(1, verdicts[i]);
			ASSERT_EQ(era_slots[era], shred.slot);
			ASSERT_EQ(shred.is_code ? 0 : shredder.parent, shred.parent);
			ASSERT_EQ(self->traffic.packets[i].length, shred.length);
			joined += shred.payload_length;
			ends += shred.ends_slot;
		}
		EXPECT_EQ(1, ends);
		EXPECT_EQ(era ? 40000 : roundup(40000, 1057), joined);
		traffic_free(&self->traffic);
	}
}

/* The signature is cached first, so that a cache that compares too little would show. */
TEST_F(shreds, no_changed_byte_passes)
{
	for (int era = 0; era < ERAS; era++) {
		struct traffic *traffic = &self->traffic;
		size_t originals, unsigned_bytes = 0;

		add_slot(self, era_slots[era], 3000);
		ASSERT_EQ(0, verify(self));
		originals = traffic->count;
		for (size_t at = 0; at < ACCEL_SHRED_MAX_PACKET; at += SANITIZED ? 7 : 1) {
			const size_t index = random_below(originals);
			const struct accel_shred shred = traffic_shred(traffic, index);

			if (at >= shred.length)
				continue;
			traffic_add(traffic, traffic_bytes(traffic, index), shred.length);
			traffic_bytes(traffic, traffic->count - 1)[at] ^= 1 << random_below(8);
			unsigned_bytes += shred.retransmitter_signature && at >= shred.length - 64U;
		}
		EXPECT_EQ(traffic->count - originals - unsigned_bytes, verify(self));
		traffic_shuffle(traffic);
		EXPECT_EQ(traffic->count - originals - unsigned_bytes, verify(self));
		traffic_free(traffic);
	}
}

TEST_F(shreds, a_set_costs_one_signature_across_calls)
{
	struct accel_shreds_job job;

	add_slot(self, era_slots[ERAS - 1], 100000);
	traffic_shuffle(&self->traffic);
	job = job_for(self);
	for (job.count = 8; job.packets < self->traffic.packets + self->traffic.count;
	     job.packets += job.count)
		ASSERT_EQ(0, accel_verify_shreds(self->verifier, &job));
	EXPECT_EQ(self->traffic.count / SET_SHREDS, counter(self->ctx, "verify_signatures"));
}

TEST_F(shreds, the_cache_knows_keys_and_policies)
{
	struct accel_shreds_job job;

	add_slot(self, era_slots[ERAS - 1], 10);
	ASSERT_EQ(0, verify(self));
	make_leader(&self->leader);
	EXPECT_EQ(SET_SHREDS, verify(self));
	EXPECT_EQ(SET_SHREDS, verify(self));
	EXPECT_EQ(ACCEL_SHRED_BAD_SIGNATURE, statuses[0]);

	/* Under ZIP-215 the all-zero key and signature, of small order, sign anything. */
	memset(self->leader.key, 0, ACCEL_KEY_SIZE);
	for (size_t i = 0; i < SET_SHREDS; i++)
		memset(traffic_bytes(&self->traffic, i), 0, ACCEL_SIGNATURE_SIZE);
	job = job_for(self);
	job.policy = ACCEL_ZIP215;
	EXPECT_EQ(0, accel_verify_shreds(self->verifier, &job));
	EXPECT_EQ(SET_SHREDS, verify(self));
}

TEST_F(shreds, a_schedule_covers_only_its_slots)
{
	uint8_t schedule[2][ACCEL_KEY_SIZE] = { { 0 } };
	struct accel_shreds_job job;

	for (int i = 0; i < 4; i++)
		add_slot(self, era_slots[ERAS - 1] + i, 10);
	memcpy(schedule[1], self->leader.key, ACCEL_KEY_SIZE);
	job = job_for(self);
	job.find_leader = NULL;
	job.leaders = schedule[0];
	job.leader_count = 2;
	job.first_slot = era_slots[ERAS - 1] + 1;
	EXPECT_EQ(3 * SET_SHREDS, accel_verify_shreds(self->verifier, &job));
	EXPECT_EQ(ACCEL_SHRED_NO_LEADER, statuses[0]);
	EXPECT_EQ(ACCEL_SHRED_BAD_SIGNATURE, statuses[SET_SHREDS]);
	EXPECT_EQ(ACCEL_SHRED_VALID, statuses[2 * SET_SHREDS]);
	EXPECT_EQ(ACCEL_SHRED_NO_LEADER, statuses[3 * SET_SHREDS]);
}

static enum accel_shred_status expected_at(const struct accel_shred *shred, size_t length)
{
	if (length < 88)
		return ACCEL_SHRED_NOT_A_SHRED;
	if (length > ACCEL_SHRED_MAX_PACKET)
		return ACCEL_SHRED_TOO_LONG;
	if (length >= shred->length ||
	    (shred->layout == ACCEL_SHRED_LEGACY && length >= 88U + shred->payload_length))
		return ACCEL_SHRED_VALID;
	return ACCEL_SHRED_CUT_OFF;
}

/* That covers nonces, and legacy shreds as a blockstore cuts them, in an early slot too. */
TEST_F(shreds, every_length_of_a_data_shred)
{
	for (int era = 0; era < ERAS; era++) {
		struct shredder shredder = start_slot(&self->leader, era_slots[era]);
		uint8_t packet[ACCEL_SHRED_MAX_PACKET + 8];
		struct accel_shred shred;

		shredder.format.layout = MAX(shredder.format.layout, ACCEL_SHRED_LEGACY);
		traffic_add_batch(&self->traffic, &shredder, "payload", 7, true);
		shred = traffic_shred(&self->traffic, 0);
		memset(packet, 0x77, sizeof(packet));
		memcpy(packet, traffic_bytes(&self->traffic, 0), shred.length);
		traffic_free(&self->traffic);
		for (size_t length = 0; length <= sizeof(packet); length++)
			traffic_add(&self->traffic, packet, length);
		ASSERT_GT(verify(self), 0);
		for (size_t length = 0; length <= sizeof(packet); length++)
			ASSERT_EQ(expected_at(&shred, length), statuses[length]);
		traffic_free(&self->traffic);
	}
}

TEST_F(shreds, random_packets_are_not_shreds)
{
	struct accel_shred shred = { .size = sizeof(shred) };
	uint8_t packet[ACCEL_SHRED_MAX_PACKET] = { 0 };

	for (int i = 0; i < 200000; i++) {
		random_bytes(packet + 64, 32);
		ASSERT_EQ(-EBADMSG, accel_shred_parse(packet, sizeof(packet), &shred));
		ASSERT_EQ(ACCEL_SHRED_NOT_A_SHRED, shred.status);
	}
}

TEST_F(shreds, a_large_call_on_each_back_end)
{
	const size_t count = SANITIZED ? 1000 : MOST;
	size_t originals;

	for (int era = 0; era < ERAS; era++)
		add_slot(self, era_slots[era], era < 3 ? 10 : 50000);
	for (originals = self->traffic.count; self->traffic.count < count;) {
		const struct accel_shred_packet packet =
			self->traffic.packets[random_below(originals)];

		traffic_add(&self->traffic, packet.bytes, packet.length);
	}
	for (size_t i = 0; i < count; i += 100)
		traffic_bytes(&self->traffic, i)[500] ^= 1;
	for (int i = 0; i < ENGINES; i++) {
		const struct accel_shreds_job job = job_for(self);
		struct accel_shred_verifier *verifier;
		struct accel_ctx *ctx;

		if (why_not_runnable(engines[i]))
			continue;
		OPEN_CONTEXT(&ctx, .backend = engines[i]);
		ASSERT_EQ(0, accel_shred_verifier_create(ctx, &verifier));
		EXPECT_EQ(count / 100, accel_verify_shreds(verifier, &job));
		for (size_t j = 0; j < count; j++)
			ASSERT_EQ(j % 100 != 0, verdicts[j]);
		EXPECT_EQ(0, counter(ctx, "fallbacks"));
		accel_shred_verifier_destroy(verifier);
		accel_ctx_destroy(ctx);
	}
}

TEST_F(shreds, bad_arguments)
{
	struct accel_shred shred = { .size = sizeof(size_t) };
	struct accel_shreds_job job;

	silence_log();
	EXPECT_EQ(0, verify(self));
	add_slot(self, era_slots[ERAS - 1], 10);
	EXPECT_EQ(-EINVAL, accel_shred_parse("", 0, &shred));
	EXPECT_EQ(-EINVAL, accel_verify_shreds(self->verifier, NULL));
	job = job_for(self);
	job.size -= 8;
	EXPECT_EQ(-EINVAL, accel_verify_shreds(self->verifier, &job));
	job = job_for(self);
	job.leaders = self->leader.key;
	EXPECT_EQ(-EINVAL, accel_verify_shreds(self->verifier, &job));
	job = job_for(self);
	job.count = ACCEL_MAX_ITEMS + 1UL;
	EXPECT_EQ(-E2BIG, accel_verify_shreds(self->verifier, &job));
	job = job_for(self);
	job.policy = 99;
	verdicts[0] = 1;
	EXPECT_EQ(-EINVAL, accel_verify_shreds(self->verifier, &job));
	EXPECT_EQ(0, verdicts[0]);
	EXPECT_EQ(0, verify(self));
}

TEST_HARNESS_MAIN
