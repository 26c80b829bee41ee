/* SPDX-License-Identifier: MIT */
/* team.h for vectors: each four lanes are a team. */
#ifndef KERNELS_LANES_TEAM_LANES_H
#define KERNELS_LANES_TEAM_LANES_H

INLINE w64 role_value(u32 by_role, int member)
{
	(void)member;
	return w64_splat(by_role) >> (lane_numbers() % TEAM_SIZE * 4) & 15;
}

INLINE w64 source_lanes(u32 sources)
{
	return lane_numbers() / TEAM_SIZE * TEAM_SIZE + role_value(sources, 0);
}

INLINE void team_shuffle(struct team_fe *r, const struct team_fe *a, u32 sources)
{
	member_permute(r->of, a->of, source_lanes(sources));
}

INLINE void team_shuffle_where(struct team_fe *r, const struct team_fe *a, lane_mask mask,
			       u32 sources)
{
	member_permute(r->of, a->of, w64_select(mask, source_lanes(sources), lane_numbers()));
}

INLINE void team_look_up(struct team_fe *r, const struct team_fe *table, w64 index)
{
	*r = table[LANE(index, 0)];
	for (int lane = TEAM_SIZE; lane < LANES; lane += TEAM_SIZE)
		member_select(r->of, w64_lt(lane_numbers(), w64_splat(lane)), r->of,
			      table[LANE(index, lane)].of);
}

INLINE w64 team_or(const w64 values[MEMBERS_HERE])
{
	const w64 pair = values[0] | w64_permute(values[0], lane_numbers() ^ 1);

	return pair | w64_permute(pair, lane_numbers() ^ 2);
}

/* The callers' values already cover all lanes. */
INLINE int teams_max(int value)
{
	return value;
}

#endif
