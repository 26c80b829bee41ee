// SPDX-License-Identifier: MIT
/* Accounts for code that a thread does not run: past an unknown condition, or late in a loop. */
#include "execution.h"

#define MAX_INVARIANT_DEPTH 3

/* Most threads skip the same code, so its steps are listed once in a run. */
struct skipped_region {
	VECTOR(struct step *) steps;
	bool is_listed;
};

/* Accounts for a step that the thread may or may not have run, and any number of times. */
void ptx_forget_step(struct run *run, struct thread *thread, struct step *step,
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
static bool survives_loop(struct run *run, const struct function *function, const struct step *step,
			  uint32_t header)
{
	const struct flow *flow = function->flow;
	bool survives = is_invariant(run, function, step->insn, header, 0);

	ptx_spend(run->check, flow->blocks[header].edges[BACKWARD].count);
	for_each_item(latch, flow->blocks[header].edges[BACKWARD])
		survives &=
			!ptx_in_loop(flow, *latch, header) || dominates(flow, step->block, *latch);
	return survives;
}

/* Registers outside the thread's frame are dead at the end of each block. */
static bool has_lasting_effect(const struct slice *slice, const struct step *step)
{
	if (step->kind == STEP_FALL_THROUGH)
		return false;
	for_each_operand(operand, step->insn)
		if (writes_register(operand) &&
		    slice->levels[operand->symbol->index] < LEVEL_COUNT &&
		    !(slice->slots[operand->symbol->index] & 1))
			return true;
	return step->role & ~IS_GLOBAL_ACCESS || step->op == OP_EXIT;
}

static void list_steps(struct run *run, struct slice *slice, uint32_t from, uint32_t to,
		       bool is_loop, struct skipped_region *region)
{
	const struct block *blocks = slice->function->flow->blocks;
	uint64_t stamp = ++run->explorer->serial;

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
			for (struct step *step = slice->steps.at + info->first_step;
			     step < slice->steps.at + info->end_step; step++)
				if (has_lasting_effect(slice, step) &&
				    !(is_loop && survives_loop(run, slice->function, step, from)))
					PUSH(run->arena, region->steps, step);
			PUSH(run->arena, run->worklist, *next);
		}
	}
	region->is_listed = true;
}

/* Forgets whatever could have happened on the way from the end of @from to @to. */
void ptx_skip_region(struct run *run, struct thread *thread, uint32_t from, uint32_t to,
		     enum uncertainty uncertainty)
{
	struct slice *slice = thread->frame->slice;
	bool is_loop = uncertainty == AFTER_LONG_LOOP;
	struct skipped_region *region =
		MAP_GET(run->arena, &run->skipped_regions,
			(uint64_t)slice->function->index << 33 | (uint64_t)from << 1 | is_loop,
			struct skipped_region);

	if (!region->is_listed)
		list_steps(run, slice, from, to, is_loop, region);
	run->has_assumptions = true;
	ptx_spend(run->check, MAP_WORK + region->steps.count);
	for_each_item(step, region->steps)
		if ((*step)->level <= thread->level)
			ptx_forget_step(run, thread, *step, uncertainty);
}
