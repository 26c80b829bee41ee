/* SPDX-License-Identifier: MIT */
/* Cuts text into pieces of whole rows, which end in LF, CRLF or CR. */
#ifndef TOOLS_ACCEL_FORMATS_ROWS_H
#define TOOLS_ACCEL_FORMATS_ROWS_H

#include "formats/record.h"

struct row_cutter {
	/* If not 0, this is CSV, in which a quoted field may span lines. */
	char delimiter;
	bool quoted;
	bool after_cr; /* the last piece ended with what may be half of a CRLF */
};

/* As a record_reader's cut(). @piece has the decoder, which ends with a MARK_LINES. */
bool cut_rows(struct cutter *cutter, struct row_cutter *rows, struct batch *batch,
	      struct piece piece);

/* Returns the line that starts at @text without its end, and moves @text to the next. */
struct field next_line(const char **text, const char *end);

/* Whether @line starts with '#', after any blanks, and not as #N/A does. */
bool is_comment(struct field line);

#endif
