/* SPDX-License-Identifier: MIT */
/* One lane of plain C, for any 64-bit CPU. */
#ifndef KERNELS_LANES_PORTABLE_H
#define KERNELS_LANES_PORTABLE_H

#include "kernels/lanes/single.h"

#define LANES_FEW_REGISTERS

#define FE_LIMBS 5
#define FE_SLACK_BITS 0
#define FE_MAX_MUL_MAGNITUDE 5
#define FE_INVERT_HEADER "kernels/lanes/portable_invert.h"

typedef unsigned __int128 u128;

INLINE bool lanes_any(lane_mask mask)
{
	return mask;
}

INLINE void lanes_load(w64 words[4], w64 address)
{
	memcpy(words, (const void *)address, 32);
}

INLINE void lanes_store(w64 address, const w64 words[4])
{
	memcpy((void *)address, words, 32);
}

INLINE w64 add_times_19(w64 a, w64 carry)
{
	return a + 19 * carry;
}

#include "kernels/lanes/host_memory.h"
#include "kernels/lanes/limbs.h"

/* Operands' limbs are under 2^53.4, so a column is under 2^113.1, and the last under 2^109.2. */
INLINE void fe_carry_columns(struct fe *r, u128 column[5])
{
	UNROLL
	for (int i = 0; i < 4; i++) {
		column[i + 1] += (u64)(column[i] >> 51);
		r->limb[i] = (u64)column[i] & limb_mask(i);
	}
	r->limb[4] = (u64)column[4] & limb_mask(4);
	r->limb[0] += 19 * (u64)(column[4] >> 51);
	r->limb[1] += r->limb[0] >> 51;
	r->limb[0] &= limb_mask(0);
	CHECK(fe_has_magnitude(r, 1));
}

ROUTINE void fe_mul(struct fe *r, const struct fe *a, const struct fe *b)
{
	u128 column[5] = { 0 };

	CHECK(fe_is_carried(a) && fe_is_carried(b));
	UNROLL
	for (int k = 0; k < 5; k++) {
		UNROLL
		for (int i = 0; i < 5; i++)
			column[k] += (u128)a->limb[i] *
				     (i <= k ? b->limb[k - i] : 19 * b->limb[k + 5 - i]);
	}
	fe_carry_columns(r, column);
}

INLINE void fe_square(struct fe *r, const struct fe *a)
{
	u128 column[5] = { 0 };

	CHECK(fe_is_carried(a));
	UNROLL
	for (int k = 0; k < 5; k++) {
		UNROLL
		for (int i = 0; i < 5; i++) {
			int j = (k + 5 - i) % 5;

			if (i <= j)
				column[k] += (u128)(a->limb[i] * (i < j ? 2 : 1)) *
					     (a->limb[j] * (i + j < 5 ? 1 : 19));
		}
	}
	fe_carry_columns(r, column);
}

#endif
