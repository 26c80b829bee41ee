// SPDX-License-Identifier: GPL-2.0-only
/* The tool's sorting of packets by slot, with runs small enough to need many. */
#include "shreds/spool.h"

#include <kselftest_harness.h>
#include <sys/mman.h>

#include "selftests/support/random.h"

#define PACKETS 5000

struct sent {
	uint64_t slot;
	size_t length;
	uint8_t bytes[100];
	char path[16];
	bool in_file;
};

static bool is_what_was_sent(const struct spooled_slot *slot, size_t index, const struct sent *sent)
{
	const struct packet_origin origin = spooled_origin(slot, index);

	sent += origin.number;
	return sent->slot == slot->slot && sent->length == slot->packets[index].length &&
	       !memcmp(sent->bytes, slot->packets[index].bytes, sent->length) &&
	       (sent->in_file ? !strncmp(origin.path, "/proc", 5) :
				!strcmp(sent->path, origin.path)) &&
	       (!index || spooled_origin(slot, index - 1).number < origin.number);
}

/* Opens a file that holds @bytes, for packets to be left in. */
static const struct input *keep_file(struct spool *spool, const void *bytes, size_t size)
{
	const int fd = memfd_create("packets", 0);
	const struct input *file = NULL;
	struct input input;
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (write(fd, bytes, size) == (ssize_t)size) {
		input_open(&input, path);
		file = spool_keep_file(spool, &input);
		input_close(&input);
	}
	close(fd);
	return file;
}

static bool next_loaded(struct spool *spool, struct spooled_slot *slot)
{
	static struct bytes room;

	if (!spool_next(spool, slot))
		return false;
	load_packets(slot, &room);
	return true;
}

TEST(each_packet_comes_back_once_and_in_order)
{
	static const size_t run_sizes[] = { 1, 300, 20000, 1 << 20 };
	static struct sent sent[PACKETS];

	setenv("TMPDIR", "/tmp", 0);
	for (size_t round = 0; round < 3 * ARRAY_SIZE(run_sizes); round++) {
		struct spool *spool = spool_create(run_sizes[round / 3], 1 << 20);
		struct spooled_slot slot = { .count = 0 };
		const struct input *file;
		size_t received = 0;

		for (size_t i = 0; i < PACKETS; i++) {
			const uint64_t orders[] = { i / 50, UINT64_MAX - i / 50,
						    random_below(300) };

			sent[i].slot = orders[round % 3];
			sent[i].length = 16 + random_below(85);
			random_bytes(sent[i].bytes, sent[i].length);
			snprintf(sent[i].path, sizeof(sent[i].path), "file %zu", i / 7);
			sent[i].in_file = random_below(4);
		}
		file = keep_file(spool, sent, sizeof(sent));
		ASSERT_NE(NULL, file);
		for (size_t i = 0; i < PACKETS; i++)
			spool_add(spool, sent[i].slot, sent[i].bytes, sent[i].length,
				  (struct packet_origin){ sent[i].path, i,
							  sent[i].in_file ? file : NULL,
							  sent[i].bytes - (uint8_t *)sent });
		for (uint64_t last = 0; next_loaded(spool, &slot); last = slot.slot) {
			ASSERT_TRUE(!received || slot.slot > last);
			for (size_t i = 0; i < slot.count; i++, received++)
				ASSERT_TRUE(is_what_was_sent(&slot, i, sent));
		}
		EXPECT_EQ(PACKETS, received);
		spooled_slot_free(&slot);
		spool_destroy(spool);
	}
}

TEST(repeats_take_no_memory_and_too_many_distinct_packets_are_refused)
{
	const struct packet_origin origin = { .path = "-" };
	struct spool *spool = spool_create(1000, 10000);
	static const uint64_t digits[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 };
	const struct input *file = keep_file(spool, digits, sizeof(digits));
	struct spooled_slot slot = { .count = 0 };

	setenv("TMPDIR", "/tmp", 0);
	for (uint64_t i = 0; i < PACKETS; i++) {
		const uint64_t repeated = i % 10;

		spool_add(spool, 1, &i, sizeof(i), origin);
		spool_add(spool, 2, &repeated, sizeof(repeated),
			  (struct packet_origin){ "-", i, i % 3 ? file : NULL,
						  repeated * sizeof(*digits) });
	}
	ASSERT_TRUE(next_loaded(spool, &slot));
	EXPECT_TRUE(slot.overflowed);
	EXPECT_EQ(0, slot.count);
	ASSERT_TRUE(next_loaded(spool, &slot));
	EXPECT_FALSE(slot.overflowed);
	EXPECT_EQ(PACKETS, slot.count + slot.repeats);
	EXPECT_LT(slot.count, 100);
	for (uint64_t i = 0; i < 10; i++)
		EXPECT_EQ(0, memcmp(&i, slot.packets[i].bytes, sizeof(i)));
	EXPECT_FALSE(next_loaded(spool, &slot));
	spooled_slot_free(&slot);
	spool_destroy(spool);
}

TEST_HARNESS_MAIN
