/* SPDX-License-Identifier: MIT */
/*
 * Symbolic execution of one thread block. It finds divergence, races and deadlocks, together with
 * the threads that show them.
 *
 * Only a slice of the kernel is run: what leads to a branch, an address or a synchronisation.
 * Thread ids and shared addresses are numbers. Parameters and loaded values are symbols, so
 * "base + 4 * tid + n" compares exactly between threads. A comparison on a symbol is assumed true
 * or false, which constrains the symbol, and each run makes different assumptions. Races are found
 * by happens-before order, so they do not depend on how a run schedules its threads.
 */
#ifndef LIB_PTX_EXECUTION_H
#define LIB_PTX_EXECUTION_H

#include "clocks.h"
#include "slice.h"

#define BARRIER_IDS 16
#define ALL_LANES UINT32_MAX
#define ALL_VARIABLES UINT64_MAX

/* A generic address into shared memory is this plus the shared address. */
#define SHARED_WINDOW (1ULL << 46)

/* An inferred block of several dimensions surely has the threads below (4, 2, 2). */
#define SURE_COLUMNS 4
#define SURE_ROWS 2

/*
 * Run 0 assumes a large input. These come next, if the kernel gives cause, and then others that
 * choose at random.
 */
enum purposeful_run {
	LOW_RUN = 1, /* each parameter with a stated range is at its low end */
	RAGGED_RUN, /* each condition that can split the threads does, as in a partial tile */
	HIGH_RUN,
};

/* Work is counted in simple instructions. These are the costs of the other kinds of step. */
#define MAP_WORK 3
#define SYMBOLIC_WORK 4

struct block_counts {
	uint32_t visits;
	uint32_t iterations; /* for a loop's header, since the loop was entered */
};

struct frame {
	struct slice *slice;
	struct frame *caller;
	struct step *step; /* the one that it runs or waits at */
	bool is_active;
	enum level level; /* the thread's */
	struct term *registers;
	struct block_counts *counts; /* see counts_of() */
};

enum thread_state {
	RUNNING,
	AT_BARRIER, /* of the whole block */
	AT_COUNTED_BARRIER, /* for the rest of its warp */
	IN_COUNTED_BARRIER, /* its warp has arrived, and waits for other warps */
	AT_WARP_OP,
	AT_MBARRIER,
	EXITED,
};

/* The code between a branch and its post-dominator. */
struct control_region {
	const struct frame *frame; /* NULL if the thread is in none */
	uint32_t end;
};

/* A thread's asynchronous operations of one kind, as indices for async_op_at(). 0 is none. */
struct async_queue {
	uint32_t first_unwaited, first_unsignalled, last;
	uint32_t commits;
	uint32_t *signals; /* for each mbarrier, the latest phase that some of them complete; or
			      NULL */
};

struct thread {
	uint32_t index;
	enum thread_state state;
	struct frame *frame;
	enum level level;
	bool checks_global;
	uint32_t last_store_time;

	const struct insn *last_warp_op;
	uint32_t mask; /* of that */
	struct mbarrier *mbarrier; /* while it waits for one */
	uint32_t awaited; /* the parity of that one's phase, or the id of a counted barrier */
	struct thread_clock clock;
	struct async_queue queues[QUEUE_COUNT];

	struct control_region by_data; /* entered by an assumption about the thread's own data */
	struct control_region by_input; /* entered by any assumption */
	bool is_imprecise; /* it may have passed barriers or warp operations unseen */
	bool is_excused[2]; /* its exit was found harmless: for warp operations, for barriers */
};

/* A finding that is dropped if the exploration starts again. */
struct candidate {
	struct site site;
	enum accel_ptx_severity severity;
	enum accel_ptx_class bug_class;
	char message[MESSAGE_SIZE];
	struct site other; /* of a race: the earlier access, if that is another instruction */
	/* Surplus threads often load what others store, and drop it. Set until the reader stores
	 * anything. */
	struct epoch unused_read;
	bool needs_sane_probe; /* it is withdrawn if the probe that found it has stores that collide
				*/
	bool is_withdrawn;
};

struct shared_variable {
	const struct symbol *symbol;
	uint32_t address, size;
	bool is_dynamic;
	uint64_t written_in; /* the stamp of the latest run that stored to it */
	uint32_t first_written_phase; /* in any run: 1 + the fewest barriers before a store, or 0 */
};

