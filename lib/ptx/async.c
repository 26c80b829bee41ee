// SPDX-License-Identifier: MIT
/*
 * Asynchronous copies and matrix operations. Each accesses shared memory when it is issued, but
 * nothing is ordered after that access until a wait or an mbarrier has seen it complete.
 */
#include "shadow.h"

#define ASYNC_OP_WORK 2

/* A matrix descriptor starts with a shared address, in units of 16 bytes. */
#define DESCRIPTOR_ADDRESS_MASK 0x3fff

static uint32_t add_op(struct run *run, struct async_op op)
{
	ptx_spend(run->check, ASYNC_OP_WORK);
	if (++run->async_op_count / PAGE_OPS == run->async_ops.count)
		PUSH(run->arena, run->async_ops, NEW(run->arena, struct async_op, PAGE_OPS));
	*async_op_at(run, run->async_op_count) = op;
	return run->async_op_count;
}

static struct async_queue *queue_of(struct thread *thread)
{
	return &thread->queues[current_insn(thread)->opcode->queue];
}

/* Adds an operation to the thread's open group. Operations that nothing separates share a record.
 */
uint32_t ptx_enqueue(struct run *run, struct thread *thread)
{
	struct async_queue *queue = queue_of(thread);
	uint32_t index;

	if (queue->first_unwaited && queue->first_unsignalled &&
	    async_op_at(run, queue->last)->group == queue->commits)
		return queue->last;
	index = add_op(run, (struct async_op){ .group = queue->commits });
	if (queue->last)
		async_op_at(run, queue->last)->next = index;
	queue->last = index;
	queue->first_unwaited = queue->first_unwaited ?: index;
	queue->first_unsignalled = queue->first_unsignalled ?: index;
	return index;
}

/* Makes the end of an mbarrier's phase, whose clock is @clock, complete all that the thread has
 * issued. */
void ptx_signal_ops(struct run *run, struct thread *thread, struct epoch completion,
		    struct clock *clock)
{
	uint32_t first_agent = run->explorer->thread_count + MAX_WARPGROUPS;
	struct async_queue *queue = queue_of(thread);
	uint32_t *first = &queue->first_unsignalled;

	if (!queue->signals)
		queue->signals = NEW(run->arena, uint32_t, MAX_MBARRIERS);
	/* Earlier operations keep the phase that they were given, which this one therefore implies.
	 */
	for (uint32_t i = 0; i < run->mbarrier_count; i++)
		clock->times[first_agent + i] =
			MAX(clock->times[first_agent + i], queue->signals[i]);
	if (*first)
		queue->signals[completion.agent - first_agent] = completion.time;
	for (; *first; *first = async_op_at(run, *first)->next)
		async_op_at(run, *first)->signalled = completion;
}

/* Whether the thread may have operations in flight, or phases to keep count of. */
bool ptx_has_async_state(const struct run *run, const struct thread *thread)
{
	return run->mbarrier_count || thread->queues[QUEUE_WGMMA].commits ||
	       thread->queues[QUEUE_COPY].first_unwaited ||
	       thread->queues[QUEUE_BULK].first_unwaited;
}

/* wgmma belongs to a warpgroup, so a wait by any of its threads sees the whole group complete. */
static uint32_t warpgroup_agent(const struct run *run, const struct thread *thread)
{
	return run->explorer->thread_count + thread->index / WARPGROUP_SIZE;
}

static bool wait_for_groups(struct run *run, struct thread *thread)
{
	const struct insn *insn = current_insn(thread);
	struct async_queue *queue = queue_of(thread);
	struct term pending = insn->positions ? ptx_operand_term(run, thread, 0) : known_term(0, 0);
	uint32_t complete, *first = &queue->first_unwaited;

	if (!is_known(pending))
		return false;
	/* A wait with no count is for all operations, committed or not. */
	queue->commits += !insn->positions;
	complete = queue->commits - MIN(pending.known, queue->commits);
	if (insn->opcode->queue == QUEUE_WGMMA)
		ptx_acquire_epoch(run, thread,
				  (struct epoch){ warpgroup_agent(run, thread), complete });
	for (; *first && async_op_at(run, *first)->group < complete;
	     *first = async_op_at(run, *first)->next)
		async_op_at(run, *first)->waited = ptx_epoch_of(run, thread);
	return true;
}

static void access_async(struct run *run, struct thread *thread, struct term address,
			 struct term size, unsigned int flags, uint32_t op)
{
	bool is_sized = is_known(size) && size.known <= SHARED_SIZE;

