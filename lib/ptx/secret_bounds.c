// SPDX-License-Identifier: MIT
/*
 * The ranges of public numbers at each place in the code: of registers, as the conditions on the
 * way narrow them, and of local memory, which no other thread can change. They decide which words
 * a store at a variable index can reach. No path is ever ruled out by them.
 */
#include <stdlib.h>

#include "secret.h"

#define MAX_BOUNDS 128
#define MAX_THRESHOLDS 256

/* A range that keeps growing is first left alone, then widened to thresholds, then to no limit. */
#define EXACT_GROWTHS 2
#define THRESHOLD_GROWTHS 48

/* How deeply a condition is followed through and, or and not. */
#define MAX_CONDITION_DEPTH 4

/* A counter is assumed not to overflow. The margin is for constants that are added to it. */
#define MAX_COUNTER_STEP 4096
#define COUNTER_LIMIT_32 (INT32_MAX - 65536)
#define COUNTER_LIMIT_64 (1LL << 47)

/* The keys of memory come after those of SSA values. */
#define MEMORY_KEY(region, offset) ((uint64_t)(region)->number << 32 | (offset))
#define FIRST_MEMORY_KEY (1ULL << 32)

/* The position of the first bound whose key is @key or more. */
static uint32_t position_of(const struct bounds *bounds, uint64_t key)
{
	uint32_t low = 0, high = bounds->sorted.count;

	while (low < high) {
		uint32_t middle = (low + high) / 2;

		if (bounds->sorted.at[middle].key < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static const struct bound *find(const struct bounds *bounds, uint64_t key)
{
	uint32_t at = position_of(bounds, key);

	return at < bounds->sorted.count && bounds->sorted.at[at].key == key ?
		       &bounds->sorted.at[at] :
		       NULL;
}

/* Removes the keys in [@first, @end). */
static void erase(struct bounds *bounds, uint64_t first, uint64_t end)
{
	uint32_t to = position_of(bounds, first), from = position_of(bounds, end);

	if (to < from)
		memmove(bounds->sorted.at + to, bounds->sorted.at + from,
			(bounds->sorted.count - from) * sizeof(struct bound));
	bounds->sorted.count -= from - to;
}

static void insert(struct tracker *tracker, struct bounds *bounds, struct bound bound)
{
	uint32_t at;

	bound.taint.growths = 0;
	erase(bounds, bound.key, bound.key + 1);
	if (bounds->sorted.count == MAX_BOUNDS)
		erase(bounds, 0, bounds->sorted.at[0].key + 1);
	at = position_of(bounds, bound.key);
	PUSH(&tracker->check->scratch, bounds->sorted, bound);
	memmove(bounds->sorted.at + at + 1, bounds->sorted.at + at,
		(bounds->sorted.count - 1 - at) * sizeof(bound));
	bounds->sorted.at[at] = bound;
}

void ptx_copy_bounds(struct tracker *tracker, struct bounds *to, const struct bounds *from)
{
	ptx_spend(tracker->check, from->sorted.count / 4);
	to->is_reached = from->is_reached;
	to->sorted.count = 0;
	for_each_item(bound, from->sorted)
		PUSH(&tracker->check->scratch, to->sorted, *bound);
}

/* Keeps in @to what @from has too, with the union of their ranges. */
static void merge_bounds(struct tracker *tracker, struct bounds *to, const struct bounds *from,
			 bool widens)
{
	uint32_t kept = 0;

	if (!to->is_reached) {
		/* These take memory as well as time. */
		ptx_spend(tracker->check, from->sorted.count * 8LL);
		ptx_copy_bounds(tracker, to, from);
		tracker->changed = true;
		return;
	}
	ptx_spend(tracker->check, to->sorted.count / 2);
	for_each_item(bound, to->sorted) {
		const struct bound *other = find(from, bound->key);

		if (!other || other->size != bound->size)
			continue;
		ptx_merge_taint(tracker, &bound->taint, other->taint, widens);
		if (bound->copy_of && bound->copy_of != other->copy_of) {
			bound->copy_of = UNDEFINED_VALUE;
			tracker->changed = true;
		}
		to->sorted.at[kept++] = *bound;
	}
	tracker->changed |= kept != to->sorted.count;
	to->sorted.count = kept;
}

struct taint ptx_value_taint(const struct tracker *tracker, const struct bounds *bounds,
			     uint32_t value)
{
	struct taint taint = tracker->state->taints[value];
	const struct bound *bound = is_public_number(taint) ? find(bounds, value) : NULL;

	if (bound)
		taint.range = bound->taint.range;
	return taint;
}

struct range ptx_widen_range(const struct tracker *tracker, struct range old, struct range grown,
			     unsigned int growths)
{
	int64_t low = grown.low < old.low ? INT64_MIN : grown.low;
	int64_t high = grown.high > old.high ? INT64_MAX : grown.high;

	if (growths < EXACT_GROWTHS && !tracker->is_coarse)
		return grown;
	for (uint32_t i = 0; growths < THRESHOLD_GROWTHS && i < tracker->thresholds.count; i++) {
		int64_t threshold = tracker->thresholds.at[i];

		/* A comparison leaves a bound at its constant, or next to it. */
		if (threshold + 1 >= grown.high)
			high = MIN(high, MAX(threshold - 1, grown.high));
		if (threshold - 1 <= grown.low)
			low = MAX(low, MIN(threshold + 1, grown.low));
	}
	return ptx_set_limits(grown, low, high);
}

static void add_threshold(struct tracker *tracker, int64_t number)
{
	if (tracker->thresholds.count == MAX_THRESHOLDS || number < INT32_MIN ||
	    number > UINT32_MAX)
		return;
	for_each_item(known, tracker->thresholds)
		if (*known == number)
			return;
	PUSH(&tracker->check->scratch, tracker->thresholds, number);
}

static bool is_whole_register(const struct operand *operand)
{
	return operand->kind == OPERAND_REGISTER && operand->before != UNDEFINED_VALUE &&
	       !operand->number && !(operand->flags & (IS_PART | IN_VECTOR));
}

static struct range number_of(const struct tracker *tracker, const struct operand *operand)
{
	struct taint taint;

	if (!is_whole_register(operand))
		return operand->kind == OPERAND_INTEGER ? exactly(operand->number) : ANY_NUMBER;
	taint = ptx_value_taint(tracker, &tracker->on_edge, operand->before);
	return taint.regions ? ANY_NUMBER : taint.range;
}

static void constrain(struct tracker *tracker, const struct operand *left, enum mode relation,
		      const struct operand *right, struct type type)
{
	struct range range = ptx_range_as(number_of(tracker, left), type);
	struct range limit = ptx_range_as(number_of(tracker, right), type);
	struct taint taint;

	if (!is_whole_register(left) || !is_public_number(tracker->state->taints[left->before]))
		return;
	/* A limit that lies within the range is more likely to be the one that grows. */
	if (limit.high > range.high || right->kind == OPERAND_INTEGER)
		add_threshold(tracker, limit.high);
	if (limit.low < range.low)
		add_threshold(tracker, limit.low);
	taint = number_in(ptx_constrain_range(range, relation, limit, type));
	insert(tracker, &tracker->on_edge, (struct bound){ .key = left->before, .taint = taint });
	for_each_item(bound, tracker->on_edge.sorted)
		if (bound->copy_of == left->before)
			bound->taint.range = taint.range;
}

static void assume(struct tracker *tracker, const struct operand *condition, bool truth, int depth)
{
	static const uint8_t opposite[] = {
		[MODE_EQ] = MODE_NE, [MODE_NE] = MODE_EQ, [MODE_LT] = MODE_GE,
		[MODE_LE] = MODE_GT, [MODE_GT] = MODE_LE, [MODE_GE] = MODE_LT,
	};
	static const uint8_t mirrored[] = {
		[MODE_EQ] = MODE_EQ, [MODE_NE] = MODE_NE, [MODE_LT] = MODE_GT,
		[MODE_LE] = MODE_GE, [MODE_GT] = MODE_LT, [MODE_GE] = MODE_LE,
	};
	const struct insn *test =
		is_whole_register(condition) ?
			definition_of(tracker->state->function, condition->before) :
			NULL;
	const struct opcode *opcode = test ? test->opcode : NULL;

	if (!test || guard_of(test) || test->operands->after != condition->before ||
	    depth == MAX_CONDITION_DEPTH)
		return;
	truth ^= !!(condition->flags & IS_NEGATED);
	if (opcode->op == OP_NOT) {
		assume(tracker, operand_at(test, 1), !truth, depth + 1);
	} else if (opcode->op == (truth ? OP_AND : OP_OR)) {
		assume(tracker, operand_at(test, 1), truth, depth + 1);
		assume(tracker, operand_at(test, 2), truth, depth + 1);
	} else if (opcode->op == OP_SETP && is_integer(opcode->type) && !opcode->combine &&
		   opcode->mode >= MODE_EQ && opcode->mode <= MODE_GE) {
		enum mode relation = truth ? opcode->mode : opposite[opcode->mode];

		constrain(tracker, operand_at(test, 1), relation, operand_at(test, 2),
			  opcode->type);
		constrain(tracker, operand_at(test, 2), mirrored[relation], operand_at(test, 1),
			  opcode->type);
	}
}

void ptx_assume(struct tracker *tracker, const struct operand *condition, bool truth)
{
	ptx_copy_bounds(tracker, &tracker->on_edge, &tracker->here);
	if (condition && !tracker->is_coarse)
		assume(tracker, condition, truth, 0);
}

/* A value that each turn of a loop steps by a constant. */
struct counter {
	struct range start;
	int64_t step, limit;
	int64_t low, high; /* with which the loop can go back */
	bool is_tested;
};

/* How often the loop can go back before @counter is out of its range. */
static int64_t turns_of(const struct counter *counter)
{
	int64_t distance = counter->step > 0 ? counter->high - counter->start.low :
					       counter->start.high - counter->low;

	return MAX(distance, 0) / llabs(counter->step);
}

/* The instruction that computes @value, looking through one copy. */
static const struct insn *origin_of(const struct function *function, uint32_t value)
{
	const struct insn *insn = definition_of(function, value);

	if (insn && insn->opcode->op == OP_MOV && insn->operand_count == 2 &&
	    is_whole_register(&insn->operands[1]))
		return definition_of(function, insn->operands[1].before);
	return insn;
}

/* @slot is the position of the edge that goes back, among the header's two predecessors. */
static bool find_counter(const struct tracker *tracker, const struct phi *phi, uint32_t slot,
			 struct counter *counter)
{
	const struct insn *add = origin_of(tracker->state->function, phi->inputs[slot]);
	const struct bound *after, *tested;
	struct range next = ANY_NUMBER;
	struct type type;

	if (!add || add->opcode->op != OP_ADD || add->operand_count != 3 ||
	    add->opcode->traits & IS_INEXACT || !is_integer(add->opcode->type) ||
	    !is_whole_register(&add->operands[1]) || add->operands[1].before != phi->value ||
	    add->operands[2].kind != OPERAND_INTEGER)
		return false;
	type = (struct type){ TYPE_SIGNED, add->opcode->type.bits };
	*counter = (struct counter){
		.start = ptx_value_taint(tracker, &tracker->on_edge, phi->inputs[!slot]).range,
		.step = add->operands[2].number,
		.limit = type.bits == 32 ? COUNTER_LIMIT_32 : COUNTER_LIMIT_64,
	};
	if (type.bits < 32 || !counter->step || counter->step < -MAX_COUNTER_STEP ||
	    counter->step > MAX_COUNTER_STEP || counter->start.low < -counter->limit / 2 ||
	    counter->start.high > counter->limit / 2)
		return false;
	after = find(&tracker->on_edge, add->operands->after);
	tested = after ?: find(&tracker->on_edge, phi->value);
	if (tested)
		next = ptx_range_as(
			ptx_add_ranges(tested->taint.range, exactly(after ? 0 : counter->step)),
			type);
	counter->is_tested = tested;
	counter->low = MIN(MAX(next.low, -counter->limit), counter->limit);
	counter->high = MAX(MIN(next.high, counter->limit), -counter->limit);
	return true;
}

static struct range within(struct range range, int64_t low, int64_t high)
{
	return ptx_set_limits(range, MAX(range.low, low), MIN(range.high, high));
}

static void step_counter(struct tracker *tracker, struct taint *taint, struct taint next,
			 const struct counter *counter, int64_t turns)
{
	int64_t distance = turns * counter->step;
	struct range steps = ptx_range(MIN(distance, 0), MAX(distance, 0), llabs(counter->step));
	struct range exact;

	next.range = within(ptx_add_ranges(counter->start, steps), counter->low, counter->high);
	exact = ptx_join_taints(*taint, next).range;
	/* A counter that is not tested grows only as one that is tested does. */
	ptx_merge_taint(tracker, taint, next, counter->is_tested);
	taint->range = within(taint->range, MIN(exact.low, -counter->limit),
			      MAX(exact.high, counter->limit));
}

/* Compilers test one counter and index with another, so the tested ones bound all the others. */
static void pass_values(struct tracker *tracker, const struct block *to, uint32_t slot,
			bool goes_back, bool is_latch)
{
	int64_t turns = INT64_MAX;
	struct counter counter;

	ptx_spend(tracker->check, to->phis.count);
	for_each_item(phi, to->phis)
		if (is_latch && find_counter(tracker, phi, slot, &counter))
			turns = MIN(turns, turns_of(&counter));
	for_each_item(phi, to->phis) {
		struct taint next = ptx_value_taint(tracker, &tracker->on_edge, phi->inputs[slot]);
		struct taint *taint = &tracker->state->taints[phi->value];

		if (is_latch && find_counter(tracker, phi, slot, &counter))
			step_counter(tracker, taint, next, &counter, turns);
		else
			ptx_merge_taint(tracker, taint, next, goes_back);
	}
}

void ptx_leave_block(struct tracker *tracker, uint32_t index)
{
	const struct function *function = tracker->state->function;
	const struct flow *flow = function->flow;
	const struct block *block = &flow->blocks[index];
	const struct insn *last = last_insn(function, block);
	const struct operand *guard = last && is_jump(last->opcode) ? guard_of(last) : NULL;

	for (uint32_t i = 0; i < block->slots.count; i++) {
		uint32_t to = block->edges[FORWARD].at[i];
		const struct block *next = &flow->blocks[to];
		bool goes_back = tracker->state->ranks[to] <= tracker->state->ranks[index];

		ptx_assume(tracker, guard, i + 1 < block->slots.count);
		pass_values(tracker, next, block->slots.at[i], goes_back,
			    next->edges[BACKWARD].count == 2 && dominates(flow, to, index));
		merge_bounds(tracker, &tracker->state->on_entry[to], &tracker->on_edge, goes_back);
	}
}

void ptx_pass_bounds(struct tracker *tracker, struct function_state *callee)
{
	const struct bounds *on_exit = &callee->on_entry[exit_block(callee->function->flow)];

	ptx_copy_bounds(tracker, &tracker->on_edge, &tracker->here);
	erase(&tracker->on_edge, 0, FIRST_MEMORY_KEY);
	for_each_item(bound, tracker->on_edge.sorted)
		bound->copy_of = UNDEFINED_VALUE;
	merge_bounds(tracker, &callee->on_entry[ENTRY_BLOCK], &tracker->on_edge, true);
	erase(&tracker->here, FIRST_MEMORY_KEY, UINT64_MAX);
	if (guard_of(tracker->site.insn) || tracker->is_coarse)
		return;
	tracker->here.is_reached = on_exit->is_reached;
	ptx_spend(tracker->check, on_exit->sorted.count);
	for_each_item(bound, on_exit->sorted)
		if (bound->key >= FIRST_MEMORY_KEY)
			insert(tracker, &tracker->here,
			       (struct bound){ bound->key, bound->taint, .size = bound->size });
}

/* Returns 0 unless the access is to one place. In a recursion, a variable is many places. */
static uint64_t key_of(const struct tracker *tracker, const struct region *region, struct taint at,
		       uint32_t size)
{
	if (!region && at.regions && powerof2(at.regions) && tracker->bits_given <= REGION_BITS)
		region = tracker->by_bit[__builtin_ctzll(at.regions)];
	if (!region || !region->variable || region->variable->space != SPACE_LOCAL ||
	    tracker->is_coarse || tracker->is_recursive || at.may_be_foreign || at.range.stride ||
	    !size || size > 2 * WORD || at.range.low < 0 ||
	    at.range.low / WORD >= region->word_count || at.range.low % size)
		return 0;
	return MEMORY_KEY(region, at.range.low);
}

bool ptx_recall(const struct tracker *tracker, const struct region *region, struct taint at,
		uint32_t size, struct taint *value)
{
	uint64_t key = key_of(tracker, region, at, size);
	const struct bound *low = key ? find(&tracker->here, key) : NULL;
	const struct bound *high = low ? find(&tracker->here, key + WORD) : NULL;

	if (!low || low->size < MIN(size, WORD) || (size > WORD && (!high || high->size != WORD)))
		return false;
	*value = low->taint;
	if (size > WORD) {
		value->may_be_foreign |= high->taint.may_be_foreign;
		value->range =
			same_range(high->taint.range, exactly(0)) ?
				ptx_range_as(value->range, (struct type){ TYPE_UNSIGNED, 32 }) :
				ANY_NUMBER;
	}
	return true;
}

/* Two words are kept apart, since compilers clear neighbouring fields with one wide store. */
void ptx_remember(struct tracker *tracker, const struct region *region, struct taint at,
		  uint32_t size, struct taint value, uint32_t copy_of)
{
	uint64_t key = key_of(tracker, region, at, size);
	bool fits_word = value.range.low >= 0 && value.range.high <= UINT32_MAX;

	if (!key)
		return;
	insert(tracker, &tracker->here, (struct bound){ key, value, copy_of, MIN(size, WORD) });
	value.range = fits_word ? exactly(0) : ANY_NUMBER;
	if (size > WORD)
		insert(tracker, &tracker->here, (struct bound){ key + WORD, value, .size = WORD });
}

void ptx_forget(struct tracker *tracker, const struct region *region, int64_t first, int64_t end)
{
	/* A bound that starts before the store may reach into it. */
	for (int64_t offset = first - first % WORD; offset < first; offset++) {
		const struct bound *bound = find(&tracker->here, MEMORY_KEY(region, offset));

		if (bound && offset + bound->size > first)
			erase(&tracker->here, bound->key, bound->key + 1);
	}
	erase(&tracker->here, MEMORY_KEY(region, first), MEMORY_KEY(region, end));
}
