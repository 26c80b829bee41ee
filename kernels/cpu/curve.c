// SPDX-License-Identifier: MIT
/* Ed25519 on a CPU. Compiled once for each back end, which LANES_HEADER and BACKEND name. */
#include LANES_HEADER

#include "kernels/cpu/backends.h"
#include "kernels/sign.h"
#include "kernels/tables.h"
#include "kernels/verify.h"
#if LANES > 1
#include "kernels/verify_lone.h"
#endif

/* How many groups of lanes share an inversion. Signing keeps its groups on the stack. */
#define INVERSION_GROUPS 32
#define SIGNING_GROUPS 12

/* The sums of signatures with known keys, while they wait for an inversion. */
struct known_sums {
	struct projective sums[INVERSION_GROUPS];
	w64 flaws[INVERSION_GROUPS];
};

_Static_assert(sizeof(struct known_sums) <= VERIFY_SCRATCH_BYTES &&
		       sizeof(struct verify_work) <= VERIFY_SCRATCH_BYTES,
	       "scratch size");

/* Secrets left in registers would be saved to a stack by a signal or by lazy symbol binding. */
#if __has_attribute(zero_call_used_regs)
#define CLEARS_REGISTERS __attribute__((zero_call_used_regs("all")))
#else
#define CLEARS_REGISTERS
#endif

ROUTINE void prepare_work(struct verify_work *work, const struct verify_batch *batch, u32 first)
{
	struct challenge challenge;
	struct verify_lanes lanes;

	verify_load_lanes(&lanes, batch, first);
	verify_challenge(&challenge, &lanes, batch->policy);
	verify_split(work, &challenge, &lanes);
}

#if LANES > 1
#define TEAMS (LANES / TEAM_SIZE)

/* Verifies TEAMS signatures from @first, in about half the time of a full vector. */
ROUTINE void verify_in_teams(struct verify_work *work, const struct verify_batch *batch, u32 first)
{
	struct verify_batch repeated = *batch;
	u32 order[LANES];
	lane_mask holds;
	w64 flaws;

	for_each_lane(lane)
		order[lane] = batch->order[lane_item(first, lane / TEAM_SIZE, batch->count)];
	repeated.order = order;
	repeated.count = LANES;
	prepare_work(work, &repeated, 0);
	holds = team_verify(work, &repeated, &flaws);
	verify_report(&repeated, 0, flaws, holds);
}

/* Lanes past the end repeat the @last signature, so all of them have it. */
ROUTINE void verify_alone(struct verify_work *work, const struct verify_batch *batch, u32 last)
{
	struct scalar_challenge computed;
	struct challenge challenge;
	struct verify_lanes lanes;
	lane_mask holds;
	w64 flaws;

	lanes_leave();
	compute_challenge(&computed, batch, last);
	words_splat(challenge.s, computed.s);
	words_splat(challenge.k, computed.k);
	challenge.flaws = w64_splat(computed.flaws);
	verify_load_lanes(&lanes, batch, last);
	verify_split(work, &challenge, &lanes);
	holds = lone_verify(work, batch, &flaws);
	verify_report(batch, last, flaws, holds);
}
#else
void compute_challenge(struct scalar_challenge *computed, const struct verify_batch *batch,
		       u32 item)
{
	struct challenge challenge;
	struct verify_lanes lanes;

	verify_load_lanes(&lanes, batch, item);
	verify_challenge(&challenge, &lanes, batch->policy);
	memcpy(computed->s, challenge.s, sizeof(computed->s));
	memcpy(computed->k, challenge.k, sizeof(computed->k));
	computed->flaws = challenge.flaws;
}
#endif

static void verify_new_keys(const struct verify_batch *batch, void *scratch)
{
	struct verify_work *work = scratch;

	for (u32 first = 0; first < batch->count; first += LANES) {
#if LANES > 1
		if (batch->count - first == 1) {
			verify_alone(work, batch, first);
			break;
		}
		if (TEAMS > 1 && batch->count - first <= TEAMS) {
			verify_in_teams(work, batch, first);
			break;
		}
#endif
		prepare_work(work, batch, first);
		work->flaws |= verify_precompute(work, 0, 2);
		verify_report(batch, first, work->flaws, verify_new(work, batch));
	}
	lanes_leave();
}

static void verify_known_keys(const struct verify_batch *batch, void *scratch)
{
	struct projective *sums = ((struct known_sums *)scratch)->sums;
	w64 *flaws = ((struct known_sums *)scratch)->flaws;

	for (u32 first = 0; first < batch->count; first += INVERSION_GROUPS * LANES) {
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
	lanes_leave();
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
	lanes_leave();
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
	for (u32 first = 0; first < count; first += SIGNING_GROUPS * LANES) {
		struct projective points[SIGNING_GROUPS];
		u32 groups = 0;

		for (u32 at = first; at < count && groups < SIGNING_GROUPS; at += LANES) {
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
	lanes_leave();
}

static CLEARS_REGISTERS void sign(const struct sign_batch *batch)
{
	for (u32 first = 0; first < batch->count; first += SIGNING_GROUPS * LANES) {
		struct projective points[SIGNING_GROUPS];
		w64 nonces[SIGNING_GROUPS][4];
		u32 groups = 0;

		for (u32 at = first; at < batch->count && groups < SIGNING_GROUPS; at += LANES) {
			sign_nonce(nonces[groups], batch, at);
			secret_multiply(&points[groups], nonces[groups], batch->secret_comb);
			groups++;
		}
		projective_normalise(points, groups, 1);
		for (u32 group = 0; group < groups; group++)
			sign_respond(batch, first + group * LANES, nonces[group], &points[group]);
	}
	lanes_leave();
}

#if LANES > 1
static CLEARS_REGISTERS void multiply_one(struct base_multiple *product, const u64 scalar[4],
					  const struct comb_entry *comb)
{
	struct projective point;
	w64 words[3][4];

	secret_multiply_across_lanes(&point, scalar, comb);
	fe_pack(words[0], &point.x);
	fe_pack(words[1], &point.y);
	fe_pack(words[2], &point.z);
	for (int i = 0; i < 12; i++)
		product->xyz[i / 4][i % 4] = LANE(words[i / 4][i % 4], 0);
	lanes_leave();
}

/* Hashing and inverting are serial, and a scalar unit is quicker at them than a lane is. */
static void sign_lone(const struct sign_batch *batch)
{
	sign_with_multiplier(batch, multiply_one);
}
#else
CLEARS_REGISTERS void sign_with_multiplier(const struct sign_batch *batch, base_multiplier multiply)
{
	for (u32 item = 0; item < batch->count; item++) {
		struct base_multiple product;
		struct projective point;
		w64 nonce[4];

		sign_nonce(nonce, batch, item);
		multiply(&product, nonce, batch->secret_comb);
		fe_unpack(&point.x, product.xyz[0]);
		fe_unpack(&point.y, product.xyz[1]);
		fe_unpack(&point.z, product.xyz[2]);
		projective_normalise(&point, 1, 1);
		sign_respond(batch, item, nonce, &point);
	}
}
#endif

const struct curve_backend BACKEND(curve) = {
	.lanes = LANES,
	.combined = &BACKEND(combined),
	.verify_new = verify_new_keys,
	.verify_known = verify_known_keys,
	.build_combs = build_combs,
	.derive_keys = derive_keys,
	.sign = sign,
#if LANES > 1
	.sign_lone = sign_lone,
#else
	.sign_lone = sign,
#endif
};
