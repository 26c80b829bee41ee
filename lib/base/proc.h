/* SPDX-License-Identifier: MIT */
/* Reading /proc. */
#ifndef LIB_BASE_PROC_H
#define LIB_BASE_PROC_H

#include <dirent.h>
#include <stdbool.h>
#include <stdint.h>

/* Reads the start of the file with that path into @text, and ends it with a NUL. */
bool proc_read(char *text, size_t size, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* The fields of a task's stat file, numbered as in proc(5). */
enum stat_field {
	STAT_PPID = 4,
	STAT_MINFLT = 10,
	STAT_CMINFLT,
	STAT_MAJFLT,
	STAT_CMAJFLT,
	STAT_UTIME,
	STAT_STIME,
	STAT_CUTIME,
	STAT_CSTIME,
	STAT_FIELDS
};

/* Reads the figures of one thread, or of the whole process with its reaped children. */
bool proc_read_stat(int id, bool thread, uint64_t fields[STAT_FIELDS]);

/* How many more bytes this process may map, under RLIMIT_AS and RLIMIT_DATA. */
uint64_t address_space_left(void);

/* The next entry whose name is a number, or -1. */
int proc_next_number(DIR *folder);

#endif
