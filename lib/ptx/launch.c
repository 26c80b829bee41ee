// SPDX-License-Identifier: MIT
/* What a run assumes about the launch: the shape of the block, and the parameters. */
#include <stdio.h>

#include "execution.h"
#include "options.h"

#define MIN_INFERRED_THREADS (2 * WARP_SIZE)
#define MAX_INFERRED_COLUMNS 64

uint32_t ptx_coordinate(const struct explorer *explorer, uint32_t thread, unsigned int axis)
{
	if (is_linear(explorer))
		return axis ? 0 : thread;
	for (unsigned int i = 0; i < axis; i++)
		thread /= explorer->shape[i];
	return thread % explorer->shape[axis];
}

bool ptx_surely_exists(const struct explorer *explorer, uint32_t thread)
{
	return knows_shape(explorer) || (ptx_coordinate(explorer, thread, 0) < SURE_COLUMNS &&
					 ptx_coordinate(explorer, thread, 1) < SURE_ROWS &&
					 ptx_coordinate(explorer, thread, 2) < SURE_ROWS);
}

struct thread_name ptx_name_thread(const struct explorer *explorer, uint32_t thread)
{
	struct thread_name name;

	if (is_linear(explorer))
		snprintf(name.text, sizeof(name.text), "%u", thread);
	else
		snprintf(name.text, sizeof(name.text), "(%u,%u,%u)",
			 ptx_coordinate(explorer, thread, 0), ptx_coordinate(explorer, thread, 1),
			 ptx_coordinate(explorer, thread, 2));
	return name;
}

/* The kernel cannot be meant for more than @threads. */
void ptx_shrink_block(struct run *run, uint32_t threads)
{
	run->explorer->shrink_to = threads >= WARP_SIZE ? threads - threads % WARP_SIZE : threads;
	run->is_over = true;
}

/* The threads store to one element. If only one axis tells them apart, the block may lack it. */
bool ptx_flatten_block(struct run *run, uint32_t thread, uint32_t other)
{
	struct explorer *explorer = run->explorer;
	uint32_t axes = 0;

	for (unsigned int axis = 0; axis < 3; axis++)
		axes |= (ptx_coordinate(explorer, thread, axis) !=
			 ptx_coordinate(explorer, other, axis))
			<< axis;
	if (!powerof2(axes))
		return false;
	explorer->new_flat_axes = axes;
	run->is_over = true;
	return true;
}

void ptx_set_shape(struct explorer *explorer, uint32_t x, uint32_t y, uint32_t z)
{
	explorer->shape[0] = x;
	explorer->shape[1] = y;
	explorer->shape[2] = z;
	explorer->thread_count = x * y * z;
}

static uint32_t largest_power(uint32_t set)
{
	return set ? 1U << (31 - __builtin_clz(set)) : 0;
}

void ptx_choose_shape(struct explorer *explorer)
{
	const struct function *function = explorer->root->function;
	const struct summary *summary = &explorer->root->summary;
	uint32_t x = largest_power(summary->compared[0]), y, z;
	bool has_y = summary->flags & READS_Y && !(explorer->flat_axes & 2);
	bool has_z = summary->flags & READS_Z && !(explorer->flat_axes & 4);

	explorer->is_shape_given = function->block[0];
	explorer->evident_threads = MAX(x, WARP_SIZE);
	if (explorer->is_shape_given) {
		ptx_set_shape(explorer, function->block[0], function->block[1], function->block[2]);
	} else if (!(has_y || has_z) || summary->flags & FLATTENS_IDS) {
		x = MAX(MAX(x, largest_power(summary->shared_words)), MIN_INFERRED_THREADS);
		if ((summary->flags & (READS_THREAD_ID | READS_LANE_ID)) == READS_LANE_ID)
			x = WARP_SIZE;
		/* Launch bounds are nearly always the size itself, and a pipeline works at no
		 * other. */
		if (function->max_threads &&
		    (x > function->max_threads || summary->flags & USES_SHARED))
			x = explorer->evident_threads = function->max_threads;
		ptx_set_shape(explorer, x, 1, 1);
	} else {
		/* A kernel with warp operations and rows nearly always has a warp in each row. */
		x = summary->flags & HAS_WARP_OP ? WARP_SIZE :
						   MIN(MAX(x, SURE_COLUMNS), MAX_INFERRED_COLUMNS);
		if (explorer->flat_axes & 1)
			x = 1;
		z = has_z ? SURE_ROWS : 1;
		y = has_y ? MAX(largest_power(summary->compared[1]), SURE_ROWS) : 1;
		ptx_set_shape(explorer, x, MIN(y, MAX_THREADS / x / z), z);
	}
}

/* A symbol cannot be made a multiple of a divisor, so each run takes one such multiple. */
static uint32_t multiplier_of(const struct run *run)
{
	uint32_t threads = run->explorer->thread_count;

	if (run->number == RAGGED_RUN)
		return threads + 1;
	return run->number ?: threads;
}

/* The value of a kernel's parameter, which is @symbol unless something makes it a number. */
struct term ptx_parameter(struct run *run, const struct symbol *param, uint64_t offset,
			  struct term symbol)
{
	struct assumption stated =
		ptx_assumption_about(run->check, run->explorer->root->function, param, offset);
	__int128 value = run->explorer->probe_value;

	ptx_spend(run->check, MAP_WORK * (int64_t)run->check->opts.assumption_count);
	if (stated.low == stated.high)
		return known_term(stated.low, 0);
	if (stated.divisor == 1 && !run->explorer->probed_from) {
		if (stated.low == INT64_MIN)
			return symbol;
		run->explorer->wanted_runs |= 1 << LOW_RUN | 1 << HIGH_RUN;
		run->has_assumptions = true;
		if (run->number == LOW_RUN || run->number == HIGH_RUN)
			return known_term(run->number == LOW_RUN ? stated.low : stated.high,
					  FROM_INPUT);
		ptx_constrain(run, symbol, stated.low, stated.high);
		return symbol;
	}
	if (!run->explorer->probed_from)
		value = (__int128)stated.divisor * multiplier_of(run);
	value = MIN(MAX(value, stated.low), stated.high);
	value += (stated.divisor - value % stated.divisor) % stated.divisor;
	if (value > stated.high)
		value -= stated.divisor;
	run->has_assumptions = true;
	return known_term(value, FROM_INPUT);
}
