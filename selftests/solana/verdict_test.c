// SPDX-License-Identifier: GPL-2.0-only
/* accel_verify_transactions(), on transactions that libsodium signed and the test then damaged. */
#include <errno.h>
#include <pthread.h>
#include <sodium.h>
#include <sys/param.h>

#include "selftests/lib/backends.h"
#include "selftests/solana/builder.h"

#define MOST 600

/* Transactions back to back, with the right results. */
struct column {
	size_t count;
	int invalid;
	uint8_t data[MOST * (ACCEL_TX_MAX_SIZE + 1)];
	uint32_t offsets[MOST + 1];
	uint8_t reasons[MOST];
	struct accel_tx_detail details[MOST];
};

static struct column column;

static void sign_wire(struct wire *wire, size_t signers)
{
	uint8_t secrets[ACCEL_TX_MAX_SIGNATURES][crypto_sign_SECRETKEYBYTES];

	for (size_t i = 0; i < signers; i++) {
		uint8_t *key = wire->bytes + wire->keys_at + 32 * i, seed[32];

		crypto_sign_seed_keypair(key, secrets[i], memcpy(seed, key, sizeof(seed)));
	}
	for (size_t i = 0; i < signers; i++)
		crypto_sign_detached(wire->bytes + wire->signatures_at + 64 * i, NULL,
				     wire->bytes + wire->message_at, wire->message_length,
				     secrets[i]);
}

static void add(const uint8_t *bytes, size_t length, enum accel_reason reason,
		struct accel_tx_detail detail)
{
	const size_t i = column.count++;

	memcpy(column.data + column.offsets[i], bytes, length);
	column.offsets[i + 1] = column.offsets[i] + length;
	column.reasons[i] = reason;
	column.details[i] = detail;
	column.invalid += reason != ACCEL_VALID;
}

static void add_fault(const uint8_t *bytes, size_t length, enum accel_reason reason,
		      enum accel_fault fault)
{
	add(bytes, length, reason, (struct accel_tx_detail){ .fault = fault });
}

static void add_random(void)
{
	/* Ed25519SigVerify111111111111111111111111111 */
	static const char precompile[] =
		"037d46d67c93fbbe12f9428f838d40ff0570744927f48a64fcca704480000000";
	struct recipe recipe = valid_recipe();
	struct accel_tx_detail detail = { .signature_count = recipe.signers };
	const unsigned int signer = pick(0, recipe.signers - 1);
	enum accel_reason reason = ACCEL_VALID;
	struct wire wire = { .length = 0 };
	uint8_t *signature;

	build(&wire, &recipe);
	if (recipe.program >= recipe.signers && !pick(0, 3)) {
		sodium_hex2bin(wire.bytes + wire.keys_at + 32 * recipe.program, 32, precompile, 64,
			       NULL, NULL, NULL);
		detail.precompile_count = recipe.instructions;
	}
	sign_wire(&wire, recipe.signers);
	signature = wire.bytes + wire.signatures_at + 64 * signer;
	switch (pick(0, 11)) {
	case 0:
		return add_fault(wire.bytes, pick(0, 40), ACCEL_MALFORMED, ACCEL_FAULT_CUT_OFF);
	case 1:
		return add_fault(wire.bytes + wire.message_at, wire.message_length, ACCEL_MALFORMED,
				 ACCEL_FAULT_BARE_MESSAGE);
	case 2:
		wire.bytes[0] = 0x82;
		return add_fault(wire.bytes, wire.length, ACCEL_UNSUPPORTED,
				 ACCEL_FAULT_UNKNOWN_VERSION);
	case 3:
		signature[32] ^= 1;
		reason = ACCEL_SIGNATURE_MISMATCH;
		detail.failed = 1 << signer;
		break;
	case 4:
		signature[63] = 0xff;
		reason = ACCEL_SCALAR_TOO_LARGE;
		detail.failed = 1 << signer;
		break;
	case 5:
		wire.bytes[wire.signatures_at + 32] ^= 1;
		memset(signature, 0, 64);
		reason = ACCEL_NOT_SIGNED;
		detail.missing = 1 << signer;
		detail.failed = 1 | detail.missing;
		break;
	default:
		break;
	}
	add(wire.bytes, wire.length, reason, detail);
}

