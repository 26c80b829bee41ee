// SPDX-License-Identifier: MIT
/*
 * Follows secrets through registers, the carry, memory and calls until nothing changes. The
 * analysis over-approximates, so a kernel with no finding has none of the three kinds of leak.
 */
#include "secret.h"

#define WORK_PER_INSN 2000
#define BASE_WORK 2000000

/* After a report of overruns, the analysis starts again without them, up to this many times. */
#define MAX_RESTARTS 8

#define report_unproved(tracker, ...) \
	report_warning((tracker)->check, (tracker)->site, SECRET_UNPROVED, __VA_ARGS__)

static struct function_state *state_of(struct tracker *tracker, const struct function *function)
{
	struct arena *arena = &tracker->check->scratch;
	struct function_state *state =
		MAP_GET(arena, &tracker->states, function->index, struct function_state);

	if (!state->function) {
		state->function = function;
		state->taints = NEW(arena, struct taint, function->flow->values.count);
		state->taints[UNDEFINED_VALUE] = UNDEFINED_TAINT;
		state->on_entry = NEW(arena, struct bounds, function->flow->block_count);
		state->ranks = NEW(arena, uint32_t, function->flow->block_count);
		for (uint32_t i = 0; i < function->flow->order.count; i++)
			state->ranks[function->flow->order.at[i]] = i;
		PUSH(arena, tracker->functions, state);
	}
	return state;
}

static struct taint moved(struct taint taint, struct range by)
{
	taint.range = ptx_add_ranges(taint.range, by);
	return taint;
}

struct taint ptx_operand_taint(struct tracker *tracker, const struct bounds *bounds,
			       const struct operand *operand)
{
	struct taint taint = number_in(ANY_NUMBER);

	if (operand->kind == OPERAND_REGISTER) {
		taint = ptx_value_taint(tracker, bounds, operand->before);
	} else if (operand->kind == OPERAND_INTEGER) {
		taint.range = exactly(operand->number);
		taint.may_be_foreign = operand->number > UINT32_MAX;
		return taint;
	} else if (is_symbol(operand, SYMBOL_VARIABLE)) {
		taint.regions = ptx_region_bit(tracker, ptx_region_of(tracker, operand->symbol));
		taint.range = exactly(0);
		taint.may_be_index = false;
	} else if (is_symbol(operand, SYMBOL_SPECIAL) && operand->symbol->space == SPACE_REG) {
		report_unproved(tracker, "a register that functions share is not followed");
	} else if (is_symbol(operand, SYMBOL_SPECIAL)) {
		struct fact fact = ptx_fact_of(tracker->site.function, operand);

		return has_proved_range(&fact) ? number_in(ptx_range(fact.low, fact.high, 1)) :
						 FOREIGN_TAINT;
	}
	if (operand->flags & (IS_INDEXED | IS_PART))
		return moved(taint, ANY_NUMBER);
	return operand->number ? moved(taint, exactly(operand->number)) : taint;
}

static void write_register(struct tracker *tracker, const struct operand *operand,
			   struct taint taint)
{
	const struct operand *guard = guard_of(tracker->site.insn);

	if (operand->symbol->type.kind == TYPE_PRED)
		taint.regions = 0;
	if (guard && !taint.secret)
		taint.secret = tracker->state->taints[guard->before].secret;
	if (!taint.is_set || operand->flags & IS_PART || operand->symbol->vector > 1 ||
	    operand->symbol->type.kind == TYPE_PRED || (taint.secret && !taint.regions)) {
		taint.range = ANY_NUMBER;
		taint.is_set = true;
	}
	/* An offset is used as it stands, so it must not depend on wrapping around. */
	if (taint.regions)
		taint.range = ptx_range_as(
			taint.range,
			(struct type){ TYPE_SIGNED, operand->symbol->type.bits ?: 64 });
	if (operand->flags & KEEPS_OLD)
		taint = ptx_join_taints(taint, tracker->state->taints[operand->before]);
	ptx_merge_taint(tracker, &tracker->state->taints[operand->after], taint, false);
	if (operand->symbol->is_formal)
		ptx_store_taint(tracker, ptx_region_of(tracker, operand->symbol), taint, 0, taint);
}

