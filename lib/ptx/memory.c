// SPDX-License-Identifier: MIT
/* A thread's loads and stores: where they go, whether they fit, and what they give. */
#include <inttypes.h>

#include "shadow.h"

/*
 * Shared variables get addresses, since code swizzles them and packs them into descriptors, which
 * have 18 bits for one. Dynamic memory starts near the bottom, and the others go down from the top.
 */
#define SHARED_ALIGNMENT 1024

/* An index that runs out of its array this early says nothing about the size of the block. */
#define SMALLEST_BLOCK 8

static struct shared_variable *place_variable(struct explorer *explorer,
					      const struct symbol *symbol)
{
	struct arena *arena = &explorer->check->scratch;
	bool is_dynamic = symbol->is_extern && !symbol->size;
	/* All dynamic arrays start at one address. */
	struct shared_variable *variable =
		MAP_GET(arena, &explorer->variables_by_index, is_dynamic ? NONE : symbol->index,
			struct shared_variable);
	uint64_t room = roundup(MIN(symbol->size, SHARED_SIZE) + GRANULE_SIZE,
				MAX(symbol->align, SHARED_ALIGNMENT));

	if (variable->symbol)
		return variable;
	if (!is_dynamic && explorer->static_bytes + room + SHARED_ALIGNMENT >= SHARED_SIZE)
		return NULL;
	explorer->static_bytes += is_dynamic ? 0 : room;
	*variable = (struct shared_variable){ symbol,
					      is_dynamic ? SHARED_ALIGNMENT :
							   SHARED_SIZE - explorer->static_bytes,
					      symbol->size, .is_dynamic = is_dynamic };
	PUSH(arena, explorer->variables, variable);
	return variable;
}

struct term ptx_shared_address(struct run *run, const struct symbol *symbol)
{
	const struct shared_variable *variable = place_variable(run->explorer, symbol);

	return variable ? known_term(variable->address, 0) : UNTRACKED;
}

/* The variable that the address was derived from if that is evident, or else the one it is in. */
static struct shared_variable *find_variable(struct run *run, const struct thread *thread,
					     uint64_t address)
{
	struct explorer *explorer = run->explorer;
	const struct step *step = current_step(thread);
	struct shared_variable *found = NULL;

	if (explorer->variables.count == 1)
		return explorer->variables.at[0];
	if (step->variable && step->variable->space == SPACE_SHARED)
		return place_variable(explorer, step->variable);
	ptx_spend(run->check, explorer->variables.count / 4);
	for_each_item(each, explorer->variables)
		if ((*each)->address <= address && (!found || (*each)->address > found->address))
			found = *each;
	return found;
}

static const char *verb(const struct request *request)
{
	return request->flags & DOES_WRITE ? "writes" : "reads";
}

/* False if the access is outside its variable. In an inferred block, that shows a smaller one. */
static bool check_bounds(struct run *run, const struct thread *thread,
			 const struct request *request)
{
	const struct explorer *explorer = run->explorer;
	const struct shared_variable *variable = request->variable;
	uint64_t size = variable->is_dynamic ?
				SHARED_SIZE - explorer->static_bytes - variable->address :
				variable->size;
	uint64_t offset = request->address.known - variable->address;
	bool is_proved = is_certain(run, thread) && !thread->is_imprecise;

	if (offset <= size && request->size <= size - offset)
		return true;
	if (explorer->probed_from || request->flags & IS_APPROXIMATE ||
	    (variable->is_dynamic && (int64_t)offset >= 0))
		return false;
	if (variable->size &&
	    (is_proved || (explorer->is_shape_given && is_unconditional(thread, request->address))))
		ptx_add_candidate(run, thread, error_if(is_proved), ACCEL_PTX_OUT_OF_BOUNDS,
				  "thread %s %s %u bytes at offset %" PRId64
				  ", outside the %u bytes of shared '" NAME "'",
				  NAME_OF(run, thread), verb(request), request->size,
				  (int64_t)offset, variable->size,
				  ptx_variable_name(run->check, variable->symbol));
	if (explorer->is_shape_given || !is_linear(explorer) || thread->by_data.frame ||
	    request->address.flags & IS_ASSUMED)
		return false;
	if (request->address.flags & FROM_BLOCK_SIZE && explorer->thread_count > WARP_SIZE)
		ptx_shrink_block(run, explorer->thread_count / 2);
	else if (thread->index >= SMALLEST_BLOCK && request->address.flags & PER_THREAD)
		ptx_shrink_block(run, thread->index);
	return false;
}

/* Two addresses of one instruction must differ by a multiple of its size, wherever their base is.
 */
