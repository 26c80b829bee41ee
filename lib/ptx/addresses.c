// SPDX-License-Identifier: MIT
/* Accesses that are out of bounds, misaligned or in the wrong state space whenever they run. */
#include <inttypes.h>

#include "flow.h"

#define MIN_UNROLLED_STEPS 2
#define LOOK_AHEAD 32

/* Whether the value is right for an instruction that wants an address in @space. */
static bool suits(const struct function *function, const struct fact *fact, enum space space)
{
	if (!fact->space)
		return true;
	/* Global addresses are the same in the generic space. */
	if (fact->space == SPACE_GLOBAL)
		return space == SPACE_GLOBAL || space == SPACE_GENERIC;
	if (fact->is_generic)
		return space == SPACE_GENERIC;
	/* Taking the address of a device function's parameter moves it to the stack. */
	if (fact->space == SPACE_PARAM && !function->is_kernel && space == SPACE_LOCAL)
		return true;
	return fact->space == space;
}

static bool check_space(struct check *check, struct site site, const struct operand *operand,
			enum space space)
{
	struct fact fact = ptx_fact_of(site.function, operand);

	/* A variable named in a generic access stands for its generic address. */
	if (suits(site.function, &fact, space) ||
	    (operand->kind == OPERAND_SYMBOL && is_access(site.insn->opcode) && !space))
		return true;
	report_error(check, site, STATE_SPACE, "a %s%s address is used as a %s one%s",
		     fact.is_generic ? "generic form of a " : "", ptx_space_name(fact.space),
		     ptx_space_name(space),
		     !space || (fact.is_generic && fact.space == space) ? "; a cvta is missing" :
									  "");
	return false;
}

static bool always_runs(struct site site)
{
	return !guard_of(site.insn) && is_above(site.function->flow, BACKWARD,
						block_at(site.function, site.insn), ENTRY_BLOCK);
}

static bool fits(const struct fact *fact, uint32_t size)
{
	return !fact->base->size ||
	       (fact->high >= 0 && fact->low <= (int64_t)fact->base->size - size);
}

/* The loads or stores of one size to one variable, in the order of the text. */
struct series {
	/* Of those at an index that is not constant. */
	const struct insn *first_fit, *last_fit;
	bool is_in_loop;

	/* Of the others: the latest, and how many before it each took the next element. */
	int64_t offset;
	uint32_t block, steps;
};

static struct series *series_of(struct check *check, struct map *map, const struct insn *insn,
				const struct fact *fact)
{
	uint32_t kind = access_size(insn->opcode) << 8 | insn->opcode->op;

	return MAP_GET(&check->scratch, map, (uint64_t)fact->base->index << 32 | kind,
		       struct series);
}

static struct map find_series(struct check *check, const struct function *function)
{
	struct map map = { 0 };

	for_each_item(insn, function->insns) {
		struct series *series;
		struct fact fact;

		if (!is_access(insn->opcode))
			continue;
		fact = ptx_fact_of(function, address_of(insn));
		if (!fact.base || fact.low == fact.high)
			continue;
		series = series_of(check, &map, insn, &fact);
		series->is_in_loop |= function->flow->blocks[block_at(function, insn)].loop != NONE;
		if (fits(&fact, access_size(insn->opcode))) {
			series->first_fit = series->first_fit ?: insn;
			series->last_fit = insn;
		}
	}
	return map;
}

/*
 * A compiler unrolls a loop of unknown length past the end of the array that it walks. The
 * accesses that are in bounds then come first, and a condition keeps the others from running.
 */
static bool may_be_unrolled(struct site site, const struct series *series)
{
	if (!series->is_in_loop || !series->first_fit || series->first_fit > site.insn ||
	    always_runs(site))
		return false;
	for (const struct insn *next = site.insn + 1;
	     next <= series->last_fit && next <= site.insn + LOOK_AHEAD; next++)
		if (next->opcode == site.insn->opcode &&
		    address_of(next)->before == address_of(site.insn)->before &&
		    block_at(site.function, next) == block_at(site.function, site.insn)) {
			struct fact fact = ptx_fact_of(site.function, address_of(next));

			return !fact.base || !fits(&fact, access_size(next->opcode));
		}
	return true;
}

