// SPDX-License-Identifier: MIT
/* Loops that cannot end or cannot repeat, accumulators that are reset, and unreachable code. */
#include "flow.h"

enum use {
	USED_IN_LOOP = 1 << 0, /* the innermost one around its definition */
	USED_ELSEWHERE = 1 << 1,
};

struct loop {
	const struct insn *latch; /* the last branch back to the header */
	const struct insn *stuck_exit; /* one whose condition the loop never changes */
	bool repeats;
	bool can_end;
	bool communicates;
};

struct pass {
	struct check *check;
	const struct function *function;
	const struct flow *flow;
	struct loop *loops; /* by header */
	uint8_t *uses; /* for each value */
	uint32_t *depths; /* for each value, the depth of the innermost loop in which it changes */
	uint32_t *
		tests; /* for each value, 1 + the first block that branches on a comparison of it */
};

static void add_use(const struct pass *pass, uint32_t value, uint32_t block)
{
	uint32_t loop = pass->flow->blocks[pass->flow->values.at[value].block].loop;

	pass->uses[value] |= loop != NONE && ptx_in_loop(pass->flow, block, loop) ? USED_IN_LOOP :
										    USED_ELSEWHERE;
}

static uint32_t depth_of(const struct pass *pass, const struct operand *operand)
{
	if (is_symbol(operand, SYMBOL_SPECIAL) && operand->symbol->index == SPECIAL_CHANGING)
		return NONE;
	return operand->kind == OPERAND_REGISTER ? pass->depths[operand->before] : 0;
}

/* The depth of the innermost loop in which what @insn reads can change. */
static uint32_t input_depth(const struct pass *pass, const struct insn *insn)
{
	uint32_t depth = 0;

	for_each_operand(operand, insn)
		if (operand->flags & (IS_READ | KEEPS_OLD))
			depth = MAX(depth, depth_of(pass, operand));
	return depth;
}

static bool is_repeatable(const struct opcode *opcode)
{
	return opcode->traits & IS_PURE || (opcode->op == OP_LOAD && opcode->space == SPACE_CONST);
}

static void scan_insn(const struct pass *pass, const struct insn *insn, uint32_t index)
{
	const struct block *block = &pass->flow->blocks[index];
	const struct opcode *opcode = insn->opcode;
	uint32_t depth = is_repeatable(opcode) ? input_depth(pass, insn) : NONE;

	for_each_operand(operand, insn) {
		if (operand->kind != OPERAND_REGISTER)
			continue;
		if (operand->flags & (IS_READ | KEEPS_OLD))
			add_use(pass, operand->before, index);
		if (operand->flags & IS_WRITTEN)
			pass->depths[operand->after] = MIN(depth, block->loop_depth);
	}
	if (opcode->traits & (IS_STRONG | MAY_ORDER) || opcode->op == OP_CALL || is_async(opcode) ||
	    (opcode->op == OP_OTHER && !(opcode->traits & IS_PURE)))
		for (uint32_t at = block->loop; at != NONE; at = pass->flow->blocks[at].outer_loop)
			pass->loops[at].communicates = true;
}

static void scan_block(const struct pass *pass, uint32_t index)
{
	const struct block *block = &pass->flow->blocks[index];
	const struct insn *last = last_insn(pass->function, block), *test;

	for_each_item(phi, block->phis) {
		pass->depths[phi->value] = block->loop_depth;
		for (uint32_t i = 0; i < block->edges[BACKWARD].count; i++)
			add_use(pass, phi->inputs[i], index);
	}
	for_each_insn(insn, pass->function, block)
		scan_insn(pass, insn, index);
	if (!last || last->opcode->op != OP_BRANCH || !guard_of(last))
		return;
	test = definition_of(pass->function, guard_of(last)->before);
	if (test && test->opcode->op == OP_SETP)
		for_each_operand(operand, test)
			if (reads_register(operand) && !pass->tests[operand->before])
				pass->tests[operand->before] = index + 1;
}

/* An exit that some iterations bypass can still be taken by a later one. */
static bool is_on_every_iteration(const struct pass *pass, uint32_t block, uint32_t header)
{
	const index_vector *edges = &pass->flow->blocks[header].edges[BACKWARD];

	ptx_spend(pass->check, edges->count);
	for_each_item(from, *edges)
		if (dominates(pass->flow, header, *from) && !dominates(pass->flow, block, *from))
			return false;
	return true;
}

