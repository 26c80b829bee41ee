// SPDX-License-Identifier: MIT
/* What each function does with threads: whether runs need it, and what block it expects. */
#include <string.h>

#include "execution.h"

/* A call to anything larger is followed only for the events in it. */
#define SMALL_FUNCTION 200

static uint32_t power_above(uint64_t number)
{
	return number >= MAX_THREADS ? MAX_THREADS : 1U << (32 - __builtin_clz(number | 1));
}

static uint32_t special_at(const struct function *function, const struct insn *insn,
			   unsigned int position)
{
	return ptx_fact_of(function, operand_at(insn, position)).special - 1U;
}

static void find_size_hints(struct summary *summary, const struct function *function,
			    const struct insn *insn)
{
	enum op op = insn->opcode->op;

	if (op != OP_SETP && op != OP_SHR && op != OP_DIV && op != OP_MUL && op != OP_MAD)
		return;
	for (unsigned int position = 1; position <= 2; position++) {
		uint32_t axis = special_at(function, insn, position);
		struct fact other = ptx_fact_of(function, operand_at(insn, 3 - position));
		uint64_t edge = other.low;

		if (axis > SPECIAL_TID_Z)
			continue;
		if (op == OP_MUL || op == OP_MAD) {
			if (axis && other.special - 1U == SPECIAL_NTID_X + axis - 1)
				summary->flags |= FLATTENS_IDS;
			continue;
		}
		if (op == OP_SHR)
			edge = 1ULL << MIN(edge, 63);
		/* "tid > 31" and "tid <= 31" divide the threads at 32. */
		if (op == OP_SETP && position == 1 &&
		    (insn->opcode->mode == MODE_GT || insn->opcode->mode == MODE_LE))
			edge++;
		if (is_constant(&other) && edge < MAX_THREADS)
			summary->compared[axis] |= power_above(edge);
	}
}

/* For "%ctaid * c" or "%ctaid << n", the factor; or else 0. */
static uint64_t block_stride(const struct function *function, const struct insn *insn)
{
	enum op op = insn ? insn->opcode->op : OP_OTHER;
	struct fact factor;

	if ((op != OP_SHL && op != OP_MUL && op != OP_MAD) ||
	    special_at(function, insn, 1) != SPECIAL_CTAID)
		return 0;
	factor = ptx_fact_of(function, operand_at(insn, 2));
	if (!is_constant(&factor) || (uint64_t)factor.low >= WARP_SIZE)
		return 0;
	return op == OP_SHL ? 1ULL << factor.low : (uint64_t)factor.low;
}

static void find_stride(struct summary *summary, const struct function *function,
			const struct insn *insn)
{
	enum op op = insn->opcode->op;
	uint64_t stride = 0;

	if (op == OP_MAD && special_at(function, insn, 3) == SPECIAL_TID_X)
		stride = block_stride(function, insn);
	for (unsigned int position = 1; (op == OP_ADD || op == OP_OR) && position <= 2; position++)
		if (special_at(function, insn, position) == SPECIAL_TID_X)
			stride = block_stride(
				function,
				definition_of(function, operand_at(insn, 3 - position)->before));
	if (stride < WARP_SIZE)
		summary->strides |= 1U << stride;
}

/* An operation among the lanes that activemask has just named waits for nobody. */
bool ptx_is_sync_point(const struct function *function, const struct insn *insn)
{
	const struct insn *source;

	if (!(insn->opcode->traits & HAS_MEMBER_MASK) || insn->opcode->op == OP_WARP_BARRIER)
		return is_collective(insn->opcode);
	source = definition_of(function, operand_at(insn, insn->positions - 1)->before);
	return !source || source->opcode->op != OP_ACTIVE_MASK ||
	       block_at(function, source) != block_at(function, insn);
}

static void summarize_insn(struct summary *summary, const struct function *function,
			   const struct insn *insn)
{
	const struct opcode *opcode = insn->opcode;

	for_each_operand(operand, insn) {
		if (is_symbol(operand, SYMBOL_VARIABLE) && operand->symbol->space == SPACE_SHARED) {
			summary->flags |= USES_SHARED;
			summary->shared_words |= power_above(MAX(operand->symbol->size / 4, 1) - 1);
		} else if (is_symbol(operand, SYMBOL_SPECIAL)) {
			summary->flags |= operand->symbol->index == SPECIAL_TID_Y ? READS_Y : 0;
			summary->flags |= operand->symbol->index == SPECIAL_TID_Z ? READS_Z : 0;
		}
	}
	if (ptx_is_sync_point(function, insn))
		summary->flags |= HAS_COLLECTIVE | HAS_EVENT;
	if (is_access(opcode) && opcode->space == SPACE_SHARED)
		summary->flags |= USES_SHARED;
	if (is_access(opcode) && (!opcode->space || opcode->space == SPACE_SHARED)) {
		summary->flags |= HAS_EVENT;
		summary->flags |= access_size(opcode) < sizeof(uint32_t) ? HAS_BYTE_ACCESS : 0;
	}
	if (opcode->traits & (MAY_ORDER | IS_STRONG) || opcode->op == OP_EXIT ||
	    (opcode->op == OP_CALL && !callee_of(insn)))
		summary->flags |= HAS_EVENT;
	find_size_hints(summary, function, insn);
	find_stride(summary, function, insn);
}

static bool inherit(struct summary *caller, const struct summary *callee)
{
	struct summary old = *caller;

	caller->flags |= callee->flags;
	caller->shared_words |= callee->shared_words;
	caller->strides |= callee->strides;
	for (int axis = 0; axis < 3; axis++)
		caller->compared[axis] |= callee->compared[axis];
	return memcmp(&old, caller, sizeof(old)) != 0;
}

void ptx_summarize_functions(struct explorer *explorer)
{
	struct check *check = explorer->check;
	VECTOR(struct slice *) pending = { 0 };

	for_each_item(each, check->module.functions) {
		const struct function *function = *each;
		struct slice *slice = &explorer->slices[function->index];

		if (!function->flow)
			continue;
		slice->function = function;
		for_each_item(insn, function->insns) {
			if (!function->flow->blocks[block_at(function, insn)].is_live)
				continue;
			summarize_insn(&slice->summary, function, insn);
			if (insn->opcode->op == OP_CALL && callee_of(insn))
				PUSH(&check->arena,
				     explorer->slices[callee_of(insn)->index].callers, slice);
		}
		explorer->has_shared |= slice->summary.flags & USES_SHARED;
		PUSH(&check->arena, pending, slice);
	}
	while (pending.count) {
		const struct slice *callee = pending.at[--pending.count];

		for_each_item(caller, callee->callers)
			if (inherit(&(*caller)->summary, &callee->summary))
				PUSH(&check->arena, pending, *caller);
	}
}

bool ptx_is_entered(const struct explorer *explorer, const struct insn *call)
{
	const struct function *callee = callee_of(call);

	return callee && (explorer->slices[callee->index].summary.flags & HAS_EVENT ||
			  (callee->results.count && callee->insns.count <= SMALL_FUNCTION));
}
