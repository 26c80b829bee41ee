/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A back end's arithmetic against GMP and libsodium, on values that no hash would ever give: long
 * carries, the edges of p and L, and challenges that have no short split.
 */
#ifndef SELFTESTS_KERNELS_ARITHMETIC_H
#define SELFTESTS_KERNELS_ARITHMETIC_H

#include <gmp.h>
#include <sodium.h>

#include "kernels/combined/subgroup.h"
#include "kernels/tables.h"
#include "kernels/verify.h"
#include "selftests/support/harness.h"
#include "selftests/support/random.h"

#define ROUNDS (16000 / LANES)
#define CHALLENGES 32

static const struct verify_batch base_only = { .base_comb = base_comb,
					       .base_window = CPU_BASE_WINDOW };

static void set_prime(mpz_t p)
{
	mpz_ui_pow_ui(p, 2, 255);
	mpz_sub_ui(p, p, 19);
}

static void set_order(mpz_t order)
{
	mpz_set_str(order, "27742317777372353535851937790883648493", 10);
	mpz_setbit(order, 252);
}

/* Long runs of ones and zeros, or else just beside a multiple of p, of L or of 2^255. */
static void draw(mpz_t value, int bits)
{
	int kind = (int)random_below(6);

	mpz_set_ui(value, 0);
	for (int at = 0; kind >= 3 && at < bits;) {
		int run = 1 + (int)random_below(kind == 3 ? 4 : 90), ones = (int)random_below(2);

		for (; run; run--, at++)
			if (ones)
				mpz_setbit(value, at);
	}
	if (kind < 3) {
		(kind ? set_prime : set_order)(value);
		mpz_add_ui(value, value, kind == 2 ? 19 : 0);
		mpz_mul_ui(value, value, random_below(kind ? 3 : 16));
		mpz_add_ui(value, value, random_below(80));
		mpz_sub_ui(value, value, 40);
	}
	mpz_fdiv_r_2exp(value, value, bits);
}

static void to_bytes(void *bytes, size_t size, const mpz_t value)
{
	memset(bytes, 0, size);
	mpz_export(bytes, NULL, -1, 1, 0, 0, value);
}

static void to_lanes(w64 words[4], const mpz_t value)
{
	u64 plain[4];

	to_bytes(plain, sizeof(plain), value);
	words_splat(words, plain);
}

static void from_lanes(mpz_t value, const w64 words[4])
{
	u64 plain[4];

	for (int i = 0; i < 4; i++)
		plain[i] = LANE(words[i], LANES - 1);
	mpz_import(value, 4, -1, sizeof(u64), 0, 0, plain);
}

static bool words_are(const w64 words[4], const mpz_t value, void (*set_modulus)(mpz_t))
{
	w64 expected[4];
	mpz_t least;

	mpz_init(least);
	set_modulus(least);
	mpz_mod(least, value, least);
	to_lanes(expected, least);
	mpz_clear(least);
	return !lanes_any(~words_equal(words, expected));
}

static bool fe_is(const struct fe *element, const mpz_t value)
{
	w64 words[4];

	fe_to_words(words, element);
	return words_are(words, value, set_prime);
}

static void draw_fe(struct fe *element, mpz_t value)
{
	w64 words[4];

	draw(value, 255);
	to_lanes(words, value);
	fe_unpack(element, words);
}

/* A carried element of magnitude 5, the largest: a - b + c + d. */
static void draw_max_magnitude(struct fe *sum, mpz_t value)
{
	struct fe term;
	mpz_t part;

	mpz_init(part);
	draw_fe(sum, value);
	for (int i = 0; i < 3; i++) {
		draw_fe(&term, part);
		(i ? fe_add : fe_sub)(sum, sum, &term);
		(i ? mpz_add : mpz_sub)(value, value, part);
	}
	fe_carry(sum, sum, 5);
	mpz_clear(part);
}

TEST(the_field)
{
	struct fe first, second, product;
	mpz_t a, b, expected;

	mpz_inits(a, b, expected, NULL);
	for (int i = 0; i < ROUNDS; i++) {
		(i & 1 ? draw_max_magnitude : draw_fe)(&first, a);
		(i & 2 ? draw_max_magnitude : draw_fe)(&second, b);
		ASSERT_TRUE(fe_is(&first, a));
		fe_normalise(&product, &first);
		ASSERT_TRUE(fe_is(&product, a));
		fe_mul(&product, &first, &second);
		mpz_mul(expected, a, b);
		ASSERT_TRUE(fe_is(&product, expected));

		fe_square(&first, &first);
		fe_sub(&product, &product, &first);
		mpz_submul(expected, a, a);
		ASSERT_TRUE(fe_is(&product, expected));
	}
	mpz_clears(a, b, expected, NULL);
}

TEST(inverses)
{
	mpz_t a, p;

	mpz_inits(a, p, NULL);
	set_prime(p);
	for (int i = 0; i < ROUNDS / 8; i++) {
		struct fe element;

		(i & 1 ? draw_max_magnitude : draw_fe)(&element, a);
		fe_invert(&element, &element);
		if (!mpz_invert(a, a, p))
			mpz_set_ui(a, 0);
		ASSERT_TRUE(fe_is(&element, a));
	}
	mpz_clears(a, p, NULL);
}

