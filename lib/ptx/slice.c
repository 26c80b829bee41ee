// SPDX-License-Identifier: MIT
/* Slices a function backwards from its branches and events, and decodes what remains into steps. */
#include "slice.h"

#include <string.h>

/* A value is followed this many instructions back from its use. Beyond that it is untracked. */
#define MAX_SLICE_DEPTH 48

struct usage {
	index_vector writers;
	bool crosses_blocks; /* it may be live when another thread runs */
};

struct slicer {
	struct check *check;
	const struct slice *slices;
	struct slice *slice;
	const struct function *function;
	struct usage *usage; /* for each register */
	index_vector queue; /* the registers in the slice, by level */
	uint32_t done;
	enum level level; /* the one being built */
	uint8_t *levels, *roles; /* for each instruction */
	bool is_converged; /* while steps are emitted: the whole warp is known to be together */
};

static void need_register(struct slicer *slicer, uint32_t reg)
{
	if (slicer->slice->levels[reg] < LEVEL_COUNT)
		return;
	slicer->slice->levels[reg] = slicer->level;
	PUSH(&slicer->check->scratch, slicer->queue, reg);
}

static void need(struct slicer *slicer, const struct operand *operand)
{
	if (operand && operand->kind == OPERAND_REGISTER && operand->position != POSITION_CARRY)
		need_register(slicer, operand->symbol->index);
}

static void need_inputs(struct slicer *slicer, const struct insn *insn)
{
	for_each_operand(operand, insn)
		if (operand->flags & IS_READ)
			need(slicer, operand);
}

/* Whether the instruction's result can be known from its inputs. */
static bool is_followed(const struct opcode *opcode)
{
	return (opcode->traits & (IS_PURE | READS_CARRY)) == IS_PURE || opcode->op == OP_LOAD ||
	       opcode->op == OP_SHUFFLE || opcode->op == OP_VOTE || opcode->op == OP_BARRIER;
}

static void include(struct slicer *slicer, uint32_t index)
{
	slicer->levels[index] = MIN(slicer->levels[index], slicer->level);
	need(slicer, guard_of(&slicer->function->insns.at[index]));
}

static void close_slice(struct slicer *slicer)
{
	uint32_t depth_end = slicer->queue.count, depth = 0;

	for (; slicer->done < slicer->queue.count; slicer->done++) {
		if (slicer->done == depth_end) {
			depth_end = slicer->queue.count;
			depth++;
		}
		for_each_item(writer, slicer->usage[slicer->queue.at[slicer->done]].writers) {
			const struct insn *insn = &slicer->function->insns.at[*writer];

			include(slicer, *writer);
			if (depth < MAX_SLICE_DEPTH && is_followed(insn->opcode))
				need_inputs(slicer, insn);
		}
	}
}

static void find_usage(struct slicer *slicer)
{
	const struct function *function = slicer->function;

	for (uint32_t i = 0; i < function->insns.count; i++) {
		const struct insn *insn = &function->insns.at[i];
		bool may_wait = insn->opcode->op >= OP_BRANCH && !is_jump(insn->opcode);

		for_each_operand(operand, insn) {
			const struct value *source;
			struct usage *usage;

			if (operand->kind != OPERAND_REGISTER)
				continue;
			usage = &slicer->usage[operand->symbol->index];
			source = &function->flow->values.at[operand->before];
			if (operand->flags & IS_WRITTEN)
				PUSH(&slicer->check->scratch, usage->writers, i);
			usage->crosses_blocks |= may_wait || operand->symbol->is_formal ||
						 (operand->flags & (IS_READ | KEEPS_OLD) &&
						  (source->kind != VALUE_INSN ||
						   source->block != function->flow->block_of[i]));
		}
	}
}

