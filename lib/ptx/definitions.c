// SPDX-License-Identifier: MIT
/* Registers and carries that are read before anything has set them. */
#include "flow.h"

/* The states that a register can have on the paths to some point. */
enum state {
	MAY_BE_SET = 1 << 0,
	MAY_BE_UNSET = 1 << 1,
	MAY_BE_DESTROYED = 1 << 2, /* the carry, by a call */
};

struct pass {
	struct check *check;
	const struct function *function;
	uint8_t *states; /* for each value */
	uint32_t *consumers; /* for each value of the carry, 1 + the last instruction to read it */
};

static bool is_copy(const struct insn *insn)
{
	return insn && insn->opcode->op == OP_MOV && insn->operand_count == 2 &&
	       writes_register(&insn->operands[0]) && reads_register(&insn->operands[1]) &&
	       !(insn->operands[0].flags & KEEPS_OLD);
}

static bool inherit(const struct pass *pass, uint32_t value, uint32_t from)
{
	uint8_t old = pass->states[value];

	ptx_spend(pass->check, 1);
	pass->states[value] |= pass->states[from];
	return pass->states[value] != old;
}

/* Through phis and plain copies. Returns whether anything changed. */
static bool spread_states(const struct pass *pass)
{
	const struct flow *flow = pass->function->flow;
	bool changed = false;

	ptx_spend(pass->check, pass->function->insns.count);
	for_each_item(index, flow->order) {
		const struct block *block = &flow->blocks[*index];

		for_each_item(phi, block->phis)
			for (uint32_t i = 0; i < block->edges[BACKWARD].count; i++)
				changed |= inherit(pass, phi->value, phi->inputs[i]);
		for_each_insn(insn, pass->function, block)
			if (is_copy(insn))
				changed |= inherit(pass, insn->operands[0].after,
						   insn->operands[1].before);
	}
	return changed;
}

/* A guarded write counts as a write: the same guard is likely on the read. */
static void find_states(const struct pass *pass)
{
	const struct flow *flow = pass->function->flow;

	pass->states[UNDEFINED_VALUE] = MAY_BE_UNSET;
	for (uint32_t i = UNDEFINED_VALUE + 1; i < flow->values.count; i++) {
		const struct insn *insn = definition_of(pass->function, i);

		if (flow->values.at[i].kind == VALUE_PHI || is_copy(insn))
			continue;
		if (insn && insn->opcode->op == OP_CALL && flow->values.at[i].reg == CARRY_REGISTER)
			pass->states[i] = MAY_BE_DESTROYED | (guard_of(insn) ? MAY_BE_SET : 0);
		else
			pass->states[i] = MAY_BE_SET;
	}
	while (spread_states(pass))
		;
}

/* As in "addc r, 0, 0", which turns the flag into a number. */
static bool only_copies_carry(const struct function *function, const struct insn *insn)
{
	for (unsigned int position = 1; position < insn->positions; position++) {
		struct fact fact = ptx_fact_of(function, operand_at(insn, position));

		if (!is_constant(&fact))
			return false;
	}
	return true;
}

/* If an instruction in a carry chain lacks its .cc, the next one reuses the older carry. */
static void check_reuse(const struct pass *pass, const struct insn *insn, uint32_t value)
{
	const struct function *function = pass->function;
	const uint32_t *block_of = function->flow->block_of;
	uint32_t index = insn - function->insns.at, earlier = pass->consumers[value];
	const struct insn *first;

	pass->consumers[value] = index + 1;
	if (!earlier--)
		return;
	first = &function->insns.at[earlier];
	if (!dominates(function->flow, block_of[earlier], block_of[index]) || guard_of(first) ||
	    (only_copies_carry(function, first) && only_copies_carry(function, insn)))
		return;
	report_warning(pass->check, AT(function, insn), CARRY,
		       "this carry was already consumed on line %u; is a .cc missing since then?",
		       first->place.line);
}

static bool is_same_source(const struct insn *a, const struct insn *b, unsigned int position)
{
	const struct operand *one = operand_at(a, position), *other = operand_at(b, position);

	return one->kind == other->kind && one->symbol == other->symbol &&
	       one->before == other->before && one->number == other->number;
}

