// SPDX-License-Identifier: MIT
/*
 * Conditional constant propagation, extended to ranges, known low bits and pointer origins.
 * A bound that grows in a loop is widened to UNBOUNDED, and is assumed not to wrap around.
 */
#include "flow.h"

#define TRACKED_BITS 8

static const struct fact anything = { -UNBOUNDED, UNBOUNDED, .is_set = true };

static struct fact constant(int64_t number)
{
	return (struct fact){ number, number, .known_bits = TRACKED_BITS, .bits = number,
			      .is_set = true };
}

static struct fact between(int64_t low, int64_t high)
{
	return low == high ? constant(low) : (struct fact){ low, high, .is_set = true };
}

static bool is_address(const struct fact *fact)
{
	return fact->base || fact->space;
}

static unsigned int trailing_zeros(const struct fact *fact)
{
	return __builtin_ctz(fact->bits | 1U << fact->known_bits);
}

static void set_range(struct fact *fact, __int128 low, __int128 high)
{
	bool is_lost = low >= UNBOUNDED || high <= -UNBOUNDED;

	fact->low = is_lost || low < -UNBOUNDED ? -UNBOUNDED : low;
	fact->high = is_lost || high > UNBOUNDED ? UNBOUNDED : high;
}

/* Forgets a range that does not fit in @bits, since the value may then have wrapped. */
static struct fact fit(struct fact fact, unsigned int bits)
{
	int64_t limit = bits >= 63 ? UNBOUNDED : 1LL << (MAX(bits, 1) - 1);

	if (is_constant(&fact))
		return constant(ptx_extend(fact.low, bits, true));
	if ((fact.low != -UNBOUNDED && (fact.low < -limit || fact.low >= limit)) ||
	    (fact.high != UNBOUNDED && (fact.high <= -limit || fact.high >= limit))) {
		fact.low = -UNBOUNDED;
		fact.high = UNBOUNDED;
	}
	return fact;
}

static struct fact add(struct fact a, struct fact b)
{
	struct fact sum = is_address(&b) ? b : a;

	if (is_address(&a) && is_address(&b))
		return anything;
	set_range(&sum, MIN(a.low, b.low) == -UNBOUNDED ? -UNBOUNDED : (__int128)a.low + b.low,
		  MAX(a.high, b.high) == UNBOUNDED ? UNBOUNDED : (__int128)a.high + b.high);
	sum.known_bits = MIN(a.known_bits, b.known_bits);
	sum.bits = a.bits + b.bits;
	sum.special = 0;
	return sum;
}

static struct fact multiply(struct fact a, struct fact b)
{
	struct fact product = anything;

	if (is_address(&a) || is_address(&b))
		return anything;
	if (is_constant(&a) || is_constant(&b)) {
		const struct fact *range = is_constant(&b) ? &a : &b;
		__int128 factor = is_constant(&b) ? b.low : a.low;

		set_range(&product, MIN(range->low * factor, range->high * factor),
			  MAX(range->low * factor, range->high * factor));
	}
	product.known_bits =
		MIN(MIN(a.known_bits + trailing_zeros(&b), b.known_bits + trailing_zeros(&a)),
		    TRACKED_BITS);
	product.bits = a.bits * b.bits;
	return product;
}

/* The value as an instruction of @type sees it. */
static struct fact read_as(struct fact fact, struct type type)
{
	struct fact fitted = fit(fact, type.bits);

	if (type.kind == TYPE_SIGNED || type.bits >= 64 || fitted.low >= 0 || is_address(&fact))
		return fitted;
	if (is_constant(&fitted))
		return constant(ptx_extend(fitted.low, type.bits, false));
	fitted.low = 0;
	fitted.high = ptx_extend(~0ULL, type.bits, false);
	return fitted;
}

static struct fact mask(struct fact a, struct fact b)
{
	struct fact result = anything;

