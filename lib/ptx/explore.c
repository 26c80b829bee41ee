// SPDX-License-Identifier: MIT
/* Runs each kernel on as many paths as its allowance of work permits, and reports what they find.
 */
#include <stdarg.h>
#include <stdio.h>

#include "execution.h"

#define MAX_RUNS 32

/* Once all of a kernel's events are analysed, a further run starts only within this much work. */
#define KERNEL_WORK 100000
#define KERNEL_WORK_PER_INSN 16

/* Until then it may take this much, and the kernels of a module share the second amount. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
#define KERNEL_LIMIT 50000
#else
#define KERNEL_LIMIT 100000000
#endif
#define MODULE_LIMIT_PER_INSN 20000

/* The search for events that no run has reached ends after this many runs that find none. */
#define MAX_FRUITLESS_RUNS 10
#define FRUITLESS_RUN_WORK 1000000 /* a longer run counts as several */

/* A kernel that shares no memory has little to find, and is stopped at this many allowances. */
#define OVERRUN 4

/* A run that finds the size of a tile is repeated, or if it was long, followed by another. */
#define MAX_REPEATED_WORK (KERNEL_LIMIT / 8)

#define LARGE_PROBE 4096

/* A probe that takes more than this is not repeated with other values. */
#define PROBE_WORK 2000000

static uint64_t key_of(const struct insn *insn, enum accel_ptx_class bug_class,
		       enum accel_ptx_severity severity)
{
	return (uint64_t)insn->place.start << 32 | bug_class << 1 | MIN(severity, 1);
}

bool ptx_has_candidate(const struct run *run, const struct insn *insn,
		       enum accel_ptx_class bug_class, enum accel_ptx_severity severity)
{
	const struct candidate *candidate =
		ptx_map_find(&run->explorer->seen_candidates, key_of(insn, bug_class, severity));

	return candidate && !candidate->is_withdrawn;
}

struct candidate *ptx_add_candidate(struct run *run, const struct thread *thread,
				    enum accel_ptx_severity severity,
				    enum accel_ptx_class bug_class, const char *format, ...)
{
	struct explorer *explorer = run->explorer;
	const struct insn *insn = current_insn(thread);
	bool is_race = bug_class == ACCEL_PTX_SHARED_RACE || bug_class == ACCEL_PTX_GLOBAL_RACE ||
		       bug_class == ACCEL_PTX_ASYNC_RACE;
	struct candidate *candidate;
	size_t length;
	va_list args;

	if (ptx_has_candidate(run, insn, bug_class, severity) ||
	    (explorer->probed_from && !is_race))
		return NULL;
	candidate = MAP_GET(&run->check->scratch, &explorer->seen_candidates,
			    key_of(insn, bug_class, severity), struct candidate);
	*candidate = (struct candidate){ AT(thread->frame->slice->function, insn), severity,
					 .bug_class = bug_class };
	va_start(args, format);
	vsnprintf(candidate->message, sizeof(candidate->message), format, args);
	va_end(args);
	length = strlen(candidate->message);
	if (run->number >= RAGGED_RUN &&
	    (bug_class == ACCEL_PTX_DIVERGENT_BARRIER || bug_class == ACCEL_PTX_DIVERGENT_WARP_OP ||
	     bug_class == ACCEL_PTX_UNINITIALISED_SHARED))
		snprintf(candidate->message + length, sizeof(candidate->message) - length,
			 ", for some input; a fact about a parameter may rule that out");
	PUSH(&run->check->scratch, explorer->candidates, candidate);
	return candidate;
}

static void start_again(struct explorer *explorer)
{
	if (explorer->shrink_to)
		ptx_set_shape(explorer, explorer->shrink_to, 1, 1);
	explorer->flat_axes |= explorer->new_flat_axes;
	if (explorer->new_flat_axes)
		ptx_choose_shape(explorer);
	explorer->tracks_values |= explorer->wants_values;
	explorer->stamp = ++explorer->serial;
	explorer->shrink_to = explorer->new_flat_axes = explorer->candidates.count = 0;
	explorer->seen_candidates = (struct map){ 0 };
	explorer->wants_values = explorer->has_race = explorer->has_finished_run = false;
	explorer->has_symbolic_address = explorer->has_unwritten_read = explorer->has_broadcast =
		false;
	explorer->gap = NULL;
}

/*
 * A probe is one more run, with each parameter set to the size of the block and, if an inferred
 * block read dynamic memory that it never wrote, with the largest block. Those values may be ones
 * that the kernel is not meant for, so a probe reports only some races; see
 * handle_probe_conflict().
 */
