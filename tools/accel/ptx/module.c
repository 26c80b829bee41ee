// SPDX-License-Identifier: MIT
#include "module.h"

#include <accel/ptx.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "archive.h"
#include "cli.h"

#define TOOLKIT_BIN "/usr/local/cuda/bin/"
#define PTX_ADVICE "nvcc adds PTX for -arch=sm_NN, or for code=compute_NN"
#define FATBIN_MAGIC "\x50\xed\x55\xba"
#define ARCHIVE_MAGIC "!<ar"
#define THIN_ARCHIVE_MAGIC "!<th"
#define MAGIC_SIZE 4

struct text {
	char *bytes;
	size_t length, capacity;
};

struct child {
	const char *name;
	pid_t pid;
	FILE *output;
};

static __attribute__((format(printf, 1, 2))) char *format_text(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return must(text);
}

static char *too_large(void)
{
	return format_text("the text is over the limit of %u MiB", ACCEL_PTX_MAX_SIZE >> 20);
}

static void reserve(struct text *text, size_t more)
{
	if (text->capacity - text->length >= more)
		return;
	text->capacity = MAX(MIN(2 * text->capacity, ACCEL_PTX_MAX_SIZE), text->length + more);
	text->bytes = must(realloc(text->bytes, text->capacity));
}

/* Reads only a little past the limit, so that an endless stream is refused too. */
static char *read_rest(FILE *file, struct text *text)
{
	while (!feof(file) && text->length <= ACCEL_PTX_MAX_SIZE) {
		reserve(text, BUFSIZ);
		text->length +=
			fread(text->bytes + text->length, 1, text->capacity - text->length, file);
		if (ferror(file))
			return format_text("%s", strerror(errno));
	}
	return text->length > ACCEL_PTX_MAX_SIZE ? too_large() : NULL;
}

/* Starts the program that $@variable names, or else argv[0] from the PATH or the toolkit. */
static char *start_child(struct child *child, const char *variable, const char **argv)
{
	const char *named = getenv(variable), *chosen = named && *named ? named : NULL;
	char *in_toolkit = format_text(TOOLKIT_BIN "%s", argv[0]);
	const char *const places[] = { chosen ?: argv[0], chosen ? NULL : in_toolkit };
	posix_spawn_file_actions_t actions;
	int ends[2], err = ENOENT;

	child->name = argv[0];
	if (pipe2(ends, O_CLOEXEC) || posix_spawn_file_actions_init(&actions) ||
	    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO))
		die("cannot make a pipe: %s", strerror(errno));
	for (size_t i = 0; i < ARRAY_SIZE(places) && places[i] && err == ENOENT; i++) {
		argv[0] = places[i];
		err = posix_spawnp(&child->pid, argv[0], &actions, NULL, (char **)argv, environ);
	}
	argv[0] = child->name;
	posix_spawn_file_actions_destroy(&actions);
	free(in_toolkit);
	close(ends[1]);
	if (err) {
		close(ends[0]);
		return format_text("cannot run %s: %s; put it on the PATH, or name it in $%s",
				   chosen ?: child->name, strerror(err), variable);
	}
	child->output = must(fdopen(ends[0], "r"));
	return NULL;
}

/* Returns @failure if that is set, or else the child's own. */
static char *finish_child(struct child *child, char *failure)
{
	int status;

	fclose(child->output);
	if (waitpid(child->pid, &status, 0) < 0 || status)
		return failure ?: format_text("%s failed", child->name);
	return failure;
}

/* A name that starts with '-' would be taken for an option. */
static char *as_argument(const char *path)
{
	return format_text("%s%s", *path == '-' ? "./" : "", path);
}

