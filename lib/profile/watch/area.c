// SPDX-License-Identifier: MIT
#include "lib/profile/watch/area.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/memfd.h"
#include "lib/base/util.h"

#define SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)

/* A record that stays unfinished for this long had a writer that was killed or stopped. */
#define WRITER_TIMEOUT_NS (50 * NS_PER_MS)

/* Keeps @descriptor in @file, or closes it on failure. */
static int map(struct area_file *file, struct descriptor descriptor)
{
	const int fd = descriptor.fd;
	const int seals = fcntl(fd, F_GET_SEALS);
	struct stat status;
	void *memory;
	int error;

	if (fd < 0)
		return fd;
	if (seals < 0 || (seals & SEALS) != SEALS || fstat(fd, &status) ||
	    status.st_size != sizeof(struct area)) {
		close(fd);
		return -EPROTO;
	}
	memory = mmap(NULL, sizeof(struct area), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED) {
		error = -errno;
		close(fd);
		return error;
	}
	*file = (struct area_file){ .area = memory,
				    .inode = status.st_ino,
				    .descriptor = descriptor };
	return 0;
}

int area_create(struct area_file *file, const char *name)
{
	return map(file, memfd_sealed(name, sizeof(struct area)));
}

bool area_is_at(int folder, const char *path, const char *name)
{
	char expected[64], target[64];
	int length = snprintf(expected, sizeof(expected), "/memfd:%s (deleted)", name);

	return readlinkat(folder, path, target, sizeof(target)) == length &&
	       !memcmp(target, expected, length);
}

/* Opening a device or a FIFO has side effects, so the file is first checked through O_PATH. */
int area_open(struct area_file *file, const char *path, const char *name)
{
	int pinned = open(path, O_PATH | O_CLOEXEC);
	struct descriptor opened = NO_DESCRIPTOR(-ENOENT);
	char ours[32];

	if (pinned < 0)
		return -errno;
	snprintf(ours, sizeof(ours), "/proc/self/fd/%d", pinned);
	if (area_is_at(AT_FDCWD, ours, name))
		opened = descriptor_from_call(open(ours, O_RDWR | O_CLOEXEC | O_NONBLOCK));
	close(pinned);
	return map(file, opened);
}

void area_close(struct area_file *file)
{
	if (!file->area)
		return;
	munmap(file->area, sizeof(struct area));
	descriptor_close(&file->descriptor);
	file->area = NULL;
}

static struct flock lock_of(enum detail detail, short type)
{
	return (struct flock){ .l_type = type, .l_start = detail, .l_len = 1 };
}

/* The locks outlive the descriptor, because the mapping keeps the file open. */
int area_watch(struct area_file *file, const char *path, const char *name, enum detail most)
{
	int error = area_open(file, path, name);

	if (error)
		return error;
	madvise(file->area, sizeof(struct area), MADV_DONTFORK);
	for (enum detail detail = 0; detail <= most; detail++) {
		struct flock lock = lock_of(detail, F_RDLCK);

		if (fcntl(file->descriptor.fd, F_OFD_SETLK, &lock)) {
			error = -errno;
			area_close(file);
			return error;
		}
		file->area->wanted[detail]++;
	}
	descriptor_close(&file->descriptor);
	return 0;
}

void area_forget_dead_watchers(struct area_file *file)
{
	for (int detail = 0; detail < DETAILS; detail++) {
		uint64_t seen = file->area->wanted[detail];
		struct flock lock = lock_of(detail, F_WRLCK);

		/*
		 * If a watcher arrives after this test, it changes @wanted and the exchange fails.
		 */
		if (seen && !fcntl(descriptor_checked(&file->descriptor), F_OFD_GETLK, &lock) &&
		    lock.l_type == F_UNLCK)
			atomic_compare_exchange_strong(&file->area->wanted[detail], &seen, 0);
	}
}

struct ring {
	_Atomic uint64_t *written, *slots;
	size_t slot_count, slot_words;
};

static struct ring records_of(struct area *area)
{
	return (struct ring){ &area->records_written, area->records, AREA_RECORDS,
			      SLOT_WORDS(struct accel_record) };
}

static struct ring spans_of(struct area *area)
{
	return (struct ring){ &area->spans_written, area->spans, AREA_SPANS,
			      SLOT_WORDS(struct stage_span) };
}

static struct ring members_of(struct area *area)
{
	return (struct ring){ &area->members_written, area->members, AREA_MEMBERS,
			      SLOT_WORDS(struct area_member) };
}

