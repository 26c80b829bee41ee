// SPDX-License-Identifier: MIT
/* One run: gives the warps their turns until all threads have exited, or none can go on. */
#include "execution.h"

#define THREAD_WORK 16

/* Global accesses are checked in the first runs, and by all threads only if that is cheap. */
#define GLOBAL_RUNS 4
#define GLOBAL_WORK 16384
#define FEW_THREADS 4

static bool checks_global(const struct run *run, uint32_t thread)
{
	const struct explorer *explorer = run->explorer;
	const struct slice *root = explorer->root;
	uint32_t limit = MAX(GLOBAL_WORK / (root->global_steps + 1), FEW_THREADS);

	/* A kernel that never asks which thread it is may be meant for just one. */
	if (!root->function->is_kernel || !(root->summary.flags & STORES_GLOBAL) ||
	    (!explorer->is_shape_given && !(root->summary.flags & READS_THREAD_ID)))
		return false;
	return run->number < GLOBAL_RUNS &&
	       (!explorer->probed_from || (explorer->has_mirrored_address &&
					   explorer->probe_value == explorer->probed_from)) &&
	       ptx_surely_exists(explorer, thread) && (thread < limit || !knows_shape(explorer));
}

static void start_threads(struct run *run)
{
	struct explorer *explorer = run->explorer;

	ptx_spend(run->check, (int64_t)THREAD_WORK * explorer->thread_count);
	ptx_prepare_slice(run->check, explorer->slices, explorer->root, explorer->stamp);
	run->threads = NEW(run->arena, struct thread, explorer->thread_count);
	for (uint32_t i = 0; i < explorer->thread_count; i++) {
		struct thread *thread = &run->threads[i];

		thread->index = i;
		thread->checks_global = checks_global(run, i);
		thread->level = thread->checks_global ? LEVEL_GLOBAL : LEVEL_CONTROL;
		if (explorer->tracks_values && !explorer->probed_from)
			thread->level = LEVEL_VALUES;
		/* Threads that do not cooperate can be left out. */
		if (thread->checks_global || explorer->root->summary.flags & COOPERATES)
			ptx_start_thread(run, thread);
		else
			thread->state = EXITED;
	}
}

/* Returns whether any of the lanes got further. */
static bool run_warp(struct run *run, struct thread *lanes, uint32_t count)
{
	bool has_run = false;

	for (uint32_t lane = 0; lane < count; lane++)
		has_run |= lanes[lane].state == RUNNING || (lanes[lane].state == AT_MBARRIER &&
							    ptx_poll_mbarrier(run, &lanes[lane]));
	ptx_spend(run->check, count / 8);
	if (!has_run)
		return false;
	do {
		for (uint32_t lane = 0; lane < count; lane++)
			ptx_run_thread(run, &lanes[lane]);
	} while (!run->is_over && ptx_release_warp_ops(run, lanes, count));
	if (!run->is_over)
		ptx_arrive_counted(run, lanes, count);
	return true;
}

static void report_stall(struct run *run)
{
	uint32_t count = run->explorer->thread_count;

	run->is_over = true;
	for (uint32_t first = 0; first < count; first += WARP_SIZE)
		if (ptx_report_stuck_lanes(run, &run->threads[first],
					   MIN(count - first, WARP_SIZE)))
			return;
	for (const struct thread *thread = run->threads; thread < run->threads + count; thread++) {
		if (thread->state == AT_MBARRIER) {
			ptx_report_stuck_mbarrier(run, thread);
			return;
		}
	}
	for (const struct thread *thread = run->threads; thread < run->threads + count; thread++) {
		if (thread->state == IN_COUNTED_BARRIER || thread->state == AT_COUNTED_BARRIER) {
			ptx_report_deadlock(run, thread,
					    "fewer threads come to the barrier than it counts");
			return;
		}
	}
}

static void confirm_candidates(const struct run *run, uint32_t first_candidate)
{
	for (uint32_t i = first_candidate; i < run->explorer->candidates.count; i++) {
		struct candidate *candidate = run->explorer->candidates.at[i];
		struct epoch *read = &candidate->unused_read;

		candidate->is_withdrawn = candidate->needs_sane_probe && run->has_colliding_stores;
		/* The write may only have come too late. */
		if (candidate->bug_class == ACCEL_PTX_UNINITIALISED_SHARED)
			candidate->is_withdrawn = run->explorer->has_race;
		if (run->threads[read->agent].last_store_time >= read->time)
			read->time = 0;
	}
}

bool ptx_run_block(struct explorer *explorer, uint32_t number)
{
	struct check *check = explorer->check;
	uint32_t count = explorer->thread_count, old_candidates = explorer->candidates.count;
	struct run run = {
		.explorer = explorer,
		.check = check,
		.arena = &check->run_arena,
		.number = number,
		.stamp = ++explorer->serial,
		.timeline = { .now = 1, .agent_count = count + MAX_WARPGROUPS + MAX_MBARRIERS },
	};

	ptx_recycle(run.arena);
	start_threads(&run);
	while (!run.is_over) {
		bool has_run = false;

		for (uint32_t first = 0; first < count && !run.is_over; first += WARP_SIZE)
			has_run |=
				run_warp(&run, &run.threads[first], MIN(count - first, WARP_SIZE));
		if (!run.is_over && !ptx_release_block(&run) && !has_run &&
		    !ptx_unblock_mbarriers(&run))
			report_stall(&run);
	}
	ptx_settle_lost_accesses(&run);
	confirm_candidates(&run, old_candidates);
	ptx_measure_tiles(&run);
	return run.has_assumptions || run.has_choices;
}
