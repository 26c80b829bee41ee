// SPDX-License-Identifier: MIT
/* Runs one thread until it waits for others or exits. */
#include "execution.h"

/*
 * A loop is also cut short once the block has spent this much work in it. Operations that are in
 * flight are lost by that, so a pipeline gets more.
 */
#define LOOP_WORK 400000
#define PIPELINE_WORK 30000000
#define MIN_ITERATIONS 3

#define MAX_INVARIANT_DEPTH 3

/* A run that takes more memory than this has used up its work. */
#define MAX_RUN_BYTES (256U << 20)

static const struct flow *flow_of(const struct frame *frame)
{
	return frame->slice->function->flow;
}

static uint32_t join_of(const struct flow *flow, uint32_t block)
{
	return flow->blocks[block].tree[BACKWARD].parent;
}

static void make_uncertain(struct thread *thread, enum uncertainty uncertainty)
{
	thread->clock.uncertainty = MAX(thread->clock.uncertainty, uncertainty);
}

/* Accounts for a step that the thread may or may not have run, and any number of times. */
static void forget_step(struct run *run, struct thread *thread, struct step *step,
			enum uncertainty uncertainty)
{
	const struct opcode *opcode = step->insn->opcode;

	ptx_write_results(thread, step, UNTRACKED);
	if (step->role & HIDES_EVENTS ||
	    (step->role & IS_SHARED_ACCESS && opcode->traits & WRITES_MEMORY))
		note_unknown_write(run, step, step->op != OP_ATOMIC || opcode->traits & EXCHANGES);
	/* A generic access that is skipped is more likely to be a global one. */
	if (step->role & IS_SHARED_ACCESS && (opcode->space || step->variable) &&
	    uncertainty == AFTER_UNKNOWN_SYNC)
		ptx_note_lost_access(run, step);
	if (step->role & (IS_SYNC | IS_WARP_OP | HIDES_EVENTS | MAY_SYNC))
		make_uncertain(thread, uncertainty);
	if (step->op == OP_EXIT || (step->role && step->op >= OP_CALL))
		thread->is_imprecise = true;
	if (!(step->role & IS_SYNC) || (uncertainty == AFTER_LONG_LOOP &&
					!(is_async(opcode) && ptx_has_async_state(run, thread))))
		return;
	run->has_lost_async |= is_async(opcode);
	ptx_note_gap(run, step->insn,
		     uncertainty == AFTER_LONG_LOOP ?
			     "a pipeline has too many iterations to follow" :
			     "it is not known which threads synchronise, or on what");
}

/* Whether each iteration of the loop at @header gives @insn the same result. */
/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_INVARIANT_DEPTH deep */
static bool is_invariant(struct run *run, const struct function *function, const struct insn *insn,
			 uint32_t header, unsigned int depth)
{
	if (!insn || depth == MAX_INVARIANT_DEPTH || !(insn->opcode->traits & IS_PURE) ||
	    insn->opcode->traits & READS_CARRY || guard_of(insn))
		return false;
	ptx_spend(run->check, insn->operand_count);
	for_each_operand(operand, insn)
		if (reads_register(operand) &&
		    ptx_in_loop(function->flow, function->flow->values.at[operand->before].block,
				header) &&
		    !is_invariant(run, function, definition_of(function, operand->before), header,
				  depth + 1))
			return false;
	return true;
}

/* Compilers leave some addresses to be computed in a loop, and use them after it. */
static bool survives_loop(struct run *run, const struct frame *frame, struct step *step,
			  uint32_t header)
{
	const struct flow *flow = flow_of(frame);

	if (step->tested_loop == header)
		return step->is_invariant;
	step->tested_loop = header;
	step->is_invariant = is_invariant(run, frame->slice->function, step->insn, header, 0);
	ptx_spend(run->check, flow->blocks[header].edges[BACKWARD].count);
	for_each_item(latch, flow->blocks[header].edges[BACKWARD])
		step->is_invariant &=
			!ptx_in_loop(flow, *latch, header) || dominates(flow, step->block, *latch);
	return step->is_invariant;
}