	if (is_address(&a) || is_address(&b))
		return anything;
	if (a.low >= 0 || b.low >= 0)
		result = between(
			0, MIN(a.low >= 0 ? a.high : UNBOUNDED, b.low >= 0 ? b.high : UNBOUNDED));
	result.known_bits = MAX(trailing_zeros(&a), trailing_zeros(&b));
	return result;
}

/* Compilers write an addition as "or" where they know that no bit carries. */
static struct fact set_bits(struct fact a, struct fact b)
{
	unsigned int zeros = trailing_zeros(&a);

	if (is_address(&a))
		zeros = a.base ? MIN(zeros, (unsigned int)__builtin_ctz(a.base->align)) : 0;
	return !is_address(&b) && b.low >= 0 && b.high < 1 << zeros ? add(a, b) : anything;
}

static struct fact join(struct fact a, struct fact b)
{
	struct fact both = a;

	if (!a.is_set || !b.is_set)
		return a.is_set ? a : b;
	if (a.base != b.base || a.space != b.space || a.is_generic != b.is_generic) {
		both = anything;
		if (a.space == b.space && a.is_generic == b.is_generic) {
			both.space = a.space;
			both.is_generic = a.is_generic;
		}
		return both;
	}
	if (a.low != b.low || a.high != b.high)
		set_range(&both, MIN(a.low, b.low), MAX(a.high, b.high));
	both.known_bits = __builtin_ctz((a.bits ^ b.bits) | 1U << MIN(a.known_bits, b.known_bits));
	both.special = a.special == b.special ? a.special : 0;
	return both;
}

static struct fact fact_of_symbol(const struct function *function, const struct symbol *symbol)
{
	struct fact fact = anything;

	if (symbol->kind == SYMBOL_VARIABLE) {
		fact = constant(0);
		fact.base = symbol;
		fact.space = symbol->space;
	} else if (symbol->kind == SYMBOL_SPECIAL) {
		uint32_t size = symbol->index <= SPECIAL_TID_Z ?
					function->required_block[symbol->index] :
					0;

		if (symbol->index <= SPECIAL_TID_Z)
			fact = between(0, (size > 1 ? size : MAX_THREADS) - 1);
		else if (symbol->index <= SPECIAL_NTID_Z)
			fact = between(1, MAX_THREADS);
		else if (symbol->index == SPECIAL_LANEID)
			fact = between(0, WARP_SIZE - 1);
		else if (symbol->index < SPECIAL_LANEID)
			fact = between(symbol->index == SPECIAL_NCTAID, UNBOUNDED);
		fact.special = symbol->index + 1;
	}
	return fact;
}

struct fact ptx_fact_of(const struct function *function, const struct operand *operand)
{
	struct fact fact = anything;

	if (operand->flags & (IS_PART | IS_INDEXED))
		return anything;
	if (operand->kind == OPERAND_INTEGER)
		return constant(operand->number);
	if (operand->kind == OPERAND_REGISTER && function->flow->facts[operand->before].is_set)
		fact = function->flow->facts[operand->before];
	else if (operand->kind == OPERAND_SYMBOL)
		fact = fact_of_symbol(function, operand->symbol);
	if (operand->flags & IS_NEGATED)
		return is_constant(&fact) ? constant(!fact.low) : anything;
	return operand->number ? fit(add(fact, constant(operand->number)), 64) : fact;
}

static struct fact convert_address(const struct opcode *opcode, struct fact fact)
{
	if (fact.space != opcode->space)
		fact = anything;
	fact.space = opcode->space;
	fact.is_generic = !(opcode->traits & IS_TO_SPACE);
	return fact;
}

static struct fact convert(const struct opcode *opcode, struct fact fact)
{
	/* The low half of a generic address is in practice an address in its own space. */
	if (is_address(&fact) && opcode->type.bits < (fact.is_generic ? 64 : 32))
		return anything;
	return read_as(read_as(fact, opcode->source), opcode->type);
}

