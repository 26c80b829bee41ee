// SPDX-License-Identifier: GPL-2.0-only
/* The signatures on which verifiers disagree, built and judged by the reference. */
#include <sodium.h>

#include "selftests/lib/backends.h"
#include "selftests/support/craft.h"

/* Each of these two aborts unless the deprecated call agrees with the one that replaces it. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static enum accel_reason scalar_reason(const uint8_t *scalar)
{
	if (accel_scalar_is_valid(scalar) != (accel_check_scalar(scalar) == ACCEL_VALID))
		abort();
	return accel_check_scalar(scalar);
}

static enum accel_reason key_reason(const uint8_t *key)
{
	enum accel_reason reason;
	const bool valid = accel_key_is_valid(key, &reason);

	if (valid != (reason == ACCEL_VALID) || reason != accel_check_key(key))
		abort();
	return reason;
}

#define EXPECT_CASES(count, policy, reason) \
	EXPECT_EQ(count, batch_count(&self->batch, policy, reason))

TEST(the_reference_agrees_with_libsodium)
{
	struct batch batch = { 0 };

	for (size_t i = 0; i < 60; i++) {
		batch_add_signed(&batch, i);
		if (i % 2)
			batch_flip(&batch, i, random_below(8 * (96 + i)));
	}
	for (int i = 0; i < 64; i++) {
		struct crafted crafted = craft_with_torsion(i / 8, i % 8);

		batch_add_crafted(&batch, &crafted);
	}
	for (const struct accel_sig *sig = batch.sigs; sig < batch.sigs + batch.count; sig++)
		EXPECT_EQ(!crypto_sign_verify_detached(sig->signature, sig->message,
						       sig->message_length, sig->key),
			  reference_verify(sig, ACCEL_STRICT) == ACCEL_VALID);
	batch_free(&batch);
}

TEST(a_key_or_a_scalar_alone_is_judged_as_in_a_signature)
{
	union number scalar = curve()->order;
	uint8_t key[32];

	EXPECT_EQ(ACCEL_SCALAR_TOO_LARGE, scalar_reason(scalar.bytes));
	scalar.bytes[0]--;
	EXPECT_EQ(ACCEL_VALID, scalar_reason(scalar.bytes));
	for (int i = 0; i < SMALL_ENCODINGS; i++) {
		encode_small(key, i);
		EXPECT_EQ(ACCEL_KEY_SMALL_ORDER, key_reason(key));
		encode_off_curve(key);
		EXPECT_EQ(ACCEL_KEY_OFF_CURVE, key_reason(key));
		EXPECT_EQ(ACCEL_VALID, key_reason(craft_with_torsion(i % 8, 0).key));
	}
}

TEST_F(on, s_plus_a_multiple_of_the_order_is_refused)
{
	struct crafted crafted = craft_with_torsion(0, 0);

	for (int multiple = 0; multiple < 16; multiple++) {
		batch_add_crafted(&self->batch, &crafted);
		sodium_add(crafted.s, curve()->order.bytes, 32);
	}
	EXPECT_CASES(15, ACCEL_ZIP215, ACCEL_SCALAR_TOO_LARGE);
	EXPECT_TRUE(right_on_every_path(self));
}

/* With the identity as key, R = [S]B satisfies the equation for any S that we like. */
static void add_with_s(struct batch *batch, const uint8_t s[32])
{
	struct crafted crafted = { 0 };

	encode_small(crafted.key, 0);
	encode_multiple(crafted.r, s, 0);
	memcpy(crafted.s, s, 32);
	batch_add_crafted(batch, &crafted);
}

TEST_F(on, s_is_compared_with_the_order_in_every_word)
{
	add_with_s(&self->batch, curve()->order.bytes);
	for (int bit = 0; bit < 256; bit += 28) {
		union number step = { 0 }, above = curve()->order, below = above;

		step.bytes[bit / 8] = 1 << bit % 8;
		sodium_add(above.bytes, step.bytes, 32);
		sodium_sub(below.bytes, step.bytes, 32);
		add_with_s(&self->batch, above.bytes);
		add_with_s(&self->batch, below.bytes);
	}
	EXPECT_CASES(10, ACCEL_ZIP215, ACCEL_VALID);
	EXPECT_CASES(11, ACCEL_ZIP215, ACCEL_SCALAR_TOO_LARGE);
	EXPECT_TRUE(right_on_every_path(self));
}

TEST_F(on, s_with_extreme_digits)
{
	static const uint16_t patterns[] = { 0x0000, 0x0001, 0xffff, 0x8000, 0x7fff, 0x8001,
					     0x8080, 0x7f7f, 0x8888, 0x7777, 0xaaaa };
	uint8_t s[32];

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		for (size_t byte = 0; byte < sizeof(s); byte++)
			s[byte] = patterns[i] >> 8 * (byte % 2);
		s[31] &= 0x0f;
		add_with_s(&self->batch, s);
	}
	add_with_s(&self->batch, (uint8_t[32]){ [31] = 0x10 });
	EXPECT_CASES(self->batch.count, ACCEL_ZIP215, ACCEL_VALID);
	EXPECT_TRUE(right_on_every_path(self));
}

TEST_F(on, points_off_the_curve)
{
	for (int i = 0; i < 24; i++) {
		struct crafted crafted = craft_with_torsion(0, 0);

		if (i % 3 != 0)
			encode_off_curve(crafted.key);
		if (i % 3 != 1)
			encode_off_curve(crafted.r);
		batch_add_crafted(&self->batch, &crafted);
	}
	EXPECT_CASES(16, ACCEL_ZIP215, ACCEL_KEY_OFF_CURVE);
	EXPECT_CASES(8, ACCEL_ZIP215, ACCEL_SIGNATURE_MISMATCH);
	EXPECT_TRUE(right_on_every_path(self));
}

