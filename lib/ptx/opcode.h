/* SPDX-License-Identifier: MIT */
/* What a mnemonic such as "ld.shared.v2.u32" means. */
#ifndef LIB_PTX_OPCODE_H
#define LIB_PTX_OPCODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum space {
	SPACE_GENERIC,
	SPACE_REG,
	SPACE_GLOBAL,
	SPACE_CONST,
	SPACE_SHARED,
	SPACE_LOCAL,
	SPACE_PARAM,
	SPACE_TEX,
};

enum type_kind {
	TYPE_NONE,
	TYPE_BITS,
	TYPE_UNSIGNED,
	TYPE_SIGNED,
	TYPE_PRED,
	TYPE_FLOAT,
	TYPE_OTHER, /* packed, narrow floats, texture handles; 0 bits where that varies */
};

struct type {
	uint8_t kind;
	uint8_t bits;
};

/* Only what some pass must tell apart has an operation of its own. */
enum op {
	OP_UNKNOWN,
	OP_OTHER,
	OP_MOV,
	OP_ADD,
	OP_SUB,
	OP_MUL,
	OP_MAD,
	OP_DIV,
	OP_REM,
	OP_NEG,
	OP_ABS,
	OP_MIN,
	OP_MAX,
	OP_AND,
	OP_OR,
	OP_XOR,
	OP_NOT,
	OP_SHL,
	OP_SHR,
	OP_FUNNEL_LEFT,
	OP_FUNNEL_RIGHT,
	OP_BFE,
	OP_BFI,
	OP_POPC,
	OP_CLZ,
	OP_BREV,
	OP_BFIND,
	OP_CVT,
	OP_CVTA,
	OP_ISSPACEP,
	OP_SETP,
	OP_SELP,
	OP_ACTIVE_MASK,
	OP_MAP_ADDRESS, /* to a block of the cluster */
	OP_LOAD,
	OP_STORE,
	OP_ATOMIC,
	OP_ASYNC_COPY,
	OP_BULK_COPY,
	OP_ASYNC_MMA, /* reads shared memory through matrix descriptors */
	OP_COMMIT_GROUP,
	OP_WAIT_GROUP,
	OP_ASYNC_ARRIVE, /* arrives at an mbarrier once the thread's earlier operations are done */
	OP_MBARRIER_INIT,
	OP_MBARRIER_ARRIVE,
	OP_MBARRIER_TX,
	OP_OPAQUE_WRITE, /* writes shared memory in a way that is not modelled */
	/* Each of the rest ends a basic block. */
	OP_BRANCH,
	OP_SWITCH,
	OP_CALL,
	OP_RETURN,
	OP_EXIT,
	OP_TRAP,
	OP_MBARRIER_WAIT,
	OP_BARRIER,
	OP_CLUSTER_WAIT,
	OP_WARP_BARRIER,
	OP_SHUFFLE,
	OP_VOTE,
	OP_ELECT,
	OP_MATRIX_ROWS, /* ldmatrix, stmatrix */
	OP_MATRIX_TILE, /* wmma.load, wmma.store */
	OP_TENSOR_ALLOC,
	OP_TENSOR_ACCESS, /* tcgen05.ld, .st and .dealloc */
	OP_WARP_OTHER,
};

/* A thread commits and waits for each kind of asynchronous operation separately. */
enum queue {
	QUEUE_COPY,
	QUEUE_BULK,
	QUEUE_WGMMA,
	QUEUE_TCGEN,
	QUEUE_TCGEN_STORE,
	QUEUE_COUNT,
};

