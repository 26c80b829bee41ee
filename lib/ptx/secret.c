// SPDX-License-Identifier: MIT
/*
 * Follows secrets through registers, the carry, memory and calls until nothing changes. The
 * analysis over-approximates, so a kernel with no finding has none of the three kinds of leak.
 */
#include "secret.h"

#include <stdlib.h>

#define WORK_PER_INSN 2000
#define BASE_WORK 2000000

struct step {
	struct tracker *tracker;
	const struct function *function;
	struct taint *taints;
	const struct insn *insn;
};

/* A long path is shown by its last instructions, and the loads, stores and calls before them. */
#define PATH_TAIL 4
#define MAX_PATH_STEPS 12

#define report_unproved(step, ...)                                                 \
	report_warning((step)->tracker->check, AT((step)->function, (step)->insn), \
		       SECRET_UNPROVED, __VA_ARGS__)

static struct taint *taints_of(struct tracker *tracker, const struct function *function)
{
	struct arena *arena = &tracker->check->scratch;
	struct taint **taints = MAP_GET(arena, &tracker->taints, function->index, struct taint *);

	if (!*taints) {
		*taints = NEW(arena, struct taint, function->flow->values.count);
		PUSH(arena, tracker->functions, function);
	}
	return *taints;
}

static int32_t move_bound(int32_t bound, int64_t by, int32_t limit)
{
	return bound == limit || by <= -MAX_OFFSET || by >= MAX_OFFSET ||
			       llabs(bound + by) >= MAX_OFFSET ?
		       limit :
		       bound + by;
}

static struct taint moved(struct taint taint, int64_t low, int64_t high)
{
	taint.low = move_bound(taint.low, low, -MAX_OFFSET);
	taint.high = move_bound(taint.high, high, MAX_OFFSET);
	return taint;
}

static struct taint taint_of(const struct step *step, const struct operand *operand)
{
	struct taint taint = { 0 };

	if (operand->kind == OPERAND_REGISTER)
		taint = step->taints[operand->before];
	else if (is_symbol(operand, SYMBOL_VARIABLE))
		taint.regions = ptx_region_bit(step->tracker,
					       ptx_region_of(step->tracker, operand->symbol));
	else if (is_symbol(operand, SYMBOL_SPECIAL) && operand->symbol->space == SPACE_REG)
		report_unproved(step, "a register that functions share is not followed");
	if (operand->flags & IS_INDEXED)
		return moved(taint, -MAX_OFFSET, MAX_OFFSET);
	return moved(taint, operand->number, operand->number);
}

static void write_register(const struct step *step, const struct operand *operand,
			   struct taint taint)
{
	const struct operand *guard = guard_of(step->insn);

	if (operand->symbol->type.kind == TYPE_PRED)
		taint.regions = 0;
	if (guard && !taint.secret)
		taint.secret = step->taints[guard->before].secret;
	if (operand->flags & KEEPS_OLD)
		taint = ptx_join_taints(taint, step->taints[operand->before]);
	ptx_merge_taint(step->tracker, &step->taints[operand->after], taint);
	if (operand->symbol->is_formal)
		ptx_store_taint(step->tracker, ptx_region_of(step->tracker, operand->symbol), taint,
				0, taint);
}

static bool is_source(const struct operand *operand)
{
	return operand->flags & IS_READ && !(operand->flags & IN_ADDRESS) &&
	       operand->position != POSITION_GUARD;
}

static struct taint join_sources(const struct step *step)
{
	struct taint taint = { 0 };

	for_each_operand(operand, step->insn)
		if (is_source(operand))
			taint = ptx_join_taints(taint, taint_of(step, operand));
	return taint;
}

