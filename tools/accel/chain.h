/* SPDX-License-Identifier: MIT */
/* The inputs of `accel poh` as one run of entries, whatever the format of each. */
#ifndef TOOLS_ACCEL_CHAIN_H
#define TOOLS_ACCEL_CHAIN_H

#include <accel/poh.h>

#include "bytes.h"
#include "formats/ledger.h"
#include "input/walk.h"

struct entry_place {
	uint64_t place;
	bool is_slot;
};

/* Consecutive entries of one file, and what ended them. */
struct entry_run {
	char *path;
	uint64_t first_number; /* in that file, from 1 */
	size_t count;
	struct bytes entries, places; /* of struct accel_entry and struct entry_place */
	struct bytes signatures;
	uint64_t bytes_read;

	enum {
		RUN_GOES_ON,
		RUN_GAP, /* the next entry does not follow the last */
		RUN_FAILURE,
		RUN_ERROR,
		RUN_FILE_ERROR, /* has no @end_place */
	} end;
	char text[ERROR_SIZE];
	struct entry_place end_place;
};

/* Set the first two members, and zero the rest. */
struct chain {
	struct walk *walk;
	const struct format *wanted; /* or NULL */

	struct ledgers ledgers;
	struct input *input; /* NULL between files */
	const struct format *format;
	bool draining, ended;
	uint64_t entries; /* of the open file */
	uint64_t offset;
	struct bytes signatures; /* of the entry that is still to come */
};

/* Returns false at the end, which is also after a file that could not be read to its own. */
bool read_entry_run(struct chain *chain, struct entry_run *run);

void free_entry_run(struct entry_run *run);

#endif
