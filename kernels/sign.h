/* SPDX-License-Identifier: MIT */
/*
 * Ed25519 signing (RFC 8032, 5.1.5 and 5.1.6) of LANES messages. No branch and no address depends
 * on a key or a nonce. Between the steps, projective_normalise() makes the points affine.
 */
#ifndef KERNELS_SIGN_H
#define KERNELS_SIGN_H

#include "kernels/encoding.h"
#include "kernels/entries.h"
#include "kernels/scalar.h"
#include "kernels/sha512.h"

#define SECRET_ROW_ENTRIES (1 << (SECRET_WINDOW - 1))

INLINE void entry_blend(w64 found[3][4], lane_mask wanted, const struct comb_entry *entry)
{
	UNROLL
	for (int i = 0; i < 4; i++) {
		found[0][i] = w64_select(wanted, w64_splat(entry->y_plus_x[i]), found[0][i]);
		found[1][i] = w64_select(wanted, w64_splat(entry->y_minus_x[i]), found[1][i]);
		found[2][i] = w64_select(wanted, w64_splat(entry->xy_2d[i]), found[2][i]);
	}
}

/* Reads the whole row, whatever the digit. */
ROUTINE void secret_look_up(struct addend *r, const struct comb_entry *comb, int row,
			    struct digit digit)
{
	w64 found[3][4];

	words_splat(found[0], comb->y_plus_x);
	words_splat(found[1], comb->y_minus_x);
	words_splat(found[2], comb->xy_2d);
	for (int i = 1; i <= SECRET_ROW_ENTRIES; i++)
		entry_blend(found, w64_eq(digit.magnitude, w64_splat(i)),
			    &comb[row * SECRET_ROW_ENTRIES + i]);
	fe_unpack(&r->y_plus_x, found[0]);
	fe_unpack(&r->y_minus_x, found[1]);
	fe_unpack(&r->t_2d, found[2]);
	addend_swap(r, digit.negative);
}

/* [scalar]B, for a scalar below L. */
ROUTINE void secret_multiply(struct projective *r, const w64 scalar[4],
			     const struct comb_entry *comb)
{
	struct point sum;

	point_identity(&sum);
	NO_UNROLL
	for (int row = 0; row < COMB_ROWS(SECRET_WINDOW); row++) {
		struct digit digit = scalar_digit(scalar, row, SECRET_WINDOW);
		struct extended extended;
		struct addend addend;

		secret_look_up(&addend, comb, row, digit);
		point_extend(&extended, &sum);
		point_add_affine(&sum, &extended, &addend, digit.negative);
	}
	point_to_projective(r, &sum);
}

#if LANES > 1
/* 32 bytes of an entry, which are blended as one vector. */
typedef u64 entry_part __attribute__((vector_size(32), aligned(32), may_alias));

/* Copies entry @magnitude of @row, and reads the whole row to do so. */
INLINE void secret_copy_entry(struct comb_entry *r, const struct comb_entry *comb, int row,
			      u64 magnitude)
{
	const struct comb_entry *before_row = &comb[(size_t)row * SECRET_ROW_ENTRIES];
	const entry_part wanted = (entry_part){ 0 } + magnitude;
	entry_part found[3] = { 0 };

	UNROLL
	for (int i = 0; i <= SECRET_ROW_ENTRIES; i++) {
		const entry_part *entry = (const entry_part *)(i ? &before_row[i] : comb);
		entry_part mask = (entry_part)(wanted == (u64)i);

		VALUE_BARRIER("+x", mask);
		UNROLL
		for (int part = 0; part < 3; part++) {
			found[part] |= entry[part] & mask;
			/* Or the compiler makes a tree of the ORs, and spills its leaves. */
			VALUE_BARRIER("+x", found[part]);
		}
	}
	UNROLL
	for (int part = 0; part < 3; part++)
		((entry_part *)r)[part] = found[part];
}

/* Each lane's term for its own row from @first_row; past the last row, the identity. */
ROUTINE lane_mask secret_look_up_rows(struct addend *r, const w64 scalar[4],
				      const struct comb_entry *comb, int first_row)
{
	struct comb_entry entries[LANES];
	lane_mask negative = no_lanes();

	for_each_lane(lane) {
		struct digit digit;

		if (first_row + lane >= COMB_ROWS(SECRET_WINDOW)) {
			entries[lane] = comb[0];
			continue;
		}
		digit = scalar_digit(scalar, first_row + lane, SECRET_WINDOW);
		secret_copy_entry(&entries[lane], comb, first_row + lane, LANE(digit.magnitude, 0));
		negative |= digit.negative & w64_eq(lane_numbers(), w64_splat(lane));
	}
	entry_load(r, lanes_address(entries, sizeof(*entries), 0), no_lanes());
	addend_swap(r, negative);
	return negative;
}

