/* SPDX-License-Identifier: MIT */
/*
 * team.h's struct member_fe for AVX2. Between its multiplications a team only shuffles and adds.
 * Even at magnitude 5 a limb is below 2^29, so two fit in a lane, which halves that work. The limbs
 * and their bounds are those of limbs.h.
 */
#ifndef KERNELS_LANES_AVX2_MEMBER_H
#define KERNELS_LANES_AVX2_MEMBER_H

/* Limb 2i is in the low half of each lane of pair[i], and limb 2i + 1 in the high half. */
struct member_fe {
	w64 pair[FE_PAIRS];
};

INLINE w32 halves_splat(u64 low, u64 high)
{
	return (w32)w64_splat(low | high << 32);
}

/* Used in place of shifts by 32, which compete with the multiplier on Intel's cores. */
INLINE w64 halves_swap(w64 a)
{
	return (w64)_mm256_shuffle_epi32((__m256i)a, 0xb1);
}

/* The low halves of @low and the high halves of @high. */
INLINE w64 halves_blend(w64 low, w64 high)
{
	return (w64)_mm256_blend_epi32((__m256i)low, (__m256i)high, 0xaa);
}

INLINE void member_from_fe(struct member_fe *r, const struct fe *a)
{
	CHECK(fe_has_magnitude(a, 5));
	UNROLL
	for (int i = 0; i < FE_PAIRS; i++)
		r->pair[i] = a->limb[2 * i] | halves_swap(a->limb[2 * i + 1]);
}

/* Puts each limb in the low half of a lane, and leaves the high half for a multiplier to ignore. */
INLINE void member_to_factor(struct fe *r, const struct member_fe *a)
{
	UNROLL
	for (int i = 0; i < FE_LIMBS; i++)
		r->limb[i] = i & 1 ? halves_swap(a->pair[i / 2]) : a->pair[i / 2];
}

INLINE void member_to_fe(struct fe *r, const struct member_fe *a)
{
	member_to_factor(r, a);
	UNROLL
	for (int i = 0; i < FE_LIMBS; i++)
		r->limb[i] &= UINT32_MAX;
}

INLINE bool member_has_magnitude(const struct member_fe *a, int magnitude)
{
	struct fe limbs;

	member_to_fe(&limbs, a);
	return fe_has_magnitude(&limbs, magnitude);
}

/*
 * A team waits for each product, so this carries in three rounds where fe_carry_columns() takes
 * six: the even columns, the odd ones, and the even ones again. The second round leaves an even
 * column below 2^38, so the third adds less than 2^12 to an odd limb.
 */
INLINE void member_from_columns(struct member_fe *r, w64 column[10])
{
	UNROLL
	for (int i = 8; i >= 0; i -= 2)
		carry_column(column, i);
	UNROLL
	for (int i = 9; i >= 0; i -= 2)
		carry_column(column, i);
	UNROLL
	for (int i = 0; i < FE_PAIRS; i++) {
		const w64 even = column[2 * i], odd = column[2 * i + 1];

		CHECK(!lanes_any(w64_ltu(w64_splat(1ULL << 38), even)));
		r->pair[i] = halves_blend(even & limb_mask(0), even << (32 - limb_width(0))) +
			     halves_swap(odd);
	}
	CHECK(member_has_magnitude(r, 1));
}

/* Unlike fe_mul() this is inlined, since a call would pass each operand through memory. */
INLINE void member_mul(struct member_fe *r, const struct member_fe *a, const struct member_fe *b)
{
	struct fe first, second;
	w64 column[10] = { 0 };

	CHECK(member_has_magnitude(a, FE_MAX_MUL_MAGNITUDE));
	CHECK(member_has_magnitude(b, FE_MAX_MUL_MAGNITUDE));
	member_to_factor(&first, a);
	member_to_factor(&second, b);
	accumulate_product(column, &first, &second);
	member_from_columns(r, column);
}

INLINE void member_square(struct member_fe *r, const struct member_fe *a)
{
	w64 column[10] = { 0 };
	struct fe factor;

	CHECK(member_has_magnitude(a, FE_MAX_MUL_MAGNITUDE));
	member_to_factor(&factor, a);
	accumulate_square(column, &factor);
	member_from_columns(r, column);
}

INLINE void member_add_or_sub(struct member_fe *r, const struct member_fe *a,
			      const struct member_fe *b, lane_mask subtract)
{
	const w32 flip = (w32)subtract;

	UNROLL
	for (int i = 0; i < FE_PAIRS; i++) {
		const w32 bias = halves_splat(limb_bias(2 * i), limb_bias(2 * i + 1));
		const w32 term = (w32)b->pair[i];

		CHECK(!lanes_any(~w64_is_zero((w64)(flip & (w32)(term > bias)))));
		r->pair[i] = (w64)((w32)a->pair[i] + (flip & (bias + 1)) + (term ^ flip));
	}
}

INLINE void member_select(struct member_fe *r, lane_mask mask, const struct member_fe *a,
			  const struct member_fe *b)
{
	UNROLL
	for (int i = 0; i < FE_PAIRS; i++)
		r->pair[i] = w64_select(mask, a->pair[i], b->pair[i]);
}

INLINE void member_permute(struct member_fe *r, const struct member_fe *a, w64 sources)
{
	UNROLL
	for (int i = 0; i < FE_PAIRS; i++)
		r->pair[i] = w64_permute(a->pair[i], sources);
}

INLINE void member_carry(struct member_fe *r, const struct member_fe *a, int magnitude)
{
	const w32 widths = halves_splat(limb_width(0), limb_width(1));
	const w64 masks = (w64)halves_splat(limb_mask(0), limb_mask(1));
	w64 carries[FE_PAIRS]; /* the odd limb's in the low half, and the even limb's in the high */

	CHECK(member_has_magnitude(a, magnitude));
	UNROLL
	for (int i = 0; i < FE_PAIRS; i++)
		carries[i] = halves_swap((w64)((w32)a->pair[i] >> widths));
	UNROLL
	for (int i = 0; i < FE_PAIRS; i++) {
		const w64 below = i ? carries[i - 1] : times_19(carries[FE_PAIRS - 1]);
		const w64 carried = (a->pair[i] & masks) + halves_blend(below, carries[i]);

		r->pair[i] = magnitude <= FE_MAX_MUL_MAGNITUDE ? a->pair[i] : carried;
	}
}

#endif
