/* SPDX-License-Identifier: MIT */
/*
 * Unsigned integers modulo 2^576, for the generator. It runs wherever a binding is installed from
 * source, so it must not need a library such as GMP.
 */
#ifndef KERNELS_GENERATE_NUMBER_H
#define KERNELS_GENERATE_NUMBER_H

#include "kernels/base.h"

#define NUMBER_WORDS 9

struct number {
	u64 word[NUMBER_WORDS]; /* the least significant first */
};

static inline struct number number(u64 value)
{
	return (struct number){ { value } };
}

static inline struct number power_of_2(int exponent)
{
	struct number power = number(0);

	power.word[exponent / 64] = 1ULL << exponent % 64;
	return power;
}

static inline bool is_odd(struct number a)
{
	return a.word[0] & 1;
}

static inline bool is_equal(struct number a, struct number b)
{
	return !memcmp(&a, &b, sizeof(a));
}

static inline bool is_less(struct number a, struct number b)
{
	for (int i = NUMBER_WORDS - 1; i > 0; i--)
		if (a.word[i] != b.word[i])
			return a.word[i] < b.word[i];
	return a.word[0] < b.word[0];
}

static inline struct number sum(struct number a, struct number b)
{
	unsigned __int128 carry = 0;

	for (int i = 0; i < NUMBER_WORDS; i++, carry >>= 64) {
		carry += (unsigned __int128)a.word[i] + b.word[i];
		a.word[i] = carry;
	}
	return a;
}

static inline struct number difference(struct number a, struct number b)
{
	unsigned __int128 carry = 1;

	for (int i = 0; i < NUMBER_WORDS; i++, carry >>= 64) {
		carry += (unsigned __int128)a.word[i] + ~b.word[i];
		a.word[i] = carry;
	}
	return a;
}

static inline struct number product(struct number a, struct number b)
{
	struct number result = number(0);

	for (int i = 0; i < NUMBER_WORDS; i++) {
		unsigned __int128 carry = 0;

		for (int j = 0; i + j < NUMBER_WORDS; j++, carry >>= 64) {
			carry += (unsigned __int128)a.word[i] * b.word[j] + result.word[i + j];
			result.word[i + j] = carry;
		}
	}
	return result;
}

static inline struct number shift_left(struct number a, int bits)
{
	return product(a, power_of_2(bits));
}

static inline struct number shift_right(struct number a, int bits)
{
	struct number result = number(0);

	for (int i = 0, from = bits / 64; from < NUMBER_WORDS; i++, from++) {
		unsigned __int128 above = from + 1 < NUMBER_WORDS ? a.word[from + 1] : 0;

		result.word[i] = (above << 64 | a.word[from]) >> bits % 64;
	}
	return result;
}

static inline struct number from_decimal(const char *digits)
{
	struct number result = number(0);

	for (; *digits; digits++)
		result = sum(product(result, number(10)), number(*digits - '0'));
	return result;
}

/* The largest x below 2^@bits with @factor x^@degree <= @limit: a quotient, or a root. */
static inline struct number largest_solution(struct number factor, int degree, struct number limit,
					     int bits)
{
	struct number x = number(0);

	while (bits--) {
		struct number trial = sum(x, power_of_2(bits)), value = factor;

		for (int i = 0; i < degree; i++)
			value = product(value, trial);
		if (!is_less(limit, value))
			x = trial;
	}
	return x;
}

#endif
