// SPDX-License-Identifier: MIT
#include "lib/engine/cuda/driver.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/base/util.h"
#include "lib/engine/cuda/gpu_set.h"
#include "lib/engine/sched/sched.h"

#define SPELLED(name) #name
#define DRIVER_SYMBOL(name) { SPELLED(name), offsetof(struct driver, name) },

static const struct symbol symbols[] = { DRIVER_CALLS(DRIVER_SYMBOL) };

static _Atomic pid_t opened_by;

/* Each has its own lock, so that a device that hangs holds up no other. */
static struct shared_context {
	pthread_mutex_t lock;
	CUcontext handle;
	unsigned int references;
	bool is_primary;
} contexts[MAX_GPUS] = { [0 ... MAX_GPUS - 1] = { .lock = PTHREAD_MUTEX_INITIALIZER } };

bool fault_set(struct fault *fault, const char *format, ...)
{
	va_list args;

	if (fault->text[0])
		return false;
	va_start(args, format);
	vsnprintf(fault->text, sizeof(fault->text), format, args);
	va_end(args);
	return false;
}

bool driver_check(const struct driver *driver, struct fault *fault, const char *call,
		  CUresult result)
{
	const char *name;

	if (result == CUDA_SUCCESS)
		return true;
	if (driver->cuGetErrorName(result, &name))
		name = "an unknown error";
	return fault_set(fault, "%s failed with %s (%d)", call, name, result);
}

/* Otherwise the driver would refuse some calls while the program captures a graph. */
static CUresult relax_capture_mode(const struct driver *driver)
{
	CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;

	return driver->cuThreadExchangeStreamCaptureMode(&mode);
}

static CUresult open_context(const struct driver *driver, CUdevice device,
			     struct shared_context *shared)
{
	int mode;
	CUresult result =
		driver->cuDeviceGetAttribute(&mode, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, device);

	if (result)
		return result;
	shared->is_primary = mode != CU_COMPUTEMODE_DEFAULT;
	return shared->is_primary ?
		       driver->cuDevicePrimaryCtxRetain(&shared->handle, device) :
		       driver->cuCtxCreate_v2(&shared->handle, CU_CTX_MAP_HOST, device);
}

CUresult driver_retain_context(const struct driver *driver, CUdevice device, CUcontext *context)
{
	struct shared_context *shared = &contexts[device];
	CUresult result = relax_capture_mode(driver);

	pthread_mutex_lock(&shared->lock);
	if (!result && !shared->references)
		result = open_context(driver, device, shared);
	if (!result) {
		shared->references++;
		*context = shared->handle;
	}
	pthread_mutex_unlock(&shared->lock);
	return result;
}

void driver_release_context(const struct driver *driver, CUdevice device)
{
	struct shared_context *shared = &contexts[device];

	pthread_mutex_lock(&shared->lock);
	shared->references--;
	if (!shared->references && shared->is_primary)
		driver->cuDevicePrimaryCtxRelease(device);
	else if (!shared->references)
		driver->cuCtxDestroy(shared->handle);
	pthread_mutex_unlock(&shared->lock);
}

CUresult driver_enter(const struct driver *driver, CUcontext context)
{
	return driver->cuCtxSetCurrent(context) ?: relax_capture_mode(driver);
}

bool driver_is_inherited(void)
{
	return opened_by && opened_by != getpid();
}

bool driver_open(struct driver *driver, struct fault *fault)
{
	const char *missing;
	void *library;
	int version;

	if (driver_is_inherited())
		return fault_set(fault, NO_CUDA_AFTER_FORK);
	/* It is never closed: it has threads of its own, and the program may use it too. */
	library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
	if (!library)
		return fault_set(fault, "no NVIDIA driver: %s", dlerror());
	missing = symbols_bind(library, symbols, ARRAY_SIZE(symbols), driver);
	if (missing)
		return fault_set(fault, "the NVIDIA driver is too old: it lacks %s", missing);

	opened_by = getpid();
	if (!DRIVER_TRY(driver, fault, cuDriverGetVersion, &version))
		return false;
	if (version / 1000 < CUDA_VERSION / 1000)
		return fault_set(fault,
				 "the driver is for CUDA %d, and this library was built with %d",
				 version / 1000, CUDA_VERSION / 1000);
	return DRIVER_TRY(driver, fault, cuInit, 0);
}
