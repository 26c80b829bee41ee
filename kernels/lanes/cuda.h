/* SPDX-License-Identifier: MIT */
/* One lane a GPU thread. It also compiles for the host, where the stand-in driver runs it. */
#ifndef KERNELS_LANES_CUDA_H
#define KERNELS_LANES_CUDA_H

#include "kernels/lanes/single.h"

#ifdef __CUDACC__
#include "kernels/lanes/carry_ptx.h"

/* True if any thread of the warp says so: a loop that ends on this then does not diverge. */
INLINE bool lanes_any(lane_mask mask)
{
	return __any_sync(__activemask(), mask);
}

#define ASSUME_GLOBAL(pointer) __builtin_assume(__isGlobal(pointer))
#else
#include "kernels/lanes/carry_emulated.h"

INLINE bool lanes_any(lane_mask mask)
{
	return mask;
}

#define ASSUME_GLOBAL(pointer) ((void)(pointer))
#endif

/* The widest access that a thread can make. */
struct __attribute__((may_alias)) ALIGNED(16) word_pair {
	u64 low, high;
};

INLINE void lanes_load(w64 words[4], w64 address)
{
	const struct word_pair *pairs = (const struct word_pair *)address;

	ASSUME_GLOBAL(pairs);
	UNROLL
	for (int i = 0; i < 2; i++) {
		struct word_pair pair = pairs[i];

		words[2 * i] = pair.low;
		words[2 * i + 1] = pair.high;
	}
}

INLINE void lanes_load_partial(w64 words[4], w64 address, w64 bytes)
{
	words[0] = words[1] = words[2] = words[3] = 0;
	if ((s64)bytes > 0)
		lanes_load(words, address);
}

/* Other warps hide the wait, and prefetching measured slower. */
INLINE void lanes_prefetch(w64 address)
{
	(void)address;
}

INLINE void lanes_store(w64 address, const w64 words[4])
{
	struct word_pair *pairs = (struct word_pair *)address;

	ASSUME_GLOBAL(pairs);
	UNROLL
	for (int i = 0; i < 2; i++) {
		struct word_pair pair = { words[2 * i], words[2 * i + 1] };

		pairs[i] = pair;
	}
}

/* Any 256-bit number; at magnitude 1, one below 2^255 + 2^234. None needs a carry. */
struct ALIGNED(16) fe {
	u32 limb[8];
};

/* 2^256 is 38. With @b at magnitude 1, making up for one overflow cannot cause another. */
INLINE void fe_add(struct fe *r, const struct fe *a, const struct fe *b)
{
	u32 flag;

	r->limb[0] = add_cc(&flag, a->limb[0], b->limb[0]);
	UNROLL
	for (int i = 1; i < 8; i++)
		r->limb[i] = addc_cc(&flag, a->limb[i], b->limb[i]);
	r->limb[0] = add_cc(&flag, r->limb[0], addc(&flag, 0, 0) ? 38 : 0);
	UNROLL
	for (int i = 1; i < 8; i++)
		r->limb[i] = addc_cc(&flag, r->limb[i], 0);
	CHECK(!flag);
}

INLINE void fe_sub(struct fe *r, const struct fe *a, const struct fe *b)
{
	u32 flag;

	r->limb[0] = sub_cc(&flag, a->limb[0], b->limb[0]);
	UNROLL
	for (int i = 1; i < 8; i++)
		r->limb[i] = subc_cc(&flag, a->limb[i], b->limb[i]);
	r->limb[0] = sub_cc(&flag, r->limb[0], subc(&flag, 0, 0) & 38);
	UNROLL
	for (int i = 1; i < 8; i++)
		r->limb[i] = subc_cc(&flag, r->limb[i], 0);
	CHECK(!flag);
}

/* a + b, or a - b where @subtract, at any magnitudes: for threads of a warp that must not diverge.
 */
INLINE void fe_add_or_sub(struct fe *r, const struct fe *a, const struct fe *b, lane_mask subtract)
{
	const u32 flip = (u32)subtract;
	u32 flag;
	s32 excess;

	/* -b is ~b + 1 - 2^256, so the excess over 256 bits is the carry, less 1. */
	add_cc(&flag, flip, flip);
	UNROLL
	for (int i = 0; i < 8; i++)
		r->limb[i] = addc_cc(&flag, a->limb[i], b->limb[i] ^ flip);
	excess = (s32)addc(&flag, flip, 0);
	r->limb[0] = add_cc(&flag, r->limb[0], (u32)(38 * excess));
	UNROLL
	for (int i = 1; i < 8; i++)
		r->limb[i] = addc_cc(&flag, r->limb[i], (u32)(excess >> 31));
	r->limb[0] += 38 * addc(&flag, (u32)(excess >> 31), 0);
}

INLINE void fe_select(struct fe *r, lane_mask mask, const struct fe *a, const struct fe *b)
{
	UNROLL
	for (int i = 0; i < 8; i++)
		r->limb[i] = b->limb[i] ^ ((a->limb[i] ^ b->limb[i]) & (u32)mask);
}

