// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "lib/engine/buffer.h"
#include "lib/engine/cuda/gpu.h"

/* All that unregistering needs, since a buffer may outlast the GPU's threads or the context. */
struct registration {
	struct driver driver;
	CUdevice device;
	CUcontext context;
	void *data;
	u64 timeout_ns;
};

static struct registration *register_buffer(const struct gpu *gpu, const struct accel_buf *buf)
{
	struct registration *registration = malloc(sizeof(*registration));
	const struct driver *driver = gpu->driver;

	if (!registration)
		return NULL;
	*registration = (struct registration){ .driver = *driver,
					       .device = gpu->device,
					       .data = buf->data,
					       .timeout_ns = gpu->pool.timeout_ns };
	if (!driver_retain_context(driver, gpu->device, &registration->context)) {
		if (!driver->cuMemHostRegister(buf->data, buf->length,
					       CU_MEMHOSTREGISTER_PORTABLE |
						       CU_MEMHOSTREGISTER_DEVICEMAP))
			return registration;
		driver_release_context(driver, gpu->device);
	}
	free(registration);
	return NULL;
}

/* A buffer that the driver refuses is copied through the staging memory, like any other bytes. */
void pin_buffer(struct gpu_thread *thread, struct accel_buf *buf)
{
	const struct gpu *gpu = thread->gpu;
	struct pin *pin = &buf->pin;
	int idle = PIN_IDLE;
	CUdeviceptr address;

	if (pin->addresses[gpu->properties.number] ||
	    !atomic_compare_exchange_strong(&pin->state, &idle, PIN_BUSY))
		return;
	if (!pin->registration)
		pin->registration = register_buffer(gpu, buf);
	if (!pin->registration || gpu->driver->cuMemHostGetDevicePointer(&address, buf->data, 0)) {
		log_print(&gpu->ctx->log, ACCEL_LOG_INFO,
			  "the driver did not pin a buffer of %zu bytes", buf->length);
		pin->state = PIN_REFUSED;
		return;
	}
	pin->addresses[gpu->properties.number] = address;
	pin->state = PIN_IDLE;
}

/* If no thread can be started, this runs on the program's, whose CUDA state it must restore. */
static void *unregister(void *arg)
{
	struct registration *registration = arg;
	const struct driver *driver = &registration->driver;
	CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
	CUcontext popped;

	if (!driver->cuCtxPushCurrent(registration->context)) {
		driver->cuThreadExchangeStreamCaptureMode(&mode);
		driver->cuMemHostUnregister(registration->data);
		driver->cuThreadExchangeStreamCaptureMode(&mode);
		driver->cuCtxPopCurrent(&popped);
	}
	driver_release_context(driver, registration->device);
	free(registration);
	return NULL;
}

/* On a thread of its own, so that a hung driver cannot keep the caller. */
void pin_release(struct pin *pin)
{
	struct registration *registration = pin->registration;
	pthread_t thread;
	u64 deadline;

	if (!registration)
		return;
	deadline = now_ns() + registration->timeout_ns;
	if (driver_is_inherited())
		free(registration);
	else if (thread_start(&thread, "accel-unpin", NULL, unregister, registration))
		unregister(registration);
	else
		thread_join_by(thread, deadline);
}
