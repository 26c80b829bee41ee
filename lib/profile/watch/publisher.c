// SPDX-License-Identifier: MIT
#include "lib/profile/watch/publisher.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/module.h"
#include "lib/base/util.h"

static_assert(1 + AREA_MAX_INHERITED <= MAX_STATS_COPIES, "each area may be a copy");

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

static void create_own(struct publisher *publisher)
{
	struct area_file *own = &publisher->files[publisher->count];

	publisher->has_own = !area_create(own, AREA_OF_CONTEXT);
	for (unsigned int i = 0; publisher->has_own && i < publisher->count; i++) {
		own->area->also_in[i] = publisher->files[i].inode;
		area_write_member(publisher->files[i].area,
				  &(struct area_member){ getpid(), own->descriptor.fd });
	}
	publisher->count += publisher->has_own;
}

void publisher_open(struct publisher *publisher)
{
	join_inherited(publisher);
	create_own(publisher);
}

void publisher_renew(struct publisher *publisher)
{
	if (publisher->has_own)
		area_close(&publisher->files[--publisher->count]);
	publisher->timers = 0;
	create_own(publisher);
}

void publisher_write(struct publisher *publisher, struct accel_record record,
		     const struct stage_span *span)
{
	const enum detail detail =
		record.kind == ACCEL_RECORD_MARKER ? DETAIL_MARKERS : DETAIL_TRACE;
	const bool check_watchers =
		record.end_ns > publisher->watchers_checked_at + WATCHER_CHECK_NS;

	if (check_watchers)
		publisher->watchers_checked_at = record.end_ns;
	for (unsigned int i = 0; i < publisher->count; i++) {
		struct area *area = publisher->files[i].area;

		if (check_watchers)
			area_forget_dead_watchers(&publisher->files[i]);
		if (span && area_wants(area, DETAIL_TIMES))
			area_write_span(area, span);
		if (!area_wants(area, detail))
			continue;
		record.pid = record.pid ?: getpid();
		record.tid = record.tid ?: gettid();
		area_write_record(area, &record);
	}
}

static void add_store(struct publisher *publisher, struct stats *stats, struct shared_totals *store)
{
	publisher->stores[publisher->store_count++] = store;
	stats_share(stats, store->words);
	totals_add(store, TOTAL_CONTEXTS, 1);
}

static void announce_context(struct publisher *publisher, struct stats *stats)
{
	const enum client_kind kind = stats->page ? MODULE_CLIENT : NON_CLIENT;
	struct kaccel_info info = { .size = sizeof(info) };

	publisher->store_count = 0;
	if (!publisher->has_own) {
		memset(&publisher->unshared, 0, sizeof(publisher->unshared));
		add_store(publisher, stats, &publisher->unshared);
	} else if (stats->page && !module_call(stats->device.fd, KACCEL_GET_INFO, &info)) {
		publisher->files[publisher->count - 1].area->module_client = info.out_client;
	}
	for (unsigned int i = publisher->count; i--;)
		add_store(publisher, stats, &publisher->files[i].area->totals[kind]);
}

void publisher_init(struct publisher *publisher, struct stats *stats)
{
	if (stats->is_off)
		return;
	publisher_open(publisher);
	announce_context(publisher, stats);
}

void publisher_destroy(struct publisher *publisher, struct stats *stats)
{
	stats_unshare(stats);
	while (publisher->count)
		area_close(&publisher->files[--publisher->count]);
}

void publisher_after_fork(struct publisher *publisher, struct stats *stats)
{
	if (stats->is_off)
		return;
	publisher_renew(publisher);
	announce_context(publisher, stats);
}

/* A span that adds nothing to this context's times adds nothing to a watcher's, and is not sent. */
void publisher_record(struct publisher *publisher, struct accel_record record,
		      const struct stage_span *span)
{
	uint64_t grown[STAGE_COUNT] = { 0 };
	bool is_new = false;

	if (span)
		stages_add(&publisher->stages, span, grown);
	for (int stage = 0; stage < STAGE_COUNT; stage++) {
		if (!grown[stage])
			continue;
		atomic_fetch_add_explicit(&publisher->stage_ns[stage], grown[stage],
					  memory_order_relaxed);
		is_new = true;
	}
	publisher_write(publisher, record, is_new ? span : NULL);
}