static char *compile(const char *path, const struct read_options *opts, struct text *text)
{
	const char *const fixed[] = { "nvcc", "-ptx", "-lineinfo", "-arch", opts->arch, "-o", "-" };
	const char **argv;
	struct child child = { 0 };
	char *failure, *source;

	/* nvcc puts the name between double quotes in a shell command. */
	if (strpbrk(path, "$`\"\\"))
		return format_text("nvcc cannot be given a name with any of $`\"\\ in it");
	argv = xcalloc(ARRAY_SIZE(fixed) + opts->nvcc_extra_count + 2, sizeof(*argv));
	memcpy(mempcpy(argv, fixed, sizeof(fixed)), opts->nvcc_extra,
	       opts->nvcc_extra_count * sizeof(*argv));
	argv[ARRAY_SIZE(fixed) + opts->nvcc_extra_count] = source = as_argument(path);
	failure = start_child(&child, "NVCC", argv);
	if (!failure)
		failure = finish_child(&child, read_rest(child.output, text));
	free(source);
	free(argv);
	return failure;
}

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* cuobjdump prints each module after a heading and a few lines of properties. */
struct listing {
	const char *path;
	ptx_module_fn visit;
	void *arg;
	enum {
		OUTSIDE_PTX,
		IN_PROPERTIES,
		IN_PTX
	} state;
	char arch[16];
	struct text text;
	unsigned int count;
	char *function; /* the last that was listed for machine code */
	void *kernels; /* a tree of struct kernel */
};

struct kernel {
	char *name;
	bool has_ptx;
};

static int compare_kernels(const void *a, const void *b)
{
	return strcmp(((const struct kernel *)a)->name, ((const struct kernel *)b)->name);
}

static void free_kernel(void *kernel)
{
	free(((struct kernel *)kernel)->name);
	free(kernel);
}

static void add_kernel(struct listing *listing, const char *name, bool has_ptx)
{
	struct kernel *kernel = xcalloc(1, sizeof(*kernel)), **found;

	kernel->name = must(strndup(name, strcspn(name, "(: \t\n")));
	found = must(tsearch(kernel, &listing->kernels, compare_kernels));
	(*found)->has_ptx |= has_ptx;
	if (*found != kernel)
		free_kernel(kernel);
}

struct unread_kernels {
	size_t count;
	const char *first;
};

static void count_unread(const void *node, VISIT order, void *arg)
{
	const struct kernel *kernel = *(struct kernel *const *)node;
	struct unread_kernels *unread = arg;

	if ((order == postorder || order == leaf) && !kernel->has_ptx && !unread->count++)
		unread->first = kernel->name;
}

static char *check_all_have_ptx(const struct listing *listing)
{
	struct unread_kernels unread = { 0 };

	twalk_r(listing->kernels, count_unread, &unread);
	if (!unread.count)
		return NULL;
	return format_text(
		"not checked: %zu of its kernels, such as %.200s, came only as machine code; " PTX_ADVICE
		", and --allow-unchecked passes them",
		unread.count, unread.first);
}

static void end_module(struct listing *listing)
{
	if (listing->state != OUTSIDE_PTX) {
		char *name =
			format_text("%s(%u:%s)", listing->path, ++listing->count, listing->arch);

		listing->visit(&(struct ptx_module){ listing->path, name, FROM_BINARY,
						     listing->text.bytes ?: "",
						     listing->text.length },
			       listing->arg);
		free(name);
	}
	listing->state = OUTSIDE_PTX;
	listing->text.length = 0;
}

static void add_line(struct listing *listing, const char *line, size_t length)
{
	if (starts_with(line, "Fatbin ") || starts_with(line, "member ")) {
		end_module(listing);
		listing->state = starts_with(line, "Fatbin ptx") ? IN_PROPERTIES : OUTSIDE_PTX;
	} else if (listing->state == IN_PROPERTIES) {
		sscanf(line, "arch = %15s", listing->arch);
		if (*line == '\n')
			listing->state = IN_PTX;
	} else if (listing->state == IN_PTX) {
		const char *entry = strstr(line, ".entry ");

		if (entry)
			add_kernel(listing, entry + strlen(".entry "), true);
		reserve(&listing->text, length);
		memcpy(listing->text.bytes + listing->text.length, line, length);
		listing->text.length += length;
	} else if (starts_with(line, " Function ")) {
		free(listing->function);
		listing->function = must(strdup(line + strlen(" Function ")));
	} else if (listing->function && starts_with(line, "  REG:") &&
		   strstr(line, " CONSTANT[0]:")) {
		/* This bank holds parameters, so a device function has none. */
		add_kernel(listing, listing->function, false);
	}
}