/* A variable that is only ever named needs no region bit. */
static struct region *locate(struct tracker *tracker, const struct operand *address,
			     struct taint *at)
{
	if (!is_symbol(address, SYMBOL_VARIABLE) || address->flags & IS_INDEXED) {
		*at = taint_of(tracker, address);
		return NULL;
	}
	*at = number_in(exactly(address->number));
	return ptx_region_of(tracker, address->symbol);
}

/* The addresses of tensor memory are plain numbers, and a tensor map or texture hides a pointer. */
static struct region *locate_any(struct tracker *tracker, const struct operand *address,
				 struct taint *at)
{
	const struct opcode *opcode = tracker->site.insn->opcode;
	struct region *region = locate(tracker, address, at);

	at->may_be_foreign |= address->flags & IS_INDEXED && !(address->flags & IS_ELEMENT);
	return opcode->op == OP_ASYNC_MMA || opcode->op == OP_TENSOR_ACCESS ?
		       ptx_tensor_memory(tracker) :
		       region;
}

static void store(struct tracker *tracker, struct region *region, struct taint at, uint32_t size,
		  const struct operand *operand)
{
	const struct insn *insn = tracker->site.insn;
	struct taint value = taint_of(tracker, operand);
	bool is_copy = operand->kind == OPERAND_REGISTER && !operand->number &&
		       !(operand->flags & IS_PART);

	if (!value.regions && !is_integer(insn->opcode->type))
		value.range = ANY_NUMBER;
	ptx_store_taint(tracker, region, at, size, value);
	if (is_public_number(value) && !guard_of(insn) && operand->kind != OPERAND_SINK)
		ptx_remember(tracker, region, at, size, value,
			     is_copy ? operand->before : UNDEFINED_VALUE);
}

static void load(struct tracker *tracker, struct region *region, struct taint at, uint32_t size,
		 const struct operand *operand)
{
	struct type type = tracker->site.insn->opcode->type;
	struct taint value;

	if (!ptx_recall(tracker, region, at, size, &value))
		value = ptx_load_taint(tracker, region, at, size);
	if (!value.regions)
		value.range = size == type.bits / 8U ? ptx_range_as(value.range, type) : ANY_NUMBER;
	write_register(tracker, operand, value);
	if (is_public_number(value) && !(operand->flags & KEEPS_OLD))
		ptx_remember(tracker, region, at, size, value, operand->after);
}

/* ld and st, whose vectors are followed member by member. */
static void transfer(struct tracker *tracker)
{
	const struct insn *insn = tracker->site.insn;
	const struct opcode *opcode = insn->opcode;
	uint32_t size = opcode->type.bits / 8;
	struct taint at;
	struct region *region = locate(tracker, address_of(insn), &at);

	for_each_operand(operand, insn) {
		uint32_t span = operand->flags & IN_VECTOR ? size : access_size(opcode);

		if (operand->position != (opcode->op == OP_STORE))
			continue;
		if (opcode->op == OP_STORE)
			store(tracker, region, at, span, operand);
		else if (writes_register(operand))
			load(tracker, region, at, span, operand);
		at = moved(at, exactly(size));
	}
}

/* Any other access may move data from each of its operands to each other. */
static struct taint mix_with_memory(struct tracker *tracker, struct taint taint)
{
	const struct opcode *opcode = tracker->site.insn->opcode;
	const struct operand *first = address_of(tracker->site.insn);
	uint32_t size = is_access(opcode) ? access_size(opcode) : 0;
	struct region *region;
	struct taint at;

