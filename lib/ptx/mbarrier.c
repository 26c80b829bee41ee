// SPDX-License-Identifier: MIT
/* mbarrier objects: their arrivals, transaction counts and phases. */
#include <inttypes.h>
#include <stdio.h>

#include "shadow.h"

#define MBARRIER_SIZE 8

/* A wait may be a test that is allowed to fail. This many failures in a row are a deadlock. */
#define MAX_TIMEOUTS 3

struct mbarrier {
	uint32_t agent; /* 0 until it is first initialised */
	uint32_t completions; /* the agent's time, which goes on across initialisations */
	uint32_t phase;
	int64_t expected, pending, bytes;
	bool is_initialised;
	/* With a copy of unknown size, the phase is completed only once no thread can run. */
	bool has_unsized_copy, expects_unknown_bytes;
	struct clock *gathering;
	const struct clock *completed;
};

static struct mbarrier *find_mbarrier(struct run *run, struct term address)
{
	if (!is_known(address) || run->has_lost_async)
		return NULL;
	ptx_spend(run->check, MAP_WORK);
	return MAP_GET(run->arena, &run->mbarriers, address.known, struct mbarrier);
}

static struct epoch end_of_phase(const struct mbarrier *mbarrier)
{
	return (struct epoch){ mbarrier->agent, mbarrier->completions + 1 };
}

static void complete_phase(struct run *run, struct mbarrier *mbarrier)
{
	mbarrier->gathering->times[mbarrier->agent] = ++mbarrier->completions;
	mbarrier->completed = mbarrier->gathering;
	mbarrier->gathering = ptx_new_clock(run, mbarrier->completed);
	mbarrier->phase++;
	mbarrier->pending = mbarrier->expected;
	mbarrier->bytes = 0;
	mbarrier->has_unsized_copy = mbarrier->expects_unknown_bytes = false;
}

static bool has_unknown_bytes(const struct mbarrier *mbarrier)
{
	return mbarrier->has_unsized_copy || mbarrier->expects_unknown_bytes;
}

static void complete_if_done(struct run *run, struct mbarrier *mbarrier)
{
	if (mbarrier->pending <= 0 && !mbarrier->bytes && !has_unknown_bytes(mbarrier))
		complete_phase(run, mbarrier);
}

/* An operation on an mbarrier races with its initialisation, and with other uses of its bytes. */
static void touch(struct run *run, const struct thread *thread, struct term address,
		  unsigned int flags)
{
	ptx_access_shared(run, thread, &(struct request){ address, MBARRIER_SIZE, .flags = flags });
}

static bool initialise(struct run *run, struct thread *thread, struct mbarrier *mbarrier)
{
	bool is_init = current_insn(thread)->positions > 1;
	struct term count = is_init ? ptx_operand_term(run, thread, 1) : known_term(0, 0);

	if (!is_known(count) || (!mbarrier->agent && run->mbarrier_count == MAX_MBARRIERS))
		return false;
	*mbarrier = (struct mbarrier){
		.agent = mbarrier->agent ?:
					   run->explorer->thread_count + MAX_WARPGROUPS +
					 run->mbarrier_count++,
		.completions = mbarrier->completions,
		.expected = (uint32_t)count.known,
		.pending = (uint32_t)count.known,
		.is_initialised = is_init,
		.gathering = is_init ? ptx_new_clock(run, NULL) : NULL,
	};
	return true;
}

static void expect_bytes(struct mbarrier *mbarrier, struct term bytes, int sign)
{
	mbarrier->expects_unknown_bytes |= !is_known(bytes);
	mbarrier->bytes += sign * (int64_t)(uint32_t)bytes.known;
}

static bool arrive(struct run *run, struct thread *thread, struct mbarrier *mbarrier)
{
	const struct insn *insn = current_insn(thread);
	uint32_t traits = insn->opcode->traits;
	struct term count =
		known_term(insn->opcode->op == OP_MBARRIER_ARRIVE || traits & NO_INCREMENT, 0);

	/* All arrivals are in, so this one belongs to the next phase. */
	if (count.known && mbarrier->pending <= 0 && has_unknown_bytes(mbarrier))
		complete_phase(run, mbarrier);
	if (insn->opcode->op == OP_ASYNC_ARRIVE)
		ptx_signal_ops(run, thread, end_of_phase(mbarrier), mbarrier->gathering);
	else if (insn->opcode->op == OP_MBARRIER_TX || traits & EXPECTS_TX)
		expect_bytes(mbarrier, ptx_operand_term(run, thread, insn->positions - 1),
			     traits & EXPECTS_TX ? 1 : -1);
	else if (insn->positions > 2)
		count = ptx_operand_term(run, thread, 2);
	if (!is_known(count))
		return false;
	ptx_release_into(run, thread, mbarrier->gathering);
	ptx_write_results(thread, current_step(thread), known_term(mbarrier->phase, 0));
	mbarrier->pending -= (uint32_t)count.known;
	if (traits & DROPS_OUT)
		mbarrier->expected -= (uint32_t)count.known;
	complete_if_done(run, mbarrier);
	return true;
}

