// SPDX-License-Identifier: MIT
/* The uses of a secret that leak it, and the paths that lead to them. */
#include <inttypes.h>

#include "secret.h"

/* A long path is shown by its last instructions, and the loads, stores and calls before them. */
#define PATH_TAIL 4
#define MAX_PATH_STEPS 12

static bool controls_flow(const struct insn *insn, const struct operand *operand)
{
	const struct opcode *opcode = insn->opcode;

	/* Guarded arithmetic is a selection, and takes the same time either way. */
	if (operand->position == POSITION_GUARD)
		return (opcode->traits & (IS_PURE | IS_VARIABLE_TIME)) != IS_PURE;
	if (opcode->op == OP_BARRIER)
		return operand == barrier_id(insn) || operand == barrier_count(insn);
	if (opcode->traits & HAS_MEMBER_MASK)
		return operand->position + 1 == insn->positions;
	return opcode->op == OP_SWITCH || (opcode->op == OP_CALL && operand->position == 1);
}

static const char *step_message(const struct trace *trace)
{
	if (!trace->previous)
		return "the secret is loaded here";
	switch (trace->site.insn->opcode->op) {
	case OP_LOAD:
		return "loaded again here";
	case OP_STORE:
		return "stored here";
	case OP_CALL:
		return "passed here";
	default:
		return "flows through here";
	}
}

static void add_path(struct check *check, struct finding *finding, const struct trace *trace)
{
	const struct trace *path[MAX_PATH_STEPS], *source = trace->source;
	unsigned int count = 0;

	if (!finding)
		return;
	for (; trace && trace != source && count + 1 < MAX_PATH_STEPS;
	     trace = count < PATH_TAIL ? trace->previous : trace->last_hop)
		path[count++] = trace;
	path[count++] = source;
	while (count--)
		ptx_add_step(check, finding, path[count]->site, step_message(path[count]));
}

static const struct trace *last_overrun(struct tracker *tracker, const struct trace *trace)
{
	for (; trace && trace->previous; trace = trace->last_hop) {
		ptx_spend(tracker->check, 1);
		if (ptx_may_be_overrun(tracker, trace))
			return trace;
	}
	return NULL;
}

static void report_overrun(struct tracker *tracker, const char *what, const struct trace *trace)
{
	const struct trace *load = last_overrun(tracker, trace);
	struct spared_fields *spared = tracker->spared;

	if (!load || spared->count == MAX_SPARED ||
	    ptx_is_spared(tracker, load->field.region_key, load->field.offset / WORD))
		return;
	spared->at[spared->count++] = load->field;
	add_path(tracker->check,
		 report_warning(tracker->check, load->site, SECRET_OVERRUN,
				"%s on line %u depends on the secret '" NAME
				"' if the store on line %u can reach byte %" PRId64
				", which is loaded here",
				what, tracker->site.insn->place.line, trace->secret->where.option,
				load->previous->site.insn->place.line, load->field.offset),
		 trace);
}

static void report_leak(struct tracker *tracker, enum accel_ptx_class bug_class, const char *what,
			const struct trace *trace)
{
	if (tracker->stage == REPORTING_OVERRUNS)
		report_overrun(tracker, what, trace);
	else
		add_path(tracker->check,
			 ptx_report(tracker->check, tracker->site, ACCEL_PTX_WARNING, bug_class,
				    "%s depends on the secret '" NAME "'", what,
				    trace->secret->where.option),
			 trace);
}

void ptx_find_leaks(struct tracker *tracker)
{
	const struct insn *insn = tracker->site.insn;

	for_each_operand(operand, insn) {
		const struct trace *trace = reads_register(operand) ?
						    tracker->state->taints[operand->before].secret :
						    NULL;

		if (!trace)
			continue;
		if (controls_flow(insn, operand))
			report_leak(tracker, ACCEL_PTX_SECRET_BRANCH, "control flow", trace);
		else if (operand->flags & IN_ADDRESS)
			report_leak(tracker, ACCEL_PTX_SECRET_ADDRESS, "the address", trace);
		else if (insn->opcode->traits & IS_VARIABLE_TIME)
			report_leak(tracker, ACCEL_PTX_SECRET_DIVISION, "the time that this takes",
				    trace);
	}
}
