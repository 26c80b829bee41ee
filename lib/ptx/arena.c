// SPDX-License-Identifier: MIT
#include "arena.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Test builds give each allocation a chunk of its own, so that ASan sees its ends. */
#ifdef ACCEL_TEST_BUILD
#define CHUNK_SIZE 0
#else
#define CHUNK_SIZE (32 << 10)
#endif

struct arena_chunk {
	struct arena_chunk *next;
	size_t size;
	uint64_t data[];
};

struct map_slot {
	uint64_t key;
	void *record;
};

static void *add_chunk(struct arena *arena, size_t size)
{
	struct arena_chunk *chunk = arena->spares;

	if (chunk && chunk->size == size) {
		arena->spares = chunk->next;
		memset(chunk->data, 0, size);
	} else {
		chunk = calloc(1, sizeof(*chunk) + size);
	}
	if (!chunk)
		longjmp(*arena->out_of_memory, ENOMEM);
	chunk->size = size;
	arena->bytes += size;
	chunk->next = arena->chunks;
	arena->chunks = chunk;
	return chunk->data;
}

void *ptx_alloc(struct arena *arena, size_t count, size_t size)
{
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
		longjmp(*arena->out_of_memory, ENOMEM);
	if (bytes + 1 > CHUNK_SIZE / 4)
		return add_chunk(arena, bytes);
	bytes = roundup(bytes, sizeof(uint64_t));
	if (bytes >= arena->left) {
		arena->next = add_chunk(arena, CHUNK_SIZE);
		arena->left = CHUNK_SIZE;
	}
	arena->next += bytes;
	arena->left -= bytes;
	return arena->next - bytes;
}

char *ptx_strndup(struct arena *arena, const char *text, size_t length)
{
	return memcpy(ptx_alloc(arena, length + 1, 1), text, length);
}

void ptx_recycle(struct arena *arena)
{
	while (arena->chunks) {
		struct arena_chunk *chunk = arena->chunks;

		arena->chunks = chunk->next;
		if (CHUNK_SIZE > 0 && chunk->size == CHUNK_SIZE) {
			chunk->next = arena->spares;
			arena->spares = chunk;
		} else {
			free(chunk);
		}
	}
	arena->left = arena->bytes = 0;
}

void ptx_release(struct arena *arena)
{
	ptx_recycle(arena);
	while (arena->spares) {
		struct arena_chunk *chunk = arena->spares;

		arena->spares = chunk->next;
		free(chunk);
	}
}

void *ptx_grow(struct arena *arena, const void *items, uint32_t *capacity, size_t size)
{
	uint32_t old = *capacity;
	void *grown;

	if (old > UINT32_MAX / 2)
		longjmp(*arena->out_of_memory, ENOMEM);
	*capacity = old ? 2 * old : 2;
	grown = ptx_alloc(arena, *capacity, size);
	return old ? memcpy(grown, items, old * size) : grown;
}

static struct map_slot *find_slot(const struct map *map, uint64_t key)
{
	for (uint64_t i = (key ^ key >> 32) * HASH_FACTOR >> 32;; i++) {
		struct map_slot *slot = &map->slots[i & (map->capacity - 1)];

		if (!slot->record || slot->key == key)
			return slot;
	}
}

void *ptx_map_find(const struct map *map, uint64_t key)
{
	return map->count ? find_slot(map, key)->record : NULL;
}

void *ptx_map_get(struct arena *arena, struct map *map, uint64_t key, size_t size)
{
	struct map_slot *slot;

	if (map->count >= map->capacity / 2) {
		struct map old = *map;

		map->capacity = old.capacity ? 2 * old.capacity : 64;
		map->slots = NEW(arena, struct map_slot, map->capacity);
		for (uint32_t i = 0; i < old.capacity; i++)
			if (old.slots[i].record)
				*find_slot(map, old.slots[i].key) = old.slots[i];
	}
	slot = find_slot(map, key);
	if (!slot->record) {
		*slot = (struct map_slot){ key, ptx_alloc(arena, 1, size) };
		map->count++;
	}
	return slot->record;
}
