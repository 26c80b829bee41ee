/* SPDX-License-Identifier: MIT */
/* The constant-time check: which values and which memory may depend on a secret. */
#ifndef LIB_PTX_SECRET_H
#define LIB_PTX_SECRET_H

#include "flow.h"
#include "options.h"
#include "secret_range.h"

#define WORD 4

/* Some bytes of a region. */
struct field {
	uint64_t region_key;
	int64_t offset;
	uint32_t size;
};

/* An instruction through which a secret reached a value. */
struct trace {
	struct secret *secret;
	struct site site;
	const struct trace *previous;
	const struct trace *last_hop; /* the nearest before it that is more than arithmetic */
	const struct trace *source;
	struct field field; /* for a load at a constant offset; otherwise its size is 0 */
};

struct taint {
	uint64_t regions; /* where it may point, as a set of region bits */
	struct range range; /* its offsets in them or, if there are none, its value */
	const struct trace *secret; /* how one that it may depend on got here */
	uint8_t growths; /* how often the range has been due for widening */
	bool may_be_foreign; /* it may be a pointer of unknown origin, such as a loaded one */
	bool may_be_index; /* it may be no pointer at all, even if it has regions */
	bool is_set;
};

/* A variable, or all the memory behind one pointer parameter. What is stored stays for good. */
struct region {
	uint64_t key;
	const struct symbol *variable;
	enum space space;
	uint32_t number; /* from 1 */
	struct region *sharing_bit;
	uint64_t bit; /* 0 until its address is taken */
	struct secret *declared; /* all of it was named as a secret */
	VECTOR(struct secret *) secret_parts;
	struct taint everywhere; /* stored at no known offset */
	struct taint anywhere; /* all that was stored */
	struct taint *words;
	uint32_t word_count;
	bool *is_assigned; /* by word: it is given a public value at a constant offset */
	bool has_spared_words;
	bool is_records;
	bool may_be_aliased; /* stores through foreign pointers reach it */
	struct region *records; /* behind a pointer: the same memory, modulo the size of a record */
};

/* What holds at one place, on every path to it, for an SSA value or for a word of local memory. */
struct bound {
	uint64_t key; /* the value, or see secret_bounds.c */
	struct taint taint; /* always a public number */
	uint32_t copy_of; /* for memory: an SSA value that it equals, if any */
	uint8_t size; /* for memory: in bytes, up to WORD */
};

struct bounds {
	VECTOR(struct bound) sorted;
	bool is_reached;
};

struct function_state {
	const struct function *function;
	struct taint *taints; /* by value */
	struct bounds *on_entry; /* by block */
	uint32_t *ranks; /* by block: its place in flow->order */
	uint32_t call_depth;
};

#define MAX_SPARED 64

/* Words that were reported as secret-overrun. Stores at a variable index leave them public. */
struct spared_fields {
	struct field at[MAX_SPARED];
	uint32_t count;
};

/* A secret that a kernel leaves in bytes [first, end) of a variable, for later launches to find. */
struct kept_secret {
	const struct symbol *variable; /* NULL for memory that a variable points to */
	int64_t first, end;
	struct trace source, store;
};

struct kept_secrets {
	struct map by_variable;
	VECTOR(struct kept_secret *) all;
	bool has_grown;
};

#define REGION_BITS 64

#define for_each_region(region, tracker, set)                                       \
	for (uint64_t left = (set); left; left &= left - 1)                         \
		for ((region) = (tracker)->by_bit[__builtin_ctzll(left)]; (region); \
		     (region) = (region)->sharing_bit)

/* The analysis of one kernel, with the functions that it calls. */
struct tracker {
	struct check *check;
	const struct function *kernel;
	struct secret *secrets;
	size_t secret_count;
	struct kept_secrets *kept;
	struct map regions;
	VECTOR(struct region *) global_variables;
	struct region *by_bit[REGION_BITS];
	uint32_t bits_given;
	uint64_t secret_bits;
	struct taint stored_anywhere; /* through pointers of unknown origin */
	struct taint stored_to_global; /* to any global memory that was not named as a secret */
	struct taint stored_anywhere_in_shared, stored_to_shared; /* the same for shared memory */
	bool loads_pointer_variable;
	struct map states; /* by function */
	VECTOR(struct function_state *) functions;
	struct function_state *state; /* of the function being visited */
	struct site site; /* the instruction being visited */
	struct bounds here; /* before that instruction */
	struct bounds on_edge;
	VECTOR(int64_t) thresholds; /* the numbers that conditions compare with */
	struct map indexed_stores; /* by instruction: the offsets at which it may store a secret */
	struct map loads; /* see trace_load() */
	struct spared_fields *spared;
	enum {
		PROPAGATING,
		REPORTING_OVERRUNS,
		REPORTING_LEAKS,
	} stage;
	bool is_coarse; /* a second try, for a kernel whose bounds took too much work */
	bool is_recursive;
	bool changed;
};