/* A bulk copy of @bytes completes at the mbarrier at @address. False if that is not known. */
bool ptx_complete_copy(struct run *run, struct thread *thread, struct term address,
		       struct term bytes, struct epoch *completion)
{
	struct mbarrier *mbarrier = find_mbarrier(run, address);

	if (!mbarrier || !mbarrier->is_initialised)
		return false;
	*completion = end_of_phase(mbarrier);
	ptx_release_into(run, thread, mbarrier->gathering);
	mbarrier->has_unsized_copy |= !is_known(bytes);
	mbarrier->bytes -= (uint32_t)bytes.known;
	complete_if_done(run, mbarrier);
	return true;
}

static bool start_wait(struct run *run, struct thread *thread, struct mbarrier *mbarrier)
{
	/* Either a parity, or the state that an arrival gave, which here is its phase. */
	struct term phase = ptx_operand_term(run, thread, 2);

	if (!is_known(phase))
		return false;
	/* Even a wait that could end now yields, so that no warp gets phases ahead of another. */
	thread->state = AT_MBARRIER;
	thread->mbarrier = mbarrier;
	thread->awaited = phase.known & 1;
	return true;
}

/* Makes the thread go on or wait. False if the operation cannot be followed. */
bool ptx_execute_mbarrier(struct run *run, struct thread *thread)
{
	const struct insn *insn = current_insn(thread);
	struct term address = ptx_address_operand(run, thread, address_of(insn)->position);
	struct mbarrier *mbarrier = find_mbarrier(run, address);
	bool is_init = insn->opcode->op == OP_MBARRIER_INIT;

	if (!mbarrier || insn->opcode->traits & IS_REMOTE)
		return false;
	if (insn->opcode->op == OP_MBARRIER_WAIT)
		return start_wait(run, thread, mbarrier);
	/* cuda::pipeline has its last user invalidate it, and finds that user with an atomic
	 * counter. */
	if (is_init && insn->positions == 1 && thread->clock.uncertainty == AFTER_UNKNOWN_SYNC) {
		mark_analysed(run, thread);
		ptx_resume_thread(thread);
		return true;
	}
	touch(run, thread, address, is_init ? DOES_WRITE : DOES_READ | IS_ATOMIC);
	if (is_init && !initialise(run, thread, mbarrier)) {
		run->has_lost_async = true;
		ptx_note_gap(run, insn,
			     "an mbarrier's count is not known, or there are too many mbarriers");
		return false;
	}
	if (!is_init && !(mbarrier->is_initialised && arrive(run, thread, mbarrier)))
		return false;
	run->timeouts = 0;
	ptx_resume_thread(thread);
	return true;
}

static void end_wait(struct run *run, struct thread *thread, bool is_complete)
{
	mark_analysed(run, thread);
	ptx_write_results(thread, current_step(thread), known_term(is_complete, FROM_INPUT));
	ptx_resume_thread(thread);
}

/* Returns whether the wait of @thread is over. */
bool ptx_poll_mbarrier(struct run *run, struct thread *thread)
{
	const struct mbarrier *mbarrier = thread->mbarrier;

	if (run->has_lost_async)
		thread->clock.uncertainty = AFTER_UNKNOWN_SYNC;
	else if (!mbarrier->is_initialised || mbarrier->phase % 2 == thread->awaited)
		return false;
	touch(run, thread, ptx_address_operand(run, thread, 1), DOES_READ | IS_ATOMIC);
	ptx_acquire(run, thread, mbarrier->completed);
	end_wait(run, thread, true);
	return true;
}

/* No thread can run. Lets copies of unknown size finish, or else fails the waits. */
bool ptx_unblock_mbarriers(struct run *run)
{
	struct thread *threads = run->threads, *end = threads + run->explorer->thread_count;
	bool has_waiters = false;

	for (struct thread *thread = threads; thread < end; thread++) {
		if (thread->state != AT_MBARRIER)
			continue;
		has_waiters = true;
		if (thread->mbarrier->is_initialised && thread->mbarrier->pending <= 0 &&
		    has_unknown_bytes(thread->mbarrier)) {
			complete_phase(run, thread->mbarrier);
			return true;
		}
	}
	if (!has_waiters || run->timeouts++ == MAX_TIMEOUTS)
		return false;
	for (struct thread *thread = threads; thread < end; thread++)
		if (thread->state == AT_MBARRIER)
			end_wait(run, thread, false);
	return true;
}

void ptx_report_stuck_mbarrier(struct run *run, const struct thread *thread)
{
	const struct mbarrier *mbarrier = thread->mbarrier;
	char what[MESSAGE_SIZE / 2] = "the mbarrier is not initialised";

	if (mbarrier->is_initialised && mbarrier->pending > 0)
		snprintf(what, sizeof(what),
			 "phase %u of the mbarrier lacks %" PRId64 " of its %" PRId64 " arrivals",
			 mbarrier->phase, mbarrier->pending, mbarrier->expected);
	else if (mbarrier->is_initialised)
		snprintf(what, sizeof(what),
			 "phase %u of the mbarrier expects %" PRId64 " bytes %s than are copied",
			 mbarrier->phase, (int64_t)llabs(mbarrier->bytes),
			 mbarrier->bytes > 0 ? "more" : "fewer");
	ptx_report_deadlock(run, thread, what);
}
