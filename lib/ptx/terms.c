// SPDX-License-Identifier: MIT
/* Arithmetic on a thread's terms. Symbolic ones are taken not to overflow. */
#include "execution.h"

#define MAX_RELATED_SHIFT 16
#define MIN_TILE 16
#define MAX_TILE 4096

/* Counts for successive runs: one that fills a pipeline, then each remainder of an unrolled loop.
 */
static const uint8_t counts[] = { 16, 15, 14, 13, 3, 2, 1, 4, 7, 6, 5, 8, 11, 10, 9, 12 };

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

/* Computes the result for all symbols being 0. */
static bool fold_numbers(const struct opcode *opcode, const struct term *in, uint64_t *result)
{
	uint64_t numbers[FOLD_INPUTS];

	for (int i = 0; i < FOLD_INPUTS; i++)
		numbers[i] = in[i].known;
	return ptx_fold(opcode, numbers, result);
}

static bool fold_terms(const struct opcode *opcode, const struct term *in, struct term *result)
{
	for (int i = 0; i < FOLD_INPUTS; i++)
		if (in[i].unknown)
			return false;
	result->unknown = 0;
	return fold_numbers(opcode, in, &result->known);
}

/* The instruction's inputs, and what they have in common. */
struct inputs {
	struct term at[FOLD_INPUTS];
	unsigned int flags;
	uint64_t hash; /* of the opcode and all inputs */
	bool are_plain; /* each is one whole operand */
};

/* A fresh symbol that depends on all of the inputs, so threads that agree on those agree on it. */
static struct term opaque_term(const struct inputs *inputs)
{
	unsigned int flags = inputs->flags;

	/* A symbol for each thread would let them diverge, though their values may in fact be
	 * equal. */
	if (flags & PER_THREAD && !(flags & IS_PRIVATE))
		return UNTRACKED;
	return symbol_term(ptx_hash(inputs->hash, 0), flags & ~(IS_UNIFORM | IS_SCALED));
}

static struct term choose(struct term condition, struct term if_true, struct term if_false)
{
	struct term chosen = condition.known & 1 ? if_true : if_false;

	chosen.flags |= condition.flags & ~(IS_TRACKED | SYMBOL_FLAGS);
	return condition.flags & IS_TRACKED ? chosen : UNTRACKED;
}

static struct fact fact_at(const struct thread *thread, unsigned int position)
{
	return ptx_fact_of(thread->frame->slice->function,
			   operand_at(current_insn(thread), position));
}

static struct term compare_inputs(struct run *run, const struct thread *thread,
				  const struct term *in)
{
	const struct opcode *opcode = current_insn(thread)->opcode;
	bool is_unsigned = opcode->type.kind != TYPE_SIGNED;
	struct term result;

	/* No path is taken that the ranges of the operands rule out. */
	for (unsigned int i = 0; i < 2; i++) {
		struct fact fact;

		if (!in[i].unknown)
			continue;
		fact = fact_at(thread, i + 1);
		if (fact.is_set && has_proved_range(&fact))
			ptx_constrain(run, in[i], fact.low, fact.high);
	}
	if (opcode->op != OP_SETP)
		return choose(ptx_compare(run, thread, opcode->op == OP_MIN ? MODE_LT : MODE_GT,
					  is_unsigned, in[0], in[1]),
			      in[0], in[1]);
	result = ptx_compare(run, thread, opcode->mode, is_unsigned, in[0], in[1]);
	result.known = ptx_combine(opcode->combine, result.known, in[2].known & 1);
	result.flags |= in[2].flags & ~IS_TRACKED;
	return result;
}

/* Compilers write an addition as "or" where they know that no bit carries. */
static bool is_disjoint_or(const struct thread *thread, const struct term *in)
{
	unsigned int symbolic = !in[0].unknown;
	struct fact fact = fact_at(thread, symbolic + 1);

	return !in[!symbolic].unknown &&
	       in[!symbolic].known < 1U << __builtin_ctz(fact.bits | 1U << fact.known_bits);
}

