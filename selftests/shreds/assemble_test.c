// SPDX-License-Identifier: GPL-2.0-only
/* accel_assemble_shreds(), on what honest and dishonest leaders send. */
#include <pthread.h>

#include "selftests/shreds/fixture.h"

#define LATEST (era_slots[ERAS - 1])
#define FULL_SET (32 * 963) /* bytes of payload, when chained */
#define BATCHES 4

#define EXPECT_ONLY(expected, findings)                                 \
	do {                                                            \
		ASSERT_EQ(1, findings);                                 \
		EXPECT_EQ(ACCEL_SHRED_##expected, first_finding(self)); \
	} while (0)

static uint8_t payload[4 * FULL_SET];

/* This thread's allocation that is to fail, counted from 1. */
static __thread unsigned int failing;

#define MAY_FAIL(name, parameters, arguments)                                  \
	void *__real_##name parameters;                                        \
	void *__wrap_##name parameters                                         \
	{                                                                      \
		return failing && !--failing ? NULL : __real_##name arguments; \
	}

MAY_FAIL(malloc, (size_t size), (size))
MAY_FAIL(calloc, (size_t count, size_t size), (count, size))
MAY_FAIL(realloc, (void *old, size_t size), (old, size))

static uint32_t first_finding(FIXTURE_DATA(shreds) * self)
{
	return self->slot->findings[0].status;
}

static void add_batch(FIXTURE_DATA(shreds) * self, struct shredder *shredder, size_t length,
		      bool ends_slot)
{
	random_bytes(payload, length);
	traffic_add_batch(&self->traffic, shredder, payload, length, ends_slot);
}

/* Adds a set that lacks as many shreds as it can, or fewer; and repeats some of the rest. */
static void add_lossy_set(struct traffic *traffic, const struct made_set *set)
{
	const unsigned int spare = set->count - set->data_count;
	struct traffic all = { .count = 0 };

	traffic_add_set(&all, set);
	traffic_shuffle(&all);
	for (size_t i = random_below(2) ? spare : random_below(spare); i < all.count; i++)
		for (int copies = 1 + !random_below(4); copies; copies--)
			traffic_add(traffic, all.packets[i].bytes, all.packets[i].length);
	traffic_free(&all);
}

TEST_F(shreds, any_order_repeats_and_losses_give_the_batches)
{
	static struct made_set set;

	for (int round = 0; round < (SANITIZED ? 2 : 10) * ERAS; round++) {
		struct shredder shredder = start_slot(&self->leader, era_slots[round % ERAS]);
		const uint8_t *key = round / ERAS % 2 ? NULL : self->leader.key;
		size_t lengths[BATCHES], at = 0;

		random_bytes(payload, sizeof(payload));
		for (int i = 0; i < BATCHES; at += lengths[i++]) {
			struct unshredded batch = { .bytes = payload + at,
						    .ends_slot = i == BATCHES - 1 };

			batch.length = lengths[i] = 1 + random_below(i == 1 ? 2 * FULL_SET : 9000);
			while (!batch.done) {
				draft_set(&shredder, &batch, &set);
				sign_set(&shredder, &set);
				add_lossy_set(&self->traffic, &set);
			}
		}
		traffic_add(&self->traffic, payload, 1228);
		traffic_shuffle(&self->traffic);
		ASSERT_EQ(0, assemble(self, shredder.slot, key));
		ASSERT_EQ(BATCHES, self->slot->batch_count);
		EXPECT_EQ(shredder.parent, self->slot->parent);
		EXPECT_TRUE(self->slot->has_end);
		at = 0;
		for (int i = 0; i < BATCHES; at += lengths[i++]) {
			const struct accel_shred_batch *batch = &self->slot->batches[i];

			ASSERT_EQ(round % ERAS ? lengths[i] : roundup(lengths[i], 1057),
				  batch->length);
			ASSERT_EQ(0, memcmp(payload + at, batch->bytes, lengths[i]));
			ASSERT_FALSE(batch->follows_gap);
		}
		traffic_free(&self->traffic);
	}
}

TEST_F(shreds, a_forged_shred_is_named_and_not_used)
{
	for (int era = 0; era < ERAS; era++) {
		struct shredder shredder = start_slot(&self->leader, era_slots[era]);

		add_batch(self, &shredder, 5000, true);
		traffic_bytes(&self->traffic, 2)[100] ^= 1;
		EXPECT_ONLY(BAD_SIGNATURE, assemble(self, shredder.slot, self->leader.key));
		EXPECT_EQ(2, self->slot->findings[0].packet);
		EXPECT_EQ(1, self->slot->sets[0].data_recovered);
		EXPECT_EQ(0, memcmp(payload, self->slot->batches[0].bytes, 5000));
		if (shredder.format.layout >= ACCEL_SHRED_MERKLE)
			EXPECT_ONLY(DISAGREEMENT, assemble(self, shredder.slot, NULL));
		traffic_free(&self->traffic);
	}
}

TEST_F(shreds, two_signed_versions_are_reported)
{
	for (int era = 0; era < ERAS; era++) {
		struct shredder shredder = start_slot(&self->leader, era_slots[era]), other;
		size_t honest;

		add_batch(self, &shredder, 100, false);
		other = shredder;
		add_batch(self, &shredder, 100, true);
		honest = self->traffic.count;
		add_batch(self, &other, 100, true);
		while (self->traffic.count > honest + 1)
			traffic_remove(&self->traffic, honest + 1);
		EXPECT_ONLY(TWO_VERSIONS, assemble(self, shredder.slot, self->leader.key));
		EXPECT_EQ(honest, MAX(self->slot->findings[0].packet,
				      self->slot->findings[0].other_packet));
		EXPECT_ONLY(DISAGREEMENT, assemble(self, shredder.slot, NULL));
		traffic_free(&self->traffic);
	}
}

TEST_F(shreds, sets_that_overlap_are_two_versions)
{
	struct shredder shredder = start_slot(&self->leader, LATEST), other;

	add_batch(self, &shredder, 100, true);
	other = shredder;
	other.next_data = 31;
	add_batch(self, &other, 100, true);
	EXPECT_ONLY(TWO_VERSIONS, assemble(self, LATEST, self->leader.key));
}

TEST_F(shreds, a_broken_chain)
{
	struct shredder shredder = start_slot(&self->leader, LATEST);

	add_batch(self, &shredder, 100, false);
	shredder.root[31] ^= 1;
	add_batch(self, &shredder, 100, true);
	EXPECT_ONLY(BROKEN_CHAIN, assemble(self, LATEST, self->leader.key));
}

TEST_F(shreds, a_second_parent)
{
	struct shredder shredder = start_slot(&self->leader, LATEST);

	add_batch(self, &shredder, 100, false);
	shredder.parent--;
	add_batch(self, &shredder, 100, true);
	EXPECT_ONLY(INCONSISTENT_SLOT, assemble(self, LATEST, self->leader.key));
}

TEST_F(shreds, data_past_the_end)
{
	struct shredder shredder = start_slot(&self->leader, LATEST);

	add_batch(self, &shredder, 100, true);
	add_batch(self, &shredder, 100, true);
	EXPECT_ONLY(PAST_END, assemble(self, LATEST, self->leader.key));
	EXPECT_EQ(1, self->slot->batch_count);
}

/* A slot of one set, in whose last code shred the leader changes a byte before signing. */
static unsigned int add_spoiled_set(FIXTURE_DATA(shreds) * self, uint64_t slot, size_t at)
{
	struct unshredded batch = { .bytes = payload, .length = 5000, .ends_slot = true };
	struct shredder shredder = start_slot(&self->leader, slot);
	static struct made_set set;

	draft_set(&shredder, &batch, &set);
	set.shreds[set.count - 1][at] ^= 1;
	sign_set(&shredder, &set);
	traffic_add_set(&self->traffic, &set);
	return set.count - set.data_count;
}

TEST_F(shreds, signed_code_that_encodes_other_data)
{
	for (int era = 0; era < ERAS; era++) {
		for (unsigned int lost = add_spoiled_set(self, era_slots[era], 300); lost; lost--)
			traffic_remove(&self->traffic, 0);
		ASSERT_GE(assemble(self, era_slots[era], self->leader.key), 2);
		EXPECT_EQ(ACCEL_SHRED_BAD_RECOVERY, first_finding(self));
		EXPECT_EQ(0, self->slot->batch_count);
		traffic_free(&self->traffic);
	}
}

TEST_F(shreds, code_shreds_that_disagree_on_the_set)
{
	add_spoiled_set(self, LATEST, 85);
	EXPECT_ONLY(INCONSISTENT_SET, assemble(self, LATEST, self->leader.key));
}

/* A batch of one tick, padded to @length. */
static void add_tick(FIXTURE_DATA(shreds) * self, struct shredder *shredder, size_t length,
		     bool ends_slot)
{
	memset(payload, 0, length);
	payload[0] = payload[8] = payload[16] = 1;
	traffic_add_batch(&self->traffic, shredder, payload, length, ends_slot);
}

static void remove_set(struct traffic *traffic, size_t number)
{
	for (int i = 0; i < SET_SHREDS; i++)
		traffic_remove(traffic, number * SET_SHREDS);
}

TEST_F(shreds, gaps_are_named_and_only_whole_batches_kept)
{
	struct shredder shredder = start_slot(&self->leader, LATEST);
	const struct accel_shred_batch *batches;

	add_tick(self, &shredder, 56, false); /* lost */
	add_tick(self, &shredder, 56, false);
	add_tick(self, &shredder, 2 * FULL_SET, false); /* its first set is lost */
	add_tick(self, &shredder, 56, false);
	add_tick(self, &shredder, 56, true); /* lost */
	remove_set(&self->traffic, 5);
	remove_set(&self->traffic, 2);
	remove_set(&self->traffic, 0);
	ASSERT_EQ(3, assemble(self, LATEST, self->leader.key));
	EXPECT_EQ(ACCEL_SHRED_MISSING, first_finding(self));
	EXPECT_EQ(31, self->slot->findings[0].last_index);
	EXPECT_EQ(64, self->slot->findings[1].first_index);
	EXPECT_EQ(95, self->slot->findings[1].last_index);
	EXPECT_EQ(160, self->slot->findings[2].first_index);
	EXPECT_EQ(ACCEL_SHRED_UNKNOWN_END, self->slot->findings[2].last_index);
	ASSERT_EQ(2, self->slot->batch_count);
	batches = self->slot->batches;
	EXPECT_TRUE(batches[0].follows_gap && batches[1].follows_gap);
	EXPECT_EQ(32, batches[0].first_index);
	EXPECT_EQ(128, batches[1].first_index);
	EXPECT_FALSE(self->slot->has_end);
	EXPECT_EQ(ACCEL_BLOCK_ID_NONE, self->slot->id.kind);
	EXPECT_EQ(ACCEL_BLOCK_ID_NONE, self->slot->parent_id.kind);
}

TEST_F(shreds, other_slots_are_passed_over)
{
	struct shredder shredder = start_slot(&self->leader, LATEST);

	EXPECT_ONLY(MISSING, assemble(self, LATEST, self->leader.key));
	add_batch(self, &shredder, 100, true);
	EXPECT_ONLY(MISSING, assemble(self, LATEST + 1, self->leader.key));
	shredder = start_slot(&self->leader, LATEST + 1);
	add_batch(self, &shredder, 100, true);
	EXPECT_EQ(0, assemble(self, LATEST, self->leader.key));
}

TEST_F(shreds, a_slot_names_its_parents_last_root)
{
	enum accel_shred_status status;
	struct shredder parent = start_slot(&self->leader, LATEST);
	struct shredder child = start_slot(&self->leader, LATEST + 1);
	struct accel_block_id id;

	add_batch(self, &parent, 2 * FULL_SET, true);
	memcpy(child.root, parent.root, sizeof(child.root));
	add_batch(self, &child, 100, true);
	ASSERT_EQ(0, assemble(self, LATEST, self->leader.key));
	id = self->slot->id;
	ASSERT_EQ(0, assemble(self, LATEST + 1, self->leader.key));
	EXPECT_TRUE(accel_block_id_matches(&self->slot->parent_id, &id, NULL));
	id.hash[0] ^= 1;
	EXPECT_FALSE(accel_block_id_matches(&self->slot->parent_id, &id, &status));
	EXPECT_EQ(ACCEL_SHRED_WRONG_PARENT, status);
	id.slot--;
	EXPECT_FALSE(accel_block_id_matches(&self->slot->parent_id, &id, &status));
	EXPECT_EQ(ACCEL_SHRED_UNCHECKED, status);
}

/* Sets of two eras, a gap and a forged shred, so that every allocation is reached. */
static void add_hard_slot(FIXTURE_DATA(shreds) * self)
{
	struct shredder shredder = start_slot(&self->leader, era_slots[2]);

	shredder.next_data = 10;
	add_tick(self, &shredder, 2000, false);
	self->traffic.packets[1].length = 1139;
	shredder.format = mainnet_shred_format(LATEST);
	add_tick(self, &shredder, 2 * FULL_SET, true);
	traffic_bytes(&self->traffic, 0)[100] ^= 1;
	traffic_remove(&self->traffic, 25);
}

TEST_F(shreds, no_memory_is_an_error_at_each_allocation)
{
	unsigned int nth = 0;
	int result;

	add_hard_slot(self);
	do {
		accel_shred_verifier_destroy(self->verifier);
		ASSERT_EQ(0, accel_shred_verifier_create(self->ctx, &self->verifier));
		failing = ++nth;
		result = assemble(self, era_slots[2], self->leader.key);
		ASSERT_TRUE(result == -ENOMEM ? !self->slot && !failing :
						result == 2 && self->slot->batch_count == 2);
	} while (!failing);
	failing = 0;
	EXPECT_GT(nth, 15);
}

static void *assemble_hard_slot(void *arg)
{
	FIXTURE_DATA(shreds) *self = arg;

	return assemble(self, era_slots[2], self->leader.key) == 2 ? self : NULL;
}

TEST_F(shreds, a_small_stack_is_enough)
{
	pthread_attr_t attr;
	pthread_t thread;
	void *result;

	if (SANITIZED)
		SKIP(return, "sanitizers enlarge the frames");
	add_hard_slot(self);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 64 << 10);
	ASSERT_EQ(0, pthread_create(&thread, &attr, assemble_hard_slot, self));
	pthread_join(thread, &result);
	EXPECT_NE(NULL, result);
}

TEST_HARNESS_MAIN