/* Refines @sum, the join of both operands, if one is a pointer and the other an index. */
static struct taint add_index(const struct step *step, struct taint sum)
{
	for (unsigned int position = 1; position <= 2; position++) {
		const struct operand *base = operand_at(step->insn, position);
		const struct operand *index = operand_at(step->insn, 3 - position);
		struct fact range = ptx_fact_of(step->function, index);
		struct taint pointer = taint_of(step, base);
		uint64_t others = taint_of(step, index).regions;

		/* Every 64-bit parameter counts as a pointer, except when added to a known one. */
		if (ptx_fact_of(step->function, base).space && !range.space)
			others &= step->tracker->secret_bits;
		if (pointer.regions && !others && !range.space) {
			pointer.secret = sum.secret;
			pointer.origin = taint_of(step, index).origin.region ?
						 taint_of(step, index).origin :
						 pointer.origin;
			return moved(pointer, range.low, range.high);
		}
	}
	return moved(sum, -MAX_OFFSET, MAX_OFFSET);
}

static struct taint compute(const struct step *step, struct taint sources)
{
	const struct opcode *opcode = step->insn->opcode;

	if (!sources.regions)
		return sources;
	if (opcode->op == OP_ADD && !(opcode->traits & READS_CARRY))
		return add_index(step, sources);
	if (opcode->op == OP_MOV || opcode->op == OP_SELP || opcode->op == OP_CVTA)
		return sources;
	return moved(sources, -MAX_OFFSET, MAX_OFFSET);
}

/* A variable that is only ever named needs no region bit. */
static struct region *locate(const struct step *step, const struct operand *address,
			     struct taint *at)
{
	if (!is_symbol(address, SYMBOL_VARIABLE) || address->flags & IS_INDEXED) {
		*at = taint_of(step, address);
		return NULL;
	}
	*at = moved((struct taint){ 0 }, address->number, address->number);
	return ptx_region_of(step->tracker, address->symbol);
}

/* ld and st, whose vectors are followed member by member. */
static void transfer(const struct step *step)
{
	const struct opcode *opcode = step->insn->opcode;
	uint32_t size = opcode->type.bits / 8;
	struct taint at;
	struct region *region = locate(step, address_of(step->insn), &at);

	for_each_operand(operand, step->insn) {
		uint32_t span = operand->flags & IN_VECTOR ? size : access_size(opcode);

		if (operand->position != (opcode->op == OP_STORE))
			continue;
		if (opcode->op == OP_STORE)
			ptx_store_taint(step->tracker, region, at, span, taint_of(step, operand));
		else if (writes_register(operand))
			write_register(step, operand,
				       ptx_load_taint(step->tracker, region, at, span));
		at = moved(at, size, size);
	}
}

/* Any other access may move data from each of its operands to each other. */
static struct taint mix_with_memory(const struct step *step, struct taint taint)
{
	const struct opcode *opcode = step->insn->opcode;
	const struct operand *first = address_of(step->insn);
	uint32_t size = is_access(opcode) ? access_size(opcode) : 0;
	struct region *region;
	struct taint at;

	if (!first ? step->insn->positions > 1 : !size && taint.secret)
		report_unproved(step, "what this does with memory is not modelled");
	for_each_operand(operand, step->insn) {
		if (operand->flags & IN_ADDRESS && operand->kind <= OPERAND_SYMBOL &&
		    opcode->traits & READS_MEMORY) {
			region = locate(step, operand, &at);
			taint = ptx_join_taints(taint,
						ptx_load_taint(step->tracker, region, at, size));
		}
	}
	if (first && opcode->traits & WRITES_MEMORY) {
		region = locate(step, first, &at);
		ptx_store_taint(step->tracker, region, at, size,
				moved(taint, -MAX_OFFSET, MAX_OFFSET));
	}
	return taint;
}

static void pass_argument(const struct step *step, const struct operand *actual,
			  const struct symbol *formal)
{
	struct tracker *tracker = step->tracker;
	struct region *inner = ptx_region_of(tracker, formal);
	const struct taint nowhere = { 0 };

	if (is_symbol(actual, SYMBOL_VARIABLE) && actual->symbol->space == SPACE_PARAM) {
		struct region *outer = ptx_region_of(tracker, actual->symbol);

		if (!actual->position)
			ptx_copy_region(tracker, outer, inner);
		else if (actual->symbol->is_formal)
			ptx_store_taint(tracker, inner, nowhere, 0,
					ptx_load_taint(tracker, outer, nowhere, 0));
		else
			ptx_copy_region(tracker, inner, outer);
	} else if (actual->position) {
		ptx_store_taint(tracker, inner, nowhere, 0, taint_of(step, actual));
	} else if (writes_register(actual)) {
		write_register(step, actual, inner->anywhere);
	}
}

