// SPDX-License-Identifier: MIT
/* The watcher's side: the area that its commands inherit, and those that it finds in /proc. */
#include "lib/profile/watch/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/proc.h"
#include "lib/base/sized.h"
#include "lib/base/util.h"
#include "lib/profile/watch/process_tree.h"

/*
 * The least time between searches. A validator has so many descriptors that a search is slow, so
 * searching is also limited to 1/SEARCH_SHARE of the time.
 */
#define SEARCH_NS (45 * NS_PER_MS)
#define SEARCH_SHARE 20

struct watched {
	LIST_ENTRY(watched) link;
	struct area_file file;
	int pid; /* 0 for the inherited area */
	char path[40];
	uint64_t next_record;
	uint64_t totals[AREA_TOTALS]; /* the highest seen */
};

struct accel_watch {
	pthread_mutex_t lock;
	pid_t owner;
	enum detail detail;
	struct area_file inherited;
	char *variable;
	struct process_tree tree;
	uint64_t search_due;
	LIST_HEAD(, watched) areas;
	uint64_t totals[AREA_TOTALS];
	_Atomic uint64_t lost;
	bool takes_records;
};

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

static int attach(struct accel_watch *watch, int pid, const char *path)
{
	struct watched *watched = calloc(1, sizeof(*watched));
	int error =
		watched ? area_watch(&watched->file, path, area_name(pid), watch->detail) : -ENOMEM;

	if (error || also_writes_to_inherited(watch, watched->file.area)) {
		if (!error)
			area_close(&watched->file);
		free(watched);
		return error;
	}
	snprintf(watched->path, sizeof(watched->path), "%s", path);
	watched->pid = pid;
	watched->next_record = watched->file.area->written;
	LIST_INSERT_HEAD(&watch->areas, watched, link);
	return 0;
}

static void add_new_counts(struct accel_watch *watch, struct watched *watched)
{
	for (int i = 0; i < AREA_TOTALS; i++) {
		const uint64_t total = watched->file.area->totals[i];

		if (total > watched->totals[i]) {
			watch->totals[i] += total - watched->totals[i];
			watched->totals[i] = total;
		}
	}
}

static uint64_t inode_at(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 : status.st_ino;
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

static int search_process(struct accel_watch *watch, int pid)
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
			attach(watch, pid, path);
	}
	closedir(descriptors);
	return 0;
}

static void detach_closed_areas(struct accel_watch *watch)
{
	for (struct watched *next, *each = LIST_FIRST(&watch->areas); each; each = next) {
		next = LIST_NEXT(each, link);
		if (inode_at(each->path) == each->file.inode ||
		    (watch->takes_records && each->next_record < each->file.area->written))
			continue;
		add_new_counts(watch, each);
		LIST_REMOVE(each, link);
		area_close(&each->file);
		free(each);
	}
}

static void search(struct accel_watch *watch, bool even_if_early)
{
	const uint64_t start = now_ns();

	if (!watch->tree.root || (start < watch->search_due && !even_if_early))
		return;
	process_tree_update(&watch->tree);
	for (size_t i = 0; i < watch->tree.count; i++)
		if (watch->tree.processes[i].belongs)
			search_process(watch, watch->tree.processes[i].pid);
	detach_closed_areas(watch);
	watch->search_due = start + MAX(SEARCH_NS, SEARCH_SHARE * (now_ns() - start));
}

/* A program finds the area as its own descriptor or, if that was closed, as ours. */
static int create_inherited_area(struct accel_watch *watch)
{
	const char *outer = secure_getenv(ACCEL_WATCH_VARIABLE);
	int error = area_create(&watch->inherited, AREA_OF_WATCHER);
	char path[32];

	if (error)
		return error;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", watch->inherited.descriptor.fd);
	if (asprintf(&watch->variable, "%s:/proc/%d/fd/%d%s%s", path, watch->owner,
		     watch->inherited.descriptor.fd, outer ? ":" : "", outer ?: "") < 0) {
		watch->variable = NULL;
		return -ENOMEM;
	}
	return attach(watch, 0, path);
}

