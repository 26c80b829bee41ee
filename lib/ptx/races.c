// SPDX-License-Identifier: MIT
#include "races.h"

#include <inttypes.h>
#include <stdio.h>

#define REPORT_WORK 8
#define CELL_WORK 2

/* Without a given block, a global race is reported only between threads this close. */
#define NEAR_THREADS 4

struct access {
	struct step *step; /* NULL if there was none */
	uint32_t time; /* or the index of its asynchronous operation */
	uint16_t thread;
	uint16_t flags;
};

/* The latest write to some bytes, and two of the reads since: enough to show most races. */
struct cell {
	struct access write, reads[2];
	uint64_t value; /* a hash of what was stored, or 0 if that is not tracked */
	uint32_t writing_warps; /* those that stored this value with nothing to order them */
	uint16_t version; /* counts the writes that were ordered after the one before */
	bool is_initialised; /* by more than an atomic update */
};

/* Its cells are as large as the smallest access to it so far. */
struct granule {
	struct cell *cells;
	uint16_t cell_size;
	uint16_t constant_mask; /* which of the bytes hold a known constant */
	uint8_t bytes[GRANULE_SIZE];
};

struct attempt {
	struct run *run;
	const struct thread *thread;
	const struct request *request;
	struct access access;
	uint64_t address; /* of the current cell */
	uint32_t cell_size;
	bool saw_written, saw_unwritten;
};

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
	op = &run->async_ops.at[earlier->time];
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
	/* If both depend on data, there may be no input on which they coincide. */
	return !(both & IS_APPROXIMATE);
}

/* Whether both threads are likely to exist. If not, their race only shows that the block is
 * smaller. */
static bool is_credible(const struct explorer *explorer, const struct access *a,
			const struct access *b)
{
	int distance = abs(a->thread - b->thread);

	if (explorer->is_shape_given || !is_linear(explorer) ||
	    (a->flags | b->flags) & (FOLLOWS_BLOCK_SIZE | IS_ASYNC))
		return true;
	if (a->flags & IS_GLOBAL)
		return distance < NEAR_THREADS;
	return MAX(a->thread, b->thread) < explorer->evident_threads || distance < WARP_SIZE;
}

static const char *verb(const struct access *access)
{
	return access->flags & DOES_WRITE ? "writes" : "reads";
}

static enum accel_ptx_class class_of(unsigned int flags)
{
	if (flags & IS_ASYNC)
		return ACCEL_PTX_ASYNC_RACE;
	return flags & IS_GLOBAL ? ACCEL_PTX_GLOBAL_RACE : ACCEL_PTX_SHARED_RACE;
}

static const char *missing_order(const struct run *run, const struct access *access)
{
	const struct async_op *op = &run->async_ops.at[access->time];

	if (op->waited.time && op->waited.agent == access->thread)
		return "no barrier follows the wait for it";
	return "no wait for it comes between";
}

static void report_race(const struct attempt *attempt, const struct access *earlier)
{
	const struct access *access = &attempt->access;
	const struct request *request = attempt->request;
	struct run *run = attempt->run;
	struct explorer *explorer = run->explorer;
	unsigned int either = access->flags | earlier->flags;
	/* Before Volta the lanes of a warp ran in step, and much code still relies on that. */
	bool is_lockstep = access->flags & earlier->flags & IS_VOLATILE &&
			   access->thread / WARP_SIZE == earlier->thread / WARP_SIZE;
	bool is_proved =
		is_certain(run, NULL) && !(either & IS_APPROXIMATE) && !explorer->probed_from;
	enum accel_ptx_severity severity = is_lockstep ? ACCEL_PTX_NOTE : error_if(is_proved);
	enum accel_ptx_class bug_class = class_of(either);
	char where[MESSAGE_SIZE / 2], how[MESSAGE_SIZE / 2];
	struct candidate *candidate;

	explorer->has_race |= !is_lockstep;
	ptx_spend(run->check, REPORT_WORK);
	if (ptx_has_candidate(run, access->step->insn, bug_class, severity))
		return;
	if (request->variable)
		snprintf(where, sizeof(where), "byte %" PRId64 " of '" NAME "'",
			 attempt->address - request->variable->address,
			 ptx_variable_name(run->check, request->variable->symbol));
	else
		snprintf(where, sizeof(where), "a %s address",
			 either & IS_GLOBAL ? "global" : "shared");
	if (earlier->flags & IS_ASYNC)
		snprintf(how, sizeof(how),
			 "the asynchronous operation of thread %s on line %u may still be %s: %s",
			 ptx_name_thread(explorer, earlier->thread).text,
			 earlier->step->insn->place.line,
			 earlier->flags & DOES_WRITE ? "writing" : "reading",
			 missing_order(run, earlier));
	else
		snprintf(how, sizeof(how), "thread %s %s on line %u, with no barrier between",
			 ptx_name_thread(explorer, earlier->thread).text, verb(earlier),
			 earlier->step->insn->place.line);
	candidate = ptx_add_candidate(run, attempt->thread, severity, bug_class,
				      "thread %s %s %s, which %s%s%s",
				      NAME_OF(run, attempt->thread), verb(access), where, how,
				      is_lockstep ? "; both are volatile, and in one warp" : "",
				      either & IS_APPROXIMATE ? ", for some data" : "");
	if (candidate && earlier->step != access->step)
		candidate->other.insn = earlier->step->insn;
	if (candidate && either & IS_GLOBAL && !(access->flags & earlier->flags & DOES_WRITE)) {
		const struct access *read = access->flags & DOES_WRITE ? earlier : access;

		candidate->unused_read = (struct epoch){ read->thread, read->time };
	}
}