/* A remainder by a small number is of an unrolled loop's count, and by a larger one of a length. */
static uint64_t tile_of(const struct opcode *opcode, uint64_t constant)
{
	uint64_t modulus = constant;

	if (opcode->op == OP_AND)
		modulus = constant & 1 ? constant + 1 : constant & -constant;
	return modulus >= MIN_TILE && modulus <= MAX_TILE ? modulus : 1;
}

/* An operation on a uniform symbol and a constant, done so that the two stay related. */
static bool relate_to_symbol(struct run *run, const struct opcode *opcode, struct term *in,
			     struct term *result)
{
	uint64_t constant = in[1].known;

	if (opcode->op == OP_SHR && constant + 1 == opcode->type.bits) {
		*result = ptx_sign_of(run, in[0]);
		result->known *= opcode->type.kind == TYPE_SIGNED ? -1 : 1;
		return true;
	}
	if ((opcode->op == OP_SHR && constant < WARP_SIZE) ||
	    (opcode->op == OP_DIV && constant - 1 < INT32_MAX)) {
		*result =
			ptx_divide(run, in[0], opcode->op == OP_SHR ? 1ULL << constant : constant);
		return true;
	}
	if (opcode->op == OP_SHL && constant - 1 < MAX_RELATED_SHIFT)
		ptx_note_product(run, in[0], 1ULL << constant);
	else if (opcode->op == OP_MUL && !(opcode->traits & IS_HIGH) &&
		 constant - 2 < 1U << MAX_RELATED_SHIFT)
		ptx_note_product(run, in[0], constant);
	/* A producer and a consumer must agree on a count, however their loops were unrolled. */
	if ((opcode->op == OP_AND || opcode->op == OP_REM) &&
	    run->explorer->root->summary.flags & IS_PIPELINED)
		in[0] = ptx_concretize(run, in[0],
				       in[0].known + counts[run->number % ARRAY_SIZE(counts)] *
							     tile_of(opcode, constant));
	return false;
}

/* As "x / 32", "x >> 5" and "x & 31" do. */
static bool finds_warp_or_lane(const struct opcode *opcode, uint64_t constant)
{
	uint64_t whole_warp = opcode->op == OP_SHR ? __builtin_ctz(WARP_SIZE) : WARP_SIZE;

	return constant == whole_warp || constant == WARP_SIZE - 1;
}

static struct term compute_nonlinear(struct run *run, const struct thread *thread,
				     struct inputs *inputs)
{
	const struct opcode *opcode = current_insn(thread)->opcode;
	/* Whole warps, and enough for each thread to have several iterations of a strided loop. */
	int64_t typical = (4LL + run->number % 4) * run->explorer->thread_count;
	struct term *in = inputs->at, result;
	uint64_t number;

	if (inputs->flags & IS_PRIVATE) {
		/* The number stays what the result is if the data is 0; see memory.c. */
		result = opaque_term(inputs);
		if (fold_numbers(opcode, in, &number) && number <= UINT16_MAX)
			result.known = number;

		return result;
	}
	if (!(in[0].flags & PER_THREAD) || in[0].flags & IS_SCALED)
		return opaque_term(inputs);
	/* As in (n - tid) / 4: giving n a value keeps the threads consistent. A probe tries others.
	 */
	run->explorer->has_symbolic_address |= current_step(thread)->level == LEVEL_CONTROL;
	/* An offset that is divided into warps is taken to be aligned to them. */
	typical += run->number == RAGGED_RUN && !finds_warp_or_lane(opcode, in[1].known);
	in[0] = ptx_concretize(run, in[0], in[0].known + typical);
	return fold_terms(opcode, in, &result) ? known_term(result.known, inputs->flags) :
						 UNTRACKED;
}

static struct term compute_integer(struct run *run, const struct thread *thread,
				   struct inputs *inputs)
{
	const struct opcode *opcode = current_insn(thread)->opcode;
	struct term *in = inputs->at, result;
	bool is_symbolic = in[0].unknown || in[1].unknown;
	enum op op = opcode->op;

