/* SPDX-License-Identifier: MIT */
/*
 * The first stages of the combined check, which turn signatures into terms. As in buckets.h, each
 * function takes LANES items from @first, times @ways where it interleaves square roots.
 */
#ifndef KERNELS_COMBINED_TERMS_H
#define KERNELS_COMBINED_TERMS_H

#include "kernels/combined/check.h"
#include "kernels/lanes/atomic.h"
#include "kernels/verify.h"

#define PREFETCHED_LINES 5 /* of each message, while R is decoded */
#define COEFFICIENT_LIMBS 5
#define PRODUCT_LIMBS (COEFFICIENT_LIMBS + SCALAR_LIMBS - 1)

INLINE void blinding_scalar(w64 words[4], const struct combined_secret *secret)
{
	words_splat(words, secret->blinding);
	words[3] = (words[3] & ((1ULL << 59) - 1)) | 1ULL << 59;
}

/* For every COEFFICIENTS_PER_HASH signatures: their z, from SHA-512 of the seed and a counter. */
ROUTINE void terms_draw_coefficients(const struct combined_check *check, u32 first)
{
	const u32 bits = check->signatures.bits;
	const u64 size = sizeof(struct stored_scalar);
	const w64 address =
		lanes_address(check->signatures.scalars, COEFFICIENTS_PER_HASH * size, first);
	w64 input[8], digest[8], z[4];

	words_splat(input, check->secret.seed);
	input[4] = lane_numbers() + first;
	input[5] = input[6] = input[7] = z[2] = z[3] = w64_splat(0);
	sha512(digest, input, 8, w64_splat(0), w64_splat(0));
	UNROLL
	for (int i = 0; i < COEFFICIENTS_PER_HASH; i++) {
		z[0] = digest[2 * i] & (bits < 64 ? ((u64)1 << bits) - 1 : UINT64_MAX);
		z[1] = digest[2 * i + 1] & (bits > 64 ? UINT64_MAX >> (128 - bits) : 0);
		lanes_store(address + i * size, z);
	}
}

INLINE void load_key_encoding(w64 words[4], const struct combined_check *check, u32 first)
{
	const lane_mask is_base = w64_is_zero(lane_numbers() + first);
	w64 address = w64_splat(0), base[4];

	for_each_lane(lane)
		LANE(address, lane) =
			(u64)&check->batch.keys[lane_item(first, lane, check->keys.count)];
	lanes_load(words, address);
	words_splat(base, base_point_y);
	base[3] |= 1ULL << 63;
	UNROLL
	for (int i = 0; i < 4; i++)
		words[i] = w64_select(is_base, base[i], words[i]);
}

/* For each key. One that is off the curve is stored as the identity. */
INLINE void terms_decode_keys(const struct combined_check *check, u32 first, int ways)
{
	struct point keys[FE_MAX_WAYS], identity;
	lane_mask on_curve[FE_MAX_WAYS];
	w64 words[FE_MAX_WAYS][4];

	UNROLL
	for (int way = 0; way < ways; way++)
		load_key_encoding(words[way], check, first + way * LANES);
	points_decode(keys, on_curve, words, ways);
	point_identity(&identity);
	UNROLL
	for (int way = 0; way < ways; way++, first += LANES) {
		const w64 flag = w64_where(on_curve[way], 1);

		point_select(&keys[way], on_curve[way], &keys[way], &identity);
		entry_store_affine(
			lanes_address(check->keys.points, sizeof(struct comb_entry), first),
			&keys[way].e, &keys[way].h);
		for_each_lane(lane)
			check->key_on_curve[first + lane] = (u8)LANE(flag, lane);
	}
}

