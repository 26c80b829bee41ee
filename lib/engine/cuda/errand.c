// SPDX-License-Identifier: MIT
#include "lib/engine/cuda/errand.h"

#include <errno.h>

#include "lib/engine/cuda/fleet.h"
#include "lib/engine/cuda/gpu.h"

/* CUPTI takes about a second to start, and more from a cold disk. */
#define TIMEOUTS 4

bool errand_check(const struct errand *errand, struct failure *failure, const char *call,
		  CUresult result)
{
	struct fault fault = { 0 };

	return driver_check(&errand->driver, &fault, call, result) ||
	       fail(failure, result == CUDA_ERROR_OUT_OF_MEMORY ? -ENOMEM : -EIO, "%s", fault.text);
}

static bool enter_context(struct errand *errand, struct failure *failure)
{
	return ERRAND_TRY(errand, failure, cuDevicePrimaryCtxRetain, &errand->context,
			  errand->device) &&
	       errand_check(errand, failure, "entering the context",
			    driver_enter(&errand->driver, errand->context));
}

static void *errand_thread(void *arg)
{
	struct errand *errand = arg;
	bool abandoned;

	pthread_mutex_lock(&errand->lock);
	while (!errand->closing) {
		struct failure failure = { 0 };
		errand_fn task = errand->task;

		if (!task) {
			pthread_cond_wait(&errand->changed, &errand->lock);
			continue;
		}
		pthread_mutex_unlock(&errand->lock);
		task(errand, &failure);
		pthread_mutex_lock(&errand->lock);
		errand->failure = failure;
		errand->task = NULL;
		pthread_cond_broadcast(&errand->changed);
	}
	pthread_mutex_unlock(&errand->lock);

	errand->tidy(errand, &(struct failure){ 0 });
	if (errand->context)
		errand->driver.cuDevicePrimaryCtxRelease(errand->device);
	pthread_mutex_lock(&errand->lock);
	errand->ended = true;
	abandoned = !errand->gpu;
	pthread_cond_broadcast(&errand->changed);
	pthread_mutex_unlock(&errand->lock);
	if (abandoned)
		errand->release(errand);
	return NULL;
}

bool errand_open(struct errand *errand, struct accel_ctx *ctx, unsigned int number,
		 struct failure *failure)
{
	struct gpu *gpu = fleet_working_gpu(ctx, number);
	struct accel_component why;
	int error;

	if (!gpu)
		return fail(failure, -ENODEV, "GPU %u is not in use: %s", number,
			    fleet_component(ctx, number, &why) ? "there are fewer" : why.detail);
	errand->driver = *gpu->driver;
	errand->number = number;
	errand->device = gpu->device;
	errand->timeout_ns = TIMEOUTS * gpu->crew.timeout_ns;
	pthread_mutex_init(&errand->lock, NULL);
	condition_init(&errand->changed);
	error = thread_start(&errand->thread, "accel-errand", &ctx->sched.affinity, errand_thread,
			     errand);
	if (error)
		return fail(failure, error, "cannot start a thread");
	errand->gpu = gpu;
	return errand_run(errand, enter_context, failure);
}

/* Locked. It must be late twice: after once, the whole process may just have been stopped. */
static bool await(struct errand *errand, bool (*is_done)(const struct errand *errand))
{
	for (int looks = 0; looks < 2 && !errand->hung && !is_done(errand);)
		looks += !condition_wait_by(&errand->changed, &errand->lock,
					    now_ns() + errand->timeout_ns / 2);
	errand->hung |= !is_done(errand);
	return !errand->hung;
}

static bool is_idle(const struct errand *errand)
{
	return !errand->task;
}

static bool has_ended(const struct errand *errand)
{
	return errand->ended;
}

bool errand_run(struct errand *errand, errand_fn task, struct failure *failure)
{
	int cancel_state;
	bool answered;

	if (driver_is_inherited())
		return fail(failure, -ENODEV, FLEET_FORKED);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&errand->lock);
	if (!errand->hung)
		errand->task = task;
	pthread_cond_broadcast(&errand->changed);
	answered = await(errand, is_idle);
	if (answered && errand->failure.error)
		fail(failure, errand->failure.error, "%s", errand->failure.text);
	pthread_mutex_unlock(&errand->lock);
	pthread_setcancelstate(cancel_state, NULL);

	if (!answered) {
		gpu_retire(errand->gpu, GPU_HUNG, "it did not answer in time");
		fail(failure, -ENODEV, "GPU %u did not answer in time", errand->number);
	}
	return !failure->error;
}

void errand_close(struct errand *errand)
{
	const pthread_t thread = errand->thread;
	int cancel_state;
	bool ended;

	if (!errand->gpu || driver_is_inherited()) {
		errand->release(errand);
		return;
	}
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&errand->lock);
	errand->closing = true;
	pthread_cond_broadcast(&errand->changed);
	await(errand, has_ended);
	ended = errand->ended;
	errand->gpu = NULL;
	pthread_mutex_unlock(&errand->lock);
	if (ended) {
		pthread_join(thread, NULL);
		errand->release(errand);
	} else {
		pthread_detach(thread);
	}
	pthread_setcancelstate(cancel_state, NULL);
}
