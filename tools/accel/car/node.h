/* SPDX-License-Identifier: MIT */
/* The nodes of one block, for the files that decode a run. */
#ifndef TOOLS_ACCEL_CAR_NODE_H
#define TOOLS_ACCEL_CAR_NODE_H

#include "car/run.h"

#define NOT_PLACED UINT32_MAX

struct node {
	struct section section;
	uint64_t place;
	uint32_t entry, transaction; /* in the block, or NOT_PLACED */
	bool linked; /* from the Block, directly or not */
	bool matches_cid;

	/* Taken while its bytes are in the cache, so that following a link need not touch them. */
	uint8_t digest[ACCEL_HASH_SIZE];
	bool is_plain; /* a sound transaction without further frames, for which the rest is set */
	struct stated {
		const uint8_t *wire;
		size_t length;
		uint64_t slot, position; /* the latter may be ACCEL_NO_INDEX */
	} stated;
};

struct open_block {
	struct car_run *run;
	struct node *nodes; /* the Block is the last */
	size_t node_count;
	uint64_t slot; /* ACCEL_NO_INDEX if it is not known */
	size_t first_entry, first_transaction; /* in the run */
	size_t cursors[NODE_ENTRY + 1]; /* where the next Transaction and Entry are expected */
	bool misnumbered; /* a transaction has named a wrong position */
};

/* Starts on the elements after the kind, of which there must be @least; @more counts the rest. */
static inline struct cbor open_node(const struct section *section, size_t least, size_t *more)
{
	struct cbor cbor = { section->node, section->end, false };

	*more = cbor_tuple(&cbor, 1 + least);
	cbor_head(&cbor, CBOR_UNSIGNED);
	return cbor;
}

/* Adds a problem that names @node's place in the block. */
struct accel_finding *blame_node(const struct open_block *block, const struct node *node,
				 const char *kind, const char *text);

/* A node of the block with that digest and kind, or NULL. */
struct node *find_node(struct open_block *block, const uint8_t *digest, enum node_kind kind);

/* Sets @node->is_plain, and if so what it states. */
void peek_transaction(struct node *node);

/* Adds the block to its run, unless its Block node is malformed. */
void assemble_block(struct open_block *block);

/*
 * Reads the frame that is next in @cbor, and follows its links. If @wire is given, it receives the
 * joined bytes. Returns what is wrong, or NULL; a malformed frame only makes @cbor bad. Without a
 * @block, any link is wrong.
 */
const char *read_frames(struct open_block *block, struct cbor *cbor, struct accel_piece *wire);

#endif
