/* SPDX-License-Identifier: MIT */
/* carry_ptx.h in plain C, for the stand-in driver. */
#ifndef KERNELS_LANES_CARRY_EMULATED_H
#define KERNELS_LANES_CARRY_EMULATED_H

INLINE u32 addc(const u32 *flag, u32 a, u32 b)
{
	return a + b + *flag;
}

INLINE u32 addc_cc(u32 *flag, u32 a, u32 b)
{
	u64 sum = (u64)a + b + *flag;

	*flag = sum >> 32;
	return (u32)sum;
}

INLINE u32 add_cc(u32 *flag, u32 a, u32 b)
{
	*flag = 0;
	return addc_cc(flag, a, b);
}

INLINE u32 subc(const u32 *flag, u32 a, u32 b)
{
	return a - b - *flag;
}

INLINE u32 subc_cc(u32 *flag, u32 a, u32 b)
{
	u64 difference = (u64)a - b - *flag;

	*flag = difference >> 63;
	return (u32)difference;
}

INLINE u32 sub_cc(u32 *flag, u32 a, u32 b)
{
	*flag = 0;
	return subc_cc(flag, a, b);
}

INLINE void madc_wide_cc(u32 *flag, u32 pair[2], u32 a, u32 b)
{
	u64 low = (u64)a * b + pair[0] + *flag, high = (low >> 32) + pair[1];

	pair[0] = (u32)low;
	pair[1] = (u32)high;
	*flag = high >> 32;
}

INLINE void mad_wide_cc(u32 *flag, u32 pair[2], u32 a, u32 b)
{
	*flag = 0;
	madc_wide_cc(flag, pair, a, b);
}

#endif
