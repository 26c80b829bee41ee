// SPDX-License-Identifier: MIT
/* Slices a function down to the instructions that symbolic execution needs. */
#include <string.h>

#include "execution.h"

/* A value is followed this many steps back from its use. Beyond that it is untracked. */
#define MAX_SLICE_DEPTH 48
#define MAX_USE_DEPTH 3
#define MAX_HOPS 8

struct slicer {
	struct check *check;
	struct slice *slice;
	index_vector *writers; /* for each register */
	index_vector queue; /* of registers */
	uint32_t done;
	bool *runs; /* for each instruction */
};

static void need(struct slicer *slicer, const struct operand *operand)
{
	struct slice *slice = slicer->slice;

	if (!operand || operand->kind != OPERAND_REGISTER || operand->position == POSITION_CARRY ||
	    slice->slots[operand->symbol->index] != NONE)
		return;
	slice->slots[operand->symbol->index] = slice->slot_count++;
	PUSH(&slicer->check->run_arena, slicer->queue, operand->symbol->index);
}

static void need_inputs(struct slicer *slicer, const struct insn *insn)
{
	for_each_operand(operand, insn)
		if (operand->flags & IS_READ && !(insn->opcode->traits & READS_CARRY))
			need(slicer, operand);
}

static void close_slice(struct slicer *slicer)
{
	const struct function *function = slicer->slice->function;
	uint32_t level_end = slicer->queue.count, depth = 0;

	for (; slicer->done < slicer->queue.count; slicer->done++) {
		if (slicer->done == level_end) {
			level_end = slicer->queue.count;
			depth++;
		}
		for_each_item(writer, slicer->writers[slicer->queue.at[slicer->done]]) {
			slicer->runs[*writer] = true;
			if (depth < MAX_SLICE_DEPTH)
				need_inputs(slicer, &function->insns.at[*writer]);
		}
	}
}

static bool may_be_shared(const struct explorer *explorer, const struct function *function,
			  const struct insn *insn)
{
	enum space space = insn->opcode->space;

	if (!is_access(insn->opcode) || space)
		return is_access(insn->opcode) && space == SPACE_SHARED;
	space = ptx_fact_of(function, address_of(insn)).space;
	return explorer->has_shared && (!space || space == SPACE_SHARED);
}

/* The slice so far must hold only what the branches need. */
static uint8_t find_role(const struct explorer *explorer, const struct slicer *slicer,
			 uint32_t index)
{
	const struct function *function = slicer->slice->function;
	const struct insn *insn = &function->insns.at[index];
	const struct opcode *opcode = insn->opcode;
	uint8_t role = 0;

	if (opcode->op == OP_CALL && !callee_of(insn))
		return ORDERS;
	if (opcode->op == OP_CALL)
		return explorer->slices[callee_of(insn)->index].summary.flags & HAS_EVENT ?
			       IS_EVENT :
			       0;
	/* A branch on what another thread may be writing is a lock or a flag. */
	if (opcode->traits & MAY_ORDER || (opcode->traits & IS_STRONG && slicer->runs[index]))
		role = ORDERS;
	return ptx_is_sync_point(function, insn) || may_be_shared(explorer, function, insn) ?
		       role | IS_EVENT :
		       role;
}

static void seed_event(struct slicer *slicer, const struct insn *insn)
{
	const struct opcode *opcode = insn->opcode;

	need(slicer, guard_of(insn));
	if (opcode->traits & HAS_MEMBER_MASK) {
		need(slicer, operand_at(insn, insn->positions - 1));
		if (opcode->op == OP_SHUFFLE)
			need(slicer, operand_at(insn, 2));
	} else if (opcode->op != OP_WARP_OTHER) {
		need_inputs(slicer, insn);
	}
}

