/* SPDX-License-Identifier: MIT */
/*
 * What the scheduler knows of work. A job is a numbered list of items. A chunk is what one thread
 * takes at a time: pieces of one job, or of several that are alike.
 */
#ifndef LIB_ENGINE_SCHED_JOB_H
#define LIB_ENGINE_SCHED_JOB_H

#include <errno.h>
#include <stdatomic.h>
#include <sys/queue.h>
#include <uapi/kaccel_stats.h>

#include "lib/base/sized.h"
#include "lib/engine/job_type.h"

struct accel_ctx;
struct accel_queue;

/* It stands first in an allocation, which job_collect() frees. */
struct job {
	const struct job_type *type;
	unsigned int kind;
	u32 count;
	u32 variant; /* jobs share chunks if this is the same, and not JOB_ALONE */

	/*
	 * Each item costs @item_cost; or they are sorted from the costliest, and @cost_before has
	 * the
	 * @count + 1 running totals. The first @cpu_only are not for a GPU.
	 */
	u32 item_cost;
	u32 cpu_only;
	const u64 *cost_before;

	atomic_bool cancelled; /* for work that is long enough to be worth stopping halfway */

	/* Under the scheduler's lock. */
	u32 references; /* ranges and pieces; the job completes with the last */
	u32 good; /* items that were valid, or done */
	int error;
	bool used_gpu;
	u64 *turn; /* when its owner was last served */
	void (*complete)(struct job *job);

	struct accel_queue *queue;
	TAILQ_ENTRY(job) link;
	u64 tag;
	void *waiter;

	/* For lib/profile/query. The time of submission is 0 if nobody was looking. */
	u64 number, submitted_at, started_at;
	bool observed, skips_kernels;
};

#define JOB_ALONE UINT32_MAX

static inline u64 job_cost(const struct job *job, u32 begin, u32 end)
{
	return job->cost_before ? job->cost_before[end] - job->cost_before[begin] :
				  (u64)(end - begin) * job->item_cost;
}

/* Counting the good items means that one which was somehow missed is not taken for valid. */
static inline int job_result(const struct job *job)
{
	return job->error ?: job->skips_kernels ? -ENODATA : (int)(job->count - job->good);
}

/* COPY_SIZED() for a job's public struct, which may not be NULL. It logs why one is refused. */
#define JOB_COPY_ARGS(ctx, ours, theirs, last)                                        \
	({                                                                            \
		int copy_error = (theirs) ? COPY_SIZED(ours, theirs, last) : -EINVAL; \
		if (copy_error)                                                       \
			job_log_refusal(ctx, copy_error);                             \
		copy_error;                                                           \
	})
void job_log_refusal(struct accel_ctx *ctx, int error);

/* Checks what all kinds have in common, and allocates @size zeroed bytes that start with a job. */
int job_create(struct accel_ctx *ctx, const struct job_type *type, size_t count, size_t size,
	       struct job **job);

/* So that a job which ends early leaves nothing that reads as valid. Either may be NULL. */
void job_clear_verdicts(const struct job *job, u8 *verdicts, u8 *reasons);

/* Frees the job, and returns its result. */
int job_collect(struct job *job);

struct piece {
	struct job *job;
	u32 begin, end;
	u32 done_end; /* GPU: the items from here on did not fit */
	u32 long_begin, long_end; /* holds all the items that were passed over as long */
	u32 good;
};

#define MAX_PIECES 32

/* Moments in a submission to a GPU. */
enum mark {
	MARK_PACKED,
	MARK_BEGUN, /* once the submissions before it on its stream are over */
	MARK_UPLOADED,
	MARK_COMPUTED,
	MARK_DOWNLOADED,
	MARK_RETURNED,
	MARKS
};

struct chunk {
	const struct job_type *type;
	unsigned int kind;
	bool long_items; /* do only the long items, instead of only the others */
	bool timed, skips_kernels;
	bool cut_short; /* by a cancel, so its time says nothing of the pace */
	u64 marks[MARKS]; /* if it is timed */
	u32 piece_count;
	u32 items;
	u64 cost, longest;
	u64 backlog; /* the cost of all unfinished work of this kind, for each device of its side */
	u64 counts[KACCEL_STAT_COUNT]; /* added to the context's counters if the chunk is committed
					*/
	struct piece pieces[MAX_PIECES];
};

#define for_each_piece(piece, chunk)                \
	for (struct piece *piece = (chunk)->pieces; \
	     piece < (chunk)->pieces + (chunk)->piece_count; piece++)

void chunk_add(struct chunk *chunk, struct job *job, u32 begin, u32 end);

/* Hashing a longer message would keep the other lanes of a vector or a warp waiting. */
#define LONG_MESSAGE 8192

/*
 * Whether this chunk is to do item @index. Long items are passed over at first, and come back to
 * the CPU a few at a time.
 */
static inline bool piece_takes(const struct chunk *chunk, struct piece *piece, u32 index,
			       bool is_long)
{
	if (is_long && !chunk->long_items) {
		if (!piece->long_end)
			piece->long_begin = index;
		piece->long_end = index + 1;
	}
	return is_long == chunk->long_items;
}

#endif
