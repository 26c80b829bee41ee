/* SPDX-License-Identifier: MIT */
/*
 * The SHA-2 compression function (FIPS 180-4), included once for each word size. The includer
 * defines SHA2(name), SHA2_WORD, SHA2_BITS, SHA2_ADD(a, b), and SHA2_SIGMAS: the twelve rotations
 * and shifts of the upper-case, then the lower-case, sigmas.
 */

INLINE SHA2_WORD SHA2(rotate)(SHA2_WORD x, int bits)
{
	return x >> bits | x << (SHA2_BITS - bits);
}

INLINE SHA2_WORD SHA2(sigma)(SHA2_WORD x, int which)
{
	const int by[4][3] = SHA2_SIGMAS;

	return SHA2(rotate)(x, by[which][0]) ^ SHA2(rotate)(x, by[which][1]) ^
	       (which < 2 ? SHA2(rotate)(x, by[which][2]) : x >> by[which][2]);
}

/* Replaces w[i] by the message word of 16 rounds later. */
INLINE void SHA2(schedule)(SHA2_WORD w[16], int i)
{
	SHA2_WORD early = SHA2_ADD(w[i], SHA2(sigma)(w[(i + 1) % 16], 2));

	w[i] = SHA2_ADD(SHA2_ADD(early, w[(i + 9) % 16]), SHA2(sigma)(w[(i + 14) % 16], 3));
}

/* The working variables are renamed instead of moved: in round i, a is v[-i mod 8]. */
INLINE void SHA2(round)(SHA2_WORD v[8], int i, SHA2_WORD w_plus_k)
{
	SHA2_WORD a = v[(16 - i) % 8], b = v[(17 - i) % 8], c = v[(18 - i) % 8];
	SHA2_WORD e = v[(20 - i) % 8], f = v[(21 - i) % 8], g = v[(22 - i) % 8];
	SHA2_WORD *d = &v[(19 - i) % 8], *h = &v[(23 - i) % 8];
	SHA2_WORD t = SHA2_ADD(SHA2_ADD(*h, w_plus_k), g ^ (e & (f ^ g)));

	t = SHA2_ADD(t, SHA2(sigma)(e, 1));
	*d = SHA2_ADD(*d, t);
	*h = SHA2_ADD(SHA2_ADD(t, (a & b) | (c & (a | b))), SHA2(sigma)(a, 0));
}

#undef SHA2
#undef SHA2_WORD
#undef SHA2_BITS
#undef SHA2_ADD
#undef SHA2_SIGMAS
