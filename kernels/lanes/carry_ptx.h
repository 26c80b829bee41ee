/* SPDX-License-Identifier: MIT */
/*
 * PTX's carry chains. The flag is the hardware's, and lasts from one volatile statement to the
 * next; @flag is unused here, and holds the carry in carry_emulated.h.
 */
#ifndef KERNELS_LANES_CARRY_PTX_H
#define KERNELS_LANES_CARRY_PTX_H

#define CARRY_STEP(name, instruction)                                                \
	INLINE u32 name(u32 *flag, u32 a, u32 b)                                     \
	{                                                                            \
		u32 r;                                                               \
                                                                                     \
		asm volatile(instruction " %0, %1, %2;" : "=r"(r) : "r"(a), "r"(b)); \
		return r;                                                            \
	}

CARRY_STEP(add_cc, "add.cc.u32")
CARRY_STEP(addc_cc, "addc.cc.u32")
CARRY_STEP(addc, "addc.u32")
CARRY_STEP(sub_cc, "sub.cc.u32")
CARRY_STEP(subc_cc, "subc.cc.u32")
CARRY_STEP(subc, "subc.u32")

/* pair += a * b. ptxas makes one IMAD.WIDE of the two instructions. */
INLINE void mad_wide_cc(u32 *flag, u32 pair[2], u32 a, u32 b)
{
	asm volatile("mad.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
		     : "+r"(pair[0]), "+r"(pair[1])
		     : "r"(a), "r"(b));
}

INLINE void madc_wide_cc(u32 *flag, u32 pair[2], u32 a, u32 b)
{
	asm volatile("madc.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
		     : "+r"(pair[0]), "+r"(pair[1])
		     : "r"(a), "r"(b));
}

#endif
