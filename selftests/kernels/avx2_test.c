// SPDX-License-Identifier: GPL-2.0-only
#include "kernels/lanes/avx2.h"

#include "kernels/verify_lone.h"
#include "selftests/kernels/arithmetic.h"

/* The largest limb that fe_has_magnitude() allows. */
static u64 limb_limit(int i, int magnitude)
{
	return magnitude * (limb_mask(i) + 1) / 64 * 65;
}

/* Each lane has limbs of its own. In a quarter of the lanes they are all at the limit. */
static void draw_limbs(struct fe *element, int magnitude)
{
	for_each_lane(lane) {
		const bool largest = !random_below(4);

		for (int i = 0; i < FE_LIMBS; i++) {
			const u64 limit = limb_limit(i, magnitude);
			const u64 choices[4] = { limit, 0, limb_mask(i), random_below(limit) };

			LANE(element->limb[i], lane) = choices[largest ? 0 : random_below(4)];
		}
	}
}

static void draw_member(struct member_fe *member, struct fe *element, int magnitude)
{
	draw_limbs(element, magnitude);
	member_from_fe(member, element);
}

static void lane_value(mpz_t value, const struct fe *element, int lane)
{
	mpz_set_ui(value, 0);
	for (int i = FE_LIMBS - 1; i >= 0; i--) {
		mpz_mul_2exp(value, value, 26 - i % 2);
		mpz_add_ui(value, value, LANE(element->limb[i], lane));
	}
}

static bool lane_is(const struct fe *element, int lane, const mpz_t expected)
{
	mpz_t value, p;
	bool equal;

	mpz_inits(value, p, NULL);
	set_prime(p);
	lane_value(value, element, lane);
	equal = mpz_congruent_p(value, expected, p);
	mpz_clears(value, p, NULL);
	return equal;
}

TEST(members_multiply_the_largest_limbs)
{
	mpz_t a, b;

	mpz_inits(a, b, NULL);
	for (int i = 0; i < ROUNDS / 4; i++) {
		struct fe first, second, product, square;
		struct member_fe left, right;

		draw_member(&left, &first, FE_MAX_MUL_MAGNITUDE);
		draw_member(&right, &second, FE_MAX_MUL_MAGNITUDE);
		member_mul(&right, &left, &right);
		member_to_fe(&product, &right);
		member_square(&left, &left);
		member_to_fe(&square, &left);
		ASSERT_TRUE(fe_has_magnitude(&product, 1) && fe_has_magnitude(&square, 1));
		for_each_lane(lane) {
			lane_value(a, &first, lane);
			lane_value(b, &second, lane);
			mpz_mul(b, a, b);
			ASSERT_TRUE(lane_is(&product, lane, b));
			mpz_mul(a, a, a);
			ASSERT_TRUE(lane_is(&square, lane, a));
		}
	}
	mpz_clears(a, b, NULL);
}

TEST(members_add_subtract_and_carry_the_largest_limbs)
{
	mpz_t a, b;

	mpz_inits(a, b, NULL);
	for (int i = 0; i < ROUNDS / 4; i++) {
		const lane_mask subtract = w64_bit(w64_splat(i) >> lane_numbers(), 0);
		struct member_fe left, right;
		struct fe first, second, sum;

		/* Either way the result can reach magnitude 5. */
		draw_member(&left, &first, 3);
		draw_member(&right, &second, lanes_any(subtract) ? 1 : 2);
		member_add_or_sub(&left, &left, &right, subtract);
		member_carry(&left, &left, 5);
		member_to_fe(&sum, &left);
		ASSERT_TRUE(fe_has_magnitude(&sum, 1));
		for_each_lane(lane) {
			lane_value(a, &first, lane);
			lane_value(b, &second, lane);
			(LANE(subtract, lane) ? mpz_sub : mpz_add)(a, a, b);
			ASSERT_TRUE(lane_is(&sum, lane, a));
		}
	}
	mpz_clears(a, b, NULL);
}

TEST(twins_square_the_largest_limbs)
{
	mpz_t a, b;

	mpz_inits(a, b, NULL);
	for (int i = 0; i < ROUNDS / 4; i++) {
		const int squarings = i % 4;
		struct fe base, factor, result;

		draw_limbs(&base, 1);
		fe_permute(&base, &base, lane_numbers() % 2);
		draw_limbs(&factor, FE_MAX_MUL_MAGNITUDE);
		fe_square_n_mul_twins(&result, &base, squarings, &factor);
		for_each_lane(lane) {
			lane_value(a, &base, lane);
			lane_value(b, &factor, lane);
			mpz_pow_ui(a, a, 1 << squarings);
			mpz_mul(a, a, b);
			ASSERT_TRUE(lane_is(&result, lane, a));
		}
	}
	mpz_clears(a, b, NULL);
}

TEST_HARNESS_MAIN
