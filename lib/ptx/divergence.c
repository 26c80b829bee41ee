// SPDX-License-Identifier: MIT
/* Reports threads that do not come to a barrier or warp operation at which others wait. */
#include "execution.h"

static enum accel_ptx_class divergence_class(const struct thread *thread)
{
	enum op op = current_insn(thread)->opcode->op;

	return op == OP_BARRIER || op == OP_CLUSTER_WAIT ? ACCEL_PTX_DIVERGENT_BARRIER :
							   ACCEL_PTX_DIVERGENT_WARP_OP;
}

/*
 * Threads that exit early release those that wait, and that is legal. But one that went on to
 * work which comes after the operation on every path did not leave early: it went around.
 * Returns the first instruction of that work.
 */
static const struct insn *find_bypass(struct run *run, const struct thread *waiter,
				      const struct thread *gone)
{
	for (const struct frame *frame = waiter->frame; frame; frame = frame->caller) {
		const struct function *function = frame->slice->function;
		const struct block *blocks = function->flow->blocks;
		const struct frame *other = ptx_frame_of(run, gone, frame->slice);

		for (uint32_t at = blocks[frame->step->block].tree[BACKWARD].parent; at != NONE;
		     at = blocks[at].tree[BACKWARD].parent) {
			ptx_spend(run->check, 1);
			if (frame->slice->blocks[at].has_work &&
			    counts_of(other, at)->visits > counts_of(frame, at)->visits)
				return &function->insns.at[blocks[at].first];
		}
	}
	return NULL;
}

static void report_masks(struct run *run, const struct thread *waiter, const struct thread *other)
{
	ptx_add_candidate(
		run, waiter, error_if(is_certain(run, NULL) && other->state != EXITED),
		ACCEL_PTX_MEMBER_MASK,
		"the member mask 0x%08x of thread %s holds thread %s, whose own is 0x%08x",
		waiter->mask, NAME_OF(run, waiter), NAME_OF(run, other), other->mask);
}

/* Which threads share a warp depends on the length of a row, which is guessed, past the first. */
static bool has_guessed_warp(struct run *run, const struct thread *waiter)
{
	if (waiter->state != AT_WARP_OP || knows_shape(run->explorer) || waiter->index < WARP_SIZE)
		return false;
	ptx_note_gap(run, current_insn(waiter),
		     "in a block of the inferred shape, the lanes of a warp do not meet");
	return true;
}

void ptx_check_exited(struct run *run, const struct thread *waiter, struct thread *gone)
{
	bool *is_excused = &gone->is_excused[waiter->state == AT_BARRIER];
	const struct insn *bypass;

	if (*is_excused || gone->is_imprecise || waiter->is_imprecise)
		return;
	*is_excused = true;
	if (gone->last_warp_op == current_insn(waiter) && gone->mask != waiter->mask &&
	    !waiter->frame->caller && waiter->state == AT_WARP_OP) {
		report_masks(run, waiter, gone);
		return;
	}
	bypass = find_bypass(run, waiter, gone);
	if (bypass && !has_guessed_warp(run, waiter))
		ptx_add_candidate(run, waiter, ACCEL_PTX_WARNING, divergence_class(waiter),
				  "thread %s waits here, but thread %s goes around it to line %u",
				  NAME_OF(run, waiter), NAME_OF(run, gone), bypass->place.line);
}

void ptx_report_apart(struct run *run, const struct thread *waiter, const struct thread *other)
{
	run->is_over = true;
	if (waiter->is_imprecise || other->is_imprecise) {
		ptx_note_gap(run, current_insn(waiter), "threads were not seen to meet");
		return;
	}
	if (has_guessed_warp(run, waiter))
		return;
	if (current_insn(waiter) != current_insn(other))
		ptx_add_candidate(
			run, waiter, error_if(is_certain(run, NULL)), divergence_class(waiter),
			"thread %s waits here, while thread %s waits on line %u",
			NAME_OF(run, waiter), NAME_OF(run, other), current_insn(other)->place.line);
	else if (waiter->state == AT_BARRIER)
		ptx_add_candidate(
			run, waiter, error_if(is_certain(run, NULL)), ACCEL_PTX_DIVERGENT_BARRIER,
			"threads %s and %s wait here for the whole block, at different barriers",
			NAME_OF(run, waiter), NAME_OF(run, other));
	else
		report_masks(run, waiter, other);
}

/*
 * Later runs try small inputs, which a pipeline may not be meant for, and an inferred block may
 * lack the threads that it waits for. Neither shows a bug.
 */
void ptx_report_deadlock(struct run *run, const struct thread *waiter, const char *what)
{
	const struct explorer *explorer = run->explorer;
	bool is_precise = !explorer->gap && !run->maps_addresses;

	for (uint32_t i = 0; i < explorer->thread_count; i++)
		is_precise &= !run->threads[i].is_imprecise && !run->threads[i].by_data.frame;
	if (run->number)
		return;
	if (is_precise && (explorer->is_shape_given || waiter->frame->slice->function->max_threads))
		ptx_add_candidate(run, waiter, error_if(is_certain(run, NULL)), ACCEL_PTX_DEADLOCK,
				  "thread %s waits here for ever: %s", NAME_OF(run, waiter), what);
	else
		ptx_note_gap(run, current_insn(waiter),
			     explorer->is_shape_given || run->maps_addresses ?
				     "a wait was not seen to end" :
				     "in a block of the inferred size, a wait never ends");
}
