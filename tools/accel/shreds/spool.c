// SPDX-License-Identifier: MIT
#include "shreds/spool.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define WRITE_SIZE (1 << 20)
#define MAX_KEPT_FILES 512
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* In a run, it stands before the records of one slot. One of no length ends the run. */
struct extent {
	uint64_t slot, length;
	uint64_t size; /* as of a struct spooled_slot */
};

/* Records of one slot in the run being filled; or the next extent of a finished run. */
struct position {
	struct extent extent;
	uint64_t offset; /* of the records */
};

struct spool {
	size_t run_size, slot_limit;
	struct bytes unsorted, positions; /* the run being filled */
	size_t unsorted_size;
	struct bytes sorted; /* not yet written; or the only run, which never is */
	const char *folder;
	int fd; /* -1 until a second run needs it */
	uint64_t written;
	struct bytes runs; /* of struct position; a heap once @merging */
	bool merging;
	struct input *files[MAX_KEPT_FILES];
	size_t file_count;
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
	for (size_t i = 0; i < spool->file_count; i++) {
		input_close(spool->files[i]);
		free(spool->files[i]);
	}
	free(spool);
}

const struct input *spool_keep_file(struct spool *spool, const struct input *input)
{
	struct input *file;

	if (spool->file_count >= MIN(MAX_KEPT_FILES, (size_t)sysconf(_SC_OPEN_MAX) / 4))
		return NULL;
	file = xcalloc(1, sizeof(*file));
	input_open_range(file, input, 0, input->size);
	spool->files[spool->file_count++] = file;
	return file;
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

		for (next = first; next < count && records[next].extent.slot == run.extent.slot;
		     next++) {
			run.extent.length += records[next].extent.length;
			run.extent.size += records[next].extent.size;
		}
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
	spool->unsorted.length = spool->positions.length = spool->unsorted_size = 0;
}

/* Packets come in long rows of one slot, which are sorted as one. */
static struct extent *extent_for(struct spool *spool, uint64_t slot)
{
	struct position *last = NULL;

	if (spool->positions.length)
		last = (struct position *)(spool->positions.data + spool->positions.length) - 1;
	if (!last || last->extent.slot != slot) {
		last = bytes_extend(&spool->positions, sizeof(*last));
		*last = (struct position){ .extent.slot = slot, .offset = spool->unsorted.length };
	}
	return &last->extent;
}

void spool_add(struct spool *spool, uint64_t slot, const void *packet, size_t length,
	       struct packet_origin origin)
{
	struct extent *extent;
	size_t start, size;

	if (spool->unsorted_size >= spool->run_size) {
		if (spool->fd < 0)
			open_file(spool);
		finish_run(spool);
	}
	extent = extent_for(spool, slot);
	start = spool->unsorted.length;
	size = append_record(&spool->unsorted, packet, length, origin);
	extent->length += spool->unsorted.length - start;
	extent->size += size;
	spool->unsorted_size += size;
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
	slot->records.length = slot->size = slot->repeats = 0;
	slot->overflowed = false;
	slot->unreadable = NULL;
	*slot->error = '\0';
	while (spool->runs.length && top->extent.slot == slot->slot) {
		slot->size += top->extent.size;
		take_extent(spool, &slot->records);
		if (!slot->overflowed && slot->size > drop_at) {
			drop_repeats(slot);
			slot->overflowed = slot->size > spool->slot_limit;
			drop_at = MAX(drop_at, slot->size / 3 * 4);
		}
		if (slot->overflowed)
			slot->records.length = slot->size = 0;
	}
	return true;
}