/* What is read before any write. Unlike a number, it leaves a pointer that it meets as it is. */
#define UNDEFINED_TAINT ((struct taint){ .range = ANY_NUMBER, .is_set = true })

#define FOREIGN_TAINT                            \
	((struct taint){ .range = ANY_NUMBER,    \
			 .may_be_foreign = true, \
			 .may_be_index = true,   \
			 .is_set = true })

static inline struct taint number_in(struct range range)
{
	return (struct taint){ .range = range, .may_be_index = true, .is_set = true };
}

static inline bool is_public_number(struct taint taint)
{
	return !taint.regions && !taint.secret;
}

/* secret.c */
struct taint ptx_operand_taint(struct tracker *tracker, const struct bounds *bounds,
			       const struct operand *operand);

static inline struct taint taint_of(struct tracker *tracker, const struct operand *operand)
{
	return ptx_operand_taint(tracker, &tracker->here, operand);
}

/* secret_arithmetic.c */
uint64_t ptx_find_base(struct tracker *tracker);
struct taint ptx_join_sources(struct tracker *tracker, uint64_t base);
struct taint ptx_compute_taint(struct tracker *tracker, struct taint result, uint64_t base);

/* secret_report.c */
void ptx_find_leaks(struct tracker *tracker);

/* secret_launches.c */
void ptx_restore_secrets(struct tracker *tracker);
void ptx_keep_secrets(struct tracker *tracker);

/* secret_bounds.c */
struct taint ptx_value_taint(const struct tracker *tracker, const struct bounds *bounds,
			     uint32_t value);
struct range ptx_widen_range(const struct tracker *tracker, struct range old, struct range grown,
			     unsigned int growths);
void ptx_copy_bounds(struct tracker *tracker, struct bounds *to, const struct bounds *from);

/* Sets tracker->on_edge to what holds here if the predicate @condition is @truth. */
void ptx_assume(struct tracker *tracker, const struct operand *condition, bool truth);
void ptx_leave_block(struct tracker *tracker, uint32_t block);

/* Passes the bounds of memory into @callee and back. Unreached bounds mean no return so far. */
void ptx_pass_bounds(struct tracker *tracker, struct function_state *callee);

/* These do nothing, or return false, unless @at is one place in local memory. */
bool ptx_recall(const struct tracker *tracker, const struct region *region, struct taint at,
		uint32_t size, struct taint *value);
void ptx_remember(struct tracker *tracker, const struct region *region, struct taint at,
		  uint32_t size, struct taint value, uint32_t copy_of);
void ptx_forget(struct tracker *tracker, const struct region *region, int64_t first, int64_t end);

/* secret_memory.c */
struct taint ptx_join_taints(struct taint a, struct taint b);

/* Every cycle of dependences must have a merge that @widens, so that the analysis ends. */
void ptx_merge_taint(struct tracker *tracker, struct taint *taint, struct taint more, bool widens);
struct region *ptx_region_of(struct tracker *tracker, const struct symbol *variable);
struct region *ptx_tensor_memory(struct tracker *tracker);
uint64_t ptx_region_bit(struct tracker *tracker, struct region *region);
bool ptx_is_spared(const struct tracker *tracker, uint64_t region_key, int64_t word);

/* Whether @load may have found a secret only because a store went past the end of its array. */
bool ptx_may_be_overrun(const struct tracker *tracker, const struct trace *load);

/* @at gives the offsets. A size of 0 means any. With no @region, @at gives the regions too. */
struct taint ptx_load_taint(struct tracker *tracker, struct region *region, struct taint at,
			    uint32_t size);
void ptx_store_taint(struct tracker *tracker, struct region *region, struct taint at, uint32_t size,
		     struct taint value);
void ptx_copy_region(struct tracker *tracker, struct region *to, const struct region *from);

#endif
