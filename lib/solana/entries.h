/* SPDX-License-Identifier: MIT */
#ifndef LIB_SOLANA_ENTRIES_H
#define LIB_SOLANA_ENTRIES_H

#include <accel/ledger.h>

/* Forgets where it was, so that the next bytes begin a batch. */
void entry_parser_restart(struct accel_entry_parser *parser);

/* Whether @bytes, which come after a count of zero, begin a marker. */
bool marker_follows(const uint8_t *bytes, size_t length);

#endif