/* Forgets whatever could have happened on the way from the end of @from to @to. */
static void skip_region(struct run *run, struct thread *thread, uint32_t from, uint32_t to,
			enum uncertainty uncertainty)
{
	struct slice *slice = thread->frame->slice;
	const struct block *blocks = slice->function->flow->blocks;
	uint64_t stamp = ++run->explorer->serial;

	run->has_assumptions = true;
	run->worklist.count = 0;
	PUSH(run->arena, run->worklist, from);
	while (run->worklist.count) {
		const struct block *block = &blocks[run->worklist.at[--run->worklist.count]];

		ptx_spend(run->check, block->edges[FORWARD].count);
		for_each_item(next, block->edges[FORWARD]) {
			struct block_info *info = &slice->blocks[*next];

			if (*next == to || info->stamp == stamp)
				continue;
			info->stamp = stamp;
			ptx_spend(run->check, info->end_step - info->first_step);
			for (uint32_t i = info->first_step; i < info->end_step; i++)
				if (slice->steps.at[i].level <= thread->level &&
				    slice->steps.at[i].kind != STEP_FALL_THROUGH &&
				    !(uncertainty == AFTER_LONG_LOOP &&
				      survives_loop(run, thread->frame, &slice->steps.at[i], from)))
					forget_step(run, thread, &slice->steps.at[i], uncertainty);
			PUSH(run->arena, run->worklist, *next);
		}
	}
}

/* Counts an iteration. Returns where to go: @header, or past the loop if it has run long enough. */
static uint32_t enter_loop(struct run *run, struct thread *thread, uint32_t from, uint32_t header)
{
	struct frame *frame = thread->frame;
	const struct flow *flow = flow_of(frame);
	struct block_info *loop = &frame->slice->blocks[header];
	uint32_t after = header,
		 iterations = ptx_in_loop(flow, from, header) ? frame->iterations[header] + 1 : 0;

	frame->iterations[header] = iterations;
	if (!iterations)
		loop->work_at_entry = run->check->work_left;
	if (iterations > loop->most_iterations) {
		loop->most_iterations = iterations;
		if (iterations >= MIN_ITERATIONS &&
		    loop->work_at_entry - run->check->work_left >
			    (ptx_has_async_state(run, thread) ? PIPELINE_WORK : LOOP_WORK))
			loop->run_limit = iterations;
	}
	if (iterations < loop->run_limit)
		return header;
	while (after != NONE && ptx_in_loop(flow, after, header)) {
		ptx_spend(run->check, 1);
		after = join_of(flow, after);
	}
	skip_region(run, thread, header, after, AFTER_LONG_LOOP);
	return after;
}

static void enter_region(struct control_region *region, const struct frame *frame)
{
	if (!region->frame)
		*region = (struct control_region){ frame,
						   join_of(flow_of(frame), frame->step->block) };
}

static void leave_region(struct control_region *region, const struct frame *frame, uint32_t to)
{
	if (region->frame == frame && (to == region->end || to == exit_block(flow_of(frame))))
		region->frame = NULL;
}

static void go_to(struct run *run, struct thread *thread, uint32_t from, uint32_t to)
{
	struct frame *frame = thread->frame;
	const struct flow *flow = flow_of(frame);

	for (;;) {
		uint32_t next;

		leave_region(&thread->by_data, frame, to);
		leave_region(&thread->by_input, frame, to);
		if (to == NONE || (to == exit_block(flow) && !frame->caller)) {
			thread->is_imprecise |= to == NONE;
			thread->state = EXITED;
			return;
		}
		if (to == exit_block(flow)) {
			frame->is_active = false;
			thread->frame = frame->caller;
			ptx_pass_results(thread, frame);
			ptx_resume_thread(thread);
			return;
		}
		next = flow->blocks[to].loop == to ? enter_loop(run, thread, from, to) : to;
		if (next == to) {
			frame->visits[to]++;
			frame->slice->blocks[to].was_entered = true;
			frame->step = &frame->slice->steps.at[frame->slice->blocks[to].first_step];
			return;
		}
		from = to;
		to = next;
	}
}

