// SPDX-License-Identifier: MIT
/*
 * The tensor memory of tcgen05, whose addresses hold a lane and a column. In the shadow memory, a
 * byte stands for one column of 16 lanes, the fewest that an instruction accesses.
 */
#include <string.h>

#include "shadow.h"

#define COLUMNS 512
#define LANE_SHIFT 16
#define GROUP_LANES 16

/* Sets of lane groups. Each warp of a warpgroup has two of the eight. */
#define ALL_GROUPS 0xffU
#define LOWER_GROUPS 0x55U

/* Fields of the instruction descriptor of tcgen05.mma. */
#define DESCRIPTOR_N(descriptor) (((descriptor) >> 17 & 0x3f) * 8)
#define DESCRIPTOR_M(descriptor) (((descriptor) >> 24 & 0x1f) * 16)

struct region {
	struct term address;
	uint32_t groups, columns;
};

static void access_region(struct run *run, const struct thread *thread, struct region region,
			  unsigned int flags, uint32_t op)
{
	uint32_t column = (uint16_t)region.address.known;
	struct term shadow = symbol_term(0, region.address.flags);

	if (!is_known(region.address)) {
		ptx_note_gap(run, current_insn(thread), "an address in tensor memory is not known");
		return;
	}
	if (region.address.known >> LANE_SHIFT & GROUP_LANES)
		region.groups = (region.groups & LOWER_GROUPS) << 1;
	for_each_lane(group, column < COLUMNS ? region.groups : 0) {
		shadow.known = group * COLUMNS + column;
		ptx_record_access(run, thread,
				  &(struct request){ shadow, MIN(region.columns, COLUMNS - column),
						     flags | IN_TENSOR_MEMORY, .async_op = op });
	}
}

/* Where the shape of the result is not known, only its first column is checked. */
static struct region result_of(struct run *run, const struct thread *thread)
{
	const struct insn *insn = current_insn(thread);
	struct region region = { ptx_operand_term(run, thread, 0), LOWER_GROUPS, 1 };
	const struct operand *operand = operand_at(insn, 3);
	struct term descriptor;

	/* A sparse product has its metadata first. */
	if (operand && operand->flags & IN_ADDRESS)
		operand = operand_at(insn, 4);
	descriptor = operand ? ptx_read_term(run, thread, operand) : UNTRACKED;
	if (is_known(descriptor) && !strstr(insn->opcode->text, ".ws")) {
		region.columns = DESCRIPTOR_N(descriptor.known);
		region.groups = DESCRIPTOR_M(descriptor.known) == 64 ? LOWER_GROUPS : ALL_GROUPS;
	}
	return region;
}

/* tcgen05.mma, .cp and .shift write at their first address, and read at any others. */
void ptx_access_tensor_operands(struct run *run, const struct thread *thread, uint32_t op)
{
	access_region(run, thread, result_of(run, thread), DOES_WRITE | IS_ASYNC, op);
	for_each_operand(operand, current_insn(thread))
		if (operand->flags & IN_ADDRESS && operand->position)
			access_region(run, thread,
				      (struct region){ ptx_read_term(run, thread, operand),
						       LOWER_GROUPS, 1 },
				      DOES_READ | IS_ASYNC, op);
}

static void allocate(struct run *run, const struct thread *thread)
{
	struct term columns = ptx_operand_term(run, thread, 1);

	ptx_access_shared(run, thread,
			  &(struct request){ ptx_address_operand(run, thread, 0), sizeof(uint32_t),
					     DOES_WRITE | BY_WHOLE_WARP,
					     .value = known_term(run->tensor_columns, 0) });
	run->tensor_columns += is_known(columns) ? columns.known : COLUMNS;
	run->tensor_columns %= COLUMNS;
}

/* A load is taken to be complete at once, as it is by the time that its registers are used. */
static void load_or_store(struct run *run, struct thread *thread)
{
	const struct insn *insn = current_insn(thread);
	const struct operand *address = address_of(insn);
	bool writes = insn->opcode->traits & WRITES_MEMORY, is_split = insn->positions > 2;
	bool has_all_lanes = strstr(insn->opcode->text, ".32x32b");
	struct region region = { ptx_read_term(run, thread, address),
				 (has_all_lanes ? 3 : 1)
					 << thread->index % WARPGROUP_SIZE / GROUP_LANES,
				 0 };
	unsigned int flags = BY_WHOLE_WARP | (writes ? DOES_WRITE | IS_ASYNC : DOES_READ);
	uint32_t op = writes ? ptx_enqueue(run, thread) : 0;

	for_each_operand(operand, insn)
		region.columns += operand->position == (writes ? insn->positions - 1 : 0);
	is_split &= !has_all_lanes;
	region.columns *= has_all_lanes || is_split ? 1 : 2;
	access_region(run, thread, region, flags, op);
	if (is_split) {
		region.address.known += ptx_operand_term(run, thread, address->position + 1).known;
		access_region(run, thread, region, flags, op);
	}
}

/* The instructions that a whole warp runs. Its first lane stands for it. */
void ptx_access_tensor_memory(struct run *run, struct thread *thread)
{
	const struct insn *insn = current_insn(thread);

	if (thread->index % WARP_SIZE)
		return;
	if (insn->opcode->traits & IS_REMOTE)
		ptx_note_gap(run, insn, "tensor memory is shared with another block");
	else if (insn->opcode->op == OP_TENSOR_ALLOC)
		allocate(run, thread);
	else if (address_of(insn))
		load_or_store(run, thread);
	else /* To free columns is as good as to overwrite them. */
		access_region(run, thread,
			      (struct region){ ptx_operand_term(run, thread, 0), ALL_GROUPS,
					       ptx_operand_term(run, thread, 1).known },
			      DOES_WRITE | BY_WHOLE_WARP, 0);
}
