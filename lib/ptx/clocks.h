/* SPDX-License-Identifier: MIT */
/*
 * Happens-before order, by vector clocks. An agent is a thread, a warpgroup's tensor unit or an
 * mbarrier. A thread's time is that of the run, and the others count their completed groups or
 * phases.
 *
 * Barriers of a whole block or warp, which are by far the most common, only record their time.
 * Full vectors are made for other synchronisation alone; they never change, so threads share them.
 */
#ifndef LIB_PTX_CLOCKS_H
#define LIB_PTX_CLOCKS_H

#include "check.h"

#define WARPGROUP_SIZE 128
#define MAX_WARPGROUPS (MAX_THREADS / WARPGROUP_SIZE)
#define MAX_MBARRIERS 120

/* Whether a thread may be ordered after more than its clock shows. */
enum uncertainty {
	IS_EXACT,
	AFTER_LONG_LOOP, /* it skipped the later iterations of a loop with barriers */
	AFTER_UNKNOWN_SYNC,
};

/* What @agent did before @time. A time of 0 is never reached. */
struct epoch {
	uint32_t agent, time;
};

struct clock {
	const struct clock *last_merged;
	enum uncertainty uncertainty;
	uint32_t times[]; /* for each agent */
};

struct thread_clock {
	const struct clock *shared; /* may be NULL */
	uint32_t *lanes; /* for each lane of its warp; NULL until part of the warp synchronises */
	enum uncertainty uncertainty; /* until the next barrier of the whole block */
};

struct timeline {
	uint32_t now;
	uint32_t block_synced_at;
	uint32_t warp_synced_at[MAX_THREADS / WARP_SIZE];
	uint32_t agent_count;
	struct map joins;
};

/* An asynchronous operation is complete for the threads that are ordered after either epoch. */
struct async_op {
	struct epoch waited, signalled;
	uint32_t group;
	uint32_t next;
};

struct run;
struct thread;

bool ptx_is_after(const struct run *run, const struct thread *thread, struct epoch epoch);

/* The epoch of all that @thread has done so far. */
struct epoch ptx_epoch_of(const struct run *run, const struct thread *thread);

void ptx_sync_lanes(struct run *run, struct thread *lanes, uint32_t present, bool is_whole_warp);
void ptx_sync_block(struct run *run);

/* A copy of @model, or of nothing if that is NULL, into which threads can release. */
struct clock *ptx_new_clock(struct run *run, const struct clock *model);
void ptx_release_into(struct run *run, const struct thread *thread, struct clock *clock);

/* @clock must not change afterwards. */
void ptx_acquire(struct run *run, struct thread *thread, const struct clock *clock);
void ptx_acquire_epoch(struct run *run, struct thread *thread, struct epoch epoch);

#endif