static struct fact shift_right(struct fact a, struct fact b)
{
	if (is_address(&a) || !is_constant(&b) || (uint64_t)b.low >= 62 || a.low < 0)
		return anything;
	return between(a.low >> b.low, a.high == UNBOUNDED ? UNBOUNDED : a.high >> b.low);
}

/* Decides a comparison if it has one outcome for all the values in both ranges. */
static struct fact compare(const struct opcode *opcode, struct fact a, struct fact b)
{
	int least, most;

	if (opcode->combine || !has_proved_range(&a) || !has_proved_range(&b))
		return anything;
	a = read_as(a, opcode->type);
	b = read_as(b, opcode->type);
	if (opcode->type.kind != TYPE_SIGNED && MIN(a.low, b.low) < 0)
		return anything;
	least = (a.low > b.high) - (a.low < b.high);
	most = (a.high > b.low) - (a.high < b.low);
	for (int order = least; order <= most; order++)
		if (ptx_holds(opcode->mode, order) != ptx_holds(opcode->mode, least))
			return anything;
	return constant(ptx_holds(opcode->mode, least));
}

static struct fact evaluate_ranges(const struct opcode *opcode, struct fact in[FOLD_INPUTS])
{
	if (opcode->traits & IS_WIDE) {
		in[0] = read_as(in[0], opcode->type);
		in[1] = read_as(in[1], opcode->type);
	}
	switch (opcode->op) {
	case OP_MOV:
		return in[0];
	case OP_ADD:
		return add(in[0], in[1]);
	case OP_SUB:
		return is_address(&in[1]) ? anything : add(in[0], multiply(in[1], constant(-1)));
	case OP_MUL:
		return opcode->traits & IS_HIGH ? anything : multiply(in[0], in[1]);
	case OP_MAD:
		return opcode->traits & IS_HIGH ? anything : add(multiply(in[0], in[1]), in[2]);
	case OP_SHL:
		return is_constant(&in[1]) && (uint64_t)in[1].low < 62 ?
			       multiply(in[0], constant(1LL << in[1].low)) :
			       anything;
	case OP_SHR:
		return shift_right(read_as(in[0], opcode->type), in[1]);
	case OP_AND:
		return mask(in[0], in[1]);
	case OP_OR:
		return set_bits(in[0], in[1]);
	case OP_SETP:
		return compare(opcode, in[0], in[1]);
	case OP_SELP:
		return is_constant(&in[2]) ? in[!in[2].low] : join(in[0], in[1]);
	case OP_CVT:
		return convert(opcode, in[0]);
	case OP_CVTA:
		return convert_address(opcode, in[0]);
	default:
		return anything;
	}
}

static struct fact evaluate(const struct function *function, const struct insn *insn)
{
	const struct opcode *opcode = insn->opcode;
	uint64_t numbers[FOLD_INPUTS] = { 0 }, result;
	struct fact in[FOLD_INPUTS] = { anything, anything, anything, anything };
	bool all_constant = true;

	if (opcode->op < OP_MOV || opcode->op > OP_SELP ||
	    opcode->traits & (READS_CARRY | IS_INEXACT))
		return anything;
	for_each_operand(operand, insn) {
		if (operand->flags & (IN_VECTOR | IS_PART))
			return anything;
		if (!operand->position || operand->position > FOLD_INPUTS)
			continue;
		in[operand->position - 1] = ptx_fact_of(function, operand);
		numbers[operand->position - 1] = in[operand->position - 1].low;
		all_constant &= is_constant(&in[operand->position - 1]);
	}
	if (opcode->op == OP_ISSPACEP)
		return in[0].is_generic && in[0].space != SPACE_PARAM ?
			       constant(in[0].space == opcode->space) :
			       anything;
	if (all_constant && ptx_fold(opcode, numbers, &result))
		return constant(result);
	if (!is_integer(opcode->type) || !is_integer(opcode->source))
		return anything;
	return evaluate_ranges(opcode, in);
}

