/* SPDX-License-Identifier: MIT */
/* Shadow memory: the latest accesses to each address, and the races among them. */
#ifndef LIB_PTX_RACES_H
#define LIB_PTX_RACES_H

#include "execution.h"

#define GRANULE_SIZE 16

enum access_flag {
	DOES_READ = 1 << 0,
	DOES_WRITE = 1 << 1,
	IS_ATOMIC = 1 << 2,
	IS_ASYNC = 1 << 3,
	BY_WHOLE_WARP = 1 << 4,
	IS_GLOBAL = 1 << 5,
	IS_APPROXIMATE = 1 << 6, /* the thread's data decides whether, or where, it is made */
	HAS_DATA_INDEX = 1 << 7, /* it decides where */

	/* Set by races.c. */
	IS_VOLATILE = 1 << 8,
	FOLLOWS_BLOCK_SIZE = 1 << 9, /* its address does */
	READS_BACK = 1 << 10, /* a value that its own warp stored */
	UNCERTAINTY_UNIT = 1 << 11, /* times the thread's enum uncertainty */
};

struct request {
	struct term address;
	uint32_t size;
	uint32_t flags;
	uint32_t async_op;
	struct shared_variable *variable; /* if known */
};

/* Checks an access by the thread's current instruction against earlier ones, and records it. */
void ptx_record_access(struct run *run, const struct thread *thread, const struct request *request);

/* What a load of @size bytes gives: a constant that was stored there, or a symbol. */
struct term ptx_shared_contents(struct run *run, const struct thread *thread, struct term address,
				uint32_t size);

/* An ordinary store to, or load from, the granule at a shared address; or NULL. */
const struct step *ptx_last_plain_access(struct run *run, uint64_t address, bool is_write);

/* memory.c; checks bounds and alignment as well. Returns false if the address is not known. */
bool ptx_access_shared(struct run *run, const struct thread *thread, struct request request);

#endif
