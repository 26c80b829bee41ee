// SPDX-License-Identifier: MIT
#include "lib/profile/watch/audience.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/util.h"

#define REVIEW_NS (250 * NS_PER_MS)

static bool is_known(const struct audience *audience, uint64_t inode)
{
	for (unsigned int i = 0; i < audience->count; i++)
		if (audience->files[i].inode == inode)
			return true;
	return false;
}

/* The variable lists paths. Several lead to one area, and nested watchers have an area each. */
static void join_handed_down(struct audience *audience)
{
	char paths[512], *rest = paths;

	snprintf(paths, sizeof(paths), "%s", secure_getenv(ACCEL_WATCH_VARIABLE) ?: "");
	while (rest && audience->count < AREA_MAX_HANDED_DOWN) {
		struct area_file file;

		if (area_open(&file, strsep(&rest, ":"), AREA_OF_WATCHER))
			continue;
		if (is_known(audience, file.inode))
			area_close(&file);
		else
			audience->files[audience->count++] = file;
	}
}

static void create_own(struct audience *audience, bool is_outsider)
{
	struct area_file *own = &audience->files[audience->count];

	audience->has_own = !area_create(own, AREA_OF_CONTEXT);
	for (unsigned int i = 0; audience->has_own && i < audience->count; i++)
		own->area->also_in[i] = audience->files[i].inode;
	audience->count += audience->has_own;
	audience_count(audience, TOTAL_OF_CONTEXTS, 1);
	audience_count(audience, TOTAL_OF_OUTSIDERS, is_outsider);
}

void audience_init(struct audience *audience, bool is_outsider)
{
	join_handed_down(audience);
	create_own(audience, is_outsider);
}

void audience_destroy(struct audience *audience)
{
	while (audience->count)
		area_close(&audience->files[--audience->count]);
}

void audience_after_fork(struct audience *audience, bool is_outsider)
{
	if (audience->has_own)
		area_close(&audience->files[--audience->count]);
	audience->timers = 0;
	create_own(audience, is_outsider);
}

static void count_times(struct audience *audience, const struct accel_record *record)
{
	uint64_t grown[STAGE_COUNT] = { 0 };

	stages_add(&audience->stages, record, grown);
	for (int stage = 0; stage < STAGE_COUNT; stage++) {
		if (!grown[stage])
			continue;
		atomic_fetch_add_explicit(&audience->stage_ns[stage], grown[stage],
					  memory_order_relaxed);
		audience_count(audience, TOTAL_OF_STAGE(stage), grown[stage]);
	}
}

void audience_tell(struct audience *audience, struct accel_record record)
{
	const enum interest interest =
		record.kind == ACCEL_RECORD_MARKER ? INTEREST_MARKERS : INTEREST_TRACE;
	const bool review = record.end_ns > audience->reviewed_at + REVIEW_NS;

	count_times(audience, &record);
	if (review)
		audience->reviewed_at = record.end_ns;
	for (unsigned int i = 0; i < audience->count; i++) {
		if (review)
			area_review(&audience->files[i]);
		if (!area_wants(audience->files[i].area, interest))
			continue;
		record.pid = record.pid ?: getpid();
		record.tid = record.tid ?: gettid();
		area_write(audience->files[i].area, &record);
	}
}
