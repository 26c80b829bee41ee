/* SPDX-License-Identifier: MIT */
/* The AVX-512 instructions that C's operators do not reach. */
#ifndef KERNELS_LANES_AVX512_NATIVE_H
#define KERNELS_LANES_AVX512_NATIVE_H

#include <immintrin.h>

INLINE w64 madd52_low(w64 sum, w64 a, w64 b)
{
	return (w64)_mm512_madd52lo_epu64((__m512i)sum, (__m512i)a, (__m512i)b);
}

INLINE w64 madd52_high(w64 sum, w64 a, w64 b)
{
	return (w64)_mm512_madd52hi_epu64((__m512i)sum, (__m512i)a, (__m512i)b);
}

INLINE w64 w64_mul32(w64 a, w64 b)
{
	return (w64)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

INLINE w64 w64_mul32s(w64 a, w64 b)
{
	return (w64)_mm512_mul_epi32((__m512i)a, (__m512i)b);
}

INLINE bool lanes_any(lane_mask mask)
{
	return _mm512_movepi64_mask((__m512i)mask);
}

INLINE w64 w64_permute(w64 a, w64 sources)
{
	return (w64)_mm512_permutexvar_epi64((__m512i)sources, (__m512i)a);
}

INLINE void lanes_load(w64 words[4], w64 address)
{
	__m512i pair[4];

	UNROLL
	for (int i = 0; i < 4; i++) {
		int lane = i + (i & 2);
		__m256i low = _mm256_loadu_si256((const __m256i *)address[lane]);
		__m256i high = _mm256_loadu_si256((const __m256i *)address[lane + 2]);

		pair[i] = _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
	}
	UNROLL
	for (int i = 0; i < 2; i++) {
		__m512i first = i ? _mm512_unpackhi_epi64(pair[0], pair[1]) :
				    _mm512_unpacklo_epi64(pair[0], pair[1]);
		__m512i second = i ? _mm512_unpackhi_epi64(pair[2], pair[3]) :
				     _mm512_unpacklo_epi64(pair[2], pair[3]);

		words[i] = (w64)_mm512_shuffle_i64x2(first, second, 0x88);
		words[i + 2] = (w64)_mm512_shuffle_i64x2(first, second, 0xdd);
	}
}

INLINE void lanes_store(w64 address, const w64 words[4])
{
	UNROLL
	for (int odd = 0; odd < 2; odd++) {
		const w64 pairs = (w64){ 0, 8, 2, 10, 4, 12, 6, 14 } + odd;
		const __m512i low = _mm512_permutex2var_epi64((__m512i)words[0], (__m512i)pairs,
							      (__m512i)words[1]);
		const __m512i high = _mm512_permutex2var_epi64((__m512i)words[2], (__m512i)pairs,
							       (__m512i)words[3]);

		UNROLL
		for (int first = 0; first < LANES; first += 4) {
			const w64 rows = (w64){ 0, 1, 8, 9, 2, 3, 10, 11 } + first;
			const __m512i two = _mm512_permutex2var_epi64(low, (__m512i)rows, high);

			_mm256_storeu_si256((__m256i *)address[first + odd],
					    _mm512_castsi512_si256(two));
			_mm256_storeu_si256((__m256i *)address[first + odd + 2],
					    _mm512_extracti64x4_epi64(two, 1));
		}
	}
}

#ifdef ACCEL_SECRETS_MARKED
/* MSan cannot follow a value through the two instructions below, and would report it. */
INLINE w64 w64_select(lane_mask mask, w64 a, w64 b)
{
	return b ^ ((a ^ b) & (w64)mask);
}

INLINE w64 w64_double(w64 a)
{
	return a + a;
}
#else
INLINE w64 w64_select(lane_mask mask, w64 a, w64 b)
{
	return (w64)_mm512_ternarylogic_epi64((__m512i)b, (__m512i)mask, (__m512i)a, 0xb8);
}

/* A shift would compete with the multiplier for its port. */
INLINE w64 w64_double(w64 a)
{
	w64 sum;

	__asm__("vpaddq %1, %1, %0" : "=v"(sum) : "v"(a));
	return sum;
}
#endif

#endif