TEST_F(on, small_order_key_and_r)
{
	for (int i = 0; i < SMALL_ENCODINGS * SMALL_ENCODINGS; i += self->slow ? 5 : 1) {
		struct crafted crafted = { 0 };

		encode_small(crafted.key, i / SMALL_ENCODINGS);
		encode_small(crafted.r, i % SMALL_ENCODINGS);
		batch_add_crafted(&self->batch, &crafted);
	}
	EXPECT_CASES(self->batch.count, ACCEL_STRICT, ACCEL_KEY_SMALL_ORDER);
	EXPECT_CASES(self->batch.count, ACCEL_ZIP215, ACCEL_VALID);
	EXPECT_TRUE(right_on_every_path(self));
}

TEST_F(on, small_order_key_or_r)
{
	batch_add_small_orders(&self->batch);
	EXPECT_CASES(SMALL_ENCODINGS, ACCEL_STRICT, ACCEL_KEY_SMALL_ORDER);
	EXPECT_CASES(SMALL_ENCODINGS, ACCEL_STRICT, ACCEL_R_SMALL_ORDER);
	EXPECT_CASES(0, ACCEL_SIMD0376, ACCEL_VALID);
	EXPECT_CASES(self->batch.count, ACCEL_ZIP215, ACCEL_VALID);
	EXPECT_TRUE(right_on_every_path(self));
}

/* Strict accepts these just when the small parts cancel, so k must be reduced modulo L exactly. */
TEST_F(on, mixed_order_key_and_r)
{
	for (int i = 1; i < 64; i++) {
		struct crafted crafted = craft_with_torsion(i / 8, i % 8);

		batch_add_crafted(&self->batch, &crafted);
	}
	EXPECT_GE(batch_count(&self->batch, ACCEL_STRICT, ACCEL_VALID), 4);
	EXPECT_GE(batch_count(&self->batch, ACCEL_STRICT, ACCEL_SIGNATURE_MISMATCH), 4);
	EXPECT_CASES(self->batch.count, ACCEL_SIMD0376, ACCEL_VALID);
	EXPECT_CASES(self->batch.count, ACCEL_ZIP215, ACCEL_VALID);
	EXPECT_TRUE(right_on_every_path(self));
}

/* Nobody can sign with these, but the reason shows how they were decoded. */
TEST_F(on, non_canonical_key_or_r)
{
	const struct crafted honest = craft_with_torsion(0, 0);

	for (unsigned int i = 0; i < 2 * NON_CANONICAL_YS; i++) {
		struct crafted odd_key = honest, odd_r = honest;

		encode_non_canonical(odd_key.key, i / 2, i % 2);
		encode_non_canonical(odd_r.r, i / 2, i % 2);
		batch_add_crafted(&self->batch, &odd_key);
		batch_add_crafted(&self->batch, &odd_r);
	}
	EXPECT_CASES(4, ACCEL_STRICT, ACCEL_KEY_SMALL_ORDER);
	EXPECT_CASES(14, ACCEL_STRICT, ACCEL_KEY_OFF_CURVE);
	EXPECT_TRUE(right_on_every_path(self));
}

TEST_F(on, the_challenge_covers_r_as_received)
{
	static const uint8_t zero[32];
	struct crafted crafted;
	struct point r;
	uint8_t secret[32];

	for (int i = 8; i < SMALL_ENCODINGS; i++) {
		random_scalar(secret);
		encode_multiple(crafted.key, secret, 0);
		encode_small(crafted.r, i);
		ASSERT_TRUE(point_decode(&r, crafted.r));
		point_encode(crafted.r, r);
		craft_sign(&crafted, secret, zero);
		encode_small(crafted.r, i);
		batch_add_crafted(&self->batch, &crafted);
	}
	EXPECT_CASES(self->batch.count, ACCEL_ZIP215, ACCEL_SIGNATURE_MISMATCH);
	EXPECT_TRUE(right_on_every_path(self));
}

/* [S]B - [k]A has the y of this R, and the other x. */
TEST_F(on, the_sign_of_r_is_compared)
{
	uint8_t secret[32], nonce[32];
	struct crafted crafted;

	for (int i = 0; i < 8; i++) {
		random_scalar(secret);
		random_scalar(nonce);
		encode_multiple(crafted.key, secret, 0);
		encode_multiple(crafted.r, nonce, 0);
		crafted.r[31] ^= SIGN_BIT;
		craft_sign(&crafted, secret, nonce);
		batch_add_crafted(&self->batch, &crafted);
	}
	EXPECT_CASES(self->batch.count, ACCEL_STRICT, ACCEL_SIGNATURE_MISMATCH);
	EXPECT_TRUE(right_on_every_path(self));
}

TEST_F(on, the_first_of_several_reasons_is_given)
{
	for (int i = 0; i < 18; i++) {
		struct crafted crafted = craft_with_torsion(0, 0);

		if (i % 2)
			memset(crafted.s, 0xff, sizeof(crafted.s));
		if (i / 2 % 3 == 1)
			encode_off_curve(crafted.key);
		if (i / 2 % 3 == 2)
			encode_small(crafted.key, 1);
		if (i / 6 == 1)
			encode_off_curve(crafted.r);
		if (i / 6 == 2)
			encode_small(crafted.r, 3);
		batch_add_crafted(&self->batch, &crafted);
	}
	EXPECT_TRUE(right_on_every_path(self));
}

TEST_HARNESS_MAIN