/* Whether an event uses the operand for more than the data that it moves or computes with. */
static bool is_control_operand(const struct function *function, const struct insn *insn,
			       const struct operand *operand)
{
	const struct opcode *opcode = insn->opcode;
	struct fact fact;

	switch (opcode->op) {
	case OP_STORE:
		/* Constants cost little, and threads signal each other with them. */
		fact = ptx_fact_of(function, operand);
		return operand->flags & IN_ADDRESS || opcode->space == SPACE_PARAM ||
		       is_constant(&fact);
	case OP_LOAD:
	case OP_ATOMIC:
	case OP_MATRIX_ROWS:
	case OP_MATRIX_TILE:
		return operand->flags & IN_ADDRESS;
	case OP_ASYNC_COPY:
		return !operand->position;
	case OP_BULK_COPY:
		return operand->position != (opcode->space == SPACE_GLOBAL);
	case OP_ASYNC_MMA:
		return opcode->queue == QUEUE_TCGEN ||
		       (operand->position - 1U < 2 && !(operand->flags & IN_VECTOR));
	case OP_TENSOR_ACCESS:
		return operand->flags & IN_ADDRESS || !address_of(insn);
	case OP_SHUFFLE:
		return operand->position >= 2;
	case OP_VOTE ... OP_ELECT:
	case OP_WARP_OTHER:
		return opcode->traits & HAS_MEMBER_MASK && operand->position + 1 == insn->positions;
	default:
		return opcode->op > OP_ATOMIC && opcode->op != OP_OPAQUE_WRITE;
	}
}

static void include_event(struct slicer *slicer, uint32_t index)
{
	const struct insn *insn = &slicer->function->insns.at[index];

	include(slicer, index);
	for_each_operand(operand, insn)
		if (operand->flags & IS_READ && is_control_operand(slicer->function, insn, operand))
			need(slicer, operand);
}

/* The slice so far must hold only what the branches need. */
static uint8_t find_role(const struct slicer *slicer, uint32_t index)
{
	const struct insn *insn = &slicer->function->insns.at[index];
	uint8_t role = ptx_role_of(slicer->check, slicer->function, insn);

	if (insn->opcode->op == OP_CALL && callee_of(insn) &&
	    slicer->slices[callee_of(insn)->index].summary.flags & HAS_EVENT)
		role |= HIDES_EVENTS;
	/* A branch on what another thread may be writing is a lock or a flag. */
	if (is_access(insn->opcode) && insn->opcode->traits & IS_STRONG &&
	    slicer->levels[index] < LEVEL_COUNT)
		role |= MAY_SYNC;
	return role;
}

static void slice_control(struct slicer *slicer)
{
	const struct function *function = slicer->function;

	for (uint32_t i = 0; i < function->insns.count; i++)
		if (is_jump(function->insns.at[i].opcode))
			include_event(slicer, i);
	close_slice(slicer);
	for (uint32_t i = 0; i < function->insns.count; i++) {
		const struct opcode *opcode = function->insns.at[i].opcode;

		slicer->roles[i] = find_role(slicer, i);
		if (slicer->roles[i] & ~IS_GLOBAL_ACCESS || opcode->op == OP_CALL ||
		    opcode->op == OP_OPAQUE_WRITE ||
		    (opcode->op == OP_STORE && opcode->space == SPACE_PARAM))
			include_event(slicer, i);
	}
	for_each_item(result, function->results)
		if ((*result)->kind == SYMBOL_REGISTER)
			need_register(slicer, (*result)->index);
}

static void slice_level(struct slicer *slicer)
{
	for (uint32_t i = 0; i < slicer->function->insns.count; i++) {
		const struct insn *insn = &slicer->function->insns.at[i];

		if (slicer->level == LEVEL_GLOBAL && slicer->roles[i] & IS_GLOBAL_ACCESS)
			include_event(slicer, i);
		else if (slicer->level == LEVEL_VALUES && slicer->roles[i] &&
			 (insn->opcode->op == OP_STORE || insn->opcode->op == OP_ATOMIC))
			need_inputs(slicer, insn);
	}
}

static uint32_t add_common(struct slicer *slicer, struct term term)
{
	PUSH(&slicer->check->arena, slicer->slice->common, term);
	return 2 * slicer->slice->common.count - 1;
}

