/* SPDX-License-Identifier: MIT */
/* The ledger readers of one run, each opened on first use. All zeros is a run with none. */
#ifndef TOOLS_ACCEL_FORMATS_LEDGER_H
#define TOOLS_ACCEL_FORMATS_LEDGER_H

#include "formats/format.h"

struct ledgers {
	struct {
		const struct format *format;
		void *state;
	} open[FORMAT_COUNT];
	size_t count;
};

/* As the next() of @format's ledger reader. */
bool ledger_next(struct ledgers *ledgers, const struct format *format, struct input *input,
		 struct ledger_item *item);

/*
 * After the last input: gives what the readers held back, and closes them. Returns the name of the
 * format that @item comes from, or NULL at the end.
 */
const char *ledger_drain(struct ledgers *ledgers, struct ledger_item *item);

/* Closes the readers without draining them. */
void ledger_close(struct ledgers *ledgers);

#endif
