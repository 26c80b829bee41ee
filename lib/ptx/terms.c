// SPDX-License-Identifier: MIT
/* Arithmetic on a thread's terms. Symbolic ones are taken not to overflow. */
#include "execution.h"

#define GRID_SIZE 4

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
		return known_term(run->number % 3 == 2 ? GRID_SIZE - 1 : run->number % 3, 0);
	case SPECIAL_NCTAID:
		run->has_assumptions = true;
		return known_term(GRID_SIZE, 0);
	case SPECIAL_LANEID ... SPECIAL_LANEMASK_GE:
		return knows_warps(explorer) ? lane_term(special, thread) : UNTRACKED;
	case SPECIAL_FIXED:
		return symbol_term(ptx_hash(1, symbol->name->id), 0);
	default:
		return UNTRACKED;
	}
}

static struct term address_term(struct run *run, const struct symbol *variable)
{
	struct term term = symbol_term(ptx_hash(2, variable->index), 0);

	/* Each thread has its own at the same address, and what they hold is not followed. */
	if (variable->space == SPACE_LOCAL ||
	    (variable->space == SPACE_PARAM &&
	     !(variable->is_formal && run->explorer->root->function->is_kernel)))
		return UNTRACKED;
	if (variable->space != SPACE_SHARED)
		return term;
	/* All dynamic arrays start at one address. */
	if (variable->is_extern && !variable->size)
		term = symbol_term(ptx_hash(3, 0), 0);
	term.flags |= POINTS_TO_SHARED;
	*MAP_GET(&run->check->run_arena, &run->variables, term.unknown, const struct symbol *) =
		variable;
	return term;
}

struct term ptx_read_term(struct run *run, const struct thread *thread,
			  const struct operand *operand)
{
	const struct frame *frame = thread->frame;
	struct term term = UNTRACKED;

	if (operand->flags & (IS_PART | IS_INDEXED))
		return UNTRACKED;
	if (operand->kind == OPERAND_REGISTER) {
		uint32_t slot = frame->slice->slots[operand->symbol->index];

		if (slot != NONE)
			term = frame->registers[slot];
	} else if (operand->kind == OPERAND_INTEGER) {
		term = known_term(0, 0);
	} else if (operand->kind == OPERAND_FLOAT) {
		return symbol_term(ptx_hash(4, operand->number), 0);
	} else if (is_symbol(operand, SYMBOL_SPECIAL)) {
		term = special_term(run, thread->index, operand->symbol);
	} else if (is_symbol(operand, SYMBOL_VARIABLE) &&
		   (operand->symbol->space != SPACE_PARAM || !frame->caller)) {
		term = address_term(run, operand->symbol);
	}
	term.known += operand->number;
	term.known ^= !!(operand->flags & IS_NEGATED);
	return term;
}

void ptx_write_term(const struct thread *thread, const struct operand *operand, struct term term)
{
	const struct frame *frame = thread->frame;
	uint32_t slot =
		writes_register(operand) ? frame->slice->slots[operand->symbol->index] : NONE;

	if (slot == NONE)
		return;
	if (operand->flags & IS_PART || operand->symbol->vector > 1 ||
	    (term.unknown && operand->symbol->type.kind == TYPE_PRED))
		term = UNTRACKED;
	if (thread->assumed_frame)
		term.flags |= IS_ASSUMED;
	term.known = ptx_extend(term.known, operand->symbol->type.bits, true);
	frame->registers[slot] = term;
}

void ptx_write_results(const struct thread *thread, const struct insn *insn, struct term term)
{
	for_each_operand(operand, insn)
		ptx_write_term(thread, operand, term);
}

static struct term sum(struct term a, struct term b, uint64_t factor)
{
	a.known += factor * b.known;
	a.unknown += factor * b.unknown;
	return a;
}

static struct term product(struct term a, struct term b)
{
	uint64_t x = a.unknown, y = b.unknown;

	return (struct term){ a.known * b.known, a.known * y + b.known * x + x * y, 0 };
}

/* Sets the number and the symbols of @result, if the operation is a linear one. */
static bool compute_linear(const struct opcode *opcode, struct term *in, struct term *result)
{
	if (!is_integer(opcode->type) || !is_integer(opcode->source) ||
	    opcode->traits & (IS_HIGH | IS_INEXACT))
		return false;
	switch (opcode->op) {
	case OP_CVT:
		*result = in[0];
		return MIN(opcode->type.bits, opcode->source.bits) >= 32;
	case OP_ADD:
	case OP_SUB:
		*result = sum(in[0], in[1], opcode->op == OP_ADD ? 1 : -1);
		return true;
	case OP_NEG:
	case OP_NOT:
		*result = sum(known_term(-(opcode->op == OP_NOT), 0), in[0], -1);
		return true;
	case OP_MUL:
	case OP_MAD:
		*result = sum(product(in[0], in[1]), in[2], opcode->op == OP_MAD);
		return true;
	case OP_SHL:
		*result = sum(known_term(0, 0), in[0], 1ULL << in[1].known % WARP_SIZE);
		return !in[1].unknown && in[1].known < WARP_SIZE;
	default:
		return false;
	}
}

static bool fold_terms(const struct opcode *opcode, const struct term *in, struct term *result)
{
	uint64_t numbers[FOLD_INPUTS];

	for (int i = 0; i < FOLD_INPUTS; i++) {
		if (in[i].unknown)
			return false;
		numbers[i] = in[i].known;
	}
	result->unknown = 0;
	return ptx_fold(opcode, numbers, &result->known);
}

