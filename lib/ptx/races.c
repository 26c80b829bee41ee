// SPDX-License-Identifier: MIT
/* A thread's loads and stores, and the races among those to shared memory. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "execution.h"

/* An index that runs out of its array this early says nothing about the size of the block. */
#define SMALLEST_BLOCK 8

#define REPORT_WORK 8

struct access {
	const struct insn *insn; /* NULL if there was none */
	uint32_t clock;
	uint16_t thread;
	bool is_assumed;
	bool scales; /* its address follows the block's size */
	bool reads_own; /* what the same thread wrote */
};

/* The accesses to a word or byte since the last barrier. Two readers are enough to show a race. */
struct cell {
	int64_t offset;
	uint32_t barriers;
	bool was_written; /* at any time */
	struct access write, reads[2];
	struct term value;
};

struct attempt {
	struct run *run;
	const struct thread *thread;
	struct access access;
	struct term address;
	const struct symbol *variable; /* if the offset into it is a number */
};

static bool is_strong(const struct access *access)
{
	return access->insn->opcode->traits & IS_STRONG;
}

static bool conflicts(const struct attempt *attempt, const struct access *earlier)
{
	const struct thread *thread = attempt->thread;
	const struct access *access = &attempt->access;

	if (!earlier->insn || earlier->thread == thread->index)
		return false;
	if (is_strong(earlier) && is_strong(access) &&
	    (earlier->insn->opcode->op == OP_ATOMIC || access->insn->opcode->op == OP_ATOMIC))
		return false;
	return earlier->thread / WARP_SIZE != thread->index / WARP_SIZE ||
	       earlier->clock >= thread->clock[earlier->thread % WARP_SIZE];
}

/* Whether both threads are in a real launch. If not, a race means that the block is smaller. */
static bool is_credible(const struct explorer *explorer, const struct access *a,
			const struct access *b)
{
	return explorer->is_shape_given || !knows_warps(explorer) || a->scales || b->scales ||
	       MAX(a->thread, b->thread) < explorer->evident_threads ||
	       abs(a->thread - b->thread) < WARP_SIZE;
}

static const char *verb(const struct access *access)
{
	return access->insn->opcode->op == OP_LOAD ? "reads" : "writes";
}

static void report_race(const struct attempt *attempt, const struct cell *cell,
			const struct access *earlier)
{
	const struct access *access = &attempt->access;
	struct run *run = attempt->run;
	struct explorer *explorer = run->explorer;
	bool is_volatile = is_strong(access) && is_strong(earlier);
	/* Without the later thread, the earlier one would read what nobody has written. */
	bool is_needed =
		!cell->was_written && !run->has_unseen_writes && earlier->thread < access->thread;
	char where[MESSAGE_SIZE / 2] = "a shared address";

	/* The data may well pick just one of the two. */
	if (access->is_assumed && earlier->is_assumed) {
		mark_skipped(attempt->thread->frame);
		return;
	}
	if (!is_needed && !is_credible(explorer, access, earlier)) {
		/* Unless nearer threads have collided, as those around the middle of a reversal do.
		 */
		if (!explorer->has_race)
			ptx_shrink_block(run, MAX(access->thread, earlier->thread));
		return;
	}
	explorer->has_race |= !is_volatile;
	ptx_spend(run->check, REPORT_WORK);
	if (attempt->variable)
		snprintf(where, sizeof(where), "byte %" PRId64 " of '" NAME "'", cell->offset,
			 attempt->variable->name->text);
	ptx_add_candidate(
		run, attempt->thread,
		is_volatile ? ACCEL_PTX_NOTE : error_if(is_certain(run, NULL)),
		ACCEL_PTX_SHARED_RACE,
		"thread %s %s %s, which thread %s %s on line %u, with no barrier between%s",
		ptx_name_thread(explorer, access->thread).text, verb(access), where,
		ptx_name_thread(explorer, earlier->thread).text, verb(earlier),
		earlier->insn->place.line, is_volatile ? "; both are volatile" : "");
}

