// SPDX-License-Identifier: MIT
#include "lib/base/proc.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

bool proc_read(char *text, size_t size, const char *format, ...)
{
	size_t length = 0;
	char path[96];
	va_list args;
	ssize_t got;
	int fd;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	while (length < size - 1 && (got = read(fd, text + length, size - 1 - length)) > 0)
		length += got;
	close(fd);
	text[length] = '\0';
	return length;
}

bool proc_read_stat(int id, bool thread, uint64_t fields[STAT_FIELDS])
{
	char text[512], *next;

	if (thread ? !proc_read(text, sizeof(text), "/proc/%d/task/%d/stat", id, id) :
		     !proc_read(text, sizeof(text), "/proc/%d/stat", id))
		return false;
	/* The name may hold anything. After it come the state, which is one letter, and numbers. */
	next = strrchr(text, ')');
	if (!next || strlen(next) < strlen(") S "))
		return false;
	next += strlen(") S ");
	for (int field = STAT_PPID; field < STAT_FIELDS; field++)
		fields[field] = strtoull(next, &next, 10);
	return true;
}

/* @field is the one of /proc/self/statm that counts against the limit. */
static uint64_t left_under(int resource, int field)
{
	char text[128] = "", *next = text;
	struct rlimit limit;
	uint64_t pages = 0;

	if (getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY)
		return UINT64_MAX;
	proc_read(text, sizeof(text), "/proc/self/statm");
	for (int i = 0; i <= field; i++)
		pages = strtoull(next, &next, 10);
	return limit.rlim_cur - MIN(limit.rlim_cur, pages * getpagesize());
}

uint64_t address_space_left(void)
{
	const uint64_t mappings = left_under(RLIMIT_AS, 0), data = left_under(RLIMIT_DATA, 5);

	return MIN(mappings, data);
}

int proc_next_number(DIR *folder)
{
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (isdigit((unsigned char)entry->d_name[0]))
			return (int)strtol(entry->d_name, NULL, 10);
	return -1;
}
