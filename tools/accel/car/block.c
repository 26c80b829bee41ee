// SPDX-License-Identifier: MIT
/* From a Block node down its links, to the entries and transactions that the auditor takes. */
#include "car/node.h"

#define MALFORMED "the node is malformed"

static size_t transaction_count(const struct open_block *block)
{
	return block->run->transactions.length / sizeof(struct accel_piece) -
	       block->first_transaction;
}

static size_t entry_count(const struct open_block *block)
{
	return block->run->entries.length / sizeof(struct accel_block_entry) - block->first_entry;
}

struct accel_finding *blame_node(const struct open_block *block, const struct node *node,
				 const char *kind, const char *text)
{
	const struct accel_piece *wires = (const void *)block->run->transactions.data;
	struct accel_finding *finding =
		add_problem(&block->run->problems, kind, node->place, "%s", text);
	struct accel_tx tx;

	finding->slot = block->slot;
	if (node->entry != NOT_PLACED)
		finding->entry = node->entry;
	if (node->transaction == NOT_PLACED)
		return finding;
	finding->transaction = node->transaction;
	wires += block->first_transaction + node->transaction;
	/* A transaction with a fault may still show its id. */
	if (!accel_tx_parse(wires->bytes, wires->length, &tx) || tx.signatures) {
		memcpy(finding->id, tx.signatures, sizeof(finding->id));
		finding->has_id = true;
	}
	return finding;
}

static int compare_digests(const void *left, const void *right)
{
	const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;

	return memcmp(a->digest, b->digest, ACCEL_HASH_SIZE);
}

struct node *find_node(struct open_block *block, const uint8_t *digest, enum node_kind kind)
{
	struct node wanted, *key = &wanted;
	const size_t size = sizeof(struct node *), count = block->node_count;
	struct bytes *index = &block->run->by_cid;
	struct node **sorted, **found;

	if (!index->length) {
		sorted = bytes_extend(index, count * size);
		for (size_t i = 0; i < count; i++)
			sorted[i] = &block->nodes[i];
		qsort(sorted, count, size, compare_digests);
		/* A link to one copy of a frame covers the others. */
		for (size_t i = 1; i < count; i++) {
			if (sorted[i]->section.kind == NODE_FRAME &&
			    !compare_digests(&sorted[i - 1], &sorted[i])) {
				sorted[i]->linked = true;
				sorted[i] = sorted[i - 1];
			}
		}
	}
	memcpy(wanted.digest, digest, ACCEL_HASH_SIZE);
	found = bsearch(&key, index->data, count, size, compare_digests);
	return found && (*found)->section.kind == kind ? *found : NULL;
}

/*
 * Transactions, and entries, must stand in the order of their links, since programs that stream
 * the file take them as they come. Returns NULL if there is nothing to go on with.
 */
static struct node *follow_link(struct open_block *block, const struct node *parent,
				const uint8_t *digest, enum node_kind kind)
{
	struct node *node = block->nodes + block->cursors[kind];

	while (node < parent && (node->section.kind != kind || node->linked))
		node++;
	block->cursors[kind] = node - block->nodes;
	if (node >= parent || memcmp(node->digest, digest, ACCEL_HASH_SIZE) != 0) {
		struct node *found = find_node(block, digest, kind);

		blame_node(block, parent, "cid",
			   !found	 ? "it links to a node that its block lacks" :
			   found->linked ? "it links to a node that is already in use" :
					   "it links to a node that is out of order");
		if (found ? found->linked : node >= parent)
			return NULL;
		node = found ?: node;
		block->cursors[kind] = MAX(block->cursors[kind], (size_t)(node - block->nodes));
	}
	node->linked = true;
	return node;
}

static const uint8_t *read_real_link(struct cbor *cbor)
{
	const uint8_t *digest = read_link(cbor);

	if (!digest)
		cbor_refuse(cbor);
	return digest;
}

/* Returns what is wrong, or NULL. @block is as for read_frames(). */
static const char *read_transaction(struct open_block *block, struct node *node)
{
	struct accel_piece wire = { .bytes = NULL };
	size_t more;
	struct cbor cbor = open_node(&node->section, 3, &more);
	const char *wrong_wire = read_frames(block, &cbor, &wire);
	const char *wrong = read_frames(block, &cbor, NULL) ?: wrong_wire;

	node->stated.wire = wire.bytes;
	node->stated.length = wire.length;
	node->stated.slot = cbor_head(&cbor, CBOR_UNSIGNED);
	node->stated.position = more ? cbor_optional(&cbor, ACCEL_NO_INDEX) : ACCEL_NO_INDEX;
	return cbor.bad ? MALFORMED : wrong;
}

void peek_transaction(struct node *node)
{
	node->is_plain = !read_transaction(NULL, node);
}

static void take_transaction(struct open_block *block, struct node *node)
{
	const char *wrong = node->is_plain ? NULL : read_transaction(block, node);
	const struct car_span *span = block->run->span;
	const struct stated *stated = &node->stated;
	const size_t index = transaction_count(block);
	const uintptr_t at = (uintptr_t)stated->wire - (uintptr_t)span->bytes;
	const struct accel_piece wire = { stated->wire, stated->length,
					  at < span->length ? span->offset + at : node->place };
	const bool misnumbered = stated->position != index && stated->position != ACCEL_NO_INDEX;

	bytes_append(&block->run->transactions, &wire, sizeof(wire));
	node->entry = entry_count(block);
	node->transaction = index;
	if (!wrong && stated->slot != block->slot)
		wrong = "the transaction's node names another slot";
	/* Once a transaction is added or lost, all that follow it are misnumbered too. */
	if (!wrong && misnumbered && !block->misnumbered)
		wrong = "the transaction's node names another position in the block";
	block->misnumbered |= misnumbered;
	if (wrong)
		blame_node(block, node, "node", wrong);
}