static void assign_slots(struct slicer *slicer)
{
	struct slice *slice = slicer->slice;

	add_common(slicer, UNTRACKED);
	add_common(slicer, known_term(0, 0));
	add_common(slicer, known_term(1, 0));
	for_each_item(reg, slicer->queue) {
		if (!slicer->usage[*reg].crosses_blocks) {
			slice->slots[*reg] = add_common(slicer, UNTRACKED);
			continue;
		}
		slice->slots[*reg] = 2 * slice->frame_size[LEVEL_VALUES];
		for (int level = slice->levels[*reg]; level < LEVEL_COUNT; level++)
			slice->frame_size[level]++;
	}
}

static uint32_t slot_of(struct slicer *slicer, const struct operand *operand, enum level level)
{
	const struct slice *slice = slicer->slice;

	if (operand->kind == OPERAND_INTEGER)
		return add_common(slicer, known_term(operand->number, 0));
	if (operand->kind == OPERAND_FLOAT)
		return add_common(slicer, float_term(operand->number));
	if (operand->kind != OPERAND_REGISTER || slice->levels[operand->symbol->index] > level)
		return SLOT_UNTRACKED;
	return slice->slots[operand->symbol->index];
}

/* Arithmetic from whole registers and constants to one register. */
static bool is_plain_arithmetic(const struct insn *insn)
{
	const struct opcode *opcode = insn->opcode;

	if (opcode->op < OP_MOV || opcode->op > OP_SELP ||
	    opcode->traits & (READS_CARRY | WRITES_CARRY | IS_INEXACT) ||
	    insn->positions > STEP_INPUTS + 1 || !writes_register(insn->operands) ||
	    insn->operands->symbol->type.bits > 64)
		return false;
	for_each_operand(operand, insn) {
		if (operand != insn->operands && !operand->position)
			return false;
		if (operand->position == POSITION_GUARD ||
		    ((operand->kind == OPERAND_INTEGER || operand->kind == OPERAND_FLOAT) &&
		     operand->flags == IS_READ))
			continue;
		if (operand->kind != OPERAND_REGISTER || operand->number ||
		    operand->symbol->vector > 1 ||
		    operand->flags & ~(IS_READ | IS_WRITTEN | KEEPS_OLD))
			return false;
	}
	return true;
}

static void decode_arithmetic(struct slicer *slicer, struct step *step)
{
	const struct insn *insn = step->insn;

	step->kind = STEP_ARITHMETIC;
	step->result = slot_of(slicer, insn->operands, step->level);
	step->result_bits = insn->operands->symbol->type.bits;
	for (unsigned int i = 0; i < STEP_INPUTS; i++)
		step->inputs[i] = i + 1 < insn->positions ?
					  slot_of(slicer, &insn->operands[i + 1], step->level) :
					  SLOT_ZERO;
	/* The interpreter's shortcuts are for integers, and for the low half of a product. */
	if (step->op >= OP_ADD && step->op <= OP_MAD &&
	    (insn->opcode->traits & (IS_WIDE | IS_HIGH) || !is_integer(insn->opcode->type)))
		step->op = OP_OTHER;
}

static enum level result_level(const struct slicer *slicer, const struct insn *insn)
{
	enum level level = LEVEL_COUNT;

	for_each_operand(operand, insn)
		if (writes_register(operand))
			level = MIN(level, slicer->slice->levels[operand->symbol->index]);
	return level;
}

static const struct symbol *variable_of(const struct function *function, const struct insn *access)
{
	const struct symbol *base = ptx_fact_of(function, address_of(access)).base;

	return base && (base->space == SPACE_SHARED || base->space == SPACE_PARAM) ? base : NULL;
}

