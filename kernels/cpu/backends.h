/* SPDX-License-Identifier: MIT */
/* The kernels as compiled for each kind of CPU. The caller checks that this CPU can run them. */
#ifndef KERNELS_CPU_BACKENDS_H
#define KERNELS_CPU_BACKENDS_H

#include "kernels/combined/check.h"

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

#define SAMPLE_SCRATCH (16 * SAMPLE_CHUNK)

struct hash_backend {
	struct chain_kernel chains[4]; /* those unused have width 0 */
	struct message_kernel narrow, wide; /* may be the same */
	/* One-lane back ends only. */
	void (*mix_in)(u32 hash[8], const u8 *signatures, u32 count);
	void (*block)(u32 state[8], u32 block[16]);
	/* All but hash_sha_instructions. @scratch has SAMPLE_SCRATCH bytes, aligned for a vector.
	 */
	void (*sample)(const struct sample_batch *batch, void *scratch);
};

/* Working memory for the calls that take a @scratch, aligned to 128 bytes: too much for a stack. */
#define VERIFY_SCRATCH_BYTES (32 << 10)

/* How far a combined check has got. It starts as zeros. */
struct combined_progress {
	u32 stage, item;
	struct msm pass;
};

enum combined_state {
	COMBINED_RUNNING,
	COMBINED_PASSED,
	COMBINED_FAILED,
};

struct combined_backend {
	/* Does the next step of a planned check, which takes well under a millisecond. */
	enum combined_state (*step)(const struct combined_check *check,
				    struct combined_progress *progress);
	/*
	 * After a failed check: decides the undecided signatures that @numbers lists. If they are
	 * @known, each one's record has the number of its key's comb.
	 */
	void (*verify_each)(const struct combined_check *check, const u32 *numbers, u32 count,
			    bool known, void *scratch);
	/* The last stage alone, for @sums that a GPU made. It follows no pointer in @check. */
	bool (*conclude)(const struct combined_check *check, const struct combined_sums *sums);
};

struct curve_backend {
	unsigned int lanes;
	const struct combined_backend *combined;
	void (*verify_new)(const struct verify_batch *batch, void *scratch);
	void (*verify_known)(const struct verify_batch *batch, void *scratch);
	void (*build_combs)(struct comb_entry *combs, const struct comb_request *requests,
			    u32 count);
	/* These three leave secrets on the stack, within SECRET_STACK_BYTES of their caller's. */
	void (*derive_keys)(struct signing_key *keys, u32 count, bool expand_seeds);
	void (*sign)(const struct sign_batch *batch);
	/* One at a time, with the lanes sharing the work: quicker for a few signatures. */
	void (*sign_lone)(const struct sign_batch *batch);
};

/* The portable back end hashes a lone signature for a vector one, in half the time of a lane. */
struct scalar_challenge {
	u64 s[4], k[4], flaws;
};

void compute_challenge(struct scalar_challenge *computed, const struct verify_batch *batch,
		       u32 item);

/* How a vector back end's sign_lone() hands the serial steps to the portable one. */
struct base_multiple {
	u64 xyz[3][4];
};

typedef void (*base_multiplier)(struct base_multiple *product, const u64 scalar[4],
				const struct comb_entry *comb);
void sign_with_multiplier(const struct sign_batch *batch, base_multiplier multiply);

#define SECRET_STACK_BYTES (32 << 10)

extern const struct combined_backend combined_portable, combined_avx2, combined_avx512,
	combined_avx512_emulated;
extern const struct curve_backend curve_portable, curve_avx2, curve_avx512, curve_avx512_emulated;
extern const struct hash_backend hash_portable, hash_avx2, hash_avx512, hash_avx512_emulated,
	hash_sha_instructions;

#endif
