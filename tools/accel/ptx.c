// SPDX-License-Identifier: MIT
/* accel ptx: checks PTX, CUDA source and binaries. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "ptx/print.h"
#include "ptx/suppress.h"

/* The oldest target with asynchronous copies; for older ones CUDA's headers fall back to plain
 * ones. */
#define DEFAULT_ARCH "sm_80"

/* The values of an option that may be repeated, and whether each has applied to some kernel. */
struct option_list {
	const char **values;
	bool *is_matched;
	size_t count;
};

struct session {
	struct accel_ptx_opts opts;
	struct option_list secrets, blocks, assumptions;
	struct read_options input;
	enum {
		AS_TEXT,
		AS_JSON,
		AS_SARIF
	} format;
	struct sarif_log sarif;

	const struct ptx_module *module; /* the one being checked */
	struct suppressions suppressions;
	enum exit_status worst;
	bool has_unread_text;
};

/* @path may be NULL. */
static void fail(struct session *session, const char *path, const char *cause)
{
	complain("%s%s%s", path ?: "", path ? ": " : "", cause);
	if (session->format == AS_SARIF)
		sarif_add_failure(&session->sarif, path, cause);
	session->worst = EXIT_TROUBLE;
}

static void log_hook(void *arg, enum accel_log_level level, const char *message)
{
	struct session *session = arg;

	(void)level;
	fail(session, session->module->path, message);
}

static bool suppress_hook(void *arg, const struct accel_ptx_bug *bug)
{
	struct session *session = arg;

	return is_suppressed(&session->suppressions, session->module, bug);
}

static char *demangle_hook(void *arg, const char *name)
{
	(void)arg;
	return demangle(name);
}

static void note_matches(struct option_list *list, const struct accel_ptx_result *result)
{
	for (size_t i = 0; i < list->count; i++)
		list->is_matched[i] |= accel_ptx_option_matched(result, list->values[i]);
}

static void check_module(const struct ptx_module *module, void *arg)
{
	struct session *session = arg;
	struct accel_ptx_result *result;
	int err;

	session->module = module;
	err = accel_ptx_validate(module->text, module->length, &session->opts, &result);
	clear_suppressions(&session->suppressions);
	session->has_unread_text |= err || accel_ptx_has(result, ACCEL_PTX_SYNTAX);
	if (err) {
		session->worst = EXIT_TROUBLE;
		return;
	}
	if (session->format == AS_SARIF)
		sarif_add_module(&session->sarif, module, result);
	else
		(session->format == AS_JSON ? print_ptx_json : print_ptx_text)(module, result);
	if (!accel_ptx_is_valid(result))
		session->worst =
			MAX(session->worst, has_ptx_bugs(result) ? EXIT_INVALID : EXIT_TROUBLE);
	note_matches(&session->secrets, result);
	note_matches(&session->blocks, result);
	note_matches(&session->assumptions, result);
	accel_ptx_free(result);
}

/*
 * An option that applied to nothing is most likely misspelt. A secret that names no kernel must
 * match in the file at @path, or that would pass with nothing proved. The other options must match
 * in some file, and are checked at the end, with no @path.
 */
static void require_matches(struct session *session, struct option_list *list, const char *path,
			    const char *kind, const char *fault)
{
	for (size_t i = 0; i < list->count; i++) {
		bool is_for_each_file = list == &session->secrets && !strchr(list->values[i], ':');
		char cause[256];

		if (is_for_each_file != !!path)
			continue;
		snprintf(cause, sizeof(cause), "the %s '%.160s' %s", kind, list->values[i], fault);
		if (!list->is_matched[i] && !(session->has_unread_text && session->worst))
			fail(session, path, cause);
		list->is_matched[i] = false;
	}
}

static void check_files(struct session *session, char **paths, int count)
{
	static const char no_parameter[] = "is not in any kernel's parameters";
	bool has_unread_text = false;

	for (int i = 0; i < count; i++) {
		char *failure;

		session->has_unread_text = false;
		failure = read_ptx_modules(paths[i], &session->input, check_module, session);
		if (failure)
			fail(session, paths[i], failure);
		session->has_unread_text |= !!failure;
		free(failure);
		require_matches(session, &session->secrets, paths[i], "secret", no_parameter);
		has_unread_text |= session->has_unread_text;
	}
	session->has_unread_text = has_unread_text;
	require_matches(session, &session->secrets, NULL, "secret", no_parameter);
	require_matches(session, &session->blocks, NULL, "block", "names no kernel");
	require_matches(session, &session->assumptions, NULL, "assumption", no_parameter);
}

static void parse_block(char *text, uint32_t block[3])
{
	for (int axis = 0; axis < 3; axis++)
		block[axis] = text ? parse_count("block", strsep(&text, "x,"), 1, 1024) : 1;
	if (text)
		die("--block takes at most three sizes, as in 8x8x4");
}

static uint64_t parse_classes(const char *option, char *text)
{
	uint64_t classes = 0;

	while (text) {
		const char *name = strsep(&text, ",");

		if (!ptx_class_bit(name, strlen(name)))
			die("--%s: '%s' is not a class of finding, such as shared-race", option,
			    name);
		classes |= ptx_class_bit(name, strlen(name));
	}
	return classes;
}

