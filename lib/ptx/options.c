// SPDX-License-Identifier: MIT
#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Each parser moves @text past what it has read, and returns false if the text is malformed. */

static bool accept(const char **text, const char *prefix)
{
	bool is_there = !strncmp(*text, prefix, strlen(prefix));

	*text += is_there ? strlen(prefix) : 0;
	return is_there;
}

static bool parse_integer(const char **text, int64_t *number)
{
	const char *digits = *text + (**text == '-');
	char *end;

	if (!isdigit((unsigned char)*digits))
		return false;
	errno = 0;
	*number = strtoll(*text, &end, strncasecmp(digits, "0x", 2) ? 10 : 16);
	*text = end;
	return !errno;
}

static bool parse_size(const char **text, uint64_t least, uint64_t *size)
{
	return parse_integer(text, (int64_t *)size) && *size >= least && *size <= MAX_OFFSET;
}

static bool parse_param_ref(struct check *check, const char **text, struct param_ref *ref)
{
	const char *colon = strrchr(*text, ':');
	size_t length;

	if (colon) {
		ref->kernel = ptx_strndup(&check->arena, *text, colon - *text);
		*text = colon + 1;
	}
	if (!**text)
		return false;
	length = 1 + strcspn(*text + 1, "+@=%");
	ref->param = ptx_strndup(&check->arena, *text, length);
	*text += length;
	return !accept(text, "+") || parse_size(text, 0, &ref->offset);
}

/* A kernel goes by its name in the PTX, or its name in C++ with or without template arguments. */
static bool is_kernel_named(struct check *check, const struct function *kernel, const char *name)
{
	const char *plain;

	if (!kernel->is_kernel || !kernel->has_body)
		return false;
	if (!name || !strcmp(kernel->name, name))
		return true;
	plain = ptx_function_name(check, kernel);
	accept(&plain, "(anonymous namespace)::");
	for (;; plain++, name++) {
		plain += strspn(plain, " ");
		name += strspn(name, " ");
		if (!*name || *plain != *name)
			return !*name && (!*plain || *plain == '<');
	}
}

const struct symbol *ptx_find_param(struct check *check, const struct param_ref *ref,
				    const struct function *kernel)
{
	const char *text = ref->param;
	uint64_t position;

	if (!is_kernel_named(check, kernel, ref->kernel))
		return NULL;
	if (parse_size(&text, 0, &position) && !*text)
		return position < kernel->params.count ? kernel->params.at[position] : NULL;
	for_each_item(param, kernel->params)
		if (!strcmp((*param)->name->text, ref->param))
			return *param;
	return NULL;
}

/* An option that matches nothing is a mistake: a secret, for one, would be proved safe vacuously.
 */
static void record_match(struct check *check, const char *option, bool is_matched, const char *kind,
			 const char *fault)
{
	struct accel_ptx_result *result = check->result;

	if (is_matched)
		PUSH(&result->arena, result->matched_options,
		     ptx_strndup(&result->arena, option, strlen(option)));
	else if (check->module.is_complete && !(check->opts.flags & ACCEL_PTX_PARTIAL))
		ptx_fail(check, ENOENT, "the %s '" NAME "' %s", kind, option, fault);
}

static void match_param(struct check *check, const struct param_ref *ref, uint64_t length,
			const char *kind)
{
	bool is_matched = false;

	for_each_item(function, check->module.functions) {
		const struct symbol *param = ptx_find_param(check, ref, *function);

		is_matched |=
			param && param->space == SPACE_PARAM && ref->offset + length <= param->size;
	}
	record_match(check, ref->option, is_matched, kind, "is not in any kernel's parameters");
}

static bool parse_secret(struct check *check, const char *text, struct secret *secret)
{
	secret->where.option = text;
	secret->is_pointee = accept(&text, "*");
	if (!parse_param_ref(check, &text, &secret->where))
		return false;
	if (!*text)
		return true;
	if (secret->is_pointee && !(accept(&text, "@") && parse_size(&text, 0, &secret->start)))
		return false;
	return accept(&text, ",") && parse_size(&text, 1, &secret->length) && !*text;
}

struct secret *ptx_parse_secrets(struct check *check)
{
	struct secret *secrets = NEW(&check->arena, struct secret, check->opts.secret_count);

	for (size_t i = 0; i < check->opts.secret_count; i++) {
		const char *text = check->opts.secrets[i] ?: "";
		struct secret *secret = &secrets[i];

		if (!parse_secret(check, text, secret))
			ptx_fail(
				check, EINVAL,
				"the secret '" NAME
				"' is neither [KERNEL:]PARAM[+OFFSET[,LENGTH]] nor *[KERNEL:]PARAM[+OFFSET][@START,LENGTH]",
				text);
		match_param(check, &secret->where,
			    secret->is_pointee ? sizeof(uint32_t) : MAX(secret->length, 1),
			    "secret");
	}
	return secrets;
}

static bool parse_assumption(struct check *check, const char *text, struct assumption *assumption)
{
	*assumption = (struct assumption){ { .option = text }, INT64_MIN, INT64_MAX, 1 };
	if (!parse_param_ref(check, &text, &assumption->where))
		return false;
	if (accept(&text, "%"))
		return parse_size(&text, 1, (uint64_t *)&assumption->divisor) && !*text;
	if (!accept(&text, "=") || !parse_integer(&text, &assumption->low))
		return false;
	assumption->high = assumption->low;
	if (accept(&text, "..") && !parse_integer(&text, &assumption->high))
		return false;
	return !*text && assumption->low <= assumption->high;
}

