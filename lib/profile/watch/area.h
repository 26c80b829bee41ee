/* SPDX-License-Identifier: MIT */
/*
 * An area is the memory that a context shares with its watchers: a sealed memfd, which they open
 * through /proc. Each context has its own. A watcher also creates one for the programs that it
 * starts to inherit, and they all add to it. Either side may die at any moment or write nonsense,
 * so nothing in an area is trusted.
 */
#ifndef LIB_PROFILE_WATCH_AREA_H
#define LIB_PROFILE_WATCH_AREA_H

#include <stdatomic.h>
#include <uapi/kaccel_stats.h>

#include "lib/base/descriptor.h"
#include "lib/profile/watch/stages.h"

/* The names of the memfds. The number changes with the layout. */
#define AREA_OF_CONTEXT "accel-context-2"
#define AREA_OF_WATCHER "accel-watch-2"

#define AREA_RECORDS 16384
#define AREA_MAX_INHERITED 3

/*
 * The totals are each enum kaccel_stat, each enum stage, and how many contexts there have been.
 * Outsiders, the contexts that are no clients of the module, also count apart: that part is what
 * the module's own totals lack.
 */
#define TOTAL_OF_STAGE(stage) (48 + (stage))
#define TOTAL_OF_NON_CLIENTS 62
#define TOTAL_OF_CONTEXTS 63
#define TOTAL_OF_NON_CLIENT(stat) (64 + (stat))
#define AREA_TOTALS TOTAL_OF_NON_CLIENT(TOTAL_OF_STAGE(0))

/* How much a watcher wants to be told. Each level includes those before it. */
enum detail {
	DETAIL_MARKERS,
	DETAIL_TIMES, /* of stages */
	DETAIL_TRACE,
	DETAILS
};

#define RECORD_WORDS (sizeof(struct accel_record) / sizeof(uint64_t))

struct area {
	_Atomic uint64_t totals[AREA_TOTALS];
	/*
	 * Nonzero while somebody wants that level of detail. A watcher read-locks the byte of the
	 * file at the level's number, and then adds 1 here. The kernel drops the lock when the
	 * watcher dies; the context notices that, and writes 0.
	 */
	_Atomic uint64_t wanted[DETAILS];
	_Atomic uint64_t
		also_in[AREA_MAX_INHERITED]; /* inodes of the inherited areas it writes to */
	_Atomic uint64_t written;
	/* Old records are overwritten. A stamp is 1 more than the record's number, once complete.
	 */
	_Alignas(64) struct area_slot {
		_Atomic uint64_t stamp;
		_Atomic uint64_t words[RECORD_WORDS];
	} ring[AREA_RECORDS];
};

struct area_file {
	struct area *area; /* NULL if closed */
	uint64_t inode;
	struct descriptor descriptor;
};

int area_create(struct area_file *file, const char *name);

/* Whether @path, under /proc and relative to @folder, leads to a memfd called @name. */
bool area_is_at(int folder, const char *path, const char *name);
int area_open(struct area_file *file, const char *path, const char *name);
void area_close(struct area_file *file);

/* Opens an area as a watcher, until area_close(). A child of fork() does not inherit it. */
int area_watch(struct area_file *file, const char *path, const char *name, enum detail most);

/* Clears each level of detail whose watchers have all gone. */
void area_forget_dead_watchers(struct area_file *file);

static inline bool area_wants(const struct area *area, enum detail detail)
{
	return atomic_load_explicit(&area->wanted[detail], memory_order_relaxed);
}

void area_write(struct area *area, const struct accel_record *record);

/* Reads record *@next. If that was overwritten, reads the oldest one left, and adds to @lost. */
bool area_read(struct area *area, uint64_t *next, struct accel_record *record, uint64_t *lost);

#endif
