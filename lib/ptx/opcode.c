// SPDX-License-Identifier: MIT
#include "opcode.h"

#include <string.h>

#include "lib/base/util.h"

#define PURE IS_PURE
#define SLOW (IS_PURE | IS_VARIABLE_TIME)
#define LOOSE TAKES_ANY_MODIFIER
#define READS (READS_MEMORY | LOOSE)
#define WRITES (WRITES_MEMORY | LOOSE)
#define UPDATES (READS | WRITES_MEMORY)

/*
 * A signature has a letter for each operand, in upper case if the operand is written:
 *   t  the instruction's type      s  its second type      w  as t, or twice that with .wide
 *   r  t or wider                  q  s or wider           u  32 bits
 *   p  a predicate                 m  an address           l  a label        x  anything
 * Operands after '?' are optional, and '*' stands for any number of x.
 *
 * The first row whose name is a prefix of the mnemonic, up to a dot, applies.
 */
static const struct form {
	const char *names;
	const char *signature;
	uint8_t op;
	uint32_t traits;
} forms[] = {
	{ "mov", "Tt", OP_MOV, PURE },
	{ "add", "Ttt", OP_ADD, PURE },
	{ "addc", "Ttt", OP_ADD, PURE | READS_CARRY },
	{ "sub", "Ttt", OP_SUB, PURE },
	{ "subc", "Ttt", OP_SUB, PURE | READS_CARRY },
	{ "mul", "Wtt", OP_MUL, PURE },
	{ "mad fma", "Wttw", OP_MAD, PURE },
	{ "madc", "Tttt", OP_MAD, PURE | READS_CARRY },
	{ "div", "Ttt", OP_DIV, SLOW },
	{ "rem", "Ttt", OP_REM, SLOW },
	{ "sqrt rsqrt rcp", "Tt", OP_OTHER, SLOW },
	{ "neg", "Tt", OP_NEG, PURE },
	{ "abs", "Tt", OP_ABS, PURE },
	{ "min", "Ttt?t", OP_MIN, PURE },
	{ "max", "Ttt?t", OP_MAX, PURE },
	{ "and", "Ttt", OP_AND, PURE },
	{ "or", "Ttt", OP_OR, PURE },
	{ "xor", "Ttt", OP_XOR, PURE },
	{ "not", "Tt", OP_NOT, PURE },
	{ "shl", "Ttu", OP_SHL, PURE },
	{ "shr", "Ttu", OP_SHR, PURE },
	{ "bfe", "Ttuu", OP_BFE, PURE },
	{ "bfi", "Tttuu", OP_BFI, PURE | MOVES_BYTES },
	{ "popc", "Ut", OP_POPC, PURE },
	{ "clz", "Ut", OP_CLZ, PURE },
	{ "bfind", "Ut", OP_BFIND, PURE | LOOSE },
	{ "brev", "Tt", OP_BREV, PURE },
	{ "cnot sin cos lg2 ex2 tanh", "Tt", OP_OTHER, PURE },
	{ "mul24 copysign bmsk szext", "Ttt", OP_OTHER, PURE | LOOSE },
	{ "mad24 sad fns dp4a dp2a", "Tttt", OP_OTHER, PURE | LOOSE },
	{ "shf.l", "Tttt", OP_FUNNEL_LEFT, PURE | LOOSE | MOVES_BYTES },
	{ "shf.r", "Tttt", OP_FUNNEL_RIGHT, PURE | LOOSE | MOVES_BYTES },
	{ "prmt shf", "Tttt", OP_OTHER, PURE | LOOSE | MOVES_BYTES },
	{ "lop3", "Ttttx?p", OP_OTHER, PURE },
	{ "testp", "Pt", OP_OTHER, PURE | LOOSE },
	{ "set", "Xss?p", OP_OTHER, PURE },
	{ "slct", "Ttts", OP_OTHER, PURE },
	{ "setp", "Ptt?p", OP_SETP, PURE },
	{ "selp", "Tttp", OP_SELP, PURE },
	{ "cvt.pack", "X*", OP_OTHER, PURE | LOOSE },
	{ "cvt", "Rq?xx", OP_CVT, PURE },
	{ "cvta", "Tt", OP_CVTA, PURE },
	{ "mapa", "Xxx", OP_MAP_ADDRESS, PURE },
	{ "isspacep", "Px", OP_ISSPACEP, PURE },
	{ "vadd vsub vabsdiff vmin vmax vshl vshr vmad vset vadd2 vsub2 vavrg2 vabsdiff2 vmin2 "
	  "vmax2 vset2 vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4 vset4 getctarank istypep "
	  "clusterlaunchcontrol.query_cancel",
	  "X*", OP_OTHER, PURE | LOOSE },

	{ "st.bulk tensormap.replace", "m*", OP_OPAQUE_WRITE, WRITES },
	{ "st.async red.async clusterlaunchcontrol.try_cancel", "m*", OP_OPAQUE_WRITE,
	  WRITES | IS_REMOTE },
	{ "ld ldu", "Rm?x", OP_LOAD, READS_MEMORY },
	{ "st", "mr?x", OP_STORE, WRITES_MEMORY },
	{ "atom", "Tmt?xx", OP_ATOMIC, UPDATES | IS_STRONG },
	{ "red", "mt?x", OP_ATOMIC, UPDATES | IS_STRONG },
	{ "tex tld4 txq suld suq multimem.ld_reduce", "X*", OP_OTHER, READS },
	{ "sust sured multimem tensormap discard", "*", OP_OTHER, UPDATES },
	{ "cp.async.bulk.prefetch", "*", OP_OTHER, LOOSE },
	{ "cp.async.commit_group cp.async.bulk.commit_group wgmma.commit_group", "",
	  OP_COMMIT_GROUP, LOOSE },
	{ "cp.async.wait_group cp.async.bulk.wait_group wgmma.wait_group", "x", OP_WAIT_GROUP,
	  LOOSE },
	{ "cp.async.wait_all tcgen05.wait::st", "", OP_WAIT_GROUP, LOOSE },
	{ "cp.async.mbarrier.arrive", "m", OP_ASYNC_ARRIVE, UPDATES },
	{ "cp.async.bulk cp.reduce.async.bulk", "mm*", OP_BULK_COPY, UPDATES },
	{ "cp.async", "mmx*", OP_ASYNC_COPY, UPDATES },
	{ "wgmma.mma_async", "Xxx*", OP_ASYNC_MMA, READS | UPDATES_RESULT },
	{ "tcgen05.mma", "mxx*", OP_ASYNC_MMA, UPDATES },
	{ "tcgen05.cp", "mx", OP_ASYNC_MMA, UPDATES },
	{ "tcgen05.commit", "m?x", OP_ASYNC_ARRIVE, UPDATES | NO_INCREMENT },
	{ "tcgen05.shift", "m", OP_ASYNC_MMA, UPDATES },
	{ "tcgen05.fence", "", OP_OTHER, LOOSE },
	{ "mbarrier.init", "mx", OP_MBARRIER_INIT, WRITES },
	{ "mbarrier.inval", "m", OP_MBARRIER_INIT, WRITES },
	{ "mbarrier.expect_tx mbarrier.complete_tx", "mx", OP_MBARRIER_TX, UPDATES },
	{ "mbarrier.arrive mbarrier.arrive_drop", "Xm?x", OP_MBARRIER_ARRIVE, UPDATES | IS_STRONG },
	{ "mbarrier.test_wait mbarrier.try_wait", "Xmx*", OP_MBARRIER_WAIT, READS | IS_STRONG },
	{ "alloca stacksave createpolicy mbarrier.pending_count", "X*", OP_OTHER, LOOSE },
	{ "activemask", "T", OP_ACTIVE_MASK, 0 },
	{ "nanosleep", "u", OP_OTHER, IS_VARIABLE_TIME },
	{ "fence.proxy.async", "", OP_OTHER, LOOSE | IS_PROXY_FENCE },
	{ "membar fence prefetch prefetchu applypriority stackrestore pmevent brkpt setmaxnreg "
	  "griddepcontrol barrier.cluster.arrive",
	  "*", OP_OTHER, LOOSE },

	{ "bra", "l", OP_BRANCH, 0 },
	{ "brx.idx", "ul", OP_SWITCH, 0 },
	{ "call", "*", OP_CALL, 0 },
	{ "ret", "", OP_RETURN, 0 },
	{ "exit", "", OP_EXIT, 0 },
	{ "trap", "", OP_TRAP, 0 },

	{ "bar.warp.sync", "u", OP_WARP_BARRIER, HAS_MEMBER_MASK },
	{ "barrier.cluster.wait", "", OP_CLUSTER_WAIT, 0 },
	{ "bar.red bar.cta.red", "Txx?p", OP_BARRIER, IS_ALIGNED },
	{ "barrier.red barrier.cta.red", "Txx?p", OP_BARRIER, 0 },
	{ "bar", "x?x", OP_BARRIER, IS_ALIGNED },
	{ "barrier", "x?x", OP_BARRIER, 0 },
	{ "shfl.sync shfl.up.sync shfl.down.sync shfl.bfly.sync shfl.idx.sync", "Ttuuu", OP_SHUFFLE,
	  HAS_MEMBER_MASK },
	{ "vote.sync vote.all.sync vote.any.sync vote.uni.sync vote.ballot.sync", "Tpu", OP_VOTE,
	  HAS_MEMBER_MASK },
	{ "match", "Xtu", OP_WARP_OTHER, HAS_MEMBER_MASK },
	{ "redux", "Ttu", OP_WARP_OTHER, HAS_MEMBER_MASK | LOOSE },
	{ "elect", "Xu", OP_ELECT, HAS_MEMBER_MASK },
	{ "shfl vote", "X*", OP_OTHER, MAY_ORDER }, /* the forms from before sm_70, with no mask */
	{ "ldmatrix", "Xm", OP_MATRIX_ROWS, READS | IS_ALIGNED },
	{ "stmatrix", "mx", OP_MATRIX_ROWS, WRITES | IS_ALIGNED },
	{ "wmma.load", "Xm*", OP_MATRIX_TILE, READS | IS_ALIGNED },
	{ "wmma.store", "m*", OP_MATRIX_TILE, WRITES | IS_ALIGNED },
	{ "wmma.mma mma movmatrix", "X*", OP_WARP_OTHER, LOOSE | IS_ALIGNED },
	{ "tcgen05.alloc", "mx", OP_TENSOR_ALLOC, WRITES | IS_ALIGNED },
	{ "tcgen05.ld.red", "XXm?x", OP_TENSOR_ACCESS, READS | IS_ALIGNED },
	{ "tcgen05.ld", "Xm?x", OP_TENSOR_ACCESS, READS | IS_ALIGNED },
	{ "tcgen05.st", "mx?x", OP_TENSOR_ACCESS, WRITES | IS_ALIGNED },
	{ "tcgen05.dealloc", "uu", OP_TENSOR_ACCESS, LOOSE | IS_ALIGNED },
	{ "wgmma.fence tcgen05.wait tcgen05.relinquish_alloc_permit", "", OP_WARP_OTHER,
	  LOOSE | IS_ALIGNED },
};