static void enter_frame(struct run *run, struct thread *thread, struct frame *frame)
{
	frame->caller = thread->frame;
	frame->is_active = true;
	thread->frame = frame;
	go_to(run, thread, ENTRY_BLOCK, ENTRY_BLOCK + 1);
}

void ptx_start_thread(struct run *run, struct thread *thread)
{
	enter_frame(run, thread, ptx_frame_of(run, thread, run->explorer->root));
}

void ptx_resume_thread(struct thread *thread)
{
	thread->state = RUNNING;
	thread->frame->step++;
}

/* Nothing is known of the condition, so the thread goes to where all of its ways meet. */
static void skip_branch(struct run *run, struct thread *thread)
{
	struct frame *frame = thread->frame;
	uint32_t from = frame->step->block, to = join_of(flow_of(frame), from);
	const struct block *block = &flow_of(frame)->blocks[from];

	/* An early exit would make that the end of the kernel, so the thread is assumed to stay. */
	for (int edge = 0; edge < 2 && block->edges[FORWARD].count == 2 && block->loop == NONE;
	     edge++) {
		if (frame->caller || !ptx_only_leaves(frame->slice, block->edges[FORWARD].at[edge]))
			continue;
		thread->is_imprecise = run->has_assumptions = true;
		enter_region(&thread->by_data, frame);
		go_to(run, thread, from, block->edges[FORWARD].at[!edge]);
		return;
	}
	forget_step(run, thread, frame->step, AFTER_UNKNOWN_SYNC);
	skip_region(run, thread, from, to, AFTER_UNKNOWN_SYNC);
	go_to(run, thread, from, to);
}

/* Records that what the thread does next depends on @condition. */
static void depend_on(struct thread *thread, struct term condition)
{
	struct frame *frame = thread->frame;

	if (condition.flags & (IS_ASSUMED | IS_PRIVATE))
		enter_region(&thread->by_data, frame);
	if (condition.flags & (FROM_INPUT | IS_ASSUMED))
		enter_region(&thread->by_input, frame);
	/* A loop's counter looks constant, but the input may decide how far it gets. */
	if ((condition.flags & (FROM_INPUT | IS_ASSUMED | IS_TRACKED)) != IS_TRACKED ||
	    (!(condition.flags & (PER_THREAD | FROM_BLOCK_SIZE)) &&
	     flow_of(frame)->blocks[frame->step->block].loop != NONE))
		frame->step->status |= DEPENDS_ON_INPUT;
}

static void branch(struct run *run, struct thread *thread, const struct insn *insn)
{
	uint32_t from = current_step(thread)->block;
	const index_vector *edges = &flow_of(thread->frame)->blocks[from].edges[FORWARD];
	struct term edge = known_term(0, 0);

	if (insn->opcode->op == OP_SWITCH) {
		edge = ptx_concretize(run, ptx_read_term(run, thread, insn->operands),
				      run->number % edges->count);

		depend_on(thread, edge);
	}
	if (is_known(edge) && edge.known < edges->count)
		go_to(run, thread, from, edges->at[edge.known]);
	else
		skip_branch(run, thread);
}

static void skip_step(struct run *run, struct thread *thread)
{
	if (current_step(thread)->op == OP_CALL)
		ptx_pass_arguments(run, thread, NULL);
	forget_step(run, thread, current_step(thread), AFTER_UNKNOWN_SYNC);
	ptx_resume_thread(thread);
}