static bool is_same_value(struct term a, struct term b)
{
	return a.flags & b.flags & IS_TRACKED && a.known == b.known && a.unknown == b.unknown;
}

static void write_cell(const struct attempt *attempt, struct cell *cell, struct term value)
{
	/* Threads that all store one value are harmless, and so is reading it back. */
	bool changes = !cell->write.insn || !is_same_value(cell->value, value);

	if (changes && conflicts(attempt, &cell->write)) {
		if (cell->write.insn != attempt->access.insn || value.flags & IS_TRACKED ||
		    attempt->access.insn->opcode->op != OP_STORE)
			report_race(attempt, cell, &cell->write);
		else
			mark_skipped(attempt->thread->frame);
	}
	for (size_t i = 0; i < ARRAY_SIZE(cell->reads); i++)
		if ((changes || !cell->reads[i].reads_own) && conflicts(attempt, &cell->reads[i]))
			report_race(attempt, cell, &cell->reads[i]);
	cell->write = attempt->access;
	cell->value = value;
	cell->was_written = true;
}

static void read_cell(const struct attempt *attempt, struct cell *cell)
{
	struct access *slot = &cell->reads[cell->reads[0].insn &&
					   cell->reads[0].thread != attempt->access.thread];

	if (conflicts(attempt, &cell->write))
		report_race(attempt, cell, &cell->write);
	*slot = attempt->access;
	slot->reads_own = cell->write.insn && cell->write.thread == slot->thread;
}

/* False if the access is outside its variable, which tells that the block is smaller. */
static bool is_inside(const struct attempt *attempt, uint32_t size)
{
	const struct explorer *explorer = attempt->run->explorer;
	const struct symbol *variable = attempt->variable;
	uint64_t offset = attempt->address.known;
	uint32_t thread = attempt->access.thread;

	if (!variable ||
	    ((int64_t)offset >= 0 && (!variable->size || offset + size <= variable->size)))
		return true;
	if (variable->size && is_certain(attempt->run, attempt->thread) &&
	    !attempt->thread->is_imprecise)
		ptx_add_candidate(attempt->run, attempt->thread, ACCEL_PTX_ERROR,
				  ACCEL_PTX_OUT_OF_BOUNDS,
				  "thread %s %s %u bytes at offset %" PRId64
				  ", outside the %" PRIu64 " bytes of shared '" NAME "'",
				  ptx_name_thread(explorer, thread).text, verb(&attempt->access),
				  size, (int64_t)offset, variable->size, variable->name->text);
	if (explorer->is_shape_given || !knows_warps(explorer) || attempt->access.is_assumed)
		return false;
	if (attempt->access.scales && explorer->thread_count > WARP_SIZE)
		ptx_shrink_block(attempt->run, explorer->thread_count / 2);
	else if (thread >= SMALLEST_BLOCK && attempt->address.flags & PER_THREAD)
		ptx_shrink_block(attempt->run, thread);
	return false;
}

static bool surely_exists(const struct explorer *explorer, uint32_t thread)
{
	return knows_warps(explorer) || (ptx_coordinate(explorer, thread, 0) < SURE_COLUMNS &&
					 ptx_coordinate(explorer, thread, 1) < SURE_ROWS &&
					 ptx_coordinate(explorer, thread, 2) < SURE_ROWS);
}

/* What a store puts at byte @at of its access. */
static struct term stored_term(const struct attempt *attempt, uint32_t at)
{
	const struct insn *insn = attempt->access.insn;
	const struct operand *operand = operand_at(insn, 1);
	uint32_t member = at / MAX(insn->opcode->type.bits / 8, 1);

	if (insn->opcode->op != OP_STORE ||
	    operand + member >= insn->operands + insn->operand_count)
		return UNTRACKED;
	return ptx_read_term(attempt->run, attempt->thread, operand + member);
}