static void start_column(size_t count)
{
	column.count = column.invalid = 0;
	while (column.count < count)
		add_random();
}

static bool is_right(struct accel_ctx *ctx, struct accel_transactions_job job)
{
	struct accel_tx_detail details[MOST];
	uint8_t verdicts[MOST], reasons[MOST];

	job.size = sizeof(job);
	job.count = column.count;
	job.verdicts = verdicts;
	if (accel_verify_transactions(ctx, &job) != column.invalid)
		return false;
	for (size_t i = 0; i < column.count; i++)
		if (verdicts[i] != (column.reasons[i] == ACCEL_VALID))
			return false;
	job.verdicts = NULL;
	job.reasons = reasons;
	job.details = memset(details, 0xff, sizeof(details));
	return accel_verify_transactions(ctx, &job) == column.invalid &&
	       !memcmp(reasons, column.reasons, column.count) &&
	       !memcmp(details, column.details, column.count * sizeof(*details));
}

static struct accel_transactions_job by_offsets(void)
{
	return (struct accel_transactions_job){ .data = column.data,
						.data_length = column.offsets[column.count],
						.offsets32 = column.offsets };
}

/* On both sides of the size at which the parsing moves to the pool. */
TEST_F(on, every_verdict_reason_and_detail)
{
	static const size_t counts[] = { 0, 1, 9, 257 };

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		start_column(counts[i]);
		ASSERT_TRUE(is_right(self->ctx, by_offsets()));
	}
}

TEST(every_form_of_input)
{
	struct accel_tx_bytes pointers[MOST];
	struct accel_transactions_job job;
	uint64_t offsets[MOST + 1] = { 0 };
	struct accel_ctx *ctx;

	OPEN_CONTEXT(&ctx, .backend = "cpu");
	start_column(SANITIZED ? 260 : MOST);
	for (size_t i = 0; i < column.count; i++) {
		offsets[i + 1] = column.offsets[i + 1];
		pointers[i].length = offsets[i + 1] - offsets[i];
		pointers[i].data = exact_copy(column.data + offsets[i], pointers[i].length);
	}
	EXPECT_TRUE(is_right(ctx, (struct accel_transactions_job){ .transactions = pointers }));
	job = by_offsets();
	job.offsets32 = NULL;
	job.offsets64 = offsets;
	EXPECT_TRUE(is_right(ctx, job));
	for (size_t i = 0; i < column.count; i++)
		free((void *)pointers[i].data);
	accel_ctx_destroy(ctx);
}

static void *check_column(void *ctx)
{
	return is_right(ctx, by_offsets()) ? ctx : NULL;
}

TEST(fits_a_small_stack)
{
	struct accel_ctx *ctx;
	pthread_attr_t attr;
	pthread_t thread;
	void *result;

	if (SANITIZED)
		SKIP(return, "a sanitizer's frames are larger");
	OPEN_CONTEXT(&ctx, .backend = "cpu", .flags = ACCEL_CTX_NO_THREADS);
	start_column(MOST);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, MAX(64 << 10, PTHREAD_STACK_MIN));
	ASSERT_EQ(0, pthread_create(&thread, &attr, check_column, ctx));
	pthread_join(thread, &result);
	EXPECT_EQ(ctx, result);
	accel_ctx_destroy(ctx);
}

/* A buffer is pinned on its second use. */
TEST_F(on, from_a_buffer)
{
	struct accel_transactions_job job;
	struct accel_buf *buf;

	start_column(20);
	job = by_offsets();
	ASSERT_EQ(0, accel_buf_alloc(self->ctx, job.data_length, NULL, &buf));
	job.buf = buf;
	job.size = sizeof(job);
	job.count = column.count;
	EXPECT_EQ(column.count, accel_verify_transactions(self->ctx, &job));
	job.data = memcpy(accel_buf_data(buf), column.data, job.data_length);
	EXPECT_TRUE(is_right(self->ctx, job));
	accel_buf_free(buf);
}

