/* SPDX-License-Identifier: MIT */
/* The CUDA driver, loaded at run time so that the library also runs where there is none. */
#ifndef LIB_ENGINE_CUDA_DRIVER_H
#define LIB_ENGINE_CUDA_DRIVER_H

#include <cuda.h>
#include <stdbool.h>

#include "lib/base/symbols.h"

/* cuda.h picks a version that came with CUDA 12.8, which earlier drivers of that series lack. */
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);

/* Every driver has this version, while the one that cuda.h picks depends on the toolkit. */
CUresult cuCtxCreate_v2(CUcontext *context, unsigned int flags, CUdevice device);

/* cuda.h renames some of these to their current versions, here and wherever they are used. */
/* clang-format off */
#define DRIVER_CALLS(X) \
	X(cuCtxCreate_v2) X(cuCtxDestroy) X(cuCtxPopCurrent) X(cuCtxPushCurrent) X(cuCtxSetCurrent) \
	X(cuDeviceGet) X(cuDeviceGetAttribute) X(cuDeviceGetCount) X(cuDeviceGetName) \
	X(cuDevicePrimaryCtxRelease) X(cuDevicePrimaryCtxRetain) \
	X(cuDriverGetVersion) X(cuEventCreate) X(cuEventDestroy) X(cuEventElapsedTime) \
	X(cuEventQuery) X(cuEventRecord) X(cuEventSynchronize) X(cuGetErrorName) X(cuInit) \
	X(cuLaunchKernel) X(cuMemAlloc) X(cuMemFree) X(cuMemFreeHost) X(cuMemHostAlloc) \
	X(cuMemHostGetDevicePointer) X(cuMemHostRegister) X(cuMemHostUnregister) \
	X(cuMemcpyDtoHAsync) X(cuMemcpyHtoDAsync) X(cuMemsetD8Async) X(cuModuleGetFunction) \
	X(cuModuleLoadData) X(cuModuleUnload) X(cuStreamCreateWithPriority) X(cuStreamDestroy) \
	X(cuThreadExchangeStreamCaptureMode)
/* clang-format on */

struct driver {
	DRIVER_CALLS(SYMBOL_MEMBER)
};

/* The first thing that went wrong in a run of calls, in words. Empty if nothing has. */
struct fault {
	char text[160];
};

/* Returns false. */
bool fault_set(struct fault *fault, const char *format, ...) __attribute__((format(printf, 2, 3)));

bool driver_check(const struct driver *driver, struct fault *fault, const char *call,
		  CUresult result);

/* Makes a call, and is true if it succeeded. */
#define DRIVER_TRY(driver, fault, call, ...) \
	driver_check(driver, fault, #call, (driver)->call(__VA_ARGS__))

/* Loads and initialises it. */
bool driver_open(struct driver *driver, struct fault *fault);

/*
 * The library has a CUDA context of its own on each device, shared within the process. The primary
 * context will not do: the program's cudaDeviceReset() would free our memory while we use it. The
 * exception is a device in an exclusive compute mode, which allows no second context.
 */
CUresult driver_retain_context(const struct driver *driver, CUdevice device, CUcontext *context);
void driver_release_context(const struct driver *driver, CUdevice device);

/*
 * For each of our threads, before anything else. While the program captures a graph, the driver
 * would otherwise refuse to let the thread allocate or wait, and would spoil the capture.
 */
CUresult driver_enter(const struct driver *driver, CUcontext context);

/* Whether the driver was opened before this process was forked, which makes it unusable here. */
bool driver_is_inherited(void);

#endif