/* The iterations that were skipped come before both, unless warps have loops of their own. */
static bool are_both_after_loop(const struct explorer *explorer, const struct access *a,
				const struct access *b)
{
	return a->flags / UNCERTAINTY_UNIT == AFTER_LONG_LOOP &&
	       b->flags / UNCERTAINTY_UNIT == AFTER_LONG_LOOP &&
	       !(explorer->root->summary.flags & IS_PIPELINED);
}

static void handle_conflict(const struct attempt *attempt, const struct cell *cell,
			    const struct access *earlier)
{
	const struct access *access = &attempt->access;
	struct run *run = attempt->run;
	struct explorer *explorer = run->explorer;
	enum uncertainty uncertainty = MAX(access->flags, earlier->flags) / UNCERTAINTY_UNIT;
	/* If this is the only write that the read could see, the writer exists whenever the reader
	 * does. */
	const struct access *reader = access->flags & DOES_WRITE ? earlier : access;
	bool is_only_source = cell->version == (reader == access) && !run->has_partial_writes &&
			      reader->thread < MAX(access->thread, earlier->thread) &&
			      !(access->flags & IS_GLOBAL);

	earlier->step->status |= READ_WRITTEN;
	if (explorer->probed_from && !(is_only_source && reader->thread < explorer->probed_from))
		return;
	if (uncertainty && !are_both_after_loop(explorer, access, earlier)) {
		if (!(access->flags & IS_GLOBAL))
			ptx_note_gap(
				run, access->step->insn,
				uncertainty == AFTER_LONG_LOOP ?
					"only the end of a loop that is too long to follow could order the accesses" :
					"only a flag, lock or call that is not modelled could order the accesses");
	} else if (is_only_source || is_credible(explorer, access, earlier)) {
		report_race(attempt, earlier);
	} else if (!explorer->has_race && !(access->flags & IS_GLOBAL)) {
		/* Once a credible race has been found, there is no reason to doubt the size. */
		ptx_shrink_block(run, MAX(access->thread, earlier->thread));
	}
}

/* The operand that a store puts at byte @at of its access, or NULL. */
static const struct operand *stored_operand(const struct insn *insn, uint32_t at)
{
	const struct operand *first = operand_at(insn, 1);
	uint32_t member = at / MAX(insn->opcode->type.bits / 8, 1);

	return insn->opcode->op == OP_STORE &&
			       member < insn->operands + insn->operand_count - first ?
		       first + member :
		       NULL;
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
	    (access->flags | write->flags) & (HAS_DATA_INDEX | IS_VOLATILE) ||
	    is_ordered(attempt, write))
		return false;
	for (const struct access *read = cell->reads; read < cell->reads + ARRAY_SIZE(cell->reads);
	     read++)
		if (read->step && read->thread == access->thread &&
		    read->step->block == access->step->block)
			return true;
	return false;
}

