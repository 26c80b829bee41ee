// SPDX-License-Identifier: MIT
#include "lib/engine/cuda/gpu_set.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/component.h"
#include "lib/base/descriptor.h"
#include "lib/engine/cuda/gpu.h"

/* Starting may include compiling PTX for a GPU that is newer than this build. */
#define START_TIMEOUTS 12
#define CHECKS_PER_TIMEOUT 8

enum gpu_set_state {
	GPU_SET_DORMANT,
	GPU_SET_SEARCHING,
	GPU_SET_FOUND
};

/* Under the scheduler's lock. */
struct gpu_set {
	struct accel_ctx *ctx;
	struct driver driver;
	enum gpu_set_state state;
	pthread_cond_t changed;
	bool has_thread;
	pthread_t thread;
	u64 timeout_ns, start_deadline;
	struct stdio_placeholders placeholders; /* while the driver opens its descriptors */
	struct fault fault;
	unsigned int count;
	struct gpu *gpus[MAX_GPUS];
};

static bool add_gpu(struct gpu_set *set)
{
	struct gpu *gpu = calloc(1, sizeof(*gpu));

	if (!gpu)
		return false;
	gpu->ctx = set->ctx;
	gpu->driver = &set->driver;
	gpu->state_changed = &set->changed;
	gpu->properties.number = set->count;
	set->ctx->references++;
	if (thread_start(&gpu->thread, "accel-gpu", NULL, gpu_main, gpu)) {
		set->ctx->references--;
		free(gpu);
		return false;
	}
	set->gpus[set->count++] = gpu;
	return true;
}

static bool is_starting(const struct gpu_set *set)
{
	for (unsigned int i = 0; i < set->count; i++)
		if (set->gpus[i]->state == GPU_STARTING)
			return true;
	return set->state == GPU_SET_SEARCHING;
}

static void release_stdio_if_started(struct gpu_set *set)
{
	if (!is_starting(set))
		stdio_release(&set->placeholders);
}

/* Locked. */
static void watch(struct gpu_set *set)
{
	struct sched *sched = &set->ctx->sched;

	while (set->count && !sched->stopping) {
		release_stdio_if_started(set);
		if (condition_wait_by(&set->changed, &sched->lock,
				      now_ns() + set->timeout_ns / CHECKS_PER_TIMEOUT))
			continue;
		for (unsigned int i = 0; i < set->count; i++) {
			struct gpu *gpu = set->gpus[i];

			if (gpu->state != GPU_WORKING || !gpu_pool_is_overdue(&gpu->pool))
				continue;
			sched_unlock(sched);
			gpu_retire(gpu, GPU_HUNG, "it did not answer in time");
			sched_lock(sched);
		}
	}
}

/* Finds the GPUs, and is then their watchdog. */
static void *watchdog_thread(void *arg)
{
	struct gpu_set *set = arg;
	struct accel_ctx *ctx = set->ctx;
	struct fault fault = { 0 };
	int devices = 0;

	if (driver_open(&set->driver, &fault) &&
	    DRIVER_TRY(&set->driver, &fault, cuDeviceGetCount, &devices) && !devices)
		fault_set(&fault, "the driver has no device");
	if (fault.text[0])
		log_print(&ctx->log, ACCEL_LOG_INFO, "no GPU is in use: %s", fault.text);

	sched_lock(&ctx->sched);
	while (!fault.text[0] && !ctx->sched.stopping && (int)set->count < MIN(devices, MAX_GPUS))
		if (!add_gpu(set))
			fault_set(&fault, "out of memory or threads");
	set->fault = fault;
	set->state = GPU_SET_FOUND;
	pthread_cond_broadcast(&set->changed);
	watch(set);
	release_stdio_if_started(set);
	sched_unlock(&ctx->sched);
	engine_put(ctx);
	return NULL;
}

/* Locked. */
static void start(void *arg)
{
	struct gpu_set *set = arg;
	struct accel_ctx *ctx = set->ctx;
	int error;

	if (set->state != GPU_SET_DORMANT)
		return;
	set->state = GPU_SET_SEARCHING;
	set->start_deadline = now_ns() + START_TIMEOUTS * set->timeout_ns;
	stdio_reserve(&set->placeholders);
	ctx->references++;
	error = thread_start(&set->thread, "accel-watchdog", &ctx->sched.affinity, watchdog_thread,
			     set);
	set->has_thread = !error;
	if (error) {
		stdio_release(&set->placeholders);
		ctx->references--;
		set->state = GPU_SET_FOUND;
		fault_set(&set->fault, "cannot start a thread: %s", strerrordesc_np(-error));
	}
}

