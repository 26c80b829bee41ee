// SPDX-License-Identifier: MIT
/* Barriers and warp-synchronous operations: who must come, and what they exchange. */
#include <string.h>

#include "execution.h"

#define ALL_LANES UINT32_MAX

#define for_each_lane(lane, mask)                                        \
	for (uint32_t left_##lane = (mask), lane;                        \
	     left_##lane && ((lane) = __builtin_ctz(left_##lane), true); \
	     left_##lane &= left_##lane - 1)

#define NAME_OF(run, thread) (ptx_name_thread((run)->explorer, (thread)->index).text)

static const struct insn *awaited(const struct thread *thread)
{
	return current_insn(thread->frame);
}

static struct term operand_term(struct run *run, const struct thread *thread, unsigned int position)
{
	return ptx_read_term(run, thread, operand_at(awaited(thread), position));
}

static enum accel_ptx_class divergence_class(const struct thread *thread)
{
	enum op op = awaited(thread)->opcode->op;

	return op == OP_BARRIER || op == OP_CLUSTER_WAIT ? ACCEL_PTX_DIVERGENT_BARRIER :
							   ACCEL_PTX_DIVERGENT_WARP_OP;
}

static bool check_own_lane(struct run *run, const struct thread *thread)
{
	uint32_t lane = thread->index % WARP_SIZE;

	if (thread->mask >> lane & 1)
		return true;
	/* A kernel that steps through its data by blocks of just these lanes has no others. */
	if (lane && thread->mask == (1U << lane) - 1 && !run->explorer->is_shape_given &&
	    run->explorer->root->summary.strides >> lane & 1) {
		ptx_shrink_block(run, lane);
		return false;
	}
	if (!thread->mask &&
	    operand_at(awaited(thread), awaited(thread)->positions - 1)->kind == OPERAND_INTEGER)
		ptx_add_candidate(
			run, thread, ACCEL_PTX_ERROR, ACCEL_PTX_MEMBER_MASK,
			"the member mask is 0, so it cannot hold the thread that runs this");
	/* A device function's callers may keep the other lanes away. */
	else if (!thread->is_imprecise && !thread->assumed_frame &&
		 run->explorer->root->function->is_kernel)
		ptx_add_candidate(
			run, thread, error_if(is_certain(run, thread)), ACCEL_PTX_MEMBER_MASK,
			"thread %s runs this, but its lane %u is not in the member mask 0x%08x",
			NAME_OF(run, thread), lane, thread->mask);
	return false;
}

/* Makes the thread wait. False if it cannot be told for whom. */
bool ptx_arrive(struct run *run, struct thread *thread)
{
	const struct insn *insn = awaited(thread);
	const struct opcode *opcode = insn->opcode;
	struct term mask = known_term(ALL_LANES, 0);

	if (opcode->op == OP_CLUSTER_WAIT || (opcode->op == OP_BARRIER && !barrier_count(insn))) {
		thread->state = AT_BARRIER;
		return true;
	}
	/* Of a barrier for part of the block, only that whole warps come to it is checked. */
	if (opcode->op == OP_BARRIER) {
		thread->is_unordered = true;
		if (!(opcode->traits & IS_ALIGNED))
			return false;
	}
	if (opcode->traits & HAS_MEMBER_MASK)
		mask = operand_term(run, thread, insn->positions - 1);
	thread->mask = mask.known;
	if (!is_known(mask) || (!knows_warps(run->explorer) && thread->mask) ||
	    !check_own_lane(run, thread))
		return false;
	thread->state = AT_WARP_OP;
	thread->last_warp_op = insn;
	return true;
}

/*
 * Threads that exit early release those that wait, and that is legal. But one that went on to
 * work which comes after the operation on every path did not leave early: it went around.
 * Returns the first instruction of that work.
 */
static const struct insn *find_bypass(struct run *run, const struct thread *waiter,
				      const struct thread *gone)
{
	for (const struct frame *frame = waiter->frame; frame; frame = frame->caller) {
		const struct function *function = frame->slice->function;
		const struct block *blocks = function->flow->blocks;
		const struct frame *other = ptx_frame_of(run, gone, frame->slice);

		for (uint32_t at = blocks[current_block(frame)].tree[BACKWARD].parent; at != NONE;
		     at = blocks[at].tree[BACKWARD].parent) {
			ptx_spend(run->check, 1);
			if (frame->slice->has_work[at] && other->visits[at] > frame->visits[at])
				return &function->insns.at[blocks[at].first];
		}
	}
	return NULL;
}

static void report_masks(struct run *run, const struct thread *waiter, const struct thread *other)
{
	ptx_add_candidate(
		run, waiter, error_if(is_certain(run, NULL) && other->state != EXITED),
		ACCEL_PTX_MEMBER_MASK,
		"the member mask 0x%08x of thread %s holds thread %s, whose own is 0x%08x",
		waiter->mask, NAME_OF(run, waiter), NAME_OF(run, other), other->mask);
}

static void check_exited(struct run *run, const struct thread *waiter, struct thread *gone)
{
	bool *is_excused = &gone->is_excused[waiter->state == AT_BARRIER];
	const struct insn *bypass;

	if (*is_excused || gone->is_imprecise || waiter->is_imprecise)
		return;
	*is_excused = true;
	if (gone->last_warp_op == awaited(waiter) && gone->mask != waiter->mask &&
	    !waiter->frame->caller && waiter->state == AT_WARP_OP) {
		report_masks(run, waiter, gone);
		return;
	}
	bypass = find_bypass(run, waiter, gone);
	if (bypass)
		ptx_add_candidate(run, waiter, ACCEL_PTX_WARNING, divergence_class(waiter),
				  "thread %s waits here, but thread %s goes around it to line %u",
				  NAME_OF(run, waiter), NAME_OF(run, gone), bypass->place.line);
}

static void report_apart(struct run *run, const struct thread *waiter, const struct thread *other)
{
	run->is_over = true;
	if (waiter->is_imprecise || other->is_imprecise)
		return;
	if (awaited(waiter) != awaited(other))
		ptx_add_candidate(
			run, waiter, error_if(is_certain(run, NULL)), divergence_class(waiter),
			"thread %s waits here, while thread %s waits on line %u",
			NAME_OF(run, waiter), NAME_OF(run, other), awaited(other)->place.line);
	else if (waiter->state == AT_BARRIER)
		ptx_add_candidate(
			run, waiter, error_if(is_certain(run, NULL)), ACCEL_PTX_DIVERGENT_BARRIER,
			"threads %s and %s wait here for the whole block, at different barriers",
			NAME_OF(run, waiter), NAME_OF(run, other));
	else
		ptx_add_candidate(
			run, waiter, error_if(is_certain(run, NULL)), ACCEL_PTX_MEMBER_MASK,
			"the member mask 0x%08x of thread %s holds thread %s, whose own is 0x%08x",
			waiter->mask, NAME_OF(run, waiter), NAME_OF(run, other), other->mask);
}

/* The lane from which a shuffle reads, which is the thread's own if it is out of range. */
static uint32_t source_lane(enum mode mode, uint32_t lane, uint32_t b, uint32_t c,
			    bool *is_in_range)
{
	uint32_t segment = c >> 8 & (WARP_SIZE - 1);
	int32_t limit = (lane & segment) | (c & (WARP_SIZE - 1) & ~segment), source;

	b %= WARP_SIZE;
	if (mode == MODE_UP)
		source = lane - b;
	else if (mode == MODE_DOWN)
		source = lane + b;
	else if (mode == MODE_BUTTERFLY)
		source = lane ^ b;
	else
		source = (lane & segment) | (b & ~segment);
	*is_in_range = mode == MODE_UP ? source >= limit : source <= limit;
	return *is_in_range ? (uint32_t)source : lane;
}

static void shuffle(struct run *run, struct thread *lanes, uint32_t present)
{
	struct term values[WARP_SIZE] = { 0 };

	for_each_lane(lane, present)
		values[lane] = operand_term(run, &lanes[lane], 1);
	for_each_lane(lane, present) {
		struct thread *thread = &lanes[lane];
		const struct insn *insn = awaited(thread);
		struct term b = operand_term(run, thread, 2), c = operand_term(run, thread, 3);
		struct term value;
		bool is_in_range;
		uint32_t source =
			source_lane(insn->opcode->mode, lane, b.known, c.known, &is_in_range);

		if (!is_known(b) || !is_known(c)) {
			ptx_write_results(thread, insn, UNTRACKED);
			continue;
		}
		/* Reductions often shift in lanes that they go on to ignore; a broadcast cannot. */
		if (insn->opcode->mode == MODE_INDEX && !(thread->mask >> source & 1) &&
		    !(b.flags & (PER_THREAD | IS_ASSUMED)) && !thread->is_imprecise &&
		    !thread->assumed_frame)
			ptx_add_candidate(
				run, thread, error_if(is_certain(run, NULL)), ACCEL_PTX_MEMBER_MASK,
				"this reads lane %u, which is not in the member mask 0x%08x",
				source, thread->mask);
		value = values[source];
		value.flags |= b.flags & IS_ASSUMED;
		for_each_operand(operand, insn)
			ptx_write_term(thread, operand,
				       operand->flags & IS_SECOND ?
					       known_term(is_in_range, PER_THREAD) :
					       value);
	}
}

/* The predicates that a group of threads brings to a vote or a barrier's reduction. */
struct tally {
	uint32_t yes, no, ballot;
	unsigned int flags;
	bool is_untracked;
};

static void add_vote(struct tally *tally, const struct thread *thread, struct term vote)
{
	tally->yes += vote.known & 1;
	tally->no += !(vote.known & 1);
	tally->ballot |= (vote.known & 1) << thread->index % WARP_SIZE;
	tally->flags |= vote.flags;
	tally->is_untracked |= !is_known(vote) || thread->is_imprecise;
}

static struct term outcome(const struct tally *tally, enum mode mode)
{
	if (tally->is_untracked)
		return UNTRACKED;
	switch (mode) {
	case MODE_AND:
		return known_term(!tally->no, tally->flags);
	case MODE_OR:
		return known_term(!!tally->yes, tally->flags);
	case MODE_UNIFORM:
		return known_term(!tally->yes || !tally->no, tally->flags);
	case MODE_BALLOT:
		return known_term(tally->ballot, tally->flags);
	default:
		return known_term(tally->yes, tally->flags);
	}
}

static void exchange(struct run *run, struct thread *lanes, uint32_t present)
{
	const struct opcode *opcode = awaited(&lanes[__builtin_ctz(present)])->opcode;
	struct tally tally = { .is_untracked = opcode->op != OP_VOTE };

	if (opcode->op == OP_SHUFFLE) {
		shuffle(run, lanes, present);
		return;
	}
	if (opcode->op == OP_VOTE)
		for_each_lane(lane, present)
			add_vote(&tally, &lanes[lane], operand_term(run, &lanes[lane], 1));
	for_each_lane(lane, present)
		ptx_write_results(&lanes[lane], awaited(&lanes[lane]),
				  outcome(&tally, opcode->mode));
}

/* Any operation that makes lanes wait is taken to order their accesses, as bar.warp.sync does. */
static void join_clocks(struct thread *lanes, uint32_t present)
{
	uint32_t clock[WARP_SIZE] = { 0 };
	bool is_unordered = false;

	for_each_lane(lane, present) {
		lanes[lane].clock[lane]++;
		is_unordered |= lanes[lane].is_unordered;
		for (int i = 0; i < WARP_SIZE; i++)
			clock[i] = MAX(clock[i], lanes[lane].clock[i]);
	}
	for_each_lane(lane, present) {
		memcpy(lanes[lane].clock, clock, sizeof(clock));
		lanes[lane].is_unordered = is_unordered;
	}
}

static bool is_partner(const struct thread *waiter, const struct thread *other)
{
	const struct insn *insn = awaited(waiter);

	if (other->state != AT_WARP_OP || other->mask != waiter->mask)
		return false;
	return insn->opcode->traits & IS_ALIGNED ? awaited(other) == insn :
						   awaited(other)->opcode == insn->opcode;
}

/* The first lane that @waiter still waits for, or NULL. */
static const struct thread *find_absent(const struct thread *waiter, const struct thread *lanes,
					uint32_t members)
{
	for_each_lane(lane, members)
		if (lanes[lane].state != EXITED && !is_partner(waiter, &lanes[lane]))
			return &lanes[lane];
	return NULL;
}

static void release_lanes(struct run *run, const struct thread *waiter, struct thread *lanes,
			  uint32_t members)
{
	uint32_t present = members;

	ptx_spend(run->check, 2LL * __builtin_popcount(members));
	for_each_lane(lane, members) {
		if (lanes[lane].state == EXITED) {
			present &= ~(1U << lane);
			check_exited(run, waiter, &lanes[lane]);
		}
	}
	exchange(run, lanes, present);
	join_clocks(lanes, present);
	for_each_lane(lane, present)
		ptx_resume_thread(run, &lanes[lane]);
}

/* None of the @count lanes can run. Returns whether some now can. */
bool ptx_release_warp(struct run *run, struct thread *lanes, uint32_t count)
{
	uint32_t existing = ALL_LANES >> (WARP_SIZE - count);
	const struct thread *stuck = NULL, *absent = NULL;
	bool has_released = false;

	ptx_spend(run->check, count / 4);
	for (const struct thread *waiter = lanes; waiter < lanes + count; waiter++) {
		const struct thread *missing;

		if (waiter->state != AT_WARP_OP)
			continue;
		missing = find_absent(waiter, lanes, waiter->mask & existing);
		if (!missing) {
			release_lanes(run, waiter, lanes, waiter->mask & existing);
			has_released = true;
		} else if (!stuck) {
			stuck = waiter;
			absent = missing;
		}
	}
	if (stuck && !has_released)
		report_apart(run, stuck, absent);
	return has_released;
}

static bool is_same_barrier(struct run *run, const struct thread *a, const struct thread *b)
{
	const struct insn *first = awaited(a), *second = awaited(b);
	struct term one, other;

	if (first->opcode->op != second->opcode->op ||
	    (first != second && (first->opcode->traits | second->opcode->traits) & IS_ALIGNED))
		return false;
	if (first->opcode->op != OP_BARRIER)
		return true;
	one = ptx_read_term(run, a, barrier_id(first));
	other = ptx_read_term(run, b, barrier_id(second));
	return !is_known(one) || !is_known(other) || one.known == other.known;
}

/* Every thread has exited or waits at a barrier. */
void ptx_release_block(struct run *run)
{
	struct thread *threads = run->threads, *end = threads + run->explorer->thread_count;
	const struct thread *first = threads;
	struct tally tally = { 0 };

	while (first < end && first->state == EXITED)
		first++;
	run->is_over |= first == end;
	ptx_spend(run->check, end - threads);
	for (struct thread *thread = threads; thread < end && !run->is_over; thread++) {
		if (thread->state == EXITED)
			check_exited(run, first, thread);
		else if (!is_same_barrier(run, first, thread))
			report_apart(run, first, thread);
		else if (awaited(thread)->positions > 2)
			add_vote(&tally, thread,
				 operand_term(run, thread, awaited(thread)->positions - 1));
	}
	run->barriers++;
	for (struct thread *thread = threads; thread < end && !run->is_over; thread++) {
		if (thread->state == EXITED)
			continue;
		thread->is_unordered = false;
		ptx_write_results(thread, awaited(thread),
				  outcome(&tally, awaited(thread)->opcode->mode));
		ptx_resume_thread(run, thread);
	}
}
