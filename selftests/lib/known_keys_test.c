// SPDX-License-Identifier: GPL-2.0-only
/* A frequent signer's signatures take other kernels, which must give the same verdicts. */
#include <sodium.h>

#include "selftests/lib/backends.h"
#include "selftests/support/craft.h"

struct signer {
	uint8_t secret[32];
	uint8_t key[32];
};

static struct signer make_signer(int torsion)
{
	struct signer signer;

	random_scalar(signer.secret);
	encode_multiple(signer.key, signer.secret, torsion);
	return signer;
}

static struct crafted sign_as(const struct signer *signer, int r_torsion)
{
	struct crafted crafted;
	uint8_t nonce[32];

	memcpy(crafted.key, signer->key, sizeof(crafted.key));
	random_scalar(nonce);
	encode_multiple(crafted.r, nonce, r_torsion);
	craft_sign(&crafted, signer->secret, nonce);
	return crafted;
}

/*
 * The CPU and each GPU learn keys apart, so a scheduler that mixes them may never use only tables.
 */
#define NEEDS_ONE_ENGINE()                                               \
	do {                                                             \
		if (!strcmp(variant->backend, "auto"))                   \
			SKIP(return, "it needs all runs on one engine"); \
	} while (0)

/* Runs the batch until one run has used a table for each signature. All runs must be right. */
static bool right_until_known(struct accel_ctx *ctx, const struct batch *batch,
			      enum accel_policy policy)
{
	uint64_t before;

	do {
		before = counter(ctx, "verify_known");
		if (!right_by_pointers(ctx, batch, policy))
			return false;
	} while (counter(ctx, "verify_known") - before < batch->count);
	return true;
}

static bool introduce(struct accel_ctx *ctx, const struct signer *signer)
{
	struct crafted crafted = sign_as(signer, 0);
	struct batch batch = { 0 };
	bool right;

	batch_add_crafted(&batch, &crafted);
	while (batch.count < 8)
		batch_add(&batch, batch.sigs, ACCEL_VALID);
	right = right_until_known(ctx, &batch, ACCEL_ZIP215);
	batch_free(&batch);
	return right;
}

static void add_odd_signatures(struct batch *batch, const struct signer *signer)
{
	static const uint8_t zero[32];
	const struct crafted honest = sign_as(signer, 0);
	struct crafted odd[7] = { honest, honest, honest, honest, honest, honest, honest };
	uint8_t nonce[32];

	sodium_add(odd[0].s, curve()->order.bytes, sizeof(odd[0].s));
	odd[1].message[7] ^= 1;
	encode_off_curve(odd[2].r);
	encode_non_canonical(odd[3].r, 3, false);
	encode_small(odd[4].r, (int)random_below(8));
	craft_sign(&odd[4], signer->secret, zero);
	encode_small(odd[5].r, 8 + (int)random_below(SMALL_ENCODINGS - 8));
	craft_sign(&odd[5], signer->secret, zero);
	random_scalar(nonce);
	encode_multiple(odd[6].r, nonce, 0);
	odd[6].r[31] ^= SIGN_BIT;
	craft_sign(&odd[6], signer->secret, nonce);
	for (size_t i = 0; i < ARRAY_SIZE(odd); i++)
		batch_add_crafted(batch, &odd[i]);
	for (int torsion = 0; torsion < 8; torsion++) {
		struct crafted mixed = sign_as(signer, torsion);

		batch_add_crafted(batch, &mixed);
	}
}

TEST_F(on, odd_signatures_under_odd_keys)
{
	NEEDS_ONE_ENGINE();
	/* The first few of mixed order, and the rest of small order. */
	for (int i = 0; i < 8 + SMALL_ENCODINGS; i += SANITIZED ? 7 : self->slow ? 3 : 1) {
		struct signer signer = { 0 };

		if (i < 8)
			signer = make_signer(i);
		else
			encode_small(signer.key, i - 8);
		ASSERT_TRUE(introduce(self->ctx, &signer));
		add_odd_signatures(&self->batch, &signer);
	}
	for (int policy = 0; policy < POLICIES; policy++)
		EXPECT_TRUE(right_until_known(self->ctx, &self->batch, policy));
	EXPECT_TRUE(right_on_every_path(self));
}

