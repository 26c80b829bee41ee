// SPDX-License-Identifier: GPL-2.0-only
#include "kernels/cuda/launch.h"
#include "kernels/lanes/cuda.h"

#include "kernels/verify_team.h"
#include "selftests/kernels/arithmetic.h"

/* Teams add at any magnitude, and so can need the second correction that nothing else does. */
TEST(a_team_adds_and_subtracts_any_numbers)
{
	mpz_t a, b, expected;

	mpz_inits(a, b, expected, NULL);
	for (int i = 0; i < ROUNDS; i++) {
		struct fe first, second;
		w64 words[4];

		draw(a, 256);
		draw(b, 256);
		to_lanes(words, a);
		memcpy(&first, words, sizeof(first));
		to_lanes(words, b);
		memcpy(&second, words, sizeof(second));
		fe_add_or_sub(&first, &first, &second, mask_from(i % 2));
		(i % 2 ? mpz_sub : mpz_add)(expected, a, b);
		ASSERT_TRUE(fe_is(&first, expected));

		fe_mul(&first, &first, &second);
		mpz_mul(expected, expected, b);
		ASSERT_TRUE(fe_is(&first, expected));
	}
	mpz_clears(a, b, expected, NULL);
}

TEST_HARNESS_MAIN