/* The instruction's inputs, and what they have in common. */
struct inputs {
	struct term at[FOLD_INPUTS];
	unsigned int flags;
	bool are_plain; /* each is one whole operand */
};

/* A fresh symbol that depends on all of the inputs, so threads that agree on those agree on it. */
static struct term opaque_term(struct run *run, const struct thread *thread, unsigned int flags)
{
	const struct insn *insn = current_insn(thread->frame);
	uint64_t hash = insn->opcode->id;

	/* Different hashes would claim that lanes can disagree where they may in fact be equal. */
	if (flags & PER_THREAD && !(flags & IS_PRIVATE))
		return UNTRACKED;
	for_each_operand(operand, insn)
		if (operand->flags & IS_READ && operand->position != POSITION_GUARD)
			hash = hash_term(hash, ptx_read_term(run, thread, operand));
	return symbol_term(hash, flags);
}

static struct term choose(struct term condition, struct term if_true, struct term if_false)
{
	struct term chosen = condition.known & 1 ? if_true : if_false;

	chosen.flags |= condition.flags & (PER_THREAD | IS_ASSUMED);
	return condition.flags & IS_TRACKED ? chosen : UNTRACKED;
}

static struct term compute_integer(struct run *run, const struct thread *thread,
				   struct inputs *inputs)
{
	const struct opcode *opcode = current_insn(thread->frame)->opcode;
	bool is_unsigned = opcode->type.kind != TYPE_SIGNED;
	struct term *in = inputs->at, result;

	if (opcode->op == OP_SETP && (in[0].unknown || in[1].unknown)) {
		result = ptx_compare(run, thread, opcode->mode, is_unsigned, in[0], in[1]);
		result.known = ptx_combine(opcode->combine, result.known, in[2].known & 1);
		result.flags |= in[2].flags & (PER_THREAD | IS_ASSUMED);
		return result;
	}
	if ((opcode->op == OP_MIN || opcode->op == OP_MAX) && (in[0].unknown || in[1].unknown) &&
	    !(opcode->traits & IS_INEXACT))
		return choose(ptx_compare(run, thread, opcode->op == OP_MIN ? MODE_LT : MODE_GT,
					  is_unsigned, in[0], in[1]),
			      in[0], in[1]);
	if (opcode->op == OP_SHR && in[0].unknown && !in[1].unknown && in[1].known < WARP_SIZE &&
	    inputs->flags == IS_TRACKED)
		return ptx_shift_right(run, in[0], in[1].known);
	if (!fold_terms(opcode, in, &result) && !compute_linear(opcode, in, &result)) {
		/* As in (n - tid) / 4: giving n a value keeps the threads in step. */
		if (!(in[0].flags & PER_THREAD) || inputs->flags & (IS_PRIVATE | POINTS_TO_SHARED))
			return opaque_term(run, thread, inputs->flags);
		in[0] = ptx_concretize(run, in[0]);
		if (!fold_terms(opcode, in, &result))
			return UNTRACKED;
	}
	result.flags = inputs->flags & ~(result.unknown ? 0 : POINTS_TO_SHARED | IS_PRIVATE);
	return result;
}

static struct inputs read_inputs(struct run *run, const struct thread *thread,
				 const struct insn *insn)
{
	struct inputs inputs = { .are_plain = true };
	unsigned int tracked = IS_TRACKED;

	for_each_operand(operand, insn) {
		struct term term;

		inputs.are_plain &= !(operand->flags & IN_VECTOR);
		if (!(operand->flags & IS_READ) || operand->position == POSITION_GUARD)
			continue;
		term = ptx_read_term(run, thread, operand);
		tracked &= term.flags;
		inputs.flags |= term.flags & ~IS_TRACKED;
		if (operand->position - 1U < FOLD_INPUTS)
			inputs.at[operand->position - 1] = term;
	}
	inputs.flags |= tracked;
	return inputs;
}

static struct term compute(struct run *run, const struct thread *thread, const struct insn *insn)
{
	const struct opcode *opcode = insn->opcode;
	struct inputs inputs = read_inputs(run, thread, insn);

	if (inputs.are_plain && opcode->op == OP_SELP)
		return choose(inputs.at[2], inputs.at[0], inputs.at[1]);
	if (!(inputs.flags & IS_TRACKED))
		return UNTRACKED;
	if (inputs.are_plain && (opcode->op == OP_MOV || opcode->op == OP_CVTA))
		return inputs.at[0];
	if (opcode->op == OP_ISSPACEP)
		return inputs.flags & POINTS_TO_SHARED ?
			       known_term(opcode->space == SPACE_SHARED, 0) :
			       UNTRACKED;
	if (inputs.are_plain && is_integer(opcode->type) && is_integer(opcode->source))
		return compute_integer(run, thread, &inputs);
	return opaque_term(run, thread, inputs.flags);
}

void ptx_compute(struct run *run, const struct thread *thread)
{
	const struct insn *insn = current_insn(thread->frame);
	struct term result;

	if (!(insn->opcode->traits & IS_PURE)) {
		ptx_write_results(thread, insn, UNTRACKED);
		return;
	}
	result = compute(run, thread, insn);
	for_each_operand(operand, insn) {
		struct term term = result;

		if (!writes_register(operand) || operand->position)
			continue;
		if (operand->flags & IS_SECOND)
			term = UNTRACKED;
		else if (operand != insn->operands && term.flags & IS_TRACKED)
			term = symbol_term(hash_term(operand - insn->operands, term), term.flags);
		if (term.unknown && operand->symbol->type.kind == TYPE_PRED)
			term = ptx_compare(run, thread, MODE_GT, false, term, known_term(0, 0));
		ptx_write_term(thread, operand, term);
	}
}