/* Set by the operation, or by a modifier. */
enum trait {
	IS_PURE = 1 << 0, /* its results depend only on its operands */
	READS_MEMORY = 1 << 1,
	WRITES_MEMORY = 1 << 2,
	READS_CARRY = 1 << 3,
	WRITES_CARRY = 1 << 4,
	IS_VARIABLE_TIME = 1 << 5,
	HAS_MEMBER_MASK = 1 << 6, /* as its last operand */
	IS_ALIGNED = 1 << 7, /* all threads that take part must run the same instruction */
	IS_STRONG = 1 << 8, /* volatile or atomic */
	MAY_ORDER = 1 << 9, /* can order accesses of different threads in ways not modelled */
	IS_WIDE = 1 << 10,
	IS_HIGH = 1 << 11, /* mul.hi; bfind.shiftamt, which counts from the top */
	IS_TO_SPACE = 1 << 12, /* cvta.to */
	IS_INEXACT = 1 << 13, /* saturates, packs or the like, so ptx_fold() does not apply */
	TAKES_ANY_MODIFIER = 1 << 14,
	UPDATES_RESULT = 1 << 15,
	IS_TENSOR = 1 << 16, /* a bulk copy whose size is in a tensor map */
	IS_REMOTE = 1 << 17, /* involves other blocks of the cluster */
	ONLY_ARRIVES = 1 << 18, /* bar.arrive */
	NO_INCREMENT = 1 << 19,
	EXPECTS_TX = 1 << 20,
	WAITS_FOR_PARITY = 1 << 21,
	DROPS_OUT = 1 << 22, /* mbarrier.arrive_drop */
	IS_READ_ONLY = 1 << 23, /* ld.global.nc */
	EXCHANGES = 1 << 24, /* atom.exch */
	MOVES_BYTES = 1 << 25, /* may leave some bytes of an operand out of its result */
	IS_PROXY_FENCE = 1 << 26, /* shows ordinary stores to bulk copies and matrix instructions */
};

enum mode {
	MODE_NONE,
	MODE_EQ,
	MODE_NE,
	MODE_LT,
	MODE_LE,
	MODE_GT,
	MODE_GE,
	MODE_AND,
	MODE_OR,
	MODE_XOR,
	MODE_UNIFORM,
	MODE_BALLOT,
	MODE_POPC,
	MODE_UP,
	MODE_DOWN,
	MODE_BUTTERFLY,
	MODE_INDEX,
};

struct opcode {
	const char *text;
	const char *signature; /* see opcode.c */
	uint32_t traits;
	uint8_t op;
	uint8_t space; /* the last that it names, which for a copy is the source's */
	uint8_t queue;
	uint8_t vector; /* 1 for a scalar; for ldmatrix and stmatrix, the number of matrices */
	uint8_t mode; /* the first of the modifiers that name one */
	uint8_t combine; /* the second, as in setp.lt.and */
	struct type type;
	struct type source; /* the second type, or else the first */
	uint32_t id; /* its name's */
};

void ptx_decode(const char *text, struct opcode *opcode);

/* These take a modifier without its dot, and give TYPE_NONE or SPACE_GENERIC for any other. */
struct type ptx_type_named(const char *text, size_t length);
enum space ptx_space_named(const char *text, size_t length);

const char *ptx_space_name(enum space space);

static inline bool is_integer(struct type type)
{
	return type.kind >= TYPE_BITS && type.kind <= TYPE_PRED && type.bits <= 64;
}

static inline uint32_t access_size(const struct opcode *opcode)
{
	return opcode->type.bits / 8 * opcode->vector;
}

static inline bool is_access(const struct opcode *opcode)
{
	return opcode->op >= OP_LOAD && opcode->op <= OP_ATOMIC;
}

/* Asynchronous operations, and the instructions that complete them. */
static inline bool is_async(const struct opcode *opcode)
{
	return (opcode->op >= OP_ASYNC_COPY && opcode->op <= OP_MBARRIER_TX) ||
	       opcode->op == OP_MBARRIER_WAIT;
}

/* Branches, returns and exits, but not calls. */
static inline bool is_jump(const struct opcode *opcode)
{
	return opcode->op >= OP_BRANCH && opcode->op <= OP_TRAP && opcode->op != OP_CALL;
}

/* Whether it waits for other threads. */
static inline bool is_collective(const struct opcode *opcode)
{
	return opcode->op >= OP_BARRIER;
}

#define FOLD_INPUTS 4

/* Computes an integer instruction's first result from its sources. False if it cannot. */
bool ptx_fold(const struct opcode *opcode, const uint64_t in[FOLD_INPUTS], uint64_t *result);

/* The same for one on single-precision numbers, to within their rounding. */
bool ptx_fold_float(const struct opcode *opcode, const uint64_t in[FOLD_INPUTS], uint64_t *result);

/* Whether a comparison holds, given the sign of left minus right. */
bool ptx_holds(enum mode comparison, int order);

/* Applies setp's .and, .or or .xor. */
bool ptx_combine(enum mode how, bool left, bool right);

/* Extends the low @bits of @value to 64. A predicate is never signed. */
static inline uint64_t ptx_extend(uint64_t value, unsigned int bits, bool is_signed)
{
	if (bits - 1 >= 63)
		return bits ? value : 0;
	value <<= 64 - bits;
	return is_signed && bits > 1 ? (uint64_t)((int64_t)value >> (64 - bits)) :
				       value >> (64 - bits);
}

#endif
