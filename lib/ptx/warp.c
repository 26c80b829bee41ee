// SPDX-License-Identifier: MIT
/* Warp-synchronous operations: which lanes must come, and what they exchange. */
#include "execution.h"

static bool check_own_lane(struct run *run, const struct thread *thread)
{
	uint32_t lane = thread->index % WARP_SIZE;

	if (thread->mask >> lane & 1)
		return true;
	/* "%ctaid * N + %tid" with a mask of the first N lanes implies a block of N threads. */
	if (lane && thread->mask == (1U << lane) - 1 && !run->explorer->is_shape_given &&
	    run->explorer->root->summary.strides >> lane & 1) {
		ptx_shrink_block(run, lane);
		return false;
	}
	if (!thread->mask &&
	    operand_at(current_insn(thread), current_insn(thread)->positions - 1)->kind ==
		    OPERAND_INTEGER)
		ptx_add_candidate(
			run, thread, ACCEL_PTX_ERROR, ACCEL_PTX_MEMBER_MASK,
			"the member mask is 0, so it cannot hold the thread that runs this");
	/* A device function's callers may keep the other lanes away. */
	else if (!thread->is_imprecise && !thread->by_data.frame &&
		 run->explorer->root->function->is_kernel)
		ptx_add_candidate(
			run, thread, error_if(is_certain(run, thread)), ACCEL_PTX_MEMBER_MASK,
			"thread %s runs this, but its lane %u is not in the member mask 0x%08x%s",
			NAME_OF(run, thread), lane, thread->mask,
			run->explorer->is_shape_given ? "" :
							"; if the block is smaller, give its size");
	return false;
}

/* Makes the thread wait for the other lanes. False if it is not known which those are. */
bool ptx_enter_warp_op(struct run *run, struct thread *thread)
{
	const struct insn *insn = current_insn(thread);
	struct term mask = known_term(ALL_LANES, 0);

	if (insn->opcode->traits & HAS_MEMBER_MASK)
		mask = ptx_operand_term(run, thread, insn->positions - 1);
	thread->mask = mask.known;
	if (!is_known(mask) || (!knows_warps(run->explorer) && thread->mask) ||
	    !check_own_lane(run, thread))
		return false;
	thread->state = AT_WARP_OP;
	thread->last_warp_op = insn;
	return true;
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
		values[lane] = ptx_operand_term(run, &lanes[lane], 1);
	for_each_lane(lane, present) {
		struct thread *thread = &lanes[lane];
		const struct insn *insn = current_insn(thread);
		struct term b, c, value;
		bool is_in_range;
		uint32_t source;

		if (current_step(thread)->result_level > thread->level &&
		    insn->opcode->mode != MODE_INDEX)
			continue;
		b = ptx_operand_term(run, thread, 2);
		c = ptx_operand_term(run, thread, 3);
		source = source_lane(insn->opcode->mode, lane, b.known, c.known, &is_in_range);
		if (!is_known(b) || !is_known(c)) {
			ptx_write_results(thread, current_step(thread), UNTRACKED);
			continue;
		}
		/* A reduction may read an absent lane and ignore the value, but a broadcast uses
		 * it. */
		if (insn->opcode->mode == MODE_INDEX && !(thread->mask >> source & 1) &&
		    !(b.flags & (PER_THREAD | IS_ASSUMED)) && !thread->is_imprecise &&
		    !thread->by_data.frame)
			ptx_add_candidate(
				run, thread, error_if(is_certain(run, NULL)), ACCEL_PTX_MEMBER_MASK,
				"this reads lane %u, which is not in the member mask 0x%08x",
				source, thread->mask);
		value = values[source];
		value.flags |= b.flags & IS_ASSUMED;
		if (insn->opcode->mode == MODE_BUTTERFLY)
			value.flags |= (source ^ lane) << MIXED_LANES_SHIFT;
		for_each_operand(operand, insn)
			ptx_write_term(thread, operand,
				       operand->flags & IS_SECOND ?
					       known_term(is_in_range, PER_THREAD) :
					       value);
	}
}

