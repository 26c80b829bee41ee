/* SPDX-License-Identifier: MIT */
/* A function reduced to the instructions that symbolic execution needs, and decoded for speed. */
#ifndef LIB_PTX_SLICE_H
#define LIB_PTX_SLICE_H

#include <stdlib.h>

#include "flow.h"
#include "term.h"

enum summary_flag {
	HAS_BARRIER = 1 << 0,
	HAS_WARP_OP = 1 << 1,
	IS_PIPELINED = 1 << 2, /* has asynchronous operations, or barriers for part of the block */
	USES_SHARED = 1 << 3,
	STORES_GLOBAL = 1 << 4,
	HAS_EVENT = 1 << 5, /* anything that the caller must not skip */
	READS_THREAD_ID = 1 << 6,
	READS_LANE_ID = 1 << 7,
	READS_Y = 1 << 8,
	READS_Z = 1 << 9,
	FLATTENS_IDS = 1 << 10, /* computes a thread's rank, so any shape will do */
	HAS_PROXY_FENCE = 1 << 11,
};

#define COOPERATES (HAS_BARRIER | HAS_WARP_OP | IS_PIPELINED | USES_SHARED)

/* What a function, or one that it calls, does. Sizes are sets of powers of two. */
struct summary {
	uint32_t flags;
	uint32_t compared[3]; /* block sizes implied by constants, as in "%tid < 64" */
	uint32_t shared_words; /* of the shared variables that it names */
	uint32_t strides; /* bit c is set for "%ctaid * c + %tid" */
};

/* Nested slices. A thread runs the steps up to its own level. */
enum level {
	LEVEL_CONTROL, /* for branches, synchronisation and shared addresses */
	LEVEL_GLOBAL, /* for global addresses */
	LEVEL_VALUES, /* for the values that are stored */
	LEVEL_COUNT,
};

enum role {
	IS_SHARED_ACCESS = 1 << 0, /* or a generic one that may be */
	IS_SYNC = 1 << 1, /* a barrier, or a wait or arrival for asynchronous work */
	IS_WARP_OP = 1 << 2,
	HIDES_EVENTS = 1 << 3, /* a call to a function that has any of these */
	IS_GLOBAL_ACCESS = 1 << 4,
	MAY_SYNC = 1 << 5, /* may synchronise in a way that is not modelled */
};

/* An event is an instruction at which threads interact. */
#define IS_EVENT (IS_SHARED_ACCESS | IS_SYNC | IS_WARP_OP | HIDES_EVENTS)

/* What the runs so far have done at a step. */
enum status {
	WAS_REACHED = 1 << 0,
	WAS_ANALYSED = 1 << 1,
	WAS_GUARDED_OFF = 1 << 2,
	DEPENDS_ON_INPUT = 1 << 3, /* its guard or target does */
	READ_UNWRITTEN = 1 << 4,
	READ_WRITTEN = 1 << 5,
	WAS_GLOBAL = 1 << 6, /* a generic access turned out not to be shared */
	WAS_LOST = 1 << 7, /* a shared access was skipped, or had no known address */
	MET_A_WRITE = 1 << 8, /* and its variable was written between the same two barriers */
};

enum step_kind {
	STEP_ARITHMETIC, /* with its operands decoded */
	STEP_GENERAL,
	STEP_FALL_THROUGH, /* into the next block */
};

/*
 * A slot holds a term. An even one, halved, is an index into the thread's registers, and an odd one
 * into the slice's common terms: constants, and registers that are dead whenever threads switch.
 */
#define SLOT_UNTRACKED 1
#define SLOT_ZERO 3
#define SLOT_TRUE 5

#define STEP_INPUTS 3

/* For ldmatrix and stmatrix each lane names a row. Of a wmma tile only the start is known. */
static inline uint32_t matrix_rows(const struct opcode *opcode)
{
	return opcode->op == OP_MATRIX_ROWS ? 8 * opcode->vector : 1;
}

struct step {
	const struct insn *insn;
	uint32_t block;
	uint32_t guard, result, inputs[STEP_INPUTS]; /* slots */
	uint16_t status;
	uint8_t kind, level, role;
	uint8_t op;
	uint8_t result_bits;
	uint8_t lanes; /* how many of a warp need to run it */
	uint16_t more_to_skip; /* how many of the steps right after it are above LEVEL_CONTROL */
	uint8_t result_level; /* the lowest at which any of its results is needed */
	bool is_guard_negated;
	bool is_converged; /* a warp operation that the lanes cannot reach apart */
	/* For a comparison: the block whose branch it feeds, or 0, and the outcome that takes it.
	 */
	bool takes_branch;
	uint32_t branch_block;
	const struct symbol *variable; /* the shared variable or parameter that an access is into */
	struct term first_address; /* of an access, in the current run */
	uint32_t first_thread;
	bool is_listed_as_lost;
	uint64_t first_run;
};

struct block_info {
	uint32_t first_step, end_step;
	uint32_t counts_index; /* among the blocks that a jump can enter, from 1; or 0 */
	uint32_t after_loop; /* for a header: its first post-dominator outside the loop, once known
			      */
	/* For a loop's header. The first thread to find the loop too long ends it for all, in that
	 * run. */
	uint32_t max_iterations, run_limit, most_iterations;
	int64_t work_at_entry;
	bool has_tried_to_end; /* in this run, by an assumption */
	uint32_t priority; /* 0 if it leads to no event; above 1 the nearer it is to a new one */
	bool has_work; /* it does more than leave */
	bool is_pipeline; /* the header of a loop that advances the stages of a pipeline */
	uint32_t inner_pipeline; /* the header of such a loop directly inside this one, or 0 */
	bool was_entered; /* by a jump, in any run so far */
	uint64_t stamp; /* for walks */
};

struct slice {
	const struct function *function;
	struct summary summary;
	VECTOR(struct slice *) callers;

	VECTOR(struct step) steps;
	struct block_info *blocks;
	uint32_t *slots; /* for each register */
	uint8_t *levels; /* for each register; LEVEL_COUNT if it is in no slice */
	uint32_t frame_size[LEVEL_COUNT];
	VECTOR(struct term) common;
	uint32_t jump_targets;
	uint32_t global_steps; /* how many LEVEL_GLOBAL adds */

	uint64_t status_stamp, priority_stamp, coverage_stamp;
};

/* summary.c; returns a slice, not yet built, for each function of the module */
struct slice *ptx_summarize_functions(struct check *check);
bool ptx_is_entered(const struct slice *slices, const struct insn *call);
uint8_t ptx_role_of(const struct check *check, const struct function *function,
		    const struct insn *insn);

/* slice.c; builds @slice if need be, and clears its statuses unless they belong to @stamp */
void ptx_prepare_slice(struct check *check, struct slice *slices, struct slice *slice,
		       uint64_t stamp);

/* heuristics.c */
void ptx_analyse_branches(struct slice *slice);
void ptx_prioritize_blocks(struct check *check, struct slice *slice, uint32_t run);
bool ptx_only_leaves(const struct slice *slice, uint32_t block);

#endif
