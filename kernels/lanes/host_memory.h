/* SPDX-License-Identifier: MIT */
/* What the CPU back ends share, on top of their own lanes_load(). */
#ifndef KERNELS_LANES_HOST_MEMORY_H
#define KERNELS_LANES_HOST_MEMORY_H

INLINE void lanes_load_partial(w64 words[4], w64 address, w64 bytes)
{
	u8 tails[LANES][32] = { { 0 } };

	for (int lane = 0; lane < LANES; lane++) {
		s64 left = (s64)LANE(bytes, lane);

		if (left >= 32)
			continue;
		if (left > 0)
			memcpy(tails[lane], (const void *)LANE(address, lane), left);
		LANE(address, lane) = (u64)tails[lane];
	}
	lanes_load(words, address);
}

/*
 * Call this before other code runs. With AVX2 each multiplication is a call, and the VZEROUPPER
 * that a compiler would end it with costs 4%. So the curve's files are built without them.
 */
INLINE void lanes_leave(void)
{
#if defined(__AVX2__) && !defined(__CHECKER__)
	__builtin_ia32_vzeroupper();
#endif
}

INLINE void lanes_prefetch(w64 address)
{
	UNROLL
	for (int lane = 0; lane < LANES; lane++)
		__builtin_prefetch((const void *)LANE(address, lane));
}

#endif