int accel_watch_create(const struct accel_watch_opts *theirs, struct accel_watch **result)
{
	struct accel_watch_opts opts;
	struct accel_watch *watch;
	int error;

	if (!result)
		return -EINVAL;
	*result = NULL;
	error = COPY_SIZED(&opts, theirs, flags);
	if (error || opts.pid < ACCEL_WATCH_ALL || opts.flags & ~ACCEL_WATCH_TRACE)
		return error ?: -EINVAL;
	watch = calloc(1, sizeof(*watch));
	if (!watch)
		return -ENOMEM;
	pthread_mutex_init(&watch->lock, NULL);
	watch->owner = getpid();
	watch->detail = opts.flags & ACCEL_WATCH_TRACE ? DETAIL_TRACE : DETAIL_MARKERS;
	watch->tree.root = opts.pid;
	error = create_inherited_area(watch) ?: opts.pid > 0 ? search_process(watch, opts.pid) : 0;
	if (error) {
		accel_watch_destroy(watch);
		return error;
	}
	search(watch, true);
	*result = watch;
	return 0;
}

void accel_watch_destroy(struct accel_watch *watch)
{
	if (!watch)
		return;
	for (struct watched *next, *each = LIST_FIRST(&watch->areas); each; each = next) {
		next = LIST_NEXT(each, link);
		if (watch->owner == getpid())
			area_close(&each->file);
		free(each);
	}
	area_close(&watch->inherited);
	free(watch->tree.processes);
	free(watch->variable);
	free(watch);
}

const char *accel_watch_variable(const struct accel_watch *watch)
{
	return watch->variable;
}

int accel_watch_fd(const struct accel_watch *watch)
{
	return descriptor_checked(&watch->inherited.descriptor);
}

/* Asking for more detail takes a new lock, and so a descriptor: the area is opened again. */
static void reattach(const struct accel_watch *watch, struct watched *watched)
{
	struct area_file file;

	if (area_watch(&file, watched->path, area_name(watched->pid), watch->detail))
		return;
	if (file.inode != watched->file.inode) {
		area_close(&file);
		return;
	}
	area_close(&watched->file);
	watched->file = file;
}

void watch_want_times(struct accel_watch *watch)
{
	struct watched *watched;

	pthread_mutex_lock(&watch->lock);
	if (watch->detail < DETAIL_TIMES) {
		watch->detail = DETAIL_TIMES;
		LIST_FOREACH(watched, &watch->areas, link)
			reattach(watch, watched);
	}
	pthread_mutex_unlock(&watch->lock);
}

void watch_totals(struct accel_watch *watch, bool search_now, uint64_t totals[AREA_TOTALS])
{
	struct watched *watched;

	pthread_mutex_lock(&watch->lock);
	search(watch, search_now);
	LIST_FOREACH(watched, &watch->areas, link)
		add_new_counts(watch, watched);
	memcpy(totals, watch->totals, sizeof(watch->totals));
	pthread_mutex_unlock(&watch->lock);
}

int accel_watch_take(struct accel_watch *watch, struct accel_record *records, unsigned int max)
{
	struct watched *watched;
	unsigned int taken = 0;
	uint64_t lost = 0;

	if (!records)
		return -EINVAL;
	if (watch->owner != getpid())
		return -ECHILD;
	pthread_mutex_lock(&watch->lock);
	watch->takes_records = true;
	search(watch, false);
	LIST_FOREACH(watched, &watch->areas, link)
		while (taken < max &&
		       area_read(watched->file.area, &watched->next_record, &records[taken], &lost))
			taken += watch->detail == DETAIL_TRACE ||
				 records[taken].kind == ACCEL_RECORD_MARKER;
	watch->lost += lost;
	pthread_mutex_unlock(&watch->lock);
	return (int)taken;
}

uint64_t accel_watch_lost(const struct accel_watch *watch)
{
	return watch->lost;
}

static void show(const struct watched *watched, accel_client_fn fn, void *arg)
{
	struct stat link;
	char name[32];

	if (lstat(watched->path, &link) ||
	    !proc_read(name, sizeof(name), "/proc/%d/comm", watched->pid))
		return;
	name[strlen(name) - 1] = '\0';
	fn(arg, &(struct accel_client){ .id = (uint32_t)watched->file.inode,
					.pid = watched->pid,
					.uid = link.st_uid,
					.name = name,
					.counter_count = KACCEL_STAT_COUNT,
					.counters = watched->totals,
					.is_outsider = watched->totals[TOTAL_OF_NON_CLIENTS] });
}

int accel_watch_list(struct accel_watch *watch, accel_client_fn fn, void *arg)
{
	struct watched *watched;

	if (watch->owner != getpid())
		return -ECHILD;
	pthread_mutex_lock(&watch->lock);
	search(watch, false);
	LIST_FOREACH(watched, &watch->areas, link) {
		add_new_counts(watch, watched);
		if (watched->pid)
			show(watched, fn, arg);
	}
	pthread_mutex_unlock(&watch->lock);
	return 0;
}
