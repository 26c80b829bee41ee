// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "kselftest_harness.h"
#include "lib/solana/transaction.h"
#include "selftests/solana/builder.h"

#define ROUNDS 2000

static enum accel_fault fault_of(const uint8_t *bytes, size_t length)
{
	uint8_t *copy = exact_copy(bytes, length);
	struct accel_tx tx;
	int err = accel_tx_parse(copy, length, &tx);

	free(copy);
	if (err != (tx.fault ? -EBADMSG : 0))
		abort();
	return tx.fault;
}

TEST(finds_each_signature_with_its_key_and_message)
{
	for (int round = 0; round < ROUNDS; round++) {
		struct accel_sig sigs[ACCEL_TX_MAX_SIGNATURES];
		struct recipe recipe = valid_recipe();
		struct wire wire = { .length = 0 };
		struct accel_tx tx;

		build(&wire, &recipe);
		ASSERT_EQ(0, accel_tx_parse(wire.bytes, wire.length, &tx));
		ASSERT_EQ(recipe.version, tx.version);
		ASSERT_EQ(recipe.signers, accel_tx_sigs(&tx, sigs));
		for (size_t i = 0; i < recipe.signers; i++) {
			ASSERT_EQ(wire.keys_at + 32 * i, sigs[i].key - wire.bytes);
			ASSERT_EQ(wire.signatures_at + 64 * i, sigs[i].signature - wire.bytes);
			ASSERT_EQ(wire.message_at, sigs[i].message - wire.bytes);
			ASSERT_EQ(wire.message_length, sigs[i].message_length);
		}
	}
}

TEST(only_the_exact_length_passes)
{
	for (int round = 0; round < 50; round++) {
		struct recipe recipe = valid_recipe();
		struct wire wire = { .length = 0 };

		build(&wire, &recipe);
		for (size_t length = 0; length < wire.length; length++)
			ASSERT_EQ(length == wire.message_length && !wire.message_at ?
					  ACCEL_FAULT_BARE_MESSAGE :
					  ACCEL_FAULT_CUT_OFF,
				  fault_of(wire.bytes, length));
		ASSERT_EQ(ACCEL_FAULT_BARE_MESSAGE,
			  fault_of(wire.bytes + wire.message_at, wire.message_length));
		ASSERT_EQ(ACCEL_FAULT_TRAILING_BYTES, fault_of(wire.bytes, wire.length + 1));
		ASSERT_EQ(ACCEL_FAULT_TRAILING_BYTES, fault_of(wire.bytes, sizeof(wire.bytes)));
	}
}

#define SIGNED_BY(count) .signatures = (count), .signers = (count)
#define LEGACY .version = ACCEL_TX_LEGACY
#define V0 .version = ACCEL_TX_V0
#define V1 .version = ACCEL_TX_V1
#define TWO_KEYS SIGNED_BY(1), .keys = 2
#define ONE_CALL TWO_KEYS, .instructions = 1, .program = 1

