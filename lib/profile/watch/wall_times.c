// SPDX-License-Identifier: MIT
#include "lib/profile/watch/wall_times.h"

#include <stdlib.h>

#include "lib/base/util.h"

/* A long span arrives when it ends, and may then fill the gaps between this many short ones. */
#define REMEMBERED_SPANS 16384

void wall_times_add(struct wall_times *times, const struct stage_span *span)
{
	if (!array_push(&times->pending, *span))
		times->lost++;
}

/* It takes one ring's worth at most, however fast the writers are. */
void wall_times_collect(struct wall_times *times, struct area *area, uint64_t *next)
{
	struct stage_span span;

	for (int i = 0; i < AREA_SPANS && area_read_span(area, next, &span, &times->lost); i++)
		wall_times_add(times, &span);
}

static struct wall_time *find_or_add_named(struct wall_times *times, const char *name)
{
	struct wall_time *time = times->named;

	for (; time < times->named + times->named_count; time++)
		if (!strcmp(time->name, name))
			return time;
	if (times->named_count == MAX_WATCHED_STAGES)
		return NULL;
	memcpy(time->name, name, sizeof(time->name));
	times->named_count++;
	return time;
}

static void add_span(struct wall_times *times, struct wall_time *time, struct span span)
{
	if (time && !time->spans)
		time->spans = malloc(REMEMBERED_SPANS * sizeof(*time->spans));
	if (time && time->spans)
		time->ns += coverage_add(&time->coverage, time->spans, REMEMBERED_SPANS, span);
	else
		times->lost++;
}

static int by_end(const void *first, const void *second)
{
	const struct stage_span *a = first, *b = second;

	return (a->span.end > b->span.end) - (a->span.end < b->span.end);
}

/* Sorted, each span goes to the end of its coverage, which is quick. */
void wall_times_merge(struct wall_times *times)
{
	if (!times->pending.count)
		return;
	qsort(times->pending.items, times->pending.count, sizeof(*times->pending.items), by_end);
	for (size_t i = 0; i < times->pending.count; i++) {
		const struct stage_span *span = &times->pending.items[i];

		if (!span->stages)
			add_span(times, find_or_add_named(times, span->name), span->span);
		for (int stage = 0; stage < STAGE_COUNT; stage++)
			if (span->stages >> stage & 1)
				add_span(times, &times->library[stage], span->span);
	}
	times->pending.count = 0;
}

void wall_times_free(struct wall_times *times)
{
	for (int stage = 0; stage < STAGE_COUNT; stage++)
		free(times->library[stage].spans);
	for (unsigned int i = 0; i < times->named_count; i++)
		free(times->named[i].spans);
	free(times->pending.items);
}
