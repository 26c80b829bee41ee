/* SPDX-License-Identifier: MIT */
/* team.h for a GPU. Every thread of a warp must make the same calls. */
#ifndef KERNELS_LANES_TEAM_THREADS_H
#define KERNELS_LANES_TEAM_THREADS_H

#ifdef __CUDACC__
#define WHOLE_WARP 0xffffffff

INLINE w64 role_value(u32 by_role, int member)
{
	return by_role >> (threadIdx.x % TEAM_SIZE * 4) & 15;
}

INLINE void team_shuffle(struct team_fe *r, const struct team_fe *a, u32 sources)
{
	UNROLL
	for (int i = 0; i < 8; i++)
		r->of[0].limb[i] = __shfl_sync(WHOLE_WARP, a->of[0].limb[i],
					       (u32)role_value(sources, 0), TEAM_SIZE);
}

/* For values of up to 32 bits. */
INLINE w64 team_or(const w64 values[MEMBERS_HERE])
{
	u32 pair = (u32)values[0] | __shfl_xor_sync(WHOLE_WARP, (u32)values[0], 1);

	return pair | __shfl_xor_sync(WHOLE_WARP, pair, 2);
}

INLINE int teams_max(int value)
{
	UNROLL
	for (int distance = 16; distance; distance /= 2)
		value = max(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
	return value;
}
#else
INLINE w64 role_value(u32 by_role, int member)
{
	return by_role >> (member * 4) & 15;
}

INLINE void team_shuffle(struct team_fe *r, const struct team_fe *a, u32 sources)
{
	const struct team_fe before = *a;

	for_each_member(member)
		r->of[member] = before.of[role_value(sources, member)];
}

INLINE w64 team_or(const w64 values[MEMBERS_HERE])
{
	return values[0] | values[1] | values[2] | values[3];
}

INLINE int teams_max(int value)
{
	return value;
}
#endif

INLINE void team_shuffle_where(struct team_fe *r, const struct team_fe *a, lane_mask mask,
			       u32 sources)
{
	team_shuffle(r, a, mask ? sources : OWN_ROLES);
}

INLINE void team_look_up(struct team_fe *r, const struct team_fe *table, w64 index)
{
	*r = table[index];
}

#endif
