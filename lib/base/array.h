/* SPDX-License-Identifier: MIT */
/* Typed arrays that grow at their end. All zeros is an empty one. */
#ifndef LIB_BASE_ARRAY_H
#define LIB_BASE_ARRAY_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY_OF(type)                  \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

/* @items is the address of the array's pointer, whatever its type. */
static inline bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	void *memory;

	if (wanted < 2 * *capacity)
		wanted = 2 * *capacity;
	memcpy(&memory, items, sizeof(memory));
	memory = reallocarray(memory, wanted, item_size);
	if (!memory)
		return false;
	memcpy(items, &memory, sizeof(memory));
	*capacity = wanted;
	return true;
}

/* Makes room for @more items, or returns false. Pointers to items become stale. */
#define array_reserve(array, more)                                                \
	((more) <= (array)->capacity - (array)->count ||                          \
	 array_grow(&(array)->items, &(array)->capacity, (array)->count + (more), \
		    sizeof(__typeof__(*(array)->items))))

/* Counts one more item, for which there must be room, and returns it. */
#define array_next(array) (&(array)->items[(array)->count++])

#define array_push(array, item) (array_reserve(array, 1) && (*array_next(array) = (item), true))

#endif