static _Atomic uint64_t *slot_of(struct ring ring, uint64_t number)
{
	return ring.slots + number % ring.slot_count * ring.slot_words;
}

static void ring_write(struct ring ring, const void *entry)
{
	const uint64_t number = (*ring.written)++;
	_Atomic uint64_t *slot = slot_of(ring, number);

	atomic_store_explicit(slot, 0, memory_order_relaxed);
	for (size_t i = 1; i < ring.slot_words; i++) {
		uint64_t word;

		memcpy(&word, (const char *)entry + (i - 1) * sizeof(word), sizeof(word));
		atomic_store_explicit(&slot[i], word, memory_order_release);
	}
	atomic_store_explicit(slot, number + 1, memory_order_release);
}

/* *@deadline is 0 until the first wait, so that a read which need not wait reads no clock. */
static bool read_slot(struct ring ring, uint64_t number, void *entry, uint64_t *deadline)
{
	_Atomic uint64_t *slot = slot_of(ring, number);

	if (*slot <= number && !*deadline)
		*deadline = now_ns() + WRITER_TIMEOUT_NS;
	while (*slot <= number && now_ns() < *deadline)
		usleep(100);
	if (*slot != number + 1)
		return false;
	for (size_t i = 1; i < ring.slot_words; i++) {
		const uint64_t word = slot[i];

		memcpy((char *)entry + (i - 1) * sizeof(word), &word, sizeof(word));
	}
	return *slot == number + 1;
}

static bool ring_read(struct ring ring, uint64_t *next, void *entry, bool (*is_good)(void *entry),
		      uint64_t *lost)
{
	const uint64_t written = *ring.written;
	uint64_t deadline = 0;

	if (written > *next && written - *next > ring.slot_count) {
		*lost += written - ring.slot_count - *next;
		*next = written - ring.slot_count;
	}
	for (; *next < written; ++*lost)
		if (read_slot(ring, (*next)++, entry, &deadline) && is_good(entry))
			return true;
	return false;
}

void area_write_record(struct area *area, const struct accel_record *record)
{
	ring_write(records_of(area), record);
}

void area_write_span(struct area *area, const struct stage_span *span)
{
	ring_write(spans_of(area), span);
}

void area_write_member(struct area *area, const struct area_member *member)
{
	ring_write(members_of(area), member);
}

static bool check_record(void *entry)
{
	struct accel_record *record = entry;

	record->work[sizeof(record->work) - 1] = '\0';
	return record->kind <= ACCEL_RECORD_PROGRAM_STAGE && record->begin_ns <= record->end_ns;
}

bool area_read_record(struct area *area, uint64_t *next, struct accel_record *record,
		      uint64_t *lost)
{
	return ring_read(records_of(area), next, record, check_record, lost);
}

static bool check_span(void *entry)
{
	struct stage_span *span = entry;

	span->name[sizeof(span->name) - 1] = '\0';
	return span->stages || stage_name_is_valid(span->name);
}

bool area_read_span(struct area *area, uint64_t *next, struct stage_span *span, uint64_t *lost)
{
	return ring_read(spans_of(area), next, span, check_span, lost);
}

static bool check_member(void *entry)
{
	const struct area_member *member = entry;

	return member->pid > 0 && member->fd >= 0;
}

bool area_read_member(struct area *area, uint64_t *next, struct area_member *member)
{
	return ring_read(members_of(area), next, member, check_member, &(uint64_t){ 0 });
}

void area_write_wait(struct area_wait *wait, const char name[ACCEL_MAX_STAGE_NAME + 1])
{
	const uint64_t ended =
		(atomic_load_explicit(&wait->stamp, memory_order_relaxed) + 1) & ~1ULL;

	atomic_store_explicit(&wait->stamp, ended, memory_order_release);
	if (!name)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(wait->name); i++) {
		uint32_t word;

		memcpy(&word, name + i * sizeof(word), sizeof(word));
		atomic_store_explicit(&wait->name[i], word, memory_order_release);
	}
	atomic_store_explicit(&wait->stamp, ended + 1, memory_order_release);
}

uint64_t area_read_wait(const struct area_wait *wait, char name[ACCEL_MAX_STAGE_NAME + 1])
{
	const uint64_t stamp = wait->stamp;

	if (!(stamp & 1))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(wait->name); i++) {
		const uint32_t word = wait->name[i];

		memcpy(name + i * sizeof(word), &word, sizeof(word));
	}
	name[ACCEL_MAX_STAGE_NAME] = '\0';
	return wait->stamp == stamp && stage_name_is_valid(name) ? stamp : 0;
}
