// SPDX-License-Identifier: MIT
#include "lib/profile/watch/stages.h"

#include "lib/base/util.h"

static const unsigned int stages_of[ACCEL_RECORD_MARKER + 1] = {
	[ACCEL_RECORD_QUEUE_WAIT] = 1 << STAGE_QUEUE_WAIT,
	[ACCEL_RECORD_CPU_KERNEL] = 1 << STAGE_CPU_KERNEL | 1 << STAGE_KERNEL,
	[ACCEL_RECORD_STAGING] = 1 << STAGE_STAGING,
	[ACCEL_RECORD_UPLOAD] = 1 << STAGE_TRANSFER,
	[ACCEL_RECORD_GPU_KERNEL] = 1 << STAGE_GPU_KERNEL | 1 << STAGE_KERNEL,
	[ACCEL_RECORD_DOWNLOAD] = 1 << STAGE_TRANSFER,
};

uint64_t coverage_add(struct coverage *coverage, struct span span)
{
	struct span *spans = coverage->spans;
	unsigned int first, last = coverage->count;
	uint64_t covered = 0;

	span.begin = MAX(span.begin, coverage->floor);
	if (span.begin >= span.end)
		return 0;
	while (last && spans[last - 1].begin > span.end)
		last--;
	for (first = last; first && spans[first - 1].end >= span.begin; first--) {
		covered += spans[first - 1].end - spans[first - 1].begin;
		span.begin = MIN(span.begin, spans[first - 1].begin);
		span.end = MAX(span.end, spans[first - 1].end);
	}
	memmove(spans + first + 1, spans + last, (coverage->count - last) * sizeof(*spans));
	spans[first] = span;
	coverage->count += first + 1 - last;

	if (coverage->count > COVERAGE_SPANS) {
		coverage->floor = spans[0].end;
		memmove(spans, spans + 1, --coverage->count * sizeof(*spans));
	}
	return span.end - span.begin - covered;
}

void stages_add(struct stages *stages, const struct accel_record *record,
		uint64_t times[STAGE_COUNT])
{
	const struct span span = { record->begin_ns, record->end_ns };

	for (int stage = 0; stage < STAGE_COUNT; stage++)
		if (stage == STAGE_BUSY || stages_of[record->kind] >> stage & 1)
			times[stage] += coverage_add(&stages->coverage[stage], span);
}
