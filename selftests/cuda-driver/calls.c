// SPDX-License-Identifier: MIT
/* What every call goes through: the lock, the fault, and the rules common to all. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "selftests/cuda-driver/driver.h"

struct driver driver = {
	.lock = PTHREAD_MUTEX_INITIALIZER,
	.changed = PTHREAD_COND_INITIALIZER,
	.machine = { .devices = 1 },
	.live = TAILQ_HEAD_INITIALIZER(driver.live),
	.dead = TAILQ_HEAD_INITIALIZER(driver.dead),
};

static struct stand_in_fault fault;
static bool forked_after_init;

static bool is_target(CUcontext context)
{
	return !fault.devices || (context && (fault.devices >> context->device & 1));
}

static bool suffers(CUcontext context, enum stand_in_effect effect)
{
	return driver.stats.struck && fault.effect == effect && is_target(context);
}

static bool hangs(CUcontext context)
{
	return suffers(context, STAND_IN_HANG) || suffers(context, STAND_IN_HANG_THEN_GARBLE);
}

static CUresult apply_fault(const char *call)
{
	CUcontext context = current_context();
	bool matches = fault.effect != STAND_IN_SOUND && is_target(context) &&
		       (!fault.call || !strncmp(call, fault.call, strlen(fault.call)));

	if (matches && !driver.stats.struck && fault.after-- == 0) {
		driver.stats.struck = call;
		if (fault.effect == STAND_IN_FAIL_ONCE)
			return CUDA_ERROR_OUT_OF_MEMORY;
	}
	driver.stats.hung++;
	while (hangs(context))
		pthread_cond_wait(&driver.changed, &driver.lock);
	driver.stats.hung--;
	return suffers(context, STAND_IN_FAIL_FOR_GOOD) ? CUDA_ERROR_LAUNCH_FAILED : CUDA_SUCCESS;
}

static bool suffers_now(CUcontext context, enum stand_in_effect effect, const char *kernel)
{
	bool result;

	pthread_mutex_lock(&driver.lock);
	result = suffers(context, effect) && (!kernel || !strcmp(kernel, fault.kernel));
	pthread_mutex_unlock(&driver.lock);
	return result;
}

bool garbles(CUcontext context)
{
	return suffers_now(context, STAND_IN_GARBLE, NULL);
}

bool skips_kernel(CUcontext context, const char *name)
{
	return suffers_now(context, STAND_IN_SKIP_KERNEL, name);
}

CUresult misuse(const char *call, const char *rule, CUresult error)
{
	if (!driver.machine.tolerate_misuse) {
		fprintf(stderr, "# stand-in CUDA driver: %s requires: %s\n", call, rule);
		abort();
	}
	return error;
}

static _Thread_local CUstreamCaptureMode capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
	const CUstreamCaptureMode old = capture_mode;

	ENTER(NEEDS_INIT);
	REQUIRE(mode, INVALID_VALUE);
	capture_mode = *mode;
	*mode = old;
	return CUDA_SUCCESS;
}

static bool spoils_a_capture(const char *call)
{
	return driver.machine.is_capturing && capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
	       (strstr(call, "Alloc") || strstr(call, "Free") || strstr(call, "egister") ||
		strstr(call, "Query") || strstr(call, "Synchronize"));
}

CUresult enter(const char *call, enum needs needs)
{
	CUresult result;

	pthread_mutex_lock(&driver.lock);
	driver.stats.calls++;
	if (forked_after_init)
		return misuse(call, "no fork() since cuInit()", CUDA_ERROR_NOT_INITIALIZED);
	result = apply_fault(call);
	if (result)
		return result;
	if (needs >= NEEDS_INIT && !driver.initialized)
		return misuse(call, "cuInit()", CUDA_ERROR_NOT_INITIALIZED);
	if (spoils_a_capture(call))
		return misuse(call, "no capture", CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
	if (needs == NEEDS_CONTEXT && !(current_context() && current_context()->retained))
		return misuse(call, "a current context", CUDA_ERROR_INVALID_CONTEXT);
	return CUDA_SUCCESS;
}

void leave(const CUresult *entered)
{
	(void)entered;
	pthread_mutex_unlock(&driver.lock);
}

static void enter_child(void)
{
	forked_after_init = driver.initialized;
	pthread_mutex_init(&driver.lock, NULL);
}

__attribute__((constructor)) static void watch_for_fork(void)
{
	pthread_atfork(NULL, NULL, enter_child);
}

static void configure(const struct stand_in_machine *machine)
{
	pthread_mutex_lock(&driver.lock);
	driver.machine = *machine;
	driver.machine.devices = MIN(machine->devices, STAND_IN_MAX_DEVICES);
	pthread_mutex_unlock(&driver.lock);
}

static void inject(const struct stand_in_fault *next)
{
	pthread_mutex_lock(&driver.lock);
	fault = *next;
	driver.stats.struck = NULL;
	pthread_cond_broadcast(&driver.changed);
	pthread_mutex_unlock(&driver.lock);
}

static void resume(void)
{
	pthread_mutex_lock(&driver.lock);
	fault.effect = fault.effect == STAND_IN_HANG_THEN_GARBLE ? STAND_IN_GARBLE : STAND_IN_SOUND;
	pthread_cond_broadcast(&driver.changed);
	pthread_mutex_unlock(&driver.lock);
}

static void reset(void)
{
	inject(&(struct stand_in_fault){ .effect = STAND_IN_SOUND });
	pthread_mutex_lock(&driver.lock);
	for (int i = 0; i < MAX_CONTEXTS; i++) {
		abandon_work(&driver.contexts[i]);
		sweep_context(&driver.contexts[i]);
		driver.contexts[i].retained = 0;
	}
	forget_the_dead();
	driver.stats.held = 0;
	pthread_mutex_unlock(&driver.lock);
}

static struct stand_in_stats stats(void)
{
	struct stand_in_stats copy;

	pthread_mutex_lock(&driver.lock);
	copy = driver.stats;
	pthread_mutex_unlock(&driver.lock);
	return copy;
}

__attribute__((visibility("default"))) const struct stand_in stand_in = {
	.configure = configure,
	.inject = inject,
	.resume = resume,
	.reset = reset,
	.stats = stats,
	.watch_frees = watch_frees,
	.kernel_name = kernel_name,
};