/* 1 or 0 if the guard is constant, or else -1. */
static int guard_value(const struct function *function, const struct insn *insn)
{
	const struct operand *guard = guard_of(insn);
	struct fact fact = guard ? ptx_fact_of(function, guard) : constant(1);

	return is_constant(&fact) ? fact.low & 1 : -1;
}

bool ptx_may_run(const struct function *function, const struct insn *insn)
{
	return guard_value(function, insn) != 0;
}

bool ptx_edge_is_live(const struct function *function, const struct block *block, uint32_t edge)
{
	const struct insn *last = last_insn(function, block);
	uint32_t count = block->edges[FORWARD].count;

	if (!block->is_live || !last || count == 1 || !guard_of(last))
		return block->is_live;
	return guard_value(function, last) != (edge + 1 == count);
}

/* Facts only ever grow. Returns whether this one did. */
static bool update(struct fact *fact, struct fact found, bool widen)
{
	struct fact old = *fact;

	*fact = join(old, found);
	if (widen && old.is_set && fact->low != fact->high) {
		fact->low = fact->low < old.low ? -UNBOUNDED : fact->low;
		fact->high = fact->high > old.high ? UNBOUNDED : fact->high;
	}
	return fact->is_set != old.is_set || fact->low != old.low || fact->high != old.high ||
	       fact->base != old.base || fact->space != old.space ||
	       fact->known_bits != old.known_bits || fact->special != old.special;
}

static void visit_insn(const struct function *function, const struct insn *insn)
{
	struct fact *facts = function->flow->facts;

	for_each_operand(operand, insn) {
		struct fact fact = anything;

		if (!writes_register(operand))
			continue;
		if (operand == insn->operands)
			fact = fit(evaluate(function, insn), operand->symbol->type.bits);
		if (operand->flags & KEEPS_OLD)
			fact = join(fact, facts[operand->before]);
		update(&facts[operand->after], fact, false);
	}
}

/* Returns whether something changed in a block that this sweep has already passed. */
static bool visit_edges(const struct function *function, uint32_t index, const uint32_t *rank)
{
	const struct flow *flow = function->flow;
	const struct block *block = &flow->blocks[index];
	bool again = false;

	for (uint32_t i = 0; i < block->slots.count; i++) {
		uint32_t to = block->edges[FORWARD].at[i];
		struct block *next = &flow->blocks[to];
		bool goes_back = rank[to] <= rank[index];

		if (!ptx_edge_is_live(function, block, i))
			continue;
		again |= goes_back && !next->is_live;
		next->is_live = true;
		for_each_item(phi, next->phis)
			again |= update(&flow->facts[phi->value],
					flow->facts[phi->inputs[block->slots.at[i]]], goes_back) &&
				 goes_back;
	}
	return again;
}

void ptx_find_facts(struct check *check, struct function *function)
{
	struct flow *flow = function->flow;
	uint32_t *rank = NEW(&check->scratch, uint32_t, flow->block_count);
	bool again;

	flow->facts = NEW(&check->arena, struct fact, flow->values.count);
	for (uint32_t i = 0; i < flow->values.count; i++)
		if (flow->values.at[i].kind <= VALUE_PARAMETER)
			flow->facts[i] = anything;
	for (uint32_t i = 0; i < flow->order.count; i++)
		rank[flow->order.at[i]] = i;
	flow->blocks[ENTRY_BLOCK].is_live = true;
	do {
		again = false;
		ptx_spend(check, (int64_t)function->insns.count + flow->values.count);
		for_each_item(index, flow->order) {
			const struct block *block = &flow->blocks[*index];

			if (!block->is_live)
				continue;
			for_each_insn(insn, function, block)
				visit_insn(function, insn);
			again |= visit_edges(function, *index, rank);
		}
	} while (again);
}