/* Leaves @cbor at the count of the entry's transactions. */
static bool read_entry(struct cbor *cbor, const struct section *section,
		       struct accel_block_entry *entry)
{
	size_t more, length;

	*cbor = open_node(section, 3, &more);
	entry->num_hashes = cbor_head(cbor, CBOR_UNSIGNED);
	entry->hash = cbor_string(cbor, CBOR_BYTES, &length);
	return length == ACCEL_HASH_SIZE;
}

static void take_entry(struct open_block *block, struct node *node)
{
	struct accel_block_entry entry = { .place = node->place };
	const size_t before = transaction_count(block);
	struct cbor cbor;

	node->entry = entry_count(block);
	if (!read_entry(&cbor, &node->section, &entry)) {
		blame_node(block, node, "node", MALFORMED);
		return;
	}
	for (size_t left = cbor_length(&cbor, CBOR_ARRAY); left && !cbor.bad; left--) {
		const uint8_t *digest = read_real_link(&cbor);
		struct node *child =
			digest ? follow_link(block, node, digest, NODE_TRANSACTION) : NULL;

		if (child)
			take_transaction(block, child);
	}
	if (cbor.bad)
		blame_node(block, node, "node", MALFORMED);
	entry.transaction_count = transaction_count(block) - before;
	bytes_append(&block->run->entries, &entry, sizeof(entry));
}

static void take_rewards(struct open_block *block, const struct node *parent, const uint8_t *digest)
{
	struct node *node = block->nodes + block->node_count - 1;
	const char *wrong;
	struct cbor cbor;
	uint64_t slot;
	size_t more;

	/* It is nearly always the last node before the Block, which spares the index. */
	if (node > block->nodes)
		node--;
	if (node->section.kind != NODE_REWARDS ||
	    memcmp(node->digest, digest, ACCEL_HASH_SIZE) != 0)
		node = find_node(block, digest, NODE_REWARDS);
	if (!node) {
		blame_node(block, parent, "cid", "it links to rewards that its block lacks");
		return;
	}
	node->linked = true;
	cbor = open_node(&node->section, 2, &more);
	slot = cbor_head(&cbor, CBOR_UNSIGNED);
	wrong = read_frames(block, &cbor, NULL);
	if (cbor.bad)
		wrong = MALFORMED;
	else if (slot != block->slot)
		wrong = "the rewards' node names another slot";
	if (wrong)
		blame_node(block, node, "node", wrong);
}

static void check_all_linked(const struct open_block *block)
{
	for (size_t i = 0; i + 1 < block->node_count; i++) {
		const struct node *node = &block->nodes[i];

		if (!node->linked && node->section.kind != NODE_UNKNOWN) {
			blame_node(block, node, "cid", "nothing in its block links to the node");
			return;
		}
	}
}

void assemble_block(struct open_block *block)
{
	struct node *node = &block->nodes[block->node_count - 1];
	struct accel_block made = { .size = sizeof(made), .place = node->place };
	size_t more, link_count;
	struct cbor cbor = open_node(&node->section, 5, &more), links;
	const uint8_t *rewards;

	made.slot = cbor_head(&cbor, CBOR_UNSIGNED);
	cbor_skip(&cbor, 1); /* where its shreds ended */
	link_count = cbor_length(&cbor, CBOR_ARRAY);
	links = cbor;
	for (size_t i = 0; i < link_count && !cbor.bad; i++)
		read_real_link(&cbor);
	more = cbor_tuple(&cbor, 1);
	made.parent_slot = cbor_head(&cbor, CBOR_UNSIGNED);
	cbor_skip(&cbor, more); /* its time and height */
	rewards = read_link(&cbor);
	if (cbor.bad || made.slot > ACCEL_MAX_SLOT) {
		blame_node(block, node, "node", "the Block node is malformed");
		return;
	}
	block->slot = made.slot;
	while (link_count--) {
		struct node *child = follow_link(block, node, read_link(&links), NODE_ENTRY);

		if (child)
			take_entry(block, child);
	}
	if (rewards)
		take_rewards(block, node, rewards);
	made.entry_count = entry_count(block);
	made.transaction_count = transaction_count(block);
	/* A block that lost its entries is unproved, whatever else it holds. */
	if (made.entry_count)
		check_all_linked(block);
	bytes_append(&block->run->blocks, &made, sizeof(made));
}

static bool section_at(const struct car_span *span, uint64_t place, struct section *section)
{
	size_t length;

	return place != NOWHERE &&
	       read_section(span->bytes + (place - span->offset), span->bytes + span->length,
			    section, &length) == SECTION_WHOLE;
}

bool peek_blockhash(const struct car_span *span, const struct car_walk *walk, uint64_t *slot,
		    uint8_t *hash)
{
	static const uint8_t zeros[ACCEL_HASH_SIZE];
	struct accel_block_entry entry;
	struct section block, last;
	struct cbor cbor;
	size_t more;

	if (!section_at(span, walk->block, &block) || !section_at(span, walk->entry, &last) ||
	    !read_entry(&cbor, &last, &entry) || !memcmp(entry.hash, zeros, sizeof(zeros)))
		return false;
	memcpy(hash, entry.hash, ACCEL_HASH_SIZE);
	cbor = open_node(&block, 1, &more);
	*slot = cbor_head(&cbor, CBOR_UNSIGNED);
	return !cbor.bad;
}
