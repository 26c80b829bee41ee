// SPDX-License-Identifier: GPL-2.0-only
/* Real shreds. The expected values are an independent verifier's, and come with the data. */
#include <gmp.h>
#include <sodium.h>

#include "selftests/shreds/fixture.h"
#include "selftests/support/data.h"

#define RESIGNED_LEADER "FT9QgTVo375TgDAQusTgpsfXqTosCJLfrBpoVdcbnhtS"

#define LOAD(split, name)                                        \
	do {                                                     \
		size_t length;                                   \
		AUTO_FREE char *file = read_data(name, &length); \
		if (!file)                                       \
			SKIP(return, NO_DATA);                   \
		split(self, file, length);                       \
	} while (0)

/* Until the next call. */
static const uint8_t *from_base58(const char *text)
{
	static const char digits[] = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
	static uint8_t bytes[ACCEL_HASH_SIZE];
	mpz_t number;

	mpz_init(number);
	for (; *text; text++) {
		mpz_mul_ui(number, number, 58);
		mpz_add_ui(number, number, strchr(digits, *text) - digits);
	}
	mpz_export(bytes, NULL, 1, sizeof(bytes), 1, 0, number);
	mpz_clear(number);
	return bytes;
}

static void split_ar(FIXTURE_DATA(shreds) * self, const char *file, size_t size)
{
	for (size_t at = 8, length; at < size; at += 60 + roundup(length, 2)) {
		length = strtoul(file + at + 48, NULL, 10);
		traffic_add(&self->traffic, file + at + 60, length);
	}
}

static void split_pcap(FIXTURE_DATA(shreds) * self, const char *file, size_t size)
{
	const size_t headers = 14 + 20 + 8;
	uint32_t length;

	for (size_t at = 24; at < size; at += 16 + length) {
		memcpy(&length, file + at + 8, sizeof(length));
		traffic_add(&self->traffic, file + at + 16 + headers, length - headers);
	}
}

static void split_keyed(FIXTURE_DATA(shreds) * self, const char *file, size_t size)
{
	memcpy(self->leader.key, file, ACCEL_KEY_SIZE);
	for (size_t at = ACCEL_KEY_SIZE; at < size; at += 1228)
		traffic_add(&self->traffic, file + at, 1228);
}

/* Until the next call. */
static const char *digest_of_batches(const struct accel_shred_slot *slot)
{
	static char hex[2 * ACCEL_HASH_SIZE + 1];
	uint8_t digest[ACCEL_HASH_SIZE];
	crypto_hash_sha256_state state;

	crypto_hash_sha256_init(&state);
	for (size_t i = 0; i < slot->batch_count; i++)
		crypto_hash_sha256_update(&state, slot->batches[i].bytes, slot->batches[i].length);
	crypto_hash_sha256_final(&state, digest);
	return sodium_bin2hex(hex, sizeof(hex), digest, sizeof(digest));
}

TEST_F(shreds, original_layout)
{
	LOAD(split_ar, "ledger/mainnet-slot1-shreds.ar");
	ASSERT_EQ(0,
		  assemble(self, 1, from_base58("CakcnaRDHka2gXyfbEd2d3xsvkJkqsLw2akB3zsN1D2S")));
	EXPECT_EQ(67, self->slot->batch_count);
	EXPECT_EQ(ACCEL_SHRED_ORIGINAL, self->slot->sets[0].layout);
}

TEST_F(shreds, legacy_with_as_many_lost_as_its_code_allows)
{
	unsigned int spare[1427] = { 0 };
	size_t size, at = 0, recovered = 0;
	AUTO_FREE char *entries = read_data("mainnet/slot102815960.entries.bin", &size);

	LOAD(split_keyed, "mainnet/slot102815960.shreds.bin");
	for (size_t i = 0; i < self->traffic.count; i++) {
		const struct accel_shred shred = traffic_shred(&self->traffic, i);

		if (shred.is_code) {
			spare[shred.set_index]++;
		} else if (spare[shred.set_index]) {
			spare[shred.set_index]--;
			traffic_remove(&self->traffic, i--);
		} else {
			self->traffic.packets[i].length = 88 + shred.payload_length;
		}
	}
	ASSERT_EQ(0, assemble(self, 102815960, self->leader.key));
	ASSERT_EQ(574, self->slot->batch_count);
	for (size_t i = 0; i < 574; at += self->slot->batches[i++].length)
		ASSERT_EQ(0, memcmp(entries + at, self->slot->batches[i].bytes,
				    self->slot->batches[i].length));
	EXPECT_EQ(size, at);
	for (size_t i = 0; i < self->slot->set_count; i++)
		recovered += self->slot->sets[i].data_recovered;
	EXPECT_EQ(620, recovered);
}

