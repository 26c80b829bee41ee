// SPDX-License-Identifier: MIT
/* Finds the cells that an access touches, and keeps what is known of their contents. */
#include "races.h"

#define CELL_WORK 2
#define PAGE_GRANULES 64

/* Its cells are as large as the smallest access to it so far. */
struct granule {
	struct cell *cells;
	uint16_t cell_size;
	uint16_t constant_mask; /* which of the bytes hold a known constant */
	uint8_t bytes[GRANULE_SIZE];
};

/*
 * The granule of the byte that is @at from @symbols. One that nothing has touched has no cells.
 * Shared addresses that are numbers are the most common, and are in a table of pages.
 */
static struct granule *find_granule(struct run *run, uint64_t symbols, uint64_t at, bool is_global)
{
	uint64_t index = at / GRANULE_SIZE;
	struct granule **page;

	if (symbols || at >= SHARED_SIZE)
		return MAP_GET(run->arena, &run->granules, ptx_hash(symbols + is_global, index),
			       struct granule);
	if (!run->shared_pages)
		run->shared_pages = NEW(run->arena, struct granule *,
					SHARED_SIZE / GRANULE_SIZE / PAGE_GRANULES);
	page = &run->shared_pages[index / PAGE_GRANULES];
	if (!*page)
		*page = NEW(run->arena, struct granule, PAGE_GRANULES);
	return &(*page)[index % PAGE_GRANULES];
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
		struct term term = operand ? ptx_read_term(attempt->run, attempt->thread, operand) :
					     attempt->request->value;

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
	struct granule *granule = find_granule(run, attempt->request->address.unknown,
					       attempt->address, flags & IS_GLOBAL);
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
			ptx_read_cell(attempt, cell);
			continue;
		}
		ptx_write_cell(attempt, cell);
		if (!(flags & IS_GLOBAL) && run->explorer->root->summary.flags & IS_PIPELINED)
			keep_constants(attempt, granule);
	}
}

/*
 * Whether bytes at @address that the run has not seen written are unwritten in a real launch too.
 * Other runs than these two make assumptions that may not fit together.
 */
static bool knows_contents(const struct run *run, const struct thread *thread, struct term address)
{
	const struct explorer *explorer = run->explorer;

	return (!run->number || run->number == RAGGED_RUN) &&
	       !has_unrecorded_writes(run, current_step(thread)) && !explorer->probed_from &&
	       is_unconditional(thread, address) &&
	       (explorer->is_shape_given ||
		(is_linear(explorer) &&
		 explorer->thread_count == explorer->root->function->max_threads));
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
	bool is_first = loop == NONE || !counts_of(thread->frame, loop)->iterations;
	/* In an uncertain run, a write to any part of the variable may cover these bytes on other
	 * input. */
	bool is_exact = is_certain(run, NULL) && !(attempt->access.flags & IS_APPROXIMATE);
	bool is_untouched = variable && variable->written_in != run->stamp &&
			    variable->first_written_phase - 1 >= run->barriers;

	if (attempt->saw_written || !variable || has_unrecorded_writes(run, step) ||
	    (!is_exact && !is_untouched && variable->first_written_phase <= run->barriers)) {
		step->status |= is_first ? READ_WRITTEN : 0;
	} else if (attempt->saw_unwritten && !run->explorer->probed_from &&
		   (is_exact || is_untouched)) {
		step->status |= READ_UNWRITTEN;
	}
	/* Whether a read of a part that is unwritten does harm depends on where its value goes. */
	if (attempt->saw_unwritten && !is_untouched &&
	    knows_contents(run, thread, attempt->request->address) && !run->first_unwritten_read &&
	    variable && step->op == OP_LOAD) {
		run->first_unwritten_read = step->insn;
		run->explorer->wants_values |= !run->explorer->tracks_values;
	}
	if (attempt->saw_unwritten && variable && variable->is_dynamic &&
	    !has_unrecorded_writes(run, step))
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
	if (thread->by_data.frame)
		attempt.access.flags |= IS_CONDITIONAL;
	if (request->address.flags & IS_ASSUMED && request->address.flags & PER_THREAD)
		attempt.access.flags |= HAS_DATA_INDEX;
	for (uint32_t left = request->size; left;) {
		uint32_t size = MIN(left, GRANULE_SIZE - attempt.address % GRANULE_SIZE);

		access_granule(&attempt, size);
		left -= size;
	}
	if (request->flags & DOES_READ && step->role & IS_SHARED_ACCESS &&
	    !(request->flags & IS_GLOBAL) &&
	    (attempt.saw_unwritten || !(step->status & READ_WRITTEN)))
		note_initialisation(&attempt);
	if (!(request->flags & DOES_READ) && request->variable &&
	    request->variable->written_in != run->stamp) {
		request->variable->written_in = run->stamp;
		request->variable->first_written_phase =
			MIN(request->variable->first_written_phase - 1, run->barriers) + 1;
	}
}

struct term ptx_shared_contents(struct run *run, const struct thread *thread, struct term address,
				uint32_t size)
{
	const struct granule *granule = find_granule(run, address.unknown, address.known, false);
	uint32_t first = address.known % GRANULE_SIZE, mask = ((1U << MIN(size, GRANULE_SIZE)) - 1)
							      << first;
	const struct opcode *opcode = current_insn(thread)->opcode;
	unsigned int flags = address.flags & (PER_THREAD | IS_ASSUMED);
	const struct cell *cell =
		granule->cells ? &granule->cells[first / granule->cell_size] : NULL;
	uint64_t number = 0, version = cell ? cell->version : 0;

	if (cell && (!cell->write.step || cell->is_garbage) && run->first_unwritten_read &&
	    knows_contents(run, thread, address))
		flags |= FROM_UNWRITTEN;
	if (!cell || !cell->write.step || (granule->constant_mask & mask) != mask ||
	    size > sizeof(number) ||
	    (opcode->traits & IS_STRONG && cell->write.step->op != OP_TENSOR_ALLOC) ||
	    address.unknown ||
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
	const struct granule *granule = find_granule(run, 0, address, false);

	ptx_spend(run->check, MAP_WORK);
	if (!granule->cells)
		return NULL;
	for (uint32_t i = 0; i < GRANULE_SIZE / granule->cell_size; i++) {
		const struct cell *cell = &granule->cells[i];
		const struct access *access = is_write ? &cell->write : &cell->reads[0];

		if (access->step && !(access->flags & (IS_ASYNC | IS_ATOMIC)))
			return access->step;
	}
	return NULL;
}