INLINE void fe_carry(struct fe *r, const struct fe *a, int magnitude)
{
	(void)magnitude;
	*r = *a;
}

INLINE void fe_unpack(struct fe *r, const w64 words[4])
{
	UNROLL
	for (int i = 0; i < 8; i++)
		r->limb[i] = (u32)(words[i / 2] >> (i % 2 * 32));
}

INLINE void fe_pack(w64 words[4], const struct fe *a)
{
	u32 limb[8], flag;

	limb[0] = add_cc(&flag, a->limb[0], (a->limb[7] >> 31) * 19);
	UNROLL
	for (int i = 1; i < 7; i++)
		limb[i] = addc_cc(&flag, a->limb[i], 0);
	limb[7] = addc(&flag, a->limb[7] & INT32_MAX, 0);
	UNROLL
	for (int i = 0; i < 4; i++)
		words[i] = limb[2 * i] | (u64)limb[2 * i + 1] << 32;
}

/*
 * Adds a[j] * b at word row + j, for j from @first up. Products that start on even words go to
 * sums[0] and the others to sums[1], so that those of one chain do not overlap. The chain that
 * ends with a[7] ends in words that no earlier row has filled, and cannot carry out.
 */
INLINE void multiply_row(u32 sums[2][16], const u32 a[8], u32 b, int row, int first)
{
	UNROLL
	for (int start = first; start < first + 2; start++) {
		u32 *sum = sums[(row + start) % 2] + row, flag;

		if (start == 8)
			break;
		mad_wide_cc(&flag, sum + start, a[start], b);
		UNROLL
		for (int j = start + 2; j < 8; j += 2)
			madc_wide_cc(&flag, sum + j, a[j], b);
		if (row && start % 2 == 0)
			sum[8] = addc(&flag, 0, 0);
	}
}

/* Adds sums[1] to sums[0], from word @first up. */
INLINE void merge_sums(u32 sums[2][16], int first)
{
	u32 flag;

	sums[0][first] = add_cc(&flag, sums[0][first], sums[1][first]);
	UNROLL
	for (int i = first + 1; i < 16; i++)
		sums[0][i] = addc_cc(&flag, sums[0][i], sums[1][i]);
	CHECK(!flag);
}

/*
 * Reduces @even, of 16 words, plus words 1 to 7 of @odd. The high half is folded into both, and
 * word 7 is folded at bit 255 before they are added, which leaves it room for the last carry.
 */
INLINE void fe_reduce_wide(struct fe *r, u32 even[16], u32 odd[9])
{
	u32 flag;

	odd[8] = 0;
	mad_wide_cc(&flag, odd + 1, even[9], 38);
	UNROLL
	for (int i = 3; i < 8; i += 2)
		madc_wide_cc(&flag, odd + i, even[8 + i], 38);
	mad_wide_cc(&flag, even, even[8], 38);
	UNROLL
	for (int i = 2; i < 8; i += 2)
		madc_wide_cc(&flag, even + i, even[8 + i], 38);
	odd[8] = addc(&flag, odd[8], 0);
	odd[7] = add_cc(&flag, odd[7], even[7]);
	odd[8] = addc(&flag, odd[8], 0);

	r->limb[0] = add_cc(&flag, even[0], (odd[8] << 1 | odd[7] >> 31) * 19);
	UNROLL
	for (int i = 1; i < 7; i++)
		r->limb[i] = addc_cc(&flag, even[i], odd[i]);
	r->limb[7] = addc(&flag, odd[7] & INT32_MAX, 0);
}

/* The host's compiler would take minutes over inlined copies. */
ROUTINE void fe_mul(struct fe *r, const struct fe *a, const struct fe *b)
{
	u32 sums[2][16] = { { 0 } };

	UNROLL
	for (int row = 0; row < 8; row++)
		multiply_row(sums, a->limb, b->limb[row], row, 0);
	merge_sums(sums, 8);
	fe_reduce_wide(r, sums[0], sums[1]);
}

ROUTINE void fe_square(struct fe *r, const struct fe *a)
{
	u32 sums[2][16] = { { 0 } }, *wide = sums[0], none[9] = { 0 }, flag;

	UNROLL
	for (int row = 0; row < 7; row++)
		multiply_row(sums, a->limb, a->limb[row], row, row + 1);
	merge_sums(sums, 1);
	UNROLL
	for (int i = 15; i > 0; i--)
		wide[i] = wide[i] << 1 | wide[i - 1] >> 31;
	mad_wide_cc(&flag, wide, a->limb[0], a->limb[0]);
	UNROLL
	for (int i = 1; i < 8; i++)
		madc_wide_cc(&flag, wide + 2 * i, a->limb[i], a->limb[i]);
	fe_reduce_wide(r, wide, none);
}

#endif
