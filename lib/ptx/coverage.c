// SPDX-License-Identifier: MIT
/* What the runs of a kernel add up to: how much they analysed, and which reads never found a write.
 */
#include "execution.h"

struct located_step {
	const struct function *function;
	const struct step *step;
};

struct copy_group {
	const struct insn *first;
	bool was_reached;
};

struct census {
	struct explorer *explorer;
	uint64_t stamp;
	VECTOR(struct slice *) slices;
	index_vector worklist;
	VECTOR(struct located_step) unwritten_reads;
	uint64_t missed_stores; /* the variables with a store that no run reached */
	struct accel_ptx_coverage counts;
	uint32_t unreached; /* events of any kind */
	uint32_t unreached_accesses, unreached_barriers;
	struct copy_group copies; /* all asynchronous ones */
	struct copy_group copies_in_loops; /* those of them in a loop that some run entered */
	const struct insn *first_sync, *first_access; /* that were not analysed */
	const struct insn *first_lost_access; /* that was reached, but at no known address */
	const struct insn *first_cluster_wait;
};

void ptx_note_gap(struct run *run, const struct insn *insn, const char *reason)
{
	struct explorer *explorer = run->explorer;

	if (explorer->gap || explorer->probed_from)
		return;
	explorer->gap = reason;
	explorer->gap_line = insn->place.line;
}

/* An access that is not followed races with nothing, unless its variable is written meanwhile. */
void ptx_note_lost_access(struct run *run, struct step *step)
{
	run->explorer->has_symbolic_address = true;
	if (step->is_listed_as_lost || run->explorer->root->summary.flags & IS_PIPELINED)
		return;
	step->is_listed_as_lost = true;
	PUSH(run->arena, run->lost_accesses, step);
}

/* For each barrier of the whole block, and the end of the run. */
void ptx_settle_lost_accesses(struct run *run)
{
	for_each_item(each, run->lost_accesses) {
		struct step *step = *each;

		run->explorer->progress += !(step->status & (WAS_LOST | WAS_ANALYSED));
		step->status |=
			WAS_LOST | (run->written_variables & variable_bits(step) ? MET_A_WRITE : 0);
		step->is_listed_as_lost = false;
	}
	run->written_variables = run->lost_accesses.count = 0;
}

static void add_slice(struct census *census, struct slice *slice)
{
	struct explorer *explorer = census->explorer;

	if (slice->coverage_stamp == census->stamp)
		return;
	slice->coverage_stamp = census->stamp;
	ptx_prepare_slice(explorer->check, explorer->slices, slice, explorer->stamp);
	PUSH(&explorer->check->scratch, census->slices, slice);
}

/* Whether the block's size and the user's assumptions alone decide the step's guard or target. */
static bool is_fixed(const struct step *step)
{
	return step->status & (WAS_REACHED | WAS_GUARDED_OFF) && !(step->status & DEPENDS_ON_INPUT);
}

static void report_uninitialised(const struct census *census, const struct located_step *read)
{
	struct check *check = census->explorer->check;
	const struct step *step = read->step;
	struct site site = AT(read->function, step->insn);

	if (!census->explorer->has_finished_run || census->missed_stores & variable_bits(step))
		return;
	if (step->variable)
		report_warning(check, site, UNINITIALISED_SHARED,
			       "this reads shared '" NAME "' before any thread has written it",
			       ptx_variable_name(check, step->variable));
	else
		report_warning(check, site, UNINITIALISED_SHARED,
			       "this reads shared memory before any thread has written it");
}

static void add_copy(struct copy_group *group, const struct step *copy)
{
	group->first = group->first ?: copy->insn;
	group->was_reached |= copy->status & WAS_REACHED;
}

static void count_copy(struct census *census, const struct slice *slice, const struct step *copy)
{
	uint32_t loop = slice->function->flow->blocks[copy->block].loop;

	add_copy(&census->copies, copy);
	if (loop != NONE && slice->blocks[loop].was_entered)
		add_copy(&census->copies_in_loops, copy);
}

