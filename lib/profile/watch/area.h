/* SPDX-License-Identifier: MIT */
/*
 * An area is the memory that a context shares with its watchers: a sealed memfd, which they open
 * through /proc. Each context has its own. A watcher also creates one for the programs that it
 * starts to inherit, and they all add to it. Either side may die at any moment or write nonsense,
 * so nothing in an area is trusted.
 */
#ifndef LIB_PROFILE_WATCH_AREA_H
#define LIB_PROFILE_WATCH_AREA_H

#include "lib/base/descriptor.h"
#include "lib/profile/watch/stages.h"
#include "lib/profile/watch/totals.h"

/* The names of the memfds. The number changes with the layout. */
#define AREA_OF_CONTEXT "accel-context-3"
#define AREA_OF_WATCHER "accel-watch-3"

#define AREA_RECORDS 16384
#define AREA_SPANS 32768
#define AREA_MEMBERS 1024
#define AREA_WAITS 64
#define AREA_MAX_INHERITED 3

/* A context counts under one of these. The module's totals for the machine lack the second. */
enum client_kind {
	MODULE_CLIENT,
	NON_CLIENT,
	CLIENT_KINDS
};

/* How much a watcher wants to be told. Each level includes those before it. */
enum detail {
	DETAIL_NONE = -1,
	DETAIL_MARKERS,
	DETAIL_TIMES, /* of stages */
	DETAIL_TRACE,
	DETAILS
};

/* A slot of a ring is a stamp and then an entry. The stamp is the entry's number plus 1, or 0. */
#define SLOT_WORDS(type) (1 + sizeof(type) / sizeof(uint64_t))

/* Where the watcher of an inherited area finds the own area of one of its writers. */
struct area_member {
	int32_t pid, fd;
};

/* The stage of the program in which one thread waits now. Only that thread writes it. */
struct area_wait {
	_Alignas(64) _Atomic uint64_t stamp; /* grows with each change; odd during a wait */
	_Atomic uint32_t name[(ACCEL_MAX_STAGE_NAME + 1) / sizeof(uint32_t)];
};

struct area {
	struct shared_totals totals[CLIENT_KINDS];
	/*
	 * Nonzero while somebody wants that level of detail. A watcher read-locks the byte of the
	 * file at the level's number, and then adds 1 here. The kernel drops the lock when the
	 * watcher dies; the context notices that, and writes 0.
	 */
	_Atomic uint64_t wanted[DETAILS];
	_Atomic uint64_t
		also_in[AREA_MAX_INHERITED]; /* inodes of the inherited areas it writes to */
	_Atomic uint32_t module_client; /* the module's number for the context, or 0 */

	struct area_wait waits[AREA_WAITS];

	/* Three rings, which overwrite their oldest entries. */
	_Alignas(64) _Atomic uint64_t records_written;
	_Atomic uint64_t spans_written;
	_Atomic uint64_t members_written;
	_Alignas(64) _Atomic uint64_t records[AREA_RECORDS * SLOT_WORDS(struct accel_record)];
	_Atomic uint64_t spans[AREA_SPANS * SLOT_WORDS(struct stage_span)];
	_Atomic uint64_t members[AREA_MEMBERS * SLOT_WORDS(struct area_member)];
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

void area_write_record(struct area *area, const struct accel_record *record);
void area_write_span(struct area *area, const struct stage_span *span);
void area_write_member(struct area *area, const struct area_member *member);

/* They read entry *@next, or the first good one after it. Those passed over add to @lost. */
bool area_read_record(struct area *area, uint64_t *next, struct accel_record *record,
		      uint64_t *lost);
bool area_read_span(struct area *area, uint64_t *next, struct stage_span *span, uint64_t *lost);
bool area_read_member(struct area *area, uint64_t *next, struct area_member *member);

/* Ends the thread's wait, if any, and begins one in the stage @name unless that is NULL. */
void area_write_wait(struct area_wait *wait, const char name[ACCEL_MAX_STAGE_NAME + 1]);

/* Returns the stamp of the wait, or 0 if there is none. */
uint64_t area_read_wait(const struct area_wait *wait, char name[ACCEL_MAX_STAGE_NAME + 1]);

#endif