static void write_cell(const struct attempt *attempt, struct cell *cell)
{
	const struct access *access = &attempt->access;
	unsigned int flags = 0;
	uint64_t value = stored_value(attempt, &flags);
	bool is_concurrent = conflicts(attempt, &cell->write);
	bool is_repeat = is_concurrent && repeats_value(attempt, cell, value, flags);
	/* As in "if (!*found) *found = 1". */
	bool sets_flag = access->flags & IS_GLOBAL && is_constant_store(attempt, value, flags);

	if ((is_concurrent && !is_repeat) || (!sets_flag && loses_update(attempt, cell)))
		handle_conflict(attempt, cell, &cell->write);
	for (struct access *read = cell->reads; read < cell->reads + ARRAY_SIZE(cell->reads);
	     read++) {
		if (!conflicts(attempt, read))
			continue;
		if (!sets_flag && !(is_repeat && read->flags & READS_BACK))
			handle_conflict(attempt, cell, read);
	}
	/* A write at a data index does not replace the record of a recent write to this exact
	 * address. */
	if (access->flags & HAS_DATA_INDEX && cell->write.step &&
	    !(cell->write.flags & (IS_APPROXIMATE | IS_ASYNC)) &&
	    cell->write.time > attempt->run->timeline.block_synced_at)
		return;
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

static void read_cell(const struct attempt *attempt, struct cell *cell)
{
	const struct access *access = &attempt->access, *write = &cell->write;
	bool own_warp_wrote = cell->writing_warps >> access->thread / WARP_SIZE & 1;
	bool is_replica = own_warp_wrote && write->thread / WARP_SIZE != access->thread / WARP_SIZE;
	bool is_racing = !is_replica && conflicts(attempt, write);
	/* Keep the oldest read that is not ordered before this one, and the newest. */
	struct access *slot =
		&cell->reads[cell->reads[0].step && !is_ordered(attempt, &cell->reads[0])];

	if (is_racing)
		handle_conflict(attempt, cell, write);
	else
		check_proxy_fence(attempt, write);
	*slot = *access;
	slot->flags |= own_warp_wrote && !is_racing ? READS_BACK : 0;
}

static uint64_t key_of(struct term address, uint64_t at, bool is_global)
{
	uint64_t index = at / GRANULE_SIZE;

	return address.unknown || is_global ? ptx_hash(address.unknown + is_global, index) : index;
}

static void split_granule(struct run *run, struct granule *granule, uint32_t cell_size)
{
	struct cell *cells = NEW(run->arena, struct cell, GRANULE_SIZE / cell_size);

	ptx_spend(run->check, (int64_t)CELL_WORK * (GRANULE_SIZE / cell_size));
	for (uint32_t i = 0; granule->cells && i < GRANULE_SIZE / cell_size; i++)
		cells[i] = granule->cells[i * cell_size / granule->cell_size];
	granule->cells = cells;
	granule->cell_size = cell_size;
}

/* Warp-specialised kernels hand out their roles through shared memory. */
static void keep_constants(const struct attempt *attempt, struct granule *granule)
{
	const struct insn *insn = attempt->access.step->insn;
	uint32_t first = attempt->address % GRANULE_SIZE,
		 size = MAX(insn->opcode->type.bits / 8, 1);

	granule->constant_mask &= ~(((1U << attempt->cell_size) - 1) << first);
	for (uint32_t i = 0; i < attempt->cell_size && size <= sizeof(uint64_t); i++) {
		uint32_t at = attempt->address + i - attempt->request->address.known;
		const struct operand *operand = stored_operand(insn, at);
		struct term term =
			operand ? ptx_read_term(attempt->run, attempt->thread, operand) : UNTRACKED;

		if (!is_known(term) || attempt->access.flags & IS_APPROXIMATE)
			return;
		granule->bytes[first + i] = term.known >> at % size * 8;
		granule->constant_mask |= 1U << (first + i);
	}
}

/* The access has @size bytes in the granule, from attempt->address on. */
static void access_granule(struct attempt *attempt, uint32_t size)
{
	struct run *run = attempt->run;
	unsigned int flags = attempt->access.flags;
	struct granule *granule =
		MAP_GET(run->arena, &run->granules,
			key_of(attempt->request->address, attempt->address, flags & IS_GLOBAL),
			struct granule);
	uint32_t first = attempt->address % GRANULE_SIZE,
		 needed = 1U << __builtin_ctz(first | size | GRANULE_SIZE);
	struct cell *cell, *end;

	if (!granule->cells || granule->cell_size > needed)
		split_granule(run, granule, needed);
	attempt->cell_size = granule->cell_size;
	cell = granule->cells + (first >> __builtin_ctz(granule->cell_size));
	end = cell + (size >> __builtin_ctz(granule->cell_size));
	ptx_spend(run->check, MAP_WORK + CELL_WORK * (end - cell));
	for (; cell < end; cell++, attempt->address += attempt->cell_size) {
		attempt->saw_written |= cell->is_initialised;
		attempt->saw_unwritten |= !cell->write.step;
		if (!(flags & DOES_WRITE)) {
			read_cell(attempt, cell);
			continue;
		}
		write_cell(attempt, cell);
		if (!(flags & IS_GLOBAL) && run->explorer->root->summary.flags & IS_PIPELINED)
			keep_constants(attempt, granule);
	}
}

/*
 * Correct code often reads bytes that were never written, and ignores them. So an instruction is
 * reported only if none of its first reads finds anything; see report_uninitialised().
 */
static void note_initialisation(const struct attempt *attempt)
{
	const struct shared_variable *variable = attempt->request->variable;
	const struct thread *thread = attempt->thread;
	struct step *step = attempt->access.step;
	struct run *run = attempt->run;
	uint32_t loop = thread->frame->slice->function->flow->blocks[step->block].loop;
	bool is_first = loop == NONE || !thread->frame->iterations[loop];
	/* In an uncertain run, a write to any part of the variable may cover these bytes on other
	 * input. */
	bool is_exact = is_certain(run, NULL) && !(attempt->access.flags & IS_APPROXIMATE);
	bool is_untouched = variable && variable->written_in != run->stamp;

	if (attempt->saw_written || !variable || run->has_partial_writes ||
	    (!is_exact && !is_untouched && variable->written_at <= run->timeline.block_synced_at)) {
		step->status |= is_first ? READ_WRITTEN : 0;
	} else if (attempt->saw_unwritten && !run->explorer->probed_from &&
		   (is_exact || is_untouched)) {
		step->status |= READ_UNWRITTEN;
	}
	if (attempt->saw_unwritten && variable && variable->is_dynamic && !run->has_partial_writes)
		run->explorer->has_unwritten_read = true;
}

void ptx_record_access(struct run *run, const struct thread *thread, const struct request *request)
{
	struct step *step = current_step(thread);
	struct attempt attempt = {
		.run = run,
		.thread = thread,
		.request = request,
		.access = { step, request->flags & IS_ASYNC ? request->async_op : run->timeline.now,
			    thread->index,
			    request->flags | thread->clock.uncertainty * UNCERTAINTY_UNIT },
		.address = request->address.known,
	};

	if (step->insn->opcode->traits & IS_STRONG || request->flags & IS_ATOMIC)
		attempt.access.flags |= IS_VOLATILE;
	if (request->address.flags & FROM_BLOCK_SIZE)
		attempt.access.flags |= FOLLOWS_BLOCK_SIZE;
	if (thread->by_data.frame || request->address.flags & IS_ASSUMED)
		attempt.access.flags |= IS_APPROXIMATE;
	if (request->address.flags & IS_ASSUMED && request->address.flags & PER_THREAD)
		attempt.access.flags |= HAS_DATA_INDEX;
	for (uint32_t left = request->size; left;) {
		uint32_t size = MIN(left, GRANULE_SIZE - attempt.address % GRANULE_SIZE);

		access_granule(&attempt, size);
		left -= size;
	}
	if (request->flags & DOES_READ && step->role & IS_SHARED_ACCESS &&
	    !(request->flags & IS_GLOBAL))
		note_initialisation(&attempt);
	if (!(request->flags & DOES_READ) && request->variable &&
	    request->variable->written_in != run->stamp) {
		request->variable->written_in = run->stamp;
		request->variable->written_at = run->timeline.now;
	}
}

struct term ptx_shared_contents(struct run *run, const struct thread *thread, struct term address,
				uint32_t size)
{
	const struct granule *granule =
		ptx_map_find(&run->granules, key_of(address, address.known, false));
	uint32_t first = address.known % GRANULE_SIZE, mask = ((1U << MIN(size, GRANULE_SIZE)) - 1)
							      << first;
	const struct opcode *opcode = current_insn(thread)->opcode;
	unsigned int flags = address.flags & (PER_THREAD | IS_ASSUMED);
	uint64_t number = 0,
		 version = granule ? granule->cells[first / granule->cell_size].version : 0;

	if (!granule || (granule->constant_mask & mask) != mask || size > sizeof(number) ||
	    opcode->traits & IS_STRONG || address.unknown ||
	    (run->unknown_write_time && run->unknown_write_time <= run->timeline.block_synced_at))
		return symbol_term(
			hash_term(ptx_hash(ptx_hash(run->barriers, version), size), address),
			flags & PER_THREAD ? flags | IS_PRIVATE : flags);
	for (uint32_t i = 0; i < size; i++)
		number |= (uint64_t)granule->bytes[first + i] << 8 * i;
	return known_term(ptx_extend(number, 8 * size, opcode->type.kind == TYPE_SIGNED), flags);
}

const struct step *ptx_last_plain_access(struct run *run, uint64_t address, bool is_write)
{
	const struct granule *granule = ptx_map_find(&run->granules, address / GRANULE_SIZE);

	ptx_spend(run->check, MAP_WORK);
	if (!granule)
		return NULL;
	for (uint32_t i = 0; i < GRANULE_SIZE / granule->cell_size; i++) {
		const struct cell *cell = &granule->cells[i];
		const struct access *access = is_write ? &cell->write : &cell->reads[0];

		if (access->step && !(access->flags & (IS_ASYNC | IS_ATOMIC)))
			return access->step;
	}
	return NULL;
}
