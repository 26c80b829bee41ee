/* SPDX-License-Identifier: MIT */
/* Decodes consecutive sections of a CAR file into blocks, and checks their CIDs and links. */
#ifndef TOOLS_ACCEL_CAR_RUN_H
#define TOOLS_ACCEL_CAR_RUN_H

#include "car/section.h"

#define CAR_CUT_OFF "cut off in the middle of a block"

struct car_problem {
	struct accel_finding finding; /* without a kind or a source */
	const char *kind; /* "cid" or "node"; NULL if the file cannot be read there */
};

/* A header, Block, Subset or Epoch, for car/root.h. */
struct car_landmark {
	struct section section;
	uint64_t place, slot;
};

/* Set @ctx, and zero the rest. The results point into the bytes, and hold until the next run. */
struct car_run {
	struct accel_ctx *ctx;
	struct bytes blocks; /* of struct accel_block, without a source */
	struct bytes problems, landmarks;
	uint64_t node_count;
	uint64_t end; /* of the last section that belongs to no unfinished block */

	/* Private. */
	const struct car_span *span;
	struct bytes entries, transactions; /* of all the blocks */
	struct bytes
		joined; /* of pointers, to be freed: transactions that came in several frames */
	struct bytes nodes, messages, digests; /* of the current block */
	struct bytes by_cid; /* of pointers to @nodes, sorted if the need arises */
	struct bytes frames;
};

/*
 * @span starts where a block or the file does. If @whole, it should also end at such a place;
 * otherwise an unfinished block at its end is left alone.
 */
void decode_run(struct car_run *run, const struct car_span *span, bool whole);

void free_run(struct car_run *run);

/* The slot and blockhash of the Block that @walk last met, if @span shows them. */
bool peek_blockhash(const struct car_span *span, const struct car_walk *walk, uint64_t *slot,
		    uint8_t *hash);

/* Adds a problem at byte @place, which concerns no slot until the caller says so. */
struct accel_finding *add_problem(struct bytes *problems, const char *kind, uint64_t place,
				  const char *format, ...) __attribute__((format(printf, 4, 5)));

#endif
