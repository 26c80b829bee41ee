// SPDX-License-Identifier: MIT
/* Files and pipes. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/origin.h"

/* Of 64 KiB by default, which makes a fast producer and us take turns. */
#define PIPE_CAPACITY (1 << 20)

struct file {
	struct origin origin;
	int fd;
};

static int fd_of(const struct origin *origin)
{
	return ((const struct file *)origin)->fd;
}

static bool wait_for_data(struct origin *origin, int timeout_ms)
{
	struct pollfd readable = { .fd = fd_of(origin), .events = POLLIN };

	return poll(&readable, 1, timeout_ms) != 0;
}

static size_t read_stream(struct origin *origin, void *buffer, size_t count, char *error)
{
	ssize_t result;

	while ((result = read(fd_of(origin), buffer, count)) < 0) {
		if (errno == EAGAIN)
			wait_for_data(origin, -1);
		else if (errno != EINTR)
			return set_error(error, "%s", strerror(errno));
	}
	return result;
}

static size_t read_regular(struct origin *origin, void *buffer, size_t count, uint64_t offset,
			   char *error)
{
	ssize_t result = TEMP_FAILURE_RETRY(pread(fd_of(origin), buffer, count, (off_t)offset));

	return result < 0 ? set_error(error, "%s", strerror(errno)) : (size_t)result;
}

static void close_file(struct origin *origin)
{
	if (fd_of(origin) != STDIN_FILENO)
		close(fd_of(origin));
	free(origin);
}

static bool is_stdin(const char *path)
{
	return strcmp(path, "-") == 0;
}

struct origin *open_file_origin(const char *path, char *error)
{
	int fd = is_stdin(path) ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	struct file *file;

	if (fd < 0 || fstat(fd, &status)) {
		set_error(error, "%s", strerror(errno));
		return NULL;
	}
	file = xcalloc(1, sizeof(*file));
	file->fd = fd;
	file->origin.close = close_file;
	file->origin.stage =
		S_ISREG(status.st_mode) || S_ISBLK(status.st_mode) ? STAGE_DISK : STAGE_PIPE;
	/* A file in /proc claims to be empty, and the shell may have read part of standard input.
	 */
	if (S_ISREG(status.st_mode) && status.st_size &&
	    (fd != STDIN_FILENO || !lseek(fd, 0, SEEK_CUR))) {
		file->origin.read_at = read_regular;
		file->origin.size = status.st_size;
	} else {
		file->origin.read = read_stream;
		file->origin.wait = wait_for_data;
	}
	if (S_ISFIFO(status.st_mode))
		fcntl(fd, F_SETPIPE_SZ, PIPE_CAPACITY);
	return &file->origin;
}

static bool stat_input(const char *path, struct stat *status)
{
	return !(is_stdin(path) ? fstat(STDIN_FILENO, status) : stat(path, status));
}

bool is_same_input(const char *first, const char *second)
{
	struct stat a, b;

	return stat_input(first, &a) && stat_input(second, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}
