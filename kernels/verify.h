/* SPDX-License-Identifier: MIT */
/*
 * Ed25519 verification of LANES signatures. After its checks on the bytes, each policy asks about
 * D = [k]A + R - [S]B: strict that it is the identity, and the cofactored ones that [8]D is.
 *
 * A new key takes verify_challenge(), verify_split(), verify_precompute() and verify_new(), which
 * compute [v]D. A known key, which has a comb, takes verify_challenge() and verify_known_sum(),
 * and then the ending for its policy. The lemmas named in kernels/ are in docs/correctness.md.
 */
#ifndef KERNELS_VERIFY_H
#define KERNELS_VERIFY_H

#include "kernels/comb.h"
#include "kernels/lattice.h"
#include "kernels/sha512.h"
#include "kernels/straus.h"

/* Each lane's record, key and message, and the number of its key's comb. */
struct verify_lanes {
	w64 record;
	w64 key;
	w64 message;
	w64 length;
	w64 comb;
};

struct challenge {
	w64 s[4]; /* below L; zero in place of an S that is not */
	w64 k[4];
	w64 flaws;
};

INLINE const struct verify_record *verify_lane_record(const struct verify_batch *batch, u32 first,
						      int lane)
{
	return &batch->records[batch->order[lane_item(first, lane, batch->count)]];
}

INLINE void verify_load_lanes(struct verify_lanes *lanes, const struct verify_batch *batch,
			      u32 first)
{
	lanes->record = lanes->key = lanes->message = lanes->length = lanes->comb = w64_splat(0);
	for_each_lane(lane) {
		const struct verify_record *record = verify_lane_record(batch, first, lane);

		LANE(lanes->record, lane) = (u64)record;
		LANE(lanes->key, lane) = (u64)&batch->keys[record->key];
		LANE(lanes->message, lane) = record->message;
		LANE(lanes->length, lane) = record->length;
		LANE(lanes->comb, lane) = record->comb;
	}
}

INLINE void verify_store_outcomes(const struct verify_batch *batch, u32 first, w64 outcomes)
{
	for_each_lane(lane)
		batch->outcomes[batch->order[lane_item(first, lane, batch->count)]] =
			(u8)LANE(outcomes, lane);
}

INLINE void verify_report(const struct verify_batch *batch, u32 first, w64 flaws, lane_mask holds)
{
	flaws |= w64_where(~holds, FLAW_MISMATCH);
	verify_store_outcomes(batch, first, flaws | w64_where(w64_is_zero(flaws), VERIFY_VALID));
}

/* Computes k, and makes the checks that need only the bytes (Lemmas 1 and 2). */
ROUTINE void verify_challenge(struct challenge *challenge, const struct verify_lanes *lanes,
			      u32 policy)
{
	w64 r_and_key[8], digest[8], s[4], flaws = w64_splat(0);
	lane_mask s_in_range;

	lanes_load(r_and_key, lanes->record + offsetof(struct verify_record, r));
	lanes_load(r_and_key + 4, lanes->key);
	if (policy != POLICY_ZIP215)
		flaws = w64_where(encoding_has_small_order(r_and_key + 4), FLAW_KEY_SMALL_ORDER) |
			w64_where(encoding_has_small_order(r_and_key), FLAW_R_SMALL_ORDER) |
			w64_where(~encoding_y_is_reduced(r_and_key), FLAW_MISMATCH);
	if (policy == POLICY_SIMD0376)
		flaws |= w64_where(~encoding_y_is_reduced(r_and_key + 4), FLAW_MISMATCH);
	sha512(digest, r_and_key, 8, lanes->message, lanes->length);
	scalar_from_digest(challenge->k, digest);

	lanes_load(s, lanes->record + offsetof(struct verify_record, s));
	s_in_range = words_below(s, order_words);
	UNROLL
	for (int i = 0; i < 4; i++)
		challenge->s[i] = w64_select(s_in_range, s[i], w64_splat(0));
	challenge->flaws = flaws | w64_where(~s_in_range, FLAW_SCALAR_TOO_LARGE);
}

/* [v]D = [scalars[0]]P + [scalars[1]]Q - [base_scalar]B, where P is A or -A, and Q is R. */
struct ALIGNED(128) verify_work {
	struct straus straus;
	w64 points[2][4];
	w64 base_scalar[4];
	w64 flaws;
};

