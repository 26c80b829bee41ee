// SPDX-License-Identifier: MIT
#include "formats/source.h"

#include "formats/lines.h"
#include "formats/rpc.h"

/* Several thousand transactions: enough to be worth a GPU's while. */
#define BATCH_TEXT (2 << 20)
#define BATCH_RECORDS 16384

/* Only an outsize record makes a batch outgrow this. */
#define BATCH_CAPACITY (BATCH_TEXT + (512 << 10))

/* How long records wait for more from a slow pipe. */
#define PATIENCE_SECONDS 0.1

static bool looks_like_lines(struct input *input)
{
	return input_byte(input) < 0xfe && !looks_binary(input);
}

const struct format entries_format = { .name = "entries", .recognise = looks_like_entries };
const struct format json_format = { .name = "json", .recognise = looks_like_json };
const struct format lines_format = { .name = "lines", .recognise = looks_like_lines };

static bool open_file(struct source *source)
{
	source->input = walk_next(source->walk);
	if (!source->input)
		return false;
	source->format = choose_format(source->input, source->wanted) ?: &lines_format;
	source->json = (struct json_cutter){ .list = NO_LIST };
	entry_reader_open(&source->entries);
	return true;
}

static void close_file(struct source *source)
{
	entry_reader_close(&source->entries);
	bytes_free(&source->json.reply);
	source->format = NULL;
}

static bool cut_entry(struct entry_reader *reader, struct input *input, struct batch *batch)
{
	uint64_t offset = input_offset(input);
	size_t start = batch->text.length;

	if (!read_entry_step(reader, input))
		return false;
	if (reader->step.tx) {
		bytes_append(&batch->text, reader->bytes, reader->length);
		add_record(batch, RAW_WIRE, start, offset);
	}
	batch->may_be_empty |= reader->step.entry != NULL;
	return true;
}

static bool cut_next(struct source *source, struct batch *batch)
{
	if (source->format == &lines_format)
		return cut_line(source->input, batch);
	if (source->format == &json_format)
		return cut_json(&source->json, source->input, batch);
	if (source->format != &entries_format)
		input_fail(source->input, "is for 'accel audit'");
	return cut_entry(&source->entries, source->input, batch);
}

static bool is_large(const struct batch *batch)
{
	return batch->text.capacity > BATCH_CAPACITY;
}

/* A GPU can read the module's memory in place. A memfd is only slower than the heap to fill. */
static void start_text(struct batch *batch, struct accel_ctx *ctx)
{
	if (!batch->buf && accel_buf_alloc(ctx, BATCH_CAPACITY, NULL, &batch->buf))
		return;
	if (accel_buf_from_module(batch->buf)) {
		batch->text = (struct bytes){ accel_buf_data(batch->buf), 0, BATCH_CAPACITY, true };
	} else {
		accel_buf_free(batch->buf);
		batch->buf = NULL;
	}
}

enum fill fill_batch(struct source *source, struct batch *batch)
{
	struct input *input;
	double deadline = now_seconds() + PATIENCE_SECONDS;

	if (!source->format && !open_file(source))
		return FILL_NOTHING;
	input = source->input;
	if (!batch->text.data && source->ctx)
		start_text(batch, source->ctx);
	bytes_reserve(&batch->text, BATCH_CAPACITY);
	do
		batch->ends_file = !cut_next(source, batch);
	while (!batch->ends_file && batch->text.length < BATCH_TEXT &&
	       batch_count(batch) < BATCH_RECORDS &&
	       !(batch_count(batch) && input_stalls(input, deadline)));
	free(batch->path);
	batch->path = must(strdup(input->path));
	batch->binary = source->format == &entries_format;
	batch->bytes_read = walk_offset(source->walk) - source->offset;
	source->offset += batch->bytes_read;
	memcpy(batch->error, input->error, sizeof(batch->error));
	if (batch->ends_file)
		close_file(source);
	return is_large(batch) ? FILL_LARGE_BATCH : FILL_BATCH;
}

void decode_batch(struct batch *batch)
{
	for (size_t i = 0; i < batch_count(batch); i++) {
		struct record *record = &batch_records(batch)[i];

		record->text = (char *)batch->text.data + record->start;
		if (record->state == RAW_LINE)
			decode_line(batch, record);
		else if (record->state == RAW_WIRE)
			take_wire(batch, record, (const uint8_t *)record->text, record->length);
		else if (record->state != RECORD_MALFORMED)
			decode_json(batch, record);
	}
}

void describe_batch(struct batch *batch, struct accel_verify_job *job)
{
	const struct accel_sig *sigs = (const struct accel_sig *)batch->sigs.data;
	const uint8_t *text = batch->text.data;
	struct accel_sig_offsets *offsets;

	job->count = batch->sigs.length / sizeof(*sigs);
	if (!batch->text.borrowed) {
		job->sigs = sigs;
		return;
	}
	offsets = bytes_reserve(&batch->offsets, job->count * sizeof(*offsets));
	for (size_t i = 0; i < job->count; i++)
		offsets[i] = (struct accel_sig_offsets){
			.key = sigs[i].key - text,
			.signature = sigs[i].signature - text,
			.message = sigs[i].message - text,
			.message_length = sigs[i].message_length,
		};
	job->buf = batch->buf;
	job->offsets = offsets;
}

void clear_batch(struct batch *batch)
{
	for (size_t i = 0; i < batch_count(batch); i++)
		if (batch_records(batch)[i].state == RECORD_ERROR)
			free((char *)batch_records(batch)[i].reason);
	if (is_large(batch))
		bytes_free(&batch->text);
	batch->text.length = batch->records.length = batch->sigs.length = 0;
	batch->may_be_empty = false;
}

void free_batch(struct batch *batch)
{
	bytes_free(&batch->text);
	bytes_free(&batch->records);
	bytes_free(&batch->sigs);
	bytes_free(&batch->offsets);
	free(batch->path);
	accel_buf_free(batch->buf);
}
