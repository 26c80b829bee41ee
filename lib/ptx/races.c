// SPDX-License-Identifier: MIT
/* Which accesses to one cell conflict. */
#include "races.h"

static bool is_ordered(const struct attempt *attempt, const struct access *earlier)
{
	const struct run *run = attempt->run;
	const struct thread *thread = attempt->thread;
	const struct async_op *op;

	if (!(earlier->flags & IS_ASYNC))
		return ptx_is_after(run, thread,
				    (struct epoch){ earlier->thread, earlier->time }) ||
		       ((earlier->flags | attempt->access.flags) & BY_WHOLE_WARP &&
			earlier->thread / WARP_SIZE == thread->index / WARP_SIZE);
	/* A thread's products go through the tensor core in order, and so do its loads and stores.
	 */
	if (earlier->flags & IN_TENSOR_MEMORY && earlier->thread == thread->index &&
	    earlier->step->op == attempt->access.step->op)
		return true;
	op = async_op_at(run, earlier->time);
	return ptx_is_after(run, thread, op->waited) || ptx_is_after(run, thread, op->signalled) ||
	       run->has_lost_async;
}

static bool conflicts(const struct attempt *attempt, const struct access *earlier)
{
	unsigned int both, either;

	if (!earlier->step || is_ordered(attempt, earlier))
		return false;
	both = earlier->flags & attempt->access.flags;
	either = earlier->flags | attempt->access.flags;
	/* Volatile global memory is how threads and blocks signal each other. */
	if ((both & IS_VOLATILE && either & IS_ATOMIC) ||
	    (either & IS_VOLATILE && either & IS_GLOBAL))
		return false;
	/* Data often chooses a single writer, or gives each a slot of its own; see loses_update().
	 */
	if (!(both & IS_APPROXIMATE) || both & (DOES_WRITE | IS_GLOBAL))
		return !(both & IS_APPROXIMATE);
	if (!(either & HAS_DATA_INDEX))
		return true;
	/* With the same index, the reader is taken to read such a slot. */
	return both & HAS_DATA_INDEX && !(either & (IS_CONDITIONAL | IS_ASYNC)) &&
	       address_of(earlier->step->insn)->before !=
		       address_of(attempt->access.step->insn)->before;
}

/* A hash of what the store puts in the current cell, or 0. Adds the terms' flags to @flags. */
static uint64_t stored_value(const struct attempt *attempt, unsigned int *flags)
{
	const struct insn *insn = attempt->access.step->insn;
	uint32_t first = attempt->address - attempt->request->address.known;
	uint64_t hash = 0;

	for (uint32_t at = first; at < first + attempt->cell_size;
	     at += MAX(insn->opcode->type.bits / 8, 1)) {
		const struct operand *operand = stored_operand(insn, at);
		struct term term =
			operand ? ptx_read_term(attempt->run, attempt->thread, operand) : UNTRACKED;

		*flags |= term.flags;
		if (!(term.flags & IS_TRACKED))
			return 0;
		hash = hash_term(hash, term);
	}
	return hash | 1;
}

/* Whether the store may write the same value as the earlier store, with which it is unordered. */
static bool repeats_value(const struct attempt *attempt, const struct cell *cell, uint64_t value,
			  unsigned int flags)
{
	const struct access *access = &attempt->access, *earlier = &cell->write;
	struct explorer *explorer = attempt->run->explorer;
	uint32_t mixed_lanes = flags >> MIXED_LANES_SHIFT;

	if (value && value == cell->value)
		return true;
	if (access->step->op != OP_STORE || earlier->step->op != OP_STORE)
		return access->step == earlier->step && access->step->op != OP_ATOMIC &&
		       !(earlier->flags & IS_ASYNC && earlier->thread == access->thread);
	if ((!value || !cell->value) && !explorer->tracks_values && !explorer->probed_from) {
		explorer->wants_values = attempt->run->is_over = true;
		return true;
	}
	/* After a butterfly the lanes hold one result, though each computed it in its own order. */
	return access->step == earlier->step &&
	       (!value || !cell->value || !((access->thread ^ earlier->thread) & ~mixed_lanes));
}

static bool is_constant_store(const struct attempt *attempt, uint64_t value, unsigned int flags)
{
	return value && !(flags & (PER_THREAD | FROM_INPUT)) &&
	       attempt->access.step->op == OP_STORE;
}

