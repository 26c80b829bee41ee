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

/* Counts an iteration. Returns where to go: @header, or past the loop if it has run long enough. */
static uint32_t enter_loop(struct run *run, struct thread *thread, uint32_t from, uint32_t header)
{
	struct frame *frame = thread->frame;
	const struct flow *flow = flow_of(frame);
	struct block_info *loop = &frame->slice->blocks[header];
	uint32_t iterations =
		ptx_in_loop(flow, from, header) ? counts_of(frame, header)->iterations + 1 : 0;

	counts_of(frame, header)->iterations = iterations;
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
	loop->after_loop = loop->after_loop ?: header;
	while (loop->after_loop != NONE && ptx_in_loop(flow, loop->after_loop, header)) {
		ptx_spend(run->check, 1);
		loop->after_loop = join_of(flow, loop->after_loop);
	}
	ptx_skip_region(run, thread, header, loop->after_loop, AFTER_LONG_LOOP);
	return loop->after_loop;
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
			counts_of(frame, to)->visits++;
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
	ptx_forget_step(run, thread, frame->step, AFTER_UNKNOWN_SYNC);
	ptx_skip_region(run, thread, from, to, AFTER_UNKNOWN_SYNC);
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
	ptx_forget_step(run, thread, current_step(thread), AFTER_UNKNOWN_SYNC);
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
		run->partly_recorded = ALL_VARIABLES;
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
		if (step->op == OP_CLUSTER_WAIT)
			run->partly_recorded = ALL_VARIABLES;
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

void ptx_run_thread(struct run *run, struct thread *thread)
{
	while (thread->state == RUNNING && !run->is_over) {
		struct term guard = ptx_run_arithmetic(run, thread);

		if (run->arena->bytes > MAX_RUN_BYTES)
			ptx_spend(run->check, run->check->work_left + 1);
		run_step(run, thread, current_step(thread), guard);
	}
}