/* The high half of a product takes its carry from the low half just before it. */
static void check_halves(const struct pass *pass, const struct insn *high)
{
	const struct insn *low = high == pass->function->insns.at ? high : high - 1;

	if (high->opcode->op == OP_MAD && high->opcode->traits & IS_HIGH &&
	    low->opcode->op == OP_MAD && is_integer(low->opcode->type) &&
	    !(low->opcode->traits & (IS_HIGH | IS_WIDE | WRITES_CARRY)) &&
	    is_same_source(low, high, 1) && is_same_source(low, high, 2))
		report_warning(
			pass->check, AT(pass->function, high), CARRY,
			"the low half of this product has no .cc, so this takes an older carry");
}

static void check_carry(const struct pass *pass, const struct insn *insn, uint32_t value)
{
	struct site site = AT(pass->function, insn);
	uint8_t state = pass->states[value];

	if (state == MAY_BE_SET) {
		check_halves(pass, insn);
		check_reuse(pass, insn, value);
		return;
	}
	if (state == MAY_BE_UNSET)
		report_error(pass->check, site, CARRY, "no path sets the carry that this consumes");
	else if (!(state & MAY_BE_SET))
		report_error(pass->check, site, CARRY,
			     "the carry that this consumes does not survive the call before it");
	else
		report_warning(pass->check, site, CARRY, "on some path the carry is %s",
			       state & MAY_BE_DESTROYED ? "destroyed by a call" : "never set");
}

/* Compilers build a word from its bytes by inserting each into a register that starts undefined. */
static bool merges_defined_bytes(const struct pass *pass, const struct insn *insn,
				 const struct operand *operand)
{
	const struct operand *other;

	if (!(insn->opcode->traits & MOVES_BYTES) || operand->position - 1U >= 2)
		return false;
	other = operand_at(insn, 3 - operand->position);
	return !reads_register(other) || pass->states[other->before] & MAY_BE_SET;
}

/* Compilers move undefined values about: padding, empty structs, variables not yet assigned. */
static bool only_moves(const struct function *function, const struct insn *insn,
		       const struct operand *operand)
{
	const struct opcode *opcode = insn->opcode;

	if (operand->flags & IN_ADDRESS || operand->position == POSITION_GUARD)
		return false;
	switch (opcode->op) {
	case OP_MOV:
		return true;
	case OP_SELP:
		return operand->position < 3;
	case OP_SHUFFLE:
		return operand->position == 1;
	case OP_STORE:
		return operand->flags & IN_VECTOR || opcode->space == SPACE_PARAM ||
		       opcode->type.bits == 8 ||
		       ptx_fact_of(function, address_of(insn)).space == SPACE_LOCAL;
	default:
		return false;
	}
}

static void check_register(const struct pass *pass, const struct insn *insn,
			   const struct operand *operand)
{
	const struct symbol *symbol = operand->symbol;
	struct site site = AT(pass->function, insn);

	if (pass->states[operand->before] & MAY_BE_SET)
		return;
	if (only_moves(pass->function, insn, operand) || merges_defined_bytes(pass, insn, operand))
		report_note(pass->check, site, UNDEFINED_REGISTER,
			    "no path defines '" NAME "', which is only copied here",
			    symbol->name->text);
	else
		report_error(pass->check, site, UNDEFINED_REGISTER,
			     "no path defines the %s '" NAME "'",
			     symbol->type.kind == TYPE_PRED ? "predicate" : "register",
			     symbol->name->text);
}

void ptx_check_definitions(struct check *check, const struct function *function)
{
	const struct flow *flow = function->flow;
	const struct pass pass = {
		.check = check,
		.function = function,
		.states = NEW(&check->scratch, uint8_t, flow->values.count),
		.consumers = NEW(&check->scratch, uint32_t, flow->values.count),
	};

	find_states(&pass);
	for_each_item(index, flow->order) {
		if (!flow->blocks[*index].is_live)
			continue;
		for_each_insn(insn, function, &flow->blocks[*index]) {
			if (insn->opcode->op == OP_UNKNOWN)
				continue;
			for_each_operand(operand, insn) {
				if (operand->position == POSITION_CARRY && reads_register(operand))
					check_carry(&pass, insn, operand->before);
				else if (reads_register(operand))
					check_register(&pass, insn, operand);
			}
		}
	}
}