TEST(what_a_later_gate_could_allow_is_unsupported)
{
	static const struct {
		enum accel_reason reason;
		enum accel_fault fault;
		struct recipe recipe;
	} cases[] = {
		{ ACCEL_UNSUPPORTED,
		  ACCEL_FAULT_UNKNOWN_CONFIG,
		  { ACCEL_TX_V1, 1, 1, .keys = 1, .mask = 32 } },
		{ ACCEL_UNSUPPORTED,
		  ACCEL_FAULT_TOO_MANY_SIGNATURES,
		  { ACCEL_TX_V1, 13, 13, .keys = 13 } },
		{ ACCEL_UNSUPPORTED, ACCEL_FAULT_TOO_LARGE, { ACCEL_TX_V1, 1, 1, .keys = 130 } },
		{ ACCEL_MALFORMED, ACCEL_FAULT_CUT_OFF, { ACCEL_TX_V1, 1, 13, .keys = 13 } },
		{ ACCEL_MALFORMED,
		  ACCEL_FAULT_TOO_MANY_SIGNATURES,
		  { ACCEL_TX_LEGACY, 13, 13, .keys = 13 } },
		{ ACCEL_MALFORMED, ACCEL_FAULT_TOO_LARGE, { ACCEL_TX_LEGACY, 1, 1, .keys = 130 } },
	};
	struct accel_ctx *ctx;

	OPEN_CONTEXT(&ctx, .backend = "cpu");
	start_column(0);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct wire wire = { .length = 0 };

		build(&wire, &cases[i].recipe);
		add_fault(wire.bytes, wire.length, cases[i].reason, cases[i].fault);
	}
	EXPECT_TRUE(is_right(ctx, by_offsets()));
	accel_ctx_destroy(ctx);
}

TEST(bad_offsets_spoil_only_their_own_items)
{
	struct accel_transactions_job job;
	struct accel_ctx *ctx;

	OPEN_CONTEXT(&ctx, .backend = "cpu");
	start_column(5);
	job = by_offsets();
	column.offsets[2] = (uint32_t)-1;
	for (size_t i = 1; i <= 2; i++) {
		column.invalid += column.reasons[i] == ACCEL_VALID;
		column.reasons[i] = ACCEL_OUT_OF_RANGE;
		column.details[i] = (struct accel_tx_detail){ 0 };
	}
	EXPECT_TRUE(is_right(ctx, job));
	accel_ctx_destroy(ctx);
}

TEST(bad_jobs_are_refused)
{
	static const uint32_t offsets[2];
	static const struct accel_tx_bytes one;
	const size_t size = sizeof(struct accel_transactions_job);
	const struct accel_transactions_job jobs[] = {
		{ .size = size - 1 },
		{ .size = size, .count = 1 },
		{ .size = size, .policy = 99 },
		{ .size = size, .reserved = 1 },
		{ .size = size, .count = 1, .transactions = &one, .offsets32 = offsets },
		{ .size = size, .count = 1, .offsets32 = offsets, .data_length = 1 },
	};
	struct accel_ctx *ctx;

	silence_log();
	OPEN_CONTEXT(&ctx, .backend = "cpu");
	EXPECT_EQ(-EINVAL, accel_verify_transactions(ctx, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
		EXPECT_EQ(-EINVAL, accel_verify_transactions(ctx, &jobs[i]));
	EXPECT_EQ(-E2BIG, accel_verify_transactions(ctx, &(struct accel_transactions_job){
								 .size = size,
								 .count = ACCEL_MAX_ITEMS + 1UL,
								 .transactions = &one }));
	accel_ctx_destroy(ctx);
}

TEST_HARNESS_MAIN
