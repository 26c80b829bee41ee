/* SPDX-License-Identifier: MIT */
/* Shadow memory: the latest accesses to each address. */
#ifndef LIB_PTX_SHADOW_H
#define LIB_PTX_SHADOW_H

#include "execution.h"

#define GRANULE_SIZE 16

/* No block has more shared memory than this. */
#define SHARED_SIZE (256U << 10)

enum access_flag {
	DOES_READ = 1 << 0,
	DOES_WRITE = 1 << 1,
	IS_ATOMIC = 1 << 2,
	IS_ASYNC = 1 << 3,
	BY_WHOLE_WARP = 1 << 4,
	IS_GLOBAL = 1 << 5,
	IS_APPROXIMATE = 1 << 6, /* the thread's data decides whether, or where, it is made */
	HAS_DATA_INDEX = 1 << 7, /* it decides where */
	IN_TENSOR_MEMORY = 1 << 8,

	/* Set by shadow.c and races.c. */
	IS_VOLATILE = 1 << 9,
	FOLLOWS_BLOCK_SIZE = 1 << 10, /* its address does */
	READS_BACK = 1 << 11, /* a value that its own warp stored */
	IS_CONDITIONAL = 1 << 12, /* on the thread's data */
	UNCERTAINTY_UNIT = 1 << 13, /* times the thread's enum uncertainty */
};

struct request {
	struct term address;
	uint32_t size;
	uint32_t flags;
	uint32_t async_op;
	struct shared_variable *variable; /* if known */
	struct term value; /* what is written, by an instruction other than a store */
};

/* Whether the input has no say in this access being made. */
static inline bool is_unconditional(const struct thread *thread, struct term address)
{
	return !thread->by_input.frame && !thread->by_data.frame && !thread->is_imprecise &&
	       !(address.flags & (FROM_INPUT | IS_ASSUMED));
}

/* Checks an access by the thread's current instruction against earlier ones, and records it. */
void ptx_record_access(struct run *run, const struct thread *thread, const struct request *request);

/* What a load of @size bytes gives: a constant that was stored there, or a symbol. */
struct term ptx_shared_contents(struct run *run, const struct thread *thread, struct term address,
				uint32_t size);

/* An ordinary store to, or load from, the granule at a shared address; or NULL. */
const struct step *ptx_last_plain_access(struct run *run, uint64_t address, bool is_write);

/* memory.c; checks bounds and alignment as well. Returns false if the address is not known. */
bool ptx_access_shared(struct run *run, const struct thread *thread, struct request *request);

#endif
