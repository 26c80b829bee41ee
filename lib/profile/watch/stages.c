// SPDX-License-Identifier: MIT
#include "lib/profile/watch/stages.h"

#include "lib/base/util.h"

#define IN(stage) (1U << STAGE_##stage)
#define WORK (IN(BUSY) | IN(WORKING))

static const unsigned int stages_of[ACCEL_RECORD_PROGRAM_STAGE + 1] = {
	[ACCEL_RECORD_QUEUE_WAIT] = IN(BUSY) | IN(QUEUE_WAIT),
	[ACCEL_RECORD_CPU_KERNEL] = WORK | IN(CPU_KERNEL) | IN(KERNEL),
	[ACCEL_RECORD_STAGING] = WORK | IN(STAGING),
	[ACCEL_RECORD_UPLOAD] = WORK | IN(TRANSFER),
	[ACCEL_RECORD_GPU_KERNEL] = WORK | IN(GPU_KERNEL) | IN(KERNEL),
	[ACCEL_RECORD_DOWNLOAD] = WORK | IN(TRANSFER),
	[ACCEL_RECORD_JOB] = IN(BUSY),
};

struct stage_span stage_span_of(const struct accel_record *record, uint64_t ran_ns)
{
	const uint64_t length = MAX(record->end_ns, record->begin_ns) - record->begin_ns;

	return (struct stage_span){
		.span = { record->begin_ns, record->begin_ns + MIN(length, ran_ns) },
		.stages = stages_of[record->kind],
	};
}

bool stage_name_is_valid(const char *name)
{
	static const char allowed[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";

	return *name && !name[strspn(name, allowed)];
}

uint64_t coverage_add(struct coverage *coverage, struct span *spans, unsigned int room,
		      struct span span)
{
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

	if (coverage->count == room) {
		coverage->floor = spans[room / 2 - 1].end;
		coverage->count -= room / 2;
		memmove(spans, spans + room / 2, coverage->count * sizeof(*spans));
	}
	return span.end - span.begin - covered;
}

void stages_add(struct stages *stages, const struct stage_span *span, uint64_t times[STAGE_COUNT])
{
	for (int stage = 0; stage < STAGE_COUNT; stage++)
		if (span->stages >> stage & 1)
			times[stage] += coverage_add(&stages->coverage[stage], stages->spans[stage],
						     STAGE_SPANS, span->span);
}
