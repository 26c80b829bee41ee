/* SPDX-License-Identifier: MIT */
/* The kernels as compiled for each kind of CPU. The caller checks that this CPU can run them. */
#ifndef KERNELS_CPU_BACKENDS_H
#define KERNELS_CPU_BACKENDS_H

#include "kernels/records.h"

#define MAX_CHAIN_WIDTH 32

/* Hashes each of @width chains @steps times. A hash is held as eight numbers. */
struct chain_kernel {
	unsigned int width;
	void (*advance)(u32 *const hashes[], u32 steps);
};

#define MAX_MESSAGE_WIDTH 16

/*
 * Compresses the next @count blocks of each of @width messages. Word i of message j's state is
 * @states[i][j].
 */
struct message_kernel {
	unsigned int width; /* a power of two */
	void (*absorb)(u32 states[8][MAX_MESSAGE_WIDTH], const u8 *const blocks[], u32 count);
};

struct hash_backend {
	struct chain_kernel chains[4]; /* those unused have width 0 */
	struct message_kernel narrow, wide; /* may be the same */
	/* One-lane back ends only. */
	void (*mix_in)(u32 hash[8], const u8 *signatures, u32 count);
	void (*block)(u32 state[8], u32 block[16]);
	/* All but SHA-NI. */
	void (*sample)(const struct sample_batch *batch);
};

struct curve_backend {
	unsigned int lanes;
	void (*verify_new)(const struct verify_batch *batch);
	void (*verify_known)(const struct verify_batch *batch);
	void (*build_combs)(struct comb_entry *combs, const struct comb_request *requests,
			    u32 count);
	/* These two leave secrets on the stack, within SECRET_STACK_BYTES of their caller's. */
	void (*derive_keys)(struct signing_key *keys, u32 count, bool expand_seeds);
	void (*sign)(const struct sign_batch *batch);
};

#define SECRET_STACK_BYTES (96 << 10)

extern const struct curve_backend curve_portable, curve_avx2, curve_avx512, curve_avx512_emulated;
extern const struct hash_backend hash_portable, hash_avx2, hash_avx512, hash_avx512_emulated,
	hash_sha_ni;

#endif
