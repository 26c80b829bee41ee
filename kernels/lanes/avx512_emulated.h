/* SPDX-License-Identifier: MIT */
/* avx512_native.h in plain C, so that tests reach the avx512 back end on any CPU. */
#ifndef KERNELS_LANES_AVX512_EMULATED_H
#define KERNELS_LANES_AVX512_EMULATED_H

#define LOW_52 ((1ULL << 52) - 1)

INLINE w64 madd52_low(w64 sum, w64 a, w64 b)
{
	return sum + ((a * b) & LOW_52);
}

INLINE w64 madd52_high(w64 sum, w64 a, w64 b)
{
	const u64 low_26 = (1 << 26) - 1;
	w64 a0 = a & low_26, a1 = (a >> 26) & low_26, b0 = b & low_26, b1 = (b >> 26) & low_26;

	return sum + a1 * b1 + ((a1 * b0 + a0 * b1 + ((a0 * b0) >> 26)) >> 26);
}

INLINE w64 w64_select(lane_mask mask, w64 a, w64 b)
{
	return b ^ ((a ^ b) & (w64)mask);
}

INLINE w64 w64_mul32(w64 a, w64 b)
{
	return (a & UINT32_MAX) * (b & UINT32_MAX);
}

INLINE w64 w64_mul32s(w64 a, w64 b)
{
	return w64_sar(a << 32, 32) * w64_sar(b << 32, 32);
}

INLINE w64 w64_permute(w64 a, w64 sources)
{
	w64 r = a;

	for (int lane = 0; lane < LANES; lane++)
		r[lane] = a[sources[lane]];
	return r;
}

INLINE bool lanes_any(lane_mask mask)
{
	s64 any = 0;

	for (int lane = 0; lane < LANES; lane++)
		any |= mask[lane];
	return any;
}

INLINE void lanes_load(w64 words[4], w64 address)
{
	for (int lane = 0; lane < LANES; lane++) {
		u64 row[4];

		memcpy(row, (const void *)address[lane], sizeof(row));
		for (int i = 0; i < 4; i++)
			words[i][lane] = row[i];
	}
}

INLINE void lanes_store(w64 address, const w64 words[4])
{
	for (int lane = 0; lane < LANES; lane++) {
		const u64 row[4] = { words[0][lane], words[1][lane], words[2][lane],
				     words[3][lane] };

		memcpy((void *)address[lane], row, sizeof(row));
	}
}

INLINE w64 w64_double(w64 a)
{
	return a + a;
}

#endif