static void check_alignment(struct run *run, const struct thread *thread, struct term address,
			    uint32_t size)
{
	struct step *step = current_step(thread);
	uint64_t distance = address.known - step->first_address.known;

	if (thread->by_data.frame || address.flags & (IS_ASSUMED | IS_PRIVATE) ||
	    run->explorer->probed_from || !powerof2(size))
		return;
	if (step->first_run != run->stamp || step->first_address.unknown != address.unknown) {
		step->first_run = run->stamp;
		step->first_address = address;
		step->first_thread = thread->index;
	} else if (distance & (size - 1) && !thread->is_imprecise &&
		   step->first_thread != thread->index &&
		   (!(address.flags & FROM_BLOCK_SIZE) || run->explorer->is_shape_given)) {
		ptx_add_candidate(run, thread, error_if(is_certain(run, NULL)),
				  ACCEL_PTX_MISALIGNED,
				  "threads %s and %s access %u bytes at addresses %" PRId64
				  " apart, so one is misaligned",
				  ptx_name_thread(run->explorer, step->first_thread).text,
				  NAME_OF(run, thread), size, (int64_t)distance);
	}
}

bool ptx_access_shared(struct run *run, const struct thread *thread, struct request *request)
{
	struct explorer *explorer = run->explorer;
	struct step *step = current_step(thread);
	const struct term *address = &request->address;
	bool writes = request->flags & DOES_WRITE;

	explorer->has_symbolic_address |= address->unknown && address->flags & IS_UNIFORM;
	if (!(address->flags & IS_TRACKED) || !explorer->root->function->is_kernel ||
	    (address->unknown && address->flags & IS_PRIVATE && address->flags & IS_UNIFORM)) {
		if (writes)
			note_unknown_write(run, step, !(request->flags & DOES_READ));
		ptx_note_lost_access(run, step);
		return false;
	}
	run->written_variables |= writes ? variable_bits(step) : 0;
	mark_analysed(run, thread);
	explorer->has_broadcast |= address->unknown && !writes && !(address->flags & PER_THREAD);
	if (writes && (address->unknown || !ptx_surely_exists(explorer, thread->index)))
		note_unknown_write(run, step, !(request->flags & DOES_READ));
	if (!ptx_surely_exists(explorer, thread->index))
		return true;
	/* An index that is the thread's own data is tried at 0, against accesses whose address is
	 * exact. */
	if (address->unknown && address->flags & IS_PRIVATE) {
		request->address.unknown = 0;
		request->flags |= IS_APPROXIMATE | HAS_DATA_INDEX;
	}
	if (!address->unknown)
		request->variable = find_variable(run, thread, address->known);
	if (!request->variable || check_bounds(run, thread, request))
		ptx_record_access(run, thread, request);
	else if (writes)
		run->partly_recorded = ALL_VARIABLES;
	return true;
}

/* The shared address in an operand, which is a generic one if the instruction names no space. */
struct term ptx_address_operand(struct run *run, const struct thread *thread, unsigned int position)
{
	const struct insn *insn = current_insn(thread);
	const struct operand *operand = operand_at(insn, position);
	struct term address = ptx_read_term(run, thread, operand);

	if (is_shared_pointer(address))
		address.known -= SHARED_WINDOW;
	else if (!insn->opcode->space &&
		 (operand->kind == OPERAND_REGISTER ? operand->symbol->type.bits == 64 :
						      !is_known(address)))
		return UNTRACKED;
	/* Only the low half of the register counts. */
	address.known = (int32_t)address.known;
	return address;
}

static unsigned int access_flags(const struct opcode *opcode)
{
	if (opcode->op != OP_ATOMIC)
		return opcode->traits & WRITES_MEMORY ? DOES_WRITE : DOES_READ;
	return IS_ATOMIC | DOES_WRITE | (opcode->traits & EXCHANGES ? 0 : DOES_READ);
}

void ptx_access_matrix(struct run *run, struct thread *thread)
{
	const struct insn *insn = current_insn(thread);
	const struct opcode *opcode = insn->opcode;
	struct request request = { .size = GRANULE_SIZE,
				   .flags = access_flags(opcode) | BY_WHOLE_WARP };

	if (!(current_step(thread)->role & IS_SHARED_ACCESS) ||
	    thread->index % WARP_SIZE >= matrix_rows(opcode) || !knows_warps(run->explorer))
		return;
	request.address = ptx_read_term(run, thread, address_of(insn));
	if (!opcode->space && request.address.flags & IS_TRACKED &&
	    !is_shared_pointer(request.address)) {
		current_step(thread)->status |= WAS_GLOBAL;
		return;
	}
	request.address = ptx_address_operand(run, thread, address_of(insn)->position);
	if (opcode->op == OP_MATRIX_TILE && request.flags & DOES_WRITE)
		run->partly_recorded = ALL_VARIABLES;
	if (ptx_access_shared(run, thread, &request) && opcode->op == OP_MATRIX_ROWS)
		check_alignment(run, thread, request.address, GRANULE_SIZE);
}

/* Correct code reads unwritten memory too, but none of that reaches its results. */
static void check_stored_value(struct run *run, const struct thread *thread)
{
	struct candidate *candidate;
	unsigned int flags = 0;

	for_each_operand(operand, current_insn(thread))
		if (operand->flags & IS_READ && !(operand->flags & IN_ADDRESS))
			flags |= ptx_read_term(run, thread, operand).flags;
	if ((flags & (FROM_UNWRITTEN | IS_ASSUMED)) != FROM_UNWRITTEN || thread->by_data.frame)
		return;
	candidate = ptx_add_candidate(
		run, thread, ACCEL_PTX_WARNING, ACCEL_PTX_UNINITIALISED_SHARED,
		"thread %s stores a value that depends on unwritten shared memory, such as line %u reads",
		NAME_OF(run, thread), run->first_unwritten_read->place.line);
	if (candidate)
		candidate->other.insn = run->first_unwritten_read;
}

