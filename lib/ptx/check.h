/* SPDX-License-Identifier: MIT */
/* One run of the checker: its state, how passes report, and the passes in their order. */
#ifndef LIB_PTX_CHECK_H
#define LIB_PTX_CHECK_H

#include <accel/ptx.h>

#include "ir.h"

#define CLASS_COUNT (ACCEL_PTX_NOT_CHECKED + 1)
#define MESSAGE_SIZE 320

#define PRINTF(index) __attribute__((format(printf, index, (index) + 1)))

struct finding {
	struct accel_ptx_bug bug;
	const struct source_loc *origin; /* until the result is finished: .file can come last */
	uint32_t sequence;
	VECTOR(struct finding) path;
};

struct kernel_record {
	const char *name;
	struct accel_ptx_coverage coverage;
};

struct accel_ptx_result {
	struct arena arena;
	VECTOR(struct finding) findings;
	VECTOR(struct kernel_record) kernels;
	VECTOR(const char *) matched_options;
	size_t suppressed;
	size_t by_class[CLASS_COUNT];
	size_t by_severity[ACCEL_PTX_ERROR + 1];
	size_t lines;
};

struct check {
	struct accel_ptx_opts opts;
	const char *text; /* a copy, with a NUL after it */
	uint32_t length;
	struct module module;
	struct accel_ptx_result *result;
	struct map reported;
	struct assumption *assumptions; /* see options.h */
	char *demangled; /* the latest answer of opts.demangle */
	struct arena arena; /* for the whole run */
	struct arena scratch; /* for one pass over one function */
	struct arena run_arena; /* for one symbolic execution of a kernel */
	jmp_buf failure;
	jmp_buf out_of_work;
	int64_t work_left;
};

/* Logs the cause, and makes accel_ptx_validate() return -@error. */
_Noreturn void ptx_fail(struct check *check, int error, const char *format, ...) PRINTF(3);

/*
 * Runs @pass, unless it spends more than @work; then it is abandoned and false is returned.
 * A pass calls ptx_spend() for every step that could make it slower than linear.
 */
bool ptx_run_within(struct check *check, int64_t work, void (*pass)(struct check *, void *),
		    void *arg);

static inline void ptx_spend(struct check *check, int64_t work)
{
	check->work_left -= work;
	if (check->work_left < 0)
		longjmp(check->out_of_work, 1);
}

/* What a bug is about. Without an instruction, the place is used. */
struct site {
	const struct function *function;
	const struct insn *insn;
	struct place place;
};

#define AT(function_, insn_) ((struct site){ .function = (function_), .insn = (insn_) })
#define AT_FUNCTION(function_) \
	((struct site){ .function = (function_), .place = (function_)->place })

/*
 * Only the first report of each class and severity about a site is kept. Returns the finding,
 * which is valid until the next report, or NULL if it is not listed.
 */
struct finding *ptx_report(struct check *check, struct site site, enum accel_ptx_severity severity,
			   enum accel_ptx_class bug_class, const char *format, ...) PRINTF(5);

/* Appends @site to the path that leads to @finding. */
void ptx_add_step(struct check *check, struct finding *finding, struct site site,
		  const char *message);

/* Reports that @function was not checked, and why. */
void ptx_report_unchecked(struct check *check, const struct function *function, const char *format,
			  ...) PRINTF(3);

/* Names for messages: demangled, and without return type, parameters or enclosing function. */
const char *ptx_function_name(struct check *check, const struct function *function);
const char *ptx_variable_name(struct check *check, const struct symbol *variable);

#define report_error(check, site, name, ...) \
	ptx_report(check, site, ACCEL_PTX_ERROR, ACCEL_PTX_##name, __VA_ARGS__)
#define report_warning(check, site, name, ...) \
	ptx_report(check, site, ACCEL_PTX_WARNING, ACCEL_PTX_##name, __VA_ARGS__)
#define report_note(check, site, name, ...) \
	ptx_report(check, site, ACCEL_PTX_NOTE, ACCEL_PTX_##name, __VA_ARGS__)

/* For names in messages: mangled ones can be thousands of characters long. */
#define NAME "%.80s"

void ptx_read(struct check *check);
void ptx_apply_options(struct check *check);
void ptx_check_operands(struct check *check, struct function *function);
void ptx_check_definitions(struct check *check, const struct function *function);
void ptx_check_addresses(struct check *check, const struct function *function);
void ptx_check_accumulators(struct check *check, const struct function *function);
void ptx_check_loops(struct check *check, const struct function *function);
void ptx_check_threads(struct check *check);
void ptx_check_secrets(struct check *check);
void ptx_finish_result(struct check *check);

#endif
