/* SPDX-License-Identifier: MIT */
/* A parsed module. Names are resolved; flow.h adds blocks, SSA values and facts about them. */
#ifndef LIB_PTX_IR_H
#define LIB_PTX_IR_H

#include "arena.h"
#include "opcode.h"

#define NONE UINT32_MAX
#define WARP_SIZE 32
#define MAX_THREADS 1024
#define MAX_DEPTH 64 /* of a block, along z */

/* Where something stands in the text. */
struct place {
	uint32_t line;
	uint32_t start, end;
};

/* A .loc directive. */
struct source_loc {
	uint32_t file, line;
	const struct source_loc *caller; /* the outermost, if inlined */
};

enum special {
	SPECIAL_TID_X,
	SPECIAL_TID_Y,
	SPECIAL_TID_Z,
	SPECIAL_NTID_X,
	SPECIAL_NTID_Y,
	SPECIAL_NTID_Z,
	SPECIAL_CTAID,
	SPECIAL_NCTAID,
	SPECIAL_LANEID,
	SPECIAL_WARPID,
	SPECIAL_LANEMASK_EQ,
	SPECIAL_LANEMASK_LT,
	SPECIAL_LANEMASK_LE,
	SPECIAL_LANEMASK_GT,
	SPECIAL_LANEMASK_GE,
	SPECIAL_CLUSTER_RANK,
	SPECIAL_FIXED, /* the same for a whole block, and for its lifetime */
	SPECIAL_CHANGING,
};

enum symbol_kind {
	SYMBOL_REGISTER,
	SYMBOL_RANGE, /* "%r<9>", whose members are declared when first used */
	SYMBOL_SPECIAL,
	SYMBOL_VARIABLE,
	SYMBOL_FUNCTION,
	SYMBOL_LABEL,
	SYMBOL_TARGETS, /* .branchtargets */
	SYMBOL_PROTOTYPE, /* .callprototype or .calltargets */
};

struct symbol {
	struct name *name;
	struct symbol *shadowed, *next_in_scope;
	union {
		struct function *function;
		struct insn *targets;
		uint64_t size; /* a variable's, in bytes, or 0 if not known; a range's count */
	};
	/* A register's number, a label's instruction, an enum special, or a variable's number. */
	uint32_t index;
	uint32_t align;
	struct type type;
	uint8_t kind;
	uint8_t space;
	uint8_t vector;
	uint8_t depth;
	bool is_extern;
	bool is_formal; /* a parameter or result of the function that declares it */
};

enum operand_kind {
	OPERAND_REGISTER,
	OPERAND_SYMBOL, /* any other */
	OPERAND_INTEGER,
	OPERAND_FLOAT,
	OPERAND_SINK,
	OPERAND_UNRESOLVED,
};

enum operand_flag {
	IS_READ = 1 << 0,
	IS_WRITTEN = 1 << 1,
	KEEPS_OLD = 1 << 2, /* the write may leave some or all of the old value */
	IN_ADDRESS = 1 << 3,
	IN_VECTOR = 1 << 4,
	IN_LIST = 1 << 5, /* of a call */
	IS_NEGATED = 1 << 6,
	IS_SECOND = 1 << 7, /* after '|' */
	IS_PART = 1 << 8, /* as in "v.x" */
	IS_ELEMENT = 1 << 9, /* as in "array[1]" */
	IS_INDEXED = 1 << 10, /* an address that is more than a base and a constant */
};

/* Implicit operands come after the others. */
#define POSITION_CARRY 0xfffe
#define POSITION_GUARD 0xffff
#define CARRY_REGISTER 0

/* Operands are flat: the members of a vector, list or address share one position. */
struct operand {
	union {
		struct symbol *symbol;
		struct name *name; /* while unresolved */
	};
	int64_t number; /* the constant, or an offset */
	uint32_t before, after; /* a register's SSA values */
	uint16_t position;
	uint16_t flags;
	uint8_t kind;
};

