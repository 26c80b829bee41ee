// SPDX-License-Identifier: MIT
/* Audits a CAR file: each lane reads, decodes and checks a chunk, and reports it in its turn. */
#include <inttypes.h>

#include "audit/lanes.h"
#include "car/car.h"
#include "car/chunks.h"
#include "car/root.h"
#include "stages.h"
#include "threads.h"

#define REMOTE_LANES 8 /* at least, since a request is mostly waiting */
#define REMOTE_CHUNK (1U << 20)

struct lane {
	struct car_chunk *chunk;
	struct car_run run;
	struct accel_auditor *auditor;
};

struct reading {
	struct audit *audit;
	uint64_t source;
	struct car_cutter cutter;
	struct car_root root;
	struct lane *lanes;
};

static size_t chunk_size(const struct audit *audit, const struct input *input)
{
	const size_t size = audit_batch_bytes(audit);

	return input->remote ? MAX(size, REMOTE_CHUNK) : size;
}

static enum fill claim(void *state, size_t index)
{
	struct reading *reading = state;

	reading->cutter.chunk_size = chunk_size(reading->audit, reading->cutter.input);
	reading->lanes[index].chunk = claim_chunk(&reading->cutter);
	audit_read_on(reading->audit);
	return reading->lanes[index].chunk ? FILL_BATCH : FILL_NOTHING;
}

static void check(void *state, size_t index)
{
	struct reading *reading = state;
	struct lane *lane = &reading->lanes[index];
	struct car_chunk *chunk = lane->chunk;
	struct accel_block *blocks;
	const int outer = enter_stage(STAGE_DECODE);
	size_t count;

	cut_chunk(&reading->cutter, chunk);
	if (!chunk->dropped)
		decode_run(&lane->run, &chunk->run, !chunk->last || chunk->ends_file);
	leave_stage(outer);
	if (chunk->dropped)
		return;
	blocks = (struct accel_block *)lane->run.blocks.data;
	count = lane->run.blocks.length / sizeof(*blocks);
	for (size_t i = 0; i < count; i++)
		blocks[i].source = reading->source;
	/* This spares the serial step a link of up to a tick's hashes. */
	if (count && chunk->parent.known && chunk->parent.slot == blocks->parent_slot &&
	    blocks->slot)
		blocks->parent_hash = chunk->parent.hash;
	audit_apart(reading->audit, &lane->auditor, blocks, count, chunk->run.length);
}

static void report_problems(struct reading *reading, const struct bytes *list)
{
	struct car_problem *problems = (struct car_problem *)list->data;

	for (size_t i = 0; i < list->length / sizeof(*problems); i++) {
		struct accel_finding *finding = &problems[i].finding;

		finding->source = reading->source;
		if (problems[i].kind)
			audit_report(reading->audit, problems[i].kind, finding);
		else
			audit_error(reading->audit, reading->cutter.input->path,
				    "byte %" PRIu64 ": %s", finding->place, finding->text);
	}
}

static void report_run(struct reading *reading, struct lane *lane)
{
	const struct car_chunk *chunk = lane->chunk;
	const uint64_t end = chunk->run.offset + chunk->run.length;
	struct car_root *root = &reading->root;
	struct audit *audit = reading->audit;

	follow_root(root, &lane->run);
	if (chunk->ends_file)
		close_root(root, &lane->run.problems, end);
	report_problems(reading, &lane->run.problems);
	audit_join(audit, lane->auditor);
	audit_count(audit, CAR_NODES, lane->run.node_count);
	for (size_t at = 0; at < root->proved.length; at += ACCEL_HASH_SIZE)
		audit_root(audit, reading->source, spell_cid(root->proved.data + at).text);
	root->proved.length = 0;
	audit_reached(audit, reading->source, MAX(lane->run.end, reading->cutter.begin));
	if (*chunk->error)
		audit_stopped(audit, reading->cutter.input->path, chunk->error);
}

static void report(void *state, size_t index)
{
	struct reading *reading = state;
	struct lane *lane = &reading->lanes[index];

	audit_lock(reading->audit);
	if (!lane->chunk->dropped)
		report_run(reading, lane);
	audit_unlock(reading->audit);
	release_chunk(&reading->cutter, lane->chunk);
}

void audit_car(struct audit *audit, struct input *input)
{
	static const struct pipeline stages = { claim, check, report };
	struct reading reading = { .audit = audit, .source = audit_source(audit, input->path) };
	unsigned int lanes = MAX(audit_threads(audit), input->remote ? REMOTE_LANES : 0);
	const struct byte_range range = audit_take_bytes(audit, input);

	if (*input->error)
		return;
	audit_reached(audit, reading.source, range.begin);
	reading.root.partial = range.begin > 0;
	reading.lanes = xcalloc(lanes, sizeof(*reading.lanes));
	for (size_t i = 0; i < lanes; i++)
		reading.lanes[i].run.ctx = audit_context(audit);
	start_cutter(&reading.cutter, input, range.begin, range.end, chunk_size(audit, input));
	run_pipeline(&stages, lanes, &reading);
	/* A chunk has taken over the error of a stream, and reported it in its turn. */
	if (reading.cutter.claimed)
		*input->error = '\0';
	stop_cutter(&reading.cutter);
	for (size_t i = 0; i < lanes; i++) {
		accel_auditor_destroy(reading.lanes[i].auditor);
		free_run(&reading.lanes[i].run);
	}
	free(reading.lanes);
	free_root(&reading.root);
}