void ptx_add_vote(struct tally *tally, const struct thread *thread, struct term vote)
{
	tally->yes += vote.known & 1;
	tally->no += !(vote.known & 1);
	tally->ballot |= (vote.known & 1) << thread->index % WARP_SIZE;
	tally->flags |= vote.flags;
	tally->is_untracked |= !is_known(vote) || thread->is_imprecise;
}

struct term ptx_vote_result(const struct tally *tally, enum mode mode)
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

static void elect(struct thread *lanes, uint32_t present)
{
	uint32_t leader = __builtin_ctz(present);

	for_each_lane(lane, present)
		for_each_operand(operand, current_insn(&lanes[lane]))
			ptx_write_term(
				&lanes[lane], operand,
				known_term(operand->flags & IS_SECOND ? lane == leader : leader,
					   PER_THREAD));
}

static void exchange(struct run *run, struct thread *lanes, uint32_t present)
{
	const struct opcode *opcode = current_insn(&lanes[__builtin_ctz(present)])->opcode;
	struct tally tally = { .is_untracked = opcode->op != OP_VOTE };

	if (opcode->op == OP_SHUFFLE) {
		shuffle(run, lanes, present);
		return;
	}
	if (opcode->op == OP_ELECT) {
		elect(lanes, present);
		return;
	}
	if (opcode->op == OP_VOTE)
		for_each_lane(lane, present)
			ptx_add_vote(&tally, &lanes[lane], ptx_operand_term(run, &lanes[lane], 1));
	for_each_lane(lane, present)
		ptx_write_results(&lanes[lane], current_step(&lanes[lane]),
				  ptx_vote_result(&tally, opcode->mode));
}

static bool is_partner(const struct thread *waiter, const struct thread *other)
{
	const struct insn *insn = current_insn(waiter);

	if (other->state != waiter->state ||
	    (waiter->state == AT_WARP_OP && other->mask != waiter->mask))
		return false;
	return insn->opcode->traits & IS_ALIGNED ? current_insn(other) == insn :
						   current_insn(other)->opcode == insn->opcode;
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
			  uint32_t members, uint32_t existing)
{
	uint32_t present = members;

	ptx_spend(run->check, 2LL * __builtin_popcount(members));
	for_each_lane(lane, members) {
		if (lanes[lane].state == EXITED) {
			present &= ~(1U << lane);
			ptx_check_exited(run, waiter, &lanes[lane]);
		}
	}
	exchange(run, lanes, present);
	/* Any operation that makes lanes wait is assumed to order their accesses, as bar.warp.sync
	 * does. */
	ptx_sync_lanes(run, lanes, present, members == existing);
	for_each_lane(lane, present) {
		mark_analysed(run, &lanes[lane]);
		ptx_resume_thread(&lanes[lane]);
	}
}

/* None of the @count lanes can run. Returns whether some now can. */
bool ptx_release_warp_ops(struct run *run, struct thread *lanes, uint32_t count)
{
	uint32_t existing = ALL_LANES >> (WARP_SIZE - count);
	bool has_released = false;

	for (const struct thread *waiter = lanes; waiter < lanes + count; waiter++) {
		if (waiter->state != AT_WARP_OP ||
		    find_absent(waiter, lanes, waiter->mask & existing))
			continue;
		release_lanes(run, waiter, lanes, waiter->mask & existing, existing);
		has_released = true;
	}
	return has_released;
}

/* No thread of the block can run. Returns whether a warp operation of these lanes is the cause. */
bool ptx_report_stuck_lanes(struct run *run, struct thread *lanes, uint32_t count)
{
	for (const struct thread *waiter = lanes; waiter < lanes + count; waiter++) {
		const struct thread *absent;

		if (waiter->state != AT_WARP_OP && waiter->state != AT_COUNTED_BARRIER)
			continue;
		absent = find_absent(waiter, lanes,
				     (waiter->state == AT_WARP_OP ? waiter->mask : ALL_LANES) &
					     ALL_LANES >> (WARP_SIZE - count));
		if (absent && absent->state != AT_MBARRIER) {
			ptx_report_apart(run, waiter, absent);
			return true;
		}
	}
	return false;
}
