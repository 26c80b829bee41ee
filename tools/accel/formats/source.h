/* SPDX-License-Identifier: MIT */
/* The files of `accel verify` as one run of batches, whatever the form of each. */
#ifndef TOOLS_ACCEL_FORMATS_SOURCE_H
#define TOOLS_ACCEL_FORMATS_SOURCE_H

#include "formats/entries.h"
#include "formats/format.h"
#include "formats/json_cut.h"
#include "input/walk.h"
#include "threads.h"

/* Set the first three members, and zero the rest. */
struct source {
	struct accel_ctx *ctx; /* for buffers; may be NULL */
	struct walk *walk;
	const struct format *wanted;

	const struct format *format; /* of the open file; NULL between files */
	struct input *input;
	uint64_t offset; /* up to which earlier batches have read */
	struct json_cutter json;
	struct entry_reader entries;
};

/* Cuts the next records into an empty @batch. Each file gives at least one batch. */
enum fill fill_batch(struct source *source, struct batch *batch);

/* Brings every record out of its raw state. Any number of batches may be decoded at once. */
void decode_batch(struct batch *batch);

/* Makes a decoded @batch the input of @job. */
void describe_batch(struct batch *batch, struct accel_verify_job *job);

/* Empties @batch for the next fill_batch(). */
void clear_batch(struct batch *batch);

void free_batch(struct batch *batch);

#endif