static const struct modifier {
	const char *names;
	uint32_t traits;
	uint8_t mode;
} modifiers[] = {
	{ "cc", WRITES_CARRY, 0 },
	{ "wide", IS_WIDE, 0 },
	{ "hi", IS_HIGH, MODE_GT },
	{ "shiftamt", IS_HIGH, 0 },
	{ "to", IS_TO_SPACE, 0 },
	{ "aligned", IS_ALIGNED, 0 },
	{ "sat satfinite relu", IS_INEXACT, 0 },
	{ "volatile relaxed release mmio", IS_STRONG, 0 },
	{ "acquire acq_rel", IS_STRONG | MAY_ORDER, 0 },
	{ "tensor", IS_TENSOR, 0 },
	{ "multicast", IS_REMOTE, 0 },
	{ "arrive", ONLY_ARRIVES, 0 },
	{ "noinc", NO_INCREMENT, 0 },
	{ "expect_tx", EXPECTS_TX, 0 },
	{ "parity", WAITS_FOR_PARITY, 0 },
	{ "arrive_drop", DROPS_OUT, 0 },
	{ "nc", IS_READ_ONLY, 0 },
	{ "exch", EXCHANGES, 0 },
	{ "eq equ", 0, MODE_EQ },
	{ "ne neu", 0, MODE_NE },
	{ "lt lo ltu", 0, MODE_LT },
	{ "le ls leu", 0, MODE_LE },
	{ "gt gtu", 0, MODE_GT },
	{ "ge hs geu", 0, MODE_GE },
	{ "and all", 0, MODE_AND },
	{ "or any", 0, MODE_OR },
	{ "xor", 0, MODE_XOR },
	{ "uni", 0, MODE_UNIFORM },
	{ "ballot", 0, MODE_BALLOT },
	{ "popc", 0, MODE_POPC },
	{ "up", 0, MODE_UP },
	{ "down", 0, MODE_DOWN },
	{ "bfly", 0, MODE_BUTTERFLY },
	{ "idx", 0, MODE_INDEX },
	{ "num nan rn rna rz rm rp rs rni rzi rmi rpi ftz noftz approx "
	  "full NaN xorsign abs oob sync red warp wait weak cta cluster gpu sys ca cg cs "
	  "lu cv wb wt L1 L2",
	  0, 0 },
};

