/* SPDX-License-Identifier: MIT */
/* A call's address space: its vectors, as if they lay end to end. */
#ifndef LIB_DROPIN_SPACE_H
#define LIB_DROPIN_SPACE_H

#include <accel/cuda_crypt.h>
#include <stdatomic.h>

struct segment {
	const uint8_t *bytes;
	uint64_t start, end;
};

struct space {
	struct segment *segments; /* none is empty */
	size_t count;
	uint64_t size;
	uint8_t *copy;
	atomic_bool straddled; /* some bytes were asked for that lie in several vectors */
};

/*
 * The space ends with the last vector, or after @record_count records. Close it even if this fails.
 */
int space_open(struct space *space, const struct cuda_crypt_vector *vectors, uint32_t vector_count,
	       uint32_t record_size, uint32_t record_count);
void space_close(struct space *space);

/* Replaces the vectors by a copy that is all in one piece. */
int space_join(struct space *space);

const uint8_t *space_search(struct space *space, struct segment *last, uint64_t offset,
			    uint64_t length);

/*
 * Where @length bytes are, or NULL if they are out of range or not in one piece. @last, zeroed at
 * first, remembers the segment, since the next job is likely to be in the same.
 */
static inline const uint8_t *space_find(struct space *space, struct segment *last, uint64_t offset,
					uint64_t length)
{
	if (offset >= last->start && offset < last->end && offset + length <= last->end)
		return last->bytes + (offset - last->start);
	return space_search(space, last, offset, length);
}

#endif
