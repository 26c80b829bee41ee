// SPDX-License-Identifier: MIT
/* The watcher's side: the calls that read the areas which search.c has attached. */
#include "lib/profile/watch/watch.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/proc.h"
#include "lib/base/sized.h"
#include "lib/base/util.h"
#include "lib/profile/watch/search.h"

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
	return watch_attach(watch, 0, path);
}

static int add_roots(struct accel_watch *watch, const struct accel_watch_opts *opts)
{
	struct process_tree *tree = &watch->tree;
	int error = 0;

	if (opts->pid <= 0)
		return 0;
	tree->roots = calloc(1 + (size_t)opts->more_pid_count, sizeof(*tree->roots));
	if (!tree->roots)
		return -ENOMEM;
	for (size_t i = 0; !error && i <= opts->more_pid_count; i++) {
		const int pid = i ? opts->more_pids[i - 1] : opts->pid;

		tree->roots[tree->root_count++] = pid;
		error = pid > 0 ? watch_search_process(watch, pid) : -EINVAL;
	}
	return error;
}

static bool options_are_valid(const struct accel_watch_opts *opts)
{
	return opts->pid >= ACCEL_WATCH_ALL &&
	       !(opts->flags & ~(ACCEL_WATCH_TRACE | ACCEL_WATCH_PROGRAM_STAGES)) &&
	       (!opts->more_pid_count || (opts->pid > 0 && opts->more_pids));
}

