// SPDX-License-Identifier: MIT
#include "input/walk.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/origin.h"
#include "input/unpack.h"

/* A .tar.gz of .zst files takes three. An archive can be made to contain itself. */
#define MAX_NESTING 6

struct walk {
	char *const *arguments;
	size_t count, next;
	FTS *folder;
	/* Each of the first @depth inputs is being unpacked into the one after it. */
	struct input inputs[MAX_NESTING + 1];
	struct unpacker *unpackers[MAX_NESTING];
	size_t depth;
	bool keeps_packed;
	uint64_t size, offset; /* the offset is that of the files that were closed */
};

static bool is_url(const char *argument)
{
	return !strncasecmp(argument, "http://", 7) || !strncasecmp(argument, "https://", 8);
}

char *public_name(const char *argument)
{
	char *name = must(strdup(argument)), *host, *at;

	if (!is_url(name))
		return name;
	name[strcspn(name, "?#")] = '\0';
	host = strstr(name, "//") + 2;
	at = memrchr(host, '@', strcspn(host, "/"));
	if (at)
		memmove(host, at + 1, strlen(at + 1) + 1);
	return name;
}

static int in_version_order(const FTSENT **first, const FTSENT **second)
{
	return strverscmp((*first)->fts_name, (*second)->fts_name);
}

static FTS *open_folder(char *path, int (*order)(const FTSENT **, const FTSENT **))
{
	return must(fts_open((char *[]){ path, NULL }, FTS_LOGICAL | FTS_NOCHDIR, order));
}

static bool is_folder(const char *argument)
{
	struct stat status;

	return strcmp(argument, "-") != 0 && !stat(argument, &status) && S_ISDIR(status.st_mode);
}

static uint64_t folder_size(char *path)
{
	FTS *folder = open_folder(path, NULL);
	uint64_t size = 0;

	for (FTSENT *entry; (entry = fts_read(folder));)
		size += entry->fts_info == FTS_F ? entry->fts_statp->st_size : 0;
	fts_close(folder);
	return size;
}

static uint64_t total_size(char *const *arguments, size_t count)
{
	uint64_t total = 0;

	for (size_t i = 0; i < count; i++) {
		struct stat status;

		if (is_url(arguments[i]))
			return 0;
		if (strcmp(arguments[i], "-") == 0 ? fstat(STDIN_FILENO, &status) :
						     stat(arguments[i], &status))
			continue;
		if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
			return 0;
		total += S_ISDIR(status.st_mode) ? folder_size(arguments[i]) :
						   (uint64_t)status.st_size;
	}
	return total;
}

struct walk *walk_start(char *const *arguments, size_t count)
{
	struct walk *walk = xcalloc(1, sizeof(*walk));

	walk->arguments = arguments;
	walk->count = count;
	walk->size = total_size(arguments, count);
	return walk;
}

static bool has_file(const char *folder, const char *name)
{
	char path[PATH_MAX];

	return snprintf(path, sizeof(path), "%s/%s", folder, name) < PATH_MAX &&
	       !access(path, F_OK);
}

static bool is_blockstore(const char *folder)
{
	return (has_file(folder, "CURRENT") && has_file(folder, "IDENTITY")) ||
	       has_file(folder, "rocksdb/CURRENT");
}

/* Returns why @entry cannot be read, or NULL if it is a file or an ordinary folder. */
static const char *why_unreadable(const FTSENT *entry)
{
	switch (entry->fts_info) {
	case FTS_D:
		if (!is_blockstore(entry->fts_path))
			return NULL;
		return "is a RocksDB blockstore; export it with 'agave-ledger-tool blockstore print "
		       "--ledger FOLDER -vv --output json'";
	case FTS_DP:
	case FTS_F:
		return NULL;
	case FTS_DC:
		return "is a link to a folder that holds it";
	case FTS_SLNONE:
		return "is a link to nothing";
	case FTS_DEFAULT:
		return "is in a folder, and is not a regular file";
	default:
		return strerror(entry->fts_errno);
	}
}

static bool open_failed(struct input *input, const char *name, const char *cause)
{
	input_attach(input, name, NULL);
	input_fail(input, "%s", cause);
	return true;
}

