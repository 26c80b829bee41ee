// SPDX-License-Identifier: MIT
#include "shreds/spool.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define WRITE_SIZE (1 << 20)
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The packet follows it, and then the path, which a folder of shreds has too many of to keep. */
struct __attribute__((packed)) record {
	uint64_t number;
	uint16_t length, path_size;
};

/* In a run, it stands before the records of one slot. One of no length ends the run. */
struct extent {
	uint64_t slot, length;
};

/* A record of the run being filled; or the next extent of a finished run. */
struct position {
	struct extent extent;
	uint64_t offset; /* of the records */
};

struct spool {
	size_t run_size, slot_limit;
	struct bytes unsorted, positions; /* the run being filled */
	struct bytes sorted; /* not yet written; or the only run, which never is */
	const char *folder;
	int fd; /* -1 until a second run needs it */
	uint64_t written;
	struct bytes runs; /* of struct position; a heap once @merging */
	bool merging;
};

struct spool *spool_create(size_t run_size, size_t slot_limit)
{
	struct spool *spool = xcalloc(1, sizeof(*spool));

	spool->run_size = run_size;
	spool->slot_limit = slot_limit;
	spool->fd = -1;
	return spool;
}

void spool_destroy(struct spool *spool)
{
	if (spool->fd >= 0)
		close(spool->fd);
	bytes_free(&spool->unsorted);
	bytes_free(&spool->positions);
	bytes_free(&spool->sorted);
	bytes_free(&spool->runs);
	free(spool);
}

static _Noreturn void die_of_file(const struct spool *spool)
{
	die("cannot sort shreds in %s: %s; set TMPDIR to a folder with room for them all",
	    spool->folder, strerror(errno));
}

/* Not /tmp, which is often memory. */
static void open_file(struct spool *spool)
{
	const char *folder = getenv("TMPDIR");
	char *path = NULL;

	spool->folder = folder && *folder ? folder : "/var/tmp";
	if (asprintf(&path, "%s/accel-shreds-XXXXXX", spool->folder) < 0)
		die("out of memory");
	spool->fd = mkstemp(path);
	if (spool->fd < 0 || unlink(path))
		die_of_file(spool);
	free(path);
}

static void write_sorted(struct spool *spool)
{
	for (size_t done = 0; done < spool->sorted.length;) {
		ssize_t result =
			write(spool->fd, spool->sorted.data + done, spool->sorted.length - done);

		if (result < 0 && errno != EINTR)
			die_of_file(spool);
		done += MAX(result, 0);
	}
	spool->written += spool->sorted.length;
	spool->sorted.length = 0;
}

static void read_sorted(const struct spool *spool, uint8_t *buffer, size_t count, uint64_t offset)
{
	if (spool->fd < 0)
		memcpy(buffer, spool->sorted.data + offset, count);
	for (size_t done = 0; spool->fd >= 0 && done < count;) {
		ssize_t result = pread(spool->fd, buffer + done, count - done, offset + done);

		if (!result)
			errno = EIO;
		if (result <= 0 && errno != EINTR)
			die_of_file(spool);
		done += MAX(result, 0);
	}
}

/* Going by the offset too keeps a slot's packets in the order in which they came. */
static int compare_positions(const void *first, const void *second)
{
	const struct position *a = first, *b = second;

	return COMPARE(a->extent.slot, b->extent.slot) ?: COMPARE(a->offset, b->offset);
}

static void finish_run(struct spool *spool)
{
	struct position *records = (struct position *)spool->positions.data;
	const size_t count = spool->positions.length / sizeof(*records);
	const struct extent end = { .length = 0 };

	if (!count)
		return;
	qsort(records, count, sizeof(*records), compare_positions);
	for (size_t first = 0, next; first < count;) {
		struct position run = { .extent.slot = records[first].extent.slot };

		for (next = first; next < count && records[next].extent.slot == run.extent.slot;)
			run.extent.length += records[next++].extent.length;
		bytes_append(&spool->sorted, &run.extent, sizeof(run.extent));
		run.offset = spool->written + spool->sorted.length;
		if (!first)
			bytes_append(&spool->runs, &run, sizeof(run));
		for (; first < next; first++) {
			bytes_append(&spool->sorted, spool->unsorted.data + records[first].offset,
				     records[first].extent.length);
			if (spool->fd >= 0 && spool->sorted.length >= WRITE_SIZE)
				write_sorted(spool);
		}
	}
	bytes_append(&spool->sorted, &end, sizeof(end));
	if (spool->fd >= 0)
		write_sorted(spool);
	spool->unsorted.length = spool->positions.length = 0;
}

static size_t record_size(const struct record *record)
{
	return sizeof(*record) + record->length + record->path_size;
}

void spool_add(struct spool *spool, uint64_t slot, const void *packet, size_t length,
	       struct packet_origin origin)
{
	const size_t path_length = strnlen(origin.path, PATH_MAX);
	const struct record record = { origin.number, length, path_length + 1 };
	struct position position = { .extent = { slot, record_size(&record) } };
	uint8_t *room;

