/* SPDX-License-Identifier: MIT */
/*
 * The framing of a CAR file: a header, then sections of a varint length, a CID and a node. The CID
 * is a fixed prefix and the node's SHA-256.
 */
#ifndef TOOLS_ACCEL_CAR_SECTION_H
#define TOOLS_ACCEL_CAR_SECTION_H

#include <accel/ledger.h>

#include "car/cbor.h"

#define CID_PREFIX "\x01\x71\x12\x20" /* version 1, DAG-CBOR, SHA-256, 32 bytes */
#define CID_PREFIX_SIZE 4
#define CID_SIZE (CID_PREFIX_SIZE + ACCEL_HASH_SIZE)
#define EMPTY_CID "\x01\x55\x00\x00" /* stands for absent rewards, and has no section */

#define CAR_MAX_SECTION (64U << 20)
#define CAR_MAX_BLOCK (256U << 20)

/* So many bytes always show a section's length and its kind. */
#define SECTION_HEAD 64

/* Old Faithful's kinds, by the number that starts each node, and then two of our own. */
enum node_kind {
	NODE_TRANSACTION,
	NODE_ENTRY,
	NODE_BLOCK,
	NODE_SUBSET,
	NODE_EPOCH,
	NODE_REWARDS,
	NODE_FRAME,
	NODE_UNKNOWN,
	NODE_HEADER, /* of the file, or of a piece that was appended to it */
};

struct section {
	enum node_kind kind;
	const uint8_t *digest; /* NULL for a header */
	const uint8_t *node, *end;
};

enum section_status {
	SECTION_WHOLE,
	SECTION_OPEN, /* its head is there, but it ends @length bytes from its start, past them */
	SECTION_CUT, /* not even its head is there */
	SECTION_CORRUPT,
	SECTION_TOO_LONG,
};

/* @section is set for a whole one, and @length for an open one too. */
enum section_status read_section(const uint8_t *start, const uint8_t *end, struct section *section,
				 size_t *length);

/* The first short section between @start and @end whose hash is right, or NULL. */
const uint8_t *find_section(const uint8_t *start, const uint8_t *end);

/* Returns the digest that a link names, or NULL for the empty CID. */
const uint8_t *read_link(struct cbor *cbor);

/* Returns the digest of a header's root; or NULL, and why in @cause. */
const uint8_t *read_root(const struct section *header, const char **cause);

bool starts_like_car(const uint8_t *start, size_t length);

/* "bafyrei...", as Old Faithful publishes it. */
struct cid_text {
	char text[60];
};

struct cid_text spell_cid(const uint8_t *digest);

/* Of the joined bytes of several frames. */
uint64_t frames_crc(const uint8_t *bytes, size_t length);
uint64_t frames_fnv(const uint8_t *bytes, size_t length);

#define NOWHERE UINT64_MAX

/* What a walk over sections has met. Places are offsets in the file, or NOWHERE. */
struct car_walk {
	uint64_t next; /* the first section that was not walked over */
	uint64_t cut; /* the end of the last whole Block */
	uint64_t block, entry; /* that Block, and the Entry before it */
	uint64_t latest_entry, lost_at;
};

/* The bytes of a file from @offset on. The last @extra are there only to show a section's head. */
struct car_span {
	const uint8_t *bytes;
	size_t length, extra;
	uint64_t offset;
};

/*
 * Walks over the sections that start in @span, from @from or, given NOWHERE, from the first that
 * can be found. It looks only at their heads, and searches on after a corrupt one.
 */
struct car_walk walk_sections(const struct car_span *span, uint64_t from);

/* The same in steps, while only the first @ready bytes of @span have been read. */
struct car_walk start_walk(const struct car_span *span, uint64_t from);
void walk_on(struct car_walk *walk, const struct car_span *span, size_t ready);

#endif
