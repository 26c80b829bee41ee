// SPDX-License-Identifier: MIT
/* Runs the passes. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "flow.h"
#include "lib/base/sized.h"

/* The work allowed to the flow analyses. Compiler output needs only a small part of it. */
#define WORK_PER_INSN 1000

static void log_failure(const struct check *check, const char *message)
{
	if (check->opts.log)
		check->opts.log(check->opts.log_arg, ACCEL_LOG_ERROR, message);
}

void ptx_fail(struct check *check, int error, const char *format, ...)
{
	char message[MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	log_failure(check, message);
	longjmp(check->failure, error);
}

bool ptx_run_within(struct check *check, int64_t work, void (*pass)(struct check *, void *),
		    void *arg)
{
	check->work_left = work;
	if (setjmp(check->out_of_work))
		return false;
	pass(check, arg);
	return true;
}

static void analyse_flow(struct check *check, void *arg)
{
	struct function *function = arg;

	ptx_build_cfg(check, function);
	ptx_build_ssa(check, function);
	ptx_find_facts(check, function);
	ptx_check_definitions(check, function);
	ptx_check_addresses(check, function);
	ptx_check_accumulators(check, function);
	ptx_check_loops(check, function);
}

static void check_function(struct check *check, struct function *function)
{
	ptx_check_operands(check, function);
	if (function->is_broken) {
		ptx_report_unchecked(check, function,
				     "its flow cannot be followed, for the reasons given in it");
	} else if (!ptx_run_within(check, (int64_t)WORK_PER_INSN * function->insns.count,
				   analyse_flow, function)) {
		function->flow = NULL;
		ptx_report_unchecked(check, function,
				     "its flow is too complex to analyse in linear time");
	}
	ptx_release(&check->scratch);
}

static void check_entry_points(struct check *check)
{
	const struct site top = { .place.line = 1 };

	if (check->result->kernels.count || !check->module.is_complete)
		return;
	if (check->module.insn_count)
		report_note(check, top, NO_ENTRY,
			    "no kernel: this is a module of device functions");
	else if (check->module.variable_count)
		report_note(check, top, NO_ENTRY, "no kernel: this is a module of variables");
	else
		report_note(check, top, NO_ENTRY, "no kernel: the module has no device code");
}

static void check_options(struct check *check)
{
	const struct accel_ptx_opts *opts = &check->opts;
	uint64_t threads = 1;

	if (opts->reserved || opts->flags & ~ACCEL_PTX_PARTIAL ||
	    (opts->secret_count && !opts->secrets) || (opts->block_count && !opts->blocks) ||
	    (opts->assumption_count && !opts->assumptions))
		ptx_fail(check, EINVAL, "a reserved option is set, or a list of options is NULL");
	for (int i = 0; i < 3; i++)
		threads *= MIN(MAX(opts->block[i], 1), MAX_THREADS + 1);
	if (threads > MAX_THREADS || (threads > 1 && !opts->block[0]) || opts->block[2] > MAX_DEPTH)
		ptx_fail(check, EINVAL, "a block has from 1 to %d threads, and at most %d along z",
			 MAX_THREADS, MAX_DEPTH);
}

static void run_passes(struct check *check, const char *text, size_t length)
{
	check_options(check);
	if (length > ACCEL_PTX_MAX_SIZE)
		ptx_fail(check, E2BIG, "the text is over the limit of %u MiB",
			 ACCEL_PTX_MAX_SIZE >> 20);
	check->text = ptx_strndup(&check->arena, length ? text : "", length);
	check->length = length;
	ptx_read(check);
	ptx_apply_options(check);
	check_entry_points(check);
	for_each_item(function, check->module.functions)
		if ((*function)->has_body)
			check_function(check, *function);
	ptx_check_secrets(check);
	ptx_check_threads(check);
	ptx_finish_result(check);
}

static int run_or_fail(struct check *check, const char *text, size_t length)
{
	switch (setjmp(check->failure)) {
	case 0:
		run_passes(check, text, length);
		return 0;
	case E2BIG:
		return -E2BIG;
	case EINVAL:
		return -EINVAL;
	case ENOENT:
		return -ENOENT;
	default:
		log_failure(check, "out of memory");
		return -ENOMEM;
	}
}

int accel_ptx_validate(const char *text, size_t length, const struct accel_ptx_opts *opts,
		       struct accel_ptx_result **result)
{
	struct check check = { 0 };
	int err;

	if (!result)
		return -EINVAL;
	*result = NULL;
	if (!text && length)
		return -EINVAL;
	err = COPY_SIZED(&check.opts, opts, log_arg);
	if (err)
		return err;
	check.result = calloc(1, sizeof(*check.result));
	if (!check.result)
		return -ENOMEM;
	check.arena.out_of_memory = &check.failure;
	check.result->arena = check.scratch = check.run_arena = check.arena;

	err = run_or_fail(&check, text, length);
	free(check.demangled);
	ptx_release(&check.arena);
	ptx_release(&check.scratch);
	ptx_release(&check.run_arena);
	check.result->arena.out_of_memory = NULL;
	if (err)
		accel_ptx_free(check.result);
	else
		*result = check.result;
	return err;
}
