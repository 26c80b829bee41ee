// SPDX-License-Identifier: MIT
#include <string.h>

#include "execution.h"

/* Clocks take memory, and this bounds it along with the time. */
#define TIMES_PER_WORK 4

bool ptx_is_after(const struct run *run, const struct thread *thread, struct epoch epoch)
{
	const struct timeline *timeline = &run->timeline;
	const struct thread_clock *clock = &thread->clock;
	uint32_t warp = thread->index / WARP_SIZE;

	if (!epoch.time)
		return false;
	if (epoch.agent < run->explorer->thread_count) {
		if (epoch.agent == thread->index || epoch.time <= timeline->block_synced_at)
			return true;
		if (epoch.agent / WARP_SIZE == warp &&
		    (epoch.time <= timeline->warp_synced_at[warp] ||
		     (clock->lanes && epoch.time <= clock->lanes[epoch.agent % WARP_SIZE])))
			return true;
	}
	return clock->shared && epoch.time <= clock->shared->times[epoch.agent];
}

struct epoch ptx_epoch_of(const struct run *run, const struct thread *thread)
{
	return (struct epoch){ thread->index, run->timeline.now };
}

struct clock *ptx_new_clock(struct run *run, const struct clock *model)
{
	size_t size = sizeof(*model) + run->timeline.agent_count * sizeof(model->times[0]);
	struct clock *clock;

	ptx_spend(run->check, run->timeline.agent_count / TIMES_PER_WORK);
	clock = ptx_alloc(run->arena, 1, size);
	return model ? memcpy(clock, model, size) : clock;
}

static void merge_times(uint32_t *restrict into, const uint32_t *restrict from, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		into[i] = MAX(into[i], from[i]);
}

static const struct clock *join(struct run *run, const struct clock *a, const struct clock *b)
{
	struct clock **joined;

	if (!a || !b || a == b || a->last_merged == b)
		return a ?: b;
	joined = MAP_GET(run->arena, &run->timeline.joins, ptx_hash((uintptr_t)a, (uintptr_t)b),
			 struct clock *);
	ptx_spend(run->check, MAP_WORK);
	if (!*joined) {
		*joined = ptx_new_clock(run, a);
		(*joined)->last_merged = b;
		merge_times((*joined)->times, b->times, run->timeline.agent_count);
	}
	return *joined;
}

static void merge_lane_times(struct run *run, struct thread *lanes, uint32_t present)
{
	uint32_t *times = NEW(run->arena, uint32_t, WARP_SIZE);

	ptx_spend(run->check, WARP_SIZE);
	for_each_lane(lane, present) {
		if (lanes[lane].clock.lanes)
			merge_times(times, lanes[lane].clock.lanes, WARP_SIZE);
		times[lane] = run->timeline.now;
		lanes[lane].clock.lanes = times;
	}
}

void ptx_sync_lanes(struct run *run, struct thread *lanes, uint32_t present, bool is_whole_warp)
{
	enum uncertainty uncertainty = IS_EXACT;
	const struct clock *shared = NULL;

	for_each_lane(lane, present) {
		shared = join(run, shared, lanes[lane].clock.shared);
		uncertainty = MAX(uncertainty, lanes[lane].clock.uncertainty);
	}
	for_each_lane(lane, present) {
		lanes[lane].clock.shared = shared;
		lanes[lane].clock.uncertainty = uncertainty;
	}
	if (is_whole_warp)
		run->timeline.warp_synced_at[lanes->index / WARP_SIZE] = run->timeline.now;
	else
		merge_lane_times(run, lanes, present);
	run->timeline.now++;
}

void ptx_sync_block(struct run *run)
{
	uint32_t count = run->explorer->thread_count;
	const struct clock *shared = NULL;

	for (uint32_t i = 0; i < count; i++)
		shared = join(run, shared, run->threads[i].clock.shared);
	for (uint32_t i = 0; i < count; i++)
		run->threads[i].clock = (struct thread_clock){ .shared = shared };
	run->timeline.block_synced_at = run->timeline.now++;
}

void ptx_release_into(struct run *run, const struct thread *thread, struct clock *clock)
{
	const struct thread_clock *own = &thread->clock;
	uint32_t warp = thread->index / WARP_SIZE, first = warp * WARP_SIZE;
	uint32_t lanes = MIN(run->explorer->thread_count - first, WARP_SIZE);
	uint32_t synced_at = run->timeline.warp_synced_at[warp];

	ptx_spend(run->check, MAP_WORK);
	if (own->shared && clock->last_merged != own->shared) {
		ptx_spend(run->check, run->timeline.agent_count / WARP_SIZE);
		merge_times(clock->times, own->shared->times, run->timeline.agent_count);
		clock->last_merged = own->shared;
	}
	if (own->lanes)
		merge_times(clock->times + first, own->lanes, lanes);
	for (uint32_t lane = 0; lane < lanes; lane++)
		clock->times[first + lane] = MAX(clock->times[first + lane], synced_at);
	clock->times[thread->index] = run->timeline.now++;
	clock->uncertainty = MAX(clock->uncertainty, own->uncertainty);
}

void ptx_acquire(struct run *run, struct thread *thread, const struct clock *clock)
{
	thread->clock.shared = join(run, clock, thread->clock.shared);
	if (clock)
		thread->clock.uncertainty = MAX(thread->clock.uncertainty, clock->uncertainty);
}

void ptx_acquire_epoch(struct run *run, struct thread *thread, struct epoch epoch)
{
	struct clock **clock;

	if (!epoch.time || ptx_is_after(run, thread, epoch))
		return;
	clock = MAP_GET(run->arena, &run->timeline.joins, (uint64_t)epoch.agent << 32 | epoch.time,
			struct clock *);
	if (!*clock) {
		*clock = ptx_new_clock(run, NULL);
		(*clock)->times[epoch.agent] = epoch.time;
	}
	ptx_acquire(run, thread, *clock);
}
