// SPDX-License-Identifier: MIT
/* SARIF 2.1.0, which code-scanning services read. All files go into one run. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "output.h"
#include "print.h"

#define SCHEMA \
	"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

/* Services find a file by its path from the root of the checkout, where CI runs. */
static const char *strip_current_folder(const char *path)
{
	char *folder = getcwd(NULL, 0);
	size_t length = folder ? strlen(folder) : 0;

	if (length > 1 && !strncmp(path, folder, length) && path[length] == '/')
		path += length + strspn(path + length, "/");
	free(folder);
	return path;
}

static json_t *uri_json(const char *full_path)
{
	const char *path = strip_current_folder(full_path);
	char *uri = xcalloc(sizeof("file://") + 3 * strlen(path), 1);
	char *end = stpcpy(uri, *path == '/' ? "file://" : "");
	json_t *json;

	for (const unsigned char *c = (const unsigned char *)path; *c; c++)
		end += sprintf(end,
			       (*c < 0x80 && isalnum(*c)) || strchr("/-._~", *c) ? "%c" : "%%%02X",
			       *c);
	json = json_string(uri);
	free(uri);
	return json;
}

/* A line of 0 means the file as a whole. */
static json_t *physical_location(const char *path, uint32_t line)
{
	return json_pack("{s{so} so*}", "artifactLocation", "uri", uri_json(path), "region",
			 line ? json_pack("{sI}", "startLine", (json_int_t)line) : NULL);
}

static json_t *message_json(const char *text)
{
	return json_pack("{so}", "text", printable_json(text));
}

static json_t *location_json(const struct ptx_module *module, const struct accel_ptx_bug *bug,
			     const char *message)
{
	json_t *place, *function = NULL;

	/* The outermost call is in the user's own code, while the instruction may be in a header.
	 */
	if (bug->cuda_file)
		place = physical_location(bug->caller_file ?: bug->cuda_file,
					  bug->caller_line ?: bug->cuda_line);
	else
		place = physical_location(module->path,
					  module->origin == FROM_TEXT ? bug->line : 0);
	if (bug->kernel)
		function =
			json_pack("[{so so ss}]", "fullyQualifiedName", demangled_json(bug->kernel),
				  "decoratedName", printable_json(bug->kernel), "kind", "function");
	return json_pack("{so so* so*}", "physicalLocation", place, "logicalLocations", function,
			 "message", message ? message_json(message) : NULL);
}

/* NULL if the bug has no path. */
static json_t *code_flows(const struct ptx_module *module, const struct accel_ptx_result *result,
			  size_t index, const struct accel_ptx_bug *bug)
{
	struct accel_ptx_bug step = { .size = sizeof(step) };
	json_t *steps;

	if (accel_ptx_get_step(result, index, 0, &step))
		return NULL;
	steps = must(json_array());
	for (size_t i = 0; !accel_ptx_get_step(result, index, i, &step); i++)
		append_json(steps, json_pack("{so}", "location",
					     location_json(module, &step, step.message)));
	append_json(steps, json_pack("{so}", "location", location_json(module, bug, bug->message)));
	return must(json_pack("[{s[{so}]}]", "threadFlows", "locations", steps));
}

struct sarif_log sarif_begin(void)
{
	return (struct sarif_log){ must(json_array()), must(json_array()), must(json_array()) };
}

void sarif_add_module(struct sarif_log *log, const struct ptx_module *module,
		      const struct accel_ptx_result *result)
{
	struct accel_ptx_bug bug = { .size = sizeof(bug) };

	for_each_bug(index, &bug, result)
	{
		/* Unlike other notes this one fails the check, so it must be seen. */
		enum accel_ptx_severity level =
			bug.bug_class == ACCEL_PTX_NOT_CHECKED ? ACCEL_PTX_WARNING : bug.severity;

		append_json(log->results,
			    json_pack("{ss si ss so s[o] so* s{so sI so}}", "ruleId",
				      accel_ptx_class_name(bug.bug_class), "ruleIndex",
				      bug.bug_class, "level", accel_ptx_severity_name(level),
				      "message", message_json(bug.message), "locations",
				      location_json(module, &bug, NULL), "codeFlows",
				      code_flows(module, result, index, &bug), "properties",
				      "module", printable_json(module->name), "ptxLine",
				      (json_int_t)bug.line, "instruction",
				      printable_json(bug.instruction)));
	}
	append_json(log->modules,
		    json_pack("{so ss so}", "module", printable_json(module->name), "verdict",
			      ptx_verdict(result), "coverage", coverage_json(result)));
}

void sarif_add_failure(struct sarif_log *log, const char *path, const char *cause)
{
	json_t *locations =
		path ? json_pack("[{so}]", "physicalLocation", physical_location(path, 0)) : NULL;

	append_json(log->failures, json_pack("{ss so so*}", "level", "error", "message",
					     message_json(cause), "locations", locations));
}

void sarif_print(struct sarif_log *log)
{
	json_t *rules = must(json_array()), *run;

	for (unsigned int i = 0; accel_ptx_class_name(i); i++)
		append_json(rules, json_pack("{ss}", "id", accel_ptx_class_name(i)));
	run = json_pack("{s{s{ss ss so}} s[{sb so}] so s{so}}", "tool", "driver", "name",
			"accel ptx", "version", accel_version(), "rules", rules, "invocations",
			"executionSuccessful", !json_array_size(log->failures),
			"toolExecutionNotifications", log->failures, "results", log->results,
			"properties", "modules", log->modules);
	write_json(
		stdout,
		must(json_pack("{ss ss s[o]}", "$schema", SCHEMA, "version", "2.1.0", "runs", run)),
		JSON_COMPACT);
	putchar('\n');
}
