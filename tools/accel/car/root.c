// SPDX-License-Identifier: MIT
#include "car/root.h"

#include "car/node.h"

struct met_block {
	uint8_t digest[ACCEL_HASH_SIZE];
	uint64_t slot;
};

void close_root(struct car_root *root, struct bytes *problems, uint64_t place)
{
	if (root->open && !root->partial) {
		if (!root->found && root->has_epoch)
			add_problem(problems, "cid", place, "the header's root is not in the file");
		else if (!root->found)
			add_problem(problems, NULL, place,
				    "cut off: it ends without the root that its header names");
		else if (root->listed < root->blocks.length)
			add_problem(problems, "cid", place,
				    "the root does not lead to every block");
		else if (!root->broken && !root->damaged)
			bytes_append(&root->proved, root->digest, sizeof(root->digest));
	} else if (root->ends_with_block && !root->damaged) {
		add_problem(problems, NULL, place, "cut off: no Subset follows its last block");
	}
	root->open = root->found = root->has_epoch = root->broken = false;
	root->next_slot = root->listed = root->blocks.length = root->subsets.length = 0;
}

static void take_header(struct car_root *root, const struct car_landmark *header,
			struct bytes *problems)
{
	const char *cause;
	const uint8_t *digest = read_root(&header->section, &cause);

	close_root(root, problems, header->place);
	if (!digest) {
		add_problem(problems, NULL, header->place, "%s", cause);
		return;
	}
	memcpy(root->digest, digest, sizeof(root->digest));
	root->open = true;
}

static void take_block(struct car_root *root, const struct car_landmark *block,
		       struct bytes *problems)
{
	struct met_block met = { .slot = block->slot };

	memcpy(met.digest, block->section.digest, sizeof(met.digest));
	if (!root->partial)
		bytes_append(&root->blocks, &met, sizeof(met));
	if (block->slot == ACCEL_NO_INDEX)
		return;
	if (block->slot < root->next_slot)
		add_problem(problems, "node", block->place,
			    "the block stands after one of the same or a later slot")
			->slot = block->slot;
	root->next_slot = block->slot + 1;
}

/* A Subset lists the oldest blocks that none has listed. */
static bool subset_holds(struct car_root *root, const struct section *subset)
{
	size_t more;
	struct cbor cbor = open_node(subset, 3, &more);
	const uint64_t first = cbor_head(&cbor, CBOR_UNSIGNED),
		       last = cbor_head(&cbor, CBOR_UNSIGNED);
	bool holds = true;

	for (size_t left = cbor_length(&cbor, CBOR_ARRAY); left; left--) {
		const uint8_t *digest = read_link(&cbor);
		const struct met_block *block;

		if (!digest || root->listed == root->blocks.length)
			return false;
		block = (const void *)(root->blocks.data + root->listed);
		root->listed += sizeof(*block);
		holds = holds && !memcmp(digest, block->digest, ACCEL_HASH_SIZE) &&
			block->slot >= first && block->slot <= last;
	}
	if (root->listed == root->blocks.length)
		root->listed = root->blocks.length = 0;
	return holds && !cbor.bad;
}

/* In the last piece of a split file, the Epoch also lists the Subsets of the pieces before. */
static bool epoch_holds(const struct car_root *root, const struct section *epoch, bool is_root)
{
	const size_t here = root->subsets.length / ACCEL_HASH_SIZE;
	size_t more, count;
	struct cbor cbor = open_node(epoch, 2, &more);

	cbor_head(&cbor, CBOR_UNSIGNED);
	count = cbor_length(&cbor, CBOR_ARRAY);
	if (count < here || (is_root && count > here))
		return false;
	cbor_skip(&cbor, count - here);
	for (size_t i = 0; i < here; i++) {
		const uint8_t *digest = read_link(&cbor);

		if (!digest ||
		    memcmp(digest, root->subsets.data + i * ACCEL_HASH_SIZE, ACCEL_HASH_SIZE) != 0)
			return false;
	}
	return !cbor.bad;
}

static void take_list(struct car_root *root, const struct car_landmark *list,
		      struct bytes *problems)
{
	const struct section *section = &list->section;
	const bool is_root = !memcmp(section->digest, root->digest, ACCEL_HASH_SIZE);
	const char *wrong = NULL;

	root->found |= is_root;
	if (section->kind == NODE_EPOCH) {
		root->has_epoch = true;
		if (!epoch_holds(root, section, is_root))
			wrong = "the Epoch does not list the file's Subsets";
	} else {
		if (!subset_holds(root, section))
			wrong = "the Subset does not list the file's blocks";
		else if (root->found && (!is_root || root->subsets.length))
			wrong = "the root does not lead to every Subset";
		bytes_append(&root->subsets, section->digest, ACCEL_HASH_SIZE);
	}
	if (wrong && !root->broken)
		add_problem(problems, "cid", list->place, "%s", wrong);
	root->broken |= wrong != NULL;
}

void follow_root(struct car_root *root, struct car_run *run)
{
	const struct car_landmark *landmarks = (const void *)run->landmarks.data;
	const struct car_problem *problems = (const void *)run->problems.data;

	for (size_t i = 0; i < run->problems.length / sizeof(*problems); i++) {
		root->partial |= !problems[i].kind;
		root->damaged = true;
	}
	for (size_t i = 0; i < run->landmarks.length / sizeof(*landmarks); i++) {
		if (landmarks[i].section.kind == NODE_HEADER)
			take_header(root, &landmarks[i], &run->problems);
		else if (landmarks[i].section.kind == NODE_BLOCK)
			take_block(root, &landmarks[i], &run->problems);
		else if (!root->partial)
			take_list(root, &landmarks[i], &run->problems);
		root->ends_with_block = landmarks[i].section.kind == NODE_BLOCK;
	}
}

void free_root(struct car_root *root)
{
	bytes_free(&root->blocks);
	bytes_free(&root->subsets);
	bytes_free(&root->proved);
}