static void count_step(struct census *census, const struct slice *slice, const struct step *step)
{
	struct explorer *explorer = census->explorer;
	bool is_harmless = (step->status & (WAS_LOST | MET_A_WRITE)) == WAS_LOST;
	bool is_analysed = step->status & WAS_ANALYSED || is_harmless;
	bool is_reached = step->status & WAS_REACHED || is_harmless;

	if (!step->role || (is_fixed(step) && !is_reached))
		return;
	census->unreached += step->role & IS_EVENT && !is_reached;
	if (!census->first_cluster_wait && step->op == OP_CLUSTER_WAIT)
		census->first_cluster_wait = step->insn;
	if (step->op == OP_ASYNC_COPY || step->op == OP_BULK_COPY)
		count_copy(census, slice, step);
	if (step->role & HIDES_EVENTS)
		add_slice(census, &explorer->slices[callee_of(step->insn)->index]);
	if (step->role & IS_SYNC) {
		census->counts.barriers++;
		census->unreached_barriers += !is_reached;
		census->counts.barriers_analysed += is_analysed;
		census->first_sync = census->first_sync ?: is_analysed ? NULL : step->insn;
	} else if (step->role & IS_SHARED_ACCESS && explorer->root->summary.flags & USES_SHARED &&
		   (is_analysed || !(step->status & WAS_GLOBAL))) {
		census->counts.shared_accesses++;
		census->unreached_accesses += !is_reached;
		census->counts.shared_accesses_analysed += is_analysed;
		census->first_access = census->first_access ?: is_analysed ? NULL : step->insn;
		if (step->status & (WAS_REACHED | WAS_LOST) && !is_analysed &&
		    !census->first_lost_access)
			census->first_lost_access = step->insn;
	}
	if (step->role & IS_SHARED_ACCESS && step->op == OP_STORE && step->variable && !is_reached)
		census->missed_stores |= variable_bits(step);
	if ((step->status & (READ_UNWRITTEN | READ_WRITTEN)) == READ_UNWRITTEN)
		PUSH(&explorer->check->scratch, census->unwritten_reads,
		     (struct located_step){ slice->function, step });
}

static void count_block(struct census *census, struct slice *slice, uint32_t index)
{
	const struct block *block = &slice->function->flow->blocks[index];
	const struct block_info *info = &slice->blocks[index];
	const struct step *branch = NULL;

	for (const struct step *step = slice->steps.at + info->first_step;
	     step < slice->steps.at + info->end_step; step++) {
		count_step(census, slice, step);
		if (step->kind != STEP_FALL_THROUGH && is_jump(step->insn->opcode))
			branch = step;
	}
	for (uint32_t edge = 0; edge < block->slots.count; edge++) {
		uint32_t next = block->edges[FORWARD].at[edge];

		if (slice->blocks[next].stamp == census->stamp ||
		    !ptx_edge_is_live(slice->function, block, edge) ||
		    (branch && is_fixed(branch) && !slice->blocks[next].was_entered))
			continue;
		slice->blocks[next].stamp = census->stamp;
		PUSH(&census->explorer->check->scratch, census->worklist, next);
	}
}

/* Counts the events in the code that can run with this block, in the kernel and all that it calls.
 */
static struct census take_census(struct explorer *explorer)
{
	struct census census = { .explorer = explorer, .stamp = ++explorer->serial };

	add_slice(&census, explorer->root);
	for (uint32_t i = 0; i < census.slices.count; i++) {
		struct slice *slice = census.slices.at[i];

		explorer->check->work_left -= slice->steps.count;
		census.worklist.count = 0;
		PUSH(&explorer->check->scratch, census.worklist, ENTRY_BLOCK);
		for (uint32_t done = 0; done < census.worklist.count; done++)
			count_block(&census, slice, census.worklist.at[done]);
	}
	return census;
}

bool ptx_has_analysed_all(struct explorer *explorer)
{
	return !take_census(explorer).first_access;
}

/* Much may be left that nothing can reach: the retry of a wait, or a loop unrolled beyond its
 * bound. */
static bool is_too_little(uint32_t analysed, uint32_t total)
{
	return 3ULL * analysed < total;
}

