// SPDX-License-Identifier: MIT
#include "lib/profile/watch/publisher.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/util.h"

static_assert(2 * (1 + AREA_MAX_INHERITED) <= MAX_STATS_MIRRORS, "an area takes two mirrors");

#define WATCHER_CHECK_NS (250 * NS_PER_MS)

static bool is_known(const struct publisher *publisher, uint64_t inode)
{
	for (unsigned int i = 0; i < publisher->count; i++)
		if (publisher->files[i].inode == inode)
			return true;
	return false;
}

/* The variable lists paths: two for each watcher's area, in case one of them cannot be opened. */
static void join_inherited(struct publisher *publisher)
{
	char paths[512], *rest = paths;

	snprintf(paths, sizeof(paths), "%s", secure_getenv(ACCEL_WATCH_VARIABLE) ?: "");
	while (rest && publisher->count < AREA_MAX_INHERITED) {
		struct area_file file;

		if (area_open(&file, strsep(&rest, ":"), AREA_OF_WATCHER))
			continue;
		if (is_known(publisher, file.inode))
			area_close(&file);
		else
			publisher->files[publisher->count++] = file;
	}
}

static void add_to_total(struct publisher *publisher, unsigned int total, uint64_t amount)
{
	for (unsigned int i = 0; i < publisher->count; i++)
		atomic_fetch_add_explicit(&publisher->files[i].area->totals[total], amount,
					  memory_order_relaxed);
}

static void create_own(struct publisher *publisher)
{
	struct area_file *own = &publisher->files[publisher->count];

	publisher->has_own = !area_create(own, AREA_OF_CONTEXT);
	for (unsigned int i = 0; publisher->has_own && i < publisher->count; i++)
		own->area->also_in[i] = publisher->files[i].inode;
	publisher->count += publisher->has_own;
}

static void announce_context(struct publisher *publisher, struct stats *stats)
{
	const bool is_outsider = stats->device.fd < 0;

	add_to_total(publisher, TOTAL_OF_CONTEXTS, 1);
	add_to_total(publisher, TOTAL_OF_NON_CLIENTS, is_outsider);
	stats->mirror_count = 0;
	for (unsigned int i = 0; i < publisher->count; i++) {
		_Atomic uint64_t *totals = publisher->files[i].area->totals;

		stats->mirrors[stats->mirror_count++] = totals;
		if (is_outsider)
			stats->mirrors[stats->mirror_count++] = totals + TOTAL_OF_NON_CLIENT(0);
	}
}

void publisher_init(struct publisher *publisher, struct stats *stats)
{
	if (stats->is_off)
		return;
	join_inherited(publisher);
	create_own(publisher);
	announce_context(publisher, stats);
}

void publisher_destroy(struct publisher *publisher, struct stats *stats)
{
	stats->mirror_count = 0;
	while (publisher->count)
		area_close(&publisher->files[--publisher->count]);
}

void publisher_after_fork(struct publisher *publisher, struct stats *stats)
{
	if (stats->is_off)
		return;
	if (publisher->has_own)
		area_close(&publisher->files[--publisher->count]);
	publisher->timers = 0;
	create_own(publisher);
	announce_context(publisher, stats);
}

static void count_times(struct publisher *publisher, const struct accel_record *record)
{
	uint64_t grown[STAGE_COUNT] = { 0 };

	stages_add(&publisher->stages, record, grown);
	for (int stage = 0; stage < STAGE_COUNT; stage++) {
		if (!grown[stage])
			continue;
		atomic_fetch_add_explicit(&publisher->stage_ns[stage], grown[stage],
					  memory_order_relaxed);
		add_to_total(publisher, TOTAL_OF_STAGE(stage), grown[stage]);
	}
}

void publisher_record(struct publisher *publisher, struct accel_record record)
{
	const enum detail detail =
		record.kind == ACCEL_RECORD_MARKER ? DETAIL_MARKERS : DETAIL_TRACE;
	const bool check_watchers =
		record.end_ns > publisher->watchers_checked_at + WATCHER_CHECK_NS;

	count_times(publisher, &record);
	if (check_watchers)
		publisher->watchers_checked_at = record.end_ns;
	for (unsigned int i = 0; i < publisher->count; i++) {
		if (check_watchers)
			area_forget_dead_watchers(&publisher->files[i]);
		if (!area_wants(publisher->files[i].area, detail))
			continue;
		record.pid = record.pid ?: getpid();
		record.tid = record.tid ?: gettid();
		area_write(publisher->files[i].area, &record);
	}
}