	if (!first ? tracker->site.insn->positions > 1 : !size && taint.secret)
		report_unproved(tracker, "what this does with memory is not modelled");
	/* A matrix descriptor may lead to any shared memory, and is not itself data. */
	if (opcode->op == OP_ASYNC_MMA)
		taint = ptx_join_taints((struct taint){ .secret = taint.secret },
					tracker->stored_to_shared);
	for_each_operand(operand, tracker->site.insn) {
		if (operand->flags & IN_ADDRESS && operand->kind <= OPERAND_SYMBOL &&
		    opcode->traits & READS_MEMORY) {
			region = locate_any(tracker, operand, &at);
			taint = ptx_join_taints(taint, ptx_load_taint(tracker, region, at, size));
		}
	}
	if (first && opcode->traits & WRITES_MEMORY) {
		region = locate_any(tracker, first, &at);
		ptx_store_taint(tracker, region, at, size, moved(taint, ANY_NUMBER));
	}
	return taint;
}

static void pass_argument(struct tracker *tracker, const struct operand *actual,
			  const struct symbol *formal)
{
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
		ptx_store_taint(tracker, inner, nowhere, 0, taint_of(tracker, actual));
	} else if (writes_register(actual)) {
		write_register(tracker, actual, inner->anywhere);
	}
}

static void call(struct tracker *tracker)
{
	const struct function *callee = callee_of(tracker->site.insn);
	struct function_state *state;
	uint32_t results = 0, params = 0;

	if (!callee) {
		report_unproved(tracker, "the code that this calls cannot be followed");
		return;
	}
	state = state_of(tracker, callee);
	/* Only recursion makes a chain of calls longer than the number of functions. */
	if (!tracker->is_recursive && state->call_depth <= tracker->state->call_depth) {
		state->call_depth = tracker->state->call_depth + 1;
		tracker->is_recursive = state->call_depth > tracker->functions.count;
		tracker->changed = true;
	}
	ptx_pass_bounds(tracker, state);
	for_each_operand(operand, tracker->site.insn) {
		if (operand->position == 0)
			pass_argument(tracker, operand, callee->results.at[results++]);
		else if (operand->position == 2)
			pass_argument(tracker, operand, callee->params.at[params++]);
	}
}

static void visit(struct tracker *tracker)
{
	const struct opcode *opcode = tracker->site.insn->opcode;
	struct taint taint;
	uint64_t base;

	if (tracker->stage != PROPAGATING)
		ptx_find_leaks(tracker);
	if (opcode->op == OP_LOAD || opcode->op == OP_STORE) {
		transfer(tracker);
		return;
	}
	if (opcode->op == OP_CALL) {
		call(tracker);
		return;
	}
	if (opcode->op == OP_UNKNOWN)
		report_unproved(tracker, "an instruction that is not known may leak");
	base = ptx_find_base(tracker);
	taint = ptx_join_sources(tracker, base);
	if (opcode->op == OP_CVTA && opcode->space == SPACE_SHARED && !taint.regions &&
	    !(opcode->traits & IS_TO_SPACE) && tracker->stage == REPORTING_LEAKS)
		report_unproved(tracker, "this shared address is not seen to come from a variable");
	if (opcode->traits & (READS_MEMORY | WRITES_MEMORY))
		taint = mix_with_memory(tracker, taint);
	taint = ptx_compute_taint(tracker, taint, base);
	for_each_operand(operand, tracker->site.insn) {
		if (writes_register(operand))
			write_register(tracker, operand, taint);
		else if (is_symbol(operand, SYMBOL_SPECIAL) && operand->flags & IS_WRITTEN)
			taint_of(tracker, operand);
	}
}