static bool parse_shape(const char *text, uint32_t shape[3])
{
	uint64_t threads = 1;

	for (int axis = 0; axis < 3; axis++) {
		uint64_t size = 1;

		if ((!axis || accept(&text, "x") || accept(&text, ",")) &&
		    !parse_size(&text, 1, &size))
			return false;
		shape[axis] = size;
		threads *= MIN(size, MAX_THREADS + 1);
	}
	return !*text && threads <= MAX_THREADS && shape[2] <= MAX_DEPTH;
}

/* Gives @shape to the kernels named @name, unless they have one. Returns whether there are any. */
static bool give_shape(struct check *check, const char *name, const uint32_t shape[3])
{
	uint32_t threads = shape[0] * MAX(shape[1], 1) * MAX(shape[2], 1);
	bool is_matched = false;

	for_each_item(each, check->module.functions) {
		struct function *kernel = *each;

		if (!is_kernel_named(check, kernel, name))
			continue;
		is_matched = true;
		if (!kernel->block[0] && kernel->max_threads && threads > kernel->max_threads) {
			if (!name)
				continue;
			ptx_fail(check, EINVAL,
				 "the block for '" NAME "' is over its launch bound of %u threads",
				 ptx_function_name(check, kernel), kernel->max_threads);
		}
		for (int axis = 0; axis < 3; axis++)
			kernel->block[axis] = kernel->block[axis] ?: MAX(shape[axis], 1);
	}
	return is_matched;
}

static void apply_block(struct check *check, const char *option)
{
	const char *equals = strrchr(option, '=');
	uint32_t shape[3];

	if (!equals || !parse_shape(equals + 1, shape))
		ptx_fail(check, EINVAL,
			 "the block '" NAME
			 "' is not KERNEL=X[xY[xZ]], with 1 to %d threads and Z up to %d",
			 option, MAX_THREADS, MAX_DEPTH);
	record_match(check, option,
		     give_shape(check, ptx_strndup(&check->arena, option, equals - option), shape),
		     "block", "names no kernel");
}

/* Combines all that the user has stated about the integer at @offset in @param of @kernel. */
struct assumption ptx_assumption_about(struct check *check, const struct function *kernel,
				       const struct symbol *param, uint64_t offset)
{
	struct assumption all = { .low = INT64_MIN, .high = INT64_MAX, .divisor = 1 };

	for (size_t i = 0; i < check->opts.assumption_count; i++) {
		const struct assumption *one = &check->assumptions[i];

		if (one->where.offset != offset ||
		    ptx_find_param(check, &one->where, kernel) != param)
			continue;
		all.low = MAX(all.low, one->low);
		all.high = MIN(all.high, one->high);
		if (all.divisor % one->divisor && all.divisor <= MAX_OFFSET)
			all.divisor = one->divisor % all.divisor ? all.divisor * one->divisor :
								   one->divisor;
	}
	return all;
}

/* Under facts that cannot hold, a kernel would pass or fail for no reason. */
static void check_assumptions(struct check *check, const struct function *kernel)
{
	for (size_t i = 0; i < check->opts.assumption_count; i++) {
		const struct param_ref *ref = &check->assumptions[i].where;
		const struct symbol *param = ptx_find_param(check, ref, kernel);
		struct assumption all;
		__int128 least;

		if (!param || ref->offset >= param->size)
			continue;
		all = ptx_assumption_about(check, kernel, param, ref->offset);
		if (param->size - ref->offset < sizeof(int64_t)) {
			int64_t count = 1LL << 8 * (param->size - ref->offset);

			all.low = MAX(all.low, -count / 2);
			all.high = MIN(all.high, count - 1);
		}
		least = (__int128)all.low + (all.divisor - all.low % all.divisor) % all.divisor;
		if (least > all.high)
			ptx_fail(check, EINVAL,
				 "no value of the parameter meets '" NAME
				 "' and all else that is assumed of it",
				 ref->option);
	}
}

void ptx_apply_options(struct check *check)
{
	const struct accel_ptx_opts *opts = &check->opts;

	for_each_item(function, check->module.functions)
		memcpy((*function)->block, (*function)->required_block, sizeof((*function)->block));
	/* The last option that names a kernel wins. */
	for (size_t i = opts->block_count; i--;)
		apply_block(check, opts->blocks[i] ?: "");
	if (opts->block[0])
		give_shape(check, NULL, opts->block);

	check->assumptions = NEW(&check->arena, struct assumption, opts->assumption_count);
	for (size_t i = 0; i < opts->assumption_count; i++) {
		const char *text = opts->assumptions[i] ?: "";

		if (!parse_assumption(check, text, &check->assumptions[i]))
			ptx_fail(
				check, EINVAL,
				"the assumption '" NAME
				"' is not [KERNEL:]PARAM[+OFFSET] followed by =VALUE, =LOW..HIGH or %%DIVISOR",
				text);
		match_param(check, &check->assumptions[i].where, 1, "assumption");
	}
	for_each_item(function, check->module.functions)
		check_assumptions(check, *function);
}