static void emit_insn(struct slicer *slicer, uint32_t index)
{
	const struct insn *insn = &slicer->function->insns.at[index];
	const struct operand *guard = guard_of(insn);
	struct step step = {
		.insn = insn,
		.block = slicer->function->flow->block_of[index],
		.guard = guard ? slot_of(slicer, guard, slicer->levels[index]) : SLOT_TRUE,
		.kind = STEP_GENERAL,
		.level = slicer->levels[index],
		.role = slicer->roles[index],
		.op = insn->opcode->op,
		.lanes = WARP_SIZE,
		.result_level = result_level(slicer, insn),
		.is_guard_negated = guard && guard->flags & IS_NEGATED,
	};

	/* Of a run of matrix instructions, only the first needs to wait for the warp. */
	if (step.role & IS_WARP_OP && insn->opcode->traits & IS_ALIGNED && !guard) {
		step.is_converged = slicer->is_converged;
		slicer->is_converged = true;
		if (step.is_converged && !(step.role & IS_SHARED_ACCESS) &&
		    insn->opcode->queue < QUEUE_TCGEN && step.result_level == LEVEL_COUNT)
			return;
		if (step.is_converged && step.result_level == LEVEL_COUNT)
			step.lanes = MIN(matrix_rows(insn->opcode), WARP_SIZE);
	}
	if (is_plain_arithmetic(insn))
		decode_arithmetic(slicer, &step);
	else if (is_access(insn->opcode))
		step.variable = variable_of(slicer->function, insn);
	slicer->slice->global_steps += step.level == LEVEL_GLOBAL;
	PUSH(&slicer->check->arena, slicer->slice->steps, step);
}

static void emit_block(struct slicer *slicer, uint32_t index)
{
	const struct block *block = &slicer->function->flow->blocks[index];
	const struct insn *last = last_insn(slicer->function, block);
	struct slice *slice = slicer->slice;

	/* A long loop is left for a post-dominator, which some jump also enters. */
	if (!slice->steps.count ||
	    slice->steps.at[slice->steps.count - 1].kind == STEP_FALL_THROUGH)
		slice->blocks[index].counts_index = ++slice->jump_targets;
	slice->blocks[index].first_step = slice->steps.count;
	for (uint32_t i = block->first; i < block->end; i++)
		if (slicer->levels[i] < LEVEL_COUNT)
			emit_insn(slicer, i);
	/* A block that is only ever entered from this one simply continues its steps. */
	if (last && (is_jump(last->opcode) || last->opcode->op == OP_CALL || guard_of(last) ||
		     block[1].edges[BACKWARD].count != 1)) {
		slicer->is_converged = false;
		PUSH(&slicer->check->arena, slice->steps,
		     (struct step){ last, index, SLOT_TRUE, .kind = STEP_FALL_THROUGH,
				    .lanes = WARP_SIZE });
	}
	slice->blocks[index].end_step = slice->steps.count;
}

static uint8_t *new_levels(struct arena *arena, uint32_t count)
{
	return memset(NEW(arena, uint8_t, count), LEVEL_COUNT, count);
}

static void build_slice(struct check *check, const struct slice *slices, struct slice *slice)
{
	const struct function *function = slice->function;
	struct slicer slicer = {
		.check = check,
		.slices = slices,
		.slice = slice,
		.function = function,
		.usage = NEW(&check->scratch, struct usage, function->registers.count),
		.levels = new_levels(&check->scratch, function->insns.count),
		.roles = NEW(&check->scratch, uint8_t, function->insns.count),
	};

	slice->slots = NEW(&check->arena, uint32_t, function->registers.count);
	slice->levels = new_levels(&check->arena, function->registers.count);
	slice->blocks = NEW(&check->arena, struct block_info, function->flow->block_count);
	find_usage(&slicer);
	for (; slicer.level < LEVEL_COUNT; slicer.level++) {
		if (slicer.level == LEVEL_CONTROL)
			slice_control(&slicer);
		else
			slice_level(&slicer);
		close_slice(&slicer);
	}
	assign_slots(&slicer);
	for (uint32_t i = 0; i < function->flow->block_count; i++)
		emit_block(&slicer, i);
	for (struct step *step = slice->steps.at + slice->steps.count - 1; step > slice->steps.at;
	     step--)
		step[-1].more_to_skip = step->level ? MIN(step->more_to_skip + 1, UINT16_MAX) : 0;
	ptx_analyse_branches(slice);
}

void ptx_prepare_slice(struct check *check, struct slice *slices, struct slice *slice,
		       uint64_t stamp)
{
	if (slice->status_stamp == stamp)
		return;
	if (!slice->slots)
		build_slice(check, slices, slice);
	slice->status_stamp = stamp;
	for_each_item(step, slice->steps)
		step->status = step->is_listed_as_lost = 0;
	for (uint32_t i = 0; i < slice->function->flow->block_count; i++)
		slice->blocks[i].was_entered = false;
}