	if (is_symbolic && (op == OP_SETP || op == OP_MIN || op == OP_MAX) &&
	    !(opcode->traits & IS_INEXACT))
		return compare_inputs(run, thread, in);
	if (in[0].unknown && !in[1].unknown &&
	    !(inputs->flags & (PER_THREAD | IS_PRIVATE | IS_ASSUMED)) &&
	    relate_to_symbol(run, opcode, in, &result))
		return result;
	if (is_symbolic && op == OP_OR && is_disjoint_or(thread, in))
		result = sum(in[0], in[1], 1);
	else if (!fold_terms(opcode, in, &result) && !compute_linear(opcode, in, &result))
		return compute_nonlinear(run, thread, inputs);
	if ((op == OP_MUL || op == OP_MAD || op == OP_SHL) &&
	    ((in[0].unknown && in[1].flags & PER_THREAD) ||
	     (in[1].unknown && in[0].flags & PER_THREAD)))
		inputs->flags |= IS_SCALED;
	result.flags = inputs->flags & ~(result.unknown ? 0 : SYMBOL_FLAGS);
	return result;
}

/* "mov.b64 d, {low, high}", with which compilers put a matrix descriptor together. */
static bool pack_numbers(struct run *run, const struct thread *thread, const struct insn *insn,
			 uint64_t *packed)
{
	const struct operand *member = insn->operands + 1;

	if (insn->opcode->op != OP_MOV || insn->opcode->type.bits != 64 ||
	    insn->operand_count < 3 || member[0].position != 1 || member[1].position != 1 ||
	    member->kind != OPERAND_REGISTER || member->symbol->type.bits != 32)
		return false;
	*packed = (uint32_t)ptx_read_term(run, thread, &member[0]).known |
		  ptx_read_term(run, thread, &member[1]).known << 32;
	return true;
}

static struct term convert_address(const struct insn *insn, struct term address)
{
	const struct opcode *opcode = insn->opcode;

	/* A probe makes a number of each parameter, but this one turns out to be a pointer. */
	if (opcode->space == SPACE_GLOBAL && !address.unknown && address.flags & FROM_INPUT)
		address.unknown = ptx_hash(7, operand_at(insn, 1)->before) | 1;
	if (opcode->space == SPACE_SHARED)
		address.known += opcode->traits & IS_TO_SPACE ? -SHARED_WINDOW : SHARED_WINDOW;
	return address;
}

static void add_input(struct inputs *inputs, unsigned int position, struct term term)
{
	uint64_t hash = (inputs->hash + term.unknown) * HASH_FACTOR;

	inputs->hash = ((hash ^ hash >> 32) + term.known) * HASH_FACTOR;
	inputs->flags = (inputs->flags | (term.flags & ~IS_TRACKED)) & (term.flags | ~IS_TRACKED);
	if (position - 1U < FOLD_INPUTS)
		inputs->at[position - 1] = term;
}

static struct inputs read_inputs(struct run *run, const struct thread *thread,
				 const struct insn *insn)
{
	struct inputs inputs = { .hash = insn->opcode->id, .flags = IS_TRACKED, .are_plain = true };

	for_each_operand(operand, insn) {
		inputs.are_plain &= !(operand->flags & IN_VECTOR);
		if (operand->flags & IS_READ && operand->position != POSITION_GUARD)
			add_input(&inputs, operand->position, ptx_read_term(run, thread, operand));
	}
	return inputs;
}

static bool is_own_data(struct term term)
{
	return term.flags & IS_TRACKED && term.flags & (IS_PRIVATE | IS_ASSUMED);
}

static struct term compute(struct run *run, const struct thread *thread, struct inputs *inputs)
{
	const struct insn *insn = current_insn(thread);
	const struct opcode *opcode = insn->opcode;
	uint64_t number;

