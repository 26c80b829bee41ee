// SPDX-License-Identifier: MIT
/* Chooses each kernel's block, runs its runs, and reports what they found and left out. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "execution.h"

#define MAX_RUNS 32

/* No further run starts once a kernel has had this much work... */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define KERNEL_WORK 5000
#else
#define KERNEL_WORK 1000000
#endif
#define KERNEL_WORK_PER_INSN 16
/* ...and the one under way is stopped at this many times as much. */
#define OVERRUN 4
/* All the kernels of a module share this. */
#define MODULE_WORK 16000000
#define MODULE_WORK_PER_INSN 500

#define MIN_INFERRED_THREADS (2 * WARP_SIZE)

uint32_t ptx_coordinate(const struct explorer *explorer, uint32_t thread, unsigned int axis)
{
	for (unsigned int i = 0; i < axis; i++)
		thread /= explorer->shape[i];
	return thread % explorer->shape[axis];
}

struct thread_name ptx_name_thread(const struct explorer *explorer, uint32_t thread)
{
	struct thread_name name;

	if (explorer->thread_count == explorer->shape[0])
		snprintf(name.text, sizeof(name.text), "%u", thread);
	else
		snprintf(name.text, sizeof(name.text), "(%u,%u,%u)",
			 ptx_coordinate(explorer, thread, 0), ptx_coordinate(explorer, thread, 1),
			 ptx_coordinate(explorer, thread, 2));
	return name;
}

void ptx_add_candidate(struct run *run, const struct thread *thread,
		       enum accel_ptx_severity severity, enum accel_ptx_class bug_class,
		       const char *format, ...)
{
	struct explorer *explorer = run->explorer;
	const struct insn *insn = current_insn(thread->frame);
	bool *is_repeat = MAP_GET(
		&run->check->scratch, &explorer->seen_candidates,
		(uint64_t)insn->place.start << 32 | bug_class << 1 | MIN(severity, 1), bool);
	struct candidate candidate;
	va_list args;

	if (*is_repeat)
		return;
	*is_repeat = true;
	candidate.site = AT(thread->frame->slice->function, insn);
	candidate.severity = severity;
	candidate.bug_class = bug_class;
	va_start(args, format);
	vsnprintf(candidate.message, sizeof(candidate.message), format, args);
	va_end(args);
	PUSH(&run->check->scratch, explorer->candidates, candidate);
}

static uint32_t largest_power(uint32_t set)
{
	return set ? 1U << (31 - __builtin_clz(set)) : 0;
}

/* The kernel cannot be meant for more than @threads. */
void ptx_shrink_block(struct run *run, uint32_t threads)
{
	run->explorer->shrink_to = threads >= WARP_SIZE ? threads - threads % WARP_SIZE : threads;
	run->is_over = true;
}

static void set_shape(struct explorer *explorer, uint32_t x, uint32_t y, uint32_t z)
{
	explorer->shape[0] = x;
	explorer->shape[1] = MAX(y, 1);
	explorer->shape[2] = MAX(z, 1);
	explorer->thread_count = x * explorer->shape[1] * explorer->shape[2];
}

static void choose_shape(struct explorer *explorer)
{
	const struct function *function = explorer->root->function;
	const struct summary *summary = &explorer->root->summary;
	const uint32_t *given = function->required_block[0] ? function->required_block :
							      explorer->check->opts.block;
	uint32_t x = largest_power(summary->compared[0]), y, z;

	explorer->is_shape_given = given[0];
	explorer->evident_threads = MAX(x, WARP_SIZE);
	if (explorer->is_shape_given) {
		set_shape(explorer, given[0], given[1], given[2]);
	} else if (!(summary->flags & (READS_Y | READS_Z)) || summary->flags & FLATTENS_IDS) {
		x = MAX(MAX(x, largest_power(summary->shared_words)), MIN_INFERRED_THREADS);
		set_shape(explorer, MIN(x, function->max_threads ?: MAX_THREADS), 1, 1);
	} else {
		x = MIN(MAX(x, SURE_COLUMNS), 64);
		z = summary->flags & READS_Z ? SURE_ROWS : 1;
		y = summary->flags & READS_Y ? MAX(largest_power(summary->compared[1]), SURE_ROWS) :
					       1;
		set_shape(explorer, x, MIN(y, MAX_THREADS / x / z), z);
	}
}

static void run_warp(struct run *run, struct thread *lanes, uint32_t count)
{
	do {
		for (uint32_t lane = 0; lane < count; lane++)
			ptx_run_thread(run, &lanes[lane]);
	} while (!run->is_over && ptx_release_warp(run, lanes, count));
}

