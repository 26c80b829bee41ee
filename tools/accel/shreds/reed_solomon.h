/* SPDX-License-Identifier: MIT */
/* Solana's erasure code, on ISA-L. */
#ifndef TOOLS_ACCEL_SHREDS_REED_SOLOMON_H
#define TOOLS_ACCEL_SHREDS_REED_SOLOMON_H

#include <accel/shred.h>

/* An accel_recover_fn, which ignores @arg. Holding just the first @needed shards encodes. */
int reed_solomon_fill(void *arg, uint8_t *const *shards, const bool *held, unsigned int count,
		      unsigned int needed, size_t shard_size);

#endif