static const struct {
	const char *names;
	struct type type;
} types[] = {
	{ "b8", { TYPE_BITS, 8 } },
	{ "b16", { TYPE_BITS, 16 } },
	{ "b32", { TYPE_BITS, 32 } },
	{ "b64", { TYPE_BITS, 64 } },
	{ "b128", { TYPE_BITS, 128 } },
	{ "u8", { TYPE_UNSIGNED, 8 } },
	{ "u16", { TYPE_UNSIGNED, 16 } },
	{ "u32", { TYPE_UNSIGNED, 32 } },
	{ "u64", { TYPE_UNSIGNED, 64 } },
	{ "s8", { TYPE_SIGNED, 8 } },
	{ "s16", { TYPE_SIGNED, 16 } },
	{ "s32", { TYPE_SIGNED, 32 } },
	{ "s64", { TYPE_SIGNED, 64 } },
	{ "f32", { TYPE_FLOAT, 32 } },
	{ "f64", { TYPE_FLOAT, 64 } },
	{ "pred", { TYPE_PRED, 1 } },
	{ "f16 bf16", { TYPE_OTHER, 16 } },
	{ "f16x2 bf16x2 tf32 u16x2 s16x2", { TYPE_OTHER, 32 } },
	{ "f32x2", { TYPE_OTHER, 64 } },
	{ "e4m3x2 e5m2x2 e2m1x2 e2m3x2 e3m2x2 ue8m0x2 e4m3x4 e5m2x4 e2m1x4 e2m3x4 e3m2x4 texref "
	  "samplerref surfref",
	  { TYPE_OTHER, 0 } },
};

