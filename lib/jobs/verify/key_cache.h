/* SPDX-License-Identifier: MIT */
/*
 * Decides which keys have a comb, on the CPU or on one GPU, and finds them. The combs themselves
 * are the engine's: here they are only numbers. No verdict is remembered.
 *
 * A key is admitted after it has signed validly often enough, if there is credit. Verifying earns a
 * fiftieth of its cost as credit, and more with a comb, so traffic that is made to waste combs
 * loses 2% once the first credit, enough to fill the cache, is spent.
 */
#ifndef LIB_JOBS_VERIFY_KEY_CACHE_H
#define LIB_JOBS_VERIFY_KEY_CACHE_H

#include "kernels/records.h"

#define KEY_ADMISSION 16 /* valid signatures */

struct key_cache;

/* @build_cost is what a comb costs, in verifications. A @capacity of 0 is allowed. */
struct key_cache *key_cache_create(u32 capacity, u32 build_cost);
void key_cache_destroy(struct key_cache *cache);

/* Empties it, whatever state other threads left it in. */
void key_cache_reset(struct key_cache *cache);

/* A comb that is found between these two calls stays as it is until the second. */
unsigned int key_cache_enter(struct key_cache *cache);
void key_cache_leave(struct key_cache *cache, unsigned int ticket);

/* The number of the key's comb, or -1. It takes no lock. */
int key_cache_find(struct key_cache *cache, const u8 key[32], u64 *hash);

/* The signatures of a chunk whose keys were not found, and how many others' were. */
struct key_usage {
	const struct verify_record *records;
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
