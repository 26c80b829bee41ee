/* SPDX-License-Identifier: MIT */
/*
 * Updates of memory that other items of the same stage may update too. They are atomic on a GPU. On
 * a CPU, and in the stand-in driver, one thread runs all the items of a stage.
 */
#ifndef KERNELS_LANES_ATOMIC_H
#define KERNELS_LANES_ATOMIC_H

#include "kernels/base.h"

#ifdef __CUDACC__
INLINE u32 shared_exchange(u32 *place, u32 value)
{
	return atomicExch(place, value);
}

INLINE u32 shared_add(u32 *place, u32 value)
{
	return atomicAdd(place, value);
}

INLINE void shared_add64(u64 *place, u64 value)
{
	atomicAdd((unsigned long long *)place, value);
}
#else
/* These two return the old value. */
INLINE u32 shared_exchange(u32 *place, u32 value)
{
	const u32 old = *place;

	*place = value;
	return old;
}

INLINE u32 shared_add(u32 *place, u32 value)
{
	return shared_exchange(place, *place + value);
}

INLINE void shared_add64(u64 *place, u64 value)
{
	*place += value;
}
#endif

#endif
