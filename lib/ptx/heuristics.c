// SPDX-License-Identifier: MIT
/* What guides the exploration: which way leads to events, and how long each loop is followed. */
#include "slice.h"

#define MAX_USE_DEPTH 5
#define MAX_HOPS 8

/* After this many iterations the rest of a loop is skipped; see also enter_loop(). */
#define MAX_ITERATIONS 12
#define MAX_ITERATIONS_WITH_EVENTS 34
#define MAX_PIPELINE_ITERATIONS 520

static int compare_to_step(const void *insn, const void *item)
{
	const struct step *step = item;

	if (insn != step->insn)
		return (const struct insn *)insn < step->insn ? -1 : 1;
	return -(step->kind == STEP_FALL_THROUGH);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_USE_DEPTH deep */
static void link_to_branch(struct slice *slice, const struct operand *predicate, uint32_t block,
			   bool takes_branch, unsigned int depth)
{
	const struct insn *insn = definition_of(slice->function, predicate->before);
	struct step *step;

	if (!insn || !reads_register(predicate))
		return;
	step = bsearch(insn, slice->steps.at, slice->steps.count, sizeof(*step), compare_to_step);
	takes_branch ^= !!(predicate->flags & IS_NEGATED) ^ (insn->opcode->op == OP_NOT);
	if (step && !step->branch_block) {
		step->branch_block = block;
		step->takes_branch = takes_branch;
	}
	if (insn->opcode->type.kind == TYPE_PRED && depth < MAX_USE_DEPTH)
		for (unsigned int position = 1; position < MIN(insn->positions, 3); position++)
			link_to_branch(slice, operand_at(insn, position), block, takes_branch,
				       depth + 1);
}

static void allow_iterations(struct slice *slice, uint32_t block, uint32_t iterations)
{
	const struct block *blocks = slice->function->flow->blocks;

	for (uint32_t loop = blocks[block].loop;
	     loop != NONE && slice->blocks[loop].max_iterations < iterations;
	     loop = blocks[loop].outer_loop)
		slice->blocks[loop].max_iterations = iterations;
}

static bool advances_pipeline(const struct step *step)
{
	if (step->op == OP_BARRIER)
		return barrier_count(step->insn);
	return step->role & IS_SYNC && step->op < OP_BRANCH && step->op != OP_COMMIT_GROUP;
}

/* Whether an iteration of the loop around @step can do without it. */
static bool is_conditional(const struct slice *slice, const struct step *step)
{
	const struct flow *flow = slice->function->flow;
	uint32_t header = flow->blocks[step->block].loop;

	for_each_item(latch, flow->blocks[header].edges[BACKWARD])
		if (dominates(flow, header, *latch))
			return step->guard != SLOT_TRUE || !dominates(flow, step->block, *latch);
	return false;
}

static void analyse_block(struct slice *slice, uint32_t index)
{
	const struct block *block = &slice->function->flow->blocks[index];
	const struct insn *last = last_insn(slice->function, block);
	struct block_info *info = &slice->blocks[index];

	if (!last)
		return;
	if (guard_of(last) && block->edges[FORWARD].count == 2)
		link_to_branch(slice, guard_of(last), index, true, 0);
	info->has_work = block->end - block->first > 1 || !is_jump(last->opcode);
	allow_iterations(slice, index, MAX_ITERATIONS);
	for (uint32_t i = info->first_step; i < info->end_step && block->loop != NONE; i++) {
		const struct step *step = &slice->steps.at[i];

		if (step->role & IS_EVENT)
			allow_iterations(slice, index, MAX_ITERATIONS_WITH_EVENTS);
		/* A barrier that some iterations skip may be skipped only by late ones. */
		if ((step->role && is_async(step->insn->opcode) && step->op != OP_MBARRIER_WAIT) ||
		    (step->op == OP_BARRIER && is_conditional(slice, step)))
			allow_iterations(slice, index, MAX_PIPELINE_ITERATIONS);
		slice->blocks[block->loop].is_pipeline |= advances_pipeline(step);
	}
}

void ptx_analyse_branches(struct slice *slice)
{
	const struct flow *flow = slice->function->flow;

	for_each_item(index, flow->order)
		analyse_block(slice, *index);
	for_each_item(index, flow->order)
		if (slice->blocks[*index].is_pipeline && flow->blocks[*index].outer_loop != NONE)
			slice->blocks[flow->blocks[*index].outer_loop].inner_pipeline = *index;
}

/* Raises the blocks in @queue, and those that lead to them, to @priority less @decay for each hop.
 */
static void spread_priority(struct check *check, struct slice *slice, index_vector queue,
			    uint32_t priority, uint32_t decay)
{
	const struct flow *flow = slice->function->flow;

	for_each_item(block, queue)
		slice->blocks[*block].priority = priority;
	for (uint32_t done = 0; done < queue.count; done++) {
		uint32_t block = queue.at[done];

		for_each_item(from, flow->blocks[block].edges[BACKWARD]) {
			if (slice->blocks[*from].priority >=
				    slice->blocks[block].priority - decay ||
			    !flow->blocks[*from].is_live)
				continue;
			slice->blocks[*from].priority = slice->blocks[block].priority - decay;
			PUSH(&check->run_arena, queue, *from);
		}
	}
}

/*
 * Every other run heads for the nearest event that none has reached. Since that one may be out of
 * reach, all but the first of those runs leave some out.
 */
void ptx_prioritize_blocks(struct check *check, struct slice *slice, uint32_t run)
{
	const struct flow *flow = slice->function->flow;
	uint8_t roles = IS_EVENT | (slice->summary.flags & COOPERATES ? 0 : IS_GLOBAL_ACCESS);
	index_vector with_events = { 0 }, targets = { 0 };

	for (uint32_t i = 0; i < flow->block_count; i++) {
		struct block_info *info = &slice->blocks[i];
		bool has_event = false, has_new_event = false;

		info->priority = info->most_iterations = 0;
		info->has_tried_to_end = false;
		info->run_limit = info->max_iterations;
		for (uint32_t at = info->first_step; at < info->end_step; at++) {
			const struct step *step = &slice->steps.at[at];

			has_event |= step->role & roles;
			has_new_event |= step->role & roles && !(step->status & WAS_REACHED);
		}
		if (has_event && flow->blocks[i].is_live)
			PUSH(&check->run_arena, with_events, i);
		if (has_new_event && flow->blocks[i].is_live && run % 2 &&
		    (run == 1 || ptx_hash(run, i) % 2))
			PUSH(&check->run_arena, targets, i);
	}
	spread_priority(check, slice, with_events, 1, 0);
	spread_priority(check, slice, targets, flow->block_count + 1, 1);
}

/* Whether a thread that enters @block returns, exits or traps with nothing more to do. */
bool ptx_only_leaves(const struct slice *slice, uint32_t block)
{
	const struct block *blocks = slice->function->flow->blocks;

	for (int hops = 0; hops < MAX_HOPS && !slice->blocks[block].has_work; hops++) {
		if (blocks[block].edges[FORWARD].count != 1)
			return !blocks[block].edges[FORWARD].count;
		block = blocks[block].edges[FORWARD].at[0];
	}
	return false;
}