static void call(const struct step *step)
{
	const struct function *callee = callee_of(step->insn);
	uint32_t results = 0, params = 0;

	if (!callee) {
		report_unproved(step, "the code that this calls cannot be followed");
		return;
	}
	taints_of(step->tracker, callee);
	for_each_operand(operand, step->insn) {
		if (operand->position == 0)
			pass_argument(step, operand, callee->results.at[results++]);
		else if (operand->position == 2)
			pass_argument(step, operand, callee->params.at[params++]);
	}
}

static bool controls_flow(const struct insn *insn, const struct operand *operand)
{
	const struct opcode *opcode = insn->opcode;

	/* Guarded arithmetic is a selection, and takes the same time either way. */
	if (operand->position == POSITION_GUARD)
		return (opcode->traits & (IS_PURE | IS_VARIABLE_TIME)) != IS_PURE;
	if (opcode->op == OP_BARRIER)
		return operand == barrier_id(insn) || operand == barrier_count(insn);
	if (opcode->traits & HAS_MEMBER_MASK)
		return operand->position + 1 == insn->positions;
	return opcode->op == OP_SWITCH || (opcode->op == OP_CALL && operand->position == 1);
}

static const char *step_message(const struct trace *trace)
{
	if (!trace->previous)
		return "the secret is loaded here";
	switch (trace->site.insn->opcode->op) {
	case OP_LOAD:
		return "loaded again here";
	case OP_STORE:
		return "stored here";
	case OP_CALL:
		return "passed here";
	default:
		return "flows through here";
	}
}

static void report_leak(const struct step *step, enum accel_ptx_class bug_class, const char *what,
			const struct trace *trace)
{
	struct check *check = step->tracker->check;
	struct finding *finding = ptx_report(
		check, AT(step->function, step->insn), ACCEL_PTX_WARNING, bug_class,
		"%s depends on the secret '" NAME "'", what, trace->secret->where.option);
	const struct trace *path[MAX_PATH_STEPS], *source = trace->source;
	unsigned int count = 0;

	if (!finding)
		return;
	for (; trace && trace != source && count + 1 < MAX_PATH_STEPS;
	     trace = count < PATH_TAIL ? trace->previous : trace->last_hop)
		path[count++] = trace;
	path[count++] = source;
	while (count--)
		ptx_add_step(check, finding, path[count]->site, step_message(path[count]));
}

static void find_leaks(const struct step *step)
{
	for_each_operand(operand, step->insn) {
		const struct trace *trace =
			reads_register(operand) ? step->taints[operand->before].secret : NULL;

		if (!trace)
			continue;
		if (controls_flow(step->insn, operand))
			report_leak(step, ACCEL_PTX_SECRET_BRANCH, "control flow", trace);
		else if (operand->flags & IN_ADDRESS)
			report_leak(step, ACCEL_PTX_SECRET_ADDRESS, "the address", trace);
		else if (step->insn->opcode->traits & IS_VARIABLE_TIME)
			report_leak(step, ACCEL_PTX_SECRET_DIVISION, "the time that this takes",
				    trace);
	}
}

static void visit(const struct step *step)
{
	const struct opcode *opcode = step->insn->opcode;
	struct taint taint;

	step->tracker->site = AT(step->function, step->insn);
	if (step->tracker->reports)
		find_leaks(step);
	if (opcode->op == OP_LOAD || opcode->op == OP_STORE) {
		transfer(step);
		return;
	}
	if (opcode->op == OP_CALL) {
		call(step);
		return;
	}
	if (opcode->op == OP_UNKNOWN)
		report_unproved(step, "an instruction that is not known may leak");
	taint = join_sources(step);
	if (opcode->traits & (READS_MEMORY | WRITES_MEMORY))
		taint = mix_with_memory(step, taint);
	taint = compute(step, taint);
	for_each_operand(operand, step->insn) {
		if (writes_register(operand))
			write_register(step, operand, taint);
		else if (is_symbol(operand, SYMBOL_SPECIAL) && operand->flags & IS_WRITTEN)
			taint_of(step, operand);
	}
}