static void compute_slice(const struct explorer *explorer, struct slicer *slicer)
{
	struct slice *slice = slicer->slice;
	const struct function *function = slice->function;

	for (uint32_t i = 0; i < function->insns.count; i++) {
		const struct insn *insn = &function->insns.at[i];

		for_each_operand(operand, insn)
			if (writes_register(operand) && operand->position != POSITION_CARRY)
				PUSH(&slicer->check->run_arena,
				     slicer->writers[operand->symbol->index], i);
		if (insn->opcode->op >= OP_BRANCH && insn->opcode->op <= OP_TRAP &&
		    insn->opcode->op != OP_CALL)
			need_inputs(slicer, insn);
	}
	close_slice(slicer);
	for (uint32_t i = 0; i < function->insns.count; i++) {
		const struct insn *insn = &function->insns.at[i];
		const struct opcode *opcode = insn->opcode;

		slice->roles[i] = find_role(explorer, slicer, i);
		if (slice->roles[i] || opcode->op == OP_CALL ||
		    (opcode->op == OP_STORE && opcode->space == SPACE_PARAM)) {
			slicer->runs[i] = true;
			seed_event(slicer, insn);
		}
	}
	for_each_item(result, function->results)
		if ((*result)->kind == SYMBOL_REGISTER)
			need(slicer, &(struct operand){ .symbol = *result });
	close_slice(slicer);
	for (uint32_t i = function->insns.count; i--;) {
		const struct flow *flow = function->flow;

		slice->next[i] = slicer->runs[i] || flow->blocks[flow->block_of[i]].end == i + 1 ?
					 i :
					 slice->next[i + 1];
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_USE_DEPTH deep */
static void find_branch_uses(struct slice *slice, const struct operand *predicate,
			     struct branch_use use, unsigned int depth)
{
	const struct function *function = slice->function;
	const struct insn *insn = definition_of(function, predicate->before);

	if (!insn || !reads_register(predicate))
		return;
	use.takes_it ^= !!(predicate->flags & (IS_NEGATED));
	use.takes_it ^= insn->opcode->op == OP_NOT;
	if (!slice->branch_uses[insn - function->insns.at].block)
		slice->branch_uses[insn - function->insns.at] = use;
	if (insn->opcode->type.kind == TYPE_PRED && depth < MAX_USE_DEPTH)
		for (unsigned int position = 1; position < MIN(insn->positions, 3); position++)
			find_branch_uses(slice, operand_at(insn, position), use, depth + 1);
}

static void analyse_block(struct slice *slice, uint32_t index)
{
	const struct function *function = slice->function;
	const struct block *blocks = function->flow->blocks, *block = &blocks[index];
	const struct insn *last = last_insn(function, block);

	if (!last)
		return;
	if (guard_of(last) && block->edges[FORWARD].count == 2)
		find_branch_uses(slice, guard_of(last), (struct branch_use){ index, true }, 0);
	slice->has_work[index] = block->end - block->first > 1 || last->opcode->op < OP_BRANCH ||
				 last->opcode->op == OP_CALL || is_collective(last->opcode);
	for (uint32_t i = block->first; i < block->end; i++)
		for (uint32_t loop = block->loop;
		     slice->roles[i] & IS_EVENT && loop != NONE && !slice->has_event[loop];
		     loop = blocks[loop].outer_loop)
			slice->has_event[loop] = true;
}

static void make_slice(struct run *run, struct slice *slice)
{
	const struct function *function = slice->function;
	uint32_t insns = function->insns.count, blocks = function->flow->block_count;
	struct arena *arena = &run->check->arena;
	struct slicer slicer = {
		.check = run->check,
		.slice = slice,
		.writers = NEW(&run->check->run_arena, index_vector, function->registers.count),
		.runs = NEW(&run->check->run_arena, bool, insns),
	};

	slice->slots = memset(NEW(arena, uint32_t, function->registers.count), 0xff,
			      function->registers.count * sizeof(uint32_t));
	slice->next = NEW(arena, uint32_t, insns);
	slice->roles = NEW(arena, uint8_t, insns);
	slice->branch_uses = NEW(arena, struct branch_use, insns);
	slice->priorities = NEW(arena, uint8_t, blocks);
	slice->has_event = NEW(arena, bool, blocks);
	slice->has_work = NEW(arena, bool, blocks);
	slice->stamps = NEW(arena, uint64_t, blocks);
	compute_slice(run->explorer, &slicer);
	for_each_item(index, function->flow->order)
		analyse_block(slice, *index);
}

/* Gives @priority to each block that leads to an event whose role has none of @excluded. */
static void spread_priority(struct run *run, struct slice *slice, uint8_t priority,
			    uint8_t excluded)
{
	const struct flow *flow = slice->function->flow;
	index_vector pending = { 0 };

	for (uint32_t i = 0; i < slice->function->insns.count; i++)
		if ((slice->roles[i] & (IS_EVENT | excluded)) == IS_EVENT)
			PUSH(&run->check->run_arena, pending, flow->block_of[i]);
	while (pending.count) {
		uint32_t block = pending.at[--pending.count];

		if (slice->priorities[block] == priority || !flow->blocks[block].is_live)
			continue;
		slice->priorities[block] = priority;
		for_each_item(from, flow->blocks[block].edges[BACKWARD])
			PUSH(&run->check->run_arena, pending, *from);
	}
}

void ptx_prepare_slice(struct run *run, struct slice *slice)
{
	struct explorer *explorer = run->explorer;

	if (slice->last_run == run->stamp)
		return;
	ptx_spend(run->check, slice->function->insns.count / 4);
	slice->last_run = run->stamp;
	if (!slice->slots)
		make_slice(run, slice);
	if (slice->last_root != explorer->root->function) {
		slice->last_root = explorer->root->function;
		PUSH(&run->check->scratch, explorer->visited, slice);
		for (uint32_t i = 0; i < slice->function->insns.count; i++)
			slice->roles[i] &= ~(WAS_REACHED | WAS_SKIPPED);
	}
	memset(slice->priorities, 0, slice->function->flow->block_count);
	spread_priority(run, slice, 1, 0);
	/* Not in every run, or an event that none can reach would draw them all one way. */
	if (run->number % 2)
		spread_priority(run, slice, 2, WAS_REACHED);
}

/* Whether a thread that enters @block returns, exits or traps with nothing more to do. */
bool ptx_only_leaves(const struct slice *slice, uint32_t block)
{
	const struct block *blocks = slice->function->flow->blocks;

	for (int hops = 0; hops < MAX_HOPS && !slice->has_work[block]; hops++) {
		if (blocks[block].edges[FORWARD].count != 1)
			return !blocks[block].edges[FORWARD].count;
		block = blocks[block].edges[FORWARD].at[0];
	}
	return false;
}
