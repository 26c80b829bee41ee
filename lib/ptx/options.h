/* SPDX-License-Identifier: MIT */
/* The options that name kernels and their parameters: block sizes, assumptions and secrets. */
#ifndef LIB_PTX_OPTIONS_H
#define LIB_PTX_OPTIONS_H

#include "check.h"

#define MAX_OFFSET INT32_MAX

/* "[KERNEL:]PARAM[+OFFSET]" */
struct param_ref {
	const char *option; /* the whole text that it is part of */
	const char *kernel; /* NULL for every kernel */
	const char *param;
	uint64_t offset;
};

/* What the user states about an integer in a kernel's parameters. */
struct assumption {
	struct param_ref where;
	int64_t low, high;
	int64_t divisor;
};

struct secret {
	struct param_ref where;
	uint64_t start; /* in the memory behind a pointer */
	uint64_t length; /* 0 for all of the rest */
	bool is_pointee;
	bool is_used; /* some kernel reads it, or accesses the memory */
};

struct secret *ptx_parse_secrets(struct check *check);

/* The parameter of @kernel that @ref names, or NULL. */
const struct symbol *ptx_find_param(struct check *check, const struct param_ref *ref,
				    const struct function *kernel);

struct assumption ptx_assumption_about(struct check *check, const struct function *kernel,
				       const struct symbol *param, uint64_t offset);

#endif
