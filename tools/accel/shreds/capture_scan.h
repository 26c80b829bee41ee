/* SPDX-License-Identifier: MIT */
/*
 * The ordinary packets of a capture that is a plain file. libpcap reads with one thread, copies
 * each packet, and cannot say where it lies. It still reads the header, and all that is unusual.
 */
#ifndef TOOLS_ACCEL_SHREDS_CAPTURE_SCAN_H
#define TOOLS_ACCEL_SHREDS_CAPTURE_SCAN_H

#include "shreds/collection.h"

/* Of a capture in this machine's byte order. */
struct capture_form {
	bool is_pcapng;
	int link_type;
	uint32_t snapshot; /* the most bytes of a packet */
};

/* Takes a frame, whose first byte is at @origin.offset. */
void collect_frame(struct collection *collection, int link_type, struct accel_shred_packet frame,
		   struct packet_origin origin);

/*
 * Collects the packets of @next->file from the record at @next->offset, until the end or a record
 * of another kind. It leaves that record's offset and number in @next.
 */
void scan_capture(struct collection *collection, struct capture_form form,
		  struct packet_origin *next);

#endif
