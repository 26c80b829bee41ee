/* SPDX-License-Identifier: MIT */
/* Verifying on the CPU: what a context keeps for it, and what a chunk keeps while it is paused. */
#ifndef LIB_JOBS_VERIFY_CPU_H
#define LIB_JOBS_VERIFY_CPU_H

#include "kernels/cpu/backends.h"
#include "lib/jobs/verify/method.h"
#include "lib/jobs/verify/records.h"
#include "lib/jobs/verify/workspace.h"

/* In a round that has no workspace. */
#define SMALL_ROUND_ITEMS 256

struct cpu_verifier {
	struct key_cache *keys;
	struct comb_entry *combs; /* NULL if there was no room for them */
	size_t combs_size;

	bool may_combine;
	struct method_chooser chooser;
	struct workspaces workspaces;
};

enum round_phase {
	ROUND_LOAD,
	ROUND_CHECK,
	ROUND_COMBS, /* after a failed check: for the keys that were frequent in it */
	ROUND_RECHECK, /* from that check's terms */
	ROUND_NEW_KEYS,
	ROUND_KNOWN_KEYS,
	ROUND_OVER,
};

/*
 * A chunk is done in rounds, each of as many items as one combined check may have; mostly there is
 * one. Once loaded, @load.order has the new keys and then the known ones. A check covers the new
 * ones, or all.
 */
struct round {
	enum round_phase phase;
	struct verify_load load;
	struct key_usage usage;
	unsigned int epoch; /* of the key cache */
	u32 new_count, total; /* of @load.order */
	u32 next; /* the first of those that has no verdict yet */
	const struct curve_backend *curve;

	/* For a round that could have a check. */
	struct workspace *workspace;
	u8 *unused; /* the rest of it */
	struct method_decision decision;
	u64 started_at; /* as a chunk's @elapsed_ns */
	struct combined_check check;
	struct combined_progress progress;
	bool check_failed;
};

/* A chunk's scratch memory. */
struct verify_scratch {
	struct round round;
	u32 items_left; /* that no round has taken */
	struct verify_record records[SMALL_ROUND_ITEMS];
	struct verify_key keys[SMALL_ROUND_ITEMS];
	u64 key_hashes[SMALL_ROUND_ITEMS];
	u32 order[SMALL_ROUND_ITEMS];
	u8 outcomes[SMALL_ROUND_ITEMS];
	u8 kernel[VERIFY_SCRATCH_BYTES] ALIGNED(SCRATCH_ALIGN);
};

/* cpu_state.c */
void *verify_cpu_open(const struct accel_ctx_opts *opts);
void verify_cpu_close(void *state);
void verify_cpu_after_fork(void *state);
u32 verify_cpu_max_items(const void *state, u64 backlog, u32 workers);

/* cpu_check.c: gives the round a workspace and its arrays, if it could have a check. */
bool round_take_workspace(struct round *round, struct cpu_verifier *verifier, u32 items_left);
u64 round_cost_one_by_one(const struct round *round);
/* Once the round is loaded: sets up its check, if that is the better method. */
bool round_plan_check(struct round *round, struct cpu_verifier *verifier);
/* After a failed check: a signature that was planned with a new key has found a comb. */
void round_count_late_comb(struct round *round);

/* cpu.c */
void verify_on_cpu(struct cpu *cpu, void *state, struct chunk *chunk);

#endif
