// SPDX-License-Identifier: MIT
/* The work is quadratic, so lengths are bounded, and each pass takes a word's worth of digits. */
#include "formats/base58.h"

#include <endian.h>
#include <string.h>

#include "cli.h"

#define BASE 58

/* Decoding multiplies 64-bit limbs by 58^10; encoding divides, which is cheap only for 58^5. */
#define DECODED_GROUP 10
#define PASS_GROUPS 2
#define PASS_DIGITS ((size_t)PASS_GROUPS * DECODED_GROUP)
#define ENCODED_GROUP 5
#define ENCODED_RADIX ((uint64_t)BASE * BASE * BASE * BASE * BASE)
#define DECODED_RADIX (ENCODED_RADIX * ENCODED_RADIX)

/* Above 63 for a byte that is no digit. */
static inline unsigned int digit_value(uint8_t byte)
{
	static const uint8_t one_more[256] = {
		['1'] = 1,  2,	3,  4,	5,  6,	7,	    8,	9,  ['A'] = 10, 11,
		12,	    13, 14, 15, 16, 17, ['J'] = 18, 19, 20, 21,		22,
		['P'] = 23, 24, 25, 26, 27, 28, 29,	    30, 31, 32,		33,
		['a'] = 34, 35, 36, 37, 38, 39, 40,	    41, 42, 43,		44,
		['m'] = 45, 46, 47, 48, 49, 50, 51,	    52, 53, 54,		55,
		56,	    57, 58,
	};

	return one_more[byte] - 1U;
}

bool is_base58(const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (digit_value(text[i]) >= BASE)
			return false;
	return true;
}

static inline uint64_t read_group(const char *text, unsigned int *seen)
{
	uint64_t group = 0;

#pragma GCC unroll 10
	for (size_t i = 0; i < DECODED_GROUP; i++) {
		*seen |= digit_value(text[i]);
		group = group * BASE + digit_value(text[i]);
	}
	return group;
}

/* Appends two groups in one pass, so that each chain of carries hides the other's latency. */
static inline size_t append_digits(uint64_t *limbs, size_t count, const char *text,
				   unsigned int *seen)
{
	uint64_t carries[PASS_GROUPS];

#pragma GCC unroll 2
	for (size_t group = 0; group < PASS_GROUPS; group++) {
		carries[group] = read_group(text + group * DECODED_GROUP, seen);
		limbs[count++] = 0;
	}
	for (size_t i = 0; i < count; i++) {
		uint64_t limb = limbs[i];

#pragma GCC unroll 2
		for (size_t group = 0; group < PASS_GROUPS; group++) {
			const unsigned __int128 product = (unsigned __int128)limb * DECODED_RADIX;

			limb = (uint64_t)product + carries[group];
			carries[group] = (uint64_t)(product >> 64) + (limb < carries[group]);
		}
		limbs[i] = limb;
	}
	while (count && !limbs[count - 1])
		count--;
	return count;
}

ptrdiff_t decode_base58(const char *text, size_t length, uint8_t *out, size_t room)
{
	uint64_t limbs[ENCODED_SIZE(ACCEL_TX_MAX_SIZE) / DECODED_GROUP]; /* the lowest first */
	size_t zeros = 0, count, at, top_bytes, total;
	char first[PASS_DIGITS];
	unsigned int seen = 0;

	if (length > 2 * room)
		return DOES_NOT_FIT;
	while (zeros < length && text[zeros] == BASE58_DIGITS[0])
		zeros++;
	/* The first pass takes what is left over, after as many zeros as that needs. */
	at = length % PASS_DIGITS;
	memset(first, BASE58_DIGITS[0], sizeof(first));
	memcpy(first + PASS_DIGITS - at, text, at);
	count = append_digits(limbs, 0, first, &seen);
	for (; at < length && seen < 64; at += PASS_DIGITS)
		count = append_digits(limbs, count, text + at, &seen);
	if (seen >= 64)
		return NOT_ENCODED;
	top_bytes = count ? 8 - __builtin_clzll(limbs[count - 1]) / 8 : 0;
	total = zeros + (count ? 8 * (count - 1) + top_bytes : 0);
	if (total > room)
		return DOES_NOT_FIT;
	memset(out, 0, zeros);
	for (size_t i = 0; i < top_bytes; i++)
		out[zeros + i] = limbs[count - 1] >> 8 * (top_bytes - 1 - i);
	for (size_t i = 1; i < count; i++)
		memcpy(out + total - 8 * i, &(uint64_t){ htobe64(limbs[i - 1]) }, 8);
	return (ptrdiff_t)total;
}

size_t encode_base58(const uint8_t *bytes, size_t length, char *out)
{
	uint32_t limbs[ENCODED_SIZE(ACCEL_TX_MAX_SIZE) / ENCODED_GROUP]; /* the lowest first */
	size_t zeros = 0, count = 0, total;

	while (zeros < length && !bytes[zeros])
		zeros++;
	for (size_t at = zeros; at < length;) {
		uint64_t carry = 0, factor = 1;

		for (size_t end = MIN(at + sizeof(*limbs), length); at < end; at++, factor *= 256)
			carry = carry * 256 + bytes[at];
		for (size_t i = 0; i < count; i++) {
			carry += limbs[i] * factor;
			limbs[i] = carry % ENCODED_RADIX;
			carry /= ENCODED_RADIX;
		}
		for (; carry; carry /= ENCODED_RADIX)
			limbs[count++] = carry % ENCODED_RADIX;
	}
	total = zeros + (count ? (count - 1) * ENCODED_GROUP : 0);
	for (uint32_t top = count ? limbs[count - 1] : 0; top; top /= BASE)
		total++;
	memset(out, BASE58_DIGITS[0], zeros);
	for (size_t i = 0, at = total; i < count; i++)
		for (size_t digit = 0; digit < ENCODED_GROUP && at > zeros;
		     digit++, limbs[i] /= BASE)
			out[--at] = BASE58_DIGITS[limbs[i] % BASE];
	out[total] = '\0';
	return total;
}
