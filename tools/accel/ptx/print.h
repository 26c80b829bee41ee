/* SPDX-License-Identifier: MIT */
/* The result of checking a module: as text, as JSON, or as part of a SARIF log. */
#ifndef TOOLS_ACCEL_PTX_PRINT_H
#define TOOLS_ACCEL_PTX_PRINT_H

#include <accel/ptx.h>
#include <jansson.h>

#include "module.h"

#define for_each_bug(index, bug, result) \
	for (size_t index = 0; !accel_ptx_get_bug(result, index, bug); (index)++)

/* A copy to be freed, or NULL if @name is not a C++ name. */
char *demangle(const char *name);

static inline bool has_ptx_bugs(const struct accel_ptx_result *result)
{
	return accel_ptx_count_severity(result, ACCEL_PTX_ERROR) ||
	       accel_ptx_count_severity(result, ACCEL_PTX_WARNING);
}

/* "valid", "invalid" or "not checked" */
const char *ptx_verdict(const struct accel_ptx_result *result);

void print_ptx_text(const struct ptx_module *module, const struct accel_ptx_result *result);
void print_ptx_json(const struct ptx_module *module, const struct accel_ptx_result *result);

/* Strings with control characters escaped; null for NULL. */
json_t *printable_json(const char *text);
json_t *demangled_json(const char *name);

/* Takes over @item, and dies if that is NULL. */
void append_json(json_t *array, json_t *item);

/* An array with an object for each kernel. */
json_t *coverage_json(const struct accel_ptx_result *result);

struct sarif_log {
	json_t *results, *failures, *modules;
};

struct sarif_log sarif_begin(void);
void sarif_add_module(struct sarif_log *log, const struct ptx_module *module,
		      const struct accel_ptx_result *result);
void sarif_add_failure(struct sarif_log *log, const char *path, const char *cause);
void sarif_print(struct sarif_log *log);

#endif
