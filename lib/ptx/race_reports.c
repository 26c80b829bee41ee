// SPDX-License-Identifier: MIT
/* What a conflict shows: a race, a gap in the model, or a wrong guess about the launch. */
#include <inttypes.h>
#include <stdio.h>

#include "races.h"

#define REPORT_WORK 8

/* Without a given block, a global race is reported only between threads this close. */
#define NEAR_THREADS 4

/* Whether both threads are likely to exist, though the size of the block is only inferred. */
bool ptx_is_credible(const struct explorer *explorer, const struct access *a,
		     const struct access *b)
{
	int distance = abs(a->thread - b->thread);
	/* After "if (tid < 64)" a block of 64 may still have a second array at 64. */
	uint32_t evident = explorer->evident_threads / (a->step == b->step ? 1 : 2);

	if (explorer->is_shape_given || !is_linear(explorer) ||
	    (a->flags | b->flags) & (FOLLOWS_BLOCK_SIZE | IS_ASYNC))
		return true;
	if (a->flags & IS_GLOBAL)
		return distance < NEAR_THREADS;
	return MAX(a->thread, b->thread) < evident || distance < WARP_SIZE;
}

static const char *verb(const struct access *access)
{
	return access->flags & DOES_WRITE ? "writes" : "reads";
}

static enum accel_ptx_class class_of(unsigned int flags)
{
	if (flags & IS_ASYNC)
		return ACCEL_PTX_ASYNC_RACE;
	return flags & IS_GLOBAL ? ACCEL_PTX_GLOBAL_RACE : ACCEL_PTX_SHARED_RACE;
}

static const char *missing_order(const struct run *run, const struct access *access)
{
	const struct async_op *op = async_op_at(run, access->time);

	if (op->waited.time && op->waited.agent == access->thread)
		return "no barrier follows the wait for it";
	return "no wait for it comes between";
}

/* Before Volta the lanes of a warp ran in step, and much code still relies on that. */
static bool is_lockstep(const struct access *a, const struct access *b)
{
	return a->flags & b->flags & IS_VOLATILE && a->thread / WARP_SIZE == b->thread / WARP_SIZE;
}

/* Returns NULL if there is such a report already. */
static struct candidate *report_race(const struct attempt *attempt, const struct access *earlier)
{
	const struct access *access = &attempt->access;
	const struct request *request = attempt->request;
	struct run *run = attempt->run;
	struct explorer *explorer = run->explorer;
	unsigned int either = access->flags | earlier->flags;
	bool is_note = is_lockstep(access, earlier);
	bool is_proved =
		is_certain(run, NULL) && !(either & IS_APPROXIMATE) && !explorer->probed_from;
	enum accel_ptx_severity severity = is_note ? ACCEL_PTX_NOTE : error_if(is_proved);
	enum accel_ptx_class bug_class = class_of(either);
	char where[MESSAGE_SIZE / 2], how[MESSAGE_SIZE / 2];
	struct candidate *candidate;

	ptx_spend(run->check, REPORT_WORK);
	if (ptx_has_candidate(run, access->step->insn, bug_class, severity))
		return NULL;
	if (request->variable)
		snprintf(where, sizeof(where), "byte %" PRId64 " of '" NAME "'",
			 attempt->address - request->variable->address,
			 ptx_variable_name(run->check, request->variable->symbol));
	else if (either & IN_TENSOR_MEMORY)
		snprintf(where, sizeof(where), "tensor memory");
	else
		snprintf(where, sizeof(where), "a %s address",
			 either & IS_GLOBAL ? "global" : "shared");
	if (earlier->flags & IS_ASYNC)
		snprintf(how, sizeof(how),
			 "the asynchronous operation of thread %s on line %u may still be %s: %s",
			 ptx_name_thread(explorer, earlier->thread).text,
			 earlier->step->insn->place.line,
			 earlier->flags & DOES_WRITE ? "writing" : "reading",
			 missing_order(run, earlier));
	else
		snprintf(how, sizeof(how), "thread %s %s on line %u, with no barrier between",
			 ptx_name_thread(explorer, earlier->thread).text, verb(earlier),
			 earlier->step->insn->place.line);
	candidate = ptx_add_candidate(run, attempt->thread, severity, bug_class,
				      "thread %s %s %s, which %s%s%s",
				      NAME_OF(run, attempt->thread), verb(access), where, how,
				      is_note ? "; both are volatile, and in one warp" : "",
				      either & IS_APPROXIMATE ? ", for some data" : "");
	if (candidate && earlier->step != access->step)
		candidate->other.insn = earlier->step->insn;
	if (candidate && either & IS_GLOBAL && !(access->flags & earlier->flags & DOES_WRITE)) {
		const struct access *read = access->flags & DOES_WRITE ? earlier : access;

		candidate->unused_read = (struct epoch){ read->thread, read->time };
	}
	return candidate;
}

