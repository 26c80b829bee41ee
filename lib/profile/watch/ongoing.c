// SPDX-License-Identifier: MIT
#include "lib/profile/watch/ongoing.h"

#include "lib/base/util.h"

/* A thread that stays in a stage for less may not be waiting, but only preempted. */
#define LONG_WAIT_NS (50 * NS_PER_MS)

static uint64_t total_of(const struct area *area, int word)
{
	return area->totals[MODULE_CLIENT].words[word] + area->totals[NON_CLIENT].words[word];
}

unsigned int ongoing_look(struct ongoing *ongoing, const struct area *area,
			  struct stage_span spans[MAX_ONGOING_SPANS])
{
	const uint64_t now = now_ns();
	unsigned int count = 0;

	if (total_of(area, KACCEL_STAT_JOBS) < ongoing->submitted)
		spans[count++] = (struct stage_span){ .span = { ongoing->submitted_by, now },
						      .stages = 1U << STAGE_BUSY };
	ongoing->submitted = total_of(area, TOTAL_SUBMITTED);
	ongoing->submitted_by = now_ns();

	for (unsigned int i = 0; i < AREA_WAITS; i++) {
		struct stage_span span = { .span = { ongoing->waits[i].seen_at, now } };
		const uint64_t stamp = area_read_wait(&area->waits[i], span.name);

		if (stamp != ongoing->waits[i].stamp) {
			ongoing->waits[i].stamp = stamp;
			ongoing->waits[i].seen_at = now_ns();
		} else if (stamp && now - span.span.begin >= LONG_WAIT_NS) {
			spans[count++] = span;
		}
	}
	return count;
}