static const char *const space_names[] = {
	[SPACE_GENERIC] = "generic", [SPACE_REG] = "reg",	[SPACE_GLOBAL] = "global",
	[SPACE_CONST] = "const",     [SPACE_SHARED] = "shared", [SPACE_LOCAL] = "local",
	[SPACE_PARAM] = "param",     [SPACE_TEX] = "tex",
};

/* Whether one of the words in @names is @text, or all of it before some dot or colon. */
static bool starts_with_one_of(const char *text, size_t length, const char *names)
{
	while (*names) {
		size_t size = strcspn(names, " ");

		if (size <= length && !memcmp(text, names, size) &&
		    (size == length || text[size] == '.' || text[size] == ':'))
			return true;
		names += size + (names[size] == ' ');
	}
	return false;
}

struct type ptx_type_named(const char *text, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (starts_with_one_of(text, length, types[i].names))
			return types[i].type;
	return (struct type){ TYPE_NONE, 0 };
}

enum space ptx_space_named(const char *text, size_t length)
{
	for (size_t i = SPACE_REG; i < ARRAY_SIZE(space_names); i++)
		if (starts_with_one_of(text, length, space_names[i]))
			return i;
	return SPACE_GENERIC;
}

const char *ptx_space_name(enum space space)
{
	return space_names[space];
}

