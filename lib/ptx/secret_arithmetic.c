// SPDX-License-Identifier: MIT
/* The result of an instruction: which source is its pointer, if any, and its range. */
#include "secret.h"

/* A number below this is an index: 32 bits, times the size of an element. */
#define MAX_INDEX (1LL << 40)

static bool is_source(const struct operand *operand)
{
	return operand->flags & IS_READ && !(operand->flags & IN_ADDRESS) &&
	       operand->position != POSITION_GUARD;
}

/* Whether the result is the source at @position, moved by the other sources. */
static bool keeps_pointer(const struct opcode *opcode, unsigned int position)
{
	if (opcode->op == OP_MOV || opcode->op == OP_CVTA || opcode->op == OP_SUB)
		return position == 1;
	return opcode->op == OP_ADD || (opcode->op == OP_MAD && position == 3);
}

static bool is_product(const struct insn *insn)
{
	const struct operand *shift = insn->opcode->op == OP_SHL ? operand_at(insn, 2) : NULL;

	/* A shift by a byte or more may be putting a pointer together. */
	return !guard_of(insn) && (insn->opcode->op == OP_MUL ||
				   (shift && shift->kind == OPERAND_INTEGER && shift->number < 8));
}

/* Whether a term of a sum is a product, or too small to be a 64-bit pointer. */
static bool is_offset(const struct tracker *tracker, const struct operand *term, struct taint taint)
{
	const struct opcode *sum = tracker->site.insn->opcode;
	const struct insn *origin =
		reads_register(term) ? definition_of(tracker->site.function, term->before) : NULL;

	if (sum->op == OP_MAD && term->position < 3)
		return true;
	return (sum->op == OP_ADD || sum->op == OP_SUB) &&
	       ((origin && is_product(origin)) ||
		(sum->type.bits == 64 && !taint.regions && taint.range.low > -MAX_INDEX &&
		 taint.range.high < MAX_INDEX));
}

/*
 * The regions of the source that the instruction moves, if that is surely a pointer. There are none
 * if another source may cancel it, as in p - q and p + (q - p).
 */
uint64_t ptx_find_base(struct tracker *tracker)
{
	const struct insn *insn = tracker->site.insn;
	uint64_t base = 0, others = 0;

	for_each_operand(operand, insn) {
		bool is_kept = keeps_pointer(insn->opcode, operand->position);
		struct taint source;

		if (!is_source(operand) || operand->flags & IN_VECTOR)
			continue;
		source = taint_of(tracker, operand);
		if (insn->opcode->op == OP_SUB && !is_kept &&
		    (source.regions || source.may_be_foreign) &&
		    !is_offset(tracker, operand, source))
			return 0;
		*(is_kept && !source.may_be_index ? &base : &others) |= source.regions;
	}
	return base & others ? 0 : base;
}

/* What is added to @base is an index, wherever it came from. */
static struct taint source_of(struct tracker *tracker, const struct operand *operand, uint64_t base)
{
	struct taint source = taint_of(tracker, operand);

	if (!base || !source.may_be_index || source.regions & tracker->secret_bits)
		return source;
	source.range = source.regions ? ANY_NUMBER : source.range;
	source.regions = 0;
	source.may_be_foreign = false;
	return source;
}

struct taint ptx_join_sources(struct tracker *tracker, uint64_t base)
{
	const struct opcode *opcode = tracker->site.insn->opcode;
	struct taint taint = { 0 };
	bool has_pointer_term = false, has_foreign_term = false;

	for_each_operand(operand, tracker->site.insn) {
		struct taint source;

		if (!is_source(operand))
			continue;
		source = source_of(tracker, operand, base);
		taint = ptx_join_taints(taint, source);
		if (base || !is_offset(tracker, operand, source)) {
			has_pointer_term |= source.regions;
			has_foreign_term |= source.may_be_foreign;
		}
	}
	if (has_pointer_term)
		taint.may_be_foreign = has_foreign_term;
	taint.may_be_index = !base && !(opcode->op == OP_CVTA && taint.regions);
	/* Such as alloca, whose result does not come from its operands. */
	if (opcode->op <= OP_OTHER && !(opcode->traits & IS_PURE))
		taint = ptx_join_taints(taint, FOREIGN_TAINT);
	return taint;
}

static struct taint select_one(struct tracker *tracker, struct taint sources)
{
	const struct insn *insn = tracker->site.insn;
	struct taint either = { .secret = sources.secret };

	for (unsigned int position = 1; position <= 2; position++) {
		ptx_assume(tracker, operand_at(insn, 3), position == 1);
		either = ptx_join_taints(either, ptx_operand_taint(tracker, &tracker->on_edge,
								   operand_at(insn, position)));
	}
	return either;
}

/* Finds the range of the result, given @result as the join of the sources. */
struct taint ptx_compute_taint(struct tracker *tracker, struct taint result, uint64_t base)
{
	const struct insn *insn = tracker->site.insn;
	struct range in[FOLD_INPUTS] = { ANY_NUMBER, ANY_NUMBER, ANY_NUMBER, ANY_NUMBER };
	uint64_t regions = 0;

	result.range = ANY_NUMBER;
	if (insn->opcode->op < OP_MOV || insn->opcode->op > OP_SELP ||
	    (result.secret && !result.regions) ||
	    (insn->opcode->op == OP_MIN && insn->positions > 3))
		return result;
	for_each_operand(operand, insn)
		if (operand->flags & IN_VECTOR)
			return result;
	if (insn->opcode->op == OP_SELP)
		return select_one(tracker, result);
	for (unsigned int position = 1; position < MIN(insn->positions, FOLD_INPUTS); position++) {
		const struct operand *operand = operand_at(insn, position);
		struct taint source =
			operand ? source_of(tracker, operand, base) : number_in(ANY_NUMBER);

		if (source.regions && (regions || !keeps_pointer(insn->opcode, position)))
			return result;
		regions |= source.regions;
		in[position - 1] = source.range;
	}
	result.range = ptx_compute_range(insn->opcode, in);
	return result;
}
