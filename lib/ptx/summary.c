// SPDX-License-Identifier: MIT
/* Function summaries: what each does with threads, and what it implies about the size of a block.
 */
#include <string.h>

#include "slice.h"

/* A larger function is entered only if it has events, not just for its result. */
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

/* "tid > 31" and "tid <= 31" divide the threads at 32. */
static bool is_above_test(const struct insn *insn)
{
	return insn->opcode->mode == MODE_GT || insn->opcode->mode == MODE_LE;
}

/* Code under "%ntid >= 512" needs such a block, but "%ntid > 512" tends to reject one. */
static void find_size_test(struct summary *summary, uint64_t edge)
{
	if (edge && edge <= MAX_THREADS && edge % 2 == 0)
		summary->compared[0] |= power_above(edge - 1);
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

		if (axis == SPECIAL_NTID_X && op == OP_SETP && is_constant(&other))
			find_size_test(summary, edge + (position == 1 && is_above_test(insn)));
		if (axis > SPECIAL_TID_Z)
			continue;
		if (op == OP_MUL || op == OP_MAD) {
			if (axis && other.special - 1U == SPECIAL_NTID_X + axis - 1)
				summary->flags |= FLATTENS_IDS;
			continue;
		}
		if (op == OP_SHR)
			edge = 1ULL << MIN(edge, 63);
		if (op == OP_SETP && position == 1 && is_above_test(insn))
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
static bool waits_for_lanes(const struct function *function, const struct insn *insn)
{
	const struct insn *source;

	if (!(insn->opcode->traits & HAS_MEMBER_MASK) || insn->opcode->op == OP_WARP_BARRIER)
		return true;
	source = definition_of(function, operand_at(insn, insn->positions - 1)->before);
	return !source || source->opcode->op != OP_ACTIVE_MASK ||
	       block_at(function, source) != block_at(function, insn);
}

static uint8_t access_role(const struct check *check, const struct function *function,
			   const struct insn *insn)
{
	const struct opcode *opcode = insn->opcode;
	enum space space = opcode->space ?: ptx_fact_of(function, address_of(insn)).space;
	bool may_be_shared =
		space == SPACE_SHARED || (!space && check->module.shared_variable_count);
	bool may_race_globally = (!space || space == SPACE_GLOBAL) && is_access(opcode) &&
				 !(opcode->traits & IS_READ_ONLY);

	return (may_be_shared ? IS_SHARED_ACCESS : 0) | (may_race_globally ? IS_GLOBAL_ACCESS : 0);
}

/* The functions of CUDA's own runtime neither synchronise nor write shared memory. */
static bool is_harmless(const struct insn *call)
{
	static const char *const names[] = { "vprintf", "malloc", "free", "__assertfail" };
	const struct operand *target = call_target(call);

	for (size_t i = 0; i < ARRAY_SIZE(names) && is_symbol(target, SYMBOL_FUNCTION); i++)
		if (!strcmp(target->symbol->name->text, names[i]))
			return true;
	return false;
}

/* All of the role but HIDES_EVENTS, which needs the summaries. */
uint8_t ptx_role_of(const struct check *check, const struct function *function,
		    const struct insn *insn)
{
	const struct opcode *opcode = insn->opcode;
	uint8_t role = opcode->traits & MAY_ORDER ? MAY_SYNC : 0;

	switch (opcode->op) {
	case OP_LOAD ... OP_ATOMIC:
		return role | access_role(check, function, insn);
	case OP_ASYNC_COPY ... OP_ASYNC_MMA:
	case OP_MBARRIER_INIT:
		return IS_SHARED_ACCESS;
	case OP_COMMIT_GROUP ... OP_ASYNC_ARRIVE:
	case OP_MBARRIER_ARRIVE ... OP_MBARRIER_TX:
	case OP_MBARRIER_WAIT ... OP_WARP_BARRIER:
		return IS_SYNC;
	case OP_OPAQUE_WRITE:
		return opcode->traits & IS_REMOTE ? IS_SYNC : 0;
	case OP_TENSOR_ALLOC:
		return IS_WARP_OP | (opcode->traits & IS_REMOTE ? 0 : IS_SHARED_ACCESS);
	case OP_CALL:
		return callee_of(insn) || is_harmless(insn) ? 0 : MAY_SYNC;
	case OP_MATRIX_ROWS:
	case OP_MATRIX_TILE:
		return IS_WARP_OP | access_role(check, function, insn);
	default:
		if (is_collective(opcode))
			return waits_for_lanes(function, insn) ? IS_WARP_OP : 0;
		/* A fence that acquires does so only through a load, which has a role of its own.
		 */
		return opcode->traits & IS_STRONG ? 0 : role;
	}
}

static void summarize_operand(struct summary *summary, const struct operand *operand)
{
	if (is_symbol(operand, SYMBOL_VARIABLE) && operand->symbol->space == SPACE_SHARED) {
		summary->flags |= USES_SHARED;
		summary->shared_words |= power_above(MAX(operand->symbol->size / 4, 1) - 1);
	} else if (is_symbol(operand, SYMBOL_SPECIAL)) {
		enum special special = operand->symbol->index;

		summary->flags |=
			special <= SPECIAL_TID_Z || special == SPECIAL_WARPID ? READS_THREAD_ID : 0;
		summary->flags |= special == SPECIAL_LANEID ? READS_LANE_ID : 0;
		summary->flags |= special == SPECIAL_TID_Y ? READS_Y : 0;
		summary->flags |= special == SPECIAL_TID_Z ? READS_Z : 0;
	}
}

/* A barrier or mbarrier that waits for so many threads implies a block that has them. */
static void find_count_hint(struct summary *summary, const struct function *function,
			    const struct operand *count)
{
	struct fact fact = count ? ptx_fact_of(function, count) : (struct fact){ 0 };

	if (is_constant(&fact) && fact.low > WARP_SIZE)
		summary->compared[0] |= power_above(fact.low - 1);
}

static void summarize_insn(const struct check *check, struct slice *slice, const struct insn *insn)
{
	const struct function *function = slice->function;
	const struct opcode *opcode = insn->opcode;
	struct summary *summary = &slice->summary;
	uint8_t role = ptx_role_of(check, function, insn);

	for_each_operand(operand, insn)
		summarize_operand(summary, operand);
	if (role & IS_WARP_OP || opcode->op == OP_WARP_BARRIER)
		summary->flags |= HAS_WARP_OP;
	if (opcode->traits & IS_PROXY_FENCE)
		summary->flags |= HAS_PROXY_FENCE;
	if (role & IS_SYNC)
		summary->flags |= HAS_BARRIER;
	if (is_async(opcode) || (opcode->op == OP_BARRIER && barrier_count(insn)))
		summary->flags |= IS_PIPELINED;
	if (role & IS_SHARED_ACCESS && (opcode->space == SPACE_SHARED || is_async(opcode)))
		summary->flags |= USES_SHARED;
	if (role & IS_GLOBAL_ACCESS && opcode->op == OP_STORE)
		summary->flags |= STORES_GLOBAL;
	if (role & ~IS_GLOBAL_ACCESS || opcode->traits & IS_STRONG || opcode->op == OP_EXIT ||
	    opcode->op == OP_OPAQUE_WRITE)
		summary->flags |= HAS_EVENT;
	if (opcode->op == OP_BARRIER)
		find_count_hint(summary, function, barrier_count(insn));
	else if (opcode->op == OP_MBARRIER_INIT)
		find_count_hint(summary, function, operand_at(insn, 1));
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

struct slice *ptx_summarize_functions(struct check *check)
{
	struct slice *slices = NEW(&check->arena, struct slice, check->module.functions.count);
	VECTOR(struct slice *) pending = { 0 };

	for_each_item(each, check->module.functions) {
		const struct function *function = *each;
		struct slice *slice = &slices[function->index];

		if (!function->flow)
			continue;
		slice->function = function;
		for_each_item(insn, function->insns) {
			if (!function->flow->blocks[block_at(function, insn)].is_live)
				continue;
			summarize_insn(check, slice, insn);
			if (insn->opcode->op == OP_CALL && callee_of(insn))
				PUSH(&check->arena, slices[callee_of(insn)->index].callers, slice);
		}

		PUSH(&check->arena, pending, slice);
	}
	while (pending.count) {
		const struct slice *callee = pending.at[--pending.count];

		for_each_item(caller, callee->callers)
			if (inherit(&(*caller)->summary, &callee->summary))
				PUSH(&check->arena, pending, *caller);
	}
	return slices;
}

bool ptx_is_entered(const struct slice *slices, const struct insn *call)
{
	const struct function *callee = callee_of(call);

	return callee && (slices[callee->index].summary.flags & HAS_EVENT ||
			  (callee->results.count && callee->insns.count <= SMALL_FUNCTION));
}