/* Adds z * @scalar to sums[@index]. */
ROUTINE void add_to_sums(struct scalar_sum *sums, w64 index, const w64 z[4], const w64 scalar[4])
{
	w64 z_limbs[COEFFICIENT_LIMBS], limbs[SCALAR_LIMBS], product[PRODUCT_LIMBS];

	limbs_from_words(z_limbs, COEFFICIENT_LIMBS, z, 2);
	limbs_from_words(limbs, SCALAR_LIMBS, scalar, 4);
	limbs_multiply(product, PRODUCT_LIMBS, z_limbs, COEFFICIENT_LIMBS, limbs);
	for_each_lane(lane) {
		struct scalar_sum *sum = &sums[LANE(index, lane)];

		UNROLL
		for (int i = 0; i < PRODUCT_LIMBS; i++)
			shared_add64(&sum->limbs[i], LANE(product[i], lane));
	}
}

/*
 * Turns @r into P = R + [t]A, and @k into k - t, a multiple of 8 (Lemma 7). With t from -3 to 4,
 * |t| is 2 * (0, 1 or 2) + (0 or 1).
 */
ROUTINE void move_torsion_to_r(struct point *r, w64 k[4], w64 key_entry)
{
	const w64 rest = k[0] & 7;
	const lane_mask negative = w64_lt(w64_splat(4), rest);
	const w64 magnitude = w64_select(negative, 8 - rest, rest);
	struct point multiple, other;
	struct extended extended;
	struct addend key, addend;

	k[0] -= rest;
	words_add_small(k, k, w64_where(negative, 8));

	entry_load(&key, key_entry, negative);
	fe_small(&key.z_2, 2);
	point_from_addend(&multiple, &key);
	other = multiple;
	point_double(&other, 1);
	point_select(&multiple, w64_bit(magnitude, 2), &other, &multiple);
	point_identity(&other);
	point_select(&multiple, w64_is_zero(magnitude >> 1), &other, &multiple);
	point_double(&multiple, 1);
	point_extend(&extended, &multiple);
	point_add_affine(&other, &extended, &key, negative);
	point_select(&multiple, w64_bit(magnitude, 0), &other, &multiple);

	addend_from_affine(&addend, &r->e, &r->h);
	point_extend(&extended, &multiple);
	point_add_affine(r, &extended, &addend, no_lanes());
}

/* Lanes past the end of the batch repeat its last signature, but add nothing to any sum. */
ROUTINE void finish_signature(const struct combined_check *check, u32 first, struct point *r,
			      lane_mask r_on_curve)
{
	const struct verify_batch *batch = &check->batch;
	const w64 z_address =
		lanes_address(check->signatures.scalars, sizeof(struct stored_scalar), first);
	const w64 entry = lanes_address(check->signatures.points, sizeof(struct comb_entry), first);
	w64 key = w64_splat(0), flaws = w64_splat(0), z[4];
	struct challenge challenge;
	struct verify_lanes lanes;
	struct point identity;
	lane_mask takes_part;

	for_each_lane(lane) {
		const u32 number = verify_lane_record(batch, first, lane)->key;

		LANE(key, lane) = number;
		LANE(flaws, lane) = check->key_on_curve[number] ? 0 : FLAW_KEY_OFF_CURVE;
	}
	verify_load_lanes(&lanes, batch, first);
	verify_challenge(&challenge, &lanes, batch->policy);
	flaws |= challenge.flaws | w64_where(~r_on_curve, FLAW_MISMATCH);
	takes_part = w64_is_zero(flaws) & w64_lt(lane_numbers() + first, w64_splat(batch->count));
	verify_store_outcomes(batch, first,
			      flaws | w64_where(w64_is_zero(flaws), VERIFY_UNDECIDED));

	/* Garbage from an R that is off the curve could zero the inversion that follows. */
	point_identity(&identity);
	point_select(r, takes_part, r, &identity);
	if (IS_COFACTORED(batch->policy)) {
		entry_store_affine(entry, &r->e, &r->h);
	} else {
		struct projective p;

		move_torsion_to_r(r, challenge.k,
				  w64_mul32(key, w64_splat(sizeof(struct comb_entry))) +
					  (u64)check->keys.points);
		point_to_projective(&p, r);
		entry_store(entry, &p.x, &p.y, &p.z);
	}
	lanes_store(lanes_address(check->challenges, sizeof(struct stored_scalar), first),
		    challenge.k);

	lanes_load(z, z_address);
	UNROLL
	for (int i = 0; i < 2; i++)
		z[i] = w64_select(takes_part, z[i], w64_splat(0));
	lanes_store(z_address, z);
	/* Only a fault gives z = 0, which would hide the signature. So it makes the total wrong. */
	if (lanes_any(takes_part & w64_is_zero(z[0] | z[1])))
		shared_add64(&check->base_sums[0].limbs[0], 1);
	add_to_sums(check->key_sums, key, z, challenge.k);
	add_to_sums(check->base_sums, (lane_numbers() + first) % BASE_SUM_PARTS, z, challenge.s);
}