static void set_format(struct session *session, unsigned int format)
{
	if (session->format && session->format != format)
		die("--json and --sarif cannot both be given");
	session->format = format;
}

static void parse_options(struct session *session, int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "sarif", no_argument, NULL, 'S' },
		{ "secret", required_argument, NULL, 's' },
		{ "block", required_argument, NULL, 'b' },
		{ "assume", required_argument, NULL, 'a' },
		{ "disable", required_argument, NULL, 'd' },
		{ "only", required_argument, NULL, 'o' },
		{ "allow-unchecked", no_argument, NULL, 'u' },
		{ "arch", required_argument, NULL, 'A' },
		{ "nvcc-option", required_argument, NULL, 'n' },
		{ 0 },
	};
	/* These say that the check was not done, so --only keeps them. */
	const uint64_t always = 1ULL << ACCEL_PTX_SYNTAX | 1ULL << ACCEL_PTX_NOT_CHECKED |
				1ULL << ACCEL_PTX_SECRET_UNPROVED |
				1ULL << ACCEL_PTX_SECRET_OVERRUN;
	uint64_t only = 0;
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 'j' || option == 'S')
			set_format(session, option == 'j' ? AS_JSON : AS_SARIF);
		else if (option == 's')
			session->secrets.values[session->secrets.count++] = optarg;
		else if (option == 'b' && strchr(optarg, '='))
			session->blocks.values[session->blocks.count++] = optarg;
		else if (option == 'b')
			parse_block(optarg, session->opts.block);
		else if (option == 'a')
			session->assumptions.values[session->assumptions.count++] = optarg;
		else if (option == 'd')
			session->opts.ignored |= parse_classes("disable", optarg);
		else if (option == 'o')
			only |= parse_classes("only", optarg);
		else if (option == 'u')
			session->opts.ignored |= 1ULL << ACCEL_PTX_NOT_CHECKED;
		else if (option == 'A')
			session->input.arch = optarg;
		else
			session->input.nvcc_extra[session->input.nvcc_extra_count++] = optarg;
	}
	if (only)
		session->opts.ignored |= ~(only | always);
	session->input.allows_machine_code = session->opts.ignored >> ACCEL_PTX_NOT_CHECKED & 1;
	if (optind == argc)
		die("no file to check; '-' is standard input");
}

static int run(int argc, char **argv)
{
	struct session session = {
		.opts = { .size = sizeof(session.opts),
			  .flags = ACCEL_PTX_PARTIAL,
			  .log = log_hook,
			  .log_arg = &session,
			  .suppress = suppress_hook,
			  .demangle = demangle_hook,
			  .hook_arg = &session },
		.input = { DEFAULT_ARCH, .nvcc_extra = xcalloc(argc, sizeof(char *)) },
	};
	struct option_list *const lists[] = { &session.secrets, &session.blocks,
					      &session.assumptions };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		*lists[i] = (struct option_list){ xcalloc(argc, sizeof(char *)),
						  xcalloc(argc, sizeof(bool)), 0 };
	parse_options(&session, argc, argv);
	session.opts.secrets = session.secrets.values;
	session.opts.secret_count = session.secrets.count;
	session.opts.blocks = session.blocks.values;
	session.opts.block_count = session.blocks.count;
	session.opts.assumptions = session.assumptions.values;
	session.opts.assumption_count = session.assumptions.count;
	if (session.format == AS_SARIF)
		session.sarif = sarif_begin();
	check_files(&session, argv + optind, argc - optind);
	if (session.format == AS_SARIF)
		sarif_print(&session.sarif);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		free(lists[i]->values);
		free(lists[i]->is_matched);
	}
	free(session.input.nvcc_extra);
	return session.worst;
}

const struct command ptx_command = {
	.name = "ptx",
	.summary = "check PTX for bugs, and for leaks of secrets through timing",
	.usage =
		"[OPTION]... FILE...\n"
		"  FILE is PTX, CUDA source (.cu), or a fatbin, object, library or program\n"
		"  --json                  one JSON object a module, each on a line\n"
		"  --sarif                 one SARIF 2.1.0 log for all files\n"
		"  --block [KERNEL=]XxYxZ  the block size, without .reqntid (default: inferred)\n"
		"  --assume FACT           [KERNEL:]PARAM[+OFFSET], then =N, =LOW..HIGH or %DIVISOR\n"
		"  --secret SECRET         report branches, addresses and divisions that depend on it:\n"
		"                            [KERNEL:]PARAM[+OFFSET[,LENGTH]]         bytes of a parameter\n"
		"                            *[KERNEL:]PARAM[+OFFSET][@START,LENGTH]  memory behind a pointer\n"
		"                          PARAM is a name, or a position from 0\n"
		"  --disable CLASS,...     do not report these classes\n"
		"  --only CLASS,...        report no other classes\n"
		"  --allow-unchecked       pass kernels whose synchronisation was not followed\n"
		"  --arch ARCH             the target for CUDA source (default: " DEFAULT_ARCH ")\n"
		"  --nvcc-option OPTION    one more option for nvcc, such as -Iinclude\n"
		"  A comment 'accel-ptx: ignore CLASS' on or above a line suppresses its findings.\n",
	.run = run,
};
