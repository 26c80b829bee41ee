// SPDX-License-Identifier: MIT
#include "lib/base/module.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>

int module_open(void)
{
	int device = open(MODULE_DEVICE, O_RDWR | O_CLOEXEC);

	return device < 0 ? -errno : device;
}

int module_call(int fd, unsigned long cmd, void *arg)
{
	int ret = ioctl(fd, cmd, arg);

	return ret < 0 ? -errno : ret;
}

/*
 * Only the first "exp_name" line is believed: a later one could be part of a name that the producer
 * has set.
 */
bool is_module_buffer(int fd)
{
	char path[40], line[128], exporter[16] = "";
	struct statfs filesystem;
	FILE *info;

	if (fstatfs(fd, &filesystem) || filesystem.f_type != DMA_BUF_MAGIC)
		return false;
	snprintf(path, sizeof(path), "/proc/thread-self/fdinfo/%d", fd);
	info = fopen(path, "re");
	if (!info)
		return false;
	while (fgets(line, sizeof(line), info) && sscanf(line, "exp_name: %15s", exporter) != 1)
		;
	fclose(info);
	return !strcmp(exporter, KACCEL_DEVICE_NAME);
}

const char *module_refusal(int error)
{
	switch (-error) {
	case ENOENT:
		return "there is no " MODULE_DEVICE "; load it with 'modprobe kaccel'";
	case EACCES:
		return "no access to " MODULE_DEVICE "; join the group 'accel'";
	case EDQUOT:
		return "over the user's RLIMIT_MEMLOCK; see 'ulimit -l'";
	case EBADF:
		return "the program has closed the library's descriptor of " MODULE_DEVICE;
	case ENOTTY:
		return "the module is of another release; install this one's, and load it again";
	case ENOSPC:
		return "this user has too many clients";
	default:
		return strerrordesc_np(-error);
	}
}