TEST(scalars)
{
	mpz_t a, b, c, order;

	mpz_inits(a, b, c, order, NULL);
	set_order(order);
	for (int i = 0; i < ROUNDS; i++) {
		w64 wide[8], addend[4], result[4];

		draw(a, 256);
		draw(b, 256);
		draw(c, 256);
		to_lanes(wide, a);
		to_lanes(wide + 4, b);
		to_lanes(addend, c);
		ASSERT_EQ(mpz_cmp(a, order) < 0, lanes_any(words_below(wide, order_words)));
		scalar_multiply_add(result, wide, wide + 4, addend);
		mpz_addmul(c, a, b);
		ASSERT_TRUE(words_are(result, c, set_order));

		scalar_from_digest(result, wide);
		mpz_mul_2exp(b, b, 256);
		mpz_add(b, b, a);
		ASSERT_TRUE(words_are(result, b, set_order));
	}
	mpz_clears(a, b, c, order, NULL);
}

static void draw_scalar(mpz_t scalar)
{
	mpz_t order;

	mpz_init(order);
	set_order(order);
	draw(scalar, 256);
	mpz_mod(scalar, scalar, order);
	mpz_clear(order);
}

TEST(digits_of_every_width_add_up)
{
	mpz_t scalar, sum;

	mpz_inits(scalar, sum, NULL);
	for (int i = 0; i < ROUNDS / 4; i++) {
		const int width = STRAUS_WINDOW + i % 12;
		w64 words[4];

		draw_scalar(scalar);
		to_lanes(words, scalar);
		mpz_set_ui(sum, 0);
		for (int row = COMB_ROWS(width) - 1; row >= 0; row--) {
			struct digit digit = scalar_digit(words, row, width);

			mpz_mul_2exp(sum, sum, width);
			(lanes_any(digit.negative) ? mpz_sub_ui : mpz_add_ui)(
				sum, sum, LANE(digit.magnitude, 0));
		}
		ASSERT_EQ(0, mpz_cmp(sum, scalar));
	}
	mpz_clears(scalar, sum, NULL);
}

/* Returns the length in bits of the longer half, or 0 if they are wrong. */
static size_t split_length(const mpz_t k)
{
	struct split_scalar split;
	size_t bits = 0;
	mpz_t u, v, order;
	w64 words[4];

	mpz_inits(u, v, order, NULL);
	set_order(order);
	to_lanes(words, k);
	scalar_split(&split, words);
	from_lanes(u, split.u);
	from_lanes(v, split.v);
	if (mpz_odd_p(v) && mpz_cmp(u, order) < 0 && mpz_cmp(v, order) < 0)
		bits = mpz_sizeinbase(mpz_cmp(u, v) > 0 ? u : v, 2);
	(lanes_any(split.negative) ? mpz_addmul : mpz_submul)(u, v, k);
	mpz_mul_ui(order, order, 8);
	if (!mpz_divisible_p(u, order))
		bits = 0;
	mpz_clears(u, v, order, NULL);
	return bits;
}

TEST(splits_are_exact_and_mostly_short)
{
	int long_ones = 0;
	mpz_t k;

	mpz_init(k);
	for (int i = 0; i < ROUNDS / 8; i++) {
		u8 wide[64], reduced[32];
		size_t bits;

		draw_scalar(k);
		ASSERT_NE(0, split_length(k));
		random_bytes(wide, sizeof(wide));
		crypto_core_ed25519_scalar_reduce(reduced, wide);
		mpz_import(k, sizeof(reduced), -1, 1, 0, 0, reduced);
		bits = split_length(k);
		ASSERT_NE(0, bits);
		long_ones += bits > 131;
	}
	/* About one in 300 needs a 34th digit. */
	EXPECT_GT(ROUNDS / 8 / 50, long_ones);
	mpz_clear(k);
}

/* A signature whose challenge is chosen, not hashed: 0, 1, and then awkward ones. */
static void prepare_equation(struct verify_work *work, int number, bool spoiled)
{
	u8 secret[32], nonce[32], wide[64], k[32], s[32];
	struct challenge challenge = { 0 };
	struct verify_record record;
	struct verify_key key;
	struct verify_lanes lanes = { .record = w64_splat((u64)&record),
				      .key = w64_splat((u64)&key) };
	mpz_t value;

	random_bytes(wide, sizeof(wide));
	crypto_core_ed25519_scalar_reduce(secret, wide);
	crypto_core_ed25519_scalar_mul(nonce, secret, secret);
	if (crypto_scalarmult_ed25519_base_noclamp(key.bytes, secret) ||
	    crypto_scalarmult_ed25519_base_noclamp(record.r, nonce))
		abort();

	mpz_init_set_ui(value, number / 2);
	if (number >= 4)
		draw_scalar(value);
	to_lanes(challenge.k, value);
	to_bytes(k, sizeof(k), value);
	crypto_core_ed25519_scalar_mul(s, k, secret);
	crypto_core_ed25519_scalar_add(s, s, spoiled ? secret : nonce);
	mpz_import(value, sizeof(s), -1, 1, 0, 0, s);
	to_lanes(challenge.s, value);
	verify_split(work, &challenge, &lanes);
	mpz_clear(value);
}

