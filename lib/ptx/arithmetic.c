// SPDX-License-Identifier: MIT
/* The interpreter's inner loop: arithmetic whose operands the slice has decoded. */
#include "execution.h"

/* Most steps come down to this. Returns false if the operands need the general treatment. */
static inline bool compute_quickly(const struct step *step, struct term *const slots[2],
				   unsigned int flags)
{
	const struct term a = slots[step->inputs[0] & 1][step->inputs[0] / 2];
	const struct term b = slots[step->inputs[1] & 1][step->inputs[1] / 2];
	const struct term c = slots[step->inputs[2] & 1][step->inputs[2] / 2];
	uint64_t known, unknown = 0;

	if (!(a.flags & b.flags & c.flags & IS_TRACKED)) {
		if (step->op == OP_SETP || step->op == OP_SELP)
			return false;
		slots[step->result & 1][step->result / 2] = (struct term){ .flags = flags };
		return true;
	}
	flags |= a.flags | b.flags | c.flags;
	if (step->op == OP_ADD || step->op == OP_MOV)
		unknown = (uint64_t)a.unknown + b.unknown;
	else if (a.unknown || b.unknown || c.unknown)
		return false;
	switch (step->op) {
	case OP_MOV:
	case OP_ADD:
		known = a.known + b.known;
		break;
	case OP_SUB:
		known = a.known - b.known;
		break;
	case OP_AND:
		known = a.known & b.known;
		break;
	case OP_OR:
		known = a.known | b.known;
		break;
	case OP_XOR:
		known = a.known ^ b.known;
		break;
	case OP_SHL:
		known = b.known < 64 ? a.known << b.known : 0;
		break;
	case OP_MUL:
	case OP_MAD:
		known = a.known * b.known + c.known;
		/* A thread's rank in a block of one row does not depend on the row's length. */
		if (!a.known || !b.known)
			flags &= ~FROM_BLOCK_SIZE | c.flags;
		break;
	default:
		if (!ptx_fold(step->insn->opcode,
			      (uint64_t[FOLD_INPUTS]){ a.known, b.known, c.known }, &known))
			return false;
	}
	known = ptx_extend(known, step->result_bits, true);
	slots[step->result & 1][step->result / 2] = (struct term){ known, unknown, flags };
	return true;
}

/* Runs the plain arithmetic that comes next. Returns the guard of the step at which it stops. */
struct term ptx_run_arithmetic(struct run *run, const struct thread *thread)
{
	struct frame *frame = thread->frame;
	struct term *const slots[2] = { frame->registers, frame->slice->common.at };
	unsigned int flags = thread->by_data.frame ? IS_ASSUMED : 0;
	uint32_t lane = thread->index % WARP_SIZE, work = 1;
	enum level level = thread->level;
	struct step *step = frame->step;

	for (;; step++, work++) {
		struct term in[STEP_INPUTS], result;

		if (step->level > level || lane >= step->lanes) {
			step += level == LEVEL_CONTROL && step->level ? step->more_to_skip : 0;
			continue;
		}
		if (step->kind != STEP_ARITHMETIC || step->guard != SLOT_TRUE)
			break;
		if (compute_quickly(step, slots, flags))
			continue;
		for (int i = 0; i < STEP_INPUTS; i++)
			in[i] = slots[step->inputs[i] & 1][step->inputs[i] / 2];
		frame->step = step;
		result = ptx_compute_symbolic(run, thread, in);
		result.known = ptx_extend(result.known, step->result_bits, true);
		result.flags |= flags;
		slots[step->result & 1][step->result / 2] = result;
		work += SYMBOLIC_WORK;
	}
	ptx_spend(run->check, work);
	frame->step = step;
	return slots[step->guard & 1][step->guard / 2];
}
