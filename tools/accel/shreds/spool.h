/* SPDX-License-Identifier: MIT */
/*
 * Sorts packets by slot in bounded memory. What does not fit goes, in sorted runs, to a temporary
 * file in $TMPDIR or /var/tmp; the runs are merged when the slots are read back.
 */
#ifndef TOOLS_ACCEL_SHREDS_SPOOL_H
#define TOOLS_ACCEL_SHREDS_SPOOL_H

#include <accel/shred.h>

#include "bytes.h"

struct packet_origin {
	const char *path;
	uint64_t number; /* in that file, from 1; or 0 if the file is one shred */
};

/* All zeros is an empty one. It can be filled any number of times. */
struct spooled_slot {
	uint64_t slot;
	struct accel_shred_packet *packets; /* in the order in which they were added */
	size_t count;
	uint64_t repeats; /* identical packets that were dropped to save memory */
	bool overflowed; /* its distinct packets exceed the limit, and none is given */
	struct bytes records;
};

/* Both in bytes. A slot may briefly take a third more than @slot_limit, and a run. */
struct spool *spool_create(size_t run_size, size_t slot_limit);
void spool_destroy(struct spool *spool);

/* @length is at most UINT16_MAX. It dies if the temporary file cannot be written. */
void spool_add(struct spool *spool, uint64_t slot, const void *packet, size_t length,
	       struct packet_origin origin);

/* Gives the lowest slot that is left, or returns false. Nothing may be added afterwards. */
bool spool_next(struct spool *spool, struct spooled_slot *slot);

struct packet_origin spooled_origin(const struct spooled_slot *slot, size_t index);
void spooled_slot_free(struct spooled_slot *slot);

#endif
