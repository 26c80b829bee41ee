// SPDX-License-Identifier: MIT
/* bar and barrier: for the whole block, or for a count of threads. */
#include "execution.h"

static uint32_t id_of(struct run *run, const struct thread *thread)
{
	return ptx_read_term(run, thread, barrier_id(current_insn(thread))).known % BARRIER_IDS;
}

static bool is_same_barrier(struct run *run, const struct thread *a, const struct thread *b)
{
	const struct insn *first = current_insn(a), *second = current_insn(b);
	struct term one, other;

	if (first->opcode->op != second->opcode->op ||
	    (first != second && (first->opcode->traits | second->opcode->traits) & IS_ALIGNED))
		return false;
	if (first->opcode->op != OP_BARRIER ||
	    (first == second && barrier_id(first)->kind == OPERAND_INTEGER))
		return true;
	one = ptx_read_term(run, a, barrier_id(first));
	other = ptx_read_term(run, b, barrier_id(second));
	return !is_known(one) || !is_known(other) || one.known == other.known;
}

static void add_reduction(struct run *run, struct tally *tally, const struct thread *thread)
{
	const struct insn *insn = current_insn(thread);

	if (insn->positions > 2)
		ptx_add_vote(tally, thread, ptx_operand_term(run, thread, insn->positions - 1));
}

static void pass_barrier(struct run *run, const struct tally *tally, struct thread *thread)
{
	const struct insn *insn = current_insn(thread);

	if (insn->positions > 2)
		ptx_write_results(thread, current_step(thread),
				  ptx_vote_result(tally, insn->opcode->mode));
	mark_analysed(run, thread);
	ptx_resume_thread(thread);
}

/* In practice, whole warps that wait for one barrier at different instructions do meet. */
static void report_other_barrier(struct run *run, const struct thread *first,
				 const struct thread *other)
{
	const struct thread *leader = other - other->index % WARP_SIZE;

	ptx_report_apart(run, first, other);
	if (current_insn(first)->opcode == current_insn(other)->opcode &&
	    current_step(other)->op == OP_BARRIER && current_insn(other)->positions == 1 &&
	    leader->state == AT_BARRIER && current_insn(leader) == current_insn(other) &&
	    id_of(run, first) == id_of(run, other))
		run->is_over = false;
}

/* Returns whether every thread had exited or was waiting at a barrier of the whole block. */
bool ptx_release_block(struct run *run)
{
	struct thread *threads = run->threads, *end = threads + run->explorer->thread_count;
	const struct thread *first = NULL;
	struct tally tally = { 0 };

	for (const struct thread *thread = threads; thread < end; thread++) {
		if (thread->state == AT_BARRIER)
			first = first ?: thread;
		else if (thread->state != EXITED)
			return false;
	}
	run->is_over |= !first;
	ptx_spend(run->check, 2 * (end - threads));
	for (struct thread *thread = threads; first && thread < end && !run->is_over; thread++) {
		if (thread->state == EXITED)
			ptx_check_exited(run, first, thread);
		else if (!is_same_barrier(run, first, thread))
			report_other_barrier(run, first, thread);
		else
			add_reduction(run, &tally, thread);
	}
	if (run->is_over)
		return true;
	run->barriers++;
	ptx_settle_lost_accesses(run);
	ptx_sync_block(run);
	for (struct thread *thread = threads; thread < end; thread++)
		if (thread->state != EXITED)
			pass_barrier(run, &tally, thread);
	return true;
}

static void release_counted(struct run *run, uint32_t id)
{
	struct thread *threads = run->threads, *end = threads + run->explorer->thread_count;
	struct tally tally = { 0 };

	ptx_spend(run->check, end - threads);
	for (struct thread *thread = threads; thread < end; thread++)
		if (thread->state == IN_COUNTED_BARRIER && thread->awaited == id)
			add_reduction(run, &tally, thread);
	for (struct thread *thread = threads; thread < end; thread++) {
		if (thread->state == IN_COUNTED_BARRIER && thread->awaited == id) {
			ptx_acquire(run, thread, run->counted[id].clock);
			pass_barrier(run, &tally, thread);
		}
	}
	run->counted[id] = (struct counted_barrier){ 0 };
}

/* Whole warps arrive at a barrier with a count. Returns whether the warp of @lanes did. */
bool ptx_arrive_counted(struct run *run, struct thread *lanes, uint32_t count)
{
	const struct thread *first = NULL;
	struct counted_barrier *barrier;
	uint32_t present = 0, id, expected;

	for (uint32_t lane = 0; lane < count; lane++) {
		if (lanes[lane].state == EXITED)
			continue;
		if (lanes[lane].state != AT_COUNTED_BARRIER ||
		    (first && !is_same_barrier(run, first, &lanes[lane])))
			return false;
		first = first ?: &lanes[lane];
		present |= 1U << lane;
	}
	if (!first)
		return false;
	id = id_of(run, first);
	expected = ptx_read_term(run, first, barrier_count(current_insn(first))).known;
	barrier = &run->counted[id];
	if (!barrier->clock)
		barrier->clock = ptx_new_clock(run, NULL);
	for_each_lane(lane, ~present & ALL_LANES >> (WARP_SIZE - count))
		ptx_check_exited(run, first, &lanes[lane]);
	ptx_sync_lanes(run, lanes, present, true);
	ptx_release_into(run, first, barrier->clock);
	for_each_lane(lane, present) {
		lanes[lane].state = IN_COUNTED_BARRIER;
		lanes[lane].awaited = id;
		if (current_insn(&lanes[lane])->opcode->traits & ONLY_ARRIVES)
			pass_barrier(run, &(struct tally){ 0 }, &lanes[lane]);
	}
	barrier->arrived += WARP_SIZE;
	if (barrier->arrived >= expected)
		release_counted(run, id);
	return true;
}