/* As in "if (data[tid]) count++", which is wrong as soon as the data lets two threads in. */
static bool loses_update(const struct attempt *attempt, const struct cell *cell)
{
	const struct access *access = &attempt->access, *write = &cell->write;

	if (write->step != access->step || !(access->flags & write->flags & IS_APPROXIMATE) ||
	    (access->flags | write->flags) & IS_VOLATILE ||
	    (access->flags & HAS_DATA_INDEX && access->flags & IS_CONDITIONAL) ||
	    is_ordered(attempt, write))
		return false;
	for (const struct access *read = cell->reads; read < cell->reads + ARRAY_SIZE(cell->reads);
	     read++)
		if (read->step && read->thread == access->thread &&
		    read->step->block == access->step->block)
			return true;
	return false;
}

void ptx_write_cell(const struct attempt *attempt, struct cell *cell)
{
	const struct access *access = &attempt->access;
	unsigned int flags = 0;
	uint64_t value = stored_value(attempt, &flags);
	bool is_concurrent = conflicts(attempt, &cell->write);
	/* A surplus thread often loads and stores what another does with its next instruction. */
	bool is_surplus = is_concurrent && access->step != cell->write.step && flags & FROM_INPUT &&
			  !(access->flags & IS_GLOBAL) &&
			  !ptx_is_credible(attempt->run->explorer, access, &cell->write);
	bool is_repeat = is_concurrent && !is_surplus && repeats_value(attempt, cell, value, flags);
	/* As in "if (!*found) *found = 1". */
	bool sets_flag = access->flags & IS_GLOBAL && is_constant_store(attempt, value, flags);

	if ((is_concurrent && !is_repeat) || (!sets_flag && loses_update(attempt, cell)))
		ptx_handle_conflict(attempt, cell, &cell->write);
	for (struct access *read = cell->reads; read < cell->reads + ARRAY_SIZE(cell->reads);
	     read++) {
		if (!conflicts(attempt, read))
			continue;
		if (!sets_flag && !(is_repeat && read->flags & READS_BACK))
			ptx_handle_conflict(attempt, cell, read);
	}
	/* A recent store races with more than a write that is approximate or atomic, so it is kept.
	 */
	if (cell->write.step && !(cell->write.flags & (IS_APPROXIMATE | IS_ASYNC)) &&
	    cell->write.time > attempt->run->timeline.block_synced_at) {
		if (access->flags & IS_APPROXIMATE)
			return;
		if (access->flags & ~cell->write.flags & IS_ATOMIC)
			cell->reads[0] = cell->write;
	}
	if (!is_repeat) {
		cell->version += !is_concurrent && cell->version < UINT16_MAX;
		cell->value = value;
		cell->writing_warps = 0;
	}
	cell->writing_warps |= 1U << access->thread / WARP_SIZE;
	cell->write = *access;
	if (sets_flag)
		cell->write.flags |= IS_VOLATILE;
	cell->is_initialised |= !(access->flags & DOES_READ);
	cell->is_garbage = flags & FROM_UNWRITTEN && !(access->flags & IS_APPROXIMATE);
}

/* Bulk copies and matrix instructions read through the async proxy, which a barrier does not reach.
 */
static void check_proxy_fence(const struct attempt *attempt, const struct access *write)
{
	if (attempt->access.flags & IS_ASYNC && write->step && !(write->flags & IS_ASYNC) &&
	    !(attempt->run->explorer->root->summary.flags & HAS_PROXY_FENCE))
		ptx_add_candidate(
			attempt->run, attempt->thread, ACCEL_PTX_WARNING, ACCEL_PTX_ASYNC_RACE,
			"this may not see what line %u stores: the kernel has no fence.proxy.async",
			write->step->insn->place.line);
}

void ptx_read_cell(const struct attempt *attempt, struct cell *cell)
{
	const struct access *access = &attempt->access, *write = &cell->write;
	bool own_warp_wrote = cell->writing_warps >> access->thread / WARP_SIZE & 1;
	bool is_replica = own_warp_wrote && write->thread / WARP_SIZE != access->thread / WARP_SIZE;
	bool is_racing = !is_replica && conflicts(attempt, write);
	/* Keep the oldest read that is not ordered before this one, and the newest. */
	struct access *slot =
		&cell->reads[cell->reads[0].step && !is_ordered(attempt, &cell->reads[0])];

	if (is_racing)
		ptx_handle_conflict(attempt, cell, write);
	else
		check_proxy_fence(attempt, write);
	*slot = *access;
	slot->flags |= own_warp_wrote && !is_racing ? READS_BACK : 0;
}