static void search_if_due(struct accel_watch *watch, bool even_if_early)
{
	if (watch->searches)
		watch_search(watch, even_if_early);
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
	if (error || !options_are_valid(&opts))
		return error ?: -EINVAL;
	watch = calloc(1, sizeof(*watch));
	if (!watch)
		return -ENOMEM;
	pthread_mutex_init(&watch->lock, NULL);
	watch->owner = getpid();
	watch->flags = opts.flags;
	watch->detail = opts.flags & ACCEL_WATCH_TRACE		? DETAIL_TRACE :
			opts.flags & ACCEL_WATCH_PROGRAM_STAGES ? DETAIL_TIMES :
								  DETAIL_MARKERS;
	watch->searches = opts.pid;
	error = create_inherited_area(watch) ?: add_roots(watch, &opts);
	if (error) {
		accel_watch_destroy(watch);
		return error;
	}
	search_if_due(watch, true);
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
	wall_times_free(&watch->times);
	free(watch->tree.roots);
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

bool watch_searches(const struct accel_watch *watch)
{
	return watch->searches;
}

void watch_want_times(struct accel_watch *watch)
{
	struct watched *watched;

	pthread_mutex_lock(&watch->lock);
	if (watch->detail < DETAIL_TIMES) {
		watch->detail = DETAIL_TIMES;
		LIST_FOREACH(watched, &watch->areas, link) {
			watched->next_span = watched->file.area->spans_written;
			watch_reattach(watch, watched);
		}
	}
	pthread_mutex_unlock(&watch->lock);
}

static void update(struct accel_watch *watch, bool search_now)
{
	struct watched *watched;

	search_if_due(watch, search_now);
	if (!watch->searches && watch->detail >= DETAIL_TIMES)
		watch_follow_members(watch);
	LIST_FOREACH(watched, &watch->areas, link)
		watch_read_area(watch, watched);
	wall_times_merge(&watch->times);
}

/* Returns -ECHILD, unlocked, in a child of fork(). */
static int lock_and_update(struct accel_watch *watch)
{
	if (watch->owner != getpid())
		return -ECHILD;
	pthread_mutex_lock(&watch->lock);
	update(watch, false);
	return 0;
}

void watch_sample(struct accel_watch *watch, bool search_now, struct watch_sample *sample)
{
	pthread_mutex_lock(&watch->lock);
	update(watch, search_now);
	for (int kind = 0; kind < CLIENT_KINDS; kind++) {
		sample->contexts[kind] = watch->totals[kind].words[TOTAL_CONTEXTS];
		memcpy(sample->counts[kind], watch->totals[kind].words,
		       sizeof(sample->counts[kind]));
	}
	for (int stage = 0; stage < STAGE_COUNT; stage++)
		sample->stage_ns[stage] = watch->times.library[stage].ns;
	sample->lost_spans = watch->times.lost;
	pthread_mutex_unlock(&watch->lock);
}

static uint64_t in_flight_of(const struct area *area)
{
	return totals_in_flight(&area->totals[MODULE_CLIENT]) +
	       totals_in_flight(&area->totals[NON_CLIENT]);
}

/*
 * The inherited area would keep the jobs of a killed process in flight for ever. So it only says
 * whether to look, and the depth comes from the areas of the contexts that are alive.
 */
static uint64_t count_in_flight(struct accel_watch *watch)
{
	const struct watched *watched;
	uint64_t jobs = 0;

	if (in_flight_of(watch->inherited.area))
		watch_search(watch, false);
	LIST_FOREACH(watched, &watch->areas, link)
		if (watched->pid && watched_is_live(watched))
			jobs += in_flight_of(watched->file.area);
	return jobs;
}

int accel_watch_totals(struct accel_watch *watch, struct accel_totals *totals)
{
	struct accel_totals ours = { .is_lower_bound = watch->searches };
	int error = lock_and_update(watch);

	if (error)
		return error;
	for (int kind = 0; kind < CLIENT_KINDS; kind++)
		totals_export(&watch->totals[kind], &ours);
	ours.jobs_in_flight = count_in_flight(watch);
	pthread_mutex_unlock(&watch->lock);
	return FILL_SIZED(totals, &ours, is_lower_bound);
}

int accel_watch_stages(struct accel_watch *watch, accel_stage_fn fn, void *arg)
{
	const struct wall_times *times = &watch->times;
	int result = fn ? lock_and_update(watch) : -EINVAL;

	if (result)
		return result;
	for (unsigned int i = 0; i < times->named_count; i++)
		fn(arg, times->named[i].name, times->named[i].ns);
	result = watch->searches || times->lost;
	pthread_mutex_unlock(&watch->lock);
	return result;
}

static bool is_wanted(const struct accel_watch *watch, const struct accel_record *record)
{
	if (record->kind == ACCEL_RECORD_PROGRAM_STAGE &&
	    !(watch->flags & ACCEL_WATCH_PROGRAM_STAGES))
		return false;
	return watch->detail == DETAIL_TRACE || record->kind == ACCEL_RECORD_MARKER;
}

int accel_watch_take(struct accel_watch *watch, struct accel_record *records, unsigned int max)
{
	int error = records ? 0 : -EINVAL;
	struct watched *watched;
	unsigned int taken = 0;
	uint64_t lost = 0;

	watch->takes_records = true;
	error = error ?: lock_and_update(watch);
	if (error)
		return error;
	LIST_FOREACH(watched, &watch->areas, link)
		while (taken < max && !watched->is_duplicate &&
		       area_read_record(watched->file.area, &watched->next_record, &records[taken],
					&lost))
			taken += is_wanted(watch, &records[taken]);
	watch->lost += lost;
	pthread_mutex_unlock(&watch->lock);
	return (int)taken;
}

uint64_t accel_watch_lost(const struct accel_watch *watch)
{
	return watch->lost;
}

static void list_context(const struct watched *watched, accel_client_fn fn, void *arg)
{
	const uint32_t client_id = watched->file.area->module_client;
	const bool is_outsider = watched->seen[NON_CLIENT].words[TOTAL_CONTEXTS];
	struct accel_totals totals = { .size = sizeof(totals) };
	struct stat link;
	char name[32];

	totals_export(&watched->seen[is_outsider ? NON_CLIENT : MODULE_CLIENT], &totals);
	totals.jobs_in_flight = in_flight_of(watched->file.area);
	/* The area of a program's own stages has no context. */
	if (!totals.contexts || lstat(watched->path, &link) ||
	    !proc_read(name, sizeof(name), "/proc/%d/comm", watched->pid))
		return;
	name[strlen(name) - 1] = '\0';
	fn(arg, &(struct accel_client){ .id = client_id ?: (uint32_t)watched->file.inode,
					.pid = watched->pid,
					.uid = link.st_uid,
					.name = name,
					.counter_count = KACCEL_STAT_COUNT,
					.counters = totals.counters,
					.is_outsider = is_outsider,
					.totals = &totals });
}

int accel_watch_list(struct accel_watch *watch, accel_client_fn fn, void *arg)
{
	const struct watched *watched;
	int error = lock_and_update(watch);

	if (error)
		return error;
	LIST_FOREACH(watched, &watch->areas, link)
		if (watched->pid)
			list_context(watched, fn, arg);
	pthread_mutex_unlock(&watch->lock);
	return 0;
}
