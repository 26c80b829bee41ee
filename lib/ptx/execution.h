/* SPDX-License-Identifier: MIT */
/*
 * Symbolic execution of one thread block, which find divergence and races together with the threads
 * that show them.
 *
 * Only the instructions that lead to a branch, a shared address or a member mask are run. Thread
 * ids are numbers; whatever comes from outside is a symbol, so "base + 4 * tid + n" compares
 * exactly between threads. A comparison that involves a symbol is assumed true or false,
 * which constrains the symbol. Each run makes different assumptions. What cannot be followed is
 * left out and counted, never assumed.
 */
#ifndef LIB_PTX_EXECUTION_H
#define LIB_PTX_EXECUTION_H

#include "flow.h"

/* The threads that an inferred shape of several dimensions surely has. */
#define SURE_COLUMNS 4
#define SURE_ROWS 2

enum term_flag {
	IS_TRACKED = 1 << 0, /* without this nothing is known, not even whether threads agree */
	PER_THREAD = 1 << 1, /* depends on the thread's id */
	IS_PRIVATE = 1 << 2, /* its symbol stands for data of this thread's own */
	IS_ASSUMED = 1 << 3, /* follows from an assumption about such data */
	FROM_BLOCK_SIZE = 1 << 4,
	POINTS_TO_SHARED = 1 << 5,
};

#define UNKNOWN_BITS 58

/* Work is counted in instructions run. A look-up in a table counts as this many. */
#define MAP_WORK 2

/*
 * A number plus a linear combination of symbols. Each symbol is a hash of what it stands for, so
 * combinations add and scale as integers do, and are equal only if they are the same.
 */
struct term {
	uint64_t known;
	uint64_t unknown : UNKNOWN_BITS;
	uint64_t flags : 64 - UNKNOWN_BITS;
};

#define UNTRACKED ((struct term){ 0 })

static inline struct term known_term(uint64_t number, unsigned int flags)
{
	return (struct term){ number, 0, flags | IS_TRACKED };
}

static inline struct term symbol_term(uint64_t hash, unsigned int flags)
{
	return (struct term){ 0, hash | 1, flags | IS_TRACKED };
}

static inline bool is_known(struct term term)
{
	return term.flags & IS_TRACKED && !term.unknown;
}

static inline uint64_t hash_term(uint64_t seed, struct term term)
{
	return ptx_hash(ptx_hash(seed, term.unknown), term.known);
}

/* What a function, or one that it calls, does. Sizes are sets of powers of two. */
struct summary {
	uint32_t flags;
	uint32_t compared[3]; /* block sizes that the constants compared with %tid imply */
	uint32_t shared_words; /* of the shared variables that it names */
	uint32_t strides; /* bit c is set for "%ctaid * c + %tid" */
};

enum summary_flag {
	HAS_COLLECTIVE = 1 << 0,
	USES_SHARED = 1 << 1,
	HAS_EVENT = 1 << 2,
	READS_Y = 1 << 3,
	READS_Z = 1 << 4,
	FLATTENS_IDS = 1 << 5, /* computes a thread's rank, so any shape will do */
	HAS_BYTE_ACCESS = 1 << 6,
};

enum role {
	IS_EVENT = 1 << 0, /* threads meet at it, or share memory through it */
	ORDERS = 1 << 1, /* may synchronise in a way that runs do not model */
	WAS_REACHED = 1 << 2,
	WAS_SKIPPED = 1 << 3, /* reached, but not checked */
};

/* The branch that a comparison feeds. */
struct branch_use {
	uint32_t block; /* 0 if none */
	bool takes_it; /* what the comparison must give for the branch to be taken */
};

/* What runs need of a function. */
struct slice {
	const struct function *function;
	struct summary summary;
	VECTOR(struct slice *) callers;
	uint32_t *slots; /* for each register, its place in a frame, or NONE */
	uint32_t slot_count;
	uint32_t *next; /* for each instruction, the first from there on that is run */
	uint8_t *roles; /* for each instruction */
	struct branch_use *branch_uses; /* for each instruction */
	uint8_t *priorities; /* for each block: leads to no event, to one, or to one not yet reached
			      */
	bool *has_event; /* for each loop's header */
	bool *has_work; /* for each block: it does more than leave */
	uint64_t *stamps; /* for each block, for walks */
	uint64_t last_run;
	const struct function *last_root;
};

struct frame {
	struct slice *slice;
	struct frame *caller;
	uint32_t at; /* the instruction that it runs or waits at */
	bool is_active;
	struct term *registers;
	uint32_t *visits; /* for each block */
	uint32_t *iterations; /* for each loop's header, since the loop was entered */
};

enum thread_state {
	RUNNING,
	AT_BARRIER,
	AT_WARP_OP,
	EXITED,
};

struct thread {
	uint32_t index;
	enum thread_state state;
	struct frame *frame;
	const struct insn *last_warp_op; /* its latest warp operation */
	uint32_t mask; /* of that */
	uint32_t clock[WARP_SIZE]; /* how limit each lane had come when this one last heard of it */
	/* While set, the thread is on a path that was chosen by an assumption about its own data.
	 */
	const struct frame *assumed_frame;
	uint32_t assumed_end;
	bool is_unordered; /* since the last barrier it may have synchronised unseen */
	bool is_imprecise; /* it may have passed collectives unseen */
	bool is_excused[2]; /* its exit was found harmless: for warp operations, for barriers */
};

