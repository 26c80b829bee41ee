/* SPDX-License-Identifier: MIT */
/* The inputs of `accel verify` as one run of batches, whatever the format of each. */
#ifndef TOOLS_ACCEL_FORMATS_SOURCE_H
#define TOOLS_ACCEL_FORMATS_SOURCE_H

#include "formats/ledger.h"
#include "formats/record.h"
#include "input/walk.h"
#include "threads.h"

/* Set the first five members, and zero the rest. */
struct source {
	struct walk *walk;
	const struct format *wanted; /* or NULL */
	struct read_options options;
	struct accel_ctx *ctx; /* for buffers; may be NULL */
	unsigned int batches; /* how many are in use at once; 0 stands for 1 */

	const struct format *format; /* of the open file; NULL between files */
	struct cutter cutter;
	struct ledgers ledgers;
	const char *draining; /* the format whose held-back items are being given */
	bool stalled;
	size_t text_wanted; /* of the last batch */
	uint64_t offset; /* up to which earlier batches have read */
};

/* Cuts the next pieces into an empty @batch. Once it has returned FILL_NOTHING, @source is freed.
 */
enum fill fill_batch(struct source *source, struct batch *batch);

/* Turns the pieces into records. Any number of batches may be decoded at once. */
void decode_batch(struct batch *batch);

/* Reading @reading of a RECORD_TRANSACTION. */
struct accel_tx_bytes record_wire(const struct batch *batch, const struct record *record,
				  size_t reading);

/* Triple @index of a batch. */
struct accel_sig batch_triple(const struct batch *batch, size_t index);

/* Empties @batch for the next fill_batch(). */
void clear_batch(struct batch *batch);

void free_batch(struct batch *batch);

#endif
