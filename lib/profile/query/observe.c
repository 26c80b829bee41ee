// SPDX-License-Identifier: MIT
#include "lib/profile/query/observe.h"

#include "lib/base/util.h"
#include "lib/profile/query/perf.h"

static struct accel_record record_of(const struct job *job, enum accel_record_kind kind, u64 begin,
				     u64 end)
{
	static const char names[WORK_KINDS][sizeof((struct accel_record){ 0 }.work)] = {
		[WORK_VERIFY] = "verify", [WORK_SIGN] = "sign",	    [WORK_POH] = "poh",
		[WORK_SAMPLE] = "sample", [WORK_MERKLE] = "merkle",
	};
	struct accel_record record = { .begin_ns = begin,
				       .end_ns = end,
				       .value = job->tag,
				       .items = job->count,
				       .kind = kind,
				       .queue = job->queue ? job->queue->fd : -1 };

	memcpy(record.work, names[job->type->kind], sizeof(record.work));
	return record;
}

/* Jobs that share a chunk each get all of its time; a query counts a moment only once. */
static void observe_stage(struct worker *worker, enum accel_record_kind kind, u64 begin, u64 end)
{
	struct chunk *chunk = &worker->chunk;
	struct accel_record record = record_of(chunk->pieces[0].job, kind, begin, end);

	if (chunk->skips_kernels &&
	    (kind == ACCEL_RECORD_CPU_KERNEL || kind == ACCEL_RECORD_GPU_KERNEL))
		return;
	record.items = chunk->items;
	record.value = chunk->counts[KACCEL_STAT_BYTES_TO_GPU];
	publisher_record(&worker->pool->sched->stats->publisher, record);
	for_each_piece(piece, chunk) {
		struct accel_query *query = query_of(piece->job);

		if (query)
			stages_add(&query->stages, &record, query->times);
	}
}

static void count_piece(struct worker *worker, const struct piece *piece)
{
	const struct chunk *chunk = &worker->chunk;
	struct accel_query *query = query_of(piece->job);
	const u64 items = piece->end - piece->begin;

	if (!query || !items || chunk->long_items)
		return;
	query->items[worker->pool->side] += items;
	query->bytes_to_gpu += chunk->counts[KACCEL_STAT_BYTES_TO_GPU] * items / chunk->items;
}

void observe_chunk(struct worker *worker)
{
	const u64 *marks = worker->chunk.marks, now = now_ns();

	for_each_piece(piece, &worker->chunk)
		count_piece(worker, piece);
	if (worker->pool->side == SIDE_CPU) {
		observe_stage(worker, ACCEL_RECORD_CPU_KERNEL, worker->claimed_at, now);
		return;
	}
	observe_stage(worker, ACCEL_RECORD_STAGING, worker->claimed_at, marks[MARK_PACKED]);
	observe_stage(worker, ACCEL_RECORD_UPLOAD, marks[MARK_BEGUN], marks[MARK_UPLOADED]);
	observe_stage(worker, ACCEL_RECORD_GPU_KERNEL, marks[MARK_UPLOADED], marks[MARK_COMPUTED]);
	observe_stage(worker, ACCEL_RECORD_DOWNLOAD, marks[MARK_COMPUTED], marks[MARK_DOWNLOADED]);
	observe_stage(worker, ACCEL_RECORD_STAGING, marks[MARK_RETURNED], now);
}

void observe_job(struct sched *sched, const struct job *job)
{
	const u64 now = now_ns();
	const struct accel_record records[] = {
		record_of(job, ACCEL_RECORD_QUEUE_WAIT, job->submitted_at, job->started_at ?: now),
		record_of(job, ACCEL_RECORD_JOB, job->submitted_at, now),
	};
	struct accel_query *query = query_of(job);

	for (size_t i = 0; i < ARRAY_SIZE(records); i++) {
		publisher_record(&sched->stats->publisher, records[i]);
		if (query)
			stages_add(&query->stages, &records[i], query->times);
	}
	if (query) {
		query->jobs++;
		query->null_hardware |= job->skips_kernels;
	}
}