/* The root's fts_number counts the inputs that the folder gave. */
static bool next_in_folder(FTS *folder, struct input *input)
{
	for (FTSENT *entry; (entry = fts_read(folder));) {
		const char *cause = why_unreadable(entry);
		FTSENT *root = entry;

		while (root->fts_level > FTS_ROOTLEVEL)
			root = root->fts_parent;
		if (entry == root && entry->fts_info == FTS_DP && !root->fts_number)
			cause = "is a folder with no file in it";
		if (!cause && entry->fts_info != FTS_F)
			continue;
		root->fts_number++;
		if (cause) {
			fts_set(folder, entry, FTS_SKIP);
			return open_failed(input, entry->fts_path, cause);
		}
		input_open(input, entry->fts_path);
		return true;
	}
	return false;
}

static void open_url(struct walk *walk, const char *url)
{
	char error[ERROR_SIZE] = "", *name = public_name(url);
	const int outer = enter_stage(STAGE_NETWORK);

	input_attach(walk->inputs, name, open_url_origin(url, error));
	leave_stage(outer);
	if (*error)
		input_fail(walk->inputs, "%s", error);
	if (walk->count == 1)
		walk->size = walk->inputs->size;
	free(name);
}

static bool next_outermost(struct walk *walk)
{
	while (!walk->folder || !next_in_folder(walk->folder, walk->inputs)) {
		char *argument;

		if (walk->folder)
			fts_close(walk->folder);
		walk->folder = NULL;
		if (walk->next == walk->count)
			return false;
		argument = walk->arguments[walk->next++];
		if (is_url(argument))
			open_url(walk, argument);
		else if (is_folder(argument))
			walk->folder = open_folder(argument, in_version_order);
		else
			input_open(walk->inputs, argument);
		if (!walk->folder)
			break;
	}
	return true;
}

static void close_innermost(struct walk *walk)
{
	struct input *input = &walk->inputs[walk->depth];

	if (!input->path)
		return;
	if (!walk->depth)
		walk->offset += input->seekable ? input->size : input_offset(input);
	input_close(input);
}

/* The .DS_Store and ._NAME files that macOS leaves in folders and archives. */
static bool is_finder_metadata(struct input *input)
{
	const char *slash = strrchr(input->path, '/'), *colon = strrchr(input->path, ':');
	const char *before = MAX(slash, colon);

	return before && before[1] == '.' && input_peek(input, 8) >= 8 &&
	       (memcmp(input->next, "\0\5\26\7\0\2\0\0", 8) == 0 ||
		memcmp(input->next, "\0\0\0\1Bud1", 8) == 0);
}

struct input *walk_next(struct walk *walk)
{
	for (;;) {
		struct input *input = &walk->inputs[walk->depth];
		struct unpacker *unpacker;

		close_innermost(walk);
		if (!walk->depth && !next_outermost(walk))
			return NULL;
		if (walk->depth && !unpack_next(walk->unpackers[walk->depth - 1], input)) {
			unpacker_close(walk->unpackers[--walk->depth]);
			continue;
		}
		if ((walk->depth || walk->folder) && is_finder_metadata(input))
			continue;
		unpacker = walk->keeps_packed ? NULL : unpacker_open(input);
		if (!unpacker)
			return input;
		if (walk->depth == MAX_NESTING) {
			unpacker_close(unpacker);
			input_fail(input, "is packed more than %d times over", MAX_NESTING);
			return input;
		}
		walk->unpackers[walk->depth++] = unpacker;
	}
}

void walk_keep_packed(struct walk *walk)
{
	walk->keeps_packed = true;
}

void walk_end(struct walk *walk)
{
	close_innermost(walk);
	while (walk->depth) {
		unpacker_close(walk->unpackers[--walk->depth]);
		close_innermost(walk);
	}
	if (walk->folder)
		fts_close(walk->folder);
	free(walk);
}

uint64_t walk_size(const struct walk *walk)
{
	return walk->size;
}

uint64_t walk_offset(const struct walk *walk)
{
	return walk->offset + (walk->inputs->path ? input_offset(walk->inputs) : 0);
}
