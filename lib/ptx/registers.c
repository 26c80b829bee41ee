// SPDX-License-Identifier: MIT
/* Reads and writes the terms of a thread's operands: registers, special registers and variables. */
#include "execution.h"

/* A run is of one of the last blocks of a small grid or of a large one. */
#define SMALL_GRID 4
#define LARGE_GRID 100

static struct term lane_term(enum special special, uint32_t thread)
{
	uint32_t own = 1U << thread % WARP_SIZE, below = own - 1;
	const uint32_t values[] = {
		[SPECIAL_LANEID] = thread % WARP_SIZE, [SPECIAL_WARPID] = thread / WARP_SIZE,
		[SPECIAL_LANEMASK_EQ] = own,	       [SPECIAL_LANEMASK_LT] = below,
		[SPECIAL_LANEMASK_LE] = below | own,   [SPECIAL_LANEMASK_GT] = ~(below | own),
		[SPECIAL_LANEMASK_GE] = ~below,
	};

	return known_term((int32_t)values[special], PER_THREAD);
}

static struct term special_term(struct run *run, uint32_t thread, const struct symbol *symbol)
{
	const struct explorer *explorer = run->explorer;
	enum special special = symbol->index;
	uint32_t grid = run->number & 2 ? LARGE_GRID : SMALL_GRID;

	switch (special) {
	case SPECIAL_TID_X ... SPECIAL_TID_Z:
		return known_term(ptx_coordinate(explorer, thread, special), PER_THREAD);
	case SPECIAL_NTID_X ... SPECIAL_NTID_Z:
		run->has_read_size = true;
		return known_term(explorer->shape[special - SPECIAL_NTID_X], FROM_BLOCK_SIZE);
	/* Numbers, not symbols, so that a global thread id can be divided into warps. */
	case SPECIAL_CTAID:
		run->has_assumptions |= run->number;
		run->has_choices = true;
		return known_term(grid - SMALL_GRID + (run->number ^ run->number >> 1) % SMALL_GRID,
				  FROM_INPUT);
	case SPECIAL_NCTAID:
		run->has_assumptions = true;
		return known_term(grid, FROM_INPUT);
	case SPECIAL_LANEID ... SPECIAL_LANEMASK_GE:
		return knows_warps(explorer) ? lane_term(special, thread) : UNTRACKED;
	/* The block is the first of its cluster, which is all of it in most launches. */
	case SPECIAL_CLUSTER_RANK:
		return known_term(0, FROM_INPUT);
	case SPECIAL_FIXED:
		return symbol_term(ptx_hash(1, symbol->name->id), 0);
	default:
		return UNTRACKED;
	}
}

static struct term address_term(struct run *run, const struct symbol *variable)
{
	if (variable->space == SPACE_SHARED)
		return ptx_shared_address(run, variable);
	/* Local memory and call arguments are private to each thread, and are not followed here. */
	if (variable->space == SPACE_LOCAL ||
	    (variable->space == SPACE_PARAM &&
	     !(variable->is_formal && run->explorer->root->function->is_kernel)))
		return UNTRACKED;
	return symbol_term(ptx_hash(2, variable->index), 0);
}

/* NULL if the register is not in the thread's slice. */
static struct term *register_of(const struct thread *thread, const struct symbol *reg)
{
	const struct frame *frame = thread->frame;
	uint32_t slot = frame->slice->slots[reg->index];

	if (frame->slice->levels[reg->index] > thread->level)
		return NULL;
	return &(slot & 1 ? frame->slice->common.at : frame->registers)[slot / 2];
}

/* Not inlined, so that reading a register stays cheap. */
static __attribute__((noinline)) struct term
read_other(struct run *run, const struct thread *thread, const struct operand *operand)
{
	if (is_symbol(operand, SYMBOL_SPECIAL))
		return special_term(run, thread->index, operand->symbol);
	if (is_symbol(operand, SYMBOL_VARIABLE) &&
	    (operand->symbol->space != SPACE_PARAM || !thread->frame->caller))
		return address_term(run, operand->symbol);
	return UNTRACKED;
}

struct term ptx_read_term(struct run *run, const struct thread *thread,
			  const struct operand *operand)
{
	struct term term = UNTRACKED;

	if (operand->flags & (IS_PART | IS_INDEXED))
		return UNTRACKED;
	if (operand->kind == OPERAND_REGISTER) {
		const struct term *reg = register_of(thread, operand->symbol);

		if (reg)
			term = *reg;
	} else if (operand->kind == OPERAND_INTEGER) {
		term = known_term(0, 0);
	} else if (operand->kind == OPERAND_FLOAT) {
		return float_term(operand->number);
	} else {
		term = read_other(run, thread, operand);
	}
	term.known += operand->number;
	term.known ^= !!(operand->flags & IS_NEGATED);
	return term;
}

struct term ptx_operand_term(struct run *run, const struct thread *thread, unsigned int position)
{
	return ptx_read_term(run, thread, operand_at(current_insn(thread), position));
}

void ptx_write_term(const struct thread *thread, const struct operand *operand, struct term term)
{
	struct term *reg = writes_register(operand) ? register_of(thread, operand->symbol) : NULL;

	if (!reg)
		return;
	if (operand->flags & IS_PART || operand->symbol->vector > 1 ||
	    (term.unknown && operand->symbol->type.kind == TYPE_PRED))
		term = UNTRACKED;
	if (thread->by_data.frame)
		term.flags |= IS_ASSUMED;
	term.known = ptx_extend(term.known, operand->symbol->type.bits, true);
	*reg = term;
}

void ptx_write_results(const struct thread *thread, const struct step *step, struct term term)
{
	if (step->result_level > thread->level)
		return;
	for_each_operand(operand, step->insn)
		ptx_write_term(thread, operand, term);
}
