// SPDX-License-Identifier: MIT
/* One lane at a time reads a batch of blocks; all check theirs at once, and report in order. */
#include "audit/held_block.h"
#include "audit/lanes.h"
#include "stages.h"
#include "threads.h"

struct lane {
	struct block_queue batch;
	struct accel_auditor *auditor;
};

struct stream {
	struct audit *audit;
	struct block_queue *queue;
	struct held_block *(*next)(void *state);
	void *state;
	bool last, ended;
	struct lane *lanes;
};

static bool fill_queue(struct stream *stream)
{
	struct block_queue *queue = stream->queue;
	const int outer = enter_stage(STAGE_DECODE);
	bool is_full;

	while (!(is_full = queue->size >= audit_batch_bytes(stream->audit)) && !stream->ended) {
		struct held_block *block = stream->next(stream->state);

		stream->ended = !block;
		if (block) {
			bytes_append(&queue->blocks, &block, sizeof(void *));
			queue->size += held_size(block);
		}
	}
	leave_stage(outer);
	return is_full || (stream->last && queue->size);
}

static enum fill read_batch(void *state, size_t index)
{
	struct stream *stream = state;

	if (!fill_queue(stream))
		return FILL_NOTHING;
	audit_read_on(stream->audit);
	stream->lanes[index].batch = *stream->queue;
	*stream->queue = (struct block_queue){ .size = 0 };
	return stream->lanes[index].batch.size > MAX_HELD_BLOCK / 2 ? FILL_LARGE_BATCH : FILL_BATCH;
}

static void check_batch(void *state, size_t index)
{
	struct stream *stream = state;
	struct lane *lane = &stream->lanes[index];
	struct held_block **held = (struct held_block **)lane->batch.blocks.data;
	const size_t count = lane->batch.blocks.length / sizeof(void *);
	struct accel_block *blocks = xcalloc(count, sizeof(*blocks));

	for (size_t i = 0; i < count; i++) {
		seal_block(held[i]);
		blocks[i] = held[i]->is;
	}
	audit_apart(stream->audit, &lane->auditor, blocks, count, lane->batch.size);
	for (size_t i = 0; i < count; i++)
		free_block(held[i]);
	bytes_free(&lane->batch.blocks);
	free(blocks);
}

static void report_batch(void *state, size_t index)
{
	struct stream *stream = state;

	audit_join(stream->audit, stream->lanes[index].auditor);
}

void audit_stream(struct audit *audit, struct block_queue *queue, bool last,
		  struct held_block *(*next)(void *state), void *state)
{
	static const struct pipeline stages = { read_batch, check_batch, report_batch };
	struct stream stream = { audit, queue, next, state, last, false, NULL };
	const unsigned int lanes = audit_threads(audit);

	/* A short input starts no thread. */
	if (!fill_queue(&stream))
		return;
	stream.lanes = xcalloc(lanes, sizeof(*stream.lanes));
	run_pipeline(&stages, lanes, &stream);
	for (size_t i = 0; i < lanes; i++)
		accel_auditor_destroy(stream.lanes[i].auditor);
	free(stream.lanes);
}
