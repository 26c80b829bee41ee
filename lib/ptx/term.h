/* SPDX-License-Identifier: MIT */
/* The symbolic value of a register. */
#ifndef LIB_PTX_TERM_H
#define LIB_PTX_TERM_H

#include "arena.h"

enum term_flag {
	IS_TRACKED = 1 << 0, /* without this nothing is known, not even whether threads agree */
	PER_THREAD = 1 << 1, /* depends on the thread's id */
	IS_ASSUMED = 1 << 2, /* follows from an assumption about the thread's own data */
	FROM_INPUT = 1 << 3, /* depends on a parameter, on memory or on the block's id */
	FROM_BLOCK_SIZE = 1 << 4,

	/* These describe its symbols. */
	IS_PRIVATE = 1 << 5, /* one stands for data of the thread's own */
	IS_UNIFORM = 1 << 6, /* one stands for the same value in all threads */
	IS_SCALED = 1 << 7, /* one is multiplied by something that depends on the thread */

	FROM_UNWRITTEN = 1 << 8, /* depends on shared memory that no thread has written */
};

#define SYMBOL_FLAGS (IS_PRIVATE | IS_UNIFORM | IS_SCALED)

/* Five more flags hold the lane bits across which butterfly shuffles have mixed the value. */
#define MIXED_LANES_SHIFT 9

#define UNKNOWN_BITS 48

/*
 * A number plus a linear combination of symbols. Each symbol is a hash of what it stands for, so
 * combinations add and scale as integers do, and are equal only if they are the same.
 */
struct term {
	uint64_t known;
	uint64_t unknown : UNKNOWN_BITS;
	uint64_t flags : 64 - UNKNOWN_BITS;
};

#define UNTRACKED ((struct term){ 0 })

static inline struct term known_term(uint64_t number, unsigned int flags)
{
	return (struct term){ number, 0, (flags & ~SYMBOL_FLAGS) | IS_TRACKED };
}

static inline struct term symbol_term(uint64_t hash, unsigned int flags)
{
	return (struct term){
		0, hash | 1, flags | IS_TRACKED | FROM_INPUT | (flags & IS_PRIVATE ? 0 : IS_UNIFORM)
	};
}

/* For a constant in the text; see struct constant. */
static inline struct term float_term(uint64_t value)
{
	return value >> 32 ? symbol_term(value, 0) : known_term((int32_t)value, 0);
}

static inline bool is_known(struct term term)
{
	return term.flags & IS_TRACKED && !term.unknown;
}

static inline uint64_t hash_term(uint64_t seed, struct term term)
{
	return ptx_hash(ptx_hash(seed, term.unknown), term.known);
}

#endif
