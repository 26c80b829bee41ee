// SPDX-License-Identifier: MIT
#include "lib/jobs/poh/job.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>

#include "lib/base/util.h"
#include "lib/engine/engine.h"
#include "lib/engine/sched/queue.h"

static_assert(ACCEL_MAX_ENTRY_SIGNATURES == 1 << MERKLE_MAX_DEPTH, "the Merkle stack is too small");

/*
 * A costlier item would take a GPU thread over a third of a second, and hold up its whole stream.
 */
#define GPU_COST_LIMIT (1U << 18)

/* A counting sort on the top bits of the cost orders the items to within 7%, in linear time. */
#define SORT_BITS 4
#define SORT_BUCKETS (32 << SORT_BITS)

#define HASHES_PER_SIGNATURE 4

static void release(struct job *job)
{
	free(((struct poh_job *)job)->cost_before);
}

const struct job_type poh_job_type = {
	.name = "poh",
	.cpu = { .unit_ns = 60,
		 .width = 3,
		 .grain = 2048,
		 .max_items = 8192,
		 .can_pause = true,
		 .scratch = sizeof(struct poh_progress),
		 .run = poh_on_cpu },
	.gpu = &poh_gpu_ops,
	.release = release,
};

static struct poh_item entry_item(const struct accel_entries_job *args, u32 index)
{
	const struct accel_entry *entry = &args->entries[index];
	struct poh_item item = { .start = index ? entry[-1].hash : args->start };

	if (entry->num_hashes > ACCEL_MAX_HASHES ||
	    entry->signature_count > ACCEL_MAX_ENTRY_SIGNATURES) {
		item.refusal = ACCEL_ENTRY_TOO_LONG;
	} else if (entry->signature_count && !entry->signatures) {
		item.refusal = ACCEL_OUT_OF_RANGE;
	} else {
		/* The mixin counts as the last of @num_hashes, and is done even if that is 0. */
		item.steps = entry->num_hashes - (entry->signature_count && entry->num_hashes);
		item.signatures = entry->signatures;
		item.signature_count = entry->signature_count;
	}
	return item;
}

static struct poh_item item_of(const struct poh_job *poh, u32 index)
{
	if (poh->has_entries)
		return entry_item(&poh->entries, index);
	return (struct poh_item){ .start = poh->chains.hashes + (size_t)index * ACCEL_HASH_SIZE,
				  .steps = poh->chains.lengths[index] };
}

struct poh_item poh_item_at(const struct job *job, u32 position)
{
	const struct poh_job *poh = (const struct poh_job *)job;

	return item_of(poh, poh->order[position]);
}

static u32 cost_of(const struct poh_job *poh, u32 index)
{
	struct poh_item item = item_of(poh, index);

	return 1 + item.steps + HASHES_PER_SIGNATURE * item.signature_count;
}

/* The lowest bucket is for the costliest items. */
static u32 bucket_of(u32 cost)
{
	int zeros = __builtin_clz(cost);

	return zeros << SORT_BITS | (~(cost << zeros << 1) >> (32 - SORT_BITS));
}

static int sort_items(struct poh_job *poh)
{
	const u32 count = poh->job.count;
	u32 starts[SORT_BUCKETS + 1] = { 0 };

	poh->cost_before = malloc((count + 1ULL) * sizeof(u64) + (size_t)count * sizeof(u32));
	if (!poh->cost_before)
		return -ENOMEM;
	poh->order = (u32 *)(poh->cost_before + count + 1);

	for (u32 index = 0; index < count; index++)
		starts[bucket_of(cost_of(poh, index)) + 1]++;
	for (u32 bucket = 0; bucket < SORT_BUCKETS; bucket++)
		starts[bucket + 1] += starts[bucket];
	poh->job.cpu_only = starts[bucket_of(GPU_COST_LIMIT) + 1];
	/* A job that shared a chunk with a long chain would wait for it, cancelled or not. */
	poh->job.variant = poh->job.cpu_only ? JOB_ALONE : 0;
	for (u32 index = 0; index < count; index++) {
		u32 cost = cost_of(poh, index), position = starts[bucket_of(cost)]++;

		poh->order[position] = index;
		poh->cost_before[position + 1] = cost;
	}
	poh->cost_before[0] = 0;
	for (u32 position = 0; position < count; position++)
		poh->cost_before[position + 1] += poh->cost_before[position];
	poh->job.cost_before = poh->cost_before;
	return 0;
}

