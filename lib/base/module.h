/* SPDX-License-Identifier: MIT */
/* The library's side of /dev/kaccel. */
#ifndef LIB_BASE_MODULE_H
#define LIB_BASE_MODULE_H

#include <stdbool.h>

#include <uapi/kaccel.h>

#define MODULE_DEVICE "/dev/" KACCEL_DEVICE_NAME

/* Makes a new client of the module, and returns its descriptor or a negative errno. */
int module_open(void);

/* Returns the ioctl's result, or a negative errno. */
int module_call(int fd, unsigned long cmd, void *arg);

/* The same, on a struct of this type with its size and these members. */
#define MODULE_CALL(fd, cmd, type, ...) \
	module_call(fd, cmd, &(struct type){ .size = sizeof(struct type), __VA_ARGS__ })

/* Whether @fd is one of the module's buffers. It needs no access to the device. */
bool is_module_buffer(int fd);

/* Why the module could not be used, given the error of any call above. */
const char *module_refusal(int error);

#endif