static void scan_edges(const struct pass *pass, uint32_t index)
{
	const struct block *blocks = pass->flow->blocks, *block = &blocks[index];
	const struct insn *last = last_insn(pass->function, block);

	for (uint32_t i = 0; i < block->slots.count; i++) {
		uint32_t to = block->edges[FORWARD].at[i];
		bool is_live = ptx_edge_is_live(pass->function, block, i);

		for (uint32_t at = block->loop; at != NONE; at = blocks[at].outer_loop) {
			struct loop *loop = &pass->loops[at];

			ptx_spend(pass->check, block->loop_depth);
			if (to == at) {
				loop->latch = last;
				loop->repeats |= is_live;
			}
			if (last->opcode->op == OP_TRAP && block->is_live)
				loop->can_end = true;
			if (ptx_in_loop(pass->flow, to, at))
				continue;
			if (is_live && (input_depth(pass, last) >= blocks[at].loop_depth ||
					!is_on_every_iteration(pass, index, at)))
				loop->can_end = true;
			else if (is_live)
				loop->stuck_exit = last;
		}
	}
}

static void check_loop(const struct pass *pass, uint32_t header)
{
	const struct block *block = &pass->flow->blocks[header];
	const struct loop *loop = &pass->loops[header];
	bool is_empty = loop->latch == &pass->function->insns.at[block->first];
	bool is_inevitable =
		pass->function->is_kernel && !pass->flow->blocks[exit_block(pass->flow)].is_live;
	struct site site = AT(pass->function, loop->stuck_exit ?: loop->latch);

	if (!loop->repeats)
		report_note(
			pass->check, AT(pass->function, loop->latch), LOOP_RUNS_ONCE,
			"the loop never repeats: its condition is constant on the first iteration");
	else if (loop->can_end)
		return;
	else if (loop->stuck_exit)
		ptx_report(
			pass->check, site, loop->communicates ? ACCEL_PTX_NOTE : ACCEL_PTX_WARNING,
			ACCEL_PTX_ENDLESS_LOOP,
			"nothing in the loop changes this condition, so once it repeats it never ends");
	else if (loop->communicates)
		report_note(pass->check, site, ENDLESS_LOOP,
			    "the loop has no exit; it may be meant to serve until it is stopped");
	else if (is_empty && !is_inevitable)
		report_note(
			pass->check, site, ENDLESS_LOOP,
			"the loop is empty and has no exit; it may be meant to halt the thread");
	else
		ptx_report(pass->check, site, is_inevitable ? ACCEL_PTX_ERROR : ACCEL_PTX_WARNING,
			   ACCEL_PTX_ENDLESS_LOOP, "the loop has no exit that can be taken");
}

/* For "add r, r, x" and the like, the operand that holds the running total; or else NULL. */
static const struct operand *total_of(const struct insn *insn)
{
	const struct operand *result = insn->operands;
	enum op op = insn->opcode->op;

	if ((op != OP_ADD && op != OP_SUB && op != OP_MAD) || !writes_register(result))
		return NULL;
	for_each_operand(operand, insn)
		if (reads_register(operand) && operand->symbol == result->symbol &&
		    (op != OP_MAD || operand->position == 3))
			return operand;
	return NULL;
}

/* The "mov" of a constant that gave @value, or NULL. */
static const struct insn *initializer_of(const struct pass *pass, uint32_t value)
{
	const struct insn *insn = definition_of(pass->function, value);

	if (!insn || insn->opcode->op != OP_MOV || insn->operand_count != 2)
		return NULL;
	return insn->operands[1].kind == OPERAND_INTEGER ||
			       insn->operands[1].kind == OPERAND_FLOAT ?
		       insn :
		       NULL;
}

static uint32_t loop_of(const struct pass *pass, uint32_t value)
{
	return pass->flow->blocks[pass->flow->values.at[value].block].loop;
}