static enum accel_reason judge_entry(const struct accel_entries_job *args, u32 index,
				     enum accel_reason refusal, u8 hash[ACCEL_HASH_SIZE])
{
	enum accel_reason reason = refusal;

	if (refusal)
		memset(hash, 0, ACCEL_HASH_SIZE);
	else if (memcmp(hash, args->entries[index].hash, ACCEL_HASH_SIZE) != 0)
		reason = ACCEL_HASH_MISMATCH;
	else
		reason = ACCEL_VALID;
	if (args->verdicts)
		args->verdicts[index] = reason == ACCEL_VALID;
	if (args->reasons)
		args->reasons[index] = reason;
	return reason;
}

void poh_commit(struct chunk *chunk, struct piece *piece, u32 position, const u32 hash[8])
{
	const struct poh_job *poh = (const struct poh_job *)piece->job;
	const u32 index = poh->order[position];
	const struct poh_item item = item_of(poh, index);
	u8 *output = poh->has_entries ? poh->entries.computed : poh->chains.hashes;
	u8 bytes[ACCEL_HASH_SIZE];

	numbers_to_bytes(bytes, hash, 8);
	piece->good += !poh->has_entries ||
		       judge_entry(&poh->entries, index, item.refusal, bytes) == ACCEL_VALID;
	if (output)
		memcpy(output + (size_t)index * ACCEL_HASH_SIZE, bytes, sizeof(bytes));
	chunk->counts[KACCEL_STAT_POH_HASHES] += item.steps + !!item.signature_count;
}

static int finish_creating(struct poh_job *poh, int error)
{
	error = error ?: sort_items(poh);
	if (error)
		job_collect(&poh->job);
	return error;
}

static int chains_create(struct accel_ctx *ctx, const struct accel_chains_job *theirs,
			 struct job **job)
{
	struct accel_chains_job args;
	int error = JOB_COPY_ARGS(ctx, &args, theirs, lengths);

	if (error)
		return error;
	if (args.count && (!args.hashes || !args.lengths))
		return log_error(&ctx->log, -EINVAL, "a chains job needs hashes and lengths");
	error = job_create(ctx, &poh_job_type, args.count, sizeof(struct poh_job), job);
	if (error)
		return error;
	for (size_t i = 0; i < args.count && !error; i++)
		if (args.lengths[i] > ACCEL_MAX_HASHES)
			error = log_error(&ctx->log, -E2BIG, "chain %zu has more than %u hashes", i,
					  ACCEL_MAX_HASHES);
	((struct poh_job *)*job)->chains = args;
	return finish_creating((struct poh_job *)*job, error);
}

int poh_entries_create(struct accel_ctx *ctx, const struct accel_entries_job *theirs,
		       struct job **job)
{
	struct accel_entries_job args;
	int error = JOB_COPY_ARGS(ctx, &args, theirs, computed);

	if (error)
		return error;
	if (args.count && (!args.start || !args.entries))
		return log_error(&ctx->log, -EINVAL, "an entries job needs a start and entries");
	error = job_create(ctx, &poh_job_type, args.count, sizeof(struct poh_job), job);
	if (error)
		return error;
	job_clear_verdicts(*job, args.verdicts, args.reasons);
	((struct poh_job *)*job)->has_entries = true;
	((struct poh_job *)*job)->entries = args;
	return finish_creating((struct poh_job *)*job, 0);
}

int accel_poh_chains(struct accel_ctx *ctx, const struct accel_chains_job *args)
{
	struct job *job;

	return chains_create(ctx, args, &job) ?: sched_run(&ctx->sched, job);
}

int accel_submit_chains(struct accel_queue *queue, const struct accel_chains_job *args,
			uint64_t tag)
{
	struct job *job;

	return chains_create(queue->ctx, args, &job) ?: queue_submit(queue, job, tag);
}

int accel_poh_entries(struct accel_ctx *ctx, const struct accel_entries_job *args)
{
	struct job *job;

	return poh_entries_create(ctx, args, &job) ?: sched_run(&ctx->sched, job);
}

int accel_submit_entries(struct accel_queue *queue, const struct accel_entries_job *args,
			 uint64_t tag)
{
	struct job *job;

	return poh_entries_create(queue->ctx, args, &job) ?: queue_submit(queue, job, tag);
}
