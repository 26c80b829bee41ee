/* SPDX-License-Identifier: MIT */
/* Ranges for the constant-time proof. Unlike the facts of flow.h, they allow for wrapping around.
 */
#ifndef LIB_PTX_SECRET_RANGE_H
#define LIB_PTX_SECRET_RANGE_H

#include "opcode.h"

/* A value of N bits equals, modulo 2^N, one of low, low + stride, ..., high. */
struct range {
	int64_t low, high;
	uint64_t stride; /* 0 for a constant */
};

#define ANY_NUMBER ((struct range){ INT64_MIN, INT64_MAX, 1 })

static inline struct range exactly(int64_t number)
{
	return (struct range){ number, number, 0 };
}

static inline bool same_range(struct range a, struct range b)
{
	return a.low == b.low && a.high == b.high && a.stride == b.stride;
}

/* Gives ANY_NUMBER if a bound does not fit. */
struct range ptx_range(__int128 low, __int128 high, uint64_t stride);
struct range ptx_join_ranges(struct range a, struct range b);
struct range ptx_add_ranges(struct range a, struct range b);

/* Moves each end of @range, inwards or outwards, to its last step within [@low, @high]. */
struct range ptx_set_limits(struct range range, __int128 low, __int128 high);

/* The numbers that an instruction of @type reads. For 64 unsigned bits, low may stay negative. */
struct range ptx_range_as(struct range range, struct type type);

/* The result of an integer instruction, given its sources. */
struct range ptx_compute_range(const struct opcode *opcode, const struct range in[FOLD_INPUTS]);

/* What is left of @a if it stands in this @relation to @b. */
struct range ptx_constrain_range(struct range a, enum mode relation, struct range b,
				 struct type type);

#endif