/* The iterations that were skipped come before both, unless warps have loops of their own. */
static bool are_both_after_loop(const struct explorer *explorer, const struct access *a,
				const struct access *b)
{
	return a->flags / UNCERTAINTY_UNIT == AFTER_LONG_LOOP &&
	       b->flags / UNCERTAINTY_UNIT == AFTER_LONG_LOOP &&
	       !(explorer->root->summary.flags & IS_PIPELINED);
}

/* As "tile[threadIdx.x] = ..." does, in a kernel that also reads threadIdx.y. */
static bool ignores_an_axis(const struct attempt *attempt, const struct access *earlier)
{
	const struct step *step = attempt->access.step;
	struct term address = attempt->request->address;

	return !knows_shape(attempt->run->explorer) && address.flags & PER_THREAD &&
	       step->first_run == attempt->run->stamp && step->first_thread == earlier->thread &&
	       step->first_address.known == address.known &&
	       ptx_flatten_block(attempt->run, attempt->access.thread, earlier->thread);
}

/*
 * A probe's parameters may be ones that the kernel is not meant for. Stores that collide are a sign
 * of that, and then only a read that races with its only source is believed.
 */
static void handle_probe_conflict(const struct attempt *attempt, const struct access *earlier,
				  bool is_only_source)
{
	const struct access *access = &attempt->access;
	struct explorer *explorer = attempt->run->explorer;
	const struct access *reader = access->flags & DOES_WRITE ? earlier : access;
	struct candidate *candidate;

	if (reader->thread >= explorer->probed_from)
		return;
	if (is_only_source) {
		explorer->has_race |= !is_lockstep(access, earlier);
		report_race(attempt, earlier);
	} else if (!(reader->flags & DOES_WRITE) &&
		   explorer->probe_value == explorer->probed_from &&
		   MAX(access->thread, earlier->thread) < explorer->probed_from &&
		   ptx_is_credible(explorer, access, earlier)) {
		candidate = report_race(attempt, earlier);
		if (candidate)
			candidate->needs_sane_probe = true;
	}
}

void ptx_handle_conflict(const struct attempt *attempt, const struct cell *cell,
			 const struct access *earlier)
{
	const struct access *access = &attempt->access;
	struct run *run = attempt->run;
	struct explorer *explorer = run->explorer;
	enum uncertainty uncertainty = MAX(access->flags, earlier->flags) / UNCERTAINTY_UNIT;
	/* If this is the only write that the read could see, the writer exists whenever the reader
	 * does. */
	const struct access *reader = access->flags & DOES_WRITE ? earlier : access;
	bool is_shared = !(access->flags & IS_GLOBAL);
	bool is_only_source = cell->version == (reader == access) &&
			      !has_unrecorded_writes(run, access->step) &&
			      reader->thread < MAX(access->thread, earlier->thread) && is_shared;
	bool both_store =
		reader->flags & DOES_WRITE && !((access->flags | earlier->flags) & IS_ATOMIC);

	earlier->step->status |= READ_WRITTEN;
	run->has_colliding_stores |= both_store;
	if (uncertainty && !are_both_after_loop(explorer, access, earlier)) {
		if (is_shared)
			ptx_note_gap(
				run, access->step->insn,
				uncertainty == AFTER_LONG_LOOP ?
					"only the end of a loop that is too long to follow could order the accesses" :
					"only a flag, lock or call that is not modelled could order the accesses");
	} else if (explorer->probed_from) {
		handle_probe_conflict(attempt, earlier, is_only_source);
	} else if (both_store && is_shared && ignores_an_axis(attempt, earlier)) {
		return;
	} else if (is_only_source || ptx_is_credible(explorer, access, earlier)) {
		explorer->has_race |= !is_lockstep(access, earlier);
		report_race(attempt, earlier);
	} else if (is_shared && !both_store) {
		/* This stands unless the block turns out to be smaller. */
		report_race(attempt, earlier);
	} else if (is_shared && !explorer->has_race) {
		/* Once a credible race has been found, there is no reason to doubt the size. */
		ptx_shrink_block(run, MAX(access->thread, earlier->thread));
	}
}
