// SPDX-License-Identifier: MIT
#include "lib/engine/cuda/fleet.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/component.h"
#include "lib/engine/cuda/gpu.h"
#include "lib/jobs/verify/key_cache.h"

/* Starting may include compiling PTX for a GPU that is newer than this build. */
#define START_TIMEOUTS 12
#define LOOKS_PER_TIMEOUT 8

enum fleet_state {
	FLEET_DORMANT,
	FLEET_SEARCHING,
	FLEET_FOUND
};

/* Under the scheduler's lock. */
struct fleet {
	struct accel_ctx *ctx;
	struct driver driver;
	enum fleet_state state;
	pthread_cond_t changed;
	bool has_thread;
	pthread_t thread;
	u64 timeout_ns, start_deadline;
	struct fault fault;
	unsigned int count;
	struct gpu *gpus[MAX_GPUS];
};

static bool add_gpu(struct fleet *fleet)
{
	struct gpu *gpu = calloc(1, sizeof(*gpu));

	if (!gpu)
		return false;
	gpu->ctx = fleet->ctx;
	gpu->driver = &fleet->driver;
	gpu->state_changed = &fleet->changed;
	gpu->tables.number = fleet->count;
	fleet->ctx->references++;
	if (thread_start(&gpu->thread, "accel-gpu", NULL, gpu_thread, gpu)) {
		fleet->ctx->references--;
		free(gpu);
		return false;
	}
	fleet->gpus[fleet->count++] = gpu;
	return true;
}

/* Locked. */
static void watch(struct fleet *fleet)
{
	struct sched *sched = &fleet->ctx->sched;

	while (fleet->count && !sched->stopping) {
		if (condition_wait_by(&fleet->changed, &sched->lock,
				      now_ns() + fleet->timeout_ns / LOOKS_PER_TIMEOUT))
			continue;
		for (unsigned int i = 0; i < fleet->count; i++) {
			struct gpu *gpu = fleet->gpus[i];

			if (gpu->state != GPU_WORKING || !gpu_crew_is_overdue(&gpu->crew))
				continue;
			sched_unlock(sched);
			gpu_retire(gpu, GPU_HUNG, "it did not answer in time");
			sched_lock(sched);
		}
	}
}

/* Finds the GPUs, and is then their watchdog. */
static void *fleet_thread(void *arg)
{
	struct fleet *fleet = arg;
	struct accel_ctx *ctx = fleet->ctx;
	struct fault fault = { 0 };
	int devices = 0;

	if (driver_open(&fleet->driver, &fault) &&
	    DRIVER_TRY(&fleet->driver, &fault, cuDeviceGetCount, &devices) && !devices)
		fault_set(&fault, "the driver has no device");
	if (fault.text[0])
		log_print(&ctx->log, ACCEL_LOG_INFO, "no GPU is in use: %s", fault.text);

	sched_lock(&ctx->sched);
	while (!fault.text[0] && !ctx->sched.stopping && (int)fleet->count < MIN(devices, MAX_GPUS))
		if (!add_gpu(fleet))
			fault_set(&fault, "out of memory or threads");
	fleet->fault = fault;
	fleet->state = FLEET_FOUND;
	pthread_cond_broadcast(&fleet->changed);
	watch(fleet);
	sched_unlock(&ctx->sched);
	context_put(ctx);
	return NULL;
}

/* Locked. */
static void start(void *arg)
{
	struct fleet *fleet = arg;
	struct accel_ctx *ctx = fleet->ctx;
	int error;

	if (fleet->state != FLEET_DORMANT)
		return;
	fleet->state = FLEET_SEARCHING;
	fleet->start_deadline = now_ns() + START_TIMEOUTS * fleet->timeout_ns;
	ctx->references++;
	error = thread_start(&fleet->thread, "accel-watchdog", &ctx->sched.affinity, fleet_thread,
			     fleet);
	fleet->has_thread = !error;
	if (error) {
		ctx->references--;
		fleet->state = FLEET_FOUND;
		fault_set(&fleet->fault, "cannot start a thread: %s", strerrordesc_np(-error));
	}
}