/* A loop that is fully unrolled takes one element after another, with a test between each two. */
static bool continues_series(struct site site, struct series *series, int64_t offset, uint32_t size)
{
	uint32_t block = block_at(site.function, site.insn);

	if (offset != series->offset) {
		bool is_next = offset == series->offset + size && block != series->block;

		series->steps = is_next ? series->steps + 1 : 0;
		series->offset = offset;
		series->block = block;
	}
	return series->steps >= MIN_UNROLLED_STEPS && !always_runs(site);
}

static void check_bounds(struct check *check, struct site site, const struct fact *fact,
			 uint32_t size, struct map *all_series)
{
	const struct symbol *base = fact->base;
	bool is_before = fact->high < 0, is_indexed = fact->low != fact->high;
	struct series *series = series_of(check, all_series, site.insn, fact);
	bool is_excused = !is_indexed && continues_series(site, series, fact->low, size);

	if (fits(fact, size))
		return;
	is_excused |= is_indexed && may_be_unrolled(site, series);
	ptx_report(check, site, is_excused ? ACCEL_PTX_NOTE : ACCEL_PTX_ERROR,
		   ACCEL_PTX_OUT_OF_BOUNDS,
		   "%u bytes at offset %" PRId64 "%s are outside the %" PRIu64 " bytes of %s '" NAME
		   "'%s",
		   size, is_before ? fact->high : fact->low,
		   is_indexed ? (is_before ? " or less" : " or more") : "", base->size,
		   ptx_space_name(base->space), ptx_variable_name(check, base),
		   is_excused ? ", if this ever runs" : "");
}

/* A declared alignment is only a minimum, so just the bits below it are known. */
static void check_alignment(struct check *check, struct site site, const struct fact *fact,
			    uint32_t size)
{
	uint32_t modulus = MIN(MIN(size, fact->base->align), 1U << fact->known_bits);

	if (fact->bits % modulus)
		report_error(check, site, MISALIGNED,
			     "an access of %u bytes to %s '" NAME "' is %u past a multiple of %u",
			     size, ptx_space_name(fact->base->space),
			     ptx_variable_name(check, fact->base), fact->bits % modulus, modulus);
}

static void check_access(struct check *check, struct site site, struct map *series)
{
	const struct operand *address = address_of(site.insn);
	struct fact fact = ptx_fact_of(site.function, address);
	uint32_t size = access_size(site.insn->opcode);

	if (check_space(check, site, address, site.insn->opcode->space) && fact.base && size) {
		check_bounds(check, site, &fact, size, series);
		check_alignment(check, site, &fact, size);
	}
}

static void check_conversion(struct check *check, struct site site)
{
	const struct opcode *opcode = site.insn->opcode;
	const struct operand *source = operand_at(site.insn, 1);
	struct fact fact = ptx_fact_of(site.function, source);

	if (!(opcode->traits & IS_TO_SPACE))
		check_space(check, site, source, opcode->space);
	else if (check_space(check, site, source, SPACE_GENERIC) && fact.space &&
		 fact.space != opcode->space && fact.space != SPACE_PARAM)
		report_error(check, site, STATE_SPACE, "a %s address is converted to a %s one",
			     ptx_space_name(fact.space), ptx_space_name(opcode->space));
}

void ptx_check_addresses(struct check *check, const struct function *function)
{
	const struct flow *flow = function->flow;
	struct map series = find_series(check, function);

	if (function->local_bytes)
		report_note(check, AT_FUNCTION(function), LOCAL_MEMORY,
			    "%" PRIu64 " bytes of local memory; 'ptxas -v' tells how many remain",
			    function->local_bytes);
	for_each_item(index, flow->order) {
		if (!flow->blocks[*index].is_live)
			continue;
		for_each_insn(insn, function, &flow->blocks[*index]) {
			if (is_access(insn->opcode) && ptx_may_run(function, insn))
				check_access(check, AT(function, insn), &series);
			else if (insn->opcode->op == OP_CVTA && ptx_may_run(function, insn))
				check_conversion(check, AT(function, insn));
		}
	}
}
