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
#include "lib/base/util.h"
#include "lib/engine/job_type.h"

struct accel_ctx;
struct accel_queue;
struct owner;

/* The first member of its type's own struct, which job_collect() frees. */
struct job {
	const struct job_type *type;
	unsigned int kind;
	u32 count;
	u32 variant; /* jobs of a type may share a chunk if this is the same, and not JOB_ALONE */

	/*
	 * Either each item costs @item_cost units; or they are sorted with the costliest first, and
	 * @cost_before has the @count + 1 running totals. No GPU gets the first @cpu_only items.
	 */
	u32 item_cost;
	u32 cpu_only;
	const u64 *cost_before;

	atomic_bool cancelled; /* read without the lock, by work that can stop halfway */

	/* Under the scheduler's lock. */
	u32 references; /* by ranges and pieces; the job completes when the last is dropped */
	u32 good; /* items that were valid, or done */
	int error;
	bool used_gpu;
	struct owner *owner;
	u64 estimated_ns; /* its part of its owner's @backlog_ns */
	LIST_HEAD(, range) ranges; /* its items that no worker has claimed */
	void (*complete)(struct job *job);

	struct accel_queue *queue; /* NULL for a blocking call */
	TAILQ_ENTRY(job) link;
	u64 tag;
	u64 number; /* in its queue */
	void *waiter;

	/* For the observer. */
	u64 submitted_at, started_at;
	bool observed, timed, skips_kernels;
};

#define JOB_ALONE UINT32_MAX

static inline u64 job_cost(const struct job *job, u32 begin, u32 end)
{
	return job->cost_before ? job->cost_before[end] - job->cost_before[begin] :
				  (u64)(end - begin) * job->item_cost;
}

/* It counts good items rather than bad ones, so that an item that was missed reads as invalid. */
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

/* Marks every item unchecked, in case the job ends early. Either array may be NULL. */
void job_clear_verdicts(const struct job *job, u8 *verdicts, u8 *reasons);

/* Frees the job, and returns its result. */
int job_collect(struct job *job);

struct piece {
	struct job *job;
	u32 begin, end;
	u32 done_end; /* how far the job type has got; a GPU's worker gives back the rest */
	u32 long_begin, long_end; /* a range with all the items that were passed over as long */
	u32 good;
};

#define MAX_PIECES 32

/* Moments in a submission to a GPU. */
enum mark {
	MARK_PACKED,
	MARK_BEGUN, /* when the earlier submissions on its stream have finished */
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
	u64 marks[MARKS]; /* if it is timed */
	u32 piece_count;
	u32 items;
	u64 cost, longest; /* the cost of all its items, and of the costliest */
	u64 backlog; /* the cost of all unfinished work of this kind, for each device of its side */
	u32 workers; /* how many share that backlog */
	u64 counts[KACCEL_STAT_COUNT]; /* added to the context's counters when it completes */

	u32 submissions; /* to a GPU, so far */

	/* On the CPU. */
	void *scratch; /* aligned to SCRATCH_ALIGN; it stays as it is while the chunk is paused */
	bool is_urgent; /* a small call among heavy work: leave optional work to other chunks */
	u32 slices; /* how many times it has been run before, and paused */
	u64 pause_at; /* 0: never */
	bool paused;
	u64 elapsed_ns; /* of the slices before this one, which began at @resumed_at */
	u64 resumed_at;
	u64 progress; /* the part of its cost that is thought to be done */
	int error; /* fails its jobs */

	struct piece pieces[MAX_PIECES];
};

#define SCRATCH_ALIGN 128

#define for_each_piece(piece, chunk)                \
	for (struct piece *piece = (chunk)->pieces; \
	     piece < (chunk)->pieces + (chunk)->piece_count; piece++)

void chunk_add(struct chunk *chunk, struct job *job, u32 begin, u32 end);

/*
 * For long work on the CPU, to call about twice a millisecond. If it returns true, the chunk's time
 * slice is over: run() must return, and is later called again, perhaps on another thread.
 */
static inline bool chunk_pause(struct chunk *chunk)
{
	chunk->paused = chunk->pause_at && now_ns() >= chunk->pause_at;
	return chunk->paused;
}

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
