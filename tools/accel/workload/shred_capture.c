// SPDX-License-Identifier: MIT
/* Blocks as a pcap of the shreds that their leaders would have sent. */
#include <errno.h>
#include <inttypes.h>
#include <net/ethernet.h>
#include <netinet/ip.h>
#include <netinet/udp.h>
#include <stdio.h>

#include "bytes.h"
#include "formats/encoding.h"
#include "workload/history.h"
#include "workload/shredder.h"
#include "workload/signer.h"

#define SLOTS_PER_LEADER 4
#define SHRED_VERSION 50093
#define TURBINE_PORT 8002
#define SLOT_MICROSECONDS 400000

/* The parent's slot and its id, in a header marker. */
#define PARENT_AT 14
#define PARENT_SIZE (sizeof(uint64_t) + ACCEL_HASH_SIZE)

struct shred_capture {
	const struct history *history;
	FILE *schedule; /* may be NULL */
	uint64_t microseconds;
	uint8_t last_root[ACCEL_HASH_SIZE], block_id[ACCEL_HASH_SIZE]; /* of the block before */
	struct bytes roots; /* of this block's sets */
	struct made_set set;
};

struct __attribute__((packed)) frame_header {
	uint32_t seconds, microseconds, captured, length;
	struct ether_header ethernet;
	struct iphdr ip;
	struct udphdr udp;
};

static void *open_capture(const struct history *history)
{
	/* The magic, version 2.4, two unused words, the longest frame, and Ethernet. */
	static const uint32_t header[] = { 0xa1b2c3d4, 2 | 4 << 16, 0, 0, UINT16_MAX, 1 };
	struct shred_capture *capture = xcalloc(1, sizeof(*capture));

	capture->history = history;
	capture->schedule = history->leaders ? fopen(history->leaders, "w") : NULL;
	if (history->leaders && !capture->schedule)
		die("%s: %s", history->leaders, strerror(errno));
	fwrite(header, sizeof(header), 1, stdout);
	return capture;
}

static void close_capture(void *state)
{
	struct shred_capture *capture = state;

	if (capture->schedule && (ferror(capture->schedule) || fclose(capture->schedule)))
		die("%s: cannot write the schedule", capture->history->leaders);
	bytes_free(&capture->roots);
	free(capture);
}

static uint16_t checksum_of(struct iphdr ip)
{
	uint16_t words[sizeof(ip) / 2];
	uint32_t sum = 0;

	memcpy(words, &ip, sizeof(ip));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		sum += words[i];
	sum = (sum & 0xffff) + (sum >> 16);
	return ~(sum + (sum >> 16));
}

static void write_packet(struct shred_capture *capture, const uint8_t *shred, size_t length)
{
	const size_t udp_length = sizeof(struct udphdr) + length;
	const size_t ip_length = sizeof(struct iphdr) + udp_length;
	struct frame_header header = {
		.seconds = capture->microseconds / 1000000,
		.microseconds = capture->microseconds % 1000000,
		.captured = sizeof(struct ether_header) + ip_length,
		.length = sizeof(struct ether_header) + ip_length,
		.ethernet.ether_type = htons(ETHERTYPE_IP),
		.ip = { .version = 4,
			.ihl = sizeof(struct iphdr) / 4,
			.tot_len = htons(ip_length),
			.ttl = IPDEFTTL,
			.protocol = IPPROTO_UDP,
			.saddr = htonl(INADDR_LOOPBACK),
			.daddr = htonl(INADDR_LOOPBACK) },
		.udp = { .source = htons(TURBINE_PORT),
			 .dest = htons(TURBINE_PORT),
			 .len = htons(udp_length) },
	};

	header.ip.check = checksum_of(header.ip);
	fwrite(&header, sizeof(header), 1, stdout);
	fwrite(shred, length, 1, stdout);
	capture->microseconds++;
}

static void write_batch(struct shred_capture *capture, struct shredder *shredder,
			struct unshredded batch)
{
	struct made_set *set = &capture->set;

	while (!batch.done) {
		draft_set(shredder, &batch, set);
		sign_set(shredder, set);
		bytes_append(&capture->roots, shredder->root, sizeof(shredder->root));
		for (unsigned int i = 0; i < set->count; i++)
			write_packet(capture, set->shreds[i], made_shred_length(set, i));
	}
}

/* The root of a tree over the sets' roots and one more leaf. */
static void find_block_id(struct shred_capture *capture, const uint8_t *parent)
{
	const uint32_t sets = capture->roots.length / ACCEL_HASH_SIZE;
	uint8_t leaf[PARENT_SIZE + sizeof(sets)];

	memcpy(mempcpy(leaf, parent, PARENT_SIZE), &sets, sizeof(sets));
	crypto_hash_sha256(bytes_extend(&capture->roots, ACCEL_HASH_SIZE), leaf, sizeof(leaf));
	for (size_t width = sets + 1; width > 1;)
		width = hash_tree_level((void *)capture->roots.data, width);
	memcpy(capture->block_id, capture->roots.data, ACCEL_HASH_SIZE);
}

static void choose_leader(const struct shred_capture *capture, uint64_t slot, struct signer *leader)
{
	struct random random =
		random_stream(capture->history->seed, RANDOM_LEADER, slot / SLOTS_PER_LEADER);
	char key[ENCODED_SIZE(ACCEL_KEY_SIZE)];

	make_signer(leader, &random);
	encode(BASE58, leader->key, ACCEL_KEY_SIZE, key);
	if (capture->schedule)
		fprintf(capture->schedule, "%" PRIu64 " %s\n", slot, key);
}

static void write_block(void *state, const struct made_block *made)
{
	const struct accel_block *block = &made->is;
	struct shred_capture *capture = state;
	struct signer leader;
	struct shredder shredder = { .format = mainnet_shred_format(block->slot),
				     .secret = leader.secret,
				     .slot = block->slot,
				     .parent = block->parent_slot,
				     .version = SHRED_VERSION };
	struct bytes header = { .data = NULL };

	choose_leader(capture, block->slot, &leader);
	memcpy(shredder.root, capture->last_root, ACCEL_HASH_SIZE);
	capture->roots.length = 0;
	for (size_t i = 0; i < block->batch_count; i++) {
		struct unshredded batch = { .bytes = block->batches[i].bytes,
					    .length = block->batches[i].length,
					    .ends_slot = i == block->batch_count - 1 };

		/* Only the shreds give a block its id, so the header is completed here. */
		if (!i && made->alpenglow) {
			batch.bytes = bytes_append(&header, batch.bytes, batch.length);
			memcpy(header.data + PARENT_AT + sizeof(uint64_t), capture->block_id,
			       ACCEL_HASH_SIZE);
		}
		write_batch(capture, &shredder, batch);
	}
	memcpy(capture->last_root, shredder.root, ACCEL_HASH_SIZE);
	memcpy(capture->block_id, shredder.root, ACCEL_HASH_SIZE);
	if (header.data)
		find_block_id(capture, header.data + PARENT_AT);
	bytes_free(&header);
	capture->microseconds = roundup(capture->microseconds, SLOT_MICROSECONDS);
}

const struct block_writer shred_writer = { open_capture, write_block, close_capture };
