// SPDX-License-Identifier: MIT
#include "lib/base/memfd.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

struct descriptor memfd_sealed(const char *name, size_t length)
{
	struct descriptor file;
	struct rlimit file_size;
	int error;

	/* ftruncate() would raise SIGXFSZ. */
	if (!getrlimit(RLIMIT_FSIZE, &file_size) && length > file_size.rlim_cur)
		return NO_DESCRIPTOR(-EFBIG);
	file = descriptor_from_call(memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING));
	if (file.fd < 0)
		return file;
	/*
	 * Emptied first: if it was descriptor 2 for a moment, another thread may have written to
	 * it.
	 */
	if (!ftruncate(file.fd, 0) && !ftruncate(file.fd, (off_t)length) &&
	    !fcntl(file.fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		return file;
	error = -errno;
	descriptor_close(&file);
	return NO_DESCRIPTOR(error);
}