/* A pipeline that never prefetches hides its bugs. Other copies may be in unrolled dead code. */
static const struct insn *find_missed_copy(const struct census *census)
{
	if (!census->copies.was_reached)
		return census->copies.first;
	return census->copies_in_loops.was_reached ? NULL : census->copies_in_loops.first;
}

/*
 * Whether to search on for events that no run has reached. Once the search has stalled, that is
 * only while the kernel would count as not checked.
 */
bool ptx_needs_more_runs(struct explorer *explorer, bool has_stalled)
{
	struct census census = take_census(explorer);

	if (!has_stalled)
		return census.unreached;
	return find_missed_copy(&census) ||
	       is_too_little(census.counts.shared_accesses - census.unreached_accesses,
			     census.counts.shared_accesses);
}

static void report_gaps(const struct explorer *explorer, const struct census *census)
{
	const struct function *kernel = explorer->root->function;
	const struct accel_ptx_coverage *counts = &census->counts;
	uint32_t accesses = counts->shared_accesses - counts->shared_accesses_analysed;
	uint32_t barriers = counts->barriers - counts->barriers_analysed;
	bool lacks_barriers = barriers > census->unreached_barriers ||
			      (census->unreached_accesses &&
			       is_too_little(counts->barriers_analysed, counts->barriers)) ||
			      (barriers && !counts->barriers_analysed);
	struct check *check = explorer->check;

	if (!explorer->has_finished_run)
		ptx_report_unchecked(check, kernel,
				     "one run through it takes more work than is allowed");
	else if (explorer->gap)
		ptx_report_unchecked(check, kernel, "on line %u, %s", explorer->gap_line,
				     explorer->gap);
	else if (census->first_cluster_wait)
		ptx_report_unchecked(
			check, kernel,
			"on line %u, it synchronises with other blocks of its cluster, which is not modelled",
			census->first_cluster_wait->place.line);
	else if (lacks_barriers)
		ptx_report_unchecked(check, kernel,
				     "no run got through %u of its %u barriers; one is on line %u",
				     barriers, counts->barriers, census->first_sync->place.line);
	else if (find_missed_copy(census))
		ptx_report_unchecked(check, kernel,
				     "no run reached the asynchronous copy on line %u",
				     find_missed_copy(census)->place.line);
	else if (census->first_lost_access)
		ptx_report_unchecked(
			check, kernel,
			"the address or condition of the shared access on line %u was not followed",
			census->first_lost_access->place.line);
	else if (is_too_little(counts->shared_accesses_analysed, counts->shared_accesses))
		ptx_report_unchecked(
			check, kernel,
			"%u of its %u shared accesses were not reached; one is on line %u",
			accesses, counts->shared_accesses, census->first_access->place.line);
	else if (accesses || barriers)
		report_note(
			check, AT_FUNCTION(kernel), NOT_ANALYSED,
			"%u of %u shared accesses and %u of %u barriers were not analysed; one is on line %u",
			accesses, counts->shared_accesses, barriers, counts->barriers,
			(census->first_access ?: census->first_sync)->place.line);
}

void ptx_report_coverage(struct explorer *explorer)
{
	const struct function *function = explorer->root->function;
	uint32_t flags = explorer->root->summary.flags;
	struct census census = { 0 };
	struct accel_ptx_coverage *coverage;

	if (!function->is_kernel) {
		if (flags & USES_SHARED)
			ptx_report_unchecked(
				explorer->check, function,
				"it uses shared memory, and no kernel in this module calls it directly");
		return;
	}
	if (flags & (USES_SHARED | HAS_BARRIER))
		census = take_census(explorer);
	for_each_item(read, census.unwritten_reads)
		report_uninitialised(&census, read);
	coverage = &explorer->check->result->kernels.at[function->kernel_index].coverage;
	*coverage = census.counts;
	memcpy(coverage->block, explorer->shape, sizeof(coverage->block));
	coverage->is_block_inferred = !explorer->is_shape_given;
	coverage->is_checked = true;

	if (flags & (USES_SHARED | HAS_BARRIER))
		report_gaps(explorer, &census);
}
