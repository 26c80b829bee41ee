/* SPDX-License-Identifier: MIT */
/* A static checker for PTX. It needs no GPU, no toolkit and no context. See docs/ptx.md. */
#ifndef ACCEL_PTX_H
#define ACCEL_PTX_H

#include <accel/context.h>

/* Text past one of these limits is refused with -E2BIG. */
#define ACCEL_PTX_MAX_SIZE (256U << 20)
#define ACCEL_PTX_MAX_NESTING 64 /* of braces, brackets and parentheses */
#define ACCEL_PTX_MAX_NAME 65536
#define ACCEL_PTX_MAX_OPERANDS 4096 /* of one instruction */

/* A result lists this many bugs of each severity. Further ones are only counted. */
#define ACCEL_PTX_MAX_LISTED 10000

enum accel_ptx_severity {
	ACCEL_PTX_NOTE, /* correct code can have it */
	ACCEL_PTX_WARNING, /* likely */
	ACCEL_PTX_ERROR, /* proved */
};

enum accel_ptx_class {
	ACCEL_PTX_SYNTAX,
	ACCEL_PTX_UNDECLARED,
	ACCEL_PTX_OPERAND_TYPE,
	ACCEL_PTX_NO_ENTRY,
	ACCEL_PTX_DIVERGENT_BARRIER,
	ACCEL_PTX_DIVERGENT_WARP_OP,
	ACCEL_PTX_MEMBER_MASK,
	ACCEL_PTX_SHARED_RACE,
	ACCEL_PTX_UNDEFINED_REGISTER,
	ACCEL_PTX_CARRY,
	ACCEL_PTX_OUT_OF_BOUNDS,
	ACCEL_PTX_MISALIGNED,
	ACCEL_PTX_STATE_SPACE,
	ACCEL_PTX_ENDLESS_LOOP,
	ACCEL_PTX_LOOP_RUNS_ONCE,
	ACCEL_PTX_ACCUMULATOR_RESET,
	ACCEL_PTX_UNREACHABLE,
	ACCEL_PTX_LOCAL_MEMORY,
	ACCEL_PTX_SECRET_BRANCH,
	ACCEL_PTX_SECRET_ADDRESS,
	ACCEL_PTX_SECRET_DIVISION,
	ACCEL_PTX_SECRET_UNPROVED,
	ACCEL_PTX_UNKNOWN_INSTRUCTION,
	ACCEL_PTX_NOT_ANALYSED,
	ACCEL_PTX_ASYNC_RACE,
	ACCEL_PTX_GLOBAL_RACE,
	ACCEL_PTX_UNINITIALISED_SHARED,
	ACCEL_PTX_DEADLOCK,
	ACCEL_PTX_SECRET_OVERRUN,
	ACCEL_PTX_NOT_CHECKED, /* a note, but it keeps the text from being valid */
};

/* The text is one of several, so an option may name a kernel that it lacks. */
#define ACCEL_PTX_PARTIAL (1U << 0)

struct accel_ptx_bug;

struct accel_ptx_opts {
	size_t size;
	/*
	 * Each is "[KERNEL:]PARAM[+OFFSET[,LENGTH]]", for bytes of a parameter, or
	 * "*[KERNEL:]PARAM[+OFFSET][@START,LENGTH]", for memory behind the pointer at OFFSET in it.
	 * PARAM is the parameter's name, or its position from 0. The default is all of the rest.
	 */
	const char *const *secrets;
	size_t secret_count;
	/* The block size, for kernels without .reqntid. All 0: inferred from each kernel. */
	uint32_t block[3];
	uint32_t reserved;
	accel_log_fn log; /* gets the cause of a failure */
	void *log_arg;

	const char *const *blocks; /* each is "KERNEL=X[xY[xZ]]", and overrides @block */
	size_t block_count;
	/* Each is "[KERNEL:]PARAM[+OFFSET]", followed by "=VALUE", "=LOW..HIGH" or "%DIVISOR". */
	const char *const *assumptions;
	size_t assumption_count;
	uint64_t ignored; /* bit N drops the findings of class N */
	uint64_t flags;
	/* Each may be NULL. They are called on the caller's thread, with @hook_arg. */
	bool (*suppress)(void *arg, const struct accel_ptx_bug *bug); /* true drops the finding */
	char *(*demangle)(void *arg, const char *name); /* memory from malloc(), or NULL */
	void *hook_arg;
};