	if (!is_sized && flags & DOES_WRITE)
		run->partly_recorded = ALL_VARIABLES;
	if (current_insn(thread)->opcode->traits & IS_TENSOR) {
		size = ptx_tile_size(run, address, flags & DOES_READ);
		is_sized = is_known(size);
	}
	/* If the size is not known, only the start is checked. */
	ptx_access_shared(run, thread,
			  &(struct request){ address, is_sized ? size.known : GRANULE_SIZE,
					     flags | IS_ASYNC, .async_op = op });
}

static bool copy_bulk(struct run *run, struct thread *thread)
{
	const struct insn *insn = current_insn(thread);
	bool is_tensor = insn->opcode->traits & IS_TENSOR;
	bool is_load = insn->opcode->space == SPACE_GLOBAL;
	unsigned int barrier = is_tensor ? 2 : 3;
	struct term size =
		is_tensor || insn->positions < 3 ? UNTRACKED : ptx_operand_term(run, thread, 2);
	const struct operand *mbarrier = operand_at(insn, barrier);
	bool signals = mbarrier && mbarrier->flags & IN_ADDRESS;
	struct async_op op = { 0 };

	if (!is_load && !signals) {
		access_async(run, thread, ptx_address_operand(run, thread, 1), size, DOES_READ,
			     ptx_enqueue(run, thread));
		return true;
	}
	/* A copy from shared memory that signals an mbarrier goes to another block. */
	if (!is_load || !signals ||
	    !ptx_complete_copy(run, thread, ptx_address_operand(run, thread, barrier), size,
			       &op.signalled))
		return false;
	access_async(run, thread, ptx_address_operand(run, thread, 0), size, DOES_WRITE,
		     add_op(run, op));
	return true;
}

static void read_matrices(struct run *run, struct thread *thread)
{
	const struct insn *insn = current_insn(thread);
	bool is_wgmma = insn->opcode->queue == QUEUE_WGMMA;
	uint32_t op;

	ptx_write_results(thread, current_step(thread), UNTRACKED);
	if (is_wgmma && thread->index % WARP_SIZE)
		return;
	op = is_wgmma ?
		     add_op(run, (struct async_op){ .waited = { warpgroup_agent(run, thread),
								queue_of(thread)->commits + 1 } }) :
		     ptx_enqueue(run, thread);
	if (!is_wgmma) {
		/* tcgen05.shift has no operand in shared memory. */
		if (insn->positions == 1)
			mark_analysed(run, thread);
		ptx_access_tensor_operands(run, thread, op);
	}
	for (unsigned int position = 1; position < MIN(insn->positions, 3); position++) {
		const struct operand *operand = operand_at(insn, position);
		struct term descriptor = ptx_read_term(run, thread, operand);

		/* The first matrix may be in registers or tensor memory instead. */
		if (operand->flags & (IN_VECTOR | IN_ADDRESS))
			continue;
		descriptor.known = (descriptor.known & DESCRIPTOR_ADDRESS_MASK) * GRANULE_SIZE;
		access_async(run, thread, descriptor.unknown ? UNTRACKED : descriptor, UNTRACKED,
			     DOES_READ | (is_wgmma ? BY_WHOLE_WARP : 0), op);
	}
}

static bool issue(struct run *run, struct thread *thread, const struct opcode *opcode)
{
	switch (opcode->op) {
	case OP_ASYNC_COPY:
		access_async(run, thread, ptx_address_operand(run, thread, 0),
			     ptx_operand_term(run, thread, 2), DOES_WRITE,
			     ptx_enqueue(run, thread));
		return true;
	case OP_BULK_COPY:
		return copy_bulk(run, thread);
	default:
		read_matrices(run, thread);
		return true;
	}
}

bool ptx_execute_async(struct run *run, struct thread *thread)
{
	const struct insn *insn = current_insn(thread);

	if (insn->opcode->op < OP_COMMIT_GROUP) {
		if (!(insn->opcode->traits & IS_REMOTE) && issue(run, thread, insn->opcode))
			return true;
		run->has_lost_async = true;
		ptx_note_gap(
			run, insn,
			"an operation involves other blocks of the cluster, or an unknown mbarrier");
		return false;
	}
	if (insn->opcode->op == OP_COMMIT_GROUP)
		queue_of(thread)->commits++;
	else if (!wait_for_groups(run, thread))
		return false;
	mark_analysed(run, thread);
	return true;
}
