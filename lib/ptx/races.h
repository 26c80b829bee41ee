/* SPDX-License-Identifier: MIT */
/* The cells of the shadow memory, and how an access is checked against one. */
#ifndef LIB_PTX_RACES_H
#define LIB_PTX_RACES_H

#include "shadow.h"

struct access {
	struct step *step; /* NULL if there was none */
	uint32_t time; /* or the index of its asynchronous operation */
	uint16_t thread;
	uint16_t flags;
};

/* The latest write to some bytes, and two of the reads since: enough to show most races. */
struct cell {
	struct access write, reads[2];
	uint64_t value; /* a hash of what was stored, or 0 if that is not tracked */
	uint32_t writing_warps; /* those that stored this value with nothing to order them */
	uint16_t version; /* counts the writes that were ordered after the one before */
	bool is_initialised; /* by more than an atomic update */
	bool is_garbage; /* what was stored came from memory that was not */
};

struct attempt {
	struct run *run;
	const struct thread *thread;
	const struct request *request;
	struct access access;
	uint64_t address; /* of the current cell */
	uint32_t cell_size;
	bool saw_written, saw_unwritten;
};

/* The operand that a store puts at byte @at of its access, or NULL. */
static inline const struct operand *stored_operand(const struct insn *insn, uint32_t at)
{
	const struct operand *first = operand_at(insn, 1);
	uint32_t member = at / MAX(insn->opcode->type.bits / 8, 1);

	return insn->opcode->op == OP_STORE &&
			       member < insn->operands + insn->operand_count - first ?
		       first + member :
		       NULL;
}

/* races.c; these check the attempt against @cell, and record it there */
void ptx_read_cell(const struct attempt *attempt, struct cell *cell);
void ptx_write_cell(const struct attempt *attempt, struct cell *cell);

/* race_reports.c */
bool ptx_is_credible(const struct explorer *explorer, const struct access *a,
		     const struct access *b);
void ptx_handle_conflict(const struct attempt *attempt, const struct cell *cell,
			 const struct access *earlier);

#endif