/* Each rule from both sides: the last case that keeps it, and the first that does not. */
static const struct {
	enum accel_fault fault;
	struct recipe recipe;
} rules[] = {
	{ ACCEL_FAULT_UNSIGNED, { LEGACY, .keys = 1 } },
	{ ACCEL_FAULT_UNSIGNED, { V1, .keys = 1 } },
	{ ACCEL_FAULT_NONE, { LEGACY, SIGNED_BY(12), .keys = 12 } },
	{ ACCEL_FAULT_TOO_MANY_SIGNATURES, { LEGACY, SIGNED_BY(13), .keys = 13 } },
	{ ACCEL_FAULT_NONE, { V1, SIGNED_BY(12), .keys = 12 } },
	{ ACCEL_FAULT_TOO_MANY_SIGNATURES, { V1, SIGNED_BY(13), .keys = 13 } },
	{ ACCEL_FAULT_SIGNER_COUNT, { LEGACY, .signatures = 1, .signers = 2, .keys = 2 } },
	{ ACCEL_FAULT_SIGNER_COUNT, { V0, .signatures = 2, .signers = 1, .keys = 2 } },
	{ ACCEL_FAULT_NONE, { LEGACY, .signatures = 2, .signers = 1, .keys = 2 } },
	{ ACCEL_FAULT_SIGNER_COUNT, { LEGACY, .signatures = 3, .signers = 1, .keys = 2 } },
	{ ACCEL_FAULT_READONLY_PAYER, { LEGACY, TWO_KEYS, .readonly_signers = 1 } },
	{ ACCEL_FAULT_READONLY_PAYER, { V1, TWO_KEYS, .readonly_signers = 1 } },
	{ ACCEL_FAULT_TOO_FEW_KEYS, { LEGACY, SIGNED_BY(2), .keys = 1 } },
	{ ACCEL_FAULT_NONE, { V1, TWO_KEYS, .readonly_others = 1 } },
	{ ACCEL_FAULT_TOO_FEW_KEYS, { V1, TWO_KEYS, .readonly_others = 2 } },
	{ ACCEL_FAULT_NONE, { LEGACY, ONE_CALL, .data = 1232 - 171 } },
	{ ACCEL_FAULT_TOO_LARGE_V0, { LEGACY, ONE_CALL, .data = 1233 - 171 } },
	{ ACCEL_FAULT_NONE, { V0, ONE_CALL, .data = 1232 - 173 } },
	{ ACCEL_FAULT_TOO_LARGE_V0, { V0, ONE_CALL, .data = 1233 - 173 } },
	{ ACCEL_FAULT_NONE, { V1, ONE_CALL, .data = 4096 - 175 } },
	{ ACCEL_FAULT_TOO_LARGE, { V1, ONE_CALL, .data = 4097 - 175 } },
	{ ACCEL_FAULT_PROGRAM_INDEX, { LEGACY, TWO_KEYS, .instructions = 1, .program = 0 } },
	{ ACCEL_FAULT_PROGRAM_INDEX, { V1, TWO_KEYS, .instructions = 1, .program = 2 } },
	{ ACCEL_FAULT_PROGRAM_INDEX,
	  { V0, TWO_KEYS, .instructions = 1, .program = 2, .lookups = 1, .readonly = 1 } },
	{ ACCEL_FAULT_ACCOUNT_INDEX, { LEGACY, ONE_CALL, .account = 2 } },
	{ ACCEL_FAULT_ACCOUNT_INDEX, { V1, ONE_CALL, .account = 2 } },
	{ ACCEL_FAULT_NONE, { V0, ONE_CALL, .account = 2, .lookups = 1, .writable = 1 } },
	{ ACCEL_FAULT_ACCOUNT_INDEX, { V0, ONE_CALL, .account = 3, .lookups = 1, .writable = 1 } },
	{ ACCEL_FAULT_EMPTY_LOOKUP, { V0, TWO_KEYS, .lookups = 1 } },
	{ ACCEL_FAULT_NONE, { V0, TWO_KEYS, .lookups = 1, .writable = 254 } },
	{ ACCEL_FAULT_TOO_MANY_ACCOUNTS, { V0, TWO_KEYS, .lookups = 1, .writable = 255 } },
	{ ACCEL_FAULT_NONE, { V1, SIGNED_BY(1), .keys = 120 } },
	{ ACCEL_FAULT_NONE, { LEGACY, TWO_KEYS, .instructions = 200, .program = 1 } },
	{ ACCEL_FAULT_NONE, { V1, TWO_KEYS, .instructions = 255, .program = 1 } },
	{ ACCEL_FAULT_CONFIG_MASK, { V1, TWO_KEYS, .mask = 1 } },
	{ ACCEL_FAULT_CONFIG_MASK, { V1, TWO_KEYS, .mask = 2 } },
	{ ACCEL_FAULT_UNKNOWN_CONFIG, { V1, TWO_KEYS, .mask = 32 } },
	{ ACCEL_FAULT_UNKNOWN_CONFIG, { V1, TWO_KEYS, .mask = 1U << 31 } },
	{ ACCEL_FAULT_NONE, { V1, TWO_KEYS, .mask = 31, .heap = 512 * 1024 } },
};

TEST(each_rule_has_its_own_fault)
{
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		struct wire wire = { .length = 0 };

		build(&wire, &rules[i].recipe);
		EXPECT_EQ(rules[i].fault, fault_of(wire.bytes, wire.length))
		TH_LOG("rule %zu", i);
	}
}

