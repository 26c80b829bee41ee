/* SPDX-License-Identifier: MIT */
/* Finds a table's header, and the columns to be checked. */
#ifndef TOOLS_ACCEL_FORMATS_CSV_HEADER_H
#define TOOLS_ACCEL_FORMATS_CSV_HEADER_H

#include "formats/csv_row.h"

#define NO_COLUMN SIZE_MAX

struct csv_layout {
	char delimiter;
	bool named; /* by --column, so the other columns are not wanted */
	bool vague; /* nothing says that the column is meant to hold transactions */
	size_t columns[3]; /* of a transaction, or of a triple */
};

/* Consumes nothing. */
bool csv_has_header(struct input *input);

/* Consumes the header and what is above it. If no column can be chosen, the input fails. */
void csv_read_header(struct cutter *cutter, struct batch *batch, struct csv_layout *layout);

#endif