static char *extract(const char *path, const struct read_options *opts, ptx_module_fn visit,
		     void *arg)
{
	struct listing listing = { path, visit, .arg = arg };
	char *binary = as_argument(path), *line = NULL, *failure;
	const char *argv[] = { "cuobjdump",    "--dump-ptx", "--dump-resource-usage",
			       "--all-fatbin", binary,	     NULL };
	struct child child = { 0 };
	size_t capacity = 0;
	ssize_t length;

	failure = start_child(&child, "CUOBJDUMP", argv);
	if (!failure) {
		while (listing.text.length <= ACCEL_PTX_MAX_SIZE &&
		       (length = getline(&line, &capacity, child.output)) > 0)
			add_line(&listing, line, length);
		failure = finish_child(
			&child, listing.text.length > ACCEL_PTX_MAX_SIZE ? too_large() : NULL);
	}
	if (!failure)
		end_module(&listing);
	if (!failure && !listing.count)
		failure = format_text("it holds no PTX; " PTX_ADVICE);
	if (!failure && !opts->allows_machine_code)
		failure = check_all_have_ptx(&listing);
	tdestroy(listing.kernels, free_kernel);
	free(listing.function);
	free(listing.text.bytes);
	free(line);
	free(binary);
	return failure;
}

static bool is_binary(const struct text *start)
{
	static const char *const magics[] = { ELFMAG, FATBIN_MAGIC, ARCHIVE_MAGIC,
					      THIN_ARCHIVE_MAGIC };

	for (size_t i = 0; start->length == MAGIC_SIZE && i < ARRAY_SIZE(magics); i++)
		if (!memcmp(start->bytes, magics[i], MAGIC_SIZE))
			return true;
	return false;
}

/* Text that has none of these at the start of a line was not meant to be PTX. */
static char *check_is_ptx(const struct text *text)
{
	static const char *const directives[] = { ".version", ".target" };
	const char *end = text->bytes + text->length;

	if (!text->length)
		return format_text("the file is empty");
	if (memchr(text->bytes, 0, MIN(text->length - 1, BUFSIZ)))
		return format_text("this is not PTX, which is ASCII text: it is binary, or UTF-16");
	for (size_t i = 0; i < ARRAY_SIZE(directives); i++)
		for (const char *at = text->bytes;
		     (at = memmem(at, end - at, directives[i], strlen(directives[i]))); at++)
			if (at == text->bytes || strchr(" \t\r\n/\xbf", at[-1]))
				return NULL;
	return format_text("this is not PTX: it has no .version or .target");
}

static bool is_cuda_source(const char *path)
{
	const char *dot = strrchr(path, '.');

	return dot && !strcmp(dot, ".cu");
}

static char *read_open_file(FILE *file, const char *path, const struct read_options *opts,
			    ptx_module_fn visit, void *arg)
{
	struct ptx_module module = { path, path,
				     .origin =
					     is_cuda_source(path) ? FROM_CUDA_SOURCE : FROM_TEXT };
	struct text text = { 0 };
	struct stat status;
	bool is_regular = !fstat(fileno(file), &status) && S_ISREG(status.st_mode);
	char *failure;

	reserve(&text, BUFSIZ);
	text.length = module.origin == FROM_TEXT ? fread(text.bytes, 1, MAGIC_SIZE, file) : 0;
	if (is_binary(&text)) {
		const char *cause =
			is_regular && file != stdin ?
				check_archive(fileno(file), path, opts->allows_machine_code) :
				"a binary must be given by its name, for cuobjdump";

		free(text.bytes);
		return cause ? format_text("%s", cause) : extract(path, opts, visit, arg);
	}
	if (module.origin == FROM_CUDA_SOURCE)
		failure = compile(path, opts, &text);
	else
		failure = is_regular && status.st_size > ACCEL_PTX_MAX_SIZE ?
				  too_large() :
				  read_rest(file, &text);
	failure = failure ?: check_is_ptx(&text);
	module.text = text.bytes;
	module.length = text.length;
	if (!failure)
		visit(&module, arg);
	free(text.bytes);
	return failure;
}

char *read_ptx_modules(const char *path, const struct read_options *opts, ptx_module_fn visit,
		       void *arg)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	char *failure;

	if (!file)
		return format_text("%s", strerror(errno));
	failure = read_open_file(file, path, opts, visit, arg);
	if (file != stdin)
		fclose(file);
	return failure;
}
