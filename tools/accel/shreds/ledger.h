/* SPDX-License-Identifier: MIT */
/* The transactions and entries in shreds, for `verify` and `poh`. They know no leaders. */
#ifndef TOOLS_ACCEL_SHREDS_LEDGER_H
#define TOOLS_ACCEL_SHREDS_LEDGER_H

#include "formats/format.h"

extern const struct ledger_reader shred_ledger_reader;

#endif