static bool apply_modifier(struct opcode *opcode, const char *text, size_t length)
{
	struct type type = ptx_type_named(text, length);
	enum space space = ptx_space_named(text, length);

	if (type.kind) {
		if (!opcode->type.kind)
			opcode->type = type;
		opcode->source = type;
		return true;
	}
	if (space) {
		opcode->space = space;
		return true;
	}
	if (starts_with_one_of(text, length, opcode->op == OP_MATRIX_ROWS ? "x2 x4" : "v2 v4 v8")) {
		opcode->vector = text[1] - '0';
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(modifiers); i++) {
		if (!starts_with_one_of(text, length, modifiers[i].names))
			continue;
		opcode->traits |= modifiers[i].traits;
		if (modifiers[i].mode)
			*(opcode->mode ? &opcode->combine : &opcode->mode) = modifiers[i].mode;
		return true;
	}
	return opcode->traits & TAKES_ANY_MODIFIER;
}

static enum queue queue_of(const char *text, size_t length)
{
	if (starts_with_one_of(text, length, "cp.async.bulk cp.reduce"))
		return QUEUE_BULK;
	if (starts_with_one_of(text, length, "wgmma"))
		return QUEUE_WGMMA;
	if (starts_with_one_of(text, length, "tcgen05.st tcgen05.wait::st"))
		return QUEUE_TCGEN_STORE;
	return starts_with_one_of(text, length, "tcgen05") ? QUEUE_TCGEN : QUEUE_COPY;
}

void ptx_decode(const char *text, struct opcode *opcode)
{
	const struct opcode unknown = { text, "*", .op = OP_UNKNOWN, .traits = MAY_ORDER };
	size_t length = strlen(text), i = 0;

	*opcode = unknown;
	while (!starts_with_one_of(text, length, forms[i].names))
		if (++i == ARRAY_SIZE(forms))
			return;
	*opcode = (struct opcode){ text,
				   forms[i].signature,
				   forms[i].traits,
				   forms[i].op,
				   .queue = queue_of(text, length),
				   .vector = 1 };
	if (strstr(text, ".cta_group::2"))
		opcode->traits |= IS_REMOTE;
	for (const char *dot = strchr(text, '.'); dot; dot = strchr(dot + 1, '.')) {
		/* What follows "::" only refines a modifier. */
		if (!apply_modifier(opcode, dot + 1, strcspn(dot + 1, ".:"))) {
			*opcode = unknown;
			return;
		}
	}
	/* Mixed precision, as in add.f32.f16, has rules of its own for each operand. */
	if (opcode->op >= OP_ADD && opcode->op <= OP_MAD && opcode->type.kind == TYPE_FLOAT &&
	    opcode->source.kind == TYPE_OTHER)
		opcode->signature = "T*";
}
