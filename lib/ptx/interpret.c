// SPDX-License-Identifier: MIT
/* Runs one thread until it waits for others or exits. */
#include "execution.h"

/* After this many iterations the rest of a loop is skipped. */
#define MAX_ITERATIONS 12
#define MAX_ITERATIONS_WITH_EVENTS 40

static void lose_precision(struct thread *thread)
{
	thread->is_imprecise = thread->is_unordered = true;
}

static void forget_block(struct run *run, struct thread *thread, const struct block *block)
{
	const struct slice *slice = thread->frame->slice;

	for (uint32_t i = block->first; i < block->end; i++) {
		const struct insn *insn = &slice->function->insns.at[i = slice->next[i]];

		ptx_spend(run->check, 1);
		ptx_write_results(thread, insn, UNTRACKED);
		run->has_unseen_writes |= slice->roles[i];
		if (slice->roles[i] & ORDERS)
			thread->is_unordered = true;
		if (insn->opcode->op == OP_EXIT || (slice->roles[i] && !is_access(insn->opcode)))
			lose_precision(thread);
	}
}

/* Forgets whatever could have happened on the way from the end of @from to @to. */
static void skip_region(struct run *run, struct thread *thread, uint32_t from, uint32_t to)
{
	struct slice *slice = thread->frame->slice;
	const struct block *blocks = slice->function->flow->blocks;
	uint64_t stamp = ++run->explorer->serial;

	run->pending.count = 0;
	PUSH(&run->check->run_arena, run->pending, from);
	while (run->pending.count) {
		const struct block *block = &blocks[run->pending.at[--run->pending.count]];

		ptx_spend(run->check, block->edges[FORWARD].count);
		for_each_item(next, block->edges[FORWARD]) {
			if (*next == to || slice->stamps[*next] == stamp)
				continue;
			slice->stamps[*next] = stamp;
			forget_block(run, thread, &blocks[*next]);
			PUSH(&run->check->run_arena, run->pending, *next);
		}
	}
}

static uint32_t join_of(const struct flow *flow, uint32_t block)
{
	return flow->blocks[block].tree[BACKWARD].parent;
}

/* Counts an iteration. Returns where to go: @header, or past the loop if it has run long enough. */
static uint32_t enter_loop(struct run *run, struct thread *thread, uint32_t from, uint32_t header)
{
	struct frame *frame = thread->frame;
	const struct flow *flow = frame->slice->function->flow;
	uint32_t after = header;

	frame->iterations[header] =
		ptx_in_loop(flow, from, header) ? frame->iterations[header] + 1 : 0;
	if (frame->iterations[header] <
	    (frame->slice->has_event[header] ? MAX_ITERATIONS_WITH_EVENTS : MAX_ITERATIONS))
		return header;
	while (after != NONE && ptx_in_loop(flow, after, header)) {
		ptx_spend(run->check, 1);
		after = join_of(flow, after);
	}
	skip_region(run, thread, header, after);
	return after;
}

