// SPDX-License-Identifier: MIT
/* Basic blocks, the edges between them, and natural loops. */
#include "flow.h"

/* An edge takes memory as well as time. */
#define EDGE_COST 50

/* Calls and collectives end a block too: what follows is where the threads that skip one rejoin. */
static bool ends_block(const struct insn *insn)
{
	return insn->opcode->op >= OP_BRANCH;
}

static void find_blocks(struct check *check, const struct function *function, struct flow *flow)
{
	uint32_t count = function->insns.count, current = ENTRY_BLOCK;
	bool *starts = NEW(&check->scratch, bool, count + 1);

	starts[0] = true;
	for (uint32_t i = 0; i < count; i++) {
		const struct insn *insn = &function->insns.at[i];

		starts[i + 1] |= ends_block(insn);
		if (insn->opcode->op == OP_BRANCH)
			starts[insn->operands[0].symbol->index] = true;
	}
	for_each_item(list, function->target_lists)
		for_each_operand(target, *list)
			starts[target->symbol->index] = true;

	flow->block_of = NEW(&check->arena, uint32_t, count);
	for (uint32_t i = 0; i < count; i++)
		flow->block_of[i] = current += starts[i];
	flow->block_count = current + 2;
	flow->blocks = NEW(&check->arena, struct block, flow->block_count);
	for (uint32_t i = 0; i < count; i++) {
		if (starts[i])
			flow->blocks[flow->block_of[i]].first = i;
		flow->blocks[flow->block_of[i]].end = i + 1;
	}
}

static void add_successor(struct check *check, struct block *block, uint32_t to)
{
	ptx_spend(check, EDGE_COST);
	PUSH(&check->arena, block->edges[FORWARD], to);
}

static bool never_returns(const struct insn *call)
{
	const struct operand *target = call_target(call);

	return is_symbol(target, SYMBOL_FUNCTION) && target->symbol->function->never_returns;
}

static void find_successors(struct check *check, const struct function *function, uint32_t index)
{
	const struct flow *flow = function->flow;
	struct block *block = &flow->blocks[index];
	const struct insn *last = last_insn(function, block);
	bool falls_through = last && guard_of(last);

	switch (last ? last->opcode->op : OP_OTHER) {
	case OP_BRANCH:
		add_successor(check, block, flow->block_of[last->operands[0].symbol->index]);
		break;
	case OP_SWITCH:
		for_each_operand(target, operand_at(last, 1)->symbol->targets)
			add_successor(check, block, flow->block_of[target->symbol->index]);
		break;
	case OP_RETURN:
	case OP_EXIT:
		add_successor(check, block, exit_block(flow));
		break;
	case OP_TRAP:
		/* No edge to the exit: an assertion must not change the post-dominators. */
		break;
	case OP_CALL:
		falls_through |= !never_returns(last);
		break;
	default:
		falls_through = true;
	}
	if (falls_through)
		add_successor(check, block, index + 1);
}

/* Adds only the edges from reachable blocks. */
static void find_predecessors(struct check *check, const struct flow *flow)
{
	index_vector pending = { 0 };

	PUSH(&check->scratch, pending, ENTRY_BLOCK);
	for (uint32_t i = 0; i < pending.count; i++) {
		uint32_t from = pending.at[i];

		for_each_item(to, flow->blocks[from].edges[FORWARD]) {
			index_vector *edges = &flow->blocks[*to].edges[BACKWARD];

			if (!edges->count)
				PUSH(&check->scratch, pending, *to);
			PUSH(&check->arena, flow->blocks[from].slots, edges->count);
			PUSH(&check->arena, *edges, from);
		}
	}
}

static uint32_t outermost_loop(struct check *check, const struct flow *flow, uint32_t header)
{
	for (; flow->blocks[header].outer_loop != NONE; header = flow->blocks[header].outer_loop)
		ptx_spend(check, 1);
	return header;
}

/* Walks back from the edges that return to @header. Inner loops are already collected. */
static void collect_loop(struct check *check, const struct flow *flow, uint32_t header,
			 index_vector *pending)
{
	struct block *blocks = flow->blocks;

	for_each_item(from, blocks[header].edges[BACKWARD])
		if (dominates(flow, header, *from))
			PUSH(&check->scratch, *pending, *from);
	if (pending->count)
		blocks[header].loop = header;
	while (pending->count) {
		uint32_t at = pending->at[--pending->count];

		if (blocks[at].loop == NONE) {
			blocks[at].loop = header;
		} else {
			at = outermost_loop(check, flow, blocks[at].loop);
			if (at == header)
				continue;
			blocks[at].outer_loop = header;
		}
		for_each_item(from, blocks[at].edges[BACKWARD])
			PUSH(&check->scratch, *pending, *from);
	}
}

static void find_loops(struct check *check, const struct flow *flow)
{
	struct block *blocks = flow->blocks;
	index_vector pending = { 0 };

	for (uint32_t i = 0; i < flow->block_count; i++)
		blocks[i].loop = blocks[i].outer_loop = NONE;
	for (uint32_t i = flow->order.count; i--;)
		collect_loop(check, flow, flow->preorder[i], &pending);
	for_each_item(index, flow->order) {
		struct block *block = &blocks[*index];
		uint32_t around = block->loop == *index ? block->outer_loop : block->loop;

		block->loop_depth =
			(around == NONE ? 0 : blocks[around].loop_depth) + (block->loop == *index);
		/* Charged here for the later calls of ptx_in_loop(), whose time grows with depth.
		 */
		ptx_spend(check, (int64_t)block->loop_depth * (block->end - block->first));
	}
}

bool ptx_in_loop(const struct flow *flow, uint32_t block, uint32_t header)
{
	uint32_t loop = flow->blocks[block].loop;

	while (loop != NONE && flow->blocks[loop].loop_depth > flow->blocks[header].loop_depth)
		loop = flow->blocks[loop].outer_loop;
	return loop == header;
}

void ptx_build_cfg(struct check *check, struct function *function)
{
	struct flow *flow = function->flow = NEW(&check->arena, struct flow, 1);

	find_blocks(check, function, flow);
	for (uint32_t i = 0; i < exit_block(flow); i++)
		find_successors(check, function, i);
	find_predecessors(check, flow);
	ptx_find_dominators(check, flow, FORWARD);
	ptx_find_dominators(check, flow, BACKWARD);
	find_loops(check, flow);
}
