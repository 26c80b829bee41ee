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

/* The low limbs of f and g, which decide a round. @zeta is -(delta + 1/2). */
struct divstep_state {
	u64 zeta, f, g;
};

/*
 * Leaves @matrix such that it takes (f, g) to 2^@steps times their new values. With at most 30
 * steps, the two entries of each row can share a word.
 */
INLINE void divsteps(s64 matrix[2][2], struct divstep_state *state, int steps)
{
	u64 zeta = state->zeta, f = state->f, g = state->g, f_row = 1, g_row = 1ULL << 32;

	for (int i = 0; i < steps; i++) {
		u64 positive = w64_sar(zeta, 63), odd = -(g & 1), swap, f_change, row_change;

		VALUE_BARRIER("+r", positive);
		VALUE_BARRIER("+r", odd);
		swap = positive & odd;
		f_change = (f ^ g) & swap;
		row_change = (f_row ^ g_row) & swap;
		/* An odd g gains f; or, in a swap, ~f + 1. */
		g = g - swap + ((f ^ positive) & odd);
		g_row = g_row - swap + ((f_row ^ positive) & odd);
		zeta = (zeta ^ swap) - 1;
		f ^= f_change;
		f_row = (f_row ^ row_change) << 1;
		g >>= 1;
	}
	*state = (struct divstep_state){ zeta, f, g };
	matrix[0][0] = (s32)f_row;
	matrix[0][1] = (s64)(f_row - matrix[0][0]) >> 32;
	matrix[1][0] = (s32)g_row;
	matrix[1][1] = (s64)(g_row - matrix[1][0]) >> 32;
}

INLINE void divstep_round(s64 matrix[2][2], struct divstep_state *state)
{
	s64 first[2][2], second[2][2];

	divsteps(first, state, DIVSTEPS_PER_ROUND / 2);
	divsteps(second, state, DIVSTEPS_PER_ROUND - DIVSTEPS_PER_ROUND / 2);
	UNROLL
	for (int row = 0; row < 2; row++) {
		UNROLL
		for (int column = 0; column < 2; column++)
			matrix[row][column] = second[row][0] * first[0][column] +
					      second[row][1] * first[1][column];
	}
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
	struct divstep_state state = { .zeta = -1 };
	u64 words[4];

	fe_to_words(words, a);
	fe_unpack(&least, words);
	for (int i = 0; i < 5; i++) {
		fg[0][i] = (s64)limb_mask(i) - (i ? 0 : 18);
		fg[1][i] = (s64)least.limb[i];
	}
	for (int round = 0; round < DIVSTEP_ROUNDS; round++) {
		s64 matrix[2][2], wide[2][6];

		state.f = fg[0][0];
		state.g = fg[1][0];
		divstep_round(matrix, &state);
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