/* The shared memory that a tensor copy reads or writes. */
struct tile {
	uint32_t address;
	uint32_t size; /* 0 until it is measured */
	bool is_source;
};

/* The runs of one kernel, or of one device function that no kernel calls. */
struct explorer {
	struct check *check;
	struct slice *slices; /* for each function of the module */
	uint64_t serial; /* source of stamps */

	struct slice *root;
	uint64_t stamp; /* changes when the exploration starts again */
	uint32_t shape[3], thread_count;
	bool is_shape_given;
	uint32_t flat_axes; /* a bit for each along which the block is taken to have one thread */
	uint32_t evident_threads; /* how many a real launch surely has */
	VECTOR(struct shared_variable *) variables;
	struct map variables_by_index;
	uint32_t static_bytes;
	VECTOR(struct tile *) tiles;
	struct map tiles_by_address;
	uint32_t measured_tiles;
	bool has_larger_tiles; /* than the latest run took them to be */

	/* A run sets one of these to have the exploration start again. */
	uint32_t shrink_to; /* the block turned out to be at most this large */
	uint32_t new_flat_axes; /* or to have one thread along these */
	bool wants_values; /* two threads store to one place, which is harmless if the values agree
			    */
	bool tracks_values;

	uint32_t wanted_runs; /* a bit for each enum purposeful_run */

	/* Why a probe is worth a run; see explore.c. */
	bool has_symbolic_address, has_unwritten_read;
	bool has_broadcast; /* all threads read one element, which the input chooses */
	bool has_mirrored_address; /* a global one falls as the thread's id rises: a[n - 1 - tid] */
	uint32_t probe_value; /* for every parameter */
	uint32_t probed_from; /* during a probe, the thread count of the other runs */

	VECTOR(struct candidate *) candidates;
	struct map seen_candidates;
	bool has_race;
	uint32_t progress; /* how many steps have been analysed */
	bool has_finished_run;
	const char *gap; /* the first reason why synchronisation was not followed */
	uint32_t gap_line;
};

struct counted_barrier {
	uint32_t arrived;
	struct clock *clock;
};

struct run {
	struct explorer *explorer;
	struct check *check;
	struct arena *arena;
	uint32_t number;
	uint64_t stamp;
	struct thread *threads;
	struct timeline timeline;
	uint32_t barriers; /* of the whole block, passed so far */
	struct counted_barrier counted[BARRIER_IDS];
	struct map mbarriers;
	uint32_t mbarrier_count;
	uint32_t timeouts; /* in a row */
	VECTOR(struct async_op *) async_ops; /* in pages, as there can be millions */
	uint32_t async_op_count;
	uint32_t tensor_columns; /* allocated so far */
	struct map frames, identities, arguments, constraints, granules, skipped_regions;
	struct granule **shared_pages;
	index_vector worklist;

	/* Since the last barrier of the whole block. */
	VECTOR(struct step *) lost_accesses;
	uint64_t written_variables; /* see variable_bits() */

	bool has_assumptions;
	bool has_choices; /* another run could go differently */
	bool has_read_size;
	bool maps_addresses; /* so other blocks of a cluster may write or arrive here */
	uint64_t partly_recorded; /* the variables with writes that were not; see variable_bits() */
	uint32_t unknown_write_time; /* of the first write to an unknown shared address, or 0 */
	bool has_colliding_stores;
	const struct insn *first_unwritten_read; /* of a variable that is partly written */
	bool has_lost_async; /* the state of mbarriers and asynchronous operations is unknown */
	bool is_over;
};

