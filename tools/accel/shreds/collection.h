/* SPDX-License-Identifier: MIT */
/* The shreds of all of a run's inputs. They may come in any order, so none is used before the end.
 */
#ifndef TOOLS_ACCEL_SHREDS_COLLECTION_H
#define TOOLS_ACCEL_SHREDS_COLLECTION_H

#include "input/input.h"
#include "shreds/spool.h"

/* Twice what validators accept for one slot. */
#define MAX_SLOT_MIB 192

/* All zeros is an empty one. */
struct collection {
	unsigned int threads; /* that may read a file; 0 stands for 1 */
	struct spool *spool;
	uint64_t shreds, other_packets;
};

bool looks_like_shreds(struct input *input);

/* Reads all of @input, which fails if it is cut off or corrupt. */
void collect_shreds(struct collection *collection, struct input *input);

void collection_free(struct collection *collection);

/* The rest is for the reader of each container. */

/* Takes a UDP payload or the like. Returns false if it is no shred. */
bool collect_packet(struct collection *collection, struct accel_shred_packet packet,
		    struct packet_origin origin);

/* Whether the bytes start with a shred's header, whatever their number. */
bool starts_like_shred(const uint8_t *bytes, size_t length);

bool looks_like_capture(struct input *input);
void collect_capture(struct collection *collection, struct input *input);

bool looks_like_byte_arrays(struct input *input);
void collect_byte_arrays(struct collection *collection, struct input *input);

/* accel_shred_parse(), for any packet: it sets the size, and returns the status. */
enum accel_shred_status parse_shred(const uint8_t *bytes, size_t length, struct accel_shred *shred);

#endif
