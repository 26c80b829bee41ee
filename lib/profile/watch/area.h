/* SPDX-License-Identifier: MIT */
/*
 * The memory that a context shares with those who watch it: a sealed memfd, found through /proc.
 * Each context has one, and a watcher hands another down to the programs that it starts, which all
 * add to it. Either side may die at any moment or write nonsense, so no word here is trusted.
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
#define AREA_MAX_HANDED_DOWN 3

/*
 * The totals are each enum kaccel_stat, each enum stage, and how many contexts there have been.
 * Outsiders, the contexts that are no clients of the module, also count apart: that part is what
 * the module's own totals lack.
 */
#define TOTAL_OF_STAGE(stage) (48 + (stage))
#define TOTAL_OF_OUTSIDERS 62
#define TOTAL_OF_CONTEXTS 63
#define TOTAL_OUTSIDE(stat) (64 + (stat))
#define AREA_TOTALS TOTAL_OUTSIDE(TOTAL_OF_STAGE(0))

/* A watcher that has one has those before it too. */
enum interest {
	INTEREST_MARKERS,
	INTEREST_TIMES, /* of stages */
	INTEREST_TRACE,
	INTERESTS
};

#define RECORD_WORDS (sizeof(struct accel_record) / sizeof(uint64_t))

struct area {
	_Atomic uint64_t totals[AREA_TOTALS];
	/*
	 * A watcher read-locks the byte of the file with an interest's number, and then adds 1
	 * here. The kernel drops the lock when the watcher dies, and the context then puts back the
	 * 0.
	 */
	_Atomic uint64_t wanted[INTERESTS];
	_Atomic uint64_t also_in[AREA_MAX_HANDED_DOWN]; /* inodes of areas that get the same */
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

/* Opens it as a watcher, until area_close(). It keeps no descriptor, and is not in a child. */
int area_watch(struct area_file *file, const char *path, const char *name, enum interest most);

/* Drops the interests of watchers that are gone. */
void area_review(struct area_file *file);

static inline bool area_wants(const struct area *area, enum interest interest)
{
	return atomic_load_explicit(&area->wanted[interest], memory_order_relaxed);
}

void area_write(struct area *area, const struct accel_record *record);

/* Reads record number *@next or, counting those before it as @lost, a later one. */
bool area_read(struct area *area, uint64_t *next, struct accel_record *record, uint64_t *lost);

#endif
