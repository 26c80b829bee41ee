// SPDX-License-Identifier: MIT
/*
 * Comparisons that involve symbols. Each combination of symbols has an interval that only ever
 * narrows, so if one thread finds "tid == n" true, no other can.
 */
#include "execution.h"

#define UNKNOWN_MASK ((1ULL << UNKNOWN_BITS) - 1)
#define WIDEST (1LL << 50)
#define LARGEST_CONSTANT (1LL << 40)
/* Or a stride that doubles while this is halved would wrap around. */
#define LARGEST_HALVED (1 << 16)

struct interval {
	int64_t low, high;
};

/* The assumed range of a linear combination of symbols, shared with its negation. */
struct constraint {
	struct interval range;
	struct term origin; /* if it is this, shifted right */
	unsigned int shift;
	bool is_set;
};

struct view {
	struct constraint *constraint;
	bool is_negated;
	int64_t offset;
};

static struct interval negate_if(bool negate, struct interval interval)
{
	return negate ? (struct interval){ -interval.high, -interval.low } : interval;
}

static struct view view_of(struct run *run, struct term term)
{
	uint64_t key = term.unknown, negative = -key & UNKNOWN_MASK;
	struct constraint *constraint = MAP_GET(&run->check->run_arena, &run->constraints,
						MIN(key, negative), struct constraint);

	ptx_spend(run->check, MAP_WORK);
	if (!constraint->is_set)
		*constraint = (struct constraint){ { -WIDEST, WIDEST }, .is_set = true };
	return (struct view){ constraint, negative < key, term.known };
}

static struct interval own_range(struct view view)
{
	struct interval range = negate_if(view.is_negated, view.constraint->range);

	return (struct interval){ range.low + view.offset, range.high + view.offset };
}

/* Returns whether that changed the range. Bounds that leave nothing of it are ignored. */
static bool restrict_to(struct view view, __int128 low, __int128 high)
{
	struct interval old = own_range(view);

	low = MAX(low, old.low);
	high = MIN(high, old.high);
	if (low > high || (low == old.low && high == old.high))
		return false;
	view.constraint->range = negate_if(
		view.is_negated, (struct interval){ low - view.offset, high - view.offset });
	return true;
}

static struct interval range_of(struct run *run, struct view view)
{
	struct constraint *constraint = view.constraint;

	if (constraint->origin.unknown) {
		struct interval origin = own_range(view_of(run, constraint->origin));

		restrict_to((struct view){ .constraint = constraint },
			    origin.low >> constraint->shift, origin.high >> constraint->shift);
	}
	return own_range(view);
}

static void narrow(struct run *run, struct view view, __int128 low, __int128 high)
{
	while (restrict_to(view, low, high) && view.constraint->origin.unknown) {
		const struct constraint *constraint = view.constraint;
		__int128 unit = 1LL << constraint->shift;

		low = constraint->range.low * unit;
		high = (constraint->range.high + 1) * unit - 1;
		view = view_of(run, constraint->origin);
	}
}

static bool is_small(uint64_t number)
{
	return (int64_t)number > -LARGEST_CONSTANT && (int64_t)number < LARGEST_CONSTANT;
}

/* Loops that halve a count and loops that double up to it must agree on their iterations. */
struct term ptx_shift_right(struct run *run, struct term term, unsigned int shift)
{
	/* Without its top bit, the hash is its own key. */
	struct term result = symbol_term(hash_term(shift, term) & UNKNOWN_MASK >> 1, term.flags);
	struct constraint *constraint = view_of(run, result).constraint;

	if (is_small(term.known)) {
		constraint->origin = term;
		constraint->shift = shift;
		if (shift <= 2)
			narrow(run, view_of(run, term), -LARGEST_HALVED, LARGEST_HALVED);
	}
	return result;
}

struct term ptx_concretize(struct run *run, struct term term)
{
	struct interval range;
	struct view view;
	int64_t value;

	if (!term.unknown || !is_small(term.known))
		return term;
	view = view_of(run, term);
	range = range_of(run, view);
	/* Whole warps, and enough for each thread to have several iterations of a strided loop. */
	value = view.offset + (4LL + run->number % 4) * run->explorer->thread_count;
	value = MIN(MAX(value, range.low), range.high);
	narrow(run, view, value, value);
	run->has_assumptions = true;
	return known_term(value, term.flags);
}