	if (spool->unsorted.length + position.extent.length > spool->run_size) {
		if (spool->fd < 0)
			open_file(spool);
		finish_run(spool);
	}
	position.offset = spool->unsorted.length;
	bytes_append(&spool->positions, &position, sizeof(position));
	room = bytes_extend(&spool->unsorted, position.extent.length);
	room = mempcpy(room, &record, sizeof(record));
	room = mempcpy(room, packet, length);
	*(char *)mempcpy(room, origin.path, path_length) = '\0';
}

static const struct record *record_of(const struct accel_shred_packet *packet)
{
	return (const struct record *)packet->bytes - 1;
}

static void list_packets(struct spooled_slot *slot)
{
	struct bytes packets = { .data = NULL };

	for (size_t at = 0; at < slot->records.length;) {
		const struct record *record = (const struct record *)(slot->records.data + at);
		const struct accel_shred_packet packet = { (const uint8_t *)(record + 1),
							   record->length };

		bytes_append(&packets, &packet, sizeof(packet));
		at += record_size(record);
	}
	free(slot->packets);
	slot->packets = (struct accel_shred_packet *)packets.data;
	slot->count = packets.length / sizeof(*slot->packets);
}

static int compare_addresses(const void *first, const void *second)
{
	const struct accel_shred_packet *a = first, *b = second;

	return COMPARE(a->bytes, b->bytes);
}

static int compare_bytes(const struct accel_shred_packet *a, const struct accel_shred_packet *b)
{
	return COMPARE(a->length, b->length) ?: memcmp(a->bytes, b->bytes, a->length);
}

static int compare_packets(const void *first, const void *second)
{
	return compare_bytes(first, second) ?: compare_addresses(first, second);
}

static void drop_repeats(struct spooled_slot *slot)
{
	size_t kept = 0;

	list_packets(slot);
	if (!slot->count)
		return;
	qsort(slot->packets, slot->count, sizeof(*slot->packets), compare_packets);
	for (size_t i = 0; i < slot->count; i++)
		if (!kept || compare_bytes(&slot->packets[kept - 1], &slot->packets[i]))
			slot->packets[kept++] = slot->packets[i];
	qsort(slot->packets, kept, sizeof(*slot->packets), compare_addresses);
	slot->repeats += slot->count - kept;
	slot->records.length = 0;
	for (size_t i = 0; i < kept; i++) {
		const struct record *record = record_of(&slot->packets[i]);
		const size_t size = record_size(record);

		memmove(slot->records.data + slot->records.length, record, size);
		slot->records.length += size;
	}
}

static void sift_down(struct position *heap, size_t count)
{
	for (size_t at = 0, child; (child = 2 * at + 1) < count; at = child) {
		const struct position sinking = heap[at];

		child += child + 1 < count && compare_positions(&heap[child + 1], &heap[child]) < 0;
		if (compare_positions(&sinking, &heap[child]) < 0)
			break;
		heap[at] = heap[child];
		heap[child] = sinking;
	}
}

/* Appends the extent at the top of the heap to @records, and moves its run on. */
static void take_extent(struct spool *spool, struct bytes *records)
{
	struct position *heap = (struct position *)spool->runs.data;
	const size_t length = heap->extent.length;
	uint8_t *room = bytes_reserve(records, length + sizeof(heap->extent));

	read_sorted(spool, room, length + sizeof(heap->extent), heap->offset);
	records->length += length;
	memcpy(&heap->extent, room + length, sizeof(heap->extent));
	heap->offset += length + sizeof(heap->extent);
	if (!heap->extent.length) {
		spool->runs.length -= sizeof(*heap);
		*heap = heap[spool->runs.length / sizeof(*heap)];
	}
	sift_down(heap, spool->runs.length / sizeof(*heap));
}

static void start_merging(struct spool *spool)
{
	finish_run(spool);
	bytes_free(&spool->unsorted);
	bytes_free(&spool->positions);
	/* A sorted array is a heap. */
	if (spool->runs.length)
		qsort(spool->runs.data, spool->runs.length / sizeof(struct position),
		      sizeof(struct position), compare_positions);
	spool->merging = true;
}

bool spool_next(struct spool *spool, struct spooled_slot *slot)
{
	size_t drop_at = spool->run_size;
	const struct position *top;

	if (!spool->merging)
		start_merging(spool);
	if (!spool->runs.length)
		return false;
	top = (const struct position *)spool->runs.data;
	slot->slot = top->extent.slot;
	slot->records.length = slot->repeats = 0;
	slot->overflowed = false;
	while (spool->runs.length && top->extent.slot == slot->slot) {
		take_extent(spool, &slot->records);
		if (!slot->overflowed && slot->records.length > drop_at) {
			drop_repeats(slot);
			slot->overflowed = slot->records.length > spool->slot_limit;
			drop_at = MAX(drop_at, slot->records.length / 3 * 4);
		}
		if (slot->overflowed)
			slot->records.length = 0;
	}
	list_packets(slot);
	return true;
}

struct packet_origin spooled_origin(const struct spooled_slot *slot, size_t index)
{
	const struct accel_shred_packet *packet = &slot->packets[index];

	return (struct packet_origin){ (const char *)packet->bytes + packet->length,
				       record_of(packet)->number };
}

void spooled_slot_free(struct spooled_slot *slot)
{
	free(slot->packets);
	bytes_free(&slot->records);
	*slot = (struct spooled_slot){ .packets = NULL };
}
