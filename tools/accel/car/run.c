// SPDX-License-Identifier: MIT
#include <accel/sha256.h>
#include <stdarg.h>
#include <stdio.h>

#include "car/node.h"

/* After so many corrupt stretches in one run, the rest of it is given up. */
#define MAX_CORRUPT 16

/* Each section's length says where the next starts, so the hardware cannot fetch ahead by itself.
 */
#define FETCH_AHEAD 8192
#define CACHE_LINE 64

/* Enough to fill the lanes, and few enough to be still in the cache. */
#define HASHED_AT_ONCE 384

struct accel_finding *add_problem(struct bytes *problems, const char *kind, uint64_t place,
				  const char *format, ...)
{
	struct car_problem *problem = bytes_extend(problems, sizeof(*problem));
	va_list args;

	problem->kind = kind;
	problem->finding = (struct accel_finding){
		.size = sizeof(problem->finding),
		.verdict = ACCEL_AUDIT_INVALID,
		.slot = ACCEL_NO_INDEX,
		.entry = ACCEL_NO_INDEX,
		.transaction = ACCEL_NO_INDEX,
		.place = place,
	};
	va_start(args, format);
	vsnprintf(problem->finding.text, sizeof(problem->finding.text), format, args);
	va_end(args);
	return &problem->finding;
}

static struct open_block open_block(struct car_run *run)
{
	run->by_cid.length = 0;
	return (struct open_block){
		.run = run,
		.nodes = (struct node *)run->nodes.data,
		.node_count = run->nodes.length / sizeof(struct node),
		.slot = ACCEL_NO_INDEX,
		.first_entry = run->entries.length / sizeof(struct accel_block_entry),
		.first_transaction = run->transactions.length / sizeof(struct accel_piece),
	};
}

/* Hashes the nodes that have come since the last call. */
static void hash_nodes(struct car_run *run)
{
	const size_t count = run->messages.length / sizeof(struct accel_message);
	struct node *nodes = (struct node *)bytes_reserve(&run->nodes, 0) - count;
	const uint8_t *digest = bytes_reserve(&run->digests, count * ACCEL_HASH_SIZE);

	checked(accel_sha256(run->ctx, (const void *)run->messages.data, count, run->digests.data),
		"hash nodes");
	for (size_t i = 0; i < count; i++, digest += ACCEL_HASH_SIZE)
		nodes[i].matches_cid = !memcmp(digest, nodes[i].digest, ACCEL_HASH_SIZE);
	run->messages.length = 0;
}

static void add_node(struct car_run *run, const struct section *section, uint64_t place)
{
	const struct accel_message message = { section->node, section->end - section->node };
	struct node *node = bytes_extend(&run->nodes, sizeof(*node));

	node->section = *section;
	node->place = place;
	node->entry = node->transaction = NOT_PLACED;
	node->linked = false;
	memcpy(node->digest, section->digest, ACCEL_HASH_SIZE);
	if (section->kind == NODE_TRANSACTION)
		peek_transaction(node);
	bytes_append(&run->messages, &message, sizeof(message));
	if (run->messages.length == HASHED_AT_ONCE * sizeof(message))
		hash_nodes(run);
}

static void check_nodes(const struct open_block *block)
{
	for (const struct node *node = block->nodes; node < block->nodes + block->node_count;
	     node++) {
		if (!node->matches_cid)
			blame_node(block, node, "cid", "the node does not match its CID");
		else if (node->section.kind == NODE_UNKNOWN)
			blame_node(block, node, "node",
				   "the node is of a kind that this release does not know")
				->verdict = ACCEL_AUDIT_UNPROVED;
	}
	block->run->node_count += block->node_count;
}

static void add_landmark(struct car_run *run, const struct section *section, uint64_t place,
			 uint64_t slot)
{
	const struct car_landmark landmark = { *section, place, slot };

	bytes_append(&run->landmarks, &landmark, sizeof(landmark));
}

/* The last of the nodes is a Block, or something that stands between blocks. */
static void close_nodes(struct car_run *run, const struct section *last, uint64_t place)
{
	struct open_block block;

	hash_nodes(run);
	block = open_block(run);
	if (last->kind == NODE_BLOCK)
		assemble_block(&block);
	else if (block.node_count > (last->kind != NODE_HEADER))
		blame_node(&block, block.nodes, "cid", "the node belongs to no block");
	check_nodes(&block);
	add_landmark(run, last, place, block.slot);
	run->nodes.length = 0;
}

