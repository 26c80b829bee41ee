/* SPDX-License-Identifier: MIT */
/* Files of bincode entry batches. */
#ifndef TOOLS_ACCEL_FORMATS_ENTRIES_H
#define TOOLS_ACCEL_FORMATS_ENTRIES_H

#include <accel/solana.h>

#include "input/input.h"

struct entry_reader {
	struct accel_entry_parser *parser;
	struct accel_entry_step step; /* what the last call read */
	const uint8_t *bytes; /* of that step, until the next call */
	size_t length;
	uint64_t entries; /* completed so far */
};

/* A batch starts with a 64-bit count, whose upper half is zero. No text does. */
bool looks_like_entries(struct input *input);

void entry_reader_open(struct entry_reader *reader);
void entry_reader_close(struct entry_reader *reader);

/* Returns false at the end. A file that is cut off or corrupt ends with @input->error set. */
bool read_entry_step(struct entry_reader *reader, struct input *input);

#endif
