/* SPDX-License-Identifier: MIT */
/*
 * Estimates how often each key has signed lately, in memory that does not grow with the number of
 * keys. It is a count-min sketch whose counts are halved now and then, as in TinyLFU, so a key that
 * signs regularly stands out however many one-off keys come between its signatures.
 */
#ifndef LIB_JOBS_VERIFY_KEY_SKETCH_H
#define LIB_JOBS_VERIFY_KEY_SKETCH_H

#include "kernels/base.h"

#define SKETCH_ROWS 4
#define SKETCH_COLUMNS 16

/* All of a key's counters are in one block, and so in one cache line. */
struct sketch_block {
	u8 counts[SKETCH_ROWS][SKETCH_COLUMNS];
};

struct key_sketch {
	struct sketch_block *blocks;
	u32 block_count;
	u32 additions; /* since the counts were halved */
};

/* Sized to find about @keys regular signers. Returns false without memory. */
bool key_sketch_init(struct key_sketch *sketch, u32 keys);
void key_sketch_destroy(struct key_sketch *sketch);

/* The top 24 bits of a key's hash choose its block, and the next 16 its counters. */
static inline struct sketch_block *key_sketch_block(const struct key_sketch *sketch, u64 hash)
{
	return &sketch->blocks[(hash >> 40) * sketch->block_count >> 24];
}

/* Counts a signature, and returns the key's estimate, which can be a little too high. */
unsigned int key_sketch_add(struct key_sketch *sketch, u64 hash);

#endif
