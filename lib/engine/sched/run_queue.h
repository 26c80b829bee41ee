/* SPDX-License-Identifier: MIT */
/*
 * The work that no worker has claimed yet, for the CPU or for the GPUs. Each owner has a list of
 * ranges, which are taken in order, and the owners take turns, one chunk at a time.
 *
 * Owners with little work are called light, and wait in a line of their own. The two lines
 * alternate, so a small call waits for one chunk however many heavy owners there are, and neither
 * line starves.
 */
#ifndef LIB_ENGINE_SCHED_RUN_QUEUE_H
#define LIB_ENGINE_SCHED_RUN_QUEUE_H

#include "lib/engine/sched/job.h"

enum side {
	SIDE_CPU,
	SIDE_GPU,
	SIDES
};

enum range_kind {
	RANGE_FREE, /* may move to the other side */
	RANGE_CPU, /* stays on the CPU */
	RANGE_LONG, /* only its long items are left */
	RANGE_PAUSED, /* has no items: it holds the place of a paused chunk */
};

/* Items @begin to @end - 1 of a job. */
struct range {
	TAILQ_ENTRY(range) link; /* in its owner's list */
	LIST_ENTRY(range) job_link;
	struct job *job;
	u32 begin, end;
	enum side side;
	enum range_kind kind;
};

enum weight {
	LIGHT,
	HEAVY,
	WEIGHTS
};

/* An owner's ranges on one side. It is in a line of that side's run queue while there are any. */
struct owner_ranges {
	TAILQ_HEAD(range_list, range) list;
	TAILQ_ENTRY(owner_ranges) link;
	enum weight weight; /* which line */
};

/* A blocking call, or a queue. */
struct owner {
	struct owner_ranges sides[SIDES];
	u64 backlog_ns; /* how long the CPU should need for all its unfinished jobs */
};

struct run_queue {
	TAILQ_HEAD(owner_line, owner_ranges) lines[WEIGHTS];
	unsigned int light_owners;
	enum weight turn; /* the line that goes next, unless it is empty */
};

/*
 * The longest that a CPU worker keeps to one chunk while others may be waiting, and so about the
 * longest that a small call waits.
 */
#define SLICE_NS (2 * NS_PER_MS)

static inline enum weight owner_weight(const struct owner *owner)
{
	return owner->backlog_ns > SLICE_NS ? HEAVY : LIGHT;
}

static inline bool run_queue_is_empty(const struct run_queue *queue)
{
	return TAILQ_EMPTY(&queue->lines[LIGHT]) && TAILQ_EMPTY(&queue->lines[HEAVY]);
}

void owner_init(struct owner *owner);
void run_queue_init(struct run_queue *queue);

/* A range goes after its owner's others, unless it is to be @first. */
void run_queue_add(struct run_queue *queue, struct range *range, bool first);
void run_queue_remove(struct run_queue *queue, struct range *range);

/*
 * The range whose turn it is, or NULL. With @skip_long, owners whose next is long lose their turn.
 */
struct range *run_queue_next(const struct run_queue *queue, bool skip_long);

/* Sends the owner of @range to the back of its line. */
void run_queue_end_turn(struct run_queue *queue, const struct range *range);

/* The next of the same owner; or else the first of the next owner in the same line; or NULL. */
struct range *run_queue_after(const struct range *range);

/* The range that would be reached last, or NULL. */
struct range *run_queue_last(const struct run_queue *queue);

static inline struct owner_ranges *owner_ranges_of(const struct range *range)
{
	return &range->job->owner->sides[range->side];
}

#endif
