/* SPDX-License-Identifier: MIT */
/*
 * Inversion by Bernstein and Yang's division steps (eprint 2019/266), in constant time. On one lane
 * it takes half as long as raising to p - 2, which matters to a lone signature.
 *
 * The steps take (f, g) from (p, a) to (+-1, 0), and keep f = da and g = ea modulo p up to a power
 * of two. With delta starting at 1/2, 590 steps are enough for any 256-bit numbers (Wuille, "Bounds
 * on divsteps iterations in safegcd").
 */
#ifndef KERNELS_LANES_PORTABLE_INVERT_H
#define KERNELS_LANES_PORTABLE_INVERT_H

/* A round has a step for each bit of a limb. constants.h has 2^-(DIVSTEP_ROUNDS * 51). */
#define DIVSTEPS_PER_ROUND 51
#define DIVSTEP_ROUNDS 12

typedef __int128 s128;

/*
 * Runs a round on the low limbs, which decide it. Leaves @matrix such that it takes (f, g) to 2^51
 * times their new values. @zeta is -(delta + 1/2).
 */
INLINE void divsteps(s64 matrix[2][2], u64 *zeta, u64 f, u64 g)
{
	u64 u = 1, v = 0, q = 0, r = 1;

	for (int i = 0; i < DIVSTEPS_PER_ROUND; i++) {
		u64 positive = w64_sar(*zeta, 63), odd = -(g & 1), swap;

		VALUE_BARRIER("+r", positive);
		VALUE_BARRIER("+r", odd);
		swap = positive & odd;
		g += ((f ^ positive) - positive) & odd;
		q += ((u ^ positive) - positive) & odd;
		r += ((v ^ positive) - positive) & odd;
		*zeta = (*zeta ^ swap) - 1;
		f += g & swap;
		u = (u + (q & swap)) << 1;
		v = (v + (r & swap)) << 1;
		g >>= 1;
	}
	matrix[0][0] = (s64)u;
	matrix[0][1] = (s64)v;
	matrix[1][0] = (s64)q;
	matrix[1][1] = (s64)r;
}

/* Applies @matrix to two numbers of five signed limbs. The results have six. */
INLINE void apply_matrix(s64 r[2][6], const s64 matrix[2][2], const s64 a[2][5])
{
	UNROLL
	for (int row = 0; row < 2; row++) {
		s128 sum = 0;

		UNROLL
		for (int i = 0; i < 5; i++) {
			sum += (s128)matrix[row][0] * a[0][i] + (s128)matrix[row][1] * a[1][i];
			r[row][i] = (s64)((u64)sum & limb_mask(i));
			sum >>= 51;
		}
		r[row][5] = (s64)sum;
	}
}

/* Carried in and out. Zero gives zero. */
ROUTINE void fe_invert(struct fe *r, const struct fe *a)
{
	s64 fg[2][5], de[2][5] = { { 0 }, { 1 } };
	struct fe least, scale, negated;
	u64 words[4], zeta = -1;

	fe_to_words(words, a);
	fe_unpack(&least, words);
	for (int i = 0; i < 5; i++) {
		fg[0][i] = (s64)limb_mask(i) - (i ? 0 : 18);
		fg[1][i] = (s64)least.limb[i];
	}
	for (int round = 0; round < DIVSTEP_ROUNDS; round++) {
		s64 matrix[2][2], wide[2][6];

		divsteps(matrix, &zeta, fg[0][0], fg[1][0]);
		apply_matrix(wide, matrix, fg);
		UNROLL
		for (int row = 0; row < 2; row++)
			memcpy(fg[row], wide[row] + 1, sizeof(fg[row]));

		/* The top limb is at most 2^51 + 2^6, so limb 1 gains or loses at most 20. */
		apply_matrix(wide, matrix, de);
		UNROLL
		for (int row = 0; row < 2; row++) {
			const s64 low = wide[row][0] + 19 * wide[row][5];

			memcpy(de[row], wide[row], sizeof(de[row]));
			de[row][0] = (s64)((u64)low & limb_mask(0));
			de[row][1] += low >> 51;
		}
	}

	/* Adding p makes every limb positive. Then f's sign and the power of 2 are taken out. */
	for (int i = 0; i < 5; i++)
		r->limb[i] = (u64)de[0][i] + limb_mask(i) - (i ? 0 : 18);
	fe_constant(&scale, divstep_scale);
	fe_negate(&negated, &scale);
	fe_select(&scale, w64_bit(fg[0][4], 63), &negated, &scale);
	fe_mul(r, r, &scale);
}

#endif