/* Returns whether another run could go differently. */
static bool execute_block(struct explorer *explorer, uint32_t number)
{
	struct check *check = explorer->check;
	uint32_t count = explorer->thread_count;
	struct run run = {
		.explorer = explorer,
		.check = check,
		.number = number,
		.stamp = ++explorer->serial,
	};

	ptx_release(&check->run_arena);
	ptx_spend(check, 8LL * count);
	run.threads = NEW(&check->run_arena, struct thread, count);
	for (uint32_t i = 0; i < count; i++) {
		run.threads[i].index = i;
		ptx_start_thread(&run, &run.threads[i]);
	}
	while (!run.is_over) {
		for (uint32_t first = 0; first < count && !run.is_over; first += WARP_SIZE)
			run_warp(&run, &run.threads[first], MIN(count - first, WARP_SIZE));
		ptx_release_block(&run);
	}
	return run.has_assumptions || run.has_choices;
}

static void explore_paths(struct check *check, void *arg)
{
	struct explorer *explorer = arg;
	int64_t stop_at = check->work_left - explorer->allowance;

	for (uint32_t number = 0; number < MAX_RUNS;) {
		bool has_choices = execute_block(explorer, number++);

		if (explorer->shrink_to) {
			set_shape(explorer, explorer->shrink_to, 1, 1);
			explorer->shrink_to = explorer->candidates.count = number = 0;
			explorer->seen_candidates = (struct map){ 0 };
			explorer->has_race = false;
		} else if (!has_choices || check->work_left < stop_at) {
			return;
		}
	}
}

static void report_gaps(struct explorer *explorer, bool is_finished)
{
	struct site first = AT_FUNCTION(explorer->root->function);
	uint32_t events = 0, gaps = 0;

	for_each_item(slice, explorer->visited) {
		const struct function *function = (*slice)->function;

		for (uint32_t i = 0; i < function->insns.count; i++) {
			const struct insn *insn = &function->insns.at[i];
			uint8_t role = (*slice)->roles[i];

			if (!(role & IS_EVENT) ||
			    !function->flow->blocks[function->flow->block_of[i]].is_live ||
			    (is_access(insn->opcode) &&
			     !(explorer->root->summary.flags & USES_SHARED)))
				continue;
			events++;
			if ((role & (WAS_REACHED | WAS_SKIPPED)) != WAS_REACHED && !gaps++)
				first = AT(function, insn);
		}
	}
	if (!is_finished)
		report_note(explorer->check, AT_FUNCTION(explorer->root->function), NOT_ANALYSED,
			    "the search for divergence and races in '" NAME
			    "' ran out of its allowance",
			    explorer->root->function->name);
	else if (gaps)
		report_note(
			explorer->check, AT_FUNCTION(explorer->root->function), NOT_ANALYSED,
			"%u of %u barriers, warp operations and shared accesses were not fully checked for divergence and races; the first is on line %u",
			gaps, events, first.insn->place.line);
}

/* Returns the work that it took. */
static int64_t explore_root(struct explorer *explorer, struct slice *root, int64_t share)
{
	struct check *check = explorer->check;
	int64_t wanted = KERNEL_WORK + (int64_t)KERNEL_WORK_PER_INSN * root->function->insns.count;
	bool is_finished;

	*explorer = (struct explorer){
		.check = check,
		.slices = explorer->slices,
		.has_shared = explorer->has_shared,
		.serial = explorer->serial,
		.root = root,
		.allowance = MIN(wanted, share),
	};
	choose_shape(explorer);
	is_finished = ptx_run_within(check, OVERRUN * explorer->allowance, explore_paths, explorer);
	for_each_item(candidate, explorer->candidates)
		ptx_report(check, candidate->site, candidate->severity, candidate->bug_class, "%s",
			   candidate->message);
	report_gaps(explorer, is_finished);
	ptx_release(&check->scratch);
	ptx_release(&check->run_arena);
	return OVERRUN * explorer->allowance - check->work_left;
}

static bool is_root(const struct slice *slice)
{
	return slice->function && (slice->function->is_kernel || !slice->callers.count) &&
	       slice->summary.flags & (HAS_COLLECTIVE | USES_SHARED);
}

void ptx_check_threads(struct check *check)
{
	uint32_t count = check->module.functions.count, roots = 0;
	struct explorer explorer = { .check = check,
				     .slices = NEW(&check->arena, struct slice, count) };
	int64_t work = MODULE_WORK + MODULE_WORK_PER_INSN * check->module.insn_count;

	ptx_summarize_functions(&explorer);
	for (uint32_t i = 0; i < count; i++)
		roots += is_root(&explorer.slices[i]);
	for (uint32_t i = 0; roots; i++)
		if (is_root(&explorer.slices[i]))
			work -= explore_root(&explorer, &explorer.slices[i],
					     MAX(work, 0) / roots--);
}
