// SPDX-License-Identifier: MIT
/* Collects findings, and answers questions about them. */
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "lib/base/sized.h"

#define MAX_QUOTED 240

static const char *const class_names[CLASS_COUNT] = {
	[ACCEL_PTX_SYNTAX] = "syntax",
	[ACCEL_PTX_UNDECLARED] = "undeclared",
	[ACCEL_PTX_OPERAND_TYPE] = "operand-type",
	[ACCEL_PTX_NO_ENTRY] = "no-entry",
	[ACCEL_PTX_DIVERGENT_BARRIER] = "divergent-barrier",
	[ACCEL_PTX_DIVERGENT_WARP_OP] = "divergent-warp-op",
	[ACCEL_PTX_MEMBER_MASK] = "member-mask",
	[ACCEL_PTX_SHARED_RACE] = "shared-race",
	[ACCEL_PTX_UNDEFINED_REGISTER] = "undefined-register",
	[ACCEL_PTX_CARRY] = "carry",
	[ACCEL_PTX_OUT_OF_BOUNDS] = "out-of-bounds",
	[ACCEL_PTX_MISALIGNED] = "misaligned",
	[ACCEL_PTX_STATE_SPACE] = "state-space",
	[ACCEL_PTX_ENDLESS_LOOP] = "endless-loop",
	[ACCEL_PTX_LOOP_RUNS_ONCE] = "loop-runs-once",
	[ACCEL_PTX_ACCUMULATOR_RESET] = "accumulator-reset",
	[ACCEL_PTX_UNREACHABLE] = "unreachable",
	[ACCEL_PTX_LOCAL_MEMORY] = "local-memory",
	[ACCEL_PTX_SECRET_BRANCH] = "secret-branch",
	[ACCEL_PTX_SECRET_ADDRESS] = "secret-address",
	[ACCEL_PTX_SECRET_DIVISION] = "secret-division",
	[ACCEL_PTX_SECRET_UNPROVED] = "secret-unproved",
	[ACCEL_PTX_UNKNOWN_INSTRUCTION] = "unknown-instruction",
	[ACCEL_PTX_NOT_ANALYSED] = "not-analysed",
	[ACCEL_PTX_ASYNC_RACE] = "async-race",
	[ACCEL_PTX_GLOBAL_RACE] = "global-race",
	[ACCEL_PTX_UNINITIALISED_SHARED] = "uninitialised-shared",
	[ACCEL_PTX_DEADLOCK] = "deadlock",
	[ACCEL_PTX_SECRET_OVERRUN] = "secret-overrun",
	[ACCEL_PTX_NOT_CHECKED] = "not-checked",
};

static const char *const severity_names[] = { "note", "warning", "error" };

/* The instruction's text on one line, with each run of white space made one space. */
static const char *quote(struct check *check, struct place place)
{
	char text[MAX_QUOTED];
	size_t length = 0;

	for (uint32_t i = place.start; i < place.end && length < sizeof(text); i++) {
		if (!isspace((unsigned char)check->text[i]))
			text[length++] = check->text[i];
		else if (length && text[length - 1] != ' ')
			text[length++] = ' ';
	}
	return ptx_strndup(&check->result->arena, text, length);
}

/* A finding about a whole function is located at the function's first line of source. */
static const struct source_loc *source_of(struct site site)
{
	if (site.insn)
		return site.insn->origin;
	if (site.function && site.function->has_body &&
	    site.place.start == site.function->place.start)
		return site.function->insns.at[0].origin;
	return NULL;
}

static struct finding describe(struct check *check, struct site site, const char *message)
{
	struct place place = site.insn ? site.insn->place : site.place;

	return (struct finding){
		.bug = {
			.size = sizeof(struct accel_ptx_bug),
			.line = MAX(place.line, 1),
			.offset = place.start,
			.kernel = site.function ? site.function->name : NULL,
			.instruction = site.insn ? quote(check, place) : NULL,
			.message = ptx_strndup(&check->result->arena, message, strlen(message)),
		},
		.origin = source_of(site),
		.sequence = check->result->findings.count,
	};
}

struct finding *ptx_report(struct check *check, struct site site, enum accel_ptx_severity severity,
			   enum accel_ptx_class bug_class, const char *format, ...)
{
	struct accel_ptx_result *result = check->result;
	uint64_t offset = site.insn ? site.insn->place.start : site.place.start;
	bool *seen = MAP_GET(&check->arena, &check->reported,
			     offset << 32 | bug_class << 8 | severity, bool);
	bool is_ignored = check->opts.ignored >> bug_class & 1, is_past_limit;
	char message[MESSAGE_SIZE];
	struct finding finding;
	va_list args;

	if (*seen)
		return NULL;
	*seen = true;
	result->suppressed += is_ignored;
	if (is_ignored)
		return NULL;
	result->by_class[bug_class]++;
	if (++result->by_severity[severity] > ACCEL_PTX_MAX_LISTED + 1)
		return NULL;
	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	is_past_limit = result->by_severity[severity] > ACCEL_PTX_MAX_LISTED;
	if (is_past_limit) {
		snprintf(message, sizeof(message), "only the first %d %ss are listed",
			 ACCEL_PTX_MAX_LISTED, severity_names[severity]);
		severity = ACCEL_PTX_NOTE;
		bug_class = ACCEL_PTX_NOT_ANALYSED;
		result->by_class[bug_class]++;
		result->by_severity[severity]++;
	}
	finding = describe(check, site, message);
	finding.bug.bug_class = bug_class;
	finding.bug.severity = severity;
	PUSH(&result->arena, result->findings, finding);
	return is_past_limit ? NULL : &result->findings.at[finding.sequence];
}

