// SPDX-License-Identifier: MIT
/* Writes blocks as Old Faithful does. Metadata and rewards are random bytes of a likely size. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "car/section.h"
#include "workload/history.h"
#include "workload/openssl_poh.h"
#include "workload/random.h"

#define METADATA_PERCENT 146 /* of the transaction's own length, as in a block of 2025 */
#define FRAME_SIZE (512U << 10)
#define SUBSET_BLOCKS 18000
#define REWARDS_SIZE 64
#define EPOCH_REWARDS_SIZE (3 * FRAME_SIZE)
#define GENESIS_TIME 1584368940
#define SHRED_PAYLOAD 963

struct car_writer {
	const struct history *history;
	FILE *file;
	off_t header_at;
	struct random random;
	struct bytes out, node, filler;
	struct bytes blocks, subsets; /* digests that no list has yet */
	uint64_t first_slot, last_slot; /* of @blocks */
};

static void put_number(struct bytes *out, uint64_t number)
{
	cbor_put_head(out, CBOR_UNSIGNED, number);
}

static void put_null(struct bytes *out)
{
	*(uint8_t *)bytes_extend(out, 1) = CBOR_NULL;
}

static void put_kind(struct bytes *out, enum node_kind kind, size_t elements)
{
	cbor_put_head(out, CBOR_ARRAY, 1 + elements);
	put_number(out, kind);
}

static void put_link(struct bytes *out, const uint8_t *digest)
{
	cbor_put_head(out, CBOR_TAG, CBOR_LINK_TAG);
	cbor_put_head(out, CBOR_BYTES, 1 + CID_SIZE);
	bytes_append(out, "\0" CID_PREFIX, 1 + CID_PREFIX_SIZE);
	bytes_append(out, digest, ACCEL_HASH_SIZE);
}

/* Empties @digests. */
static void put_links(struct bytes *out, struct bytes *digests)
{
	cbor_put_head(out, CBOR_ARRAY, digests->length / ACCEL_HASH_SIZE);
	for (size_t at = 0; at < digests->length; at += ACCEL_HASH_SIZE)
		put_link(out, digests->data + at);
	digests->length = 0;
}

static void put_varint(struct bytes *out, uint64_t number)
{
	do {
		*(uint8_t *)bytes_extend(out, 1) = (number & 0x7f) | (number > 0x7f ? 0x80 : 0);
	} while (number >>= 7);
}

/* Makes a section of @node, empties it, and adds its digest to @digests. */
static void emit(struct car_writer *car, struct bytes *node, struct bytes *digests)
{
	uint8_t *digest = bytes_extend(digests, ACCEL_HASH_SIZE);

	openssl_sha256(digest, node->data, node->length);
	put_varint(&car->out, CID_SIZE + node->length);
	bytes_append(&car->out, CID_PREFIX, CID_PREFIX_SIZE);
	bytes_append(&car->out, digest, ACCEL_HASH_SIZE);
	bytes_append(&car->out, node->data, node->length);
	node->length = 0;
}

static void put_frame(struct bytes *out, const uint8_t *bytes, size_t length, size_t index,
		      uint64_t checksum, struct bytes *links)
{
	const size_t start = index * FRAME_SIZE;

	put_kind(out, NODE_FRAME, 5);
	put_number(out, checksum);
	put_number(out, index);
	put_number(out, MAX(howmany(length, FRAME_SIZE), 1));
	cbor_put_string(out, CBOR_BYTES, bytes + start, MIN(length - start, FRAME_SIZE));
	put_links(out, links);
}

/* Adds the first frame to the current node. The others become sections before it. */
static void put_frames(struct car_writer *car, const uint8_t *bytes, size_t length)
{
	struct bytes frame = { .data = NULL }, links = { .data = NULL }, none = { .data = NULL };
	const uint64_t checksum = frames_fnv(bytes, length);

	for (size_t index = 1; index * FRAME_SIZE < length; index++) {
		put_frame(&frame, bytes, length, index, checksum, &none);
		emit(car, &frame, &links);
	}
	put_frame(&car->node, bytes, length, 0, checksum, &links);
	bytes_free(&frame);
	bytes_free(&links);
}

static void put_filler(struct car_writer *car, size_t length)
{
	uint8_t *bytes = bytes_reserve(&car->filler, length);

	random_fill(&car->random, bytes, length);
	put_frames(car, bytes, length);
}

static void write_transaction_node(struct car_writer *car, const struct accel_block *block,
				   size_t index, struct bytes *digests)
{
	const struct accel_piece *wire = &block->transactions[index];
	const uint64_t mean = car->history->metadata == LIKE_MAINNET ?
				      wire->length * METADATA_PERCENT / 100 :
				      car->history->metadata;

	put_kind(&car->node, NODE_TRANSACTION, 4);
	put_frames(car, wire->bytes, wire->length);
	put_filler(car, random_between(&car->random, mean / 2, mean + mean / 2));
	put_number(&car->node, block->slot);
	put_number(&car->node, index);
	emit(car, &car->node, digests);
}

static void write_entries(struct car_writer *car, const struct accel_block *block,
			  struct bytes *digests)
{
	struct bytes transactions = { .data = NULL };

	for (size_t i = 0, next = 0; i < block->entry_count; i++) {
		for (size_t left = block->entries[i].transaction_count; left; left--)
			write_transaction_node(car, block, next++, &transactions);
		put_kind(&car->node, NODE_ENTRY, 3);
		put_number(&car->node, block->entries[i].num_hashes);
		cbor_put_string(&car->node, CBOR_BYTES, block->entries[i].hash, ACCEL_HASH_SIZE);
		put_links(&car->node, &transactions);
		emit(car, &car->node, digests);
	}
	bytes_free(&transactions);
}

