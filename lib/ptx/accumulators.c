// SPDX-License-Identifier: MIT
/* Results of wgmma that are read before a wgmma.wait_group has seen it complete. */
#include "flow.h"

/* Commits since the wgmma are counted up to this. */
#define MAX_COMMITS 7

struct search {
	struct check *check;
	const struct function *function;
	const struct insn *mma;
	uint32_t stamp;
	uint32_t *pending_registers; /* for each register: the stamp, if @mma writes it */
	uint32_t *seen; /* for each state: the stamp, once it has been visited */
	index_vector worklist; /* of states: a block, and the commits on the way to it */
	uint32_t commits;
};

static bool is_wgmma(const struct insn *insn, enum op op)
{
	return insn->opcode->op == op && insn->opcode->queue == QUEUE_WGMMA;
}

static bool is_pending(const struct search *search, const struct operand *operand)
{
	return reads_register(operand) &&
	       search->pending_registers[operand->symbol->index] == search->stamp;
}

/* Returns whether the result is still pending after @insn. Compilers emit moves of it freely. */
static bool visit(struct search *search, const struct insn *insn)
{
	ptx_spend(search->check, 1);
	if (is_wgmma(insn, OP_COMMIT_GROUP))
		search->commits = MIN(search->commits + 1, MAX_COMMITS);
	if (is_wgmma(insn, OP_WAIT_GROUP))
		return insn->operands->number >= search->commits && search->commits < MAX_COMMITS;
	/* The search from the next wgmma on the same accumulator covers what follows. */
	if (is_wgmma(insn, OP_ASYNC_MMA))
		return insn->operands->symbol != search->mma->operands->symbol;
	if (insn->opcode->op == OP_MOV && insn->operand_count == 2 &&
	    writes_register(insn->operands)) {
		if (is_pending(search, &insn->operands[1]))
			search->pending_registers[insn->operands->symbol->index] = search->stamp;
		return true;
	}
	for_each_operand(operand, insn) {
		if (!is_pending(search, operand))
			continue;
		report_warning(search->check, AT(search->function, insn), ASYNC_RACE,
			       "this reads '" NAME
			       "', which the wgmma on line %u may still be writing",
			       operand->symbol->name->text, search->mma->place.line);
		return false;
	}
	return true;
}

static void visit_from(struct search *search, const struct insn *insn, uint32_t index)
{
	const struct function *function = search->function;
	const struct block *block = &function->flow->blocks[index];

	for (; insn < function->insns.at + block->end; insn++)
		if (!visit(search, insn))
			return;
	for_each_item(next, block->edges[FORWARD])
		PUSH(&search->check->scratch, search->worklist,
		     *next * (MAX_COMMITS + 1) + search->commits);
}

void ptx_check_accumulators(struct check *check, const struct function *function)
{
	const struct flow *flow = function->flow;
	struct search search = { .check = check, .function = function };

	for_each_item(insn, function->insns) {
		if (!is_wgmma(insn, OP_ASYNC_MMA) ||
		    !flow->blocks[block_at(function, insn)].is_live)
			continue;
		if (!search.stamp++) {
			search.pending_registers =
				NEW(&check->scratch, uint32_t, function->registers.count);
			search.seen = NEW(&check->scratch, uint32_t,
					  (size_t)flow->block_count * (MAX_COMMITS + 1));
		}
		search.mma = insn;
		search.commits = 0;
		for_each_operand(operand, insn)
			if (writes_register(operand))
				search.pending_registers[operand->symbol->index] = search.stamp;
		visit_from(&search, insn + 1, block_at(function, insn));
		while (search.worklist.count) {
			uint32_t state = search.worklist.at[--search.worklist.count],
				 index = state / (MAX_COMMITS + 1);

			if (search.seen[state] == search.stamp)
				continue;
			search.seen[state] = search.stamp;
			search.commits = state % (MAX_COMMITS + 1);
			visit_from(&search, function->insns.at + flow->blocks[index].first, index);
		}
	}
}
