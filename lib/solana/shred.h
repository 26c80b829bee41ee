/* SPDX-License-Identifier: MIT */
/* Where things are in a shred. */
#ifndef LIB_SOLANA_SHRED_H
#define LIB_SOLANA_SHRED_H

#include <accel/shred.h>

#include "lib/jobs/merkle/tree.h"

#define SHRED_VARIANT_AT 64
#define SHRED_INDEX_AT 73
#define SHRED_POSITION_AT 87
#define SHRED_CODE_HEADER 89

/* accel_shred_parse() without the size tag, and with the status as its result. */
enum accel_shred_status shred_parse(const u8 *bytes, size_t length, struct accel_shred *shred);

/* The bytes of a shred that Reed-Solomon covers; the same for data and code in one set. */
size_t shred_shard_size(const struct accel_shred *shred);

static inline bool shred_is_merkle(const struct accel_shred *shred)
{
	return shred->layout >= ACCEL_SHRED_MERKLE;
}

/* Where its shard starts. Before Merkle trees, a data shred's signature is part of it. */
static inline size_t shred_shard_at(const struct accel_shred *shred, bool is_code)
{
	return is_code ? SHRED_CODE_HEADER : shred_is_merkle(shred) ? ACCEL_SIGNATURE_SIZE : 0;
}

/* Its number among the data and then the code shreds of its set. */
static inline u32 shred_place(const struct accel_shred *shred)
{
	return shred->is_code ? shred->data_count + shred->position :
				shred->index - shred->set_index;
}

#endif
