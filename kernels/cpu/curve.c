// SPDX-License-Identifier: MIT
/* Ed25519 on a CPU. Compiled once for each back end, which LANES_HEADER and BACKEND name. */
#include LANES_HEADER

#include "kernels/cpu/backends.h"
#include "kernels/sign.h"
#include "kernels/tables.h"
#include "kernels/verify.h"

/* How many groups of lanes share an inversion. */
#define INVERSION_GROUPS 32

/* Secrets left in registers would be saved to a stack by a signal or by lazy symbol binding. */
#if __has_attribute(zero_call_used_regs)
#define CLEARS_REGISTERS __attribute__((zero_call_used_regs("all")))
#else
#define CLEARS_REGISTERS
#endif

static void verify_new_keys(const struct verify_batch *batch)
{
	for (u32 first = 0; first < batch->count; first += LANES) {
		struct challenge challenge;
		struct verify_lanes lanes;
		struct verify_work work;

		verify_load_lanes(&lanes, batch, first);
		verify_challenge(&challenge, &lanes, batch->policy);
		verify_split(&work, &challenge, &lanes);
		work.flaws |= verify_precompute(&work, 0, 2);
		verify_report(batch, first, work.flaws, verify_new(&work, batch));
	}
}

static void verify_known_keys(const struct verify_batch *batch)
{
	for (u32 first = 0; first < batch->count; first += INVERSION_GROUPS * LANES) {
		struct projective sums[INVERSION_GROUPS];
		w64 flaws[INVERSION_GROUPS];
		struct verify_lanes lanes;
		u32 groups = 0;

		for (u32 at = first; at < batch->count && groups < INVERSION_GROUPS; at += LANES) {
			struct challenge challenge;
			struct point sum;

			verify_load_lanes(&lanes, batch, at);
			verify_challenge(&challenge, &lanes, batch->policy);
			verify_known_sum(&sum, &challenge, &lanes, batch, CPU_KEY_WINDOW);
			if (IS_COFACTORED(batch->policy))
				verify_report(batch, at, challenge.flaws,
					      known_sum_passes_cofactored(&sum, &lanes));
			else
				point_to_projective(&sums[groups], &sum);
			flaws[groups++] = challenge.flaws;
		}
		if (IS_COFACTORED(batch->policy))
			continue;
		projective_normalise(sums, groups, 1);
		for (u32 group = 0; group < groups; group++) {
			verify_load_lanes(&lanes, batch, first + group * LANES);
			verify_report(batch, first + group * LANES, flaws[group],
				      known_sum_passes_strict(&sums[group], &lanes));
		}
	}
}

static void build_combs(struct comb_entry *combs, const struct comb_request *requests, u32 count)
{
	for (u32 first = 0; first < count; first += LANES) {
		w64 comb = w64_splat(0), address = w64_splat(0), key[4];

		for_each_lane(lane) {
			const struct comb_request *request =
				&requests[lane_item(first, lane, count)];

			LANE(address, lane) = (u64)request->key;
			LANE(comb, lane) =
				(u64)&combs[(size_t)request->comb * COMB_ENTRIES(CPU_KEY_WINDOW)];
		}
		lanes_load(key, address);
		comb_build(comb, CPU_KEY_WINDOW, key, 0, COMB_ENTRIES(CPU_KEY_WINDOW) - 1);
	}
}

static w64 key_addresses(const struct signing_key *keys, u32 first, u32 count)
{
	w64 address = w64_splat(0);

	for_each_lane(lane)
		LANE(address, lane) = (u64)&keys[lane_item(first, lane, count)];
	return address;
}

static CLEARS_REGISTERS void derive_keys(struct signing_key *keys, u32 count, bool expand_seeds)
{
	for (u32 first = 0; first < count; first += INVERSION_GROUPS * LANES) {
		struct projective points[INVERSION_GROUPS];
		u32 groups = 0;

		for (u32 at = first; at < count && groups < INVERSION_GROUPS; at += LANES) {
			w64 key = key_addresses(keys, at, count);

			if (expand_seeds)
				key_expand(key);
			key_point(&points[groups++], key, secret_comb);
		}
		projective_normalise(points, groups, 1);
		for (u32 group = 0; group < groups; group++)
			key_publish(key_addresses(keys, first + group * LANES, count),
				    &points[group]);
	}
}

static CLEARS_REGISTERS void sign(const struct sign_batch *batch)
{
	for (u32 first = 0; first < batch->count; first += INVERSION_GROUPS * LANES) {
		struct projective points[INVERSION_GROUPS];
		w64 nonces[INVERSION_GROUPS][4];
		u32 groups = 0;

		for (u32 at = first; at < batch->count && groups < INVERSION_GROUPS; at += LANES) {
			sign_nonce(nonces[groups], batch, at);
			secret_multiply(&points[groups], nonces[groups], batch->secret_comb);
			groups++;
		}
		projective_normalise(points, groups, 1);
		for (u32 group = 0; group < groups; group++)
			sign_respond(batch, first + group * LANES, nonces[group], &points[group]);
	}
}

const struct curve_backend BACKEND(curve) = {
	.lanes = LANES,
	.verify_new = verify_new_keys,
	.verify_known = verify_known_keys,
	.build_combs = build_combs,
	.derive_keys = derive_keys,
	.sign = sign,
};
