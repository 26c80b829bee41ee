// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "cli.h"
#include "output.h"
#include "print.h"

json_t *printable_json(const char *text)
{
	char *safe = text ? printable(text) : NULL;
	json_t *json = safe ? json_string(safe) : json_null();

	free(safe);
	return must(json);
}

json_t *demangled_json(const char *name)
{
	char *plain = name ? demangle(name) : NULL;
	json_t *json = printable_json(plain ?: name);

	free(plain);
	return json;
}

void append_json(json_t *array, json_t *item)
{
	must(json_array_append_new(array, item) ? NULL : array);
}

static json_t *share_json(uint32_t analysed, uint32_t total)
{
	return json_pack("{sI sI}", "analysed", (json_int_t)analysed, "total", (json_int_t)total);
}

json_t *coverage_json(const struct accel_ptx_result *result)
{
	struct accel_ptx_coverage kernel = { .size = sizeof(kernel) };
	json_t *kernels = must(json_array());

	for (size_t i = 0; !accel_ptx_get_coverage(result, i, &kernel); i++) {
		const char *name = accel_ptx_kernel(result, i);
		json_t *block = kernel.block[0] ? json_pack("[iii]", kernel.block[0],
							    kernel.block[1], kernel.block[2]) :
						  json_null();

		append_json(kernels,
			    json_pack("{so so sb so sb so so}", "kernel", printable_json(name),
				      "function", demangled_json(name), "checked",
				      kernel.is_checked, "block", block, "block_assumed",
				      kernel.is_block_inferred, "shared_accesses",
				      share_json(kernel.shared_accesses_analysed,
						 kernel.shared_accesses),
				      "barriers",
				      share_json(kernel.barriers_analysed, kernel.barriers)));
	}
	return kernels;
}

static json_t *location_json(const char *file, uint32_t line)
{
	return file ? json_pack("{so sI}", "file", printable_json(file), "line", (json_int_t)line) :
		      json_null();
}

/* The members that a bug and a step of its path both have. */
static json_t *site_json(const struct accel_ptx_bug *bug)
{
	return must(json_pack("{sI so so so so}", "line", (json_int_t)bug->line, "instruction",
			      printable_json(bug->instruction), "message",
			      printable_json(bug->message), "cuda",
			      location_json(bug->cuda_file, bug->cuda_line), "inlined_at",
			      location_json(bug->caller_file, bug->caller_line)));
}

static json_t *bug_json(const struct accel_ptx_result *result, size_t index,
			const struct accel_ptx_bug *bug)
{
	struct accel_ptx_bug step = { .size = sizeof(step) };
	json_t *path = must(json_array());
	json_t *json = must(json_pack("{ss ss so}", "class", accel_ptx_class_name(bug->bug_class),
				      "severity", accel_ptx_severity_name(bug->severity), "kernel",
				      printable_json(bug->kernel)));
	int err = json_object_update_new(json, site_json(bug));

	for (size_t i = 0; !accel_ptx_get_step(result, index, i, &step); i++)
		append_json(path, site_json(&step));
	err |= json_object_update_new(
		json, json_pack("{so so}", "function", demangled_json(bug->kernel), "path", path));
	return must(err ? NULL : json);
}

void print_ptx_json(const struct ptx_module *module, const struct accel_ptx_result *result)
{
	json_t *kernels = must(json_array()), *bugs = must(json_array());
	struct accel_ptx_bug bug = { .size = sizeof(bug) };

	for (size_t i = 0; accel_ptx_kernel(result, i); i++)
		append_json(kernels, printable_json(accel_ptx_kernel(result, i)));
	for_each_bug(index, &bug, result) append_json(bugs, bug_json(result, index, &bug));
	write_json(stdout,
		   must(json_pack("{so sb ss sI so so sI so}", "file", printable_json(module->name),
				  "valid", accel_ptx_is_valid(result), "verdict",
				  ptx_verdict(result), "lines", (json_int_t)accel_ptx_lines(result),
				  "kernels", kernels, "bugs", bugs, "suppressed",
				  (json_int_t)accel_ptx_count_suppressed(result), "coverage",
				  coverage_json(result))),
		   JSON_COMPACT);
	putchar('\n');
}
