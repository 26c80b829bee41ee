// SPDX-License-Identifier: MIT
/* Devices, their contexts, and each thread's stack of contexts. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "selftests/cuda-driver/driver.h"

static _Thread_local CUcontext stack[8];
static _Thread_local unsigned int depth;

CUcontext current_context(void)
{
	return depth ? stack[depth - 1] : NULL;
}

static bool is_device(CUdevice device)
{
	return (unsigned int)device < driver.machine.devices;
}

static bool is_retained(CUcontext context)
{
	for (unsigned int i = 0; i < MAX_CONTEXTS; i++)
		if (context == &driver.contexts[i])
			return context->retained;
	return false;
}

CUresult cuInit(unsigned int Flags)
{
	const char *visible = getenv("CUDA_VISIBLE_DEVICES");

	ENTER(NEEDS_NOTHING);
	REQUIRE(Flags == 0, INVALID_VALUE);
	if (!driver.machine.devices || (visible && !*visible))
		return CUDA_ERROR_NO_DEVICE;
	/* As the real driver keeps /dev/nvidiactl open. */
	if (!driver.initialized && driver.machine.keeps_a_descriptor)
		open("/dev/null", O_RDWR | O_CLOEXEC);
	driver.initialized = true;
	return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
	ENTER(NEEDS_NOTHING);
	REQUIRE(driverVersion, INVALID_VALUE);
	*driverVersion = CUDA_VERSION;
	return CUDA_SUCCESS;
}

#define ERROR_NAME(error)       \
	case error:             \
		*pStr = #error; \
		return CUDA_SUCCESS

/* Only a table in the real driver too, so no fault touches it. */
CUresult cuGetErrorName(CUresult error, const char **pStr)
{
	switch (error) {
		ERROR_NAME(CUDA_SUCCESS);
		ERROR_NAME(CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
		ERROR_NAME(CUDA_ERROR_LAUNCH_FAILED);
		ERROR_NAME(CUDA_ERROR_NOT_FOUND);
		ERROR_NAME(CUDA_ERROR_NOT_READY);
		ERROR_NAME(CUDA_ERROR_NO_DEVICE);
		ERROR_NAME(CUDA_ERROR_OUT_OF_MEMORY);
	default:
		*pStr = NULL;
		return CUDA_ERROR_INVALID_VALUE;
	}
}

CUresult cuDeviceGetCount(int *count)
{
	ENTER(NEEDS_INIT);
	REQUIRE(count, INVALID_VALUE);
	*count = (int)driver.machine.devices;
	return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
	ENTER(NEEDS_INIT);
	REQUIRE(device, INVALID_VALUE);
	REQUIRE(is_device(ordinal), INVALID_DEVICE);
	*device = ordinal;
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
	ENTER(NEEDS_INIT);
	REQUIRE(name && len > 0, INVALID_VALUE);
	REQUIRE(is_device(dev), INVALID_DEVICE);
	snprintf(name, len, "Stand-in GPU %d", dev);
	return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
	const struct {
		CUdevice_attribute attribute;
		int value;
	} known[] = {
		{ CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
		  (int)driver.machine.multiprocessors ?: 1 },
		{ CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1000000 },
		{ CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, STAND_IN_L2_SIZE },
		{ CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9 },
		{ CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0 },
	};

	ENTER(NEEDS_INIT);
	REQUIRE(pi, INVALID_VALUE);
	REQUIRE(is_device(dev), INVALID_DEVICE);
	if (attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) {
		*pi = driver.machine.is_exclusive ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS :
						    CU_COMPUTEMODE_DEFAULT;
		return CUDA_SUCCESS;
	}
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (known[i].attribute == attrib) {
			*pi = known[i].value;
			return CUDA_SUCCESS;
		}
	}
	return misuse(__func__, "an attribute that is modelled", CUDA_ERROR_INVALID_VALUE);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
	ENTER(NEEDS_INIT);
	REQUIRE(pctx, INVALID_VALUE);
	REQUIRE(is_device(dev), INVALID_DEVICE);
	*pctx = &driver.contexts[dev];
	driver.contexts[dev].device = dev;
	driver.contexts[dev].retained++;
	driver.stats.held++;
	return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev)
{
	CUcontext context;

	ENTER(NEEDS_INIT);
	REQUIRE(is_device(dev), INVALID_DEVICE);
	context = &driver.contexts[dev];
	REQUIRE(context->retained, INVALID_CONTEXT);
	if (context->retained == 1)
		finish_context(context);
	if (--context->retained == 0)
		sweep_context(context);
	driver.stats.held--;
	return CUDA_SUCCESS;
}

/* What cudaDeviceReset() does: whoever holds the context, all that is in it is freed. */
CUresult cuDevicePrimaryCtxReset(CUdevice dev)
{
	ENTER(NEEDS_INIT);
	REQUIRE(is_device(dev), INVALID_DEVICE);
	finish_context(&driver.contexts[dev]);
	sweep_context(&driver.contexts[dev]);
	return CUDA_SUCCESS;
}

__attribute__((visibility("default"))) CUresult cuCtxCreate_v2(CUcontext *pctx, unsigned int flags,
							       CUdevice dev);

CUresult cuCtxCreate_v2(CUcontext *pctx, unsigned int flags, CUdevice dev)
{
	CUcontext context;

	ENTER(NEEDS_INIT);
	REQUIRE(pctx && !(flags & ~CU_CTX_FLAGS_MASK) && depth < ARRAY_SIZE(stack), INVALID_VALUE);
	REQUIRE(is_device(dev), INVALID_DEVICE);
	if (driver.machine.is_exclusive && driver.contexts[dev].retained)
		return CUDA_ERROR_DEVICE_UNAVAILABLE;
	context = &driver.contexts[STAND_IN_MAX_DEVICES + dev];
	/* It is still there if a fault kept it from being destroyed. */
	abandon_work(context);
	sweep_context(context);
	*context = (struct CUctx_st){ .retained = 1, .device = dev };
	*pctx = stack[depth++] = context;
	driver.stats.held++;
	return CUDA_SUCCESS;
}

CUresult cuCtxDestroy(CUcontext ctx)
{
	ENTER(NEEDS_INIT);
	REQUIRE(is_retained(ctx) && ctx >= driver.contexts + STAND_IN_MAX_DEVICES, INVALID_CONTEXT);
	finish_context(ctx);
	sweep_context(ctx);
	ctx->retained = 0;
	depth -= current_context() == ctx;
	driver.stats.held--;
	return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
	ENTER(NEEDS_INIT);
	REQUIRE(!ctx || is_retained(ctx), INVALID_CONTEXT);
	if (depth)
		depth--;
	if (ctx)
		stack[depth++] = ctx;
	return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext ctx)
{
	ENTER(NEEDS_INIT);
	REQUIRE(is_retained(ctx), INVALID_CONTEXT);
	REQUIRE(depth < ARRAY_SIZE(stack), INVALID_VALUE);
	stack[depth++] = ctx;
	return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *pctx)
{
	ENTER(NEEDS_INIT);
	REQUIRE(depth, INVALID_CONTEXT);
	depth--;
	if (pctx)
		*pctx = stack[depth];
	return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int *leastPriority, int *greatestPriority)
{
	ENTER(NEEDS_CONTEXT);
	if (leastPriority)
		*leastPriority = 0;
	if (greatestPriority)
		*greatestPriority = -5;
	return CUDA_SUCCESS;
}
