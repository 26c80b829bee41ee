// SPDX-License-Identifier: MIT
#include "archive.h"

#include <ar.h>
#include <ctype.h>
#include <elf.h>
#include <endian.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define THIN_ARMAG "!<thin>\n"

#define CUT_SHORT "the archive, or an object in it, is cut short or damaged"
#define NO_OBJECT                                                                        \
	"not checked: the archive has a member that is no object file, which cuobjdump " \
	"skips; --allow-unchecked passes it"

static bool read_at(int fd, void *to, size_t size, uint64_t offset)
{
	return pread(fd, to, size, offset) == (ssize_t)size;
}

static uint64_t size_of(int fd)
{
	struct stat status;

	return fstat(fd, &status) ? 0 : status.st_size;
}

/* A compiler writes the table of sections last. */
static const char *check_object(int fd, uint64_t start, uint64_t size, bool allows_other_files)
{
	Elf64_Ehdr header;

	if (size < SELFMAG || !read_at(fd, &header, SELFMAG, start) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG))
		return allows_other_files ? NULL : NO_OBJECT;
	if (size < sizeof(header) || !read_at(fd, &header, sizeof(header), start))
		return CUT_SHORT;
	if (header.e_ident[EI_CLASS] == ELFCLASS64 &&
	    (header.e_shoff > size || header.e_shnum * sizeof(Elf64_Shdr) > size - header.e_shoff))
		return CUT_SHORT;
	return NULL;
}

/* A thin archive has only the path of each member, which is relative to its own folder. */
static const char *check_thin_member(int fd, const char *path, uint64_t name_at,
				     bool allows_other_files)
{
	char name[PATH_MAX] = "", joined[2 * PATH_MAX], *end;
	const char *slash = strrchr(path, '/'), *failure;
	struct stat meant, found;
	int member;

	end = pread(fd, name, sizeof(name) - 1, name_at) > 0 ? strstr(name, "/\n") : NULL;
	if (!end)
		return CUT_SHORT;
	*end = '\0';
	snprintf(joined, sizeof(joined), "%.*s%s",
		 slash && *name != '/' ? (int)(slash + 1 - path) : 0, path, name);
	if (stat(joined, &meant))
		return "a file that the thin archive names is missing";
	if (stat(name, &found) || found.st_dev != meant.st_dev || found.st_ino != meant.st_ino)
		return "cuobjdump reads a thin archive only from the folder that it is in";
	member = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (member < 0)
		return "a file that the thin archive names cannot be opened";
	failure = check_object(member, 0, size_of(member), allows_other_files);
	close(member);
	return failure;
}

/* The index is a count, and then each symbol's member. It shows a cut between two members. */
static bool has_last_indexed_member(int fd, uint64_t index)
{
	uint32_t count, last;

	return read_at(fd, &count, sizeof(count), index) &&
	       read_at(fd, &last, sizeof(last), index + be32toh(count) * sizeof(last)) &&
	       be32toh(last) < size_of(fd);
}

const char *check_archive(int fd, const char *path, bool allows_other_files)
{
	uint64_t at = SARMAG, end = size_of(fd), names = 0;
	const char *failure = NULL;
	char magic[SARMAG] = "";
	bool is_thin = read_at(fd, magic, SARMAG, 0) && !memcmp(magic, THIN_ARMAG, SARMAG);

	if (!is_thin && memcmp(magic, ARMAG, SARMAG))
		return NULL;
	while (!failure && at < end) {
		struct ar_hdr header;
		uint64_t size;

		if (!read_at(fd, &header, sizeof(header), at) ||
		    memcmp(header.ar_fmag, ARFMAG, sizeof(header.ar_fmag)))
			return CUT_SHORT;
		at += sizeof(header);
		/* The fields have no NUL, but ar_fmag stops a number. */
		size = strtoull(header.ar_size, NULL, 10);
		if (is_thin && header.ar_name[0] == '/' &&
		    isdigit((unsigned char)header.ar_name[1])) {
			failure = check_thin_member(fd, path,
						    names + strtoull(header.ar_name + 1, NULL, 10),
						    allows_other_files);
			continue;
		}
		if (size > end - at ||
		    (!memcmp(header.ar_name, "/ ", 2) && !has_last_indexed_member(fd, at)))
			return CUT_SHORT;
		if (!memcmp(header.ar_name, "//", 2))
			names = at;
		else if (header.ar_name[0] != '/' || isdigit((unsigned char)header.ar_name[1]))
			failure = check_object(fd, at, size, allows_other_files);
		at += size + size % 2;
	}
	return failure;
}