	if (inputs->are_plain && opcode->op == OP_SELP)
		return choose(inputs->at[2], inputs->at[0], inputs->at[1]);
	/* A comparison with the thread's own data can go either way, whatever it is compared with.
	 */
	if (opcode->op == OP_SETP && !opcode->combine && !(inputs->flags & IS_TRACKED) &&
	    (is_own_data(inputs->at[0]) || is_own_data(inputs->at[1])))
		return symbol_term(ptx_hash(6, ++run->explorer->serial), PER_THREAD | IS_PRIVATE);
	if (!(inputs->flags & IS_TRACKED))
		return UNTRACKED;
	if (inputs->are_plain && opcode->op == OP_MOV)
		return inputs->at[0];
	if (inputs->are_plain && opcode->op == OP_CVTA)
		return convert_address(insn, inputs->at[0]);
	if (opcode->op == OP_MAP_ADDRESS) {
		run->maps_addresses = true;
		run->partly_recorded = ALL_VARIABLES;
		return is_known(inputs->at[1]) && !inputs->at[1].known ? inputs->at[0] : UNTRACKED;
	}
	/* Any other pointer that is tracked came from a parameter or from memory. */
	if (opcode->op == OP_ISSPACEP)
		return known_term(
			opcode->space ==
				(is_shared_pointer(inputs->at[0]) ? SPACE_SHARED : SPACE_GLOBAL),
			0);
	if (!(inputs->flags & SYMBOL_FLAGS) && pack_numbers(run, thread, insn, &number))
		return known_term(number, inputs->flags);
	if (inputs->are_plain && is_integer(opcode->type) && is_integer(opcode->source))
		return compute_integer(run, thread, inputs);
	if (inputs->are_plain && !(inputs->flags & SYMBOL_FLAGS) &&
	    ptx_fold_float(opcode,
			   (uint64_t[FOLD_INPUTS]){ inputs->at[0].known, inputs->at[1].known,
						    inputs->at[2].known },
			   &number))
		return known_term(number, inputs->flags);
	return opaque_term(inputs);
}

/* The result of a step of plain arithmetic, whose inputs are not all numbers. */
struct term ptx_compute_symbolic(struct run *run, const struct thread *thread,
				 const struct term in[STEP_INPUTS])
{
	const struct insn *insn = current_insn(thread);
	struct inputs inputs = { .hash = insn->opcode->id, .flags = IS_TRACKED, .are_plain = true };
	struct term result;

	for (unsigned int position = 1; position < insn->positions; position++)
		add_input(&inputs, position, in[position - 1]);
	result = compute(run, thread, &inputs);
	if (result.unknown && current_step(thread)->result_bits == 1)
		return ptx_compare(run, thread, MODE_GT, false, result, known_term(0, 0));
	return result;
}

/* The reverse of pack_numbers(), as when a matrix descriptor is advanced by its low half. */
static bool unpack_number(struct run *run, const struct thread *thread, const struct insn *insn)
{
	const struct operand *half = insn->operands;
	struct term whole;

	if (insn->opcode->op != OP_MOV || insn->opcode->type.bits != 64 ||
	    insn->operand_count < 3 || half[1].position || half[2].position != 1 ||
	    half[2].flags & IN_VECTOR)
		return false;
	whole = ptx_read_term(run, thread, &half[2]);
	if (!is_known(whole))
		return false;
	for (int i = 0; i < 2; i++)
		ptx_write_term(thread, &half[i],
			       known_term((int32_t)(whole.known >> 32 * i), whole.flags));
	return true;
}

void ptx_compute(struct run *run, const struct thread *thread)
{
	const struct insn *insn = current_insn(thread);
	struct inputs inputs;
	struct term result;

	if ((insn->opcode->traits & (IS_PURE | READS_CARRY)) != IS_PURE) {
		ptx_write_results(thread, current_step(thread), UNTRACKED);
		return;
	}
	/* Most that come here take the address of a variable, or read a special register. */
	if (insn->opcode->op == OP_MOV && insn->operand_count == 2) {
		ptx_write_term(thread, insn->operands,
			       ptx_read_term(run, thread, insn->operands + 1));
		return;
	}
	if (unpack_number(run, thread, insn))
		return;
	inputs = read_inputs(run, thread, insn);
	result = compute(run, thread, &inputs);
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
