/* SPDX-License-Identifier: MIT */
/* The fields of a table's rows, through libcsv. */
#ifndef TOOLS_ACCEL_FORMATS_CSV_ROW_H
#define TOOLS_ACCEL_FORMATS_CSV_ROW_H

#include <csv.h>

#include "formats/rows.h"

#define MAX_NAME 40 /* shorter than a key */

/* One row at a time. */
struct csv_row {
	struct csv_parser parser;
	struct bytes text, ends;
	bool whole;
};

void csv_row_open(struct csv_row *row, char delimiter);
void csv_row_close(struct csv_row *row);

/* Reads the row at @text, and moves @text past it. Returns how many lines it took. */
uint64_t csv_row_read(struct csv_row *row, const char **text, const char *end);

size_t csv_field_count(const struct csv_row *row);

/* Without its padding. Past the last column, it is empty. */
struct field csv_field(const struct csv_row *row, size_t column);

/* Whether @field is a well-formed transaction. It uses the batch's wire_room(). */
bool csv_is_transaction(struct batch *batch, struct field field);

/* Text with no field long enough to be a key or a transaction, and not just numbers. */
bool csv_has_only_names(struct field line);

/* A first field may well start with '#', so a line with data is a row. */
bool csv_is_remark(struct field line);

#endif
