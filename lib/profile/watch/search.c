// SPDX-License-Identifier: MIT
#include "lib/profile/watch/search.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "lib/base/proc.h"
#include "lib/base/util.h"

/*
 * The least time between searches. A validator has so many descriptors that a search is slow, so
 * searching is also limited to 1/SEARCH_SHARE of the time.
 */
#define SEARCH_NS (45 * NS_PER_MS)
#define SEARCH_SHARE 20

static bool also_writes_to_inherited(const struct accel_watch *watch, const struct area *area)
{
	for (int i = 0; i < AREA_MAX_INHERITED; i++)
		if (area->also_in[i] == watch->inherited.inode)
			return true;
	return false;
}

static const char *area_name(int pid)
{
	return pid ? AREA_OF_CONTEXT : AREA_OF_WATCHER;
}

/* Asking for detail takes a lock, and so a descriptor: the area is opened again. */
void watch_reattach(const struct accel_watch *watch, struct watched *watched)
{
	struct area_file file;

	if (watched->is_duplicate ||
	    area_watch(&file, watched->path, area_name(watched->pid), watch->detail))
		return;
	if (file.inode != watched->file.inode) {
		area_close(&file);
		return;
	}
	area_close(&watched->file);
	watched->file = file;
}

int watch_attach(struct accel_watch *watch, int pid, const char *path)
{
	struct watched *watched = calloc(1, sizeof(*watched));
	int error =
		watched ? area_watch(&watched->file, path, area_name(pid), DETAIL_NONE) : -ENOMEM;

	if (!error) {
		watched->is_duplicate = also_writes_to_inherited(watch, watched->file.area);
		if (pid && !watch->searches && !watched->is_duplicate)
			area_close(&watched->file);
	}
	if (error || !watched->file.area) {
		free(watched);
		return error;
	}
	snprintf(watched->path, sizeof(watched->path), "%s", path);
	watched->pid = pid;
	watched->next_record = watched->file.area->records_written;
	watched->next_span = watched->file.area->spans_written;
	watch_reattach(watch, watched);
	LIST_INSERT_HEAD(&watch->areas, watched, link);
	return 0;
}

static void add_ongoing_spans(struct accel_watch *watch, struct watched *watched)
{
	struct stage_span spans[MAX_ONGOING_SPANS];
	const unsigned int count = ongoing_look(&watched->ongoing, watched->file.area, spans);

	if (!count || !watched_is_live(watched))
		return;
	for (unsigned int i = 0; i < count; i++)
		wall_times_add(&watch->times, &spans[i]);
}

void watch_read_area(struct accel_watch *watch, struct watched *watched)
{
	struct area *area = watched->file.area;

	if (watched->pid && watch->detail >= DETAIL_TIMES)
		add_ongoing_spans(watch, watched);
	if (watched->is_duplicate)
		return;
	for (int kind = 0; kind < CLIENT_KINDS; kind++)
		totals_read(&area->totals[kind], &watched->seen[kind], &watch->totals[kind]);
	if (watch->detail >= DETAIL_TIMES)
		wall_times_collect(&watch->times, area, &watched->next_span);
}

static uint64_t inode_at(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 : status.st_ino;
}

bool watched_is_live(const struct watched *watched)
{
	return inode_at(watched->path) == watched->file.inode;
}

/* Just after fork(), parent and child both have the area open. It must be attached only once. */
static bool is_attached(const struct accel_watch *watch, uint64_t inode)
{
	const struct watched *watched;

	LIST_FOREACH(watched, &watch->areas, link)
		if (watched->file.inode == inode)
			return true;
	return false;
}

int watch_search_process(struct accel_watch *watch, int pid)
{
	char path[40];
	int length = snprintf(path, sizeof(path), "/proc/%d/fd/", pid);
	DIR *descriptors = opendir(path);

	if (!descriptors)
		return errno == ENOENT ? -ESRCH : -errno;
	for (int fd; (fd = proc_next_number(descriptors)) >= 0;) {
		snprintf(path + length, sizeof(path) - length, "%d", fd);
		if (area_is_at(dirfd(descriptors), path + length, AREA_OF_CONTEXT) &&
		    !is_attached(watch, inode_at(path)))
			watch_attach(watch, pid, path);
	}
	closedir(descriptors);
	return 0;
}

static bool has_records_to_take(const struct accel_watch *watch, const struct watched *watched)
{
	return watch->takes_records && !watched->is_duplicate &&
	       watched->next_record < watched->file.area->records_written;
}

static void detach_closed_areas(struct accel_watch *watch)
{
	for (struct watched *next, *each = LIST_FIRST(&watch->areas); each; each = next) {
		next = LIST_NEXT(each, link);
		if (!each->pid || watched_is_live(each) || has_records_to_take(watch, each))
			continue;
		watch_read_area(watch, each);
		LIST_REMOVE(each, link);
		area_close(&each->file);
		free(each);
	}
}

/* In another PID namespace a member's numbers mean something else, which watch_attach() sees. */
void watch_follow_members(struct accel_watch *watch)
{
	struct area_member member;
	char path[40];

	for (int i = 0; i < AREA_MEMBERS &&
			area_read_member(watch->inherited.area, &watch->next_member, &member);
	     i++) {
		snprintf(path, sizeof(path), "/proc/%d/fd/%d", member.pid, member.fd);
		if (area_is_at(AT_FDCWD, path, AREA_OF_CONTEXT) &&
		    !is_attached(watch, inode_at(path)))
			watch_attach(watch, member.pid, path);
	}
	detach_closed_areas(watch);
}

void watch_search(struct accel_watch *watch, bool even_if_early)
{
	const uint64_t start = now_ns();

	if (start < watch->search_due && !even_if_early)
		return;
	process_tree_update(&watch->tree);
	for (size_t i = 0; i < watch->tree.count; i++)
		if (watch->tree.processes[i].belongs)
			watch_search_process(watch, watch->tree.processes[i].pid);
	detach_closed_areas(watch);
	watch->search_due = start + MAX(SEARCH_NS, SEARCH_SHARE * (now_ns() - start));
}