static void access_shared(struct run *run, const struct thread *thread, struct term address)
{
	const struct explorer *explorer = run->explorer;
	const struct insn *insn = current_insn(thread->frame);
	const struct symbol *const *variable = ptx_map_find(&run->variables, address.unknown);
	uint32_t size = access_size(insn->opcode);
	uint32_t grain = explorer->root->summary.flags & HAS_BYTE_ACCESS ? 1 : sizeof(uint32_t);
	const struct attempt attempt = {
		.run = run,
		.thread = thread,
		.access = { insn, thread->clock[thread->index % WARP_SIZE], thread->index,
			    thread->assumed_frame || address.flags & (IS_ASSUMED | IS_PRIVATE),
			    address.flags & FROM_BLOCK_SIZE, false },
		.address = address,
		.variable = variable ? *variable : NULL,
	};

	if (!(address.flags & IS_TRACKED) || address.flags & IS_PRIVATE || thread->is_unordered ||
	    !explorer->root->function->is_kernel) {
		run->has_unseen_writes |= insn->opcode->op != OP_LOAD;
		mark_skipped(thread->frame);
		return;
	}
	if (!is_inside(&attempt, size) || !surely_exists(explorer, thread->index))
		return;
	for (uint32_t at = 0; at < size; at += grain) {
		int64_t offset = address.known + at;
		struct cell *cell = MAP_GET(&run->check->run_arena, &run->cells,
					    ptx_hash(address.unknown, offset), struct cell);

		ptx_spend(run->check, MAP_WORK);
		if (cell->barriers != run->barriers)
			*cell = (struct cell){ .barriers = run->barriers,
					       .was_written = cell->was_written };
		cell->offset = offset;
		if (insn->opcode->op == OP_LOAD)
			read_cell(&attempt, cell);
		else
			write_cell(&attempt, cell, stored_term(&attempt, at));
	}
}

/* Threads that load from one address between the same barriers are taken to get one value. */
static struct term loaded_term(const struct run *run, const struct thread *thread,
			       struct term address, bool is_shared)
{
	const struct opcode *opcode = current_insn(thread->frame)->opcode;
	unsigned int flags = address.flags & (PER_THREAD | IS_ASSUMED);

	if (opcode->op == OP_ATOMIC)
		return symbol_term(ptx_hash(5, ++run->explorer->serial), PER_THREAD | IS_PRIVATE);
	if (!(address.flags & IS_TRACKED) || opcode->space == SPACE_LOCAL)
		return UNTRACKED;
	return symbol_term(
		hash_term(ptx_hash(is_shared ? run->barriers : NONE, opcode->type.bits), address),
		flags & PER_THREAD ? flags | IS_PRIVATE : flags);
}

void ptx_access_memory(struct run *run, struct thread *thread)
{
	const struct insn *insn = current_insn(thread->frame);
	const struct opcode *opcode = insn->opcode;
	const struct operand *base = address_of(insn);
	struct term address = ptx_read_term(run, thread, base);
	uint32_t size = opcode->type.bits / 8;
	bool is_argument = opcode->space == SPACE_PARAM && is_symbol(base, SYMBOL_VARIABLE) &&
			   !(address.flags & IS_TRACKED);
	bool is_shared = opcode->space == SPACE_SHARED ||
			 (!opcode->space && address.flags & POINTS_TO_SHARED);

	if (is_shared)
		access_shared(run, thread, address);
	else if (!opcode->space && !(address.flags & IS_TRACKED))
		mark_skipped(thread->frame);
	for_each_operand(operand, insn) {
		if (operand->position != (opcode->op == OP_STORE))
			continue;
		if (is_argument) {
			struct term *slot =
				ptx_argument(run, thread, base->symbol, address.known, size);

			if (opcode->op == OP_STORE)
				*slot = ptx_read_term(run, thread, operand);
			ptx_write_term(thread, operand, *slot);
		} else if (operand->flags & IS_WRITTEN) {
			ptx_write_term(thread, operand,
				       loaded_term(run, thread, address, is_shared));
		}
		address.known += size;
	}
}
