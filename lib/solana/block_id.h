/* SPDX-License-Identifier: MIT */
/* What a slot's shreds commit to, and what they say of their parent's. */
#ifndef LIB_SOLANA_BLOCK_ID_H
#define LIB_SOLANA_BLOCK_ID_H

#include "lib/solana/shred.h"

/* Sets @slot's @id and @parent_id. @chained_root is that of set 0. Returns 0 or -ENOMEM. */
int find_block_ids(const struct cpu *cpu, struct accel_shred_slot *slot, const u8 *chained_root);

#endif
