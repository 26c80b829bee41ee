// SPDX-License-Identifier: MIT
#include "lib/profile/observer.h"

#include <stdlib.h>

#include "lib/base/sized.h"
#include "lib/base/util.h"
#include "lib/profile/query/perf.h"

struct profile {
	struct observer observer;
	struct publisher publisher;
};

static struct profile *profile_of(struct observer *observer)
{
	return container_of(observer, struct profile, observer);
}

struct publisher *publisher_of(const struct accel_ctx *ctx)
{
	return &profile_of(ctx->sched.observer)->publisher;
}

static struct accel_perf *perf_of(const struct job *job)
{
	return job->queue ? job->queue->observer_data : NULL;
}

static struct accel_query *query_of(const struct job *job)
{
	struct accel_query *query;

	if (!job->observed || !perf_of(job))
		return NULL;
	LIST_FOREACH(query, &perf_of(job)->queries, link)
		if (query->first <= job->number)
			return job->number < query->end ? query : NULL;
	return NULL;
}

static struct accel_record record_of(const struct job *job, enum accel_record_kind kind, u64 begin,
				     u64 end)
{
	struct accel_record record = { .begin_ns = begin,
				       .end_ns = end,
				       .value = job->tag,
				       .items = job->count,
				       .kind = kind,
				       .queue = job->queue ? job->queue->event.fd : -1 };

	strncpy(record.work, job->type->name, sizeof(record.work) - 1);
	return record;
}

/* Each job in a chunk is charged the chunk's whole time, but a query counts overlaps only once. */
static void observe_stage(struct publisher *publisher, struct worker *worker,
			  enum accel_record_kind kind, u64 begin, u64 end, u64 ran_ns)
{
	struct chunk *chunk = &worker->chunk;
	struct accel_record record = record_of(chunk->pieces[0].job, kind, begin, end);
	const struct stage_span span = stage_span_of(&record, ran_ns);

	if (chunk->skips_kernels &&
	    (kind == ACCEL_RECORD_CPU_KERNEL || kind == ACCEL_RECORD_GPU_KERNEL))
		return;
	record.items = chunk->paused ? 0 : chunk->items;
	record.value = chunk->counts[KACCEL_STAT_BYTES_TO_GPU];
	publisher_record(publisher, record, &span);
	for_each_piece(piece, chunk) {
		struct accel_query *query = query_of(piece->job);

		if (query)
			stages_add(&query->stages, &span, query->times);
	}
}

static void count_piece(struct worker *worker, const struct piece *piece)
{
	const struct chunk *chunk = &worker->chunk;
	struct accel_query *query = query_of(piece->job);
	const u64 items = piece->end - piece->begin;

	if (!query || !items || chunk->long_items || chunk->paused)
		return;
	query->items[worker->pool->side] += items;
	query->bytes_to_gpu += chunk->counts[KACCEL_STAT_BYTES_TO_GPU] * items / chunk->items;
}

/* Reading a thread's CPU time takes a system call, so a chunk this short is taken to have run. */
#define SHORT_CHUNK_NS 50000

static void chunk_ran(struct observer *observer, struct worker *worker)
{
	struct publisher *publisher = &profile_of(observer)->publisher;
	const u64 *marks = worker->chunk.marks, now = now_ns();
	const u64 cpu_ns = now - worker->claimed_at < SHORT_CHUNK_NS ?
				   UINT64_MAX :
				   thread_cpu_ns() - worker->cpu_ns_at_claim;

	for_each_piece(piece, &worker->chunk)
		count_piece(worker, piece);
	if (worker->pool->side == SIDE_CPU) {
		observe_stage(publisher, worker, ACCEL_RECORD_CPU_KERNEL, worker->claimed_at, now,
			      cpu_ns);
		return;
	}
	observe_stage(publisher, worker, ACCEL_RECORD_STAGING, worker->claimed_at,
		      marks[MARK_PACKED], cpu_ns);
	observe_stage(publisher, worker, ACCEL_RECORD_UPLOAD, marks[MARK_BEGUN],
		      marks[MARK_UPLOADED], UINT64_MAX);
	observe_stage(publisher, worker, ACCEL_RECORD_GPU_KERNEL, marks[MARK_UPLOADED],
		      marks[MARK_COMPUTED], UINT64_MAX);
	observe_stage(publisher, worker, ACCEL_RECORD_DOWNLOAD, marks[MARK_COMPUTED],
		      marks[MARK_DOWNLOADED], UINT64_MAX);
	observe_stage(publisher, worker, ACCEL_RECORD_STAGING, marks[MARK_RETURNED], now, cpu_ns);
}