/* The outcome to assume if the constraints so far allow both. */
static bool preferred_outcome(const struct run *run, const struct thread *thread, bool may_differ)
{
	const struct frame *frame = thread->frame;
	const struct slice *slice = frame->slice;
	const struct flow *flow = slice->function->flow;
	struct branch_use use = slice->branch_uses[frame->at];
	uint64_t random = ptx_hash(ptx_hash(run->number, slice->function->index), frame->at);
	const struct block *block = &flow->blocks[use.block];
	/* Half of the comparisons split each warp, and warps from each other, from run 2 on. */
	bool diverges = may_differ && run->number >= 2 && random & 2 &&
			(thread->index ^ thread->index / WARP_SIZE) & 1;
	uint32_t taken, other;

	if (!use.block)
		return (random & 1) ^ diverges;
	taken = block->edges[FORWARD].at[0];
	other = block->edges[FORWARD].at[1];
	if (block->loop != NONE &&
	    ptx_in_loop(flow, taken, block->loop) != ptx_in_loop(flow, other, block->loop)) {
		bool stays = frame->iterations[block->loop] + diverges < 1 + (random >> 2 & 1);

		return use.takes_it == (stays == ptx_in_loop(flow, taken, block->loop));
	}
	if (slice->priorities[taken] == slice->priorities[other])
		return (random & 1) ^ diverges;
	/* A thread that simply leaves shows nothing. */
	diverges &= !ptx_only_leaves(slice, taken) && !ptx_only_leaves(slice, other);
	return (use.takes_it == (slice->priorities[taken] > slice->priorities[other])) ^ diverges;
}

static bool holds(enum mode comparison, bool is_unsigned, int64_t value, int64_t limit, int sign)
{
	int order = (value > limit) - (value < limit);

	return ptx_holds(comparison,
			 sign * (is_unsigned && (value < 0) != (limit < 0) ? -order : order));
}

/* Decides "value OP limit", or with a @sign of -1 "limit OP value". */
static bool decide(struct run *run, struct view view, enum mode comparison, bool is_unsigned,
		   int64_t limit, int sign, bool wanted)
{
	/* The outcome changes only at these points. Larger values are tried first. */
	const int64_t cuts[] = { MAX(limit + 1, 0), limit < 0 ? limit + 1 : limit, MIN(limit, 0),
				 INT64_MIN };
	struct interval range = range_of(run, view);
	int64_t high = range.high, top = high, bottom = 0;
	bool is_found = false;

	for (size_t i = 0; i < ARRAY_SIZE(cuts); i++) {
		int64_t low = MAX(cuts[i], range.low);

		if (low > high)
			continue;
		if (holds(comparison, is_unsigned, low, limit, sign) == wanted) {
			top = is_found ? top : high;
			bottom = low;
			is_found = true;
		} else if (is_found) {
			break;
		}
		high = low - 1;
	}
	if (is_found)
		narrow(run, view, bottom, top);
	return is_found == wanted;
}

struct term ptx_compare(struct run *run, const struct thread *thread, enum mode comparison,
			bool is_unsigned, struct term left, struct term right)
{
	unsigned int flags = left.flags | right.flags;
	struct term value = left.unknown ? left : right;
	int64_t limit = left.unknown ? right.known : left.known;
	unsigned int bits = current_insn(thread->frame)->opcode->type.bits;
	int sign = left.unknown ? 1 : -1;

	flags = (flags & (PER_THREAD | IS_ASSUMED)) | (flags & IS_PRIVATE ? IS_ASSUMED : 0);
	if (left.unknown && right.unknown) {
		value.known -= right.known;
		value.unknown -= right.unknown;
		limit = 0;
		is_unsigned = false;
	}
	limit = ptx_extend(limit, bits, true);
	if (!value.unknown)
		return known_term(holds(comparison, false, value.known, 0, 1), flags);
	if (!is_small(value.known) || !is_small(limit))
		return UNTRACKED;
	run->has_assumptions = true;
	return known_term(decide(run, view_of(run, value), comparison, is_unsigned, limit, sign,
				 preferred_outcome(run, thread, flags & PER_THREAD)),
			  flags);
}