static void write_rewards(struct car_writer *car, const struct accel_block *block,
			  struct bytes *digest)
{
	const bool begins_epoch =
		block->slot / ACCEL_SLOTS_PER_EPOCH != block->parent_slot / ACCEL_SLOTS_PER_EPOCH;

	put_kind(&car->node, NODE_REWARDS, 2);
	put_number(&car->node, block->slot);
	put_filler(car, begins_epoch ? EPOCH_REWARDS_SIZE : REWARDS_SIZE);
	emit(car, &car->node, digest);
}

static void write_subset(struct car_writer *car)
{
	put_kind(&car->node, NODE_SUBSET, 3);
	put_number(&car->node, car->first_slot);
	put_number(&car->node, car->last_slot);
	put_links(&car->node, &car->blocks);
	emit(car, &car->node, &car->subsets);
}

static void flush_sections(struct car_writer *car)
{
	if (fwrite(car->out.data, 1, car->out.length, car->file) != car->out.length)
		die("cannot write %s: %m", car->file == stdout ? "the output" : "a temporary file");
	car->out.length = 0;
}

static void write_block(void *state, const struct made_block *made)
{
	const struct accel_block *block = &made->is;
	struct bytes entries = { .data = NULL }, rewards = { .data = NULL };
	struct car_writer *car = state;

	if (car->blocks.length == (size_t)SUBSET_BLOCKS * ACCEL_HASH_SIZE)
		write_subset(car);
	if (!car->blocks.length)
		car->first_slot = block->slot;
	car->last_slot = block->slot;
	car->random = random_stream(car->history->seed, RANDOM_METADATA, block->slot);
	write_entries(car, block, &entries);
	write_rewards(car, block, &rewards);
	put_kind(&car->node, NODE_BLOCK, 5);
	put_number(&car->node, block->slot);
	cbor_put_head(&car->node, CBOR_ARRAY, block->entry_count);
	for (size_t i = 0; i < block->entry_count; i++) {
		cbor_put_head(&car->node, CBOR_ARRAY, 2);
		put_number(&car->node, i);
		put_number(&car->node, block->entries[i].place / SHRED_PAYLOAD);
	}
	put_links(&car->node, &entries);
	cbor_put_head(&car->node, CBOR_ARRAY, 3);
	put_number(&car->node, block->parent_slot);
	put_number(&car->node, GENESIS_TIME + block->slot * 2 / 5);
	put_null(&car->node);
	put_link(&car->node, rewards.data);
	emit(car, &car->node, &car->blocks);
	flush_sections(car);
	bytes_free(&entries);
	bytes_free(&rewards);
}

static void write_header(struct car_writer *car, const uint8_t *root)
{
	cbor_put_head(&car->node, CBOR_MAP, 2);
	cbor_put_string(&car->node, CBOR_TEXT, "roots", strlen("roots"));
	cbor_put_head(&car->node, CBOR_ARRAY, 1);
	put_link(&car->node, root);
	cbor_put_string(&car->node, CBOR_TEXT, "version", strlen("version"));
	put_number(&car->node, 1);
	put_varint(&car->out, car->node.length);
	bytes_append(&car->out, car->node.data, car->node.length);
	car->node.length = 0;
	flush_sections(car);
}

/* The header names the root, which is known last. So a pipe gets the file when it is complete. */
static void *open_car(const struct history *history)
{
	static const uint8_t unknown[ACCEL_HASH_SIZE];
	struct car_writer *car = xcalloc(1, sizeof(*car));

	car->history = history;
	car->header_at = fcntl(STDOUT_FILENO, F_GETFL) & O_APPEND ? -1 : ftello(stdout);
	car->file = car->header_at < 0 ? tmpfile() : stdout;
	if (!car->file)
		die("cannot make a temporary file: %m");
	car->header_at = MAX(car->header_at, 0);
	write_header(car, unknown);
	return car;
}

static void seek(FILE *file, off_t offset, int whence)
{
	if (fseeko(file, offset, whence))
		die("cannot write the CAR file: %m");
}

static void close_car(void *state)
{
	struct car_writer *car = state;
	struct bytes root = { .data = NULL };
	uint8_t *buffer = bytes_reserve(&car->filler, FRAME_SIZE);

	write_subset(car);
	put_kind(&car->node, NODE_EPOCH, 2);
	put_number(&car->node, car->history->first_slot / ACCEL_SLOTS_PER_EPOCH);
	put_links(&car->node, &car->subsets);
	emit(car, &car->node, &root);
	flush_sections(car);
	seek(car->file, car->header_at, SEEK_SET);
	write_header(car, root.data);
	seek(car->file, 0, car->file == stdout ? SEEK_END : SEEK_SET);
	if (car->file != stdout) {
		for (size_t length; (length = fread(buffer, 1, FRAME_SIZE, car->file));
		     flush_output())
			fwrite(buffer, 1, length, stdout);
		if (ferror(car->file) || fclose(car->file))
			die("cannot read a temporary file: %m");
	}
	bytes_free(&root);
	bytes_free(&car->out);
	bytes_free(&car->node);
	bytes_free(&car->filler);
	bytes_free(&car->blocks);
	bytes_free(&car->subsets);
	free(car);
}

const struct block_writer car_writer = { open_car, write_block, close_car };