int fleet_create(struct accel_ctx *ctx)
{
	struct fleet *fleet = calloc(1, sizeof(*fleet));

	if (!fleet)
		return -ENOMEM;
	fleet->ctx = ctx;
	fleet->timeout_ns = ctx->opts.device_timeout_ms * NS_PER_MS;
	condition_init(&fleet->changed);
	ctx->fleet = fleet;
	ctx->sched.gpus_wanted = start;
	ctx->sched.gpus_wanted_arg = fleet;
	return 0;
}

static bool is_starting(const struct fleet *fleet)
{
	for (unsigned int i = 0; i < fleet->count; i++)
		if (fleet->gpus[i]->state == GPU_STARTING)
			return true;
	return fleet->state == FLEET_SEARCHING;
}

int fleet_start_and_wait(struct fleet *fleet)
{
	struct sched *sched = &fleet->ctx->sched;
	unsigned int working;

	sched_lock(sched);
	start(fleet);
	while (is_starting(fleet) &&
	       condition_wait_by(&fleet->changed, &sched->lock, fleet->start_deadline))
		;
	working = sched->gpu_count;
	sched_unlock(sched);
	return (int)working;
}

/* A thread that is inside the driver when the process exits may crash it, so they are waited for.
 */
void fleet_stop(struct fleet *fleet)
{
	u64 deadlines[MAX_GPUS], closed_by;
	unsigned int count;

	if (!fleet || !fleet->has_thread)
		return;
	closed_by = now_ns() + fleet->timeout_ns;
	sched_lock(&fleet->ctx->sched);
	pthread_cond_broadcast(&fleet->changed);
	count = fleet->count;
	for (unsigned int i = 0; i < count; i++) {
		enum gpu_state state = fleet->gpus[i]->state;

		deadlines[i] =
			state == GPU_STARTING ? MAX(closed_by, fleet->start_deadline) :
			state == GPU_HUNG     ? now_ns() + fleet->timeout_ns / LOOKS_PER_TIMEOUT :
						closed_by;
	}
	sched_unlock(&fleet->ctx->sched);

	thread_join_by(fleet->thread, MAX(closed_by, fleet->start_deadline));
	for (unsigned int i = 0; i < count; i++)
		thread_join_by(fleet->gpus[i]->thread, deadlines[i]);
}

void fleet_free(struct fleet *fleet)
{
	if (!fleet)
		return;
	for (unsigned int i = 0; i < fleet->count; i++) {
		key_cache_destroy(fleet->gpus[i]->tables.keys);
		free(fleet->gpus[i]);
	}
	free(fleet);
}

struct gpu *fleet_working_gpu(struct accel_ctx *ctx, unsigned int index)
{
	struct fleet *fleet = ctx->fleet;
	struct gpu *gpu = NULL;

	sched_lock(&ctx->sched);
	if (fleet && index < fleet->count && fleet->gpus[index]->state == GPU_WORKING)
		gpu = fleet->gpus[index];
	sched_unlock(&ctx->sched);
	return gpu;
}

static const char *still_starting(const struct fleet *fleet)
{
	return now_ns() < fleet->start_deadline ? "starting" : "the driver did not answer in time";
}

static int describe(const struct fleet *fleet, unsigned int index,
		    struct accel_component *component)
{
	const struct gpu *gpu;
	char name[16];

	if (!fleet->count && !index)
		return component_set(component, "cuda", false, "%s",
				     fleet->state == FLEET_DORMANT ?
					     "not started, as there has been little work" :
				     fleet->state == FLEET_SEARCHING ? still_starting(fleet) :
								       fleet->fault.text);
	if (index >= fleet->count)
		return -ENOENT;
	gpu = fleet->gpus[index];
	snprintf(name, sizeof(name), "cuda:%u", index);
	if (gpu->state == GPU_WORKING)
		return component_set(component, name, true, "%s", gpu->description);
	return component_set(component, name, false, "%s%s%s", gpu->description,
			     gpu->description[0] ? ": " : "",
			     gpu->state == GPU_STARTING ? still_starting(fleet) : gpu->fault.text);
}

int fleet_component(struct accel_ctx *ctx, unsigned int index, struct accel_component *component)
{
	int error;

	if (!ctx->fleet)
		return index ? -ENOENT : component_set(component, "cuda", false, "%s", ctx->no_gpu);
	sched_lock(&ctx->sched);
	error = describe(ctx->fleet, index, component);
	sched_unlock(&ctx->sched);
	return error;
}