static void call(struct run *run, struct thread *thread, const struct insn *insn)
{
	struct slice *slices = run->explorer->slices;
	struct frame *frame = NULL;

	if (ptx_is_entered(slices, insn))
		frame = ptx_frame_of(run, thread, &slices[callee_of(insn)->index]);
	if (!frame || frame->is_active) {
		skip_step(run, thread);
		return;
	}
	ptx_pass_arguments(run, thread, frame);
	enter_frame(run, thread, frame);
}

/* For steps after which the thread simply goes on. Returns false if it cannot be followed. */
static bool execute_in_line(struct run *run, struct thread *thread, const struct step *step)
{
	switch (step->op) {
	case OP_LOAD ... OP_ATOMIC:
		ptx_access_memory(run, thread);
		return true;
	case OP_ASYNC_COPY ... OP_WAIT_GROUP:
		return ptx_execute_async(run, thread);
	case OP_OPAQUE_WRITE:
		run->has_partial_writes = true;
		return !step->role;
	case OP_UNKNOWN:
		ptx_note_gap(run, step->insn, "an instruction is not known");
		note_unknown_write(run, step, true);
		return false;
	default:
		ptx_compute(run, thread);
		return true;
	}
}

static bool execute_collective(struct run *run, struct thread *thread, const struct step *step)
{
	if (step->op == OP_MATRIX_ROWS || step->op == OP_MATRIX_TILE)
		ptx_access_matrix(run, thread);
	if (step->op == OP_TENSOR_ALLOC || step->op == OP_TENSOR_ACCESS)
		ptx_access_tensor_memory(run, thread);
	if (step->op == OP_BARRIER && barrier_count(step->insn)) {
		thread->state = AT_COUNTED_BARRIER;
		return knows_warps(run->explorer) &&
		       is_known(ptx_read_term(run, thread, barrier_id(step->insn))) &&
		       is_known(ptx_read_term(run, thread, barrier_count(step->insn)));
	}
	if (step->op == OP_BARRIER || step->op == OP_CLUSTER_WAIT) {
		/* Other blocks of the cluster may have written to this one. */
		run->has_partial_writes |= step->op == OP_CLUSTER_WAIT;
		thread->state = AT_BARRIER;
		return true;
	}
	if (step->role && !step->is_converged)
		return ptx_enter_warp_op(run, thread);
	ptx_write_results(thread, step, UNTRACKED);
	ptx_resume_thread(thread);
	return true;
}

static void execute(struct run *run, struct thread *thread, struct step *step)
{
	bool is_followed = true;

	step->status |= WAS_REACHED;
	if (step->role & MAY_SYNC)
		make_uncertain(thread, AFTER_UNKNOWN_SYNC);
	switch (step->op) {
	case OP_BRANCH:
	case OP_SWITCH:
	case OP_RETURN:
		branch(run, thread, step->insn);
		break;
	case OP_TRAP:
	case OP_EXIT:
		thread->is_imprecise |= step->op == OP_TRAP;
		thread->state = EXITED;
		break;
	case OP_CALL:
		call(run, thread, step->insn);
		break;
	case OP_ASYNC_ARRIVE ... OP_MBARRIER_TX:
	case OP_MBARRIER_WAIT:
		is_followed = ptx_execute_mbarrier(run, thread);
		break;
	case OP_BARRIER ... OP_WARP_OTHER:
		is_followed = execute_collective(run, thread, step);
		break;
	default:
		is_followed = execute_in_line(run, thread, step);
		if (is_followed)
			ptx_resume_thread(thread);
	}
	if (!is_followed)
		skip_step(run, thread);
}