#define for_each_lane(lane, mask)                                        \
	for (uint32_t left_##lane = (mask), lane;                        \
	     left_##lane && ((lane) = __builtin_ctz(left_##lane), true); \
	     left_##lane &= left_##lane - 1)

static inline struct step *current_step(const struct thread *thread)
{
	return thread->frame->step;
}

static inline const struct insn *current_insn(const struct thread *thread)
{
	return thread->frame->step->insn;
}

/* The blocks that no jump enters, which can be thousands, share counts that stay 0. */
static inline struct block_counts *counts_of(const struct frame *frame, uint32_t block)
{
	return &frame->counts[frame->slice->blocks[block].counts_index];
}

#define PAGE_OPS 256

static inline struct async_op *async_op_at(const struct run *run, uint32_t index)
{
	return &run->async_ops.at[index / PAGE_OPS][index % PAGE_OPS];
}

static inline bool is_linear(const struct explorer *explorer)
{
	return explorer->thread_count == explorer->shape[0];
}

/* Whether the block's shape, and with it each thread's index, can be relied on. */
static inline bool knows_shape(const struct explorer *explorer)
{
	return explorer->is_shape_given || is_linear(explorer);
}

static inline bool knows_warps(const struct explorer *explorer)
{
	return knows_shape(explorer) || explorer->shape[0] == WARP_SIZE;
}

static inline enum accel_ptx_severity error_if(bool is_proved)
{
	return is_proved ? ACCEL_PTX_ERROR : ACCEL_PTX_WARNING;
}

/* Whether what this run shows, of @thread if given, happens in every launch and on any input. */
static inline bool is_certain(const struct run *run, const struct thread *thread)
{
	/* Every block has a thread 0, and its path is the same unless it reads the block's size. */
	return !run->has_assumptions &&
	       (run->explorer->is_shape_given || (thread && !thread->index && !run->has_read_size));
}

static inline bool is_shared_pointer(struct term term)
{
	return term.flags & IS_TRACKED && llabs((int64_t)(term.known - SHARED_WINDOW) >> 32) <= 1;
}

static inline void make_uncertain(struct thread *thread, enum uncertainty uncertainty)
{
	thread->clock.uncertainty = MAX(thread->clock.uncertainty, uncertainty);
}

static inline void mark_analysed(struct run *run, const struct thread *thread)
{
	struct step *step = current_step(thread);

	run->explorer->progress += !(step->status & WAS_ANALYSED);
	step->status |= WAS_ANALYSED;
}

/* A set that holds the shared variable which @step accesses, and perhaps others. */
static inline uint64_t variable_bits(const struct step *step)
{
	const struct symbol *variable = step->variable;

	/* All dynamic arrays are one. */
	return variable ? 1ULL << (variable->size ? variable->index % 64 : 0) : ALL_VARIABLES;
}

/* Whether the variable that @step accesses may have been written in a way that left no record. */
static inline bool has_unrecorded_writes(const struct run *run, const struct step *step)
{
	return run->partly_recorded & variable_bits(step);
}

/* An atomic update changes memory, but does not initialise it. */
static inline void note_unknown_write(struct run *run, const struct step *step, bool initialises)
{
	run->written_variables |= variable_bits(step);
	run->partly_recorded |= initialises ? variable_bits(step) : 0;
	run->unknown_write_time = run->unknown_write_time ?: run->timeline.now;
}

/* registers.c */
struct term ptx_read_term(struct run *run, const struct thread *thread,
			  const struct operand *operand);
struct term ptx_operand_term(struct run *run, const struct thread *thread, unsigned int position);
void ptx_write_term(const struct thread *thread, const struct operand *operand, struct term term);
void ptx_write_results(const struct thread *thread, const struct step *step, struct term term);

/* terms.c */
void ptx_compute(struct run *run, const struct thread *thread);
struct term ptx_compute_symbolic(struct run *run, const struct thread *thread,
				 const struct term in[STEP_INPUTS]);

/* arithmetic.c */
struct term ptx_run_arithmetic(struct run *run, const struct thread *thread);

/* skip.c */
void ptx_forget_step(struct run *run, struct thread *thread, struct step *step,
		     enum uncertainty uncertainty);
void ptx_skip_region(struct run *run, struct thread *thread, uint32_t from, uint32_t to,
		     enum uncertainty uncertainty);

/* constraints.c */
struct term ptx_compare(struct run *run, const struct thread *thread, enum mode comparison,
			bool is_unsigned, struct term left, struct term right);
void ptx_constrain(struct run *run, struct term term, int64_t low, int64_t high);
struct term ptx_concretize(struct run *run, struct term term, int64_t preferred);
struct term ptx_divide(struct run *run, struct term term, uint64_t divisor);
void ptx_note_product(struct run *run, struct term term, uint64_t factor);
struct term ptx_sign_of(struct run *run, struct term term);

/* interpret.c */
void ptx_start_thread(struct run *run, struct thread *thread);
void ptx_run_thread(struct run *run, struct thread *thread);
void ptx_resume_thread(struct thread *thread);

/* calls.c */
struct frame *ptx_frame_of(struct run *run, const struct thread *thread, struct slice *slice);
void ptx_pass_arguments(struct run *run, struct thread *thread, struct frame *callee);
void ptx_pass_results(const struct thread *thread, const struct frame *callee);
struct term *ptx_argument(struct run *run, const struct thread *thread,
			  const struct symbol *variable, uint64_t offset, uint32_t size);

/* memory.c */
struct term ptx_shared_address(struct run *run, const struct symbol *variable);
struct term ptx_address_operand(struct run *run, const struct thread *thread,
				unsigned int position);
void ptx_access_memory(struct run *run, struct thread *thread);
void ptx_access_matrix(struct run *run, struct thread *thread);

/* warp.c */
bool ptx_enter_warp_op(struct run *run, struct thread *thread);
bool ptx_release_warp_ops(struct run *run, struct thread *lanes, uint32_t count);
bool ptx_report_stuck_lanes(struct run *run, struct thread *lanes, uint32_t count);

/* The predicates that a group of threads brings to a vote or a barrier's reduction. */
struct tally {
	uint32_t yes, no, ballot;
	unsigned int flags;
	bool is_untracked;
};

void ptx_add_vote(struct tally *tally, const struct thread *thread, struct term vote);
struct term ptx_vote_result(const struct tally *tally, enum mode mode);

/* barriers.c */
bool ptx_arrive_counted(struct run *run, struct thread *lanes, uint32_t count);
bool ptx_release_block(struct run *run);

/* divergence.c */
void ptx_check_exited(struct run *run, const struct thread *waiter, struct thread *gone);
void ptx_report_apart(struct run *run, const struct thread *waiter, const struct thread *other);
void ptx_report_deadlock(struct run *run, const struct thread *waiter, const char *what);

/* async.c; false if the operation cannot be followed */
bool ptx_execute_async(struct run *run, struct thread *thread);
uint32_t ptx_enqueue(struct run *run, struct thread *thread);
void ptx_signal_ops(struct run *run, struct thread *thread, struct epoch completion,
		    struct clock *clock);
bool ptx_has_async_state(const struct run *run, const struct thread *thread);

/* tensor_memory.c */
void ptx_access_tensor_memory(struct run *run, struct thread *thread);
void ptx_access_tensor_operands(struct run *run, const struct thread *thread, uint32_t op);

/* tiles.c */
struct term ptx_tile_size(struct run *run, struct term address, bool is_source);
void ptx_measure_tiles(struct run *run);

/* mbarrier.c */
bool ptx_execute_mbarrier(struct run *run, struct thread *thread);
bool ptx_complete_copy(struct run *run, struct thread *thread, struct term address,
		       struct term bytes, struct epoch *completion);
bool ptx_poll_mbarrier(struct run *run, struct thread *thread);
bool ptx_unblock_mbarriers(struct run *run);
void ptx_report_stuck_mbarrier(struct run *run, const struct thread *thread);

/* scheduler.c; returns whether another run could go differently */
bool ptx_run_block(struct explorer *explorer, uint32_t number);

/* launch.c */
void ptx_choose_shape(struct explorer *explorer);
void ptx_set_shape(struct explorer *explorer, uint32_t x, uint32_t y, uint32_t z);
void ptx_shrink_block(struct run *run, uint32_t threads);
bool ptx_flatten_block(struct run *run, uint32_t thread, uint32_t other);
uint32_t ptx_coordinate(const struct explorer *explorer, uint32_t thread, unsigned int axis);
bool ptx_surely_exists(const struct explorer *explorer, uint32_t thread);
struct term ptx_parameter(struct run *run, const struct symbol *param, uint64_t offset,
			  struct term symbol);

struct thread_name {
	char text[40];
};

struct thread_name ptx_name_thread(const struct explorer *explorer, uint32_t thread);

#define NAME_OF(run, thread) (ptx_name_thread((run)->explorer, (thread)->index).text)

/* explore.c */
bool ptx_has_candidate(const struct run *run, const struct insn *insn,
		       enum accel_ptx_class bug_class, enum accel_ptx_severity severity);
/* Returns NULL if it is not kept. */
struct candidate *ptx_add_candidate(struct run *run, const struct thread *thread,
				    enum accel_ptx_severity severity,
				    enum accel_ptx_class bug_class, const char *format, ...)
	PRINTF(5);

/* coverage.c */
void ptx_note_gap(struct run *run, const struct insn *insn, const char *reason);
void ptx_note_lost_access(struct run *run, struct step *step);
void ptx_settle_lost_accesses(struct run *run);
bool ptx_needs_more_runs(struct explorer *explorer, bool has_stalled);
bool ptx_has_analysed_all(struct explorer *explorer);
void ptx_report_coverage(struct explorer *explorer);

#endif