struct candidate {
	struct site site;
	enum accel_ptx_severity severity;
	enum accel_ptx_class bug_class;
	char message[MESSAGE_SIZE];
};

/* The runs of one kernel, or of one device function that no kernel led to. */
struct explorer {
	struct check *check;
	struct slice *slices; /* for each function of the module */
	bool has_shared; /* the module does */
	uint64_t serial; /* source of stamps */

	struct slice *root;
	VECTOR(struct slice *) visited;
	uint32_t shape[3], thread_count;
	bool is_shape_given;
	uint32_t evident_threads; /* how many a real launch surely has */
	uint32_t shrink_to; /* if set, the block turned out to be at most this large */
	VECTOR(struct candidate) candidates; /* dropped if the block shrinks */
	struct map seen_candidates;
	bool has_race;
	int64_t allowance;
};

struct run {
	struct explorer *explorer;
	struct check *check;
	uint32_t number;
	uint64_t stamp;
	struct thread *threads;
	uint32_t barriers; /* passed so far */
	struct map frames, identities, arguments, constraints, variables, cells;
	index_vector pending;
	bool has_assumptions;
	bool has_choices; /* another run could go differently */
	bool has_read_size;
	bool has_unseen_writes; /* to shared memory */
	bool is_over;
};

static inline struct insn *current_insn(const struct frame *frame)
{
	return &frame->slice->function->insns.at[frame->at];
}

static inline uint32_t current_block(const struct frame *frame)
{
	return frame->slice->function->flow->block_of[frame->at];
}

static inline void mark_skipped(const struct frame *frame)
{
	frame->slice->roles[frame->at] |= WAS_SKIPPED;
}

/* In an inferred shape of several dimensions, nothing says which threads make up a warp. */
static inline bool knows_warps(const struct explorer *explorer)
{
	return explorer->is_shape_given || explorer->thread_count == explorer->shape[0];
}

static inline enum accel_ptx_severity error_if(bool is_proved)
{
	return is_proved ? ACCEL_PTX_ERROR : ACCEL_PTX_WARNING;
}

/* What this run shows happens in a real launch, whatever the input. */
static inline bool is_certain(const struct run *run, const struct thread *thread)
{
	/* Every block has a thread 0, which goes the same way in all that it does not measure. */
	return !run->has_assumptions &&
	       (run->explorer->is_shape_given || (thread && !thread->index && !run->has_read_size));
}

/* summary.c */
void ptx_summarize_functions(struct explorer *explorer);
bool ptx_is_entered(const struct explorer *explorer, const struct insn *call);
bool ptx_is_sync_point(const struct function *function, const struct insn *insn);

/* slice.c */
void ptx_prepare_slice(struct run *run, struct slice *slice);
bool ptx_only_leaves(const struct slice *slice, uint32_t block);

/* terms.c */
struct term ptx_read_term(struct run *run, const struct thread *thread,
			  const struct operand *operand);
void ptx_write_term(const struct thread *thread, const struct operand *operand, struct term term);
void ptx_write_results(const struct thread *thread, const struct insn *insn, struct term term);
void ptx_compute(struct run *run, const struct thread *thread);

/* constraints.c */
struct term ptx_compare(struct run *run, const struct thread *thread, enum mode comparison,
			bool is_unsigned, struct term left, struct term right);
struct term ptx_concretize(struct run *run, struct term term);
struct term ptx_shift_right(struct run *run, struct term term, unsigned int shift);

/* step.c */
void ptx_start_thread(struct run *run, struct thread *thread);
void ptx_run_thread(struct run *run, struct thread *thread);
void ptx_resume_thread(struct run *run, struct thread *thread);

/* calls.c */
struct frame *ptx_frame_of(struct run *run, const struct thread *thread, struct slice *slice);
void ptx_pass_arguments(struct run *run, struct thread *thread, struct frame *callee);
void ptx_pass_results(const struct thread *thread, const struct frame *callee);
struct term *ptx_argument(struct run *run, const struct thread *thread,
			  const struct symbol *variable, uint64_t offset, uint32_t size);

/* meet.c */
bool ptx_arrive(struct run *run, struct thread *thread);
bool ptx_release_warp(struct run *run, struct thread *lanes, uint32_t count);
void ptx_release_block(struct run *run);

/* races.c */
void ptx_access_memory(struct run *run, struct thread *thread);

/* explorer.c */
void ptx_add_candidate(struct run *run, const struct thread *thread,
		       enum accel_ptx_severity severity, enum accel_ptx_class bug_class,
		       const char *format, ...) PRINTF(5);
void ptx_shrink_block(struct run *run, uint32_t threads);
uint32_t ptx_coordinate(const struct explorer *explorer, uint32_t thread, unsigned int axis);

struct thread_name {
	char text[40];
};

struct thread_name ptx_name_thread(const struct explorer *explorer, uint32_t thread);

#endif
