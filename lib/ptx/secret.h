/* SPDX-License-Identifier: MIT */
/* The constant-time check: which values and which memory may depend on a secret. */
#ifndef LIB_PTX_SECRET_H
#define LIB_PTX_SECRET_H

#include "flow.h"

/* One of the caller's secrets, parsed. */
struct secret {
	const char *text;
	const char *kernel, *param; /* not terminated */
	size_t kernel_length, param_length;
	uint64_t offset, length;
	bool is_pointee;
	bool is_used; /* some kernel reads it, or accesses the memory */
};

#define MAX_OFFSET INT32_MAX

struct taint {
	uint64_t regions; /* where it may point, as a set of region bits */
	int32_t low, high; /* at which offsets in them, up to MAX_OFFSET */
	struct secret *secret; /* one that it may depend on */
};

/* A variable, or all the memory behind one pointer parameter. What is stored stays for good. */
struct region {
	const struct symbol *variable;
	struct region *sharing_bit;
	uint64_t bit; /* 0 until its address is taken */
	struct secret *declared; /* it was named as a secret */
	struct taint everywhere; /* stored at no known offset */
	struct taint anywhere; /* all that was stored */
	struct taint *words;
	uint32_t word_count;
};

#define REGION_BITS 64

/* The analysis of one kernel, with the functions that it calls. */
struct tracker {
	struct check *check;
	const struct function *kernel;
	struct secret *secrets;
	size_t secret_count;
	struct map regions;
	struct region *by_bit[REGION_BITS];
	uint32_t bits_given;
	uint64_t secret_bits;
	struct taint stored_anywhere; /* through pointers of unknown origin */
	struct taint stored_to_global; /* to any global memory that was not named as a secret */
	struct map taints; /* each function's, by value */
	VECTOR(const struct function *) functions;
	bool changed;
};

/* secret_names.c */
struct secret *ptx_parse_secrets(struct check *check);
const struct symbol *ptx_secret_param(const struct secret *secret, const struct function *kernel);

/* secret_memory.c */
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
