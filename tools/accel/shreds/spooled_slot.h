/* SPDX-License-Identifier: MIT */
/* Packets as the spool keeps them: each as a copy, or as its place in a file that is still open. */
#ifndef TOOLS_ACCEL_SHREDS_SPOOLED_SLOT_H
#define TOOLS_ACCEL_SHREDS_SPOOLED_SLOT_H

#include <accel/shred.h>

#include "bytes.h"
#include "input/input.h"

struct packet_origin {
	const char *path;
	uint64_t number; /* in that file, from 1; or 0 if the file is one shred */
	/* If the packet can be read again: from what spool_keep_file() returned, and where. */
	const struct input *file;
	uint64_t offset;
};

/* All zeros is an empty one. It can be filled any number of times. */
struct spooled_slot {
	uint64_t slot;
	size_t size; /* of its records, and of the packets that they leave in files */
	uint64_t repeats; /* identical packets that were dropped to save memory */
	bool overflowed; /* its distinct packets exceed the limit, and none is given */

	/* Set by load_packets(). */
	struct accel_shred_packet *packets; /* in the order in which they were added */
	size_t count;
	const struct input *unreadable; /* if a file failed, and so none is given */
	char error[ERROR_SIZE];

	struct bytes records, record_offsets;
};

/* Appends a record to @records, and returns what it adds to a slot's size. @length has 16 bits. */
size_t append_record(struct bytes *records, const void *packet, size_t length,
		     struct packet_origin origin);

/*
 * Lists the slot's packets. Those that were left in files are read into @room, which the packets
 * then point into. Any number of slots may be loaded at once.
 */
void load_packets(struct spooled_slot *slot, struct bytes *room);

/* Leaves a copy of each distinct packet in @slot->records. */
void drop_repeats(struct spooled_slot *slot);

struct packet_origin spooled_origin(const struct spooled_slot *slot, size_t index);
void spooled_slot_free(struct spooled_slot *slot);

#endif