static uint64_t place_of(const struct car_run *run, const uint8_t *byte)
{
	return run->span->offset + (byte - run->span->bytes);
}

/* Returns the end of the first Block that can be found after @start, or NULL. */
static const uint8_t *skip_damage(const uint8_t *start, const uint8_t *end)
{
	struct section section;
	size_t length;

	for (start = find_section(start, end); start; start = section.end) {
		if (read_section(start, end, &section, &length) != SECTION_WHOLE)
			return NULL;
		if (section.kind == NODE_BLOCK)
			return section.end;
	}
	return NULL;
}

/* Returns where decoding stopped, and why in @status. */
static const uint8_t *decode_sections(struct car_run *run, const uint8_t *next, const uint8_t *end,
				      enum section_status *status)
{
	const uint8_t *fetched = next;
	struct section section;
	size_t length;

	while ((*status = read_section(next, end, &section, &length)) == SECTION_WHOLE) {
		const uint64_t place = place_of(run, next);

		fetched = MAX(fetched, section.end);
		for (; fetched < section.end + MIN(end - section.end, FETCH_AHEAD);
		     fetched += CACHE_LINE)
			__builtin_prefetch(fetched);
		if (section.kind != NODE_HEADER)
			add_node(run, &section, place);
		next = section.end;
		if (section.kind == NODE_HEADER ||
		    (section.kind >= NODE_BLOCK && section.kind <= NODE_EPOCH)) {
			close_nodes(run, &section, place);
			run->end = place_of(run, next);
		}
	}
	return next;
}

static void clear_run(struct car_run *run)
{
	for (size_t at = 0; at < run->joined.length; at += sizeof(void *))
		free(*(void **)(run->joined.data + at));
	run->blocks.length = run->problems.length = run->landmarks.length = 0;
	run->entries.length = run->transactions.length = run->joined.length = 0;
	run->nodes.length = run->messages.length = 0;
	run->node_count = 0;
}

/* The arrays have stopped moving. */
static void point_blocks(struct car_run *run)
{
	const struct accel_block_entry *entries = bytes_reserve(&run->entries, 0);
	const struct accel_piece *transactions = bytes_reserve(&run->transactions, 0);
	struct accel_block *blocks = (struct accel_block *)run->blocks.data;

	for (size_t i = run->blocks.length / sizeof(*blocks); i--;) {
		entries -= blocks[i].entry_count;
		transactions -= blocks[i].transaction_count;
		blocks[i].entries = entries;
		blocks[i].transactions = transactions;
	}
}

void decode_run(struct car_run *run, const struct car_span *span, bool whole)
{
	const uint8_t *next = span->bytes, *end = next + span->length - span->extra;
	enum section_status status;

	clear_run(run);
	run->span = span;
	run->end = span->offset;
	for (int corrupt = 0; next && corrupt < MAX_CORRUPT; corrupt++) {
		next = decode_sections(run, next, end, &status);
		if (status <= SECTION_CUT && (!whole || (next == end && !run->nodes.length)))
			break;
		if (status == SECTION_TOO_LONG)
			add_problem(&run->problems, NULL, place_of(run, next),
				    "a section is longer than the limit of %u MiB",
				    CAR_MAX_SECTION >> 20);
		else if (status == SECTION_CORRUPT)
			add_problem(&run->problems, NULL, place_of(run, next),
				    "corrupt: no section starts here");
		else if (next < end && find_section(next + 1, end))
			add_problem(&run->problems, NULL, place_of(run, next),
				    "corrupt: a section's length is wrong");
		else
			add_problem(&run->problems, NULL, place_of(run, end), CAR_CUT_OFF);
		run->nodes.length = run->messages.length = 0;
		next = next < end ? skip_damage(next + 1, end) : NULL;
	}
	point_blocks(run);
}

void free_run(struct car_run *run)
{
	struct bytes *const arrays[] = { &run->blocks,	&run->problems,	    &run->landmarks,
					 &run->entries, &run->transactions, &run->joined,
					 &run->nodes,	&run->messages,	    &run->digests,
					 &run->by_cid,	&run->frames };

	clear_run(run);
	for (size_t i = 0; i < ARRAY_SIZE(arrays); i++)
		bytes_free(arrays[i]);
}
