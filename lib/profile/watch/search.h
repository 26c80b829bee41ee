/* SPDX-License-Identifier: MIT */
/* A watch's state, and how it finds the areas that it reads. All is under the watch's lock. */
#ifndef LIB_PROFILE_WATCH_SEARCH_H
#define LIB_PROFILE_WATCH_SEARCH_H

#include <pthread.h>
#include <sys/queue.h>

#include "lib/profile/watch/ongoing.h"
#include "lib/profile/watch/process_tree.h"
#include "lib/profile/watch/wall_times.h"

struct watched {
	LIST_ENTRY(watched) link;
	struct area_file file;
	int pid; /* 0 for the inherited area */
	/* It also writes to the inherited area, so this one is read only for what has not ended. */
	bool is_duplicate;
	char path[40];
	uint64_t next_record, next_span;
	struct totals seen[CLIENT_KINDS];
	struct ongoing ongoing;
};

struct accel_watch {
	pthread_mutex_t lock;
	pid_t owner;
	enum detail detail;
	uint32_t flags;
	bool searches; /* it covers running processes, and not only those that inherit its area */
	struct area_file inherited;
	char *variable;
	struct process_tree tree;
	uint64_t search_due, next_member;
	LIST_HEAD(, watched) areas;
	struct totals totals[CLIENT_KINDS];
	struct wall_times times;
	_Atomic uint64_t lost;
	atomic_bool takes_records;
};

int watch_attach(struct accel_watch *watch, int pid, const char *path);

/* Asks the area for the watch's current level of detail. */
void watch_reattach(const struct accel_watch *watch, struct watched *watched);

/* Whether its process still has it open. */
bool watched_is_live(const struct watched *watched);

/* Adds the area's new counts to the watch's, and collects its new spans. */
void watch_read_area(struct accel_watch *watch, struct watched *watched);

int watch_search_process(struct accel_watch *watch, int pid);

/* Without a search, attaches the areas of the inherited area's writers, and detaches closed ones.
 */
void watch_follow_members(struct accel_watch *watch);

/* Attaches new areas and detaches closed ones, if a search is due or @even_if_early. */
void watch_search(struct accel_watch *watch, bool even_if_early);

#endif