static void sweep(struct tracker *tracker, struct function_state *state)
{
	const struct function *function = state->function;
	const struct flow *flow = function->flow;

	ptx_spend(tracker->check, (int64_t)function->insns.count + flow->values.count);
	tracker->state = state;
	tracker->site = AT(function, NULL);
	for (uint32_t i = 0; i < flow->values.count; i++) {
		const struct value *value = &flow->values.at[i];

		if (value->kind == VALUE_PARAMETER)
			ptx_merge_taint(
				tracker, &state->taints[i],
				ptx_join_taints(
					UNDEFINED_TAINT,
					ptx_region_of(tracker, function->registers.at[value->reg])
						->anywhere),
				false);
	}
	for_each_item(index, flow->order) {
		if (!state->on_entry[*index].is_reached)
			continue;
		ptx_copy_bounds(tracker, &tracker->here, &state->on_entry[*index]);
		for_each_insn(insn, function, &flow->blocks[*index]) {
			tracker->site.insn = insn;
			visit(tracker);
		}
		tracker->site.insn = NULL;
		if (tracker->here.is_reached)
			ptx_leave_block(tracker, *index);
	}
}

static void propagate(struct tracker *tracker)
{
	state_of(tracker, tracker->kernel)->on_entry[ENTRY_BLOCK].is_reached = true;
	do {
		tracker->changed = false;
		for (uint32_t i = 0; i < tracker->functions.count; i++)
			sweep(tracker, tracker->functions.at[i]);
	} while (tracker->changed);
}

static void track(struct check *check, void *arg)
{
	struct spared_fields spared = { 0 };

	for (unsigned int restarts = 0;; restarts++) {
		struct tracker tracker = *(const struct tracker *)arg;
		uint32_t known = spared.count;

		tracker.spared = &spared;
		ptx_restore_secrets(&tracker);
		propagate(&tracker);
		if (tracker.indexed_stores.count && !tracker.is_coarse && restarts < MAX_RESTARTS) {
			tracker.stage = REPORTING_OVERRUNS;
			propagate(&tracker);
		}
		if (spared.count == known) {
			tracker.stage = REPORTING_LEAKS;
			propagate(&tracker);
			ptx_keep_secrets(&tracker);
			return;
		}
		ptx_recycle(&check->scratch);
	}
}

/* Returns whether the analysis ended within @allowance, which it uses up. */
static bool track_within(struct tracker *tracker, int64_t *allowance)
{
	bool has_ended =
		*allowance > 0 && ptx_run_within(tracker->check, *allowance, track, tracker);

	*allowance = has_ended ? tracker->check->work_left : 0;
	ptx_release(&tracker->check->scratch);
	return has_ended;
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

static void check_kernel(struct tracker tracker, int64_t *fine_work, int64_t *coarse_work)
{
	const struct function *kernel = tracker.kernel;

	if (!kernel->is_kernel || !kernel->has_body ||
	    !(tracker.kept->all.count || has_secret(&tracker)) ||
	    (kernel->flow && track_within(&tracker, fine_work)))
		return;
	tracker.is_coarse = true;
	if (!kernel->flow || !track_within(&tracker, coarse_work))
		report_warning(tracker.check, AT_FUNCTION(kernel), SECRET_UNPROVED,
			       "the secrets of '" NAME "' could not be followed to the end",
			       ptx_function_name(tracker.check, kernel));
}

void ptx_check_secrets(struct check *check)
{
	struct secret *secrets = ptx_parse_secrets(check);
	int64_t fine_work = BASE_WORK + WORK_PER_INSN * check->module.insn_count;
	int64_t coarse_work = fine_work;
	struct kept_secrets kept = { 0 };
	struct tracker tracker = {
		.check = check,
		.secrets = secrets,
		.secret_count = check->opts.secret_count,
		.kept = &kept,
	};

	do {
		kept.has_grown = false;
		for_each_item(function, check->module.functions) {
			tracker.kernel = *function;
			check_kernel(tracker, &fine_work, &coarse_work);
		}
	} while (kept.has_grown);
	for (size_t i = 0; i < check->opts.secret_count; i++)
		check_used(check, &secrets[i]);
}