/* Nobody can sign for such a key, so no verdict would show the check to be missing. */
TEST(only_simd0376_refuses_a_key_for_its_encoding)
{
	struct verify_record record = { 0 };
	struct verify_key key;
	const struct verify_lanes lanes = { .record = w64_splat((u64)&record),
					    .key = w64_splat((u64)&key) };

	memcpy(record.r, base_point_y, sizeof(record.r));
	memcpy(key.bytes, field_prime, sizeof(key.bytes));
	key.bytes[0] += 3;
	for (u32 policy = POLICY_STRICT; policy <= POLICY_SIMD0376; policy++) {
		struct challenge challenge;

		verify_challenge(&challenge, &lanes, policy);
		EXPECT_EQ(policy == POLICY_SIMD0376 ? FLAW_MISMATCH : 0, LANE(challenge.flaws, 0));
	}
}

TEST(straus_takes_any_challenge)
{
	for (int i = 0; i < CHALLENGES; i++) {
		struct verify_work work;

		prepare_equation(&work, i, i % 2);
		EXPECT_FALSE(lanes_any(~w64_is_zero(verify_precompute(&work, 0, 2))));
		EXPECT_EQ(i % 2 == 0, lanes_any(verify_new(&work, &base_only)));
	}
}

#ifdef KERNELS_VERIFY_TEAM_H
TEST(a_team_takes_any_challenge)
{
	for (int i = 0; i < CHALLENGES; i++) {
		struct verify_work work;
		w64 flaws;

		prepare_equation(&work, i, i % 2);
		EXPECT_EQ(i % 2 == 0, lanes_any(team_verify(&work, &base_only, &flaws)));
		EXPECT_FALSE(lanes_any(~w64_is_zero(flaws)));
	}
}
#endif

#ifdef KERNELS_VERIFY_LONE_H
TEST(sliding_digits_add_up_to_the_scalar)
{
	mpz_t rest, term;

	mpz_inits(rest, term, NULL);
	for (int i = 0; i < ROUNDS; i++) {
		int above = SCALAR_BITS + 1;
		w64 scalar[4];

		draw(rest, 1 + i % SCALAR_BITS);
		to_lanes(scalar, rest);
		for (struct sliding_digit digit = sliding_digit_from(scalar, above - 1);
		     digit.bit >= 0; digit = sliding_digit_from(scalar, digit.rest)) {
			ASSERT_LT(digit.bit, above);
			ASSERT_LT(digit.multiple, ODD_MULTIPLES);
			above = digit.bit;
			mpz_set_ui(term, 2 * digit.multiple + 1);
			mpz_mul_2exp(term, term, digit.bit);
			(digit.negative ? mpz_add : mpz_sub)(rest, rest, term);
		}
		ASSERT_EQ(0, mpz_sgn(rest));
	}
	mpz_clears(rest, term, NULL);
}

TEST(a_lone_signature_takes_any_challenge)
{
	for (int i = 0; i < CHALLENGES; i++) {
		struct verify_work work;
		w64 flaws;

		prepare_equation(&work, i, i % 2);
		EXPECT_EQ(i % 2 == 0, lanes_any(lone_verify(&work, &base_only, &flaws)));
		EXPECT_FALSE(lanes_any(~w64_is_zero(flaws)));
	}
}
#endif

/* Each multiple of a point of order 8, alone and plus points of prime order, in varied coordinates.
 */
TEST(only_points_without_torsion_pass_the_subgroup_test)
{
	const u64 zero[4] = { 0 };
	struct extended extended;
	struct point torsion;
	struct addend step;
	w64 words[4];

	words_splat(words, small_order_y + 4);
	ASSERT_TRUE(lanes_any(point_decode(&torsion, words)));
	point_extend(&extended, &torsion);
	extended_to_addend(&step, &extended);
	for (int round = 0; round < CHALLENGES / 2; round++) {
		struct point point;
		mpz_t scalar;

		mpz_init(scalar);
		draw_scalar(scalar);
		to_lanes(words, scalar);
		mpz_clear(scalar);
		if (!round)
			words_splat(words, zero);
		point_identity(&point);
		comb_add(&point, w64_splat((u64)base_comb), CPU_BASE_WINDOW, words, no_lanes());
		for (int multiple = 0; multiple <= 8; multiple++) {
			EXPECT_EQ(multiple % 8 == 0, lanes_any(point_is_torsion_free(&point)));
			point_step(&point, &step);
		}
	}
}

TEST(a_blank_point_is_not_the_identity)
{
	struct point point;

	memset(&point, 0, sizeof(point));
	EXPECT_FALSE(lanes_any(point_is_identity(&point)));
}

#endif