static void visit_phis(const struct step *step, const struct block *block)
{
	step->tracker->site.insn = NULL;
	for_each_item(phi, block->phis) {
		struct taint taint = { 0 };

		ptx_spend(step->tracker->check, block->edges[BACKWARD].count);
		for (uint32_t i = 0; i < block->edges[BACKWARD].count; i++)
			taint = ptx_join_taints(taint, step->taints[phi->inputs[i]]);
		ptx_merge_taint(step->tracker, &step->taints[phi->value], taint);
	}
}

static void sweep(struct tracker *tracker, const struct function *function)
{
	const struct flow *flow = function->flow;
	struct step step = { tracker, function, taints_of(tracker, function), NULL };

	ptx_spend(tracker->check, (int64_t)function->insns.count + flow->values.count);
	tracker->site.insn = NULL;
	for (uint32_t i = 0; i < flow->values.count; i++) {
		const struct value *value = &flow->values.at[i];

		if (value->kind == VALUE_PARAMETER)
			ptx_merge_taint(tracker, &step.taints[i],
					ptx_region_of(tracker, function->registers.at[value->reg])
						->anywhere);
	}
	/* Dead blocks are included, so that the proof does not depend on constant propagation. */
	for_each_item(index, flow->order) {
		visit_phis(&step, &flow->blocks[*index]);
		for_each_insn(insn, function, &flow->blocks[*index]) {
			step.insn = insn;
			visit(&step);
		}
	}
}

static void propagate(struct tracker *tracker)
{
	taints_of(tracker, tracker->kernel);
	do {
		tracker->changed = false;
		for (uint32_t i = 0; i < tracker->functions.count; i++)
			sweep(tracker, tracker->functions.at[i]);
	} while (tracker->changed);
}

static void track(struct check *check, void *arg)
{
	struct tracker *tracker = arg;

	(void)check;
	propagate(tracker);
	if (ptx_restart_with_counters(tracker)) {
		for_each_item(function, tracker->functions)
			memset(taints_of(tracker, *function), 0,
			       (*function)->flow->values.count * sizeof(struct taint));
		propagate(tracker);
	}
	tracker->reports = true;
	propagate(tracker);
}

static bool has_secret(const struct tracker *tracker)
{
	for (size_t i = 0; i < tracker->secret_count; i++)
		if (ptx_find_param(tracker->check, &tracker->secrets[i].where, tracker->kernel))
			return true;
	return false;
}

static void check_used(struct check *check, const struct secret *secret)
{
	for_each_item(function, check->module.functions) {
		const struct symbol *param = ptx_find_param(check, &secret->where, *function);

		if (param && !secret->is_used) {
			report_warning(check, AT_FUNCTION(*function), SECRET_UNPROVED,
				       "no kernel is seen to touch the secret '" NAME
				       "'; is that the right place?",
				       secret->where.option);
			return;
		}
	}
}

void ptx_check_secrets(struct check *check)
{
	struct secret *secrets = ptx_parse_secrets(check);

	check->work_left = BASE_WORK + WORK_PER_INSN * check->module.insn_count;
	for_each_item(function, check->module.functions) {
		struct tracker tracker = {
			.check = check,
			.kernel = *function,
			.secrets = secrets,
			.secret_count = check->opts.secret_count,
		};

		if (has_secret(&tracker) &&
		    (!(*function)->flow ||
		     !ptx_run_within(check, check->work_left, track, &tracker)))
			report_warning(check, AT_FUNCTION(*function), SECRET_UNPROVED,
				       "the secrets of '" NAME "' could not be followed to the end",
				       ptx_function_name(check, *function));
		ptx_release(&check->scratch);
	}
	for (size_t i = 0; i < check->opts.secret_count; i++)
		check_used(check, &secrets[i]);
}