/* Sets the three scalars of @work. Returns the lanes in which P must be -A. */
INLINE lane_mask verify_split_scalars(struct verify_work *work, const struct challenge *challenge)
{
	const u64 none[4] = { 0 };
	struct split_scalar split;
	w64 zero[4], base_scalar[4];

	scalar_split(&split, challenge->k);
	words_splat(zero, none);
	scalar_multiply_add(base_scalar, split.v, challenge->s, zero);
	UNROLL
	for (int i = 0; i < 4; i++) {
		work->straus.scalars[0][i] = split.u[i];
		work->straus.scalars[1][i] = split.v[i];
		work->base_scalar[i] = base_scalar[i];
	}
	return split.negative;
}

/* Several threads may share @work, so each word of it is written once, with its final value. */
INLINE void verify_split(struct verify_work *work, const struct challenge *challenge,
			 const struct verify_lanes *lanes)
{
	const lane_mask negative = verify_split_scalars(work, challenge);
	w64 key[4];

	lanes_load(key, lanes->key);
	key[3] ^= w64_where(negative, 1ULL << 63);
	UNROLL
	for (int i = 0; i < 4; i++)
		work->points[0][i] = key[i];
	lanes_load(work->points[1], lanes->record + offsetof(struct verify_record, r));
	work->flaws = challenge->flaws;
}

INLINE u64 off_curve_flaw(u32 point)
{
	return point ? FLAW_MISMATCH : FLAW_KEY_OFF_CURVE;
}

/* Decodes @ways of the two points, from number @first, into Straus tables. Returns their flaws. */
INLINE w64 verify_precompute(struct verify_work *work, int first, int ways)
{
	struct point points[FE_MAX_WAYS];
	lane_mask on_curve[FE_MAX_WAYS];
	w64 flaws = w64_splat(0);

	points_decode(points, on_curve, &work->points[first], ways);
	UNROLL
	for (int way = 0; way < ways; way++) {
		flaws |= w64_where(~on_curve[way], off_curve_flaw(first + way));
		straus_precompute(work->straus.multiples[first + way], &points[way]);
	}
	return flaws;
}

INLINE lane_mask difference_passes(struct point *difference, bool cofactored)
{
	point_double(difference, cofactored ? 3 : 0);
	return point_is_identity(difference);
}

/* Returns the lanes in which the equation holds. */
INLINE lane_mask verify_new(const struct verify_work *work, const struct verify_batch *batch)
{
	struct point sum;

	straus_multiply(&sum, &work->straus);
	comb_add(&sum, w64_splat((u64)batch->base_comb), (int)batch->base_window, work->base_scalar,
		 ~no_lanes());
	return difference_passes(&sum, IS_COFACTORED(batch->policy));
}

/* [S]B - [k]A, which R should be (Lemma 5). */
INLINE void verify_known_sum(struct point *sum, const struct challenge *challenge,
			     const struct verify_lanes *lanes, const struct verify_batch *batch,
			     int window)
{
	w64 comb_size = w64_splat(COMB_ENTRIES(window) * sizeof(struct comb_entry));
	w64 key_comb = w64_mul32(lanes->comb, comb_size) + (u64)batch->key_combs;

	point_identity(sum);
	NO_UNROLL
	for (int key = 0; key < 2; key++)
		comb_add(sum, key ? key_comb : w64_splat((u64)batch->base_comb),
			 key ? window : (int)batch->base_window, key ? challenge->k : challenge->s,
			 key ? ~no_lanes() : no_lanes());
}

/*
 * Takes the sum after projective_normalise(). It is on the curve whatever the signature holds, so
 * a bad signature cannot zero an inversion that it shares with good ones (Lemma 6).
 */
INLINE lane_mask known_sum_passes_strict(const struct projective *sum,
					 const struct verify_lanes *lanes)
{
	w64 expected[4], r[4];

	affine_encode(expected, sum);
	lanes_load(r, lanes->record + offsetof(struct verify_record, r));
	return words_equal(expected, r);
}

INLINE lane_mask known_sum_passes_cofactored(struct point *sum, const struct verify_lanes *lanes)
{
	struct extended extended;
	struct addend addend;
	struct point minus_r;
	lane_mask on_curve;
	w64 r[4];

	lanes_load(r, lanes->record + offsetof(struct verify_record, r));
	r[3] ^= 1ULL << 63;
	on_curve = point_decode(&minus_r, r);
	point_extend(&extended, &minus_r);
	extended_to_addend(&addend, &extended);
	point_extend(&extended, sum);
	point_add_affine(sum, &extended, &addend, no_lanes());
	return on_curve & difference_passes(sum, true);
}

#endif