static void run_step(struct run *run, struct thread *thread, struct step *step, struct term guard)
{
	struct control_region by_data = thread->by_data, by_input = thread->by_input;
	bool jumps = is_jump(step->insn->opcode), is_guarded = step->guard != SLOT_TRUE;

	if (step->kind == STEP_FALL_THROUGH) {
		go_to(run, thread, step->block,
		      flow_of(thread->frame)->blocks[step->block].edges[FORWARD].count ?
			      step->block + 1 :
			      NONE);
		return;
	}
	ptx_spend(run->check, (jumps ? 1 : SYMBOLIC_WORK) + (step->result_level <= thread->level ?
								     step->insn->operand_count / 8 :
								     0));
	if (is_guarded)
		depend_on(thread, guard);
	if (!is_known(guard)) {
		step->status |= WAS_REACHED;
		(jumps ? skip_branch : skip_step)(run, thread);
	} else if ((guard.known & 1) != step->is_guard_negated) {
		execute(run, thread, step);
	} else {
		step->status |= WAS_GUARDED_OFF;
		ptx_resume_thread(thread);
	}
	/* The guard of an instruction that does not end its block controls that instruction alone.
	 */
	if (is_guarded && step->op < OP_BRANCH) {
		thread->by_data = by_data;
		thread->by_input = by_input;
	}
}

/* Most steps come down to this. Returns false if the operands need the general treatment. */
static inline bool compute_quickly(const struct step *step, struct term *const slots[2],
				   unsigned int flags)
{
	const struct term a = slots[step->inputs[0] & 1][step->inputs[0] / 2];
	const struct term b = slots[step->inputs[1] & 1][step->inputs[1] / 2];
	const struct term c = slots[step->inputs[2] & 1][step->inputs[2] / 2];
	unsigned int unused_bits = 64 - step->result_bits;
	uint64_t known, unknown = 0;

	if (!(a.flags & b.flags & c.flags & IS_TRACKED))
		return false;
	flags |= a.flags | b.flags | c.flags;
	if (step->op == OP_ADD || step->op == OP_MOV)
		unknown = (uint64_t)a.unknown + b.unknown;
	else if (a.unknown || b.unknown || c.unknown)
		return false;
	switch (step->op) {
	case OP_MOV:
	case OP_ADD:
		known = a.known + b.known;
		break;
	case OP_AND:
		known = a.known & b.known;
		break;
	case OP_OR:
		known = a.known | b.known;
		break;
	case OP_XOR:
		known = a.known ^ b.known;
		break;
	case OP_SHL:
		known = b.known < 64 ? a.known << b.known : 0;
		break;
	case OP_MUL:
	case OP_MAD:
		known = a.known * b.known + c.known;
		/* A thread's rank in a block of one row does not depend on the row's length. */
		if (!a.known || !b.known)
			flags &= ~FROM_BLOCK_SIZE | c.flags;
		break;
	default:
		if (!ptx_fold(step->insn->opcode,
			      (uint64_t[FOLD_INPUTS]){ a.known, b.known, c.known }, &known))
			return false;
	}
	known = step->result_bits == 1 ? known & 1 :
					 (uint64_t)((int64_t)(known << unused_bits) >> unused_bits);
	slots[step->result & 1][step->result / 2] = (struct term){ known, unknown, flags };
	return true;
}

/* Runs the plain arithmetic that comes next. Returns the guard of the step at which it stops. */
static struct term run_arithmetic(struct run *run, const struct thread *thread)
{
	struct frame *frame = thread->frame;
	struct term *const slots[2] = { frame->registers, frame->slice->common.at };
	unsigned int flags = thread->by_data.frame ? IS_ASSUMED : 0;
	struct step *step = frame->step;

	while (step->level > thread->level ||
	       (step->kind == STEP_ARITHMETIC && step->guard == SLOT_TRUE &&
		compute_quickly(step, slots, flags)))
		step++;
	ptx_spend(run->check, 1 + (step - frame->step));
	frame->step = step;
	return slots[step->guard & 1][step->guard / 2];
}

void ptx_run_thread(struct run *run, struct thread *thread)
{
	while (thread->state == RUNNING && !run->is_over) {
		struct term guard = run_arithmetic(run, thread);

		if (run->arena->bytes > MAX_RUN_BYTES)
			ptx_spend(run->check, run->check->work_left + 1);
		run_step(run, thread, current_step(thread), guard);
	}
}
