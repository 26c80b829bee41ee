/* SPDX-License-Identifier: MIT */
/*
 * Memory that is freed all at once, and the containers built on it. No allocation returns NULL:
 * when memory runs out the arena jumps to its owner, so the passes need no error paths.
 */
#ifndef LIB_PTX_ARENA_H
#define LIB_PTX_ARENA_H

#include <setjmp.h>
#include <stdbool.h>

#include "lib/base/util.h"

struct arena {
	struct arena_chunk *chunks, *spares;
	char *next;
	size_t left;
	size_t bytes; /* in its chunks */
	jmp_buf *out_of_memory; /* is given ENOMEM */
};

/* Returns zeroed memory. */
void *ptx_alloc(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
char *ptx_strndup(struct arena *arena, const char *text, size_t length);

/* Frees everything. The arena can be used again. */
void ptx_release(struct arena *arena);

/* The same, but keeps the memory for reuse, which saves the page faults. */
void ptx_recycle(struct arena *arena);

#define NEW(arena, type, count) ((type *)ptx_alloc(arena, count, sizeof(type)))

#define VECTOR(type)                      \
	struct {                          \
		typeof(type) *at;         \
		uint32_t count, capacity; \
	}

void *ptx_grow(struct arena *arena, const void *items, uint32_t *capacity, size_t size)
	__attribute__((returns_nonnull));

/* Appends an item, which may move the others. */
#define PUSH(arena, vector, ...)                                                       \
	do {                                                                           \
		if ((vector).count == (vector).capacity)                               \
			(vector).at = ptx_grow(arena, (vector).at, &(vector).capacity, \
					       sizeof(typeof(*(vector).at)));          \
		(vector).at[(vector).count] = (__VA_ARGS__);                           \
		(vector).count++;                                                      \
	} while (0)

#define for_each_item(item, vector)                    \
	for (typeof(*(vector).at) *item = (vector).at; \
	     (item) && (item) < (vector).at + (vector).count; (item)++)

typedef VECTOR(uint32_t) index_vector;

/* A hash table from 64-bit keys to records of one size. All zeros is an empty one. */
struct map {
	struct map_slot *slots;
	uint32_t count, capacity;
};

/* Returns NULL if there is none. */
void *ptx_map_find(const struct map *map, uint64_t key);

/* Finds the record or adds a zeroed one. Records never move. */
void *ptx_map_get(struct arena *arena, struct map *map, uint64_t key, size_t size);

#define MAP_GET(arena, map, key, type) ((type *)ptx_map_get(arena, map, key, sizeof(type)))

#define HASH_FACTOR 0x9e3779b97f4a7c15ULL

static inline uint64_t ptx_hash(uint64_t seed, uint64_t word)
{
	uint64_t x = (seed ^ seed >> 29) * HASH_FACTOR + word + 1;

	x = (x ^ x >> 32) * 0xd6e8feb86659fd93ULL;
	x = (x ^ x >> 32) * 0xd6e8feb86659fd93ULL;
	return x ^ x >> 32;
}

#endif