struct insn {
	const struct opcode *opcode;
	struct operand *operands;
	const struct source_loc *origin;
	struct place place;
	uint16_t operand_count;
	uint16_t positions; /* how many operands the text has */
};

struct function {
	const char *name; /* in the result's arena */
	const char *display_name; /* see ptx_function_name() */
	struct place place;
	uint32_t index;
	uint32_t kernel_index; /* among the kernels of the result */
	VECTOR(struct symbol *) params, results, registers;
	VECTOR(struct insn) insns; /* the last is a "ret" that stands for the closing brace */
	VECTOR(struct insn *) target_lists;
	uint32_t required_block[3]; /* from .reqntid, or all 0 */
	uint32_t block[3]; /* the same, or else from the options */
	uint32_t max_threads;
	uint64_t local_bytes;
	bool is_kernel;
	bool has_body;
	bool never_returns;
	bool is_broken; /* too wrong for its flow to be followed */
	struct flow *flow; /* NULL if not analysed */
};

struct module {
	VECTOR(struct function *) functions;
	struct map files; /* .file numbers to names */
	uint32_t variable_count;
	uint32_t shared_variable_count;
	uint64_t insn_count;
	bool is_complete; /* the parser reached the end */
};

#define for_each_operand(each, insn)                  \
	for (struct operand *each = (insn)->operands; \
	     (each) < (insn)->operands + (insn)->operand_count; (each)++)

/* The first operand at @position, or NULL. */
static inline struct operand *operand_at(const struct insn *insn, unsigned int position)
{
	for_each_operand(operand, insn)
		if (operand->position == position)
			return operand;
	return NULL;
}

static inline struct operand *guard_of(const struct insn *insn)
{
	struct operand *last = insn->operands + MAX(insn->operand_count, 1) - 1;

	return insn->operand_count && last->position == POSITION_GUARD ? last : NULL;
}

/* The base of the first address, or NULL. */
static inline struct operand *address_of(const struct insn *insn)
{
	for_each_operand(operand, insn)
		if (operand->flags & IN_ADDRESS)
			return operand;
	return NULL;
}

/* What a call calls: a function, or a register. */
static inline struct operand *call_target(const struct insn *insn)
{
	struct operand *operand = insn->operands;

	while (operand->flags & IN_LIST)
		operand++;
	return operand;
}

/* bar.red has a result before these two operands, and a predicate after them. */
static inline struct operand *barrier_id(const struct insn *insn)
{
	return operand_at(insn, insn->opcode->signature[0] == 'T');
}

/* NULL if the barrier is for the whole block. */
static inline struct operand *barrier_count(const struct insn *insn)
{
	if (insn->opcode->signature[0] == 'T')
		return insn->positions == 4 ? operand_at(insn, 2) : NULL;
	return operand_at(insn, 1);
}

static inline bool is_symbol(const struct operand *operand, enum symbol_kind kind)
{
	return operand->kind <= OPERAND_SYMBOL && operand->symbol->kind == kind;
}

static inline bool reads_register(const struct operand *operand)
{
	return operand->kind == OPERAND_REGISTER && operand->flags & IS_READ;
}

static inline bool writes_register(const struct operand *operand)
{
	return operand->kind == OPERAND_REGISTER && operand->flags & IS_WRITTEN;
}

/* The function that a call runs, or NULL if the call is indirect or the code was not analysed. */
static inline struct function *callee_of(const struct insn *insn)
{
	const struct operand *target = call_target(insn);

	if (!is_symbol(target, SYMBOL_FUNCTION) || !target->symbol->function->flow)
		return NULL;
	return target->symbol->function;
}

/* An identifier or mnemonic, kept once. */
struct name {
	const char *text;
	const char *display_text; /* see ptx_variable_name() */
	struct symbol *symbol; /* the innermost declaration */
	struct symbol *range; /* the innermost range of which this is the stem */
	struct name *stem; /* this without its final digits, once looked up */
	struct opcode *opcode;
	uint32_t id;
	uint32_t length;
	uint32_t member; /* those digits */
};

#endif
