/* SPDX-License-Identifier: MIT */
/*
 * Four GPU threads that hold a field element each and exchange them. Compiled for the host, the
 * first thread holds all four. Every thread of a warp must make the same calls.
 */
#ifndef KERNELS_LANES_TEAM_H
#define KERNELS_LANES_TEAM_H

#include "kernels/lanes/cuda.h"

#ifdef __CUDACC__
#define MEMBERS_HERE 1
#define WHOLE_WARP 0xffffffff
#else
#define MEMBERS_HERE TEAM_SIZE
#endif

#define for_each_member(member) for (int member = 0; member < MEMBERS_HERE; member++)

/* A small number for each of the four roles. */
#define BY_ROLE(a, b, c, d) ((a) | (b) << 4 | (c) << 8 | (d) << 12)

struct team_fe {
	struct fe of[MEMBERS_HERE];
};

#ifdef __CUDACC__
INLINE u32 for_role(u32 by_role, int member)
{
	return by_role >> (threadIdx.x % TEAM_SIZE * 4) & 15;
}

/* Each member gets the element of the role that @sources names for it. */
INLINE void team_shuffle(struct team_fe *r, const struct team_fe *a, u32 sources)
{
	UNROLL
	for (int i = 0; i < 8; i++)
		r->of[0].limb[i] =
			__shfl_sync(WHOLE_WARP, a->of[0].limb[i], for_role(sources, 0), TEAM_SIZE);
}

INLINE u32 team_or(const u32 values[MEMBERS_HERE])
{
	u32 pair = values[0] | __shfl_xor_sync(WHOLE_WARP, values[0], 1);

	return pair | __shfl_xor_sync(WHOLE_WARP, pair, 2);
}

INLINE int warp_max(int value)
{
	UNROLL
	for (int distance = 16; distance; distance /= 2)
		value = max(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
	return value;
}
#else
INLINE u32 for_role(u32 by_role, int member)
{
	return by_role >> (member * 4) & 15;
}

INLINE void team_shuffle(struct team_fe *r, const struct team_fe *a, u32 sources)
{
	const struct team_fe before = *a;

	for_each_member(member)
		r->of[member] = before.of[for_role(sources, member)];
}

INLINE u32 team_or(const u32 values[MEMBERS_HERE])
{
	return values[0] | values[1] | values[2] | values[3];
}

INLINE int warp_max(int value)
{
	return value;
}
#endif

#endif
