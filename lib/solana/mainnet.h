/* SPDX-License-Identifier: MIT */
#ifndef LIB_SOLANA_MAINNET_H
#define LIB_SOLANA_MAINNET_H

#include <accel/ledger.h>

struct accel_slot_rules mainnet_rules(uint64_t slot);

#endif