/* @insn makes a sum in a loop, and only code after the loop reads it. */
static void check_accumulator(const struct pass *pass, const struct insn *insn, uint32_t loop)
{
	const struct operand *total = total_of(insn), *addend;
	const struct insn *start;

	while (total && (start = definition_of(pass->function, total->before)) && total_of(start)) {
		ptx_spend(pass->check, 1);
		total = total_of(start);
	}
	start = total ? initializer_of(pass, total->before) : NULL;
	if (start && loop_of(pass, total->before) == loop) {
		report_warning(
			pass->check, AT(pass->function, start), ACCUMULATOR_RESET,
			"'" NAME
			"' is reset on every iteration, so the sum on line %u keeps only the last",
			total->symbol->name->text, insn->place.line);
		return;
	}
	addend = operand_at(insn, insn->opcode->op == OP_MAD ? 3 : 1);
	if (!total && reads_register(addend) && initializer_of(pass, addend->before))
		report_note(pass->check, AT(pass->function, insn), ACCUMULATOR_RESET,
			    "every iteration adds to the first value of '" NAME
			    "', which is never updated",
			    addend->symbol->name->text);
}

/* A counter is tested, incremented in place and never read again: the branch back is missing. */
static void check_lost_step(const struct pass *pass, const struct insn *insn, uint32_t block)
{
	const struct operand *counter = total_of(insn);
	uint32_t test = counter ? pass->tests[counter->before] : 0;

	if (!test || counter->symbol->is_formal || insn->opcode->traits & WRITES_CARRY ||
	    !initializer_of(pass, counter->before) || test - 1 == block ||
	    !dominates(pass->flow, test - 1, block))
		return;
	report_warning(pass->check, AT(pass->function, insn), LOOP_RUNS_ONCE,
		       "'" NAME "' is stepped, but no branch leads back to its test on line %u",
		       counter->symbol->name->text,
		       last_insn(pass->function, &pass->flow->blocks[test - 1])->place.line);
}

static void check_sums(const struct pass *pass, uint32_t index)
{
	const struct block *block = &pass->flow->blocks[index];

	for_each_insn(insn, pass->function, block) {
		enum op op = insn->opcode->op;
		uint32_t sum;

		if ((op != OP_ADD && op != OP_SUB && op != OP_MAD) ||
		    !writes_register(insn->operands))
			continue;
		sum = insn->operands[0].after;
		if (!pass->uses[sum])
			check_lost_step(pass, insn, index);
		else if (pass->uses[sum] == USED_ELSEWHERE && block->loop != NONE &&
			 pass->loops[block->loop].repeats)
			check_accumulator(pass, insn, block->loop);
	}
}

/* One note for each run of dead blocks, but none for the stray branches that compilers leave. */
static void check_unreachable(const struct pass *pass)
{
	bool is_reported = false;

	for (uint32_t i = 0; i < pass->flow->block_count; i++) {
		const struct block *block = &pass->flow->blocks[i];
		const struct insn *first = &pass->function->insns.at[block->first];

		if (block->is_live)
			is_reported = false;
		if (block->is_live || is_reported || block->first == block->end ||
		    is_jump(first->opcode))
			continue;
		is_reported = true;
		report_note(pass->check, AT(pass->function, first), UNREACHABLE, "%s",
			    is_reachable(block) ? "a constant condition keeps this from running" :
						  "no path leads here");
	}
}

void ptx_check_loops(struct check *check, const struct function *function)
{
	const struct flow *flow = function->flow;
	const struct pass pass = {
		.check = check,
		.function = function,
		.flow = flow,
		.loops = NEW(&check->scratch, struct loop, flow->block_count),
		.uses = NEW(&check->scratch, uint8_t, flow->values.count),
		.depths = NEW(&check->scratch, uint32_t, flow->values.count),
		.tests = NEW(&check->scratch, uint32_t, flow->values.count),
	};

	for_each_item(index, flow->order)
		scan_block(&pass, *index);
	for_each_item(index, flow->order)
		scan_edges(&pass, *index);
	for_each_item(index, flow->order) {
		if (!flow->blocks[*index].is_live)
			continue;
		if (flow->blocks[*index].loop == *index)
			check_loop(&pass, *index);
		check_sums(&pass, *index);
	}
	check_unreachable(&pass);
}
