// SPDX-License-Identifier: MIT
/*
 * Comparisons that involve symbols. Each combination of symbols has an interval that only ever
 * narrows, so if one thread finds "tid == n" true, no other can.
 */
#include "execution.h"

#define UNKNOWN_MASK ((1ULL << UNKNOWN_BITS) - 1)
#define WIDEST (1LL << 50)
#define LARGEST_CONSTANT (1LL << 40)
/* A count that is halved is kept below this, so that a stride that doubles cannot wrap. */
#define LARGEST_HALVED (1 << 16)

/* Enough for each stage of a deep pipeline to be used again. */
#define PIPELINE_ITERATIONS 8

/* How many relations are followed to find a range. */
#define MAX_RELATIONS 4

struct interval {
	int64_t low, high;
};

/* The assumed range of a linear combination of symbols, shared with its negation. */
struct constraint {
	struct interval range;
	/* It may be known to equal parent * factor / divisor, rounded down. One of the two is 1. */
	struct term parent;
	int64_t factor, divisor;
	bool is_parent;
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
	struct constraint *constraint =
		MAP_GET(run->arena, &run->constraints, MIN(key, negative), struct constraint);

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

/* Returns whether the range changed. Bounds that would make it empty are ignored. */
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

static __int128 floor_quotient(__int128 dividend, int64_t divisor)
{
	return dividend / divisor - (dividend % divisor < 0);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_RELATIONS deep */
static struct interval refresh_range(struct run *run, struct view view, unsigned int depth)
{
	struct constraint *constraint = view.constraint;

	if (constraint->parent.unknown && depth < MAX_RELATIONS) {
		struct interval parent =
			refresh_range(run, view_of(run, constraint->parent), depth + 1);

		restrict_to((struct view){ .constraint = constraint },
			    floor_quotient((__int128)parent.low * constraint->factor,
					   constraint->divisor),
			    floor_quotient((__int128)parent.high * constraint->factor,
					   constraint->divisor));
	}
	return own_range(view);
}

static struct interval range_of(struct run *run, struct view view)
{
	return refresh_range(run, view, 0);
}

static void narrow(struct run *run, struct view view, __int128 low, __int128 high)
{
	while (restrict_to(view, low, high) && view.constraint->parent.unknown) {
		const struct constraint *constraint = view.constraint;

		low = -floor_quotient(-(__int128)constraint->range.low * constraint->divisor,
				      constraint->factor);
		high = floor_quotient((__int128)(constraint->range.high + 1) * constraint->divisor -
					      1,
				      constraint->factor);
		view = view_of(run, constraint->parent);
	}
}

/* Records that the symbols of @child are @parent * @factor / @divisor, unless that could make a
 * cycle. */
static void relate(struct run *run, struct term child, struct term parent, int64_t factor,
		   int64_t divisor)
{
	struct view view = view_of(run, child);
	struct constraint *constraint = view.constraint;

	if (constraint->parent.unknown || constraint->is_parent)
		return;
	view_of(run, parent).constraint->is_parent = true;
	if (constraint->is_parent)
		return;
	constraint->parent = parent;
	constraint->parent.unknown = view.is_negated ? -(uint64_t)parent.unknown : parent.unknown;
	constraint->factor = factor;
	constraint->divisor = divisor;
}

static bool is_modest(uint64_t number)
{
	return (int64_t)number > -LARGEST_CONSTANT && (int64_t)number < LARGEST_CONSTANT;
}

void ptx_constrain(struct run *run, struct term term, int64_t low, int64_t high)
{
	if (is_modest(term.known))
		narrow(run, view_of(run, term), low, high);
}

/* A quotient is a new symbol, whose range is kept consistent with the dividend's. */
struct term ptx_divide(struct run *run, struct term term, uint64_t divisor)
{
	/* With its top bit clear, the hash is less than its negation, so its view is not negated.
	 */
	struct term result = symbol_term(hash_term(divisor, term) & UNKNOWN_MASK >> 1, term.flags);

	if (is_modest(term.known)) {
		relate(run, result, term, 1, divisor);
		narrow(run, view_of(run, term), 0, divisor <= 4 ? LARGEST_HALVED : WIDEST);
	}
	return result;
}

/* Keeps the range of a multiple of @term consistent with its own. */
void ptx_note_product(struct run *run, struct term term, uint64_t factor)
{
	struct term product = term;

	term.known = 0;
	product.unknown *= factor;
	if (product.unknown)
		relate(run, product, term, factor, 1);
}

/* 1 if @term is negative, which it is assumed to be only if the constraints require that. */
struct term ptx_sign_of(struct run *run, struct term term)
{
	struct view view;

	if (!is_modest(term.known))
		return UNTRACKED;
	view = view_of(run, term);
	narrow(run, view, 0, WIDEST);
	run->has_assumptions = true;
	return known_term(range_of(run, view).low < 0, term.flags);
}

/* Gives @term the value nearest to @preferred that the constraints allow. */
struct term ptx_concretize(struct run *run, struct term term, int64_t preferred)
{
	struct interval range;
	struct view view;
	int64_t value, factor;

	if (!term.unknown || !is_modest(term.known))
		return term;
	view = view_of(run, term);
	range = range_of(run, view);
	factor = MAX(view.constraint->factor, 1);
	value = MIN(MAX(preferred, range.low), range.high);
	/* A product is a multiple of its factor. */
	value = view.offset + floor_quotient(value - view.offset, factor) * factor;
	value += value < range.low ? factor : 0;
	narrow(run, view, value, value);
	run->has_assumptions = true;
	return known_term(value, term.flags);
}

/* What to assume if the constraints so far allow both outcomes of a comparison. */
enum preference {
	PREFER_FALSE,
	PREFER_TRUE,
	PREFER_LARGE, /* whichever holds for a large input: whole tiles, and more work to prefetch
		       */
	PREFER_SMALL,
};

static uint32_t wanted_iterations(const struct run *run, const struct slice *slice, uint32_t header)
{
	if (slice->blocks[header].is_pipeline)
		return run->number ? 1 + (run->number - 1) % PIPELINE_ITERATIONS :
				     PIPELINE_ITERATIONS;
	/* It takes two iterations to see a race between the end of one and the start of the next.
	 */
	return run->number ? 1 + ptx_hash(run->number, header) % 3 : 2;
}

static bool has_iterated_enough(const struct run *run, const struct frame *frame, uint32_t header)
{
	uint32_t inner = frame->slice->blocks[header].inner_pipeline;

	/* Nested pipelines share their iterations. */
	if (inner && counts_of(frame, header)->iterations &&
	    counts_of(frame, inner)->visits >= PIPELINE_ITERATIONS)
		return true;
	return counts_of(frame, header)->iterations + 1 >=
	       wanted_iterations(run, frame->slice, header);
}

/* Once a loop around the comparison has tried to end, assuming more input would keep it going. */
static bool should_leave_a_loop(const struct run *run, const struct frame *frame)
{
	const struct block *blocks = frame->slice->function->flow->blocks;

	for (uint32_t loop = blocks[frame->step->block].loop; loop != NONE;
	     loop = blocks[loop].outer_loop)
		if ((frame->slice->blocks[loop].has_tried_to_end ||
		     counts_of(frame, loop)->iterations > PIPELINE_ITERATIONS) &&
		    has_iterated_enough(run, frame, loop))
			return true;
	return false;
}

/* Whether a comparison is to split each warp, and warps from each other. */
static bool splits_threads(const struct run *run, unsigned int flags, uint64_t random)
{
	struct explorer *explorer = run->explorer;

	if (explorer->root->summary.flags & COOPERATES)
		explorer->wanted_runs |= 1 << RAGGED_RUN;
	if (explorer->probed_from)
		return flags & IS_ASSUMED;
	return run->number == RAGGED_RUN || (run->number > RAGGED_RUN && random & 2);
}

static enum preference preferred_outcome(const struct run *run, const struct thread *thread,
					 unsigned int flags)
{
	const struct frame *frame = thread->frame;
	const struct slice *slice = frame->slice;
	const struct step *step = frame->step;
	const struct flow *flow = slice->function->flow;
	const struct block *block = &flow->blocks[step->branch_block];
	enum mode mode = step->insn->opcode->mode;
	/* The shortest way to an event may assume an input too small to enter the loop around it.
	 */
	bool stays_large = run->number % 4 == 3 && mode != MODE_EQ && mode != MODE_NE;
	uint64_t random = ptx_hash(run->number, step->insn - slice->function->insns.at);
	bool diverges = flags & PER_THREAD && splits_threads(run, flags, random) &&
			(thread->index ^ thread->index / WARP_SIZE) & 1;

	if (step->branch_block) {
		uint32_t taken = block->edges[FORWARD].at[0], other = block->edges[FORWARD].at[1];
		int64_t order =
			(int64_t)slice->blocks[taken].priority - slice->blocks[other].priority;

		if (block->loop != NONE && ptx_in_loop(flow, taken, block->loop) !=
						   ptx_in_loop(flow, other, block->loop)) {
			bool stays = !has_iterated_enough(run, frame, block->loop) && !diverges &&
				     !should_leave_a_loop(run, frame);

			slice->blocks[block->loop].has_tried_to_end |= !stays;
			return step->takes_branch ==
			       (stays == ptx_in_loop(flow, taken, block->loop));
		}
		/* Leaving early is legal, so there is no point in having some threads do it. */
		diverges &= !order ||
			    (!ptx_only_leaves(slice, taken) && !ptx_only_leaves(slice, other));
		if (order && !(stays_large && MIN(slice->blocks[taken].priority,
						  slice->blocks[other].priority) > 1))
			return (step->takes_branch == (order > 0)) ^ diverges;
	}
	if (!(flags & IS_ASSUMED) && should_leave_a_loop(run, frame))
		return PREFER_SMALL;
	if (flags & IS_ASSUMED || (run->number && run->number != RAGGED_RUN && !stays_large))
		return (random & 1) ^ diverges;
	return diverges ? PREFER_SMALL : PREFER_LARGE;
}

static bool holds(enum mode comparison, bool is_unsigned, int64_t value, int64_t limit, int sign)
{
	int order = (value > limit) - (value < limit);

	return ptx_holds(comparison,
			 sign * (is_unsigned && (value < 0) != (limit < 0) ? -order : order));
}

/* Decides "value OP limit", or with a @sign of -1 "limit OP value". */
static bool decide(struct run *run, struct view view, enum mode comparison, bool is_unsigned,
		   int64_t limit, int sign, enum preference preference)
{
	/* The outcome changes only at these points. Larger values are tried first. */
	const int64_t cuts[] = { MAX(limit + 1, 0), limit < 0 ? limit + 1 : limit, MIN(limit, 0),
				 INT64_MIN };
	struct interval range = range_of(run, view);
	int64_t high = range.high, top = high, bottom = 0;
	bool is_found = false, wanted = preference == PREFER_TRUE;

	if (preference >= PREFER_LARGE) {
		bool is_high_larger = range.high - view.offset >= view.offset - range.low;

		wanted = holds(comparison, is_unsigned,
			       is_high_larger == (preference == PREFER_LARGE) ? range.high :
										range.low,
			       limit, sign);
	}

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
	unsigned int bits = current_insn(thread)->opcode->type.bits;
	int sign = left.unknown ? 1 : -1;

	flags = (flags & ~SYMBOL_FLAGS) | (flags & IS_PRIVATE ? IS_ASSUMED : 0);
	if (left.unknown && right.unknown) {
		value.known -= right.known;
		value.unknown -= right.unknown;
		limit = 0;
		is_unsigned = false;
	}
	limit = ptx_extend(limit, bits, true);
	if (!value.unknown)
		return known_term(holds(comparison, false, value.known, 0, 1), flags);
	if (!is_modest(value.known) || !is_modest(limit))
		return UNTRACKED;
	run->has_assumptions = true;
	return known_term(decide(run, view_of(run, value), comparison, is_unsigned, limit, sign,
				 preferred_outcome(run, thread, flags)),
			  flags);
}