/* Its strings belong to the result. They quote the input, so they can hold any byte but NUL. */
struct accel_ptx_bug {
	size_t size;
	uint32_t bug_class; /* enum accel_ptx_class */
	uint32_t severity; /* enum accel_ptx_severity */
	uint32_t line; /* from 1 */
	uint32_t offset; /* in bytes from the start of the text */
	const char *kernel; /* or device function; NULL outside one */
	const char *instruction; /* NULL if the bug is not about one */
	const char *message;
	/* From .loc, or NULL: the source, and for inlined code the outermost call. */
	const char *cuda_file;
	const char *caller_file;
	uint32_t cuda_line;
	uint32_t caller_line;
};

/* How much of a kernel was analysed for races and divergence. Counts are of instructions. */
struct accel_ptx_coverage {
	size_t size;
	uint32_t block[3]; /* all 0 if the kernel has nothing that depends on it */
	uint32_t shared_accesses, shared_accesses_analysed;
	uint32_t barriers, barriers_analysed; /* with the waits and arrivals of asynchronous work */
	bool is_block_inferred;
	bool is_checked; /* false whether or not its ACCEL_PTX_NOT_CHECKED note was dropped */
};

struct accel_ptx_result;

/*
 * Checks @length bytes of @text. Returns 0 and a result, whether or not the text is valid PTX;
 * -E2BIG past a limit; -EINVAL for a bad option; -ENOENT for an option that names no kernel or
 * parameter; or -ENOMEM. @opts may be NULL.
 */
ACCEL_API ACCEL_MUST_CHECK int accel_ptx_validate(const char *text, size_t length,
						  const struct accel_ptx_opts *opts,
						  struct accel_ptx_result **result);

/* NULL is allowed. */
ACCEL_API void accel_ptx_free(struct accel_ptx_result *result);

/* True if there is no error, no warning and no ACCEL_PTX_NOT_CHECKED note. */
ACCEL_API ACCEL_MUST_CHECK bool accel_ptx_is_valid(const struct accel_ptx_result *result);

/* These two count notes as well. */
ACCEL_API size_t accel_ptx_count(const struct accel_ptx_result *result,
				 enum accel_ptx_class bug_class);
ACCEL_API bool accel_ptx_has(const struct accel_ptx_result *result, enum accel_ptx_class bug_class);

ACCEL_API size_t accel_ptx_count_severity(const struct accel_ptx_result *result,
					  enum accel_ptx_severity severity);

/* Fills in bug @index, from 0, in the order of the text. Returns -ENOENT past the last. */
ACCEL_API int accel_ptx_get_bug(const struct accel_ptx_result *result, size_t index,
				struct accel_ptx_bug *bug);

/*
 * A secret- bug has a path, from the instruction that loads the secret to the one before its use.
 * That of a race is the other access. Fills in @step with step @number of the path, from 0.
 * Returns -ENOENT past the last.
 */
ACCEL_API int accel_ptx_get_step(const struct accel_ptx_result *result, size_t index, size_t number,
				 struct accel_ptx_bug *step);

/* How many findings the options @ignored and @suppress dropped. */
ACCEL_API size_t accel_ptx_count_suppressed(const struct accel_ptx_result *result);

/* Whether @option, one of the secrets, blocks or assumptions, applied to a kernel of the text. */
ACCEL_API bool accel_ptx_option_matched(const struct accel_ptx_result *result, const char *option);

/* Fills in the coverage of kernel @index, from 0. Returns -ENOENT past the last. */
ACCEL_API int accel_ptx_get_coverage(const struct accel_ptx_result *result, size_t index,
				     struct accel_ptx_coverage *coverage);

/* The name of kernel @index, from 0. NULL past the last. */
ACCEL_API const char *accel_ptx_kernel(const struct accel_ptx_result *result, size_t index);

/* The lines analysed: all of them, or those up to a syntax error that stopped the parser. */
ACCEL_API size_t accel_ptx_lines(const struct accel_ptx_result *result);

/* Such as "shared-race" and "warning". NULL past the last. */
ACCEL_API const char *accel_ptx_class_name(enum accel_ptx_class bug_class);
ACCEL_API const char *accel_ptx_severity_name(enum accel_ptx_severity severity);

#endif
