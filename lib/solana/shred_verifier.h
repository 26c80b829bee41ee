/* SPDX-License-Identifier: MIT */
/* From packets to shreds with a verdict, for accel_verify_shreds() and for assembling a slot. */
#ifndef LIB_SOLANA_SHRED_VERIFIER_H
#define LIB_SOLANA_SHRED_VERIFIER_H

#include "lib/solana/shred.h"

struct checked_shred {
	struct accel_shred view;
	const u8 *bytes; /* the packet; or for a cut legacy shred, a copy with its zeros */
	/*
	 * A shred with no proof is hashed too, so that its root stands for its signed bytes. The
	 * hash covers the variant, and so cannot equal the root of a Merkle shred.
	 */
	const struct merkle_path *path;
	u32 signature; /* its place among those being verified */
	enum accel_shred_status status;
};

/* The working memory for some packets. All zeros is an empty one. */
struct shred_list {
	struct checked_shred *shreds;
	struct merkle_path *paths;
	struct accel_sig *sigs;
	u8 *verdicts;
	size_t room; /* in each of those */
	u8 (*padded)[ACCEL_SHRED_MAX_PACKET];
	size_t padded_room;
};

struct cached_signature;

struct accel_shred_verifier {
	struct accel_ctx *ctx;
	struct cached_signature *cache;
	u64 calls; /* of shreds_check() */
	struct shred_list list;
	struct merkle_cache nodes;
};

/* Fills @list with a shred and a status for each of the job's packets. It writes no output. */
int shreds_check(struct accel_shred_verifier *verifier, const struct accel_shreds_job *job,
		 struct shred_list *list);

void shred_list_free(struct shred_list *list);

#endif
