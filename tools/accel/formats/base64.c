// SPDX-License-Identifier: MIT
/* OpenSSL's decoder alone would take longer over a transaction than a GPU takes to verify it. */
#include "formats/base64.h"

#include <openssl/evp.h>
#include <string.h>

#define VECTOR_GROUPS 8

#if defined(__x86_64__) && !defined(__CHECKER__)
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

/* Where @text is from @first to @last, sets @shift to what makes the first worth @value. */
static inline AVX2 __m256i shift_range(__m256i text, char first, char last, char value)
{
	__m256i within =
		_mm256_and_si256(_mm256_cmpgt_epi8(text, _mm256_set1_epi8((char)(first - 1))),
				 _mm256_cmpgt_epi8(_mm256_set1_epi8((char)(last + 1)), text));

	return _mm256_and_si256(within, _mm256_set1_epi8((char)(value - first)));
}

static AVX2 bool decode_vectors(const char *text, size_t groups, uint8_t *out)
{
	const __m256i big_endian = _mm256_broadcastsi128_si256(
		_mm_setr_epi8(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1));
	__m256i strays = _mm256_setzero_si256();

	for (size_t next = 0; next < groups; next += VECTOR_GROUPS) {
		/* The last vector overlaps the one before it. */
		const size_t at = next + VECTOR_GROUPS > groups ? groups - VECTOR_GROUPS : next;
		const __m256i digits = _mm256_loadu_si256((const __m256i *)(text + 4 * at));
		/* No digit is its own value, so only a stray byte has no shift. */
		const __m256i shifts =
			shift_range(digits, 'A', 'Z', 0) | shift_range(digits, 'a', 'z', 26) |
			shift_range(digits, '0', '9', 52) | shift_range(digits, '+', '+', 62) |
			shift_range(digits, '/', '/', 63);
		__m256i bits = _mm256_add_epi8(digits, shifts);

		strays |= _mm256_cmpeq_epi8(shifts, _mm256_setzero_si256());
		bits = _mm256_maddubs_epi16(bits, _mm256_set1_epi16(1 << 8 | 1 << 6));
		bits = _mm256_madd_epi16(bits, _mm256_set1_epi32(1 << 16 | 1 << 12));
		bits = _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(bits, big_endian),
						   _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 3, 7));
		_mm_storeu_si128((__m128i *)(out + 3 * at), _mm256_castsi256_si128(bits));
		_mm_storel_epi64((__m128i *)(out + 3 * at + 16), _mm256_extracti128_si256(bits, 1));
	}
	return _mm256_testz_si256(strays, strays);
}
#endif

/* EVP_DecodeBlock() drops spaces at the ends and reads any '=' as zero. Both are refused here. */
static bool decode_groups(const char *text, size_t groups, uint8_t *out)
{
#ifdef AVX2
	if (groups >= VECTOR_GROUPS && __builtin_cpu_supports("avx2"))
		return decode_vectors(text, groups, out);
#endif
	return !groups || (!memchr(text, '=', 4 * groups) &&
			   EVP_DecodeBlock(out, (const uint8_t *)text, (int)(4 * groups)) ==
				   (int)(3 * groups));
}

ptrdiff_t decode_base64(const char *text, size_t length, uint8_t *out, size_t room)
{
	char last[] = "AAAA";
	size_t groups, rest;
	uint8_t tail[3];

	if (length && length % 4 == 0 && text[length - 1] == '=')
		length -= text[length - 2] == '=' ? 2 : 1;
	if (length * 3 / 4 > room)
		return DOES_NOT_FIT;
	groups = length / 4;
	rest = length % 4;
	if (rest == 1 || !decode_groups(text, groups, out))
		return NOT_ENCODED;
	if (rest) {
		/* The spare bits must be zero, or a changed character could go unnoticed. */
		if (!decode_groups(memcpy(last, text + 4 * groups, rest), 1, tail) ||
		    tail[rest - 1])
			return NOT_ENCODED;
		memcpy(out + 3 * groups, tail, rest - 1);
	}
	return (ptrdiff_t)(length * 3 / 4);
}
