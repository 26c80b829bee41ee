/* SPDX-License-Identifier: MIT */
/*
 * Decides which keys have a comb, on the CPU or on one GPU, and finds them. It knows a comb only by
 * its number, and remembers no verdict.
 *
 * A key is admitted once it has made KEY_ADMISSION signatures lately that were valid, or were left
 * undecided by a failed check, if there is a free comb or one whose key has long been idle.
 * Building a comb spends credit. The first credit fills the cache once, and after that verifying
 * earns 2% of its cost, or 12% with a comb. So traffic that is made to waste combs is only 2%
 * slower.
 */
#ifndef LIB_JOBS_VERIFY_KEY_CACHE_H
#define LIB_JOBS_VERIFY_KEY_CACHE_H

#include "kernels/records.h"

#define KEY_ADMISSION 16 /* signatures */

struct key_cache;

/* @build_cost is what a comb costs, in verifications. A @capacity of 0 is allowed. */
struct key_cache *key_cache_create(u32 capacity, u32 build_cost);
void key_cache_destroy(struct key_cache *cache);

/* Empties it, whatever state other threads left it in. */
void key_cache_reset(struct key_cache *cache);

/* A comb that is found after enter() is not rebuilt until leave(), which takes its result. */
unsigned int key_cache_enter(struct key_cache *cache);
void key_cache_leave(struct key_cache *cache, unsigned int epoch);

/* The number of the key's comb, or -1. It takes no lock. */
int key_cache_find(struct key_cache *cache, const u8 key[32], u64 *hash);

/* A chunk's @count signatures whose keys were not found; @known others were. */
struct key_usage {
	const struct verify_record *records;
	const struct verify_key *keys;
	const u8 *outcomes;
	const u32 *order; /* the record of each */
	const u64 *hashes; /* from key_cache_find() */
	u32 count, known;
};

void key_cache_record(struct key_cache *cache, const struct key_usage *usage);

/*
 * Hands out combs to build: at most @max, and a multiple of @lanes unless the rest have waited
 * long. They can be found once they are published.
 */
u32 key_cache_take(struct key_cache *cache, struct comb_request *requests, u32 lanes, u32 max);
void key_cache_publish(struct key_cache *cache, const struct comb_request *requests, u32 count);

#endif