TEST_F(shreds, chained_testnet_slot)
{
	LOAD(split_pcap, "ledger/testnet-356797362.pcap");
	ASSERT_EQ(0, assemble(self, 356797362,
			      from_base58("E7mWcBBg9QM1S9aSmn7yBvTKB5UFbwq8PmeuGENw1b7G")));
	EXPECT_EQ(15, self->slot->batch_count);
	EXPECT_EQ(31, self->slot->set_count);
	EXPECT_EQ(31, counter(self->ctx, "verify_signatures"));
	EXPECT_EQ(0, memcmp(from_base58("ENuc8iY1VypPdSTZx6uJcQRa7vy84S2iCF1TDG8CbeTS"),
			    self->slot->id.hash, ACCEL_HASH_SIZE));
}

TEST_F(shreds, end_of_a_slot_with_losses_and_repeats)
{
	static const struct {
		unsigned int recovered, code_lost;
		const char *root;
	} sets[] = {
		{ 5, 1, "6g1SP1UERbkm3dbJGyGo2kjYkQeTEEuCethzGUDnyXyi" },
		{ 1, 2, "CNx4sJoJ5ZTwEh4gELWP69eeRCU6kkzStr6DXHQhWDBW" },
		{ 4, 5, "E4RJgu81ruzeZiRJ7oL8Q6vbA87mhC6UoMEwJTdtHRk5" },
		{ 3, 2, "8yB3uLjzsfjnSWeeG9mzVEbb6AU6Wdhjmiia3igUrDyp" },
		{ 2, 4, "5Q1H5sdVT5R2xmyBzb5WaodesF8847arbAy3KYGVKT4" },
	};

	LOAD(split_ar, "ledger/chained_resigned-" RESIGNED_LEADER ".ar");
	ASSERT_EQ(1, assemble(self, 385970984, from_base58(RESIGNED_LEADER)));
	EXPECT_EQ(ACCEL_SHRED_MISSING, self->slot->findings[0].status);
	EXPECT_EQ(319, self->slot->findings[0].last_index);
	EXPECT_EQ(307 - 291, self->slot->repeats);
	EXPECT_TRUE(self->slot->has_end);
	EXPECT_EQ(5, self->slot->batch_count);
	EXPECT_STREQ("194e04995560d5f731347d8c528bfba4043d26953f826c029a587d28e25c7d75",
		     digest_of_batches(self->slot));
	ASSERT_EQ(ARRAY_SIZE(sets), self->slot->set_count);
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		const struct accel_shred_set *set = &self->slot->sets[i];

		EXPECT_EQ(sets[i].recovered, set->data_recovered);
		EXPECT_EQ(32 - sets[i].code_lost, set->code_held);
		EXPECT_EQ(0, memcmp(from_base58(sets[i].root), set->root, ACCEL_HASH_SIZE));
	}
}

TEST_F(shreds, code_shreds_alone)
{
	const uint8_t *leader = from_base58("4rBaC4tZ4bd7fDGQpWpesBSmgqYmMzkASuZsZkbHCrBK");
	char whole[2 * ACCEL_HASH_SIZE + 1];

	LOAD(split_pcap, "ledger/demo-shreds.pcap");
	ASSERT_EQ(0, assemble(self, 0, leader));
	memcpy(whole, digest_of_batches(self->slot), sizeof(whole));
	for (size_t i = self->traffic.count; i--;)
		if (!traffic_shred(&self->traffic, i).is_code)
			traffic_remove(&self->traffic, i);
	ASSERT_EQ(256, self->traffic.count);
	ASSERT_EQ(0, assemble(self, 0, leader));
	EXPECT_EQ(237320, self->slot->batches[0].length);
	EXPECT_STREQ(whole, digest_of_batches(self->slot));
}

TEST_HARNESS_MAIN
