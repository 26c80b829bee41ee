/* SPDX-License-Identifier: MIT */
/* What the kernels read and write, in the same layout on every back end. */
#ifndef KERNELS_RECORDS_H
#define KERNELS_RECORDS_H

#include "kernels/base.h"

/*
 * Addresses are u64, since they may be a device's. On a GPU, what they point to is aligned to
 * DEVICE_ALIGN, and up to DEVICE_OVERREAD bytes past its end may be read.
 */
#define DEVICE_ALIGN 16
#define DEVICE_OVERREAD 32

struct ALIGNED(16) verify_key {
	u8 bytes[32];
};

/* Keys are in a table of their own, so that one which repeats can cross the bus just once. */
struct ALIGNED(16) verify_record {
	u8 r[32];
	u8 s[32];
	u64 message;
	u32 length;
	u16 key; /* an index into the batch's keys */
	u16 comb; /* for a known key, the number of its comb */
};

#define MAX_VERIFY_RECORDS UINT16_MAX

/* A signature's outcome is VERIFY_VALID or a set of flaws, so that zeroed memory is neither. */
enum verify_outcome {
	FLAW_SCALAR_TOO_LARGE = 1 << 0,
	FLAW_KEY_OFF_CURVE = 1 << 1,
	FLAW_KEY_SMALL_ORDER = 1 << 2,
	FLAW_R_SMALL_ORDER = 1 << 3,
	FLAW_MISMATCH = 1 << 4,
	VERIFY_UNDECIDED = 1 << 5, /* no flaw so far; a combined check has the equation */
	VERIFY_VALID = 1 << 7,
};

/* The same numbers as enum accel_policy. docs/correctness.md has the definitions. */
enum verify_policy {
	POLICY_STRICT,
	POLICY_ZIP215,
	POLICY_SIMD0376,
};

#define IS_COFACTORED(policy) ((policy) != POLICY_STRICT)

/* So many GPU threads, or lanes of a vector, can share one signature. */
#define TEAM_SIZE 4

/* Verifies records[order[i]] for each i below @count, into outcomes[order[i]]. */
struct verify_batch {
	const struct verify_record *records;
	const struct verify_key *keys;
	const u32 *order;
	u8 *outcomes;
	const struct comb_entry *base_comb;
	const struct comb_entry *key_combs;
	u32 count;
	u32 policy;
	u32 base_window; /* of @base_comb */
};

/*
 * A comb of a point P, with windows of w bits, lets P be multiplied without doubling. Entry 0 is
 * the identity, and entry row * 2^(w-1) + d is [d * 2^(w * row)]P, for d from 1 to 2^(w-1).
 */
struct ALIGNED(32) comb_entry {
	u64 y_plus_x[4];
	u64 y_minus_x[4];
	u64 xy_2d[4];
};

#define SCALAR_BITS 253
#define COMB_ROWS(window) ((SCALAR_BITS + (window)-1) / (window))
#define COMB_ENTRIES(window) (1 + (COMB_ROWS(window) << ((window)-1)))

#define CPU_BASE_WINDOW 11 /* the base point, for verifying: 2.2 MiB. A GPU builds a wider one. */
#define SECRET_WINDOW 5 /* the base point, for signing, which reads every entry */
#define CPU_KEY_WINDOW 5 /* 77 KiB a key */
#define CUDA_KEY_WINDOW 7 /* 222 KiB a key */

/* The comb numbered @comb is to be built for @key, which is on the curve. */
struct ALIGNED(16) comb_request {
	u8 key[32];
	u32 comb;
};

/* @hash is hashed @steps times; then the Merkle root of the signatures, if any, is mixed in. */
struct ALIGNED(16) poh_record {
	u8 hash[32];
	u32 steps;
	u32 signature_count;
	u64 signatures;
};

#define MERKLE_MAX_DEPTH 20

struct ALIGNED(16) signing_key {
	u8 scalar[32]; /* secret */
	u8 prefix[32]; /* secret */
	u8 public_key[32];
};

struct ALIGNED(16) sign_record {
	u64 message;
	u32 length;
	u32 key;
};

/* Record i is signed with keys[records[i].key], into the 64 bytes at signatures + 64 * i. */
struct sign_batch {
	const struct signing_key *keys;
	const struct sign_record *records;
	u8 *signatures;
	const struct comb_entry *secret_comb;
	u32 count;
};

/* Storage-proof sampling takes 32-byte units of ciphertext, a chunk at a time. */
#define SAMPLE_UNIT 32
#define SAMPLE_BLOCK 64
#define SAMPLE_CHUNK 4096

/* One chain and the SHA-256 of its samples, all as numbers. */
struct sample_record {
	u32 iv[16];
	u32 hash[8];
	u32 pending[8]; /* the first half of a block, if @has_pending */
	u32 has_pending;
};

struct sample_batch {
	struct sample_record *records;
	const u32 *input; /* whole blocks */
	const u32 *units; /* which to hash, counted from the stream's start; sorted by chunk */
	u32 count, blocks, unit_count;
	u32 first_chunk; /* the chunk of the stream at which @input starts */
};

#endif
