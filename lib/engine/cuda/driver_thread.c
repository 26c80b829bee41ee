// SPDX-License-Identifier: MIT
#include "lib/engine/cuda/driver_thread.h"

#include <errno.h>

#include "lib/engine/cuda/gpu.h"
#include "lib/engine/cuda/gpu_set.h"

/* CUPTI takes about a second to start, and more from a cold disk. */
#define TIMEOUTS 4 /* times the device's timeout */

bool driver_thread_check(const struct driver_thread *thread, struct failure *failure,
			 const char *call, CUresult result)
{
	struct fault fault = { 0 };

	return driver_check(&thread->driver, &fault, call, result) ||
	       fail(failure, result == CUDA_ERROR_OUT_OF_MEMORY ? -ENOMEM : -EIO, "%s", fault.text);
}

static bool enter_context(struct driver_thread *thread, struct failure *failure)
{
	return driver_thread_check(
		thread, failure, "entering the context",
		driver_retain_context(&thread->driver, thread->device, &thread->context) ?:
			driver_enter(&thread->driver, thread->context));
}

static void *run_tasks(void *arg)
{
	struct driver_thread *thread = arg;
	bool abandoned;

	pthread_mutex_lock(&thread->lock);
	while (!thread->closing) {
		struct failure failure = { 0 };
		driver_task_fn task = thread->task;

		if (!task) {
			pthread_cond_wait(&thread->changed, &thread->lock);
			continue;
		}
		pthread_mutex_unlock(&thread->lock);
		task(thread, &failure);
		pthread_mutex_lock(&thread->lock);
		thread->failure = failure;
		thread->task = NULL;
		pthread_cond_broadcast(&thread->changed);
	}
	pthread_mutex_unlock(&thread->lock);

	thread->clean_up(thread, &(struct failure){ 0 });
	if (thread->context)
		driver_release_context(&thread->driver, thread->device);
	pthread_mutex_lock(&thread->lock);
	thread->ended = true;
	abandoned = !thread->gpu;
	pthread_cond_broadcast(&thread->changed);
	pthread_mutex_unlock(&thread->lock);
	if (abandoned)
		thread->release(thread);
	return NULL;
}

bool driver_thread_open(struct driver_thread *thread, struct accel_ctx *ctx, unsigned int number,
			struct failure *failure)
{
	struct gpu *gpu = gpu_set_working(ctx, number);
	struct accel_component why;
	int error;

	if (!gpu)
		return fail(failure, -ENODEV, "GPU %u is not in use: %s", number,
			    gpu_set_component(ctx, number, &why) ? "there are fewer" : why.detail);
	thread->driver = *gpu->driver;
	thread->number = number;
	thread->device = gpu->device;
	thread->timeout_ns = TIMEOUTS * gpu->pool.timeout_ns;
	pthread_mutex_init(&thread->lock, NULL);
	condition_init(&thread->changed);
	error = thread_start(&thread->handle, "accel-driver", &ctx->sched.affinity, run_tasks,
			     thread);
	if (error)
		return fail(failure, error, "cannot start a thread");
	thread->gpu = gpu;
	return driver_thread_run(thread, enter_context, failure);
}

/* Locked. It waits in two halves, since the whole process may have been stopped during one. */
static bool await(struct driver_thread *thread, bool (*is_done)(const struct driver_thread *thread))
{
	for (int looks = 0; looks < 2 && !thread->hung && !is_done(thread);)
		looks += !condition_wait_by(&thread->changed, &thread->lock,
					    now_ns() + thread->timeout_ns / 2);
	thread->hung |= !is_done(thread);
	return !thread->hung;
}

static bool is_idle(const struct driver_thread *thread)
{
	return !thread->task;
}

static bool has_ended(const struct driver_thread *thread)
{
	return thread->ended;
}

bool driver_thread_run(struct driver_thread *thread, driver_task_fn task, struct failure *failure)
{
	int cancel_state;
	bool answered;

	if (driver_is_inherited())
		return fail(failure, -ENODEV, NO_CUDA_AFTER_FORK);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&thread->lock);
	if (!thread->hung)
		thread->task = task;
	pthread_cond_broadcast(&thread->changed);
	answered = await(thread, is_idle);
	if (answered && thread->failure.error)
		fail(failure, thread->failure.error, "%s", thread->failure.text);
	pthread_mutex_unlock(&thread->lock);
	pthread_setcancelstate(cancel_state, NULL);

	if (!answered) {
		gpu_retire(thread->gpu, GPU_HUNG, "it did not answer in time");
		fail(failure, -ENODEV, "GPU %u did not answer in time", thread->number);
	}
	return !failure->error;
}

void driver_thread_close(struct driver_thread *thread)
{
	const pthread_t handle = thread->handle;
	int cancel_state;
	bool ended;

	if (!thread->gpu || driver_is_inherited()) {
		thread->release(thread);
		return;
	}
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&thread->lock);
	thread->closing = true;
	pthread_cond_broadcast(&thread->changed);
	await(thread, has_ended);
	ended = thread->ended;
	thread->gpu = NULL;
	pthread_mutex_unlock(&thread->lock);
	if (ended) {
		pthread_join(handle, NULL);
		thread->release(thread);
	} else {
		pthread_detach(handle);
	}
	pthread_setcancelstate(cancel_state, NULL);
}
