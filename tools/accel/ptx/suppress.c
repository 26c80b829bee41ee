// SPDX-License-Identifier: MIT
#include "suppress.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli.h"

#define MARKER "accel-ptx: ignore "
#define BLANKS " \t"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz-"

struct ignored_line {
	uint32_t number;
	uint64_t classes;
};

struct file {
	char *path; /* empty for the PTX itself */
	void *lines; /* a tree of struct ignored_line */
};

uint64_t ptx_class_bit(const char *name, size_t length)
{
	const char *known;

	for (unsigned int i = 0; (known = accel_ptx_class_name(i)); i++)
		if (!strncmp(known, name, length) && !known[length])
			return 1ULL << i;
	return 0;
}

/* The list ends at the first word that no comma follows, so a reason may come after it. */
static uint64_t parse_classes(const char *text, const char *path, uint32_t line)
{
	uint64_t classes = 0;

	do {
		size_t length;

		text += strspn(text, BLANKS);
		length = strspn(text, NAME_CHARACTERS);
		if (!ptx_class_bit(text, length))
			complain("%s:%u: '%.*s' is not a class that can be ignored", path, line,
				 (int)length, text);
		classes |= ptx_class_bit(text, length);
		text += length;
	} while (*text++ == ',');
	return classes;
}

static int compare_lines(const void *a, const void *b)
{
	uint32_t left = ((const struct ignored_line *)a)->number,
		 right = ((const struct ignored_line *)b)->number;

	return (left > right) - (left < right);
}

static void add_line(struct file *file, uint32_t number, uint64_t classes)
{
	struct ignored_line *line = xcalloc(1, sizeof(*line)), **found;

	line->number = number;
	found = must(tsearch(line, &file->lines, compare_lines));
	(*found)->classes |= classes;
	if (*found != line)
		free(line);
}

static void scan_line(struct file *file, const char *line, const char *path, uint32_t number)
{
	const char *marker = strstr(line, MARKER), *start = line + strspn(line, BLANKS);
	/* A comment on a line of its own is about the next line. */
	bool stands_alone = !strncmp(start, "//", 2) || !strncmp(start, "/*", 2);

	if (marker)
		add_line(file, number + stands_alone,
			 parse_classes(marker + strlen(MARKER), path, number));
}

static void scan_stream(struct file *file, FILE *stream, const char *path)
{
	size_t capacity = 0;
	uint32_t number = 1;
	char *chunk = NULL;

	while (stream && getline(&chunk, &capacity, stream) > 0) {
		char *rest = chunk;

		/* A lone CR ends a line too, as it does for the checker. */
		do
			scan_line(file, strsep(&rest, "\r"), path, number++);
		while (rest && *rest != '\n');
	}
	free(chunk);
	if (stream)
		fclose(stream);
}

/* The path comes from the PTX, so it may name anything, or nothing. */
static FILE *open_source(const char *path)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode) || !status.st_size ||
	    status.st_size > ACCEL_PTX_MAX_SIZE)
		return NULL;
	return fopen(path, "re");
}

static int compare_files(const void *a, const void *b)
{
	return strcmp(((const struct file *)a)->path, ((const struct file *)b)->path);
}

static const struct file *find_file(struct suppressions *suppressions,
				    const struct ptx_module *module, const char *path)
{
	struct file **found = tfind(&(struct file){ .path = (char *)path }, &suppressions->files,
				    compare_files),
		    *file;

	if (found)
		return *found;
	file = xcalloc(1, sizeof(*file));
	file->path = must(strdup(path));
	if (*path)
		scan_stream(file, open_source(path), path);
	else if (memmem(module->text, module->length, MARKER, strlen(MARKER)))
		scan_stream(file, must(fmemopen((char *)module->text, module->length, "r")),
			    module->name);
	must(tsearch(file, &suppressions->files, compare_files));
	return file;
}

static uint64_t classes_at(const struct file *file, uint32_t number)
{
	struct ignored_line **found =
		tfind(&(struct ignored_line){ .number = number }, &file->lines, compare_lines);

	return found ? (*found)->classes : 0;
}

bool is_suppressed(struct suppressions *suppressions, const struct ptx_module *module,
		   const struct accel_ptx_bug *bug)
{
	uint64_t classes = classes_at(find_file(suppressions, module, ""), bug->line);

	if (bug->cuda_file && *bug->cuda_file)
		classes |=
			classes_at(find_file(suppressions, module, bug->cuda_file), bug->cuda_line);
	if (bug->caller_file && *bug->caller_file)
		classes |= classes_at(find_file(suppressions, module, bug->caller_file),
				      bug->caller_line);
	return classes >> bug->bug_class & 1;
}

static void free_file(void *node)
{
	struct file *file = node;

	free(file->path);
	tdestroy(file->lines, free);
	free(file);
}

void clear_suppressions(struct suppressions *suppressions)
{
	tdestroy(suppressions->files, free_file);
	suppressions->files = NULL;
}