static void go_to(struct run *run, struct thread *thread, uint32_t from, uint32_t to)
{
	for (;;) {
		struct frame *frame = thread->frame;
		const struct flow *flow = frame->slice->function->flow;
		uint32_t next;

		if (thread->assumed_frame == frame &&
		    (to == thread->assumed_end || to == exit_block(flow)))
			thread->assumed_frame = NULL;
		if (to == NONE || (to == exit_block(flow) && !frame->caller)) {
			thread->is_imprecise |= to == NONE;
			thread->state = EXITED;
			return;
		}
		if (to == exit_block(flow)) {
			frame->is_active = false;
			thread->frame = frame->caller;
			ptx_pass_results(thread, frame);
			from = current_block(thread->frame);
			flow = thread->frame->slice->function->flow;
			to = flow->blocks[from].edges[FORWARD].count ? from + 1 : NONE;
			continue;
		}
		next = flow->blocks[to].loop == to ? enter_loop(run, thread, from, to) : to;
		if (next == to) {
			frame->visits[to]++;
			frame->at = flow->blocks[to].first;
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

/* Goes on to the next instruction in the text. */
void ptx_resume_thread(struct run *run, struct thread *thread)
{
	struct frame *frame = thread->frame;
	uint32_t index = current_block(frame);
	const struct block *block = &frame->slice->function->flow->blocks[index];

	thread->state = RUNNING;
	if (frame->at + 1 < block->end)
		frame->at++;
	else
		go_to(run, thread, index, block->edges[FORWARD].count ? index + 1 : NONE);
}

static void begin_assumption(struct thread *thread)
{
	if (thread->assumed_frame)
		return;
	thread->assumed_frame = thread->frame;
	thread->assumed_end =
		join_of(thread->frame->slice->function->flow, current_block(thread->frame));
}

/* Nothing is known of the condition, so the thread goes to where all of its ways meet. */
static void skip_branch(struct run *run, struct thread *thread)
{
	const struct slice *slice = thread->frame->slice;
	const struct flow *flow = slice->function->flow;
	uint32_t from = current_block(thread->frame), to = join_of(flow, from);
	const struct block *block = &flow->blocks[from];

	/* Past an early exit that would be the end, so it stays instead, as one that may be gone.
	 */
	if (block->edges[FORWARD].count == 2 && block->loop == NONE && !thread->frame->caller) {
		for (int edge = 0; edge < 2; edge++) {
			if (!ptx_only_leaves(slice, block->edges[FORWARD].at[edge]))
				continue;
			thread->is_imprecise = true;
			begin_assumption(thread);
			go_to(run, thread, from, block->edges[FORWARD].at[!edge]);
			return;
		}
	}
	if (current_insn(thread->frame)->opcode->op == OP_EXIT)
		lose_precision(thread);
	skip_region(run, thread, from, to);
	go_to(run, thread, from, to);
}

static void branch(struct run *run, struct thread *thread, const struct insn *insn)
{
	uint32_t from = current_block(thread->frame);
	const index_vector *edges =
		&thread->frame->slice->function->flow->blocks[from].edges[FORWARD];
	struct term edge = known_term(0, 0);

	if (insn->opcode->op == OP_SWITCH)
		edge = ptx_concretize(run, ptx_read_term(run, thread, insn->operands));
	if (edge.flags & (IS_ASSUMED | IS_PRIVATE))
		begin_assumption(thread);
	if (is_known(edge) && edge.known < edges->count)
		go_to(run, thread, from, edges->at[edge.known]);
	else
		skip_branch(run, thread);
}

static void skip_insn(struct run *run, struct thread *thread, const struct insn *insn)
{
	if (insn->opcode->op == OP_CALL)
		ptx_pass_arguments(run, thread, NULL);
	if (thread->frame->slice->roles[thread->frame->at] && insn->opcode->op >= OP_CALL)
		lose_precision(thread);
	mark_skipped(thread->frame);
	run->has_unseen_writes |= thread->frame->slice->roles[thread->frame->at];
	ptx_write_results(thread, insn, UNTRACKED);
	ptx_resume_thread(run, thread);
}

static void call(struct run *run, struct thread *thread, const struct insn *insn)
{
	struct explorer *explorer = run->explorer;
	struct frame *frame = NULL;

	if (ptx_is_entered(explorer, insn))
		frame = ptx_frame_of(run, thread, &explorer->slices[callee_of(insn)->index]);
	if (!frame || frame->is_active) {
		skip_insn(run, thread, insn);
		return;
	}
	ptx_pass_arguments(run, thread, frame);
	enter_frame(run, thread, frame);
}

static void execute(struct run *run, struct thread *thread, const struct insn *insn)
{
	const struct opcode *opcode = insn->opcode;

	switch (opcode->op) {
	case OP_BRANCH:
	case OP_SWITCH:
	case OP_RETURN:
		branch(run, thread, insn);
		return;
	case OP_TRAP:
		thread->is_imprecise = true;
		/* fall through */
	case OP_EXIT:
		thread->state = EXITED;
		return;
	case OP_CALL:
		call(run, thread, insn);
		return;
	default:
		break;
	}
	if (is_collective(opcode)) {
		if (!ptx_arrive(run, thread))
			skip_insn(run, thread, insn);
		return;
	}
	if (is_access(opcode))
		ptx_access_memory(run, thread);
	else
		ptx_compute(run, thread);
	ptx_resume_thread(run, thread);
}

static void step(struct run *run, struct thread *thread)
{
	struct frame *frame = thread->frame;
	uint32_t at = frame->at = frame->slice->next[frame->at];
	const struct insn *insn = current_insn(frame);
	const struct operand *guard = guard_of(insn);
	struct term condition = guard ? ptx_read_term(run, thread, guard) : known_term(1, 0);
	enum op op = insn->opcode->op;
	bool jumps = op >= OP_BRANCH && op <= OP_EXIT && op != OP_CALL;
	bool is_brief_assumption =
		condition.flags & IS_ASSUMED && !thread->assumed_frame && op < OP_BRANCH;

	ptx_spend(run->check, 1 + insn->operand_count / 8);
	if (is_known(condition) && condition.flags & IS_ASSUMED)
		begin_assumption(thread);
	if (!is_known(condition) || condition.known & 1) {
		frame->slice->roles[at] |= WAS_REACHED;
		thread->is_unordered |= frame->slice->roles[at] & ORDERS;
		run->has_unseen_writes |= thread->is_unordered;
	}
	if (!is_known(condition) && jumps)
		skip_branch(run, thread);
	else if (!is_known(condition))
		skip_insn(run, thread, insn);
	else if (condition.known & 1)
		execute(run, thread, insn);
	else
		ptx_resume_thread(run, thread);
	if (is_brief_assumption)
		thread->assumed_frame = NULL;
}

void ptx_run_thread(struct run *run, struct thread *thread)
{
	while (thread->state == RUNNING && !run->is_over)
		step(run, thread);
}
