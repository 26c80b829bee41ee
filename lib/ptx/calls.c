// SPDX-License-Identifier: MIT
/* A thread's frames, and the terms that its calls pass. */
#include "execution.h"

/* Frames take memory, and this bounds it along with the time. */
#define WORDS_PER_WORK 4

struct frame *ptx_frame_of(struct run *run, const struct thread *thread, struct slice *slice)
{
	struct arena *arena = &run->check->run_arena;
	uint32_t blocks = slice->function->flow->block_count;
	struct frame *frame =
		MAP_GET(arena, &run->frames, (uint64_t)slice->function->index << 32 | thread->index,
			struct frame);

	if (!frame->slice) {
		ptx_prepare_slice(run, slice);
		ptx_spend(run->check, (2LL * slice->slot_count + blocks) / WORDS_PER_WORK);
		frame->slice = slice;
		frame->registers = NEW(arena, struct term, slice->slot_count);
		frame->visits = NEW(arena, uint32_t, blocks);
		frame->iterations = NEW(arena, uint32_t, blocks);
	}
	return frame;
}

/* A formal parameter and its argument are made one by giving them the same identity. */
static uint64_t *identity_of(struct run *run, const struct thread *thread,
			     const struct symbol *variable)
{
	uint64_t *identity = MAP_GET(&run->check->run_arena, &run->identities,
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
	return MAP_GET(&run->check->run_arena, &run->arguments, key, struct term);
}

static struct term *formal_register(const struct frame *frame, const struct symbol *formal)
{
	uint32_t slot = formal->kind == SYMBOL_REGISTER ? frame->slice->slots[formal->index] : NONE;

	return slot == NONE ? NULL : &frame->registers[slot];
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

	for_each_operand(operand, current_insn(thread->frame)) {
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
	const struct operand *actual = current_insn(thread->frame)->operands;

	for_each_item(formal, callee->slice->function->results) {
		const struct term *reg = formal_register(callee, *formal);

		ptx_write_term(thread, actual++, reg ? *reg : UNTRACKED);
	}
}
