// SPDX-License-Identifier: MIT
/*
 * Times the stages of a submission with events, which cost microseconds and so are only for
 * watchers.
 */
#include "lib/engine/cuda/gpu.h"

bool timing_record(struct gpu_thread *thread, enum mark mark)
{
	CUevent *event = &thread->marks[mark];

	if (!thread->staging.timed)
		return true;
	if (!*event && !GPU_TRY(thread, cuEventCreate, event, CU_EVENT_DEFAULT))
		return false;
	if (mark == MARK_BEGUN)
		thread->staging.marks[MARK_PACKED] = now_ns();
	return GPU_TRY(thread, cuEventRecord, *event, thread->stream->handle);
}

static bool measure(struct gpu_thread *thread, CUevent from, CUevent to, u64 *ns)
{
	float ms = 0;

	if (!GPU_TRY(thread, cuEventElapsedTime, &ms, from, to))
		return false;
	*ns = (u64)(MAX(ms, 0) * 1e6);
	return true;
}

/*
 * Events give only intervals, which must be placed on our own clock. A submission starts no earlier
 * than it was queued, and ends no later than we saw it return. Its start is estimated from the
 * thread's previous submission, and then moved just enough to lie within those bounds. So the error
 * shrinks to the smallest gap seen so far.
 */
bool timing_read(struct gpu_thread *thread)
{
	u64 *marks = thread->staging.marks, offsets[MARK_RETURNED] = { 0 }, since_last = 0, start;
	CUevent first = thread->marks[MARK_BEGUN];

	if (!thread->staging.timed)
		return true;
	marks[MARK_RETURNED] = now_ns();
	for (int mark = MARK_BEGUN + 1; mark < MARK_RETURNED; mark++)
		if (!measure(thread, first, thread->marks[mark], &offsets[mark]))
			return false;
	if (thread->last_start && !measure(thread, thread->last_start, first, &since_last))
		return false;

	start = MIN(thread->last_start_ns + since_last,
		    marks[MARK_RETURNED] - offsets[MARK_DOWNLOADED]);
	start = MAX(start, marks[MARK_PACKED]);
	for (int mark = MARK_BEGUN; mark < MARK_RETURNED; mark++)
		marks[mark] = MIN(start + offsets[mark], marks[MARK_RETURNED]);
	thread->marks[MARK_BEGUN] = thread->last_start;
	thread->last_start = first;
	thread->last_start_ns = start;
	return true;
}
