// SPDX-License-Identifier: MIT
/* Times the stages of a trip with events, which cost microseconds and so are only for watchers. */
#include "lib/engine/cuda/gpu.h"

bool stopwatch_mark(struct slot *slot, enum mark mark)
{
	CUevent *event = &slot->marks[mark];

	if (!slot->staging.timed)
		return true;
	if (!*event && !SLOT_TRY(slot, cuEventCreate, event, CU_EVENT_DEFAULT))
		return false;
	if (mark == MARK_BEGUN)
		slot->staging.marks[MARK_PACKED] = now_ns();
	return SLOT_TRY(slot, cuEventRecord, *event, slot->stream->handle);
}

static bool measure(struct slot *slot, CUevent from, CUevent to, u64 *ns)
{
	float ms = 0;

	if (!SLOT_TRY(slot, cuEventElapsedTime, &ms, from, to))
		return false;
	*ns = (u64)(MAX(ms, 0) * 1e6);
	return true;
}

/*
 * Events give only differences. By our clock a trip lies between its queuing and its return, with
 * slack at both ends, so it is placed from the slot's last one and moved only as far as it must be.
 * The error then shrinks to the least slack that has been seen.
 */
bool stopwatch_read(struct slot *slot)
{
	u64 *marks = slot->staging.marks, offsets[MARK_RETURNED] = { 0 }, since_last = 0, start;
	CUevent first = slot->marks[MARK_BEGUN];

	if (!slot->staging.timed)
		return true;
	marks[MARK_RETURNED] = now_ns();
	for (int mark = MARK_BEGUN + 1; mark < MARK_RETURNED; mark++)
		if (!measure(slot, first, slot->marks[mark], &offsets[mark]))
			return false;
	if (slot->last_start && !measure(slot, slot->last_start, first, &since_last))
		return false;

	start = MIN(slot->last_start_ns + since_last,
		    marks[MARK_RETURNED] - offsets[MARK_DOWNLOADED]);
	start = MAX(start, marks[MARK_PACKED]);
	for (int mark = MARK_BEGUN; mark < MARK_RETURNED; mark++)
		marks[mark] = MIN(start + offsets[mark], marks[MARK_RETURNED]);
	slot->marks[MARK_BEGUN] = slot->last_start;
	slot->last_start = first;
	slot->last_start_ns = start;
	return true;
}
