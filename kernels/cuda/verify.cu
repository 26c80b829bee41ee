// SPDX-License-Identifier: MIT
#include "kernels/cuda/entry.h"

#include "kernels/verify_team.h"

static_assert(sizeof(struct verify_work) == CUDA_NEW_KEY_SCRATCH, "scratch size");

/* The scratch memory holds the new keys' work, then the known keys' sums, then their challenges. */
INLINE struct verify_work *work_at(const struct verify_args *args, u32 position)
{
	return (struct verify_work *)args->scratch + position;
}

INLINE struct projective *sum_at(const struct verify_args *args, u32 position)
{
	return (struct projective *)work_at(args, args->new_keys.count) + position;
}

INLINE struct challenge *challenge_at(const struct verify_args *args, u32 position)
{
	return (struct challenge *)sum_at(args, args->known_keys.count) + position;
}

INLINE void finish_new(const struct verify_args *args, u32 position)
{
	struct verify_work *work = work_at(args, position);
	lane_mask holds;

	NO_UNROLL
	for (int point = 0; point < 2; point++)
		work->flaws |= verify_precompute(work, point, 1);
	holds = verify_new(work, &args->new_keys);
	verify_report(&args->new_keys, position, work->flaws, holds);
}

/* Both kinds of key share a launch, so that the few new ones do not leave the device half idle. */
KERNEL(4) void verify_singly(struct verify_args args)
{
	const u32 first_known = VERIFY_FIRST_KNOWN_THREAD(args.new_keys.count);
	const bool known = thread_number() >= first_known;
	const u32 position = thread_number() - (known ? first_known : 0);
	const struct verify_batch batch = known ? args.known_keys : args.new_keys;
	struct challenge challenge;
	struct verify_lanes lanes;

	if (position >= batch.count)
		return;
	verify_load_lanes(&lanes, &batch, position);
	verify_challenge(&challenge, &lanes, batch.policy);
	if (known) {
		/* Digits are read at a variable index, so the scalars must be in memory. */
		struct challenge *stored = challenge_at(&args, position);
		struct point sum;

		*stored = challenge;
		verify_known_sum(&sum, stored, &lanes, &args.known_keys, CUDA_KEY_WINDOW);
		point_to_projective(sum_at(&args, position), &sum);
	} else {
		verify_split(work_at(&args, position), &challenge, &lanes);
		finish_new(&args, position);
	}
}

/*
 * For new keys only. All members of a team write the same work, and teams past the end repeat the
 * last signature, since shuffles need the whole warp.
 */
KERNEL(2) void verify_in_teams(struct verify_args args)
{
	const struct verify_batch *batch = &args.new_keys;
	u32 team = thread_number() / TEAM_SIZE, position = lane_item(team, 0, batch->count);
	bool reports = thread_number() % TEAM_SIZE == 0 && team == position;
	struct challenge challenge;
	struct verify_lanes lanes;
	lane_mask holds;
	w64 flaws;

	if (MEMBERS_HERE == TEAM_SIZE && !reports)
		return;
	verify_load_lanes(&lanes, batch, position);
	verify_challenge(&challenge, &lanes, batch->policy);
	verify_split(work_at(&args, position), &challenge, &lanes);
	holds = team_verify(work_at(&args, position), batch, &flaws);
	if (reports)
		verify_report(batch, position, flaws, holds);
}

KERNEL(4) void verify_known_finish(struct verify_args args)
{
	const struct verify_batch *batch = &args.known_keys;
	u32 first = thread_number(), share = thread_share(batch->count, args.threads);

	if (!share)
		return;
	projective_normalise(sum_at(&args, first), share, args.threads);
	for (u32 position = first; position < batch->count; position += args.threads) {
		struct verify_lanes lanes;

		verify_load_lanes(&lanes, batch, position);
		verify_report(batch, position, challenge_at(&args, position)->flaws,
			      known_sum_passes_strict(sum_at(&args, position), &lanes));
	}
}

KERNEL(2) void verify_known_cofactored(struct verify_args args)
{
	const struct verify_batch *batch = &args.known_keys;
	u32 position = thread_number();
	const struct projective *stored;
	struct verify_lanes lanes;
	struct point sum;

	if (position >= batch->count)
		return;
	stored = sum_at(&args, position);
	sum.e = stored->x;
	sum.h = stored->y;
	sum.f = sum.g = stored->z;
	verify_load_lanes(&lanes, batch, position);
	verify_report(batch, position, challenge_at(&args, position)->flaws,
		      known_sum_passes_cofactored(&sum, &lanes));
}
