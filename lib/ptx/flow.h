/* SPDX-License-Identifier: MIT */
/* A function's control-flow graph, its registers in SSA form, and what is known of their values. */
#ifndef LIB_PTX_FLOW_H
#define LIB_PTX_FLOW_H

#include "check.h"

enum direction {
	FORWARD,
	BACKWARD,
};

struct phi {
	uint32_t value;
	uint32_t *inputs; /* one for each predecessor */
};

/* A block's place in the dominator or post-dominator tree. */
struct tree_node {
	uint32_t parent; /* NONE for the root, and for blocks outside the tree */
	uint32_t enter, leave; /* its subtree's preorder numbers; enter is NONE outside the tree */
};

struct block {
	uint32_t first, end; /* instructions */
	/* By direction: successors, with a branch's target first, and reachable predecessors. */
	index_vector edges[2];
	index_vector slots; /* for each successor, this block's position among its predecessors */
	struct tree_node tree[2];
	VECTOR(struct phi) phis;
	uint32_t loop; /* the header of the innermost loop around it, or NONE */
	uint32_t outer_loop; /* for a header: the header of the next loop out, or NONE */
	uint32_t loop_depth;
	bool is_live; /* reachable even with constant conditions taken into account */
};

enum value_kind {
	VALUE_UNDEFINED,
	VALUE_PARAMETER,
	VALUE_INSN,
	VALUE_PHI,
};

#define UNDEFINED_VALUE 0

struct value {
	uint32_t source; /* the instruction, or the phi's position in its block */
	uint32_t block;
	uint32_t reg;
	uint8_t kind;
};

#define UNBOUNDED (1LL << 62)

/* A value is an offset in [low, high], signed, plus the address of @base if there is one. */
struct fact {
	int64_t low, high;
	const struct symbol *base;
	uint8_t known_bits; /* how many of the offset's low bits are those of @bits: up to 8 */
	uint8_t bits;
	uint8_t space; /* where it points, or SPACE_GENERIC if that is not known */
	bool is_generic; /* a generic address into that space */
	uint8_t special; /* 1 + the enum special of which it is a copy, or 0 */
	bool is_set; /* false until the analysis reaches a definition */
};

struct flow {
	struct block *blocks; /* in the order of the text, between an empty entry and exit */
	uint32_t block_count;
	uint32_t *block_of; /* for each instruction */
	index_vector order; /* the reachable blocks in reverse postorder */
	uint32_t *preorder; /* the same blocks, by their number in the dominator tree */
	VECTOR(struct value) values;
	struct fact *facts; /* for each value */
};

#define ENTRY_BLOCK 0

static inline uint32_t exit_block(const struct flow *flow)
{
	return flow->block_count - 1;
}

static inline bool is_reachable(const struct block *block)
{
	return block->tree[FORWARD].enter != NONE;
}

/* Whether @a dominates @b or, going backward, post-dominates it. */
static inline bool is_above(const struct flow *flow, enum direction direction, uint32_t a,
			    uint32_t b)
{
	const struct tree_node *above = &flow->blocks[a].tree[direction];
	uint32_t number = flow->blocks[b].tree[direction].enter;

	return above->enter <= number && number < above->leave;
}

static inline bool dominates(const struct flow *flow, uint32_t a, uint32_t b)
{
	return is_above(flow, FORWARD, a, b);
}

#define for_each_insn(each, function, block)                            \
	for (struct insn *each = (function)->insns.at + (block)->first; \
	     (each) < (function)->insns.at + (block)->end; (each)++)

static inline uint32_t block_at(const struct function *function, const struct insn *insn)
{
	return function->flow->block_of[insn - function->insns.at];
}

/* NULL for the entry and the exit. */
static inline struct insn *last_insn(const struct function *function, const struct block *block)
{
	return block->first < block->end ? &function->insns.at[block->end - 1] : NULL;
}

/* The instruction that defines @value, or NULL. */
static inline struct insn *definition_of(const struct function *function, uint32_t value)
{
	const struct value *defined = &function->flow->values.at[value];

	return defined->kind == VALUE_INSN ? &function->insns.at[defined->source] : NULL;
}

static inline bool is_constant(const struct fact *fact)
{
	return fact->is_set && !fact->base && !fact->space && fact->low == fact->high;
}

/* A range with an open end rests on the assumption that nothing wraps, unless the hardware sets it.
 */
static inline bool has_proved_range(const struct fact *fact)
{
	return !fact->base && !fact->space && fact->low != -UNBOUNDED &&
	       (fact->high != UNBOUNDED || fact->special);
}

void ptx_build_cfg(struct check *check, struct function *function);
void ptx_find_dominators(struct check *check, struct flow *flow, enum direction direction);
void ptx_build_ssa(struct check *check, struct function *function);
void ptx_find_facts(struct check *check, struct function *function);

/* Whether @block is in the loop with @header, at any depth. */
bool ptx_in_loop(const struct flow *flow, uint32_t block, uint32_t header);

/* What is known of the value that @operand reads, its offset included. */
struct fact ptx_fact_of(const struct function *function, const struct operand *operand);

/* False if a constant guard keeps @insn from running. */
bool ptx_may_run(const struct function *function, const struct insn *insn);

/* False if a constant condition keeps control from going to successor number @edge. */
bool ptx_edge_is_live(const struct function *function, const struct block *block, uint32_t edge);

#endif
