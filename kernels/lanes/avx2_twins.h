/* SPDX-License-Identifier: MIT */
/*
 * Repeated squaring for a vector that has only two distinct elements. Each is spread over the two
 * lanes of a 128-bit half, with limbs 2i and 2i + 1 in pair[i]. A square then takes 30 products
 * instead of 55, and no shuffle in it leaves its half.
 */
#ifndef KERNELS_LANES_AVX2_TWINS_H
#define KERNELS_LANES_AVX2_TWINS_H

INLINE w64 twins_splat(u64 first, u64 second)
{
	return (w64){ first, second, first, second };
}

/* In each half, the second lane of @below and the first of @above. */
INLINE w64 twins_straddle(w64 below, w64 above)
{
	return __builtin_shufflevector(below, above, 1, 4, 3, 6);
}

/* In each half, lane @which of @a and lane @which of @b. */
INLINE w64 twins_interleave(w64 a, w64 b, int which)
{
	return which ? __builtin_shufflevector(a, b, 1, 5, 3, 7) :
		       __builtin_shufflevector(a, b, 0, 4, 2, 6);
}

/* Carries out of all limbs at once. The top limb's carry must fit in 32 bits. */
INLINE void twins_carry(w64 r[FE_PAIRS], const w64 a[FE_PAIRS])
{
	const w64 masks = twins_splat(limb_mask(0), limb_mask(1));
	w64 carries[FE_PAIRS];

	UNROLL
	for (int i = 0; i < FE_PAIRS; i++)
		carries[i] = a[i] >> twins_splat(limb_width(0), limb_width(1));
	CHECK(!lanes_any(w64_ltu(twins_splat(UINT64_MAX, UINT32_MAX), carries[FE_PAIRS - 1])));
	UNROLL
	for (int i = 0; i < FE_PAIRS; i++) {
		const w64 below = i ? carries[i - 1] : times_19(carries[FE_PAIRS - 1]);

		r[i] = (a[i] & masks) + twins_straddle(below, carries[i]);
	}
}

/*
 * Adds the products of limb @i with itself and the limbs above it, two at a time. As in
 * accumulate_square(), a product is doubled if its limbs differ, and again if both are odd.
 */
INLINE void twins_add_row(w64 column[FE_PAIRS], const w64 pair[FE_PAIRS], int i)
{
	const w64 once = pair[i / 2], twice = once + once;

	UNROLL
	for (int j = i; j < FE_LIMBS; j += 2) {
		const w64 own = pair[j / 2], next = j < 8 ? pair[j / 2 + 1] : w64_splat(0);
		const w64 left = twins_interleave(j == i ? once : twice, twice, i & 1);
		const w64 right = j & 1 ? twins_straddle(own + own, next) : own;

		column[(i + j) / 2 % FE_PAIRS] +=
			w64_mul32(left, i + j < FE_LIMBS ? right : times_19(right));
	}
}

/*
 * Magnitude 1 in and out. So each factor is below 2^31, each column below 2^59.1, and the top one
 * below 2^54.4. One round of carries leaves limbs below 2^34, and the next adds less than 2^14.
 */
INLINE void twins_square(w64 pair[FE_PAIRS])
{
	w64 column[FE_PAIRS] = { 0 };

	/* The odd rows come last, since their factors take longer to make. */
	UNROLL
	for (int i = 0; i < FE_LIMBS; i += 2)
		twins_add_row(column, pair, i);
	UNROLL
	for (int i = 1; i < FE_LIMBS; i += 2)
		twins_add_row(column, pair, i);
	twins_carry(column, column);
	twins_carry(pair, column);
	for (int i = 0; i < FE_PAIRS; i++)
		CHECK(!lanes_any(
			w64_ltu(twins_splat(limb_mask(0), limb_mask(1)) + (1 << 14), pair[i])));
}

/* r = a^(2^@squarings) * b, where @a has magnitude 1 and its lanes 2 and 3 repeat lanes 0 and 1. */
ROUTINE void fe_square_n_mul_twins(struct fe *r, const struct fe *a, int squarings,
				   const struct fe *b)
{
	w64 pair[FE_PAIRS];
	struct fe power;

	CHECK(fe_has_magnitude(a, 1));
	for (int i = 0; i < FE_LIMBS; i++)
		CHECK(a->limb[i][0] == a->limb[i][2] && a->limb[i][1] == a->limb[i][3]);
	UNROLL
	for (int i = 0; i < FE_PAIRS; i++)
		pair[i] = __builtin_shufflevector(a->limb[2 * i], a->limb[2 * i + 1], 0, 4, 3, 7);
	NO_UNROLL
	for (int i = 0; i < squarings; i++)
		twins_square(pair);
	UNROLL
	for (int i = 0; i < FE_LIMBS; i++)
		power.limb[i] = w64_permute(pair[i / 2], twins_splat(0, 2) + i % 2);
	fe_mul(r, &power, b);
}

#endif
