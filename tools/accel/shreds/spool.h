/* SPDX-License-Identifier: MIT */
/*
 * Sorts packets by slot in bounded memory. What does not fit goes, in sorted runs, to a temporary
 * file in $TMPDIR or /var/tmp; the runs are merged when the slots are read back.
 */
#ifndef TOOLS_ACCEL_SHREDS_SPOOL_H
#define TOOLS_ACCEL_SHREDS_SPOOL_H

#include "shreds/spooled_slot.h"

/* Both in bytes. A slot may briefly take 2.4 times @slot_limit, and a few runs. */
struct spool *spool_create(size_t run_size, size_t slot_limit);
void spool_destroy(struct spool *spool);

/*
 * Keeps the file of a seekable @input open, so that only the places of its packets need be sorted.
 * Returns NULL if too many are open.
 */
const struct input *spool_keep_file(struct spool *spool, const struct input *input);

/* @length is at most UINT16_MAX. It dies if the temporary file cannot be written. */
void spool_add(struct spool *spool, uint64_t slot, const void *packet, size_t length,
	       struct packet_origin origin);

/*
 * Gives the lowest slot that is left, for load_packets(), or returns false. Nothing may be added
 * afterwards.
 */
bool spool_next(struct spool *spool, struct spooled_slot *slot);

#endif