static void access_global(struct run *run, const struct thread *thread, struct request *request)
{
	struct step *step = current_step(thread);

	step->status |= request->address.flags & IS_TRACKED ? WAS_GLOBAL : 0;
	if (!(request->address.flags & IS_TRACKED) && request->flags & DOES_WRITE &&
	    step->role & IS_SHARED_ACCESS)
		note_unknown_write(run, step, !(request->flags & DOES_READ));
	if (run->first_unwritten_read && request->flags & DOES_WRITE)
		check_stored_value(run, thread);
	/* A pointer that became a number has lost its identity. */
	if (!thread->checks_global || !request->address.unknown ||
	    request->address.flags & IS_PRIVATE)
		return;
	check_alignment(run, thread, request->address, request->size);
	run->explorer->has_mirrored_address |=
		step->first_address.unknown == request->address.unknown &&
		step->first_thread < thread->index &&
		(int64_t)(request->address.known - step->first_address.known) < 0 &&
		is_linear(run->explorer);
	request->flags |= IS_GLOBAL;
	if (!(current_insn(thread)->opcode->traits & IS_STRONG))
		ptx_record_access(run, thread, request);
}

/* Threads that load from one global address are assumed to get one value. */
static struct term loaded_term(struct run *run, const struct thread *thread, struct term address,
			       bool is_shared)
{
	const struct insn *insn = current_insn(thread);
	const struct opcode *opcode = insn->opcode;
	const struct step *step = current_step(thread);
	unsigned int flags = address.flags & (PER_THREAD | IS_ASSUMED);
	uint64_t seed = opcode->type.bits;
	struct term symbol;
	uint32_t loop;

	if (opcode->op == OP_ATOMIC)
		return symbol_term(ptx_hash(5, ++run->explorer->serial), PER_THREAD | IS_PRIVATE);
	if (!(address.flags & IS_TRACKED) || opcode->space == SPACE_LOCAL)
		return UNTRACKED;
	if (is_shared)
		return ptx_shared_contents(run, thread, address, opcode->type.bits / 8);
	/* Each turn of a loop that polls may find something new. */
	loop = thread->frame->slice->function->flow->blocks[step->block].loop;
	if (opcode->traits & IS_STRONG && loop != NONE)
		seed += (uint64_t)counts_of(thread->frame, loop)->visits << 8;
	symbol = symbol_term(hash_term(seed, address),
			     flags & PER_THREAD ? flags | IS_PRIVATE : flags);
	if (step->variable && step->variable->space == SPACE_PARAM &&
	    opcode->type.kind != TYPE_FLOAT && !thread->frame->caller)
		return ptx_parameter(run, step->variable, address.known, symbol);
	return symbol;
}

static bool is_needed(const struct thread *thread, const struct operand *operand)
{
	return writes_register(operand) &&
	       thread->frame->slice->levels[operand->symbol->index] <= thread->level;
}

void ptx_access_memory(struct run *run, struct thread *thread)
{
	const struct step *step = current_step(thread);
	const struct opcode *opcode = step->insn->opcode;
	const struct operand *base = address_of(step->insn);
	struct term address = ptx_read_term(run, thread, base);
	struct request request = { address, access_size(opcode), .flags = access_flags(opcode) };
	uint32_t size = opcode->type.bits / 8;
	bool is_argument = opcode->space == SPACE_PARAM && is_symbol(base, SYMBOL_VARIABLE) &&
			   !(address.flags & IS_TRACKED);
	bool is_shared = opcode->space == SPACE_SHARED ||
			 (!opcode->space &&
			  (is_shared_pointer(address) || (is_symbol(base, SYMBOL_VARIABLE) &&
							  base->symbol->space == SPACE_SHARED)));

	if (request.flags & DOES_WRITE && step->role)
		thread->last_store_time = run->timeline.now++;
	if (is_shared) {
		address.known = request.address.known = (int32_t)address.known;
		if (ptx_access_shared(run, thread, &request) &&
		    ptx_surely_exists(run->explorer, thread->index))
			check_alignment(run, thread, address, request.size);
	} else if (step->role & IS_GLOBAL_ACCESS) {
		access_global(run, thread, &request);
	}
	if (!is_argument && step->result_level > thread->level)
		return;
	for_each_operand(operand, step->insn) {
		if (operand->position != (opcode->op == OP_STORE))
			continue;
		if (is_argument) {
			struct term *slot =
				ptx_argument(run, thread, base->symbol, address.known, size);

			if (opcode->op == OP_STORE)
				*slot = ptx_read_term(run, thread, operand);
			ptx_write_term(thread, operand, *slot);
		} else if (is_needed(thread, operand)) {
			ptx_write_term(thread, operand,
				       loaded_term(run, thread, address, is_shared));
		}
		address.known += size;
	}
}
