/* SPDX-License-Identifier: MIT */
/*
 * What `accel verify` reads. One thread at a time cuts a file into records, which is cheap; any
 * number then decode them, each record over its own text, into signatures.
 */
#ifndef TOOLS_ACCEL_FORMATS_RECORD_H
#define TOOLS_ACCEL_FORMATS_RECORD_H

#include <accel/accel.h>

#include "bytes.h"
#include "formats/encoding.h"
#include "input/input.h"

enum record_state {
	/* Cut out, and still to be decoded. */
	RAW_LINE,
	RAW_WIRE,
	RAW_JSON, /* a reply, or an element of an array at the top */
	RAW_JSON_LISTED, /* one of a block's transactions */
	RAW_JSON_BLOCK, /* what is left of a reply without its list of transactions */
	RAW_JSON_UNUSED, /* only has to be JSON */

	RECORD_SIGNED, /* has signatures to check */
	RECORD_MALFORMED, /* is bad, for @reason */
	RECORD_NONE, /* turned out to be no record, as a blank line */
	RECORD_ERROR, /* stands where records should be, as an RPC error; @reason is to be freed */
};

struct record {
	enum record_state state;
	uint32_t start, length; /* in the batch's text, where a NUL follows */
	uint32_t signature_count;
	uint64_t place; /* the line, or in a binary file the byte */
	char *text; /* set for decoding */
	const char *reason;
	const uint8_t *id; /* the first signature, if known */
};

/* Consecutive records of one file. */
struct batch {
	struct bytes text;
	struct bytes records; /* of struct record */
	struct bytes sigs; /* of struct accel_sig, in the order of the records */
	struct accel_buf *buf; /* where the text starts out, if the kernel module gave one */
	struct bytes offsets; /* of struct accel_sig_offsets: @sigs, as places in @buf */
	char *path;
	bool binary;
	bool may_be_empty; /* there was a block or an entry, which need not hold a transaction */
	bool ends_file;
	char error[ERROR_SIZE]; /* why the file ended early, or empty */
	uint64_t bytes_read;
};

static inline struct record *batch_records(const struct batch *batch)
{
	return (struct record *)batch->records.data;
}

static inline size_t batch_count(const struct batch *batch)
{
	return batch->records.length / sizeof(struct record);
}

/* Makes a record of the text that was appended since the batch's text had length @start. */
struct record *add_record(struct batch *batch, enum record_state state, size_t start,
			  uint64_t place);

void reject_record(struct record *record, const char *reason);

/* Decodes @record as the transaction in @wire, which is no longer than the record's text. */
void take_wire(struct batch *batch, struct record *record, const uint8_t *wire, size_t length);

void take_encoded(struct batch *batch, struct record *record, enum encoding encoding,
		  const char *text, size_t length);

/* As take_encoded(), in whichever encoding @text is. A NUL follows it. */
void take_text(struct batch *batch, struct record *record, const char *text, size_t length);

#endif