void ptx_add_step(struct check *check, struct finding *finding, struct site site,
		  const char *message)
{
	struct finding step = describe(check, site, message);

	step.bug.bug_class = finding->bug.bug_class;
	PUSH(&check->result->arena, finding->path, step);
}

void ptx_report_unchecked(struct check *check, const struct function *function, const char *format,
			  ...)
{
	char reason[MESSAGE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	report_note(check, AT_FUNCTION(function), NOT_CHECKED, "'" NAME "' was not checked: %s",
		    ptx_function_name(check, function), reason);
	if (function->is_kernel)
		check->result->kernels.at[function->kernel_index].coverage.is_checked = false;
}

static void locate(const struct check *check, const struct source_loc *origin, const char **file,
		   uint32_t *line)
{
	const char *const *name = origin ? ptx_map_find(&check->module.files, origin->file) : NULL;

	/* Line 0 marks code that the compiler made up. */
	if (name && origin->line) {
		*file = *name;
		*line = origin->line;
	}
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	if (a->bug.offset != b->bug.offset)
		return a->bug.offset < b->bug.offset ? -1 : 1;
	return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static void locate_finding(const struct check *check, struct finding *finding)
{
	struct accel_ptx_bug *bug = &finding->bug;

	locate(check, finding->origin, &bug->cuda_file, &bug->cuda_line);
	if (finding->origin)
		locate(check, finding->origin->caller, &bug->caller_file, &bug->caller_line);
	finding->origin = NULL;
}

void ptx_finish_result(struct check *check)
{
	struct accel_ptx_result *result = check->result;
	uint32_t kept = 0;

	for_each_item(finding, result->findings) {
		locate_finding(check, finding);
		for_each_item(step, finding->path)
			locate_finding(check, step);
		if (check->opts.suppress &&
		    check->opts.suppress(check->opts.hook_arg, &finding->bug)) {
			result->by_class[finding->bug.bug_class]--;
			result->by_severity[finding->bug.severity]--;
			result->suppressed++;
		} else {
			result->findings.at[kept++] = *finding;
		}
	}
	result->findings.count = kept;
	if (result->findings.at)
		qsort(result->findings.at, result->findings.count, sizeof(struct finding),
		      compare_findings);
}

void accel_ptx_free(struct accel_ptx_result *result)
{
	if (result)
		ptx_release(&result->arena);
	free(result);
}

bool accel_ptx_is_valid(const struct accel_ptx_result *result)
{
	return !result->by_severity[ACCEL_PTX_ERROR] && !result->by_severity[ACCEL_PTX_WARNING] &&
	       !result->by_class[ACCEL_PTX_NOT_CHECKED];
}

size_t accel_ptx_count(const struct accel_ptx_result *result, enum accel_ptx_class bug_class)
{
	return (unsigned int)bug_class < CLASS_COUNT ? result->by_class[bug_class] : 0;
}

bool accel_ptx_has(const struct accel_ptx_result *result, enum accel_ptx_class bug_class)
{
	return accel_ptx_count(result, bug_class);
}

size_t accel_ptx_count_severity(const struct accel_ptx_result *result,
				enum accel_ptx_severity severity)
{
	return (unsigned int)severity <= ACCEL_PTX_ERROR ? result->by_severity[severity] : 0;
}

int accel_ptx_get_bug(const struct accel_ptx_result *result, size_t index,
		      struct accel_ptx_bug *bug)
{
	if (index >= result->findings.count)
		return -ENOENT;
	return FILL_SIZED(bug, &result->findings.at[index].bug, caller_line);
}

int accel_ptx_get_step(const struct accel_ptx_result *result, size_t index, size_t number,
		       struct accel_ptx_bug *step)
{
	if (index >= result->findings.count || number >= result->findings.at[index].path.count)
		return -ENOENT;
	return FILL_SIZED(step, &result->findings.at[index].path.at[number].bug, caller_line);
}

size_t accel_ptx_count_suppressed(const struct accel_ptx_result *result)
{
	return result->suppressed;
}

bool accel_ptx_option_matched(const struct accel_ptx_result *result, const char *option)
{
	for_each_item(matched, result->matched_options)
		if (!strcmp(*matched, option))
			return true;
	return false;
}

int accel_ptx_get_coverage(const struct accel_ptx_result *result, size_t index,
			   struct accel_ptx_coverage *coverage)
{
	if (index >= result->kernels.count)
		return -ENOENT;
	return FILL_SIZED(coverage, &result->kernels.at[index].coverage, is_checked);
}

const char *accel_ptx_kernel(const struct accel_ptx_result *result, size_t index)
{
	return index < result->kernels.count ? result->kernels.at[index].name : NULL;
}

size_t accel_ptx_lines(const struct accel_ptx_result *result)
{
	return result->lines;
}

const char *accel_ptx_class_name(enum accel_ptx_class bug_class)
{
	return (unsigned int)bug_class < CLASS_COUNT ? class_names[bug_class] : NULL;
}

const char *accel_ptx_severity_name(enum accel_ptx_severity severity)
{
	return (unsigned int)severity <= ACCEL_PTX_ERROR ? severity_names[severity] : NULL;
}
