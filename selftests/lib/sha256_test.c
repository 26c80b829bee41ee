// SPDX-License-Identifier: GPL-2.0-only
/* SHA-256 of many messages, against libsodium, on each kernel. */
#include <sodium.h>

#include "lib/engine/cpu/sha256.h"
#include "lib/engine/engine.h"
#include "selftests/lib/backends.h"

#define MOST 70

static bool right_for_random_messages(const struct cpu *cpu, size_t prefix_length, size_t count)
{
	uint8_t prefix[SHA256_BLOCK_SIZE], digests[MOST][32], expected[MOST][32], bytes[700];
	struct sha256_message messages[MOST] = { 0 };

	random_bytes(prefix, sizeof(prefix));
	for (size_t i = 0; i < count; i++) {
		const size_t length = random_below(random_below(4) ? 200 : sizeof(bytes));
		crypto_hash_sha256_state state;

		random_bytes(bytes, length);
		messages[i] =
			(struct sha256_message){ duplicate(bytes, length), length, digests[i] };
		crypto_hash_sha256_init(&state);
		crypto_hash_sha256_update(&state, prefix, prefix_length);
		crypto_hash_sha256_update(&state, bytes, length);
		crypto_hash_sha256_final(&state, expected[i]);
	}
	sha256_many(cpu, prefix, prefix_length, messages, count);
	for (size_t i = 0; i < count; i++)
		free((void *)messages[i].bytes);
	return !memcmp(digests, expected, count * 32);
}

TEST_F(on, any_prefix_lengths_and_count)
{
	/* Where SHA-NI is present, it would hide AVX2. */
	struct cpu without_sha_ni = { .hash = self->ctx->cpu.hash, .lone_hash = &hash_portable };

	for (size_t round = 0; round < 3 * SHA256_BLOCK_SIZE; round++) {
		ASSERT_TRUE(right_for_random_messages(&self->ctx->cpu, round / 3, round % MOST));
		ASSERT_TRUE(right_for_random_messages(&without_sha_ni, round / 3, round % MOST));
	}
}

TEST_F(on, the_public_call)
{
	static struct accel_message messages[2500];
	static uint8_t bytes[100000], digests[ARRAY_SIZE(messages)][32];
	uint8_t expected[32];

	random_bytes(bytes, sizeof(bytes));
	for (size_t i = 1; i < ARRAY_SIZE(messages); i++)
		messages[i] = (struct accel_message){ bytes + i, i % 1000 ? i % 300 : 90000 };
	ASSERT_EQ(0, accel_sha256(self->ctx, messages, ARRAY_SIZE(messages), digests[0]));
	for (size_t i = 0; i < ARRAY_SIZE(messages); i++) {
		crypto_hash_sha256(expected, bytes + i, messages[i].length);
		ASSERT_EQ(0, memcmp(expected, digests[i], sizeof(expected)));
	}
	EXPECT_EQ(0, accel_sha256(self->ctx, NULL, 0, NULL));
	messages[0].length = 1;
	EXPECT_EQ(-EINVAL, accel_sha256(self->ctx, messages, 1, digests[0]));
	messages[1].length = ACCEL_MAX_MESSAGE + 1;
	EXPECT_EQ(-E2BIG, accel_sha256(self->ctx, messages + 1, 1, digests[0]));
}

TEST_HARNESS_MAIN
