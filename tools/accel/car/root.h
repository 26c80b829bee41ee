/* SPDX-License-Identifier: MIT */
/* The top of a CAR file's tree: its root is an Epoch or a Subset, which leads to every Block. */
#ifndef TOOLS_ACCEL_CAR_ROOT_H
#define TOOLS_ACCEL_CAR_ROOT_H

#include "car/run.h"

/* All zeros is the start of a file. */
struct car_root {
	bool partial; /* some of the file goes unread, so links to it cannot be compared */
	bool damaged; /* a node below the lists is wrong */
	bool open; /* a header has named @digest */
	bool found, has_epoch;
	bool ends_with_block; /* so far */
	bool broken; /* a list is wrong */
	uint8_t digest[ACCEL_HASH_SIZE];
	uint64_t next_slot; /* the least that a Block may have */
	struct bytes blocks; /* that no Subset has listed yet, from @listed on */
	size_t listed;
	struct bytes subsets;
	struct bytes proved; /* the digests of the roots that held, for the caller to take */
};

/* Takes the landmarks of the file's next run, and adds to its problems. */
void follow_root(struct car_root *root, struct car_run *run);

/* The file ends at byte @place. */
void close_root(struct car_root *root, struct bytes *problems, uint64_t place);

void free_root(struct car_root *root);

#endif
