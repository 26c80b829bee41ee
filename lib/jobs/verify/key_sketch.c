// SPDX-License-Identifier: MIT
#include "lib/jobs/verify/key_sketch.h"

#include <stdlib.h>

#include "lib/base/util.h"

#define BLOCKS_PER_KEY 2
#define MIN_BLOCKS 16

/* Between halvings. With this many, one-off keys alone raise an estimate to about 4. */
#define ADDITIONS_PER_BLOCK 64

bool key_sketch_init(struct key_sketch *sketch, u32 keys)
{
	const u32 count = MAX(keys * BLOCKS_PER_KEY, MIN_BLOCKS);
	const size_t size = count * sizeof(*sketch->blocks);

	*sketch = (struct key_sketch){ aligned_alloc(sizeof(*sketch->blocks), size), count, 0 };
	if (sketch->blocks)
		memset(sketch->blocks, 0, size);
	return sketch->blocks;
}

void key_sketch_destroy(struct key_sketch *sketch)
{
	free(sketch->blocks);
}

static void halve_counts(struct key_sketch *sketch)
{
	for (u32 i = 0; i < sketch->block_count; i++) {
		struct sketch_block *block = &sketch->blocks[i];

		for (int row = 0; row < SKETCH_ROWS; row++)
			for (int column = 0; column < SKETCH_COLUMNS; column++)
				block->counts[row][column] /= 2;
	}
	sketch->additions = 0;
}

/* Only the lowest of the key's counters are raised, since the others count other keys too. */
unsigned int key_sketch_add(struct key_sketch *sketch, u64 hash)
{
	struct sketch_block *block = key_sketch_block(sketch, hash);
	unsigned int estimate = UINT8_MAX;
	u8 *counters[SKETCH_ROWS];

	UNROLL
	for (int row = 0; row < SKETCH_ROWS; row++) {
		counters[row] = &block->counts[row][(hash >> (24 + 4 * row)) % SKETCH_COLUMNS];
		estimate = MIN(estimate, *counters[row] + 1U);
	}
	UNROLL
	for (int row = 0; row < SKETCH_ROWS; row++)
		*counters[row] = MAX(*counters[row], estimate);
	if (++sketch->additions == sketch->block_count * ADDITIONS_PER_BLOCK)
		halve_counts(sketch);
	return estimate;
}
