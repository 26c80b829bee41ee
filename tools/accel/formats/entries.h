/* SPDX-License-Identifier: MIT */
/* Files of bincode entry batches, as `accel audit` needs them. */
#ifndef TOOLS_ACCEL_FORMATS_ENTRIES_H
#define TOOLS_ACCEL_FORMATS_ENTRIES_H

#include <accel/ledger.h>

#include "formats/format.h"

/* As the ledger reader's next(), but it also stops at a @marker; @item then has only its place. */
bool read_entry_item(void *state, struct input *input, struct ledger_item *item,
		     const struct accel_marker **marker);

void audit_entries(struct audit *audit, struct input *input);
void drain_entries(struct audit *audit);

#endif