/* Each context's first check fails, and its signatures are then verified from its terms. */
TEST_F(on, odd_signatures_under_keys_that_get_tables_in_a_failed_check)
{
	const size_t signers = 8;

	if (!strcmp(variant->backend, "auto") || !strcmp(variant->backend, "cuda"))
		SKIP(return, "only the CPU does that");
	for (size_t i = 0; i < signers; i++) {
		const struct signer signer = make_signer((int)i);

		add_odd_signatures(&self->batch, &signer);
		add_odd_signatures(&self->batch, &signer);
	}
	for (int policy = 0; policy < (SANITIZED ? 2 : POLICIES); policy++) {
		struct accel_ctx *ctx;

		OPEN_CONTEXT(&ctx, .backend = variant->backend, .threads = 1);
		fund_checks(ctx);
		EXPECT_TRUE(right_by_pointers(ctx, &self->batch, policy));
		EXPECT_EQ(self->batch.count, counter(ctx, "verify_rechecked"));
		EXPECT_LE(signers * 16, counter(ctx, "verify_known"));
		accel_ctx_destroy(ctx);
	}
}

TEST_F(on, a_bad_signature_does_not_spoil_a_shared_inversion)
{
	const struct signer signer = make_signer(0);
	struct batch pool = { 0 };

	NEEDS_ONE_ENGINE();
	ASSERT_TRUE(introduce(self->ctx, &signer));
	add_odd_signatures(&pool, &signer);
	ASSERT_EQ(ACCEL_VALID, pool.expected[ACCEL_STRICT][7]);
	/* The stride is prime to every lane count, so each position gets its turn. */
	for (size_t i = 0; i < 17 * (SANITIZED ? 16 : 128); i++) {
		size_t pick = i % 17 ? 7 : i / 17 % pool.count;

		batch_add(&self->batch, &pool.sigs[pick], pool.expected[ACCEL_STRICT][pick]);
	}
	EXPECT_TRUE(right_until_known(self->ctx, &self->batch, ACCEL_STRICT));
	batch_free(&pool);
}

/* The negated key differs in one bit, the last. */
TEST_F(on, a_table_serves_only_its_own_key)
{
	const struct signer signer = make_signer(0);
	struct signer negated = signer;

	ASSERT_TRUE(introduce(self->ctx, &signer));
	negated.key[31] ^= SIGN_BIT;
	for (int i = 0; i < (self->slow ? 70 : 200); i++) {
		struct crafted crafted = sign_as(i % 3 ? &signer : &negated, 0);

		batch_add_crafted(&self->batch, &crafted);
	}
	EXPECT_TRUE(right_on_every_path(self));
}

TEST_F(on, a_full_cache_makes_room_for_a_new_signer)
{
	struct accel_ctx *ctx;

	if (SANITIZED)
		SKIP(return, "earning the credit is too slow under a sanitizer");
	OPEN_CONTEXT(&ctx, .backend = variant->backend, .known_keys = 1);
	for (int i = 0; i < 2; i++) {
		const struct signer signer = make_signer(0);

		EXPECT_TRUE(introduce(ctx, &signer));
	}
	accel_ctx_destroy(ctx);
}

TEST_F(on, tables_can_be_turned_off)
{
	struct accel_ctx *ctx;

	OPEN_CONTEXT(&ctx, .backend = variant->backend, .known_keys = ACCEL_NO_KNOWN_KEYS);
	batch_add_signed(&self->batch, 1);
	while (self->batch.count < 16)
		batch_add(&self->batch, self->batch.sigs, ACCEL_VALID);
	for (int round = 0; round < 4; round++)
		EXPECT_TRUE(right_by_pointers(ctx, &self->batch, ACCEL_STRICT));
	EXPECT_EQ(0, counter(ctx, "verify_known"));
	accel_ctx_destroy(ctx);
}

TEST_HARNESS_MAIN