static void probe(struct explorer *explorer)
{
	int64_t stop_at = explorer->check->work_left - PROBE_WORK;
	uint32_t threads = explorer->thread_count,
		 largest = explorer->root->function->max_threads ?: MAX_THREADS;
	bool grows = explorer->has_unwritten_read && !explorer->is_shape_given &&
		     is_linear(explorer) && threads < largest;

	if (!explorer->root->function->is_kernel || explorer->has_race ||
	    !(grows || explorer->has_mirrored_address ||
	      (explorer->has_symbolic_address && explorer->root->summary.flags & USES_SHARED)))
		return;
	explorer->probed_from = threads;
	if (grows)
		ptx_set_shape(explorer, largest, 1, 1);
	explorer->probe_value = explorer->thread_count;
	ptx_run_block(explorer, 0);
	if (explorer->check->work_left < stop_at && ptx_has_analysed_all(explorer))
		return;
	/* A rotation by the size of the block would move nothing. */
	explorer->probe_value++;
	if (!explorer->has_race && explorer->has_symbolic_address)
		ptx_run_block(explorer, 0);
	explorer->probe_value = explorer->thread_count / 2;
	if (!explorer->has_race && explorer->has_broadcast)
		ptx_run_block(explorer, 0);
	/* The body of an unrolled loop needs a larger count. */
	explorer->probe_value = explorer->thread_count + LARGE_PROBE;
	if (!explorer->has_race && !ptx_has_analysed_all(explorer))
		ptx_run_block(explorer, 0);
}

static int64_t allowance_of(const struct slice *root)
{
	return KERNEL_WORK + (int64_t)KERNEL_WORK_PER_INSN * root->function->insns.count;
}

static void explore_paths(struct check *check, void *arg)
{
	struct explorer *explorer = arg;
	int64_t stop_at = check->work_left - allowance_of(explorer->root),
		last_resort = check->work_left / 2;
	uint32_t fruitless = 0;

	for (uint32_t number = 0; number < MAX_RUNS;) {
		uint32_t progress = explorer->progress;
		int64_t work_before = check->work_left;
		bool has_choices = ptx_run_block(explorer, number++);

		if (explorer->shrink_to || explorer->new_flat_axes || explorer->wants_values) {
			start_again(explorer);
			stop_at = check->work_left - allowance_of(explorer->root);
			number = 0;
			continue;
		}
		explorer->has_finished_run = true;
		if (explorer->has_larger_tiles) {
			number -= work_before - check->work_left < MAX_REPEATED_WORK;
			continue;
		}
		fruitless = explorer->progress == progress ?
				    fruitless + 1 +
					    (work_before - check->work_left) / FRUITLESS_RUN_WORK :
				    0;
		if (!has_choices || check->work_left < last_resort)
			break;
		if (check->work_left >= stop_at ||
		    ptx_needs_more_runs(explorer, fruitless >= MAX_FRUITLESS_RUNS))
			continue;
		if (number > HIGH_RUN || !(explorer->wanted_runs >> number))
			break;
		number += __builtin_ctz(explorer->wanted_runs >> number);
	}
	probe(explorer);
}

static void report_candidate(struct check *check, const struct candidate *candidate)
{
	struct finding *finding = ptx_report(check, candidate->site, candidate->severity,
					     candidate->bug_class, "%s", candidate->message);

	if (finding && candidate->other.insn)
		ptx_add_step(check, finding, candidate->other, "the other access");
}

/* Returns the work that it took. */
static int64_t explore_root(struct explorer *explorer, int64_t available)
{
	struct check *check = explorer->check;
	bool shares = explorer->root->summary.flags & (USES_SHARED | HAS_BARRIER);
	int64_t limit = MIN(MIN(available, KERNEL_LIMIT),
			    shares ? INT64_MAX : OVERRUN * allowance_of(explorer->root));
	int64_t work;

	explorer->stamp = ++explorer->serial;
	ptx_choose_shape(explorer);
	ptx_run_within(check, limit, explore_paths, explorer);
	work = limit - check->work_left;
	if (explorer->probed_from && is_linear(explorer) && !explorer->has_race)
		ptx_set_shape(explorer, explorer->probed_from, 1, 1);
	for_each_item(each, explorer->candidates)
		if (!(*each)->unused_read.time && !(*each)->is_withdrawn)
			report_candidate(check, *each);
	ptx_report_coverage(explorer);
	ptx_recycle(&check->scratch);
	return work;
}

static bool is_root(const struct slice *slice)
{
	if (!slice->function)
		return false;
	if (slice->function->is_kernel)
		return slice->summary.flags & (COOPERATES | STORES_GLOBAL);
	return !slice->callers.count && slice->summary.flags & COOPERATES;
}

void ptx_check_threads(struct check *check)
{
	struct slice *slices = ptx_summarize_functions(check);
	int64_t available = KERNEL_LIMIT;
	uint64_t serial = 0;

	for (struct slice *slice = slices; slice < slices + check->module.functions.count;
	     slice++) {
		struct explorer explorer = {
			.check = check, .slices = slices, .serial = serial, .root = slice
		};

		if (slice->function)
			available += (int64_t)MODULE_LIMIT_PER_INSN * slice->function->insns.count;
		if (is_root(slice))
			available -= explore_root(&explorer, MAX(available, 0));
		serial = explorer.serial;
	}
}