static void observe_job(struct publisher *publisher, const struct job *job, u64 now)
{
	const struct accel_record records[] = {
		record_of(job, ACCEL_RECORD_QUEUE_WAIT, job->submitted_at, job->started_at ?: now),
		record_of(job, ACCEL_RECORD_JOB, job->submitted_at, now),
	};
	struct accel_query *query = query_of(job);

	for (size_t i = 0; i < ARRAY_SIZE(records); i++) {
		const struct stage_span span = stage_span_of(&records[i], UINT64_MAX);

		publisher_record(publisher, records[i], &span);
		if (query)
			stages_add(&query->stages, &span, query->times);
	}
	if (query) {
		query->jobs++;
		query->null_hardware |= job->skips_kernels;
	}
}

static void job_completed(struct observer *observer, const struct job *job)
{
	struct publisher *publisher = &profile_of(observer)->publisher;
	const u64 now = job->submitted_at ? now_ns() : 0;

	for (unsigned int i = 0; i < publisher->store_count; i++)
		totals_add_latency(publisher->stores[i], now - job->submitted_at);
	if (job->timed)
		observe_job(publisher, job, now);
	if (perf_of(job))
		markers_emit_due(perf_of(job));
}

static void job_queued(struct job *job)
{
	const struct accel_perf *perf = perf_of(job);

	job->observed = perf && perf->open;
	job->skips_kernels = perf && perf->null_hardware;
}

static bool wants_times(struct observer *observer, const struct job *job)
{
	return job->observed || publisher_wants_times(&profile_of(observer)->publisher);
}

static void job_submitted(struct observer *observer, struct job *job)
{
	struct publisher *publisher = &profile_of(observer)->publisher;

	job->timed = wants_times(observer, job);
	if (job->timed || publisher->store_count)
		job->submitted_at = now_ns();
	for (unsigned int i = 0; i < publisher->store_count; i++)
		totals_add(publisher->stores[i], TOTAL_SUBMITTED, 1);
}

static void queue_closing(struct accel_queue *queue)
{
	struct accel_perf *perf = queue->observer_data;

	if (perf)
		perf->uninitialize(perf);
}

int observer_attach(struct accel_ctx *ctx)
{
	struct profile *profile = calloc(1, sizeof(*profile));

	if (!profile)
		return -ENOMEM;
	profile->observer = (struct observer){ .job_queued = job_queued,
					       .job_submitted = job_submitted,
					       .wants_times = wants_times,
					       .chunk_ran = chunk_ran,
					       .job_completed = job_completed,
					       .queue_closing = queue_closing };
	publisher_init(&profile->publisher, &ctx->stats);
	ctx->sched.observer = &profile->observer;
	return 0;
}

void observer_detach(struct accel_ctx *ctx)
{
	if (!ctx->sched.observer)
		return;
	publisher_destroy(publisher_of(ctx), &ctx->stats);
	free(profile_of(ctx->sched.observer));
}

int accel_ctx_totals(const struct accel_ctx *ctx, struct accel_totals *totals)
{
	const struct publisher *publisher = publisher_of(ctx);
	struct accel_totals ours = { 0 };
	struct totals seen = { 0 };

	if (!publisher->store_count)
		return -ENODATA;
	totals_read(publisher->stores[0], &seen, NULL);
	totals_export(&seen, &ours);
	ours.jobs_in_flight = totals_in_flight(publisher->stores[0]);
	return FILL_SIZED(totals, &ours, is_lower_bound);
}

void observer_after_fork(struct accel_ctx *ctx)
{
	struct accel_queue *queue;

	publisher_after_fork(publisher_of(ctx), &ctx->stats);
	LIST_FOREACH(queue, &ctx->sched.queues, link) {
		struct accel_perf *perf = queue->observer_data;

		if (!perf)
			continue;
		pthread_mutex_init(&perf->lock, NULL);
		markers_discard(perf); /* the parent emits them */
	}
}
