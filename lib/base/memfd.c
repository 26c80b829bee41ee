// SPDX-License-Identifier: MIT
#include "lib/base/memfd.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

int memfd_sealed(const char *name, size_t length)
{
	struct rlimit file_size;
	int fd, error;

	/* ftruncate() would raise SIGXFSZ. */
	if (!getrlimit(RLIMIT_FSIZE, &file_size) && length > file_size.rlim_cur)
		return -EFBIG;
	fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (fd < 0)
		return -errno;
	if (!ftruncate(fd, (off_t)length) &&
	    !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		return fd;
	error = -errno;
	close(fd);
	return error;
}
