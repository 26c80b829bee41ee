// SPDX-License-Identifier: MIT
/* A thread's frames, and the terms that its calls pass. */
#include "execution.h"

/* Frames take memory, and this bounds it along with the time. */
#define WORDS_PER_WORK 4

static void prepare_for_run(struct run *run, struct slice *slice)
{
	if (slice->priority_stamp == run->stamp)
		return;
	ptx_prepare_slice(run->check, run->explorer->slices, slice, run->explorer->stamp);
	ptx_spend(run->check, slice->steps.count / 4 + slice->function->flow->block_count);
	slice->priority_stamp = run->stamp;
	ptx_prioritize_blocks(run->check, slice, run->number);
}

struct frame *ptx_frame_of(struct run *run, const struct thread *thread, struct slice *slice)
{
	struct arena *arena = run->arena;
	struct frame *frame =
		MAP_GET(arena, &run->frames, (uint64_t)slice->function->index << 32 | thread->index,
			struct frame);

	if (!frame->slice) {
		uint32_t registers;

		prepare_for_run(run, slice);
		registers = slice->frame_size[thread->level];
		ptx_spend(run->check, (2LL * registers + slice->jump_targets) / WORDS_PER_WORK);
		frame->slice = slice;
		frame->level = thread->level;
		frame->registers = NEW(arena, struct term, registers);
		frame->counts = NEW(arena, struct block_counts, slice->jump_targets + 1);
	}
	return frame;
}

/* A formal parameter shares the storage of its argument, by having the same identity. */
static uint64_t *identity_of(struct run *run, const struct thread *thread,
			     const struct symbol *variable)
{
	uint64_t *identity = MAP_GET(run->arena, &run->identities,
				     (uint64_t)variable->index << 32 | thread->index, uint64_t);

	ptx_spend(run->check, MAP_WORK);
	if (!*identity)
		*identity = ++run->explorer->serial;
	return identity;
}

struct term *ptx_argument(struct run *run, const struct thread *thread,
			  const struct symbol *variable, uint64_t offset, uint32_t size)
{
	uint64_t key = ptx_hash(ptx_hash(*identity_of(run, thread, variable), offset), size);

	ptx_spend(run->check, MAP_WORK);
	return MAP_GET(run->arena, &run->arguments, key, struct term);
}

/* NULL unless the formal is a register in the thread's slice. */
static struct term *formal_register(const struct frame *frame, const struct symbol *formal)
{
	const struct slice *slice = frame->slice;

	if (formal->kind != SYMBOL_REGISTER || slice->levels[formal->index] > frame->level ||
	    slice->slots[formal->index] & 1)
		return NULL;
	return &frame->registers[slice->slots[formal->index] / 2];
}

static void pass(struct run *run, const struct thread *thread, const struct operand *actual,
		 const struct frame *callee, const struct symbol *formal)
{
	struct term *reg = formal_register(callee, formal);
	uint64_t identity = 0;

	if (reg)
		*reg = actual->position ? ptx_read_term(run, thread, actual) : UNTRACKED;
	if (formal->kind != SYMBOL_VARIABLE)
		return;
	if (is_symbol(actual, SYMBOL_VARIABLE))
		identity = *identity_of(run, thread, actual->symbol);
	*identity_of(run, thread, formal) = identity;
}

/* With no @callee the call is not followed, and its results are only forgotten. */
void ptx_pass_arguments(struct run *run, struct thread *thread, struct frame *callee)
{
	uint32_t results = 0, params = 0;

	for_each_operand(operand, current_insn(thread)) {
		if (!operand->position && is_symbol(operand, SYMBOL_VARIABLE))
			*identity_of(run, thread, operand->symbol) = 0;
		if (callee && operand->position == 0)
			pass(run, thread, operand, callee,
			     callee->slice->function->results.at[results++]);
		else if (callee && operand->position == 2)
			pass(run, thread, operand, callee,
			     callee->slice->function->params.at[params++]);
	}
}

void ptx_pass_results(const struct thread *thread, const struct frame *callee)
{
	const struct operand *actual = current_insn(thread)->operands;

	for_each_item(formal, callee->slice->function->results) {
		const struct term *reg = formal_register(callee, *formal);

		ptx_write_term(thread, actual++, reg ? *reg : UNTRACKED);
	}
}
