/* SPDX-License-Identifier: MIT */
/* The constant-time check: which values and which memory may depend on a secret. */
#ifndef LIB_PTX_SECRET_H
#define LIB_PTX_SECRET_H

#include "flow.h"
#include "options.h"

/* An instruction through which a secret reached a value. */
struct trace {
	struct secret *secret;
	struct site site;
	const struct trace *previous;
	const struct trace *last_hop; /* the nearest before it that is more than arithmetic */
	const struct trace *source;
};

/* The word of a variable from which a value was loaded. */
struct field {
	struct region *region;
	int32_t offset;
};

struct taint {
	uint64_t regions; /* where it may point, as a set of region bits */
	int32_t low, high; /* at which offsets in them, up to MAX_OFFSET */
	struct field origin; /* one that it was computed from, if any */
	const struct trace *secret; /* how one that it may depend on got here */
};

/*
 * A word with both uses is a counter, like the length beside a buffer. A store at a variable index
 * that might overwrite one with a secret is reported once, instead of at each use of the counter.
 */
enum word_use {
	INDEXES_STORE = 1 << 0, /* into its own region */
	IS_ASSIGNED = 1 << 1, /* at a constant offset */
	IS_COUNTER = INDEXES_STORE | IS_ASSIGNED,
};

/* A variable, or all the memory behind one pointer parameter. What is stored stays for good. */
struct region {
	const struct symbol *variable;
	struct region *sharing_bit;
	uint64_t bit; /* 0 until its address is taken */
	struct secret *declared; /* all of it was named as a secret */
	VECTOR(struct secret *) secret_parts;
	struct taint everywhere; /* stored at no known offset */
	struct taint anywhere; /* all that was stored */
	struct taint *words;
	uint32_t word_count;
	uint8_t *uses; /* for each word, a set of enum word_use */
	bool has_counters;
};

#define REGION_BITS 64

/* The analysis of one kernel, with the functions that it calls. */
struct tracker {
	struct check *check;
	const struct function *kernel;
	struct secret *secrets;
	size_t secret_count;
	struct map regions;
	VECTOR(struct region *) all_regions;
	struct region *by_bit[REGION_BITS];
	uint32_t bits_given;
	uint64_t secret_bits;
	struct taint stored_anywhere; /* through pointers of unknown origin */
	struct taint stored_to_global; /* to any global memory that was not named as a secret */
	struct map taints; /* each function's, by value */
	VECTOR(const struct function *) functions;
	struct site site; /* the instruction being visited */
	bool changed;
	bool spares_counters; /* once a first pass has found them */
	bool reports;
};

/* secret_memory.c */
/* Forgets what memory holds, if any counter was found. Returns whether one was. */
bool ptx_restart_with_counters(struct tracker *tracker);
struct taint ptx_join_taints(struct taint a, struct taint b);
void ptx_merge_taint(struct tracker *tracker, struct taint *taint, struct taint more);
struct region *ptx_region_of(struct tracker *tracker, const struct symbol *variable);
uint64_t ptx_region_bit(struct tracker *tracker, struct region *region);

/* @at gives the offsets. A size of 0 means any. With no @region, @at gives the regions too. */
struct taint ptx_load_taint(struct tracker *tracker, struct region *region, struct taint at,
			    uint32_t size);
void ptx_store_taint(struct tracker *tracker, struct region *region, struct taint at, uint32_t size,
		     struct taint value);
void ptx_copy_region(struct tracker *tracker, struct region *to, const struct region *from);

#endif
