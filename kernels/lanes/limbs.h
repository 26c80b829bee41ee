/* SPDX-License-Identifier: MIT */
/*
 * Field elements as FE_LIMBS unsaturated limbs: everything but the multiplier. At magnitude 1 a
 * limb has FE_SLACK_BITS more than its width, and up to FE_MAX_MUL_MAGNITUDE it needs no carry to
 * be multiplied. The back end defines those three, and add_times_19() for a carry of up to 32 bits.
 */
#ifndef KERNELS_LANES_LIMBS_H
#define KERNELS_LANES_LIMBS_H

struct fe {
	w64 limb[FE_LIMBS];
};

INLINE int limb_start(int i)
{
	return (255 * i + FE_LIMBS - 1) / FE_LIMBS;
}

INLINE int limb_width(int i)
{
	return limb_start(i + 1) - limb_start(i);
}

INLINE u64 limb_mask(int i)
{
	return (1ULL << limb_width(i)) - 1;
}

/* Limb @i of the multiple of p that a subtraction adds, which exceeds any limb of magnitude 1. */
INLINE u64 limb_bias(int i)
{
	return (limb_mask(i) - (i ? 0 : 18)) << (FE_SLACK_BITS + 1);
}

/* The bound has 1/64 to spare, for the last carry of a product. */
INLINE bool fe_within(const struct fe *a, int magnitude, int slack_bits)
{
	for (int i = 0; i < FE_LIMBS; i++) {
		u64 unit = 1ULL << (limb_width(i) + slack_bits);

		if (lanes_any(w64_ltu(w64_splat(magnitude * (unit + unit / 64)), a->limb[i])))
			return false;
	}
	return true;
}

INLINE bool fe_has_magnitude(const struct fe *a, int magnitude)
{
	return fe_within(a, magnitude, FE_SLACK_BITS);
}

INLINE bool fe_is_carried(const struct fe *a)
{
	return fe_within(a, FE_MAX_MUL_MAGNITUDE ? FE_MAX_MUL_MAGNITUDE : 1, 0);
}

INLINE void fe_add(struct fe *r, const struct fe *a, const struct fe *b)
{
	CHECK(fe_has_magnitude(b, 1));
	UNROLL
	for (int i = 0; i < FE_LIMBS; i++)
		r->limb[i] = a->limb[i] + b->limb[i];
}

INLINE void fe_sub(struct fe *r, const struct fe *a, const struct fe *b)
{
	CHECK(fe_has_magnitude(b, 1));
	UNROLL
	for (int i = 0; i < FE_LIMBS; i++)
		r->limb[i] = a->limb[i] + limb_bias(i) - b->limb[i];
}

#if LANES > 1
/* a + b, or a - b where @subtract. There @b must have magnitude 1; elsewhere magnitudes add up. */
INLINE void fe_add_or_sub(struct fe *r, const struct fe *a, const struct fe *b, lane_mask subtract)
{
	const w64 flip = (w64)subtract;

	UNROLL
	for (int i = 0; i < FE_LIMBS; i++) {
		const u64 bias = limb_bias(i);

		CHECK(!lanes_any(subtract & w64_ltu(w64_splat(bias), b->limb[i])));
		r->limb[i] = a->limb[i] + (flip & (bias + 1)) + (b->limb[i] ^ flip);
	}
}

INLINE void fe_permute(struct fe *r, const struct fe *a, w64 sources)
{
	UNROLL
	for (int i = 0; i < FE_LIMBS; i++)
		r->limb[i] = w64_permute(a->limb[i], sources);
}
#endif

INLINE void fe_select(struct fe *r, lane_mask mask, const struct fe *a, const struct fe *b)
{
	UNROLL
	for (int i = 0; i < FE_LIMBS; i++)
		r->limb[i] = w64_select(mask, a->limb[i], b->limb[i]);
}

INLINE void fe_carry(struct fe *r, const struct fe *a, int magnitude)
{
	w64 carry[FE_LIMBS];

	CHECK(fe_has_magnitude(a, magnitude));
	if (magnitude <= FE_MAX_MUL_MAGNITUDE) {
		UNROLL
		for (int i = 0; i < FE_LIMBS; i++)
			r->limb[i] = a->limb[i];
		return;
	}
	UNROLL
	for (int i = 0; i < FE_LIMBS; i++)
		carry[i] = a->limb[i] >> limb_width(i);
	r->limb[0] = add_times_19(a->limb[0] & limb_mask(0), carry[FE_LIMBS - 1]);
	UNROLL
	for (int i = 1; i < FE_LIMBS; i++)
		r->limb[i] = (a->limb[i] & limb_mask(i)) + carry[i - 1];
}

INLINE void fe_unpack(struct fe *r, const w64 words[4])
{
	UNROLL
	for (int i = 0; i < FE_LIMBS; i++) {
		int word = limb_start(i) / 64, shift = limb_start(i) % 64;
		w64 bits = words[word] >> shift;

		if (shift + limb_width(i) > 64)
			bits |= words[word + 1] << (64 - shift);
		r->limb[i] = i < FE_LIMBS - 1 ? bits & limb_mask(i) : bits;
	}
}

INLINE void fe_pack(w64 words[4], const struct fe *a)
{
	const int top = FE_LIMBS - 1;
	w64 carry = add_times_19(w64_splat(0), a->limb[top] >> limb_width(top));

	CHECK(fe_has_magnitude(a, 5));
	UNROLL
	for (int i = 0; i < 4; i++)
		words[i] = w64_splat(0);
	UNROLL
	for (int i = 0; i < top; i++) {
		int word = limb_start(i) / 64, shift = limb_start(i) % 64;
		w64 sum = a->limb[i] + carry, bits = sum & limb_mask(i);

		carry = sum >> limb_width(i);
		words[word] |= bits << shift;
		if (shift + limb_width(i) > 64)
			words[word + 1] |= bits >> (64 - shift);
	}
	words[3] |= ((a->limb[top] & limb_mask(top)) + carry) << (limb_start(top) % 64);
}

#endif