/* [scalar]B in every lane, for one scalar below L. The lanes divide the comb's rows. */
INLINE void secret_multiply_across_lanes(struct projective *r, const u64 one_scalar[4],
					 const struct comb_entry *comb)
{
	struct extended extended;
	struct addend addend;
	struct point sum;
	w64 scalar[4];

	words_splat(scalar, one_scalar);
	secret_look_up_rows(&addend, scalar, comb, 0);
	fe_small(&addend.z_2, 2);
	point_from_addend(&sum, &addend);
	for (int row = LANES; row < COMB_ROWS(SECRET_WINDOW); row += LANES) {
		const lane_mask negative = secret_look_up_rows(&addend, scalar, comb, row);

		point_extend(&extended, &sum);
		point_add_affine(&sum, &extended, &addend, negative);
	}
	for (int distance = 1; distance < LANES; distance *= 2) {
		const w64 partner = lane_numbers() ^ distance;

		point_extend(&extended, &sum);
		extended_to_addend(&addend, &extended);
		fe_permute(&addend.y_plus_x, &addend.y_plus_x, partner);
		fe_permute(&addend.y_minus_x, &addend.y_minus_x, partner);
		fe_permute(&addend.t_2d, &addend.t_2d, partner);
		fe_permute(&addend.z_2, &addend.z_2, partner);
		point_add(&sum, &extended, &addend, no_lanes());
	}
	point_to_projective(r, &sum);
}
#endif

/* Replaces the seed in each key's @scalar by the scalar and the prefix. */
INLINE void key_expand(w64 key)
{
	w64 seed[4], digest[8];

	lanes_load(seed, key + offsetof(struct signing_key, scalar));
	sha512(digest, seed, 4, w64_splat(0), w64_splat(0));
	digest[0] &= ~7ULL;
	digest[3] = (digest[3] & INT64_MAX) | 1ULL << 62;
	lanes_store(key + offsetof(struct signing_key, scalar), digest);
	lanes_store(key + offsetof(struct signing_key, prefix), digest + 4);
}

INLINE void key_point(struct projective *r, w64 key, const struct comb_entry *comb)
{
	w64 wide[8], scalar[4];

	lanes_load(wide, key + offsetof(struct signing_key, scalar));
	wide[4] = wide[5] = wide[6] = wide[7] = w64_splat(0);
	scalar_from_digest(scalar, wide);
	secret_multiply(r, scalar, comb);
}

INLINE void key_publish(w64 key, const struct projective *affine)
{
	w64 words[4];

	affine_encode(words, affine);
	lanes_store(key + offsetof(struct signing_key, public_key), words);
}

/* The addresses of each lane's key, message and output. */
struct sign_lanes {
	w64 key;
	w64 message;
	w64 length;
	w64 signature;
};

INLINE void sign_load_lanes(struct sign_lanes *lanes, const struct sign_batch *batch, u32 first)
{
	lanes->key = lanes->message = lanes->length = lanes->signature = w64_splat(0);
	for_each_lane(lane) {
		size_t item = lane_item(first, lane, batch->count);
		const struct sign_record *record = &batch->records[item];

		LANE(lanes->key, lane) = (u64)&batch->keys[record->key];
		LANE(lanes->message, lane) = record->message;
		LANE(lanes->length, lane) = record->length;
		LANE(lanes->signature, lane) = (u64)(batch->signatures + 64 * item);
	}
}

INLINE void sign_nonce(w64 nonce[4], const struct sign_batch *batch, u32 first)
{
	struct sign_lanes lanes;
	w64 prefix[4], digest[8];

	sign_load_lanes(&lanes, batch, first);
	lanes_load(prefix, lanes.key + offsetof(struct signing_key, prefix));
	sha512(digest, prefix, 4, lanes.message, lanes.length);
	scalar_from_digest(nonce, digest);
}

INLINE void sign_respond(const struct sign_batch *batch, u32 first, const w64 nonce[4],
			 const struct projective *affine_r)
{
	w64 r_and_key[8], digest[8], k[4], scalar[4], s[4];
	struct sign_lanes lanes;

	sign_load_lanes(&lanes, batch, first);
	affine_encode(r_and_key, affine_r);
	lanes_store(lanes.signature, r_and_key);
	lanes_load(r_and_key + 4, lanes.key + offsetof(struct signing_key, public_key));
	sha512(digest, r_and_key, 8, lanes.message, lanes.length);
	scalar_from_digest(k, digest);
	lanes_load(scalar, lanes.key + offsetof(struct signing_key, scalar));
	scalar_multiply_add(s, k, scalar, nonce);
	lanes_store(lanes.signature + 32, s);
}

#endif