TEST(the_shape_shows_what_depends_on_the_slot)
{
	static const struct {
		uint32_t faults;
		struct recipe recipe;
	} shapes[] = {
		{ 1 << ACCEL_FAULT_HEAP_SIZE, { V1, ONE_CALL, .mask = 31, .heap = 31 * 1024 } },
		{ 0, { V1, ONE_CALL, .mask = 31, .heap = 32 * 1024 } },
		{ 1 << ACCEL_FAULT_HEAP_SIZE, { V1, ONE_CALL, .mask = 16, .heap = 32 * 1024 + 1 } },
		{ 0, { V1, ONE_CALL, .mask = 16, .heap = 256 * 1024 } },
		{ 1 << ACCEL_FAULT_HEAP_SIZE, { V1, ONE_CALL, .mask = 16, .heap = 257 * 1024 } },
		{ 1 << ACCEL_FAULT_SIGNER_COUNT,
		  { LEGACY, .signatures = 2, .signers = 1, .keys = 2, .instructions = 70,
		    .program = 1 } },
		{ 1 << ACCEL_FAULT_READONLY_PAYER | 1 << ACCEL_FAULT_ACCOUNT_INDEX,
		  { V0, ONE_CALL, .readonly_signers = 1, .account = 2 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		struct wire wire = { .length = 0 };
		struct tx_shape shape;
		struct accel_tx tx;

		build(&wire, &shapes[i].recipe);
		ASSERT_EQ(wire.length,
			  transaction_scan_shape(wire.bytes, wire.length, &tx, &shape));
		EXPECT_EQ(shapes[i].faults, shape.faults);
		EXPECT_EQ(shapes[i].recipe.instructions, shape.instruction_count);
		EXPECT_EQ(1, shape.signers);
		EXPECT_EQ(2, shape.key_count);
		EXPECT_EQ(1, shape.max_instruction_accounts);
	}
}

TEST(compact_lengths_must_be_canonical)
{
	static const struct {
		enum accel_fault fault;
		uint32_t bytes;
		size_t width;
	} counts[] = {
		{ ACCEL_FAULT_NONE, 0x00, 1 },		 { ACCEL_FAULT_BAD_LENGTH, 0x0080, 2 },
		{ ACCEL_FAULT_BAD_LENGTH, 0x008080, 3 }, { ACCEL_FAULT_BAD_LENGTH, 0x808080, 4 },
		{ ACCEL_FAULT_BAD_LENGTH, 0x048080, 3 }, { ACCEL_FAULT_CUT_OFF, 0x03ffff, 3 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		struct wire wire = { .length = 0 };

		/* The last byte counts the instructions. */
		build(&wire, &(struct recipe){ LEGACY, TWO_KEYS });
		wire.length--;
		put(&wire, counts[i].bytes, counts[i].width);
		EXPECT_EQ(counts[i].fault, fault_of(wire.bytes, wire.length))
		TH_LOG("count %zu", i);
	}
}

TEST(a_version_counts_only_in_its_own_place)
{
	for (int version = ACCEL_TX_V0; version <= ACCEL_TX_V1; version++) {
		struct wire wire = { .length = 0 };

		build(&wire, &(struct recipe){ .version = version, TWO_KEYS });
		for (int other = 1; other < 128; other++) {
			wire.bytes[wire.message_at] ^= other;
			ASSERT_EQ(ACCEL_FAULT_UNKNOWN_VERSION, fault_of(wire.bytes, wire.length));
			wire.bytes[wire.message_at] ^= other;
		}
	}
}

TEST(v1_keys_must_differ)
{
	struct wire wire = { .length = 0 };

	build(&wire, &(struct recipe){ V1, SIGNED_BY(1), .keys = 64 });
	memcpy(wire.bytes + wire.keys_at + 63 * 32, wire.bytes + wire.keys_at, 32);
	ASSERT_EQ(ACCEL_FAULT_DUPLICATE_KEY, fault_of(wire.bytes, wire.length));
}

/* Whatever passes must have every byte in a signature, in the message, or in the count. */
TEST(damage_never_leaves_a_byte_unsigned)
{
	int passed = 0, refused = 0;

	for (int round = 0; round < 10 * ROUNDS; round++) {
		struct accel_sig sigs[ACCEL_TX_MAX_SIGNATURES];
		struct recipe recipe = valid_recipe();
		struct wire wire = { .length = 0 };
		struct accel_tx tx;
		uint8_t *copy;

		build(&wire, &recipe);
		for (int hits = pick(1, 8); hits; hits--)
			wire.bytes[pick(0, wire.length - 1)] = random() >> pick(0, 31);
		copy = exact_copy(wire.bytes, wire.length);
		if (accel_tx_parse(copy, wire.length, &tx)) {
			EXPECT_EQ(-EBADMSG, accel_tx_sigs(&tx, sigs));
			refused++;
		} else {
			EXPECT_EQ(wire.length, (tx.version != ACCEL_TX_V1) + tx.message_length +
						       64 * tx.signature_count);
			EXPECT_LE(tx.keys + 32 * tx.signature_count,
				  tx.message + tx.message_length);
			passed++;
		}
		free(copy);
	}
	ASSERT_GT(passed, ROUNDS);
	ASSERT_GT(refused, ROUNDS / 2);
}

TEST(fault_texts_differ)
{
	for (int i = 0; i <= ACCEL_FAULT_BAD_MARKER + 1; i++)
		for (int j = 0; j < i; j++)
			ASSERT_STRNE(accel_fault_text(i), accel_fault_text(j));
}

TEST(null_arguments)
{
	struct accel_tx tx;

	ASSERT_EQ(-EINVAL, accel_tx_parse(NULL, 1, &tx));
	ASSERT_EQ(-EINVAL, accel_tx_parse("", 1, NULL));
	ASSERT_EQ(-EINVAL, accel_tx_sigs(NULL, NULL));
}

TEST_HARNESS_MAIN
