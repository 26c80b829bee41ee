/* SPDX-License-Identifier: MIT */
/* Gets PTX out of a file: as it stands, from CUDA source by nvcc, or from a binary by cuobjdump. */
#ifndef TOOLS_ACCEL_PTX_MODULE_H
#define TOOLS_ACCEL_PTX_MODULE_H

#include <stdbool.h>
#include <stddef.h>

enum ptx_origin {
	FROM_TEXT,
	FROM_CUDA_SOURCE,
	FROM_BINARY,
};

struct ptx_module {
	const char *path;
	const char *name; /* the path, and for a binary the module's number and target */
	enum ptx_origin origin;
	const char *text;
	size_t length;
};

struct read_options {
	const char *arch; /* for CUDA source */
	const char **nvcc_extra;
	size_t nvcc_extra_count;
	bool allows_machine_code; /* a binary may have kernels with no PTX beside those with it */
};

typedef void (*ptx_module_fn)(const struct ptx_module *module, void *arg);

/* Calls @visit on each module in the file. Returns NULL, or the cause of a failure, to be freed. */
char *read_ptx_modules(const char *path, const struct read_options *opts, ptx_module_fn visit,
		       void *arg);

#endif
