// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"
#include "print.h"

/* How much of a long source line is shown on each side of the bug. */
#define EXCERPT_REACH 160

/* The summary names this many different block sizes. */
#define MAX_SHAPES 4

char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

char *demangle(const char *name)
{
	/* Without the prefix it would take a kernel named "f" for the type float. */
	return strncmp(name, "_Z", 2) ? NULL : __cxa_demangle(name, NULL, NULL, NULL);
}

const char *ptx_verdict(const struct accel_ptx_result *result)
{
	if (accel_ptx_is_valid(result))
		return "valid";
	return has_ptx_bugs(result) ? "invalid" : "not checked";
}

static void print_text(const char *before, const char *text)
{
	char *safe = printable(text);

	printf("%s%s", before, safe);
	free(safe);
}

static void print_excerpt(const struct ptx_module *module, const struct accel_ptx_bug *bug)
{
	char line[2 * EXCERPT_REACH + 1];
	size_t at = bug->offset, length = 0;

	while (at && bug->offset - at < EXCERPT_REACH && !strchr("\r\n", module->text[at - 1]))
		at--;
	for (;
	     at < module->length && length + 1 < sizeof(line) && !strchr("\r\n", module->text[at]);
	     at++)
		line[length++] = module->text[at] == '\t' ? ' ' : module->text[at];
	line[length] = '\0';
	printf("%7u |", bug->line);
	print_text(" ", line + strspn(line, " "));
	putchar('\n');
}

static void print_source_line(const struct accel_ptx_bug *bug)
{
	print_text("from ", bug->cuda_file);
	printf(":%u", bug->cuda_line);
	if (bug->caller_file) {
		print_text(", inlined at ", bug->caller_file);
		printf(":%u", bug->caller_line);
	}
}

static void print_path(const struct accel_ptx_result *result, size_t index)
{
	struct accel_ptx_bug step = { .size = sizeof(step) };

	for (size_t i = 0; !accel_ptx_get_step(result, index, i, &step); i++) {
		printf("        | line %u, %s:", step.line, step.message);
		print_text(" ", step.instruction);
		if (step.cuda_file) {
			putchar(' ');
			print_source_line(&step);
		}
		putchar('\n');
	}
}

static void print_bug(const struct ptx_module *module, const struct accel_ptx_bug *bug)
{
	/* The user has no PTX file to open, so the place is one in the source. */
	bool leads_with_source = module->origin == FROM_CUDA_SOURCE && bug->cuda_file;
	char *function = bug->kernel ? demangle(bug->kernel) : NULL;

	print_text("", leads_with_source ? bug->caller_file ?: bug->cuda_file : module->name);
	printf(":%u: %s:", leads_with_source ? bug->caller_line ?: bug->cuda_line : bug->line,
	       accel_ptx_severity_name(bug->severity));
	print_text(" ", bug->message);
	printf(" [%s]\n", accel_ptx_class_name(bug->bug_class));
	if (bug->bug_class != ACCEL_PTX_NO_ENTRY)
		print_excerpt(module, bug);
	if (function) {
		print_text("        | in ", function);
		putchar('\n');
	}
	if (bug->cuda_file && (!leads_with_source || bug->caller_file)) {
		printf("        | ");
		print_source_line(bug);
		putchar('\n');
	}
	free(function);
}

static void print_count(const char *before, size_t count, const char *noun)
{
	printf("%s%zu %s%s", before, count, noun, count == 1 ? "" : "s");
}

static void print_share(const char *before, size_t analysed, size_t total, const char *one,
			const char *many)
{
	printf("%s%zu%% of %zu %s", before, total ? 100 * analysed / total : 100, total,
	       total == 1 ? one : many);
}

static void print_shapes(const struct accel_ptx_result *result)
{
	struct accel_ptx_coverage kernel = { .size = sizeof(kernel) }, shown[MAX_SHAPES];
	size_t count = 0;

	for (size_t i = 0; !accel_ptx_get_coverage(result, i, &kernel); i++) {
		bool is_new = kernel.block[0];

		for (size_t j = 0; j < count; j++)
			is_new &= memcmp(shown[j].block, kernel.block, sizeof(kernel.block)) ||
				  shown[j].is_block_inferred != kernel.is_block_inferred;
		if (!is_new)
			continue;
		if (count == MAX_SHAPES) {
			printf(" and others");
			return;
		}
		printf("%s%u", count ? ", " : "; block ", kernel.block[0]);
		if (kernel.block[1] * kernel.block[2] > 1)
			printf("x%u", kernel.block[1]);
		if (kernel.block[2] > 1)
			printf("x%u", kernel.block[2]);
		printf("%s", kernel.is_block_inferred ? " (assumed)" : "");
		shown[count++] = kernel;
	}
}

static void print_summary(const struct ptx_module *module, const struct accel_ptx_result *result)
{
	struct accel_ptx_coverage kernel = { .size = sizeof(kernel) }, sum = { 0 };
	size_t kernels = 0, unchecked = 0;

	for (; !accel_ptx_get_coverage(result, kernels, &kernel); kernels++) {
		sum.shared_accesses += kernel.shared_accesses;
		sum.shared_accesses_analysed += kernel.shared_accesses_analysed;
		sum.barriers += kernel.barriers;
		sum.barriers_analysed += kernel.barriers_analysed;
		unchecked += !kernel.is_checked;
	}
	print_text("", module->name);
	printf(": %s", ptx_verdict(result));
	print_count(": ", kernels, "kernel");
	if (unchecked)
		printf(" (%zu not checked)", unchecked);
	print_count(", ", accel_ptx_lines(result), "line");
	for (int severity = ACCEL_PTX_ERROR; severity >= ACCEL_PTX_NOTE; severity--)
		print_count(", ", accel_ptx_count_severity(result, severity),
			    accel_ptx_severity_name(severity));
	if (accel_ptx_count_suppressed(result))
		printf(", %zu suppressed", accel_ptx_count_suppressed(result));
	if (sum.shared_accesses || sum.barriers) {
		print_share("; analysed ", sum.shared_accesses_analysed, sum.shared_accesses,
			    "shared access", "shared accesses");
		print_share(" and ", sum.barriers_analysed, sum.barriers, "barrier", "barriers");
	}
	print_shapes(result);
	putchar('\n');
}

void print_ptx_text(const struct ptx_module *module, const struct accel_ptx_result *result)
{
	struct accel_ptx_bug bug = { .size = sizeof(bug) };

	for_each_bug(index, &bug, result)
	{
		print_bug(module, &bug);
		print_path(result, index);
	}
	print_summary(module, result);
}
