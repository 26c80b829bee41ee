/* SPDX-License-Identifier: MIT */
/*
 * Cuts a CAR file into runs of whole blocks, on many threads. Each thread reads a chunk of bytes,
 * guesses where its first section starts, and walks on from there. Then, in turn, it compares the
 * guess with where the walk over the chunk before it ended, which is all that is serial. A wrong
 * guess, as at a transaction that carries a section as its data, only costs a second walk.
 */
#ifndef TOOLS_ACCEL_CAR_CHUNKS_H
#define TOOLS_ACCEL_CAR_CHUNKS_H

#include <pthread.h>

#include "car/run.h"
#include "input/input.h"

/* The block before a run, if it is known. */
struct car_parent {
	bool known;
	uint64_t slot;
	uint8_t hash[ACCEL_HASH_SIZE];
};

struct car_chunk {
	/* Set by cut_chunk(). */
	struct car_span run; /* may be empty */
	struct car_parent parent;
	bool last; /* and so may end in the middle of a block */
	bool ends_file;
	bool dropped; /* it follows a chunk that failed, and is to be ignored */
	char error[ERROR_SIZE]; /* why nothing more can be read, or empty */

	/* Private. */
	uint64_t number;
	uint8_t *memory;
	size_t headroom, capacity; /* what the chunk before leaves goes into the headroom */
	struct car_span own;
	struct car_span rest; /* after @run, for the next chunk */
	struct car_parent next_parent;
	struct car_walk walk;
	bool rest_is_known;
	unsigned int users;
	struct car_chunk *next_free;
};

struct car_cutter {
	struct input *input;
	uint64_t begin, end;
	_Atomic size_t chunk_size; /* the caller may change it at any time */

	/* Private. */
	uint64_t next_offset, claimed;
	_Atomic bool ended;
	_Atomic size_t least_size; /* so that a large block does not span many chunks */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	uint64_t turn, next_section;
	struct car_parent first_parent;
	struct car_chunk *previous, *free_chunks;
};

/* The runs hold the blocks whose last byte is at or after @begin, and before @end. */
void start_cutter(struct car_cutter *cutter, struct input *input, uint64_t begin, uint64_t end,
		  size_t chunk_size);
void stop_cutter(struct car_cutter *cutter);

/* One thread at a time. Returns NULL at the end. */
struct car_chunk *claim_chunk(struct car_cutter *cutter);

/* Any number of threads at once. It waits for the calls for all chunks claimed earlier. */
void cut_chunk(struct car_cutter *cutter, struct car_chunk *chunk);

void release_chunk(struct car_cutter *cutter, struct car_chunk *chunk);

#endif