int gpu_set_create(struct accel_ctx *ctx)
{
	struct gpu_set *set = calloc(1, sizeof(*set));

	if (!set)
		return -ENOMEM;
	set->ctx = ctx;
	set->timeout_ns = ctx->opts.device_timeout_ms * NS_PER_MS;
	condition_init(&set->changed);
	ctx->gpus = set;
	ctx->sched.gpus_wanted = start;
	ctx->sched.gpus_wanted_arg = set;
	return 0;
}

int gpu_set_start_and_wait(struct gpu_set *set)
{
	struct sched *sched = &set->ctx->sched;
	unsigned int working;

	sched_lock(sched);
	start(set);
	while (is_starting(set) &&
	       condition_wait_by(&set->changed, &sched->lock, set->start_deadline))
		;
	release_stdio_if_started(set);
	working = sched->gpu_count;
	sched_unlock(sched);
	return (int)working;
}

/* The threads are waited for: one that is inside the driver at exit may crash the process. */
void gpu_set_stop(struct gpu_set *set)
{
	u64 deadlines[MAX_GPUS], closed_by;
	unsigned int count;

	if (!set || !set->has_thread)
		return;
	closed_by = now_ns() + set->timeout_ns;
	sched_lock(&set->ctx->sched);
	pthread_cond_broadcast(&set->changed);
	count = set->count;
	for (unsigned int i = 0; i < count; i++) {
		enum gpu_state state = set->gpus[i]->state;

		deadlines[i] = state == GPU_STARTING ? MAX(closed_by, set->start_deadline) :
			       state == GPU_HUNG ? now_ns() + set->timeout_ns / CHECKS_PER_TIMEOUT :
						   closed_by;
	}
	sched_unlock(&set->ctx->sched);

	thread_join_by(set->thread, MAX(closed_by, set->start_deadline));
	for (unsigned int i = 0; i < count; i++)
		thread_join_by(set->gpus[i]->thread, deadlines[i]);
}

void gpu_set_free(struct gpu_set *set)
{
	if (!set)
		return;
	for (unsigned int i = 0; i < set->count; i++)
		device_free(set->gpus[i]);
	stdio_release(&set->placeholders);
	free(set);
}

struct gpu *gpu_set_working(struct accel_ctx *ctx, unsigned int index)
{
	struct gpu_set *set = ctx->gpus;
	struct gpu *gpu = NULL;

	sched_lock(&ctx->sched);
	if (set && index < set->count && set->gpus[index]->state == GPU_WORKING)
		gpu = set->gpus[index];
	sched_unlock(&ctx->sched);
	return gpu;
}

static const char *still_starting(const struct gpu_set *set)
{
	return now_ns() < set->start_deadline ? "starting" : "the driver did not answer in time";
}

static int describe(const struct gpu_set *set, unsigned int index,
		    struct accel_component *component)
{
	const struct gpu *gpu;
	char name[16];

	if (!set->count && !index)
		return component_set(component, "cuda", false, "%s",
				     set->state == GPU_SET_DORMANT ?
					     "not started, as there has been little work" :
				     set->state == GPU_SET_SEARCHING ? still_starting(set) :
								       set->fault.text);
	if (index >= set->count)
		return -ENOENT;
	gpu = set->gpus[index];
	snprintf(name, sizeof(name), "cuda:%u", index);
	if (gpu->state == GPU_WORKING)
		return component_set(component, name, true, "%s", gpu->description);
	return component_set(component, name, false, "%s%s%s", gpu->description,
			     gpu->description[0] ? ": " : "",
			     gpu->state == GPU_STARTING ? still_starting(set) : gpu->fault.text);
}

int gpu_set_component(struct accel_ctx *ctx, unsigned int index, struct accel_component *component)
{
	int error;

	if (!ctx->gpus)
		return index ? -ENOENT : component_set(component, "cuda", false, "%s", ctx->no_gpu);
	sched_lock(&ctx->sched);
	error = describe(ctx->gpus, index, component);
	sched_unlock(&ctx->sched);
	return error;
}