/*
 * For each signature, with the padding. A flawed one gets z = 0, and so stays out of every sum. The
 * hash and the decoding read R and the key from the library's one copy of them.
 */
INLINE void terms_take_signatures(const struct combined_check *check, u32 first, int ways)
{
	struct point points[FE_MAX_WAYS];
	lane_mask on_curve[FE_MAX_WAYS];
	w64 words[FE_MAX_WAYS][4];

	UNROLL
	for (int way = 0; way < ways; way++) {
		struct verify_lanes lanes;

		verify_load_lanes(&lanes, &check->batch, first + way * LANES);
		UNROLL
		for (int line = 0; line < PREFETCHED_LINES; line++)
			lanes_prefetch(lanes.message + (u64)64 * line);
		lanes_load(words[way], lanes.record + offsetof(struct verify_record, r));
	}
	points_decode(points, on_curve, words, ways);
	UNROLL
	for (int way = 0; way < ways; way++)
		finish_signature(check, first + way * LANES, &points[way], on_curve[way]);
}

/* Under strict only. Makes @count of the P affine in each lane, @stride apart, with one inversion.
 */
ROUTINE void terms_normalise(const struct combined_check *check, u32 first, u32 count, u32 stride)
{
	const u64 step = (u64)stride * sizeof(struct comb_entry);
	w64 entry = lanes_address(check->signatures.points, sizeof(struct comb_entry), first);
	struct fe product;

	fe_small(&product, 1);
	NO_UNROLL
	for (u32 i = 0; i < count; i++) {
		struct projective point;

		entry_load_projective(&point, entry + i * step);
		batch_invert_step(&point, &product);
		entry_store(entry + i * step, &point.x, &point.y, &point.z);
	}
	fe_invert(&product, &product);
	NO_UNROLL
	while (count--)
		entry_finish(entry + count * step, &product);
}

/* For each key. Reducing modulo L changes only the total's torsion part, which test 1 ignores. */
ROUTINE void terms_reduce_key_sums(const struct combined_check *check, u32 first)
{
	const w64 address = lanes_address(check->key_sums, sizeof(struct scalar_sum), first);
	const lane_mask is_base = w64_is_zero(lane_numbers() + first);
	w64 limbs[WIDE_LIMBS], blinding[SCALAR_LIMBS], words[4];

	UNROLL
	for (int i = 0; i < 16; i += 4)
		lanes_load(limbs + i, address + i * sizeof(u64));
	limbs[16] = limbs[17] = limbs[18] = w64_splat(0);
	blinding_scalar(words, &check->secret);
	limbs_from_words(blinding, SCALAR_LIMBS, words, 4);
	UNROLL
	for (int i = 0; i < SCALAR_LIMBS; i++)
		limbs[i] += w64_select(is_base, blinding[i], w64_splat(0));
	for (int part = 0; !first && part < BASE_SUM_PARTS; part++) {
		UNROLL
		for (int i = 0; i < PRODUCT_LIMBS; i++)
			limbs[i] += w64_where(is_base, check->base_sums[part].limbs[i]);
	}
	limbs_carry(limbs, WIDE_LIMBS);
	scalar_reduce_limbs(words, limbs);
	lanes_store(lanes_address(check->keys.scalars, sizeof(struct stored_scalar), first), words);
}

#endif
